//go:build unix

// Durable compares durable writes and the inbox with plain River jobs, and drains a backlog.
//
// Both sides of a row do the same work: they send the same guarded request for each write, or commit
// the same statement for each event. They have the same number of callers and the same commit
// durability. They alternate, each on a new database.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/outguard-dev/outguard"
)

var (
	writes  = flag.Int("writes", 3000, "writes or events in each round")
	rounds  = flag.Int("rounds", 5, "rounds for each row; 0 skips the comparison")
	callers = flag.Int("callers", 32, "concurrent callers")
	backlog = flag.Int("backlog", 100_000, "writes in the backlog; 0 skips it")
	limit   = flag.Float64("limit", 1000, "the provider's rate limit for the backlog, in requests per second")
)

const workers = 32

func main() {
	flag.Parse()
	if err := runBenchmarks(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "durable:", err)
		os.Exit(1)
	}
}

type store struct{ name, server string }

func runBenchmarks(ctx context.Context) error {
	stores := []store{{name: "SQLite"}}
	if server := os.Getenv("TEST_DATABASE_URL"); server != "" {
		stores = append(stores, store{"PostgreSQL", server})
	}
	if *rounds > 0 {
		if err := compareVariants(ctx, stores); err != nil {
			return err
		}
	}
	for _, s := range stores {
		if *backlog == 0 {
			break
		}
		if err := s.runWithFixture(ctx, outguard.RateLimitSettings{PerSecond: *limit, Burst: burst}, func(address string, b *bank) error {
			return drainBacklog(ctx, s.name, address, b)
		}); err != nil {
			return err
		}
	}
	return nil
}

// runWithFixture runs fn on a new database and a new provider.
func (s store) runWithFixture(ctx context.Context, limit outguard.RateLimitSettings, fn func(address string, b *bank) error) error {
	address, remove, err := createTempDatabase(ctx, s.server)
	if err != nil {
		return err
	}
	b, err := openBank(limit)
	if err == nil {
		err = fn(address, b)
		b.closeServer()
	}
	return errors.Join(err, remove())
}

// variant sets up one implementation, and passes to measure a function that completes all writes.
type variant func(ctx context.Context, address string, b *bank, measure func(func() error) error) error

func compareVariants(ctx context.Context, stores []store) error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "store\twrites per second\toutguard\tRiver\tratio (range)\tCPU µs per write, in this process")
	variants := []variant{newOutguardVariant(submitOrders), newOutguardVariant(submitOrdersInTx), runPlainRiver, runInbox, runRiverInbox}
	rows := []struct {
		name                        string
		variantIndex, baselineIndex int
	}{{"Submit", 0, 2}, {"SubmitTx and workers", 1, 2}, {"inbox", 3, 4}}
	for _, s := range stores {
		rates, cpu := make([][]float64, len(variants)), make([][]float64, len(variants))
		for range *rounds {
			for i, runVariant := range variants {
				err := s.runWithFixture(ctx, outguard.RateLimitSettings{}, func(address string, b *bank) error {
					return runVariant(ctx, address, b, func(work func() error) error {
						start, startCPU := time.Now(), readCPUTime()
						err := work()
						rates[i] = append(rates[i], float64(*writes)/time.Since(start).Seconds())
						cpu[i] = append(cpu[i], float64((readCPUTime()-startCPU).Microseconds())/float64(*writes))
						return err
					})
				})
				if err != nil {
					return err
				}
			}
		}
		for _, row := range rows {
			i, baseline := row.variantIndex, row.baselineIndex
			ratios := make([]float64, *rounds)
			for n := range ratios {
				ratios[n] = rates[i][n] / rates[baseline][n]
			}
			fmt.Fprintf(w, "%s\t%s\t%.0f\t%.0f\t%.2f (%.2f to %.2f)\t%.0f / %.0f\n", s.name, row.name, computeMedian(rates[i]), computeMedian(rates[baseline]),
				computeMedian(ratios), slices.Min(ratios), slices.Max(ratios), computeMedian(cpu[i]), computeMedian(cpu[baseline]))
		}
	}
	return w.Flush()
}

func computeMedian(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func readCPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
