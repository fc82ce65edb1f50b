// Package telemetry records a system's calls as spans, metrics, log lines and the
// recent history that the status page shows.
//
// No function here records a provider's error message, a header or a query string. Recorded
// values come from fixed sets, except for hosts, whose number is bounded, and the
// fields of an [InDoubtWrite].
package telemetry

import (
	"context"
	"log/slog"
	"reflect"
	"sync/atomic"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

const instrumentationScope = "github.com/outguard-dev/outguard"

// Providers are the destinations of telemetry. A nil field selects the global
// value, which is looked up on each call.
type Providers struct {
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
	Propagator     propagation.TextMapPropagator
	Logger         *slog.Logger
}

// Policies are the parts of a system whose state the gauges and the status page show.
type Policies struct {
	Breaker   *policy.Breaker
	Bulkhead  *policy.Bulkhead
	Budget    *policy.Budget
	Throttles policy.Throttles
	Tenants   *policy.Tenants
}

// Observer records the telemetry of one system. It does not reference the system,
// which can therefore be garbage-collected while a meter provider holds the observer.
type Observer struct {
	Name string
	Policies

	providers Providers
	sinks     atomic.Pointer[sinks]   // nil after Close
	history   atomic.Pointer[history] // nil until EnableHistory is called
	inDoubt   inDoubtLog
}

// sinks are the tracer and instruments created from one pair of providers.
type sinks struct {
	tracerID, meterID any
	tracer            trace.Tracer // nil if no provider is set
	meters            *meters      // nil if no provider is set
	gauges            metric.Registration

	callStarts cache[callStartKey, spanStart]
	callEnds   cache[CallResult, []attribute.KeyValue]
	routes     cache[routeKey, *route]
}

// spanStart holds the arguments of Tracer.Start.
type spanStart struct {
	name    string
	options []trace.SpanStartOption
}

// NewObserver returns an observer and registers its gauges.
func NewObserver(name string, providers Providers, policies Policies) *Observer {
	if isPlaceholder(providers.TracerProvider) {
		providers.TracerProvider = nil
	}
	if isPlaceholder(providers.MeterProvider) {
		providers.MeterProvider = nil
	}
	o := &Observer{Name: name, Policies: policies, providers: providers}
	o.Breaker.SetTransitionHook(o.logTransition)
	o.getSinks()
	return o
}

// Close unregisters the gauges. The system's next call registers them again.
func (o *Observer) Close() { o.sinks.Swap(nil).unregisterGauges() }

func (o *Observer) getSinks() *sinks {
	tracers, meters := o.providers.TracerProvider, o.providers.MeterProvider
	if tracers == nil {
		tracers = otel.GetTracerProvider()
	}
	if meters == nil {
		meters = otel.GetMeterProvider()
	}
	old := o.sinks.Load()
	if old != nil && matchesProviderID(old.tracerID, tracers) && matchesProviderID(old.meterID, meters) {
		return old
	}
	s := o.newSinks(tracers, meters)
	if o.sinks.CompareAndSwap(old, s) {
		old.unregisterGauges()
	} else {
		s.unregisterGauges() // another goroutine won the race; s still serves this call
	}
	return s
}

func (o *Observer) newSinks(tracers trace.TracerProvider, meters metric.MeterProvider) *sinks {
	s := &sinks{tracerID: getProviderID(tracers), meterID: getProviderID(meters)}
	if !isPlaceholder(tracers) {
		s.tracer = tracers.Tracer(instrumentationScope)
	}
	// The placeholder delegates the gauges to the first provider that is set, so a
	// system reports them before its first call.
	m, gauges, err := newMeters(meters.Meter(instrumentationScope), o)
	if s.gauges = gauges; err != nil {
		otel.Handle(err)
	} else if !isPlaceholder(meters) {
		s.meters = m
	}
	return s
}

func (s *sinks) unregisterGauges() {
	if s == nil || s.gauges == nil {
		return
	}
	if err := s.gauges.Unregister(); err != nil {
		otel.Handle(err)
	}
}

// isPlaceholder reports whether provider is otel's default global provider. The API
// has no such query, and a discarded span costs as much time as an empty call.
func isPlaceholder(provider any) bool {
	t := reflect.TypeOf(provider)
	return t != nil && t.Kind() == reflect.Pointer && t.Elem().PkgPath() == "go.opentelemetry.io/otel/internal/global"
}

// getProviderID returns a comparable identifier for provider: the value itself, or
// its type if the value is not comparable.
func getProviderID(provider any) any {
	if reflect.ValueOf(provider).Comparable() {
		return provider
	}
	return reflect.TypeOf(provider)
}

func matchesProviderID(id, provider any) bool {
	return id == provider || id == reflect.TypeOf(provider)
}

func (o *Observer) logWarning(ctx context.Context, message string, attrs ...slog.Attr) {
	o.LogMessage(ctx, slog.LevelWarn, message, attrs...)
}

func (o *Observer) logTransition(t policy.Transition) {
	o.logWarning(context.Background(), "circuit breaker changed state",
		slog.String("prev_state", t.From.String()), slog.String("new_state", t.To.String()),
		slog.Float64("failure_rate", t.FailureRate), slog.Float64("slow_rate", t.SlowRate))
}

// RecordStoreError counts a failed request to the rate limit's store, and logs the first of a series.
func (o *Observer) RecordStoreError(err error, isFirst bool) {
	o.IncrementCounter(context.Background(), storeFailed)
	if isFirst {
		o.logWarning(context.Background(), "rate limit store is unavailable; using the local limit", slog.String("error", err.Error()))
	}
}
