package outguard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/profile"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

func getBuiltInSettings() Settings {
	return Settings{
		Timeout:   TimeoutSettings{Connect: 2 * time.Second, Attempt: 10 * time.Second, Call: 30 * time.Second},
		Retry:     RetrySettings{Attempts: 3, Wait: 200 * time.Millisecond, MaxWait: 5 * time.Second, Budget: new(0.2), Throttled: new(false)},
		Breaker:   BreakerSettings{Window: 50, MinCalls: 10, FailureRate: 0.5, SlowRate: 0.8, OpenFor: 30 * time.Second, Probes: 3},
		Bulkhead:  BulkheadSettings{MaxConcurrent: 100, MaxWait: new(100 * time.Millisecond)},
		RateLimit: RateLimitSettings{Burst: 1},
		Limits:    LimitSettings{Reply: 64 << 20, ErrorBody: 64 << 10},
	}
}

// buildEngineSettings returns the named system's effective settings in the engine's form.
func (c Config) buildEngineSettings(name string) (engine.Settings, error) {
	s, err := c.resolveSettings(name)
	if err != nil {
		return engine.Settings{}, err
	}
	reads, writes := s.parseRoutes(func(string, string) {}) // resolveSettings has validated them
	return engine.Settings{
		BaseURL:        s.BaseURL,
		ConnectTimeout: s.Timeout.Connect,
		AttemptTimeout: s.Timeout.Attempt,
		CallTimeout:    s.Timeout.Call,
		MaxAttempts:    s.Retry.Attempts,
		RetryWait:      s.Retry.Wait,
		MaxRetryWait:   s.Retry.MaxWait,
		RetryBudget:    *s.Retry.Budget,
		RetryThrottled: *s.Retry.Throttled,
		Breaker: policy.BreakerConfig{
			Window: s.Breaker.Window, MinCalls: s.Breaker.MinCalls, Probes: s.Breaker.Probes,
			FailureRate: s.Breaker.FailureRate, SlowRate: s.Breaker.SlowRate, OpenFor: s.Breaker.OpenFor,
		},
		SlowCall:         s.Breaker.SlowCall,
		MaxConcurrent:    s.Bulkhead.MaxConcurrent,
		MaxBulkheadWait:  *s.Bulkhead.MaxWait,
		RatePerSecond:    s.RateLimit.PerSecond,
		RateBurst:        s.RateLimit.Burst,
		RateStore:        s.RateLimit.Store,
		MaxResponseSize:  s.Limits.Reply,
		MaxErrorBodySize: s.Limits.ErrorBody,
		Profile:          profile.Profile(s.Idempotency),
		Reads:            reads,
		Writes:           writes,
		Debug:            s.Debug != nil && *s.Debug,
		DebugValues:      s.DebugValues,
		TLS:              s.TLS,
		Proxy:            s.Proxy,
		Dial:             s.Dial,
		Sign:             s.Sign,
		Summary:          s.buildSummary(),
	}, nil
}

// resolveSettings returns a system's effective settings: its own, then c.Defaults,
// then the built-in ones. Budget, Throttled and Bulkhead.MaxWait are not nil, and
// Idempotency includes the provider's profile. TLS is the caller's pointer, or nil.
func (c Config) resolveSettings(name string) (Settings, error) {
	overrides, isListed := c.Systems[name]
	if !isListed && c.path != "" {
		return Settings{}, c.newUnknownSystemError(name)
	}
	var problems diag.List
	newReporter := func(section string) problemReporter {
		return func(key, problem string) { problems.AddProblem(diag.Pos{}, section+"."+key+" "+problem, "") }
	}
	c.Defaults.validateValues(newReporter("defaults"))
	overrides.validateValues(newReporter("systems." + name))
	if len(problems) > 0 {
		return Settings{}, problems
	}
	s := getBuiltInSettings().applyOverrides(c.Defaults).applyOverrides(overrides)
	s.Breaker.SlowCall = cmp.Or(s.Breaker.SlowCall, max(s.Timeout.Attempt/2, 1))
	s.Provider = strings.ToLower(s.Provider)
	resolved, err := profile.ResolveProfile(s.Provider, profile.Profile(s.Idempotency))
	resolved.Replays = resolved.Replays && !c.disabledFlags[name].replays
	resolved.DeclaredOnly = resolved.DeclaredOnly && !c.disabledFlags[name].declaredOnly
	s.Idempotency = Idempotency(resolved)
	return s, err
}

func (c Config) newUnknownSystemError(name string) error {
	listedNames := cmp.Or(strings.Join(slices.Sorted(maps.Keys(c.Systems)), ", "), "none")
	return diag.Problem{
		Pos:          diag.Pos{File: c.path},
		Cause:        fmt.Sprintf("no system is named %q (the file lists %s)", name, listedNames),
		SuggestedFix: fmt.Sprintf("add %q under systems", name+": {}"),
	}
}

// applyOverrides returns s with the non-zero fields of overrides.
func (s Settings) applyOverrides(overrides Settings) Settings {
	s.BaseURL = cmp.Or(overrides.BaseURL, s.BaseURL)
	inheritedAttemptTimeout := s.Timeout.Attempt
	s.listTimeouts().applyOverrides(overrides.listTimeouts())
	if s.Timeout.Attempt < inheritedAttemptTimeout && s.Breaker.SlowCall >= s.Timeout.Attempt {
		s.Breaker.SlowCall = 0 // no attempt could last that long, so the default applies
	}

	s.Retry.Attempts = cmp.Or(overrides.Retry.Attempts, s.Retry.Attempts)
	s.listRetryWaits().applyOverrides(overrides.listRetryWaits())
	s.Retry.Budget = new(*cmp.Or(overrides.Retry.Budget, s.Retry.Budget))
	s.Retry.Throttled = new(*cmp.Or(overrides.Retry.Throttled, s.Retry.Throttled))

	s.listSampleCounts().applyOverrides(overrides.listSampleCounts())
	s.Breaker.FailureRate = cmp.Or(overrides.Breaker.FailureRate, s.Breaker.FailureRate)
	s.Breaker.SlowCall = cmp.Or(overrides.Breaker.SlowCall, s.Breaker.SlowCall)
	s.Breaker.SlowRate = cmp.Or(overrides.Breaker.SlowRate, s.Breaker.SlowRate)
	s.Breaker.OpenFor = cmp.Or(overrides.Breaker.OpenFor, s.Breaker.OpenFor)
	s.Breaker.Probes = cmp.Or(overrides.Breaker.Probes, s.Breaker.Probes)

	s.Bulkhead.MaxConcurrent = cmp.Or(overrides.Bulkhead.MaxConcurrent, s.Bulkhead.MaxConcurrent)
	s.Bulkhead.MaxWait = new(*cmp.Or(overrides.Bulkhead.MaxWait, s.Bulkhead.MaxWait))
	s.RateLimit.PerSecond = cmp.Or(overrides.RateLimit.PerSecond, s.RateLimit.PerSecond)
	s.RateLimit.Burst = cmp.Or(overrides.RateLimit.Burst, s.RateLimit.Burst)
	if overrides.RateLimit.Store != nil {
		s.RateLimit.Store = overrides.RateLimit.Store
	}
	s.listSizeLimits().applyOverrides(overrides.listSizeLimits())

	s.Provider = cmp.Or(overrides.Provider, s.Provider)
	s.Idempotency = s.Idempotency.With(overrides.Idempotency)
	s.Reads = slices.Concat(s.Reads, overrides.Reads)
	s.Writes = slices.Concat(s.Writes, overrides.Writes)
	s.Debug = cmp.Or(overrides.Debug, s.Debug)
	s.DebugValues = slices.Concat(s.DebugValues, overrides.DebugValues)
	s.TLS = cmp.Or(overrides.TLS, s.TLS)
	s.Proxy = cmp.Or(overrides.Proxy, s.Proxy)
	if overrides.Dial != nil {
		s.Dial = overrides.Dial
	}
	if overrides.Sign != nil {
		s.Sign = overrides.Sign
	}
	return s
}

// orderedSettings are settings whose values must be in non-decreasing order.
type orderedSettings[T ~int | ~int64] []struct {
	key   string
	value *T
}

func (s *Settings) listTimeouts() orderedSettings[time.Duration] {
	return orderedSettings[time.Duration]{{"timeout.connect", &s.Timeout.Connect}, {"timeout.attempt", &s.Timeout.Attempt}, {"timeout.call", &s.Timeout.Call}}
}

func (s *Settings) listRetryWaits() orderedSettings[time.Duration] {
	return orderedSettings[time.Duration]{{"retry.wait", &s.Retry.Wait}, {"retry.max_wait", &s.Retry.MaxWait}}
}

func (s *Settings) listSampleCounts() orderedSettings[int] {
	return orderedSettings[int]{{"breaker.min_calls", &s.Breaker.MinCalls}, {"breaker.window", &s.Breaker.Window}}
}

func (s *Settings) listSizeLimits() orderedSettings[int64] {
	return orderedSettings[int64]{{"limits.error_body", &s.Limits.ErrorBody}, {"limits.reply", &s.Limits.Reply}}
}

// applyOverrides sets each non-zero value of overrides, and clamps the inherited
// values so that they stay in order.
func (settings orderedSettings[T]) applyOverrides(overrides orderedSettings[T]) {
	for i, override := range overrides {
		value := *override.value
		if value == 0 {
			continue
		}
		for _, lower := range settings[:i] {
			*lower.value = min(*lower.value, value)
		}
		*settings[i].value = value
		for _, higher := range settings[i+1:] {
			*higher.value = max(*higher.value, value)
		}
	}
}
