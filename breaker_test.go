package outguard_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

func readAndCancel(ctx context.Context, c client) error {
	ctx, cancel := context.WithCancel(ctx)
	time.AfterFunc(2*time.Second, cancel)
	return getError(c.callRead(ctx))
}

// tripBreaker opens the breaker with ten failures.
func tripBreaker(t *testing.T, b *bank, c client) {
	t.Helper()
	b.setScript(respondStatus(503))
	for range 10 {
		_, _ = c.callRead(t.Context())
	}
	expectFault(t, getError(c.callRead(t.Context())), fault.Integration, fault.NotApplied, fault.ErrBreakerOpen)
}

func TestBreakerIgnoresCancellations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t, blockUntilCancelled)
		c := b.newClient(t, noRetry)
		for range 40 {
			expectFault(t, readAndCancel(t.Context(), c), fault.Integration, fault.NotApplied, context.Canceled)
		}
		tripBreaker(t, b, c)
		b.expectCounts(t, 50, 0)
	})
}

func TestCancelledProbeReleasesPermit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t)
		c := b.newClient(t, noRetry)
		tripBreaker(t, b, c)
		time.Sleep(30 * time.Second)
		b.setScript(respondPaid, respondPaid, blockUntilCancelled, respondStatus(429), respondPaid)
		for range 4 {
			_ = readAndCancel(t.Context(), c)
		}
		for range 5 {
			actual, err := c.callRead(t.Context())
			expectResult(t, actual, err, "paid")
		}
	})
}

func TestHalfOpenBreakerPermitsOnlyProbes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t)
		c := b.newClient(t, defaults)
		tripBreaker(t, b, c)
		time.Sleep(30 * time.Second)
		initialCount := len(b.getRequests())
		b.setScript(respondAfter(time.Second, respondStatus(503)))
		runConcurrently(80, func(int) { _, _ = c.callRead(t.Context()) })
		b.expectCounts(t, initialCount+3, 0)
	})
}

func TestBreakerCountsFailuresDespiteFallback(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t, blockUntilCancelled)
		c := b.newClient(t, noRetry)
		for range 12 {
			actual, err := c.callRead(t.Context(), queueFallback)
			expectResult(t, actual, err, "queued")
		}
		b.expectCounts(t, 10, 0)
	})
}
