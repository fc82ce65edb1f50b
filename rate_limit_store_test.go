package outguard_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

type storeFunc func() (time.Duration, error)

func (f storeFunc) ReserveToken(context.Context, string, float64, int, time.Duration) (time.Duration, error) {
	return f()
}

func TestCallsContinueUnderTheLocalLimitWhileTheStoreIsDown(t *testing.T) {
	for name, fail := range map[string]func(){"failing": func() {}, "panicking": func() { panic("store") }, "hanging": func() { time.Sleep(3 * time.Second) }} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var failureCount atomic.Int64
			store := storeFunc(func() (time.Duration, error) {
				if time.Since(start) > 10*time.Second {
					return time.Minute, nil
				}
				failureCount.Add(1)
				fail()
				return 0, errors.New("connection refused")
			})
			c := startInMemoryBank(t, respondPaid).newClient(t, outguard.Settings{RateLimit: outguard.RateLimitSettings{PerSecond: 10, Store: store}})
			for range 41 {
				actual, err := c.callRead(t.Context())
				expectResult(t, actual, err, "paid")
			}
			if elapsed := time.Since(start); elapsed < 4*time.Second || elapsed > 5*time.Second || failureCount.Load() > 5 {
				t.Errorf("%s: 41 calls took %v and tried the store %d times, expected 4s to 5s and once a second", name, elapsed, failureCount.Load())
			}
			time.Sleep(10 * time.Second)
			expectFault(t, getError(c.callRead(t.Context())), fault.Integration, fault.NotApplied, fault.ErrRateLimited)
		})
	}
}
