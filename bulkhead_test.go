package outguard_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

func TestFullBulkheadIsNotProviderFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t, respondAfter(time.Second, respondPaid))
		c := b.newClient(t, outguard.Settings{Bulkhead: outguard.BulkheadSettings{MaxConcurrent: 2}})
		runConcurrently(60, func(int) {
			if _, err := c.callOnce(t.Context()); err != nil {
				expectFault(t, err, fault.Integration, fault.NotApplied, fault.ErrBulkheadFull)
			}
		})
		actual, err := c.callOnce(t.Context())
		expectResult(t, actual, err, "paid")
		b.expectCounts(t, 3, 3)
	})
}

func TestSlotIsNotLeakedWhenWaiterTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const wait = 100 * time.Millisecond
		c := startInMemoryBank(t, respondAfter(wait, respondPaid)).newClient(t, outguard.Settings{Bulkhead: outguard.BulkheadSettings{MaxConcurrent: 4}})
		for range 50 {
			runConcurrently(12, func(i int) {
				ctx, cancel := context.WithTimeout(t.Context(), wait<<(i%2))
				defer cancel()
				_, _ = c.callRead(ctx)
			})
		}
		start := time.Now()
		runConcurrently(4, func(int) {
			if _, err := c.callRead(t.Context()); err != nil {
				t.Error(err)
			}
		})
		expectElapsed(t, start, wait)
	})
}
