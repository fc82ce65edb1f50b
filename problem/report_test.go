package problem_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	metricnoop "go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"
	tracenoop "go.opentelemetry.io/otel/trace/noop"

	"github.com/outguard-dev/outguard/fault"
)

type logBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.buf.String()
}

func captureLogs(t *testing.T) *logBuffer {
	l, previous, writer := new(logBuffer), slog.Default(), log.Writer()
	slog.SetDefault(slog.New(slog.NewTextHandler(l, nil)))
	t.Cleanup(func() {
		slog.SetDefault(previous)
		log.SetOutput(writer)
	})
	return l
}

type fakeMeterProvider struct {
	metricnoop.MeterProvider
	counted *string
}

func (m fakeMeterProvider) Meter(string, ...metric.MeterOption) metric.Meter {
	return fakeMeter{counted: m.counted}
}

type fakeMeter struct {
	metricnoop.Meter
	counted *string
}

func (m fakeMeter) Int64Counter(name string, _ ...metric.Int64CounterOption) (metric.Int64Counter, error) {
	return fakeCounter{name: name, counted: m.counted}, nil
}

type fakeCounter struct {
	metricnoop.Int64Counter
	name    string
	counted *string
}

func (c fakeCounter) Add(_ context.Context, n int64, opts ...metric.AddOption) {
	labels := metric.NewAddConfig(opts).Attributes()
	*c.counted += fmt.Sprintf("%s{%s} %d", c.name, labels.Encoded(attribute.DefaultEncoder()), n)
}

type fakeSpan struct {
	tracenoop.Span
	eventCount int
	code       codes.Code
}

func (s *fakeSpan) AddEvent(string, ...trace.EventOption) { s.eventCount++ }
func (s *fakeSpan) SetStatus(code codes.Code, _ string)   { s.code = code }
func (*fakeSpan) SpanContext() trace.SpanContext {
	return trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{15: 7}})
}

func TestWriteRecordsTelemetry(t *testing.T) {
	t.Cleanup(func() { otel.SetMeterProvider(metricnoop.NewMeterProvider()) })
	for _, tt := range []struct {
		err           error
		disconnected  bool
		level, labels string
	}{
		{fault.Invalid("a", "is required"), false, "INFO", "exception=fault.FieldError,type=validation"},
		{fmt.Errorf("order: %w", OrderTooLarge{}), false, "WARN", "exception=problem_test.OrderTooLarge,type=domain"},
		{responseError{}, false, "WARN", "exception=provider_reply,type=domain"},
		{newIntegrationError(fault.ErrTimeout, fault.Unknown), false, "WARN", "exception=timeout,type=integration"},
		{newIntegrationError(fault.ErrBreakerOpen, fault.NotApplied), false, "ERROR", "exception=breaker_open,type=integration"},
		{fault.New(fault.Technical, "disk"), false, "ERROR", "exception=other,type=technical"},
		{errors.New("bug"), false, "ERROR", "exception=other,type=unexpected"},
		{context.Canceled, true, "INFO", ""},
		{newIntegrationError(context.Canceled, fault.NotApplied), true, "INFO", ""},
		{newIntegrationError(context.Canceled, fault.Unknown), true, "WARN", "exception=problem_test.callError,type=integration"},
	} {
		logged, counted, s := captureLogs(t), new(""), new(fakeSpan)
		otel.SetMeterProvider(fakeMeterProvider{counted: counted})
		ctx, cancel := context.WithCancel(trace.ContextWithSpan(t.Context(), s))
		if tt.disconnected {
			cancel()
		}
		_, doc := writeProblem(ctx, t, tt.err)
		cancel()

		id, line := s.SpanContext().TraceID().String(), logged.String()
		if doc.TraceID != id || tt.disconnected != (doc.Status == 499) {
			t.Errorf("%v: document %+v", tt.err, doc)
		}
		if strings.Count(line, "\n") != 1 || !strings.Contains(line, "level="+tt.level) || !strings.Contains(line, id) || strings.Contains(line, "in_the_query") {
			t.Errorf("%v: logged %s", tt.err, line)
		}
		expected, expectedSpan := "app_errors_total{"+tt.labels+"} 1", fakeSpan{eventCount: 1, code: codes.Error}
		if tt.labels == "" {
			expected, expectedSpan = "", fakeSpan{}
		}
		if *counted != expected || s.eventCount != expectedSpan.eventCount || s.code != expectedSpan.code {
			t.Errorf("%v: counted %q, span %+v; expected %q", tt.err, *counted, s, expected)
		}
	}
}
