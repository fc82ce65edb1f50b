package telemetry

import (
	"context"
	"errors"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// Counter identifies one of a system's counters.
type Counter uint8

// The counters whose labels are constant for a system.
const (
	BreakerRejected Counter = iota
	BulkheadRejected
	RateLimitRejected
	BudgetExhausted
	ThrottleRejected
	storeFailed
	writesInDoubt
	retrySucceeded
	retryFailed
	fallbackSucceeded
	fallbackFailed
)

const (
	retriesHelp   = "Attempts after the first attempt of a call."
	fallbacksHelp = "Fallbacks that ran."
)

var counters = [...]struct{ name, outcome, help string }{
	BreakerRejected:   {"circuit_breaker_rejected_total", "", "Calls that the breaker rejected."},
	BulkheadRejected:  {"bulkhead_rejected_total", "", "Attempts that the bulkhead rejected."},
	RateLimitRejected: {"rate_limit_rejected_total", "", "Attempts that the rate limit rejected."},
	BudgetExhausted:   {"retry_budget_exhausted_total", "", "Retries that were skipped because the retry budget was empty."},
	ThrottleRejected:  {"outguard_throttle_rejected_total", "", "Requests that were not sent because the provider is throttling their operation."},
	storeFailed:       {"outguard_rate_limit_store_errors_total", "", "Failed requests to the store of a shared rate limit."},
	writesInDoubt:     {"outguard_writes_in_doubt_total", "", "Writes whose outcome was unknown when their call ended."},
	retrySucceeded:    {"retry_attempts_total", "success", retriesHelp},
	retryFailed:       {"retry_attempts_total", "failure", retriesHelp},
	fallbackSucceeded: {"outguard_fallbacks_total", "success", fallbacksHelp},
	fallbackFailed:    {"outguard_fallbacks_total", "failure", fallbacksHelp},
}

var gauges = [...]struct {
	name, help string
	read       func(*Observer) float64
}{
	{
		"circuit_breaker_state", "0 closed, 1 open, 2 half-open, 3 forced open, 4 forced closed.",
		func(o *Observer) float64 { return float64(o.Breaker.GetStatus().State) },
	},
	{"bulkhead_in_use", "Attempts in flight.", func(o *Observer) float64 { return float64(o.Bulkhead.CountInUse()) }},
	{"bulkhead_limit", "Maximum number of attempts in flight.", func(o *Observer) float64 { return float64(o.Bulkhead.GetSize()) }},
	{"retry_budget_available", "Retries available in the retry budget.", func(o *Observer) float64 { available, _ := o.Budget.GetBalance(); return available }},
	{"outguard_throttle_rate", "The lowest adaptive rate of any operation, in requests per second, or 0 if none is limited.", findLowestRate},
	{"outguard_throttle_pause_seconds", "The longest remaining pause of any operation.", findLongestPause},
	{"outguard_tenants", "Tenants whose state is in memory.", func(o *Observer) float64 { return float64(o.Tenants.CountTenants()) }},
	{"outguard_tenant_breakers_open", "Tenants whose breaker is open.", func(o *Observer) float64 { return float64(len(o.Tenants.ListOpenBreakers())) }},
}

func findLowestRate(o *Observer) (perSecond float64) {
	for _, status := range o.Throttles.ListActive() {
		if status.PerSecond > 0 && (perSecond == 0 || status.PerSecond < perSecond) {
			perSecond = status.PerSecond
		}
	}
	return perSecond
}

func findLongestPause(o *Observer) float64 {
	if active := o.Throttles.ListActive(); len(active) > 0 {
		return active[0].Pause.Seconds()
	}
	return 0
}

// durationBuckets are the bounds from OpenTelemetry's HTTP semantic conventions, in seconds.
var durationBuckets = []float64{0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10}

// meters are one system's instruments, with their attribute sets cached.
type meters struct {
	system   attribute.KeyValue
	counters [len(counters)]struct {
		metric.Int64Counter
		labels []metric.AddOption
	}
	calls         metric.Int64Counter
	callLabels    cache[callLabels, []metric.AddOption]
	duration      metric.Float64Histogram
	requestLabels cache[requestLabels, []metric.RecordOption]
	hosts         cache[server, server]
}

func newMeters(meter metric.Meter, o *Observer) (*meters, metric.Registration, error) {
	m := &meters{system: attribute.String("system", o.Name)}
	var errs [len(counters) + len(gauges) + 2]error
	for i, c := range counters {
		labels := []attribute.KeyValue{m.system}
		if c.outcome != "" {
			labels = append(labels, attribute.String("outcome", c.outcome))
		}
		m.counters[i].labels = []metric.AddOption{metric.WithAttributes(labels...)}
		m.counters[i].Int64Counter, errs[i] = meter.Int64Counter(c.name, metric.WithDescription(c.help))
	}
	var observed [len(gauges)]metric.Float64Observable
	var observables []metric.Observable
	for i, g := range gauges {
		observed[i], errs[len(counters)+i] = meter.Float64ObservableGauge(g.name, metric.WithDescription(g.help))
		observables = append(observables, observed[i])
	}
	m.calls, errs[len(errs)-2] = meter.Int64Counter("outguard_calls_total", metric.WithDescription("Calls of Read, Keyed and Once."))
	m.duration, errs[len(errs)-1] = meter.Float64Histogram("http.client.request.duration", metric.WithUnit("s"),
		metric.WithDescription("Duration of HTTP client requests."), metric.WithExplicitBucketBoundaries(durationBuckets...))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, nil, err
	}

	system := metric.WithAttributes(m.system)
	registration, err := meter.RegisterCallback(func(ctx context.Context, observer metric.Observer) error {
		for i, g := range gauges {
			observer.ObserveFloat64(observed[i], g.read(o), system)
		}
		// Initialize each counter to 0. A series whose first sample is 1 shows no
		// increase, so no alert would fire for the first write in doubt.
		for c := range m.counters {
			m.addToCounter(ctx, Counter(c), 0)
		}
		return nil
	}, observables...)
	return m, registration, err
}

func (m *meters) addToCounter(ctx context.Context, c Counter, delta int) {
	m.counters[c].Add(ctx, int64(delta), m.counters[c].labels...)
}

// IncrementCounter adds 1 to counter.
func (o *Observer) IncrementCounter(ctx context.Context, counter Counter) {
	if m := o.getSinks().meters; m != nil {
		m.addToCounter(ctx, counter, 1)
	}
}

// maxCached is the maximum size of a cache whose keys have high cardinality.
const maxCached = 4096

// cache is a concurrency-safe map of lazily built values.
type cache[K comparable, V any] struct {
	mu     sync.RWMutex
	values map[K]V
}

// getOrBuild returns the value for key. On a miss it calls build with the cache's
// size, and stores the value if build returns true.
func (c *cache[K, V]) getOrBuild(key K, build func(size int) (V, bool)) V {
	c.mu.RLock()
	v, ok := c.values[key]
	c.mu.RUnlock()
	if ok {
		return v
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if v, ok = c.values[key]; ok {
		return v
	}
	if v, ok = build(len(c.values)); ok {
		if c.values == nil {
			c.values = map[K]V{}
		}
		c.values[key] = v
	}
	return v
}
