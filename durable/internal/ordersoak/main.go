// Ordersoak pays for orders through two failing providers and three worker processes, while
// clients repeat their requests and workers are killed. It compares every order with the
// providers' ledgers.
//
// It uses SQLite, or a temporary database on the PostgreSQL server at TEST_DATABASE_URL.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/dburl"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

var (
	orderCount     = flag.Int("orders", 100_000, "number of orders")
	killCount      = flag.Int("kills", 200, "number of workers to kill, and of provider outages")
	seed           = flag.Uint64("seed", 1, "random seed of the faults and of the clients' repeats")
	withWebhooks   = flag.Bool("webhooks", false, "send a webhook for each charge, and fail unless 99% of the unknown outcomes are resolved")
	withoutPinning = flag.Bool("without-pinning", false, "run a build without route pinning, and fail unless it violates the guarantee")
)

const (
	drainTimeout  = 4 * time.Minute
	exitViolation = 3
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := runProcess(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "order soak:", err)
		if errors.Is(err, errViolation) {
			os.Exit(exitViolation)
		}
		os.Exit(1)
	}
}

func runProcess(ctx context.Context) error {
	if os.Getenv(envDatabase) != "" {
		return runWorker(ctx)
	}
	if *killCount < 1 || *orderCount <= *killCount {
		return errors.New("-kills must be at least 1, and less than -orders")
	}
	directory, err := os.MkdirTemp("", "outguard-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	if *withoutPinning {
		return runWithoutPinning(ctx, directory)
	}
	return runSoak(ctx, directory)
}

func runSoak(ctx context.Context, directory string) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	address, remove, err := dburl.CreateTempDatabase(os.Getenv("TEST_DATABASE_URL"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	writeStore, err := store.Open(ctx, dburl.ParseAddress(address), true)
	if err != nil {
		return err
	}
	defer writeStore.Close()
	var banks []*bank
	for i, name := range bankNames {
		b, err := openBank(name, directory, *seed+uint64(i))
		if err != nil {
			return err
		}
		defer b.server.Close()
		banks = append(banks, b)
	}
	socketPath := filepath.Join(directory, "workers.sock")
	pool, err := startWorkerPool(socketPath, address, banks)
	if err != nil {
		return err
	}
	defer pool.killWorkers()

	start, c, submitted := time.Now(), newClients(socketPath, *orderCount), make(chan struct{})
	if *withWebhooks {
		proxy := startWebhookProxy(c)
		defer proxy.Close()
		defer pool.listener.Close() // otherwise a request that no worker has accepted blocks the proxy's Close
		if err := errors.Join(banks[0].startWebhooks(proxy.URL), banks[1].startWebhooks(proxy.URL)); err != nil {
			return err
		}
	}
	go func() { defer close(submitted); c.submitOrders(ctx) }()
	if err := injectFailures(ctx, pool, banks, c); err != nil {
		return err
	}
	<-submitted
	fmt.Printf("the orders were submitted in %v, with %d kills\n", time.Since(start).Round(time.Second), *killCount)
	if err := waitUntilDrained(ctx, writeStore.CountOpenWrites); err != nil {
		return err
	}
	for _, sender := range slices.Concat(banks[0].webhookSenders, banks[1].webhookSenders) {
		sender.WaitForDeliveries()
	}
	if err := waitUntilDrained(ctx, writeStore.CountOpenEvents); err != nil {
		return err
	}
	pool.killWorkers()
	return auditOrders(ctx, writeStore, banks, c)
}

// injectFailures kills a worker and starts an outage of a bank, at equal intervals of orders.
func injectFailures(ctx context.Context, pool *workerPool, banks []*bank, c *clients) error {
	for i := range *killCount {
		for c.startedCount.Load() < int64((i+1)**orderCount/(*killCount+1)) {
			if !policy.SleepWithContext(ctx, 5*time.Millisecond) {
				return ctx.Err()
			}
		}
		outage := []fake.Fault{fake.Refuse, fake.Outage}[i/2%2]
		if err := errors.Join(pool.replaceWorker(i%len(pool.workers)), banks[i%2].startOutage(outage)); err != nil {
			return err
		}
	}
	return nil
}

// waitUntilDrained waits until countRows finds no pending row, or their number has not decreased
// for drainTimeout. The faults continue.
func waitUntilDrained(ctx context.Context, countRows func(context.Context) ([]store.StateCount, error)) error {
	minCount := int64(math.MaxInt64)
	for lastDecrease := time.Now(); time.Since(lastDecrease) < drainTimeout && policy.SleepWithContext(ctx, 500*time.Millisecond); {
		counts, err := countRows(ctx)
		var pendingCount int64
		for _, c := range counts {
			if c.State == store.Pending {
				pendingCount += c.Count
			}
		}
		if err != nil || pendingCount == 0 {
			return err
		}
		if pendingCount < minCount {
			minCount, lastDecrease = pendingCount, time.Now()
		}
	}
	return ctx.Err()
}
