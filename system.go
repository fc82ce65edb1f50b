package outguard

import (
	"errors"
	"net/http"
	"sync"

	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
)

// Target is what a verb guards: a generated client or a [*System].
type Target interface {
	System() *System
}

// System owns one provider's connection pool, breaker, bulkhead, rate limiter
// and retry budget. Build one for each provider and share it; it is safe for
// concurrent use.
type System engine.System

// NewSystem returns the system of that name. It fails if a setting is invalid, or
// if cfg was loaded from a file that does not list the system.
func NewSystem(name string, cfg Config) (*System, error) {
	if name == "" {
		return nil, errors.New("outguard: the system name is empty")
	}
	if cfg.source != nil {
		return cfg.source.addSystem(name, cfg)
	}
	return createSystem(name, cfg.Telemetry, engine.Source{
		Mutex:   new(sync.Mutex),
		Resolve: func() (engine.Settings, error) { return cfg.buildEngineSettings(name) },
	})
}

func createSystem(name string, providers Telemetry, source engine.Source) (*System, error) {
	s, err := engine.NewSystem(name, source, telemetry.Providers(providers), newStatusError)
	return (*System)(s), err
}

func (s *System) getEngine() *engine.System { return (*engine.System)(s) }

// System returns s, which makes it a [Target].
func (s *System) System() *System { return s }

// String returns the system's name.
func (s *System) String() string { return s.getEngine().GetName() }

// HTTPClient returns a client for an SDK, or for another generator's code. Each
// of its requests must carry the context of a verb on s, and must obey that
// verb's rules. The settings Idempotency, Reads and Writes say which requests
// are keyed and which are reads.
func (s *System) HTTPClient() *http.Client { return s.getEngine().NewHTTPClient() }

// BreakerState is the state of a circuit breaker, as it appears in logs and metrics.
type BreakerState string

// The states of a circuit breaker.
const (
	BreakerClosed       BreakerState = "closed"
	BreakerOpen         BreakerState = "open"
	BreakerHalfOpen     BreakerState = "half_open"
	BreakerForcedOpen   BreakerState = "forced_open"
	BreakerForcedClosed BreakerState = "forced_closed"
)

// GetBreakerState returns the current state of the system's breaker. Use it to choose
// a provider for a new write only: a repeat must go to the provider of its first call.
func (s *System) GetBreakerState() BreakerState {
	return BreakerState(s.getEngine().GetBreaker().GetStatus().State.String())
}

// ForceOpen makes the breaker reject every new call, until [System.Unforce].
func (s *System) ForceOpen() { s.getEngine().GetBreaker().ForceState(policy.ForcedOpen) }

// ForceClosed makes the breaker allow every call, until [System.Unforce].
func (s *System) ForceClosed() { s.getEngine().GetBreaker().ForceState(policy.ForcedClosed) }

// Unforce closes a forced breaker, which then samples calls again.
func (s *System) Unforce() { s.getEngine().GetBreaker().ClearForcedState() }

// Close closes each of the system's connections once it is idle, and unregisters
// its gauges. A later call opens a connection and registers them again.
func (s *System) Close() { s.getEngine().Close() }
