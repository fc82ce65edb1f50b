//go:build unix

package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const burst = 50

// drainBacklog stores the writes while no worker runs, and then starts the workers.
func drainBacklog(ctx context.Context, name, address string, b *bank) error {
	q, op, err := openQueue(ctx, address, b)
	if err != nil {
		return err
	}
	defer q.Close()
	for n := 0; n < *backlog; {
		if err := runInTx(ctx, q.DB(), func(tx *sql.Tx) (err error) {
			for end := min(n+1000, *backlog); err == nil && n < end; n++ {
				o := newOrder(n)
				_, err = op.SubmitTx(ctx, tx, o.Reference, o)
			}
			return err
		}); err != nil {
			return err
		}
	}

	start := time.Now()
	var g errgroup.Group
	g.Go(func() error { return q.Run(ctx) })
	var memory []string
	for _, percent := range []int{10, 50, 90} {
		for b.getRequestCount() < *backlog*percent/100 {
			time.Sleep(50 * time.Millisecond)
		}
		memory = append(memory, fmt.Sprintf("%s at %d%%", formatMemoryUsage(), percent))
	}
	if err := errors.Join(waitUntilResolved(ctx, q, b, *backlog), q.Close(), g.Wait(), b.checkRequestCount(*backlog)); err != nil {
		return err
	}
	fmt.Printf("%s: %d writes drained in %v; the peak was %d requests per second, with a limit of %.0f and a burst of %d\n  heap/resident MiB: %s\n",
		name, *backlog, time.Since(start).Round(time.Second), slices.Max(slices.Collect(maps.Values(b.perSecond))), *limit, burst,
		strings.Join(memory, ", "))
	return nil
}

// formatMemoryUsage includes the resident size, on Linux, because SQLite allocates outside the Go heap.
func formatMemoryUsage() string {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var size, resident int
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &size, &resident)
	return fmt.Sprintf("%.1f/%d", float64(stats.HeapAlloc)/(1<<20), resident*os.Getpagesize()>>20)
}
