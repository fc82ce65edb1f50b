package outguard_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

func TestRetryAfterIsTooLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, value := range []string{"3600", "1798761600", "99999999999999999999999", "4"} {
			b := startInMemoryBank(t, respondStatus(503, "Retry-After", value), respondPaid)
			start := time.Now()
			_, err := b.newClient(t, defaults).callRead(t.Context(), outguard.CallTimeout(3*time.Second))
			expectFault(t, err, fault.Integration, fault.NotApplied)
			expectElapsed(t, start, 0)
			b.expectCounts(t, 1, 0)
			if wait, _ := fault.RetryAfter(err); wait < 4*time.Second || !strings.Contains(err.Error(), "503") {
				t.Errorf("Retry-After %s results in %v in %q", value, wait, err)
			}
		}
	})
}

func TestCancellationEndsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cancelDelay = 50 * time.Millisecond
		for _, firstStep := range []step{blockUntilCancelled, respondStatus(503)} { // an attempt, a backoff
			b := startInMemoryBank(t, firstStep, respondPaid)
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(cancelDelay, cancel)
			start := time.Now()
			expectFault(t, getError(b.newClient(t, defaults).callKeyed(ctx, "k")), fault.Integration, fault.Unknown, context.Canceled)
			expectElapsed(t, start, cancelDelay)
			b.expectCounts(t, 1, 0)

			b = startInMemoryBank(t, firstStep, respondPaid)
			ctx, cancel = context.WithTimeout(t.Context(), cancelDelay)
			start = time.Now()
			expectFault(t, getError(b.newClient(t, defaults).callKeyed(ctx, "k")), fault.Integration, fault.Unknown, context.DeadlineExceeded)
			cancel()
			if elapsed := time.Since(start); elapsed > cancelDelay {
				t.Errorf("took %v", elapsed)
			}
			b.expectCounts(t, 1, 0)
		}
	})
}

type outage struct{ Incident string }

func (outage) DecodeError(_ int, _ http.Header, body []byte) any { return &outage{string(body)} }

func TestErrorContainsReasonAndLastFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for reason, limit := range map[error]time.Duration{fault.ErrAttemptsUsed: time.Minute, context.DeadlineExceeded: 250 * time.Millisecond} {
			c := startInMemoryBank(t, respondWith(500, "first"), respondWith(503, "last")).newClient(t, defaults)
			_, err := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (engine.Response, error) {
				return c.getEngine().SendRequest(ctx, &engine.Request{Method: "GET", Class: engine.ClassRead, Errors: outage{}})
			}, outguard.CallTimeout(limit))
			expectFault(t, err, fault.Integration, fault.NotApplied, reason)
			if body, ok := outguard.ErrorBody[outage](err); !ok || body.Incident != "last" {
				t.Errorf("%q contains the body %v", err, body)
			}
		}
	})
}

func TestBudgetRefills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t, respondStatus(503))
		c := b.newClient(t, outguard.Settings{
			Retry:   outguard.RetrySettings{Wait: time.Nanosecond},
			Breaker: outguard.BreakerSettings{Window: 100, MinCalls: 100},
		})
		var err error
		for range 20 {
			_, err = c.callRead(t.Context())
		}
		expectFault(t, err, fault.Integration, fault.NotApplied, fault.ErrBudgetEmpty)
		b.expectCounts(t, 20+10, 0)

		b.setScript(respondPaid)
		for range 5 {
			_, _ = c.callOnce(t.Context())
		}
		b.setScript(respondStatus(503), respondPaid)
		actual, err := c.callRead(t.Context())
		expectResult(t, actual, err, "paid")
	})
}

func TestSlowBodyIsReadCompletely(t *testing.T) {
	for _, sdk := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			c := startInMemoryBank(t, func(received *receivedRequest) {
				for range 9 {
					_, _ = io.WriteString(received.w, "x")
					_ = http.NewResponseController(received.w).Flush()
					time.Sleep(time.Second)
				}
			}).newClient(t, defaults)
			c.sdk = sdk
			actual, err := c.callRead(t.Context())
			expectResult(t, actual, err, "xxxxxxxxx")
		})
	}
}
