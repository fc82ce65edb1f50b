package outguard_test

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

// runWithEachSimulatedClient is runWithEachClient with a bank on synctest's clock.
func runWithEachSimulatedClient(t *testing.T, settings outguard.Settings, test func(*testing.T, *bank, client)) {
	for _, name := range []string{"generated", "sdk"} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := startInMemoryBank(t, respondPaid)
				c := b.newClient(t, settings)
				c.sdk = name == "sdk"
				test(t, b, c)
			})
		})
	}
}

func TestNothingIsSentDuringALongRetryAfter(t *testing.T) {
	runWithEachSimulatedClient(t, defaults, func(t *testing.T, b *bank, c client) {
		b.setScript(respondStatus(429, "Retry-After", "30"), respondPaid)
		_, _ = c.callKeyed(t.Context(), "first")
		start := time.Now()
		for i := range 100 {
			_, err := c.callKeyed(t.Context(), strconv.Itoa(i))
			expectFault(t, err, fault.Integration, fault.NotApplied, fault.ErrThrottled)
			if wait, _ := fault.RetryAfter(err); wait != 30*time.Second || time.Since(start) != 0 {
				t.Fatalf("actual a delay of %v after %v, expected 30s at once", wait, time.Since(start))
			}
		}
		b.expectCounts(t, 1, 0)

		otherOperationErr, otherTenantErr := getError(c.callOnce(t.Context())), getError(c.callKeyed(outguard.WithTenant(t.Context(), "a"), "k"))
		time.Sleep(30 * time.Second)
		if err := errors.Join(otherOperationErr, otherTenantErr, getError(c.callKeyed(t.Context(), "first"))); err != nil {
			t.Error(err)
		}
	})
}

func TestLaterCallsWaitOutThePause(t *testing.T) {
	const epoch = 946684800 // where synctest's clock starts
	unix := func(offset int) string { return strconv.Itoa(epoch + offset) }
	date := func(offset int64) string { return time.Unix(epoch+offset, 0).UTC().Format(http.TimeFormat) }
	for name, test := range map[string]struct {
		response step
		seconds  float64
	}{
		"fraction":          {respondStatus(429, "Retry-After", "2.5"), 2.5},
		"date":              {respondStatus(429, "Retry-After", date(3)), 3},
		"milliseconds":      {respondStatus(429, "Retry-After-Ms", "250", "Retry-After", "1"), 0.25},
		"invalid":           {respondStatus(429, "Retry-After", "NaN", "X-RateLimit-Reset", "-3"), 0},
		"Retry-After first": {respondStatus(429, "Retry-After", "1", "RateLimit", `"a";r=0;t=4`), 1},
		"IETF":              {respondStatus(429, "RateLimit", `"hour";r=9;t=3600, "burst";r=0;t=4`), 4},
		"early IETF":        {respondStatus(429, "RateLimit-Remaining", "0", "RateLimit-Reset", "3"), 3},
		"GitHub":            {respondStatus(403, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", unix(2)), 2},
		"clock skew":        {respondStatus(429, "X-RateLimit-Reset", unix(602), "Date", date(600)), 2},
		"Unix milliseconds": {respondStatus(429, "X-RateLimit-Reset", unix(2)+"500"), 2.5},
		"Discord":           {respondStatus(429, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", unix(2), "X-RateLimit-Reset-After", "1.5"), 1.5},
		"OpenAI": {respondStatus(429, "X-RateLimit-Remaining-Requests", "7", "X-RateLimit-Reset-Requests", "6m0s",
			"X-RateLimit-Remaining-Tokens", "0", "X-RateLimit-Reset-Tokens", "1.25s"), 1.25},
		"last of the quota": {respondStatus(200, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", unix(4)), 4},
		"quota left":        {respondStatus(200, "X-RateLimit-Remaining", "1", "X-RateLimit-Reset", unix(4)), 0},
		"not throttling":    {respondStatus(404, "Retry-After", "3"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := startInMemoryBank(t, test.response, respondPaid)
				c := b.newClient(t, outguard.Settings{Provider: "github"})
				_, _ = c.callOnce(t.Context())
				actual, err := c.callOnce(t.Context())
				expectResult(t, actual, err, "paid")
				requests := b.getRequests()
				if seconds := requests[1].receivedAt.Sub(requests[0].receivedAt).Seconds(); seconds != test.seconds {
					t.Errorf("the second request came after %v s, expected %v s", seconds, test.seconds)
				}
			})
		})
	}
}

func TestWaitingCallsHoldNoSlotAndAreNotSlow(t *testing.T) {
	settings := outguard.Settings{Bulkhead: outguard.BulkheadSettings{MaxConcurrent: 2}, Breaker: outguard.BreakerSettings{SlowCall: time.Second}}
	runWithEachSimulatedClient(t, settings, func(t *testing.T, b *bank, c client) {
		b.setScript(respondStatus(429, "Retry-After", "3"), respondAfter(10*time.Millisecond, respondPaid))
		_, _ = c.callOnce(t.Context())
		var calls sync.WaitGroup
		for range 60 {
			calls.Go(func() {
				if _, err := c.callOnce(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		time.Sleep(time.Second)
		actual, err := c.callRead(t.Context())
		expectResult(t, actual, err, "paid")
		calls.Wait()
		actual, err = c.callRead(t.Context())
		expectResult(t, actual, err, "paid")
		b.expectCounts(t, 63, 60)
		if count := c.getEngine().GetObserver().Bulkhead.CountInUse(); count != 0 {
			t.Errorf("%d slots are in use, expected 0", count)
		}
	})
}

func TestCancelledWaitIsNotApplied(t *testing.T) {
	runWithEachSimulatedClient(t, defaults, func(t *testing.T, b *bank, c client) {
		b.setScript(respondStatus(429, "Retry-After", "3"), respondPaid)
		_, _ = c.callOnce(t.Context())
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		expectFault(t, getError(c.callOnce(ctx)), fault.Integration, fault.NotApplied, context.Canceled)

		ctx, cancel = context.WithTimeout(t.Context(), 3*time.Second) // the wait would take more than half
		defer cancel()
		expectFault(t, getError(c.callOnce(ctx)), fault.Integration, fault.NotApplied, fault.ErrThrottled)
		b.expectCounts(t, 1, 0)
		if count := c.getEngine().GetObserver().Bulkhead.CountInUse(); count != 0 {
			t.Errorf("%d slots are in use, expected 0", count)
		}
	})
}

func TestPauseKeepsAnUnknownOutcome(t *testing.T) {
	runWithEachSimulatedClient(t, defaults, func(t *testing.T, b *bank, c client) {
		b.setScript(applyCharge(resetConnection), respondStatus(429, "Retry-After", "30"))
		go func() {
			time.Sleep(time.Millisecond) // during the first call's backoff
			_, _ = c.callKeyed(t.Context(), "second")
		}()
		expectFault(t, getError(c.callKeyed(t.Context(), "first")), fault.Integration, fault.Unknown, fault.ErrThrottled)
		b.expectCounts(t, 2, 1)
	})
}

func TestRateLimitAppliesAfterAPause(t *testing.T) {
	runWithEachSimulatedClient(t, outguard.Settings{RateLimit: outguard.RateLimitSettings{PerSecond: 10}}, func(t *testing.T, b *bank, c client) {
		b.setScript(respondStatus(429, "Retry-After", "2"), respondPaid)
		_, _ = c.callOnce(t.Context())
		var calls sync.WaitGroup
		for range 12 {
			calls.Go(func() { _, _ = c.callOnce(t.Context()) })
		}
		calls.Wait()
		b.expectCounts(t, 13, 12)
		if requests := b.getRequests(); requests[12].receivedAt.Sub(requests[1].receivedAt) < time.Second {
			t.Errorf("12 requests took %v, expected at least 1s", requests[12].receivedAt.Sub(requests[1].receivedAt))
		}
	})
}

func TestUnlistedRoutesAreThrottledByResource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startInMemoryBank(t, respondStatus(429, "Retry-After", "30"), respondPaid).newClient(t, defaults)
		for _, test := range []struct {
			path        string
			isThrottled bool
		}{{"/api/v1/orders/a", true}, {"/api/v1/orders/b", true}, {"/api/v1/customers/a", false}} {
			_, err := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (string, error) { return c.sendAsSDK(ctx, "GET", test.path, nil) })
			if errors.Is(err, fault.ErrThrottled) != test.isThrottled {
				t.Errorf("%+v: actual %v", test, err)
			}
		}
	})
}

func TestLongPauseRequiresASecondResponse(t *testing.T) {
	runWithEachSimulatedClient(t, defaults, func(t *testing.T, b *bank, c client) {
		throttled := respondStatus(429, "Retry-After", "1800000000")
		b.setScript(throttled, respondPaid, throttled, throttled, respondPaid)
		expectPause := func(expected time.Duration) {
			t.Helper()
			_, _ = c.callOnce(t.Context())
			if actual, _ := fault.RetryAfter(getError(c.callOnce(t.Context()))); actual != expected {
				t.Fatalf("actual a pause of %v, expected %v", actual, expected)
			}
			time.Sleep(expected)
		}
		expectPause(time.Minute)
		actual, err := c.callOnce(t.Context())
		expectResult(t, actual, err, "paid")
		expectPause(time.Minute)
		expectPause(time.Hour)
		b.expectCounts(t, 4, 1)
	})
}

func TestThrottledOperationDoesNotBypassTheRateLimit(t *testing.T) {
	for name, paths := range map[string][]string{
		"throttled first": {"/paused", "/other"},
		"throttled last":  {"/other", "/paused"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := startInMemoryBank(t, respondStatus(429, "Retry-After", "30"), respondPaid)
				c := b.newClient(t, outguard.Settings{RateLimit: outguard.RateLimitSettings{PerSecond: 1, Burst: 1}})
				readPaths := func(paths ...string) {
					_, _ = outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (string, error) {
						for _, path := range paths {
							_, _ = c.sendAsSDK(ctx, "GET", path, nil)
						}
						return "", nil
					})
				}
				readPaths("/paused")
				start := time.Now()
				for range 10 {
					readPaths(paths...)
				}
				if count, elapsed := len(b.getRequests()), time.Since(start); count != 11 || elapsed != 10*time.Second {
					t.Errorf("actual %d requests in %v, expected 11 in 10s", count, elapsed)
				}
			})
		})
	}
}
