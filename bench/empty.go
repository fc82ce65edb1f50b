package main

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sony/gobreaker/v2"
	"golang.org/x/sync/semaphore"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/bench/internal/peer"
)

// useContext reads ctx.Done() as any I/O would, so that no implementation
// gains from creating its timer or channel lazily.
func useContext(ctx context.Context) (int, error) {
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	default:
		return 1, nil
	}
}

func setUpEmptyOutguardCall(context.Context) (operation, error) {
	return newEmptyCall(outguard.Telemetry{})
}

func newEmptyCall(telemetry outguard.Telemetry) (operation, error) {
	sys, err := outguard.NewSystem("empty", outguard.Config{Telemetry: telemetry})
	return func(ctx context.Context) error {
		_, err := outguard.Read(ctx, sys, func(ctx outguard.ReadContext) (int, error) { return useContext(ctx) })
		return err
	}, err
}

func setUpEmptyFailsafeCall(context.Context) (operation, error) {
	call := peer.WrapWithFailsafe(useContext)
	return func(ctx context.Context) error {
		_, err := call(ctx)
		return err
	}, nil
}

func setUpEmptyHandwrittenCall(context.Context) (operation, error) {
	breaker := gobreaker.NewCircuitBreaker[int](gobreaker.Settings{Timeout: 30 * time.Second})
	bulkhead := semaphore.NewWeighted(peer.MaxConcurrent)
	runAttempt := func(ctx context.Context) (int, error) {
		if err := bulkhead.Acquire(ctx, 1); err != nil {
			return 0, err
		}
		defer bulkhead.Release(1)
		ctx, cancel := context.WithTimeout(ctx, peer.AttemptTimeout)
		defer cancel()
		return useContext(ctx)
	}
	return func(ctx context.Context) error {
		_, err := breaker.Execute(func() (int, error) {
			return backoff.Retry(ctx, func() (int, error) { return runAttempt(ctx) }, backoff.WithMaxTries(peer.Attempts))
		})
		return err
	}, nil
}
