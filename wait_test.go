package outguard_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

// waitUntilPaid polls b, with one attempt for each poll.
func waitUntilPaid(ctx context.Context, t *testing.T, b *bank) (string, error) {
	sys := b.newSystem(t, outguard.Settings{Retry: outguard.RetrySettings{Attempts: 1}})
	return outguard.WaitUntil(ctx, sys, func(ctx outguard.ReadContext) (string, error) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, b.url+"/charges/1", nil)
		response, err := sys.HTTPClient().Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		state, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK {
			return "", errors.New(response.Status)
		}
		return string(state), err
	}, func(state string) bool { return state == "paid" })
}

func TestWaitUntilPollsThroughFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pending := respondWith(200, "pending")
		b := startInMemoryBank(t, pending, respondStatus(503), respondStatus(429, "Retry-After", "60"), pending, respondWith(200, "paid"))
		if state, err := waitUntilPaid(t.Context(), t, b); state != "paid" || err != nil {
			t.Fatalf("WaitUntil returned %q, %v", state, err)
		}
		b.expectCounts(t, 5, 0)
		requests := b.getRequests()
		for i, limits := range [][2]time.Duration{{250 * time.Millisecond, 500 * time.Millisecond}, {500 * time.Millisecond, time.Second}, {time.Minute, time.Minute}, {2 * time.Second, 4 * time.Second}} {
			if interval := requests[i+1].receivedAt.Sub(requests[i].receivedAt); interval < limits[0] || interval > limits[1] {
				t.Errorf("interval %d is %s, expected %v", i, interval, limits)
			}
		}
	})
}

func TestWaitUntilEndsAtRetryAfterBeyondDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, err := waitUntilPaid(t.Context(), t, startInMemoryBank(t, respondStatus(503, "Retry-After", "86400")))
		if retryAfter, _ := fault.RetryAfter(err); !errors.Is(err, outguard.ErrNotFinal) || retryAfter < time.Hour || time.Since(start) > time.Second {
			t.Errorf("WaitUntil returned %v after %s, expected ErrNotFinal at once with the Retry-After", err, time.Since(start))
		}
	})
}

func TestWaitUntilNeverReportsNotApplied(t *testing.T) {
	for name, test := range map[string]struct {
		laterStatus       int
		timeout, duration time.Duration
		cause             error
	}{
		"default timeout":      {200, 0, 15 * time.Minute, fault.ErrTimeout},
		"caller's deadline":    {200, time.Hour, time.Hour, context.DeadlineExceeded},
		"outage":               {503, time.Minute, time.Minute, fault.ErrTimeout},
		"rejected credentials": {401, 0, time.Second, fault.ErrCredentials},
		"rejected read":        {404, 0, time.Second, outguard.ErrNotFinal},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, start := t.Context(), time.Now()
				if test.timeout > 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, test.timeout)
					defer cancel()
				}
				state, err := waitUntilPaid(ctx, t, startInMemoryBank(t, respondWith(200, "pending"), respondWith(test.laterStatus, "pending")))
				if state != "pending" || !errors.Is(err, outguard.ErrNotFinal) || !errors.Is(err, test.cause) || fault.OutcomeOf(err) != fault.Unknown {
					t.Errorf("WaitUntil returned %q, %v, with the outcome %s", state, err, fault.OutcomeOf(err))
				}
				if elapsed := time.Since(start); elapsed > test.duration || elapsed <= test.duration-time.Second {
					t.Errorf("WaitUntil returned after %s on the fake clock, expected %s", elapsed, test.duration)
				}
			})
		})
	}
}
