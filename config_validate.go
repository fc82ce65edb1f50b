package outguard

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/profile"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// maxBreakerWindow bounds the memory of a breaker, which holds its whole window.
const maxBreakerWindow = 1_000_000

// problemReporter takes a key such as "retry.wait", and a problem that continues the sentence.
// A problem never quotes the value, which may have come from a secret variable.
type problemReporter = func(key, problem string)

// validateValues reports each invalid value among the non-zero fields of s.
func (s Settings) validateValues(report problemReporter) {
	s.listTimeouts().validateOrder(report)
	s.listRetryWaits().validateOrder(report)
	s.listSampleCounts().validateOrder(report)
	s.listSizeLimits().validateOrder(report)

	const notPositive, notFraction = "must be above 0", "must be above 0 and at most 1, such as 0.5 for half of the calls"
	budget, maxWait := s.Retry.Budget, s.Bulkhead.MaxWait
	for _, rule := range []struct {
		key     string
		isValid bool
		problem string
	}{
		{"retry.attempts", s.Retry.Attempts >= 0, "must be at least 1, which means no retries"},
		{"retry.budget", budget == nil || isInRange(*budget, 1), "must be from 0 to 1, such as 0.2 for one retry per five successes"},
		{"breaker.window", s.Breaker.Window <= maxBreakerWindow, "must be at most " + strconv.Itoa(maxBreakerWindow)},
		{"breaker.min_calls", s.Breaker.MinCalls <= maxBreakerWindow, "must be at most " + strconv.Itoa(maxBreakerWindow)},
		{"breaker.failure_rate", isInRange(s.Breaker.FailureRate, 1), notFraction},
		{"breaker.slow_call", s.Breaker.SlowCall >= 0, notPositive},
		{"breaker.slow_rate", isInRange(s.Breaker.SlowRate, 1), notFraction},
		{"breaker.open_for", s.Breaker.OpenFor >= 0, notPositive},
		{"breaker.probes", s.Breaker.Probes >= 0, notPositive},
		{"bulkhead.max_concurrent", s.Bulkhead.MaxConcurrent >= 0, notPositive},
		{"bulkhead.max_wait", maxWait == nil || *maxWait >= 0, "must be 0s or more"},
		{"rate_limit.per_second", isInRange(s.RateLimit.PerSecond, math.MaxFloat64), "must be a finite number above 0"},
		{"rate_limit.burst", s.RateLimit.Burst >= 0, notPositive},
		{
			"base_url", s.BaseURL == "" || isServerURL(s.BaseURL, "http", "https"),
			"must be an absolute http or https URL with no query or fragment, such as https://api.example.com/v1",
		},
		{
			"proxy", s.Proxy == "" || isServerURL(s.Proxy, "http", "https", "socks5", "socks5h"),
			"must be an http, https, socks5 or socks5h URL, such as http://proxy.example.com:3128",
		},
	} {
		if !rule.isValid {
			report(rule.key, rule.problem)
		}
	}

	if _, err := profile.ResolveProfile(s.Provider, profile.Profile{}); err != nil {
		report("provider", strings.TrimPrefix(err.Error(), "provider "))
	}
	profile.Profile(s.Idempotency).CheckValues(func(key, problem string) { report("idempotency."+key, problem) })
	s.parseRoutes(report)
}

func (settings orderedSettings[T]) validateOrder(report problemReporter) {
	for i, higher := range settings {
		if *higher.value < 0 {
			report(higher.key, "must be above 0")
		}
		for _, lower := range settings[:i] {
			if *higher.value > 0 && *lower.value > *higher.value {
				report(lower.key, "must not be above "+higher.key+"; change one of them, or omit one")
			}
		}
	}
}

// parseRoutes parses s.Reads and s.Writes, and reports each invalid entry.
func (s Settings) parseRoutes(report problemReporter) (reads, writes engine.Routes) {
	for i, text := range s.Reads {
		route, err := engine.ParseRoute(text)
		if err != nil {
			report(fmt.Sprintf("reads[%d]", i), err.Error())
		}
		reads = append(reads, route)
	}
	for i, text := range s.Writes {
		route, err := engine.ParseRoute(text)
		if err != nil {
			report(fmt.Sprintf("writes[%d]", i), err.Error())
		} else if slices.ContainsFunc(reads, route.IsEqual) {
			report(fmt.Sprintf("writes[%d]", i), "is also listed under reads; keep one of them")
		}
		writes = append(writes, route)
	}
	return reads, writes
}

// isInRange reports whether 0 <= value <= maximum, which is false for NaN.
func isInRange(value, maximum float64) bool { return value >= 0 && value <= maximum }

func isServerURL(text string, schemes ...string) bool {
	u, err := url.Parse(text)
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Hostname() == "" || strings.ContainsAny(text, "?# ") {
		return false
	}
	_, err = strconv.ParseUint(u.Port(), 10, 16)
	return u.Port() == "" || err == nil
}
