package policy

import (
	"cmp"
	"slices"
	"time"
)

// Scope identifies the requests that share a [Throttle].
type Scope struct {
	Tenant, Method string
	PathTemplate   string
	// Resource replaces PathTemplate if there is none. It may contain a secret, so it is never shown.
	Resource string
}

// Throttles holds a throttle for each scope that the provider has recently throttled.
type Throttles struct{ *Cache[Scope, *Throttle] }

// NewThrottles returns an empty set.
func NewThrottles() Throttles {
	return Throttles{NewCache[Scope](func(t *Throttle, _ time.Duration) bool { return t.IsIdle() })}
}

// ScopeStatus is the status of one scope's throttle.
type ScopeStatus struct {
	Scope
	ThrottleStatus
}

// ListActive returns the throttles that delay requests, longest pause first.
func (t Throttles) ListActive() (active []ScopeStatus) {
	t.VisitEntries(func(scope Scope, throttle *Throttle) {
		if status := throttle.GetStatus(); status != (ThrottleStatus{}) {
			active = append(active, ScopeStatus{scope, status})
		}
	})
	slices.SortFunc(active, func(a, b ScopeStatus) int {
		return cmp.Or(cmp.Compare(b.Pause, a.Pause), cmp.Compare(a.PerSecond, b.PerSecond))
	})
	return active
}
