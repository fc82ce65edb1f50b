package engine

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/outguard-dev/outguard/internal/profile"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/internal/runtime/transport"
)

// Settings are a system's resolved and validated settings. outguard.Settings
// documents each of them.
type Settings struct {
	BaseURL string

	ConnectTimeout, AttemptTimeout, CallTimeout time.Duration

	MaxAttempts             int
	RetryWait, MaxRetryWait time.Duration
	RetryBudget             float64
	RetryThrottled          bool

	Breaker  policy.BreakerConfig
	SlowCall time.Duration

	MaxConcurrent   int
	MaxBulkheadWait time.Duration
	RatePerSecond   float64
	RateBurst       int
	RateStore       policy.RateStore // nil if the rate limit is local

	MaxResponseSize, MaxErrorBodySize int64

	Profile       profile.Profile
	Reads, Writes Routes

	Debug       bool
	DebugValues []string

	TLS   *tls.Config
	Proxy string
	Dial  func(ctx context.Context, network, address string) (net.Conn, error)
	Sign  func(req *http.Request, body []byte) error

	// Summary holds the values that the status page shows, by their keys in policies.yaml.
	Summary map[string]string
}

// policies are settings and the objects that are built from them. A call keeps the
// policies that it started with.
type policies struct {
	Settings
	limiter *policy.Limiter // nil if there is no rate limit
	pool    *transport.Transport
	binding any // the T of the system's [Binding], for this endpoint
}

func (s *Settings) getTenantConfig() policy.TenantConfig {
	return policy.TenantConfig{Breaker: s.Breaker, RetryBudget: s.RetryBudget}
}

func (s *System) newPolicies(settings Settings) *policies {
	getProxy := http.ProxyFromEnvironment
	if settings.Proxy != "" {
		getProxy = func(*http.Request) (*url.URL, error) { return url.Parse(settings.Proxy) }
	}
	p := &policies{
		Settings: settings,
		pool: transport.NewTransport(transport.Config{
			ConnectTimeout: settings.ConnectTimeout,
			TLS:            settings.TLS,
			Proxy:          getProxy,
			Dial:           settings.Dial,
		}),
	}
	if settings.RatePerSecond > 0 {
		var shared *policy.SharedBucket
		if settings.RateStore != nil {
			shared = &policy.SharedBucket{Store: settings.RateStore, System: s.name, OnError: s.observer.RecordStoreError}
		}
		p.limiter = policy.NewLimiter(settings.RatePerSecond, settings.RateBurst, shared)
	}
	return p
}
