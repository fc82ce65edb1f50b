package policy

import (
	"context"
	"math/rand/v2"
	"time"
)

// ComputeBackoff returns the delay before retry number retry, counted from 1: base,
// doubled for each earlier retry and capped at limit, minus up to 50% of jitter.
func ComputeBackoff(retry int, base, limit time.Duration) time.Duration {
	delay := limit
	if base <= limit>>(retry-1) {
		delay = base << (retry - 1)
	}
	return delay - rand.N(delay/2+1)
}

// SleepWithContext waits for duration. It returns false if ctx is done first.
func SleepWithContext(ctx context.Context, duration time.Duration) bool {
	timer := time.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
