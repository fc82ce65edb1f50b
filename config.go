package outguard

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Config holds the settings of every system. The zero value means the defaults.
// Read one with [LoadConfig], or build it in code.
type Config struct {
	// Defaults apply to every system.
	Defaults Settings
	// Systems override the defaults, field by field.
	Systems map[string]Settings
	// Telemetry replaces the global providers and logger.
	Telemetry Telemetry

	path          string                   // of the file that it was loaded from, or ""
	disabledFlags map[string]disabledFlags // by system name
	source        *configFile              // what Reload changes
}

// Settings are the policies of one system. A zero field is inherited, never
// unlimited; a field for which zero is a valid value is a pointer.
type Settings struct {
	// BaseURL replaces the document's server URL, path included.
	BaseURL   string            `yaml:"base_url"`
	Timeout   TimeoutSettings   `yaml:"timeout"`
	Retry     RetrySettings     `yaml:"retry"`
	Breaker   BreakerSettings   `yaml:"breaker"`
	Bulkhead  BulkheadSettings  `yaml:"bulkhead"`
	RateLimit RateLimitSettings `yaml:"rate_limit"`
	Limits    LimitSettings     `yaml:"limits"`

	// Provider names a built-in profile: stripe, adyen, paypal, square, yookassa, mollie or github.
	Provider string `yaml:"provider"`
	// Idempotency overrides that profile, or describes any other provider.
	Idempotency Idempotency `yaml:"idempotency"`
	// Reads lists the requests of a third-party client that change nothing despite
	// their method, such as "POST /search" or "POST /orders/{id}/quote".
	Reads []string `yaml:"reads"`
	// Writes lists, in the same syntax, the requests that change something despite
	// their method.
	Writes []string `yaml:"writes"`

	// Debug logs each request and response through slog, with values redacted.
	Debug *bool `yaml:"debug"`
	// DebugValues names the headers, parameters and properties whose values Debug shows.
	DebugValues []string `yaml:"debug_values"`

	// TLS holds a private CA or a client certificate.
	TLS *tls.Config `yaml:"-"`
	// Proxy is the URL of the proxy. The default is the environment's.
	Proxy string `yaml:"proxy"`
	// Dial replaces the dialer, for a Unix socket or a test's in-memory network.
	Dial func(ctx context.Context, network, address string) (net.Conn, error) `yaml:"-"`
	// Sign is called on a new copy of each request just before it is sent, to
	// add headers or query values. body is nil if the body is empty or a stream.
	Sign func(req *http.Request, body []byte) error `yaml:"-"`
}

// TimeoutSettings limit how long a call takes.
type TimeoutSettings struct {
	Connect time.Duration `yaml:"connect"` // for the dial, and again for the TLS handshake; default 2s
	Attempt time.Duration `yaml:"attempt"` // for one run of the verb's function; default 10s
	Call    time.Duration `yaml:"call"`    // for all attempts and waits; default 30s
}

// RetrySettings configure retries. The delay doubles each time, with jitter.
type RetrySettings struct {
	Attempts  int           `yaml:"attempts"`  // including the first; default 3
	Wait      time.Duration `yaml:"wait"`      // before the first retry; default 200ms
	MaxWait   time.Duration `yaml:"max_wait"`  // the longest delay, including Retry-After; default 5s
	Budget    *float64      `yaml:"budget"`    // retries earned by each success; default 0.2
	Throttled *bool         `yaml:"throttled"` // whether 408, 425 and 429 are retried; default false
}

// BreakerSettings configure the circuit breaker, which takes one sample per call.
type BreakerSettings struct {
	Window      int           `yaml:"window"`       // the number of recent calls that are sampled; default 50
	MinCalls    int           `yaml:"min_calls"`    // the minimum number of samples before it can open; default 10
	FailureRate float64       `yaml:"failure_rate"` // the fraction of failures that opens it; default 0.5
	SlowCall    time.Duration `yaml:"slow_call"`    // a longer attempt is slow; default half the attempt timeout
	SlowRate    float64       `yaml:"slow_rate"`    // the fraction of slow calls that opens it; default 0.8
	OpenFor     time.Duration `yaml:"open_for"`     // default 30s
	Probes      int           `yaml:"probes"`       // the calls that must all succeed to close it; default 3
}

// BulkheadSettings limit how many attempts run at once.
type BulkheadSettings struct {
	MaxConcurrent int            `yaml:"max_concurrent"` // default 100
	MaxWait       *time.Duration `yaml:"max_wait"`       // for a permit; default 100ms
}

// RateLimitSettings limit how often attempts start. The default is no limit.
type RateLimitSettings struct {
	PerSecond float64 `yaml:"per_second"`
	Burst     int     `yaml:"burst"` // default 1
	// Store makes PerSecond and Burst the limit of all processes that use it. While it
	// fails, each process applies them by itself.
	Store RateLimitStore `yaml:"-"`
}

// RateLimitStore holds token buckets that several processes share. Package redislimit implements it.
type RateLimitStore interface {
	// ReserveToken returns how long the caller must wait for the next token of the named
	// system's bucket. It reserves that token only if the wait is at most maxWait.
	ReserveToken(ctx context.Context, system string, perSecond float64, burst int, maxWait time.Duration) (wait time.Duration, err error)
}

// LimitSettings limit the buffered size of a response, in bytes after decompression.
type LimitSettings struct {
	Reply     int64 `yaml:"reply"`      // a longer response is an error; default 64 MiB
	ErrorBody int64 `yaml:"error_body"` // the rest of an error body is discarded; default 64 KiB
}

// Telemetry holds the destinations of spans, metrics and logs. A nil field means
// OpenTelemetry's global value or slog's default logger, even if that is set later.
type Telemetry struct {
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
	// Propagator writes the trace headers. One that is set here may send baggage
	// to the provider; the global one never receives any.
	Propagator propagation.TextMapPropagator
	Logger     *slog.Logger
}
