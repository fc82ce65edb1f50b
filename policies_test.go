package outguard_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

func runConcurrently(count int, fn func(i int)) {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { fn(i) })
	}
	group.Wait()
}

func expectElapsed(t *testing.T, start time.Time, expected time.Duration) {
	t.Helper()
	if actual := time.Since(start); actual != expected {
		t.Errorf("took %v, expected %v", actual, expected)
	}
}

func TestDefaultsLimitLoadDuringOutageAndRecover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t, respondStatus(503))
		c := b.newClient(t, defaults)
		var err error
		for i := range 1000 {
			_, err = c.callKeyed(t.Context(), strconv.Itoa(i))
		}
		expectFault(t, err, fault.Integration, fault.NotApplied, fault.ErrBreakerOpen)
		requestCount := len(b.getRequests())
		t.Logf("1,000 calls sent %d requests", requestCount)
		if requestCount > 40 {
			t.Errorf("1,000 calls sent %d requests, expected at most 40", requestCount)
		}

		b.setScript(respondPaid)
		wait, _ := fault.RetryAfter(err)
		if wait != 30*time.Second {
			t.Errorf("the open breaker has RetryAfter %v, expected 30s", wait)
		}
		time.Sleep(wait)
		for range 3 {
			actual, err := c.callRead(t.Context())
			expectResult(t, actual, err, "paid")
		}
		b.setScript(respondAfter(time.Second, respondPaid))
		runConcurrently(20, func(int) {
			if _, err := c.callRead(t.Context()); err != nil {
				t.Errorf("the breaker has not closed: %v", err)
			}
		})
	})
}

func TestHungProviderDoesNotSlowAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung, healthy := startInMemoryBank(t, blockUntilCancelled).newClient(t, defaults), startInMemoryBank(t, respondPaid).newClient(t, defaults)
		var group sync.WaitGroup
		for range 300 {
			group.Go(func() { _, _ = hung.callRead(t.Context()) })
		}
		synctest.Wait()
		start := time.Now()
		for range 200 {
			actual, err := healthy.callRead(t.Context())
			expectResult(t, actual, err, "paid")
		}
		expectElapsed(t, start, 0)
		group.Wait()
	})
}

func TestBackoffDoubles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t, respondStatus(500))
		_, _ = b.newClient(t, outguard.Settings{Retry: outguard.RetrySettings{Attempts: 5, MaxWait: time.Second}}).callRead(t.Context())
		requests := b.getRequests()
		for i, maxWait := range []time.Duration{200, 400, 800, 1000} {
			maxWait *= time.Millisecond
			if wait := requests[i+1].receivedAt.Sub(requests[i].receivedAt); wait < maxWait/2 || wait > maxWait {
				t.Errorf("wait %d is %v, expected %v to %v", i+1, wait, maxWait/2, maxWait)
			}
		}
	})
}

func TestRetryAfterAcceptsSecondsAndDate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		date := start.Add(5 * time.Second).UTC().Format(http.TimeFormat)
		b := startInMemoryBank(t, respondStatus(429, "Retry-After", "2"), respondStatus(503, "Retry-After", date), respondPaid)
		actual, err := b.newClient(t, outguard.Settings{Retry: outguard.RetrySettings{Throttled: new(true)}}).callKeyed(t.Context(), "k")
		expectResult(t, actual, err, "paid")
		if wait := b.getRequests()[1].receivedAt.Sub(start); wait != 2*time.Second {
			t.Errorf("waited %v, expected 2s", wait)
		}
		expectElapsed(t, start, 5*time.Second)
	})
}

func TestTimeoutsLimitCallsAndAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t, applyCharge(blockUntilCancelled))
		start := time.Now()
		expectFault(t, getError(b.newClient(t, defaults).callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown, fault.ErrTimeout)
		expectElapsed(t, start, 30*time.Second)
		b.expectCounts(t, 3, 1)

		start = time.Now()
		expectFault(t, getError(b.newClient(t, defaults).callRead(t.Context(), outguard.CallTimeout(time.Second))), fault.Integration, fault.NotApplied, fault.ErrTimeout)
		expectElapsed(t, start, time.Second)

		c := startInMemoryBank(t, respondAfter(time.Minute, respondPaid)).newClient(t, outguard.Settings{Breaker: outguard.BreakerSettings{MinCalls: 1}})
		for range 2 { // a call with a longer AttemptTimeout does not count as slow
			actual, err := c.callRead(t.Context(), outguard.AttemptTimeout(2*time.Minute))
			expectResult(t, actual, err, "paid")
		}
	})
}

func TestDetachedContextKeepsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startInMemoryBank(t, blockUntilCancelled).newClient(t, defaults)
		start := time.Now()
		_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) {
			return c.postRefund(context.WithoutCancel(ctx), "10 EUR")
		})
		expectFault(t, err, fault.Integration, fault.Unknown, fault.ErrTimeout)
		expectElapsed(t, start, 10*time.Second)
	})
}

func TestOuterCallRetriesNestedTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startInMemoryBank(t, blockUntilCancelled, respondPaid).newClient(t, defaults)
		actual, err := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (string, error) { return c.callRead(ctx) })
		expectResult(t, actual, err, "paid")
	})
}

func TestBreakerCountsOnlyLongDeadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for timeout, opens := range map[time.Duration]bool{999 * time.Millisecond: false, time.Second: true} {
			c := startInMemoryBank(t, blockUntilCancelled).newClient(t, defaults)
			var err error
			for range 11 {
				ctx, cancel := context.WithTimeout(t.Context(), timeout)
				_, err = c.callRead(ctx)
				cancel()
			}
			if errors.Is(err, fault.ErrBreakerOpen) != opens {
				t.Errorf("deadlines of %v result in %v", timeout, err)
			}
		}
	})
}

func TestSlowCallsOpenTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for latency, opens := range map[time.Duration]bool{5 * time.Second: false, 5*time.Second + 1: true} {
			c := startInMemoryBank(t, respondAfter(latency, respondPaid)).newClient(t, defaults)
			runConcurrently(10, func(int) { _, _ = c.callRead(t.Context()) })
			if _, err := c.callRead(t.Context()); errors.Is(err, fault.ErrBreakerOpen) != opens {
				t.Errorf("calls of %v result in %v", latency, err)
			}
		}
	})
}

func TestBulkheadIsFIFO(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startInMemoryBank(t).newClient(t, outguard.Settings{Bulkhead: outguard.BulkheadSettings{MaxConcurrent: 1, MaxWait: new(time.Minute)}})
		var order []int
		runConcurrently(20, func(i int) {
			time.Sleep(time.Duration(i) * time.Millisecond)
			_, _ = outguard.Read(t.Context(), c, func(outguard.ReadContext) (string, error) {
				order = append(order, i)
				time.Sleep(time.Second)
				return "", nil
			})
		})
		if len(order) != 20 || !slices.IsSorted(order) {
			t.Errorf("calls ran in the order %v", order)
		}
	})
}

func TestRateLimitDelaysAndRejectsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t, respondPaid)
		c := b.newClient(t, outguard.Settings{RateLimit: outguard.RateLimitSettings{PerSecond: 2, Burst: 2}})
		start := time.Now()
		runConcurrently(50, func(int) {
			if _, err := c.callOnce(t.Context()); err != nil {
				expectFault(t, err, fault.Integration, fault.NotApplied, fault.ErrRateLimited)
				expectElapsed(t, start, 0)
			}
		})
		expectElapsed(t, start, 5*time.Second)
		b.expectCounts(t, 12, 12)

		ctx, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
		defer cancel()
		expectFault(t, getError(c.callRead(ctx)), fault.Integration, fault.NotApplied, fault.ErrRateLimited)
		_, _ = c.callRead(t.Context())
		expectElapsed(t, start, 5500*time.Millisecond) // rejected calls consumed no tokens
	})
}
