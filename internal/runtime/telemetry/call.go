package telemetry

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

const (
	keySystem    = attribute.Key("external.system")
	keyErrorType = attribute.Key("error.type")
)

// Cancelled is the error type of a call or request that the caller cancelled. It
// sets a span's status to Error only for a call whose outcome is not NotApplied.
const Cancelled = "cancelled"

// Call is the telemetry state of one call in flight.
type Call struct {
	*sinks
	observer *Observer
	verb     string
	span     trace.Span // nil if there is no tracer
	started  time.Time
	resends  resendCounter
}

// CallResult describes how a call ended. If a fallback ran, Kind and ErrorType
// describe the failure that triggered it.
type CallResult struct {
	Attempts  int
	Kind      fault.Kind
	ErrorType string // empty for a success
	Outcome   fault.Outcome
	FellBack  bool
	Failed    bool // the call returned an error
}

// StartCall starts a call's span. The Call is nil if tracing, metrics and history
// are all disabled.
func (o *Observer) StartCall(ctx context.Context, verb string) (context.Context, *Call) {
	s := o.getSinks()
	if s.tracer == nil && s.meters == nil && o.history.Load() == nil {
		return ctx, nil
	}
	c := &Call{sinks: s, observer: o, verb: verb, started: time.Now()}
	if s.tracer != nil {
		state := o.Breaker.GetStatus().State
		start := s.callStarts.getOrBuild(callStartKey{verb, state}, func(int) (spanStart, bool) {
			return spanStart{verb + " " + o.Name, []trace.SpanStartOption{trace.WithAttributes(
				keySystem.String(o.Name), attribute.String("outguard.verb", verb), attribute.String("circuit_breaker.state", state.String()),
			)}}, true
		})
		ctx, c.span = s.tracer.Start(ctx, start.name, start.options...)
	}
	return ctx, c
}

type callStartKey struct {
	verb  string
	state policy.State
}

// EndCall ends the span, and records result in the metrics and the history.
func (c *Call) EndCall(ctx context.Context, result CallResult) {
	if c.meters != nil {
		c.meters.countCall(ctx, callLabels{c.verb, result.formatKind(), result.Outcome.String(), result.ErrorType}, result)
	}
	if h := c.observer.history.Load(); h != nil {
		h.recordCall(c.started, result)
	}
	if c.span == nil {
		return
	}
	c.span.SetAttributes(c.callEnds.getOrBuild(result, func(size int) ([]attribute.KeyValue, bool) { return result.buildAttributes(), size < maxCached })...)
	if result.Failed && result.isError() {
		c.span.SetStatus(codes.Error, result.ErrorType)
	}
	c.span.End()
}

// isError is false for a success, and for a cancellation that changed nothing.
func (result CallResult) isError() bool {
	return result.ErrorType != "" && (result.ErrorType != Cancelled || result.Outcome != fault.NotApplied)
}

func (result CallResult) formatKind() string {
	if result.ErrorType == "" {
		return "ok"
	}
	return result.Kind.String()
}

func (result CallResult) buildAttributes() []attribute.KeyValue {
	attrs := []attribute.KeyValue{
		attribute.Int("outguard.attempts", result.Attempts),
		attribute.String("outguard.kind", result.formatKind()),
		attribute.String("outguard.outcome", result.Outcome.String()),
		attribute.Bool("outguard.fallback", result.FellBack),
	}
	if result.isError() {
		attrs = append(attrs, keyErrorType.String(result.ErrorType))
	}
	return attrs
}

type callLabels struct{ verb, kind, outcome, errorType string }

func (m *meters) countCall(ctx context.Context, labels callLabels, result CallResult) {
	m.calls.Add(ctx, 1, m.callLabels.getOrBuild(labels, func(int) ([]metric.AddOption, bool) {
		return []metric.AddOption{metric.WithAttributes(m.system, attribute.String("verb", labels.verb), attribute.String("kind", labels.kind),
			attribute.String("outcome", labels.outcome), keyErrorType.String(cmp.Or(labels.errorType, "none")))}, true
	})...)

	failedRetries := result.Attempts - 1
	if failedRetries > 0 && result.ErrorType == "" {
		failedRetries--
		m.addToCounter(ctx, retrySucceeded, 1)
	}
	if failedRetries > 0 {
		m.addToCounter(ctx, retryFailed, failedRetries)
	}
	if result.FellBack && result.Failed {
		m.addToCounter(ctx, fallbackFailed, 1)
	} else if result.FellBack {
		m.addToCounter(ctx, fallbackSucceeded, 1)
	}
}

var reasons = []struct {
	err  error
	name string
}{
	{fault.ErrMisuse, "misuse"},
	{fault.ErrKeyExpired, "key_expired"},
	{fault.ErrBreakerOpen, "breaker_open"},
	{fault.ErrBulkheadFull, "bulkhead_full"},
	{fault.ErrRateLimited, "rate_limited"},
	{fault.ErrThrottled, "throttled"},
	{fault.ErrTimeout, "timeout"},
}

// GetReason returns the label of the first entry of reasons that err matches, or "".
func GetReason(err error) string {
	for _, reason := range reasons {
		if errors.Is(err, reason.err) {
			return reason.name
		}
	}
	return ""
}
