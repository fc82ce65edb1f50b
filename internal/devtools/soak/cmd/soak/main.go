// Soak runs package soak, and exits with status 1 if the report contains a violation.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/outguard-dev/outguard/internal/devtools/soak"
)

func main() {
	calls := flag.Uint("calls", 1_000_000, "number of writes")
	seed := flag.Uint64("seed", 1, "random seed for each call's parameters and faults")
	timeout := flag.Duration("timeout", 250*time.Millisecond, "timeout of one attempt")
	limit := flag.Duration("limit", 20*time.Minute, "duration after which the run stops and fails")
	flag.Parse()
	if err := runSoak(soak.Config{Calls: int(*calls), Seed: *seed, Timeout: *timeout, HeapTimeout: time.Minute}, *limit); err != nil {
		fmt.Fprintln(os.Stderr, "soak failed:", err)
		os.Exit(1)
	}
}

func runSoak(config soak.Config, limit time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	report, err := soak.Run(ctx, config)
	if err != nil {
		return err
	}
	fmt.Print(report)
	return report.Err()
}
