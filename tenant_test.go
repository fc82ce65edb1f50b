package outguard_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

// callAsTenant sends a read whose path names the tenant.
func (c client) callAsTenant(ctx context.Context, tenant string) error {
	return getError(outguard.Read(outguard.WithTenant(ctx, tenant), c, func(ctx outguard.ReadContext) (string, error) {
		return c.sendAsSDK(ctx, "GET", "/orders/"+tenant, nil)
	}))
}

func TestOneTenantCostsTheOthersNoCall(t *testing.T) {
	for name, test := range map[string]struct {
		response step
		reason   error
	}{
		"failing":   {respondStatus(500), fault.ErrBreakerOpen},
		"hanging":   {blockUntilCancelled, fault.ErrBulkheadFull},
		"slow":      {respondAfter(6*time.Second, respondPaid), fault.ErrBreakerOpen},
		"paused":    {respondStatus(429, "Retry-After", "4"), fault.ErrThrottled},
		"throttled": {respondStatus(429), fault.ErrThrottled},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := startInMemoryBank(t, func(r *receivedRequest) {
					if r.URL.Path == "/orders/bad" {
						test.response(r)
					} else {
						respondAfter(50*time.Millisecond, respondPaid)(r)
					}
				}).newClient(t, defaults)
				var calls sync.WaitGroup
				var lostCount, rejectedCount atomic.Int64
				for i := range 2000 { // 90% of the calls are the bad tenant's
					time.Sleep(20 * time.Millisecond)
					calls.Go(func() {
						if i%10 != 9 {
							if errors.Is(c.callAsTenant(t.Context(), "bad"), test.reason) {
								rejectedCount.Add(1)
							}
						} else if c.callAsTenant(t.Context(), strconv.Itoa(i%3)) != nil {
							lostCount.Add(1)
						}
					})
				}
				if calls.Wait(); lostCount.Load() != 0 || rejectedCount.Load() < 300 {
					t.Errorf("the other tenants lost %d calls, expected 0; the bad one got %q %d times, expected 300 or more", lostCount.Load(), test.reason, rejectedCount.Load())
				}
			})
		})
	}
}

func TestOutageAcrossTenantsOpensTheSystemBreaker(t *testing.T) {
	for _, tenantCount := range []int{2, 5, 1000} {
		synctest.Test(t, func(t *testing.T) {
			b := startInMemoryBank(t, respondPaid)
			c := b.newClient(t, noRetry)
			runCalls := func(count int) (err error) {
				for i := range count {
					err = c.callAsTenant(t.Context(), strconv.Itoa(i%tenantCount))
				}
				return err
			}
			_ = runCalls(200)
			b.setScript(respondStatus(503))
			_ = runCalls(50)
			expectFault(t, c.callAsTenant(t.Context(), "new"), fault.Integration, fault.NotApplied, fault.ErrBreakerOpen)

			b.setScript(respondPaid)
			time.Sleep(30 * time.Second)
			if err := runCalls(20); err != nil {
				t.Errorf("%d tenants: %v after the outage", tenantCount, err)
			}
		})
	}
}

func TestForcedBreakerAppliesToEveryTenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t, respondStatus(500))
		c := b.newClient(t, noRetry)
		for range 20 {
			_ = c.callAsTenant(t.Context(), "a")
		}
		b.expectCounts(t, 10, 0)
		c.sys.ForceClosed()
		_ = c.callAsTenant(t.Context(), "a")
		c.sys.ForceOpen()
		_ = c.callAsTenant(t.Context(), "b")
		b.expectCounts(t, 11, 0)
	})
}

func measureHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestTenantMemoryIsBoundedAndReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startInMemoryBank(t, respondPaid).newClient(t, defaults)
		before := measureHeap()
		for i := range 130_000 {
			_, _ = outguard.Read(outguard.WithTenant(t.Context(), fmt.Sprintf("%036d", i)), c, func(outguard.ReadContext) (bool, error) { return true, nil })
		}
		size := measureHeap() - before
		time.Sleep(12 * time.Minute)
		idleSize := measureHeap() - before
		if t.Logf("%d KiB, and %d KiB when idle", size>>10, idleSize>>10); size > 80<<20 || idleSize > 2<<20 {
			t.Error("expected at most 80 MiB, and 2 MiB when idle")
		}
		runtime.KeepAlive(c)
	})
}

func TestThrottleMemoryIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttles, before := policy.NewThrottles(), measureHeap()
		for i := range 130_000 {
			throttles.GetValue(policy.Scope{Tenant: fmt.Sprintf("%036d", i)}, policy.NewThrottle).RecordResponse(policy.SendPermit{}, true, time.Second)
		}
		size := measureHeap() - before
		time.Sleep(3 * time.Minute)
		if t.Logf("%d KiB", size>>10); size > 80<<20 || throttles.CountEntries() != 0 {
			t.Errorf("actual %d entries when idle, expected 0 and at most 80 MiB", throttles.CountEntries())
		}
	})
}
