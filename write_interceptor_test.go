package outguard_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

type recordingInterceptor struct {
	rejection error
	writes    []*engine.WriteInfo
	failures  int
}

func (interceptor *recordingInterceptor) InterceptWrite(_ context.Context, w *engine.WriteInfo) error {
	interceptor.writes = append(interceptor.writes, w)
	return interceptor.rejection
}

func (interceptor *recordingInterceptor) RecordFailure() { interceptor.failures++ }

func TestInterceptorReceivesEachSendOfWrite(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		interceptor := &recordingInterceptor{}
		ctx := engine.WithInterceptor(t.Context(), interceptor)
		c := connect(startBank(t, respondPaid, applyCharge(resetConnection), respondStatus(422), respondPaid), outguard.Settings{Idempotency: outguard.Idempotency{Lifetime: time.Hour}})
		_, _ = c.callRead(ctx)
		_, _ = c.callKeyed(ctx, "k")
		_, _ = c.callOnce(ctx)
		if len(interceptor.writes) != 3 || interceptor.failures != 1 {
			t.Fatalf("the interceptor received %d sends and %d failures, expected 3 and 1", len(interceptor.writes), interceptor.failures)
		}
		if w := interceptor.writes[1]; w.System != "bank" || w.Key != "k" || w.Class != engine.ClassKeyed || w.Lifetime != time.Hour ||
			w.GetResult() != (engine.WriteResult{Outcome: fault.Unknown, Declined: true}) {
			t.Errorf("the keyed write is %+v with result %+v", w, w.GetResult())
		}
		if w := interceptor.writes[2]; w.Class != engine.ClassOnce || w.GetResult() != (engine.WriteResult{Outcome: fault.Applied}) {
			t.Errorf("the unkeyed write is %+v with result %+v", w, w.GetResult())
		}
	})
}

func TestInterceptorBlocksWriteAndFallback(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		interceptor := &recordingInterceptor{rejection: errors.New("write rejected")}
		b := startBank(t, respondPaid)
		err := getError(connect(b, defaults).callKeyed(engine.WithInterceptor(t.Context(), interceptor), "k", queueFallback))
		expectFault(t, err, fault.Integration, fault.NotApplied, interceptor.rejection)
		b.expectCounts(t, 0, 0)
	})
}

func TestFallbackReceivesWritesInDoubt(t *testing.T) {
	var call engine.CallInfo
	captureCall := newFallback(func(ctx context.Context) (string, error) {
		call, _ = engine.GetCallInfo(ctx)
		return "", nil
	})
	c := startBank(t, applyCharge(resetConnection), respondStatus(429)).newClient(t, noRetry)
	_, _ = c.callKeyed(outguard.Fresh(t.Context()), "k", captureCall)
	if !call.MayQueue || call.System != "bank" || call.Outcome != fault.Unknown || len(call.Writes) != 1 || call.Writes[0].FirstSent.IsZero() {
		t.Errorf("after a lost response the call is %+v", call)
	}
	_, _ = c.callKeyed(outguard.Fresh(t.Context()), "k2", captureCall)
	if !call.MayQueue || call.System != "" || call.Outcome != fault.NotApplied || len(call.Writes) != 0 {
		t.Errorf("after a rejection the call is %+v", call)
	}
	if _, _ = c.callRead(t.Context(), captureCall); call.MayQueue {
		t.Error("the fallback of a Read may queue a write")
	}
}

// errorTypeProvider provides one span, which records only its error.type attribute.
type errorTypeProvider struct {
	noop.TracerProvider
	span *errorTypeSpan
}

type (
	errorTypeTracer struct {
		noop.Tracer
		span *errorTypeSpan
	}
	errorTypeSpan struct {
		noop.Span
		errorType string
	}
)

func (p errorTypeProvider) Tracer(string, ...trace.TracerOption) trace.Tracer {
	return errorTypeTracer{span: p.span}
}

func (s errorTypeTracer) Start(ctx context.Context, _ string, _ ...trace.SpanStartOption) (context.Context, trace.Span) {
	return trace.ContextWithSpan(ctx, s.span), s.span
}

func (*errorTypeSpan) IsRecording() bool { return true }

func (s *errorTypeSpan) SetAttributes(attrs ...attribute.KeyValue) {
	if value, ok := new(attribute.NewSet(slices.Clone(attrs)...)).Value("error.type"); ok {
		s.errorType = value.AsString()
	}
}

func TestInterceptedFailureIsTracedButNotLogged(t *testing.T) {
	logged, span := captureLog(t), new(errorTypeSpan)
	sys, err := outguard.NewSystem("bank", outguard.Config{Telemetry: outguard.Telemetry{TracerProvider: errorTypeProvider{span: span}}})
	if err != nil {
		t.Fatal(err)
	}
	_, _ = outguard.Once(engine.WithInterceptor(t.Context(), &recordingInterceptor{}), sys, func(outguard.OnceContext) (string, error) {
		return "", fault.InDoubt(errMalformed)
	})
	if span.errorType != "ruled_in_doubt" || logged.String() != "" {
		t.Errorf("the span has the error type %q, and the log is %q", span.errorType, logged)
	}
}
