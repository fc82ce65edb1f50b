package policy

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// TenantIdleTimeout is how long a tenant's state is kept after its last call.
	TenantIdleTimeout = 10 * time.Minute
	// maxTenantWindow limits the window of a tenant's breaker, and so a tenant's memory.
	maxTenantWindow = 100
	// recentTenantCount is the number of tenants whose latest calls identify an outage.
	recentTenantCount = 16
)

// TenantConfig holds the system's settings that each tenant has its own copy of.
type TenantConfig struct {
	Breaker     BreakerConfig
	RetryBudget float64
}

// Tenant holds the policies of one tenant.
type Tenant struct {
	Breaker *Breaker
	Budget  *Budget

	id     string
	share  Bulkhead
	config atomic.Pointer[TenantConfig]
}

// Tenants holds the tenants of one system that are not idle.
type Tenants struct {
	cache  *Cache[string, *Tenant]
	config atomic.Pointer[TenantConfig]

	mu     sync.Mutex
	recent []tenantResult // of distinct tenants, oldest first
}

type tenantResult struct {
	id          string
	isUnhealthy bool
	endTime     time.Time
}

// NewTenants returns an empty set.
func NewTenants(config TenantConfig) *Tenants {
	t := &Tenants{cache: NewCache[string](func(tenant *Tenant, idleTime time.Duration) bool {
		return idleTime >= TenantIdleTimeout && tenant.share.CountInUse() == 0 && tenant.Breaker.GetStatus().State != Open
	})}
	t.SetConfig(config)
	return t
}

// SetConfig replaces the settings. Each tenant applies them on its next call.
func (t *Tenants) SetConfig(config TenantConfig) {
	config.Breaker.Window = min(config.Breaker.Window, maxTenantWindow)
	config.Breaker.MinCalls = min(config.Breaker.MinCalls, maxTenantWindow)
	t.config.Store(&config)
}

// GetTenant returns the tenant id, which it creates if needed.
func (t *Tenants) GetTenant(id string) *Tenant {
	config := t.config.Load()
	tenant := t.cache.GetValue(id, nil)
	if tenant == nil {
		id = strings.Clone(id) // id may be a substring of a large request
		tenant = t.cache.GetValue(id, func() *Tenant {
			return &Tenant{id: id, Breaker: NewBreaker(config.Breaker), Budget: NewBudget(config.RetryBudget)}
		})
	}
	if previous := tenant.config.Swap(config); previous != nil && previous != config {
		tenant.Breaker.SetConfig(config.Breaker)
		tenant.Budget.SetRatio(config.RetryBudget)
	}
	return tenant
}

// CountTenants returns the number of tenants in memory.
func (t *Tenants) CountTenants() int { return t.cache.CountEntries() }

// ListOpenBreakers returns the tenants whose breaker is open, most recently used first.
func (t *Tenants) ListOpenBreakers() (ids []string) {
	t.cache.VisitEntries(func(id string, tenant *Tenant) {
		if tenant.Breaker.GetStatus().State == Open {
			ids = append(ids, id)
		}
	})
	return ids
}

// RecordResult records whether tenant's latest call failed or was slow, and reports whether
// that is part of an outage: the same holds for at least two tenants, and for more than two
// thirds of the recent ones. Each tenant counts once, whatever its share of the calls.
func (t *Tenants) RecordResult(tenant *Tenant, isUnhealthy bool) (isOutage bool) {
	now, maxAge := time.Now(), t.config.Load().Breaker.OpenFor
	t.mu.Lock()
	defer t.mu.Unlock()
	t.recent = slices.DeleteFunc(t.recent, func(r tenantResult) bool { return r.id == tenant.id || now.Sub(r.endTime) >= maxAge })
	if len(t.recent) == recentTenantCount {
		t.recent = slices.Delete(t.recent, 0, 1)
	}
	t.recent = append(t.recent, tenantResult{tenant.id, isUnhealthy, now})
	unhealthyCount := 0
	for _, r := range t.recent {
		if r.isUnhealthy {
			unhealthyCount++
		}
	}
	return isUnhealthy && unhealthyCount >= 2 && 3*unhealthyCount > 2*len(t.recent)
}

// AcquireSlot acquires a slot of the system's bulkhead. A tenant may hold half of the
// slots that the other calls leave, so that slow tenants never take the last free slots.
func (t *Tenant) AcquireSlot(ctx context.Context, system *Bulkhead, maxWait time.Duration) (ok, waited bool) {
	start := time.Now()
	usedByOthers := max(system.CountInUse()-t.share.CountInUse(), 0)
	t.share.SetSize(max((system.GetSize()-usedByOthers+1)/2, 1))
	if ok, waited = t.share.AcquireSlot(ctx, maxWait); !ok {
		return false, true
	}
	ok, waitedForSystem := system.AcquireSlot(ctx, maxWait-time.Since(start))
	if !ok {
		t.share.ReleaseSlot()
	}
	return ok, waited || waitedForSystem
}

// ReleaseSlot releases a slot that AcquireSlot acquired.
func (t *Tenant) ReleaseSlot(system *Bulkhead) {
	system.ReleaseSlot()
	t.share.ReleaseSlot()
}
