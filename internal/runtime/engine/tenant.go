package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
)

var errTenantBreakerOpen = fmt.Errorf("%w for this tenant", fault.ErrBreakerOpen)

// TenantCache holds values by tenant, with the capacity and idle timeout of a system's tenants.
type TenantCache[K comparable, V any] = policy.Cache[K, V]

// NewTenantCache returns an empty cache.
func NewTenantCache[K comparable, V any]() *TenantCache[K, V] {
	return policy.NewCache[K](func(_ V, idleTime time.Duration) bool { return idleTime >= policy.TenantIdleTimeout })
}

// runAsTenant runs a call that holds systemPermit under the breaker of the tenant id.
func (c *call) runAsTenant(id string, systemPermit policy.Permit, fn func(*Attempt) error) error {
	c.tenant = c.system.tenants.GetTenant(id)
	if c.system.breaker.GetState() == policy.ForcedClosed && !systemPermit.IsProbe() {
		return c.runWithTenantBudget(fn).err
	}
	permit, retryAfter, ok := c.tenant.Breaker.AcquirePermit()
	if !ok {
		c.system.breaker.RecordSample(systemPermit, policy.Neutral, false)
		return c.rejectCall(errTenantBreakerOpen, telemetry.BreakerRejected, retryAfter, nil).err
	}
	recordSample := func(sample policy.Sample, isSlow bool) {
		c.tenant.Breaker.RecordSample(permit, sample, isSlow)
		// The system's breaker counts a failed or slow call only in an outage across tenants.
		if sample != policy.Neutral && !c.system.tenants.RecordResult(c.tenant, sample == policy.Failure || isSlow) {
			if isSlow = false; sample == policy.Failure {
				sample = policy.Neutral
			}
		}
		c.system.breaker.RecordSample(systemPermit, sample, isSlow)
	}
	if permit.IsProbe() || systemPermit.IsProbe() {
		c.beginProbe(func() { recordSample(policy.Success, false) })
	}
	var r result // a neutral sample if fn panics
	defer func() {
		if c.claimSample(r.sample) {
			recordSample(r.sample, r.isSlow)
		}
	}()
	r = c.runWithTenantBudget(fn)
	return r.err
}

func (c *call) runWithTenantBudget(fn func(*Attempt) error) result {
	r := c.runWithRetries(fn)
	if r.sample == policy.Success {
		c.tenant.Budget.RecordSuccess()
		c.system.budget.RecordSuccess()
	}
	return r
}

// acquireSlot acquires a slot of the bulkhead, within the share of the call's tenant.
func (c *call) acquireSlot(ctx context.Context, maxWait time.Duration) (ok, waited bool) {
	if c.tenant != nil {
		return c.tenant.AcquireSlot(ctx, c.system.bulkhead, maxWait)
	}
	return c.system.bulkhead.AcquireSlot(ctx, maxWait)
}

func (c *call) releaseSlot() {
	if c.tenant != nil {
		c.tenant.ReleaseSlot(c.system.bulkhead)
	} else {
		c.system.bulkhead.ReleaseSlot()
	}
}

// acquireRetry spends one retry of the system's budget and of the tenant's, which keeps
// a failing tenant from spending what the others have earned.
func (c *call) acquireRetry() bool {
	return (c.owner.tenant == nil || c.owner.tenant.Budget.AcquireRetry()) && c.system.budget.AcquireRetry()
}
