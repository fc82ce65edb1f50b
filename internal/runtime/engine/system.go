package engine

import (
	"net/http"
	"runtime"
	"sync/atomic"

	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
)

// System holds the state that all calls to one provider share. It is the
// underlying type of outguard.System, so a pointer conversion gives access to it.
type System struct {
	name           string
	source         Source
	newStatusError StatusErrorFunc
	policies       atomic.Pointer[policies]
	breaker        *policy.Breaker
	bulkhead       *policy.Bulkhead
	budget         *policy.Budget
	throttles      policy.Throttles
	tenants        *policy.Tenants
	observer       *telemetry.Observer
	keys           keyMemory
	tokenClientID  atomic.Pointer[string]      // of a third-party client's latest OAuth 2 token request, or nil
	buildBinding   func(Endpoint) (any, error) // set by Bind; guarded by source.Mutex
}

// ErrorResponse is the underlying type of outguard.StatusError, which documents it.
type ErrorResponse struct {
	Status          int
	Header          http.Header
	Raw             []byte
	Body            any
	Code, RequestID string
}

// StatusErrorFunc returns the public error for a response that is not a success.
type StatusErrorFunc func(*ErrorResponse) error

// NewSystem returns a system with the current settings of source. The caller
// holds source.Mutex.
func NewSystem(name string, source Source, providers telemetry.Providers, newStatusError StatusErrorFunc) (*System, error) {
	settings, err := source.Resolve()
	if err != nil {
		return nil, err
	}
	s := &System{
		name:           name,
		source:         source,
		newStatusError: newStatusError,
		breaker:        policy.NewBreaker(settings.Breaker),
		bulkhead:       policy.NewBulkhead(settings.MaxConcurrent),
		budget:         policy.NewBudget(settings.RetryBudget),
		throttles:      policy.NewThrottles(),
		tenants:        policy.NewTenants(settings.getTenantConfig()),
	}
	s.observer = telemetry.NewObserver(name, providers, telemetry.Policies{
		Breaker: s.breaker, Bulkhead: s.bulkhead, Budget: s.budget, Throttles: s.throttles, Tenants: s.tenants,
	})
	s.policies.Store(s.newPolicies(settings))
	runtime.AddCleanup(s, (*telemetry.Observer).Close, s.observer)
	return s, nil
}

// GetName returns the system's name.
func (s *System) GetName() string { return s.name }

// GetBreaker returns the system's circuit breaker.
func (s *System) GetBreaker() *policy.Breaker { return s.breaker }

// GetObserver returns the system's telemetry.
func (s *System) GetObserver() *telemetry.Observer { return s.observer }

// GetSettings returns the settings that a new call would use.
func (s *System) GetSettings() Settings { return s.policies.Load().Settings }

// Close closes each connection once it is idle, and unregisters the gauges.
func (s *System) Close() {
	s.policies.Load().pool.Close()
	s.observer.Close()
}
