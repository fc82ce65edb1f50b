// Crashtest kills worker processes while they send payments to a failing provider,
// waits for the queue to drain, and compares every payment with the provider's ledger. The provider
// also sends webhooks to the workers' inbox, and each acknowledged one must be committed once.
//
// It uses SQLite, or a temporary database on the PostgreSQL server at DATABASE_URL.
// If DATABASE_RESTART is also set, it runs that shell command after half of the kills.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/dburl"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

var (
	kills    = flag.Int("kills", 200, "number of workers to kill while they submit payments")
	workers  = flag.Int("workers", 3, "number of concurrent worker processes")
	defaults = flag.Bool("defaults", false, "use the queue's default timeout and delays, to measure the recovery time")
)

// fastConfig is the queue's configuration unless -defaults is set.
var fastConfig = durable.Config{Timeout: 4 * time.Second, Wait: 50 * time.Millisecond, MaxWait: time.Second}

const drainTimeout = 4 * time.Minute

func main() {
	flag.Parse()
	run := runCrashTest
	if os.Getenv(envWorker) != "" {
		run = runWorker
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "crash:", err)
		os.Exit(1)
	}
}

func runCrashTest(ctx context.Context) (err error) {
	serverURL := os.Getenv("DATABASE_URL")
	address, remove, err := dburl.CreateTempDatabase(serverURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	writeStore, err := store.Open(ctx, dburl.ParseAddress(address), true)
	if err != nil {
		return err
	}
	defer writeStore.Close()
	if _, err := writeStore.DB.ExecContext(ctx, "CREATE TABLE hooks (reference TEXT NOT NULL); CREATE TABLE handled_events (id TEXT NOT NULL)"); err != nil {
		return err
	}
	b, err := openBank()
	if err != nil {
		return err
	}
	defer b.server.Close()
	webhooks, err := startWebhooks(b)
	if err != nil {
		return err
	}
	defer webhooks.listener.Close()
	pool := &workerPool{database: address, bank: b, webhooks: webhooks, handlerStarts: make(chan *process), reported: map[string]submitStatus{}}
	defer pool.killWorkers()
	if err := pool.startWorkers(max(*workers, 1)); err != nil {
		return err
	}

	restart, inFlightKillCount, handlerKillCount := os.Getenv("DATABASE_RESTART"), 0, 0
	for killCount := 0; killCount < *kills; {
		if !policy.SleepWithContext(ctx, rand.N(400*time.Millisecond)) {
			return ctx.Err()
		}
		if killCount == *kills/2 && serverURL != "" && restart != "" {
			if out, err := exec.CommandContext(ctx, "sh", "-c", restart).CombinedOutput(); err != nil {
				return fmt.Errorf("DATABASE_RESTART: %w: %s", err, out)
			}
			restart = ""
			fmt.Println("the database was restarted")
		}
		killed, err := pool.replaceRandomWorker()
		if err != nil {
			return err
		}
		if len(killed.inFlight) > 0 { // a worker that was still starting does not count
			killCount++
		}
		if hasUnrecordedResponse(ctx, writeStore, b.listReferencesSentBy(killed.id)) {
			inFlightKillCount++
		}
		handlerKillCount += min(killed.activeHandlerCount, 1)
	}
	fmt.Printf("%d kills occurred between sending a write and recording its response, and %d inside HandleEvent\n", inFlightKillCount, handlerKillCount)

	b.provider.ClearFaults()
	elapsed, err := drainQueue(ctx, writeStore, pool)
	if err != nil {
		return err
	}
	fmt.Printf("the queue drained %v after the last kill\n", elapsed.Round(time.Second))
	pool.killWorkers()
	result, err := auditPayments(ctx, writeStore, b, pool.reported)
	if err != nil {
		return err
	}
	fmt.Printf("%d payments: %d succeeded, %d failed, %d with no key and no lookup require manual resolution\n",
		result.payments, result.states[store.Succeeded], result.states[store.Failed], result.states[store.Attention])
	fmt.Printf("kills=%d lost=%d duplicated=%d\n", *kills, result.lost, result.duplicated)
	if result.lost+result.duplicated > 0 {
		err = errors.New("payments were lost or duplicated")
	}
	return errors.Join(err, webhooks.auditEvents(ctx, writeStore))
}

// hasUnrecordedResponse reports whether the row of one of references has a request in flight.
func hasUnrecordedResponse(ctx context.Context, writeStore *store.Store, references []string) bool {
	for _, reference := range references {
		if rows, _ := writeStore.ListRows(ctx, store.Filter{Key: reference, Limit: 1}); len(rows) == 1 && rows[0].InFlight {
			return true
		}
	}
	return false
}

// drainQueue waits until no write or event is pending, or drainTimeout elapses. auditPayments counts the remainder as lost.
func drainQueue(ctx context.Context, writeStore *store.Store, pool *workerPool) (time.Duration, error) {
	start := time.Now()
	for pool.stopSubmissions(); policy.SleepWithContext(ctx, time.Second); {
		busy := pool.hasSubmissionsInFlight()
		// Events are counted last, because a write produces one.
		for _, countRows := range []func(context.Context) ([]store.StateCount, error){writeStore.CountOpenWrites, writeStore.CountOpenEvents} {
			stateCounts, err := countRows(ctx)
			if err != nil {
				return 0, err
			}
			if busy = busy || slices.ContainsFunc(stateCounts, func(t store.StateCount) bool { return t.State == store.Pending }); !busy {
				pool.webhooks.sender.WaitForDeliveries()
			}
		}
		if !busy || time.Since(start) > drainTimeout {
			break
		}
	}
	return time.Since(start), ctx.Err()
}
