package problem

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
)

const instrumentationScope = "github.com/outguard-dev/outguard/problem"

// recordTelemetry logs the failure, counts it, and records it on the request's span.
func (f failure) recordTelemetry(r *http.Request) {
	ctx := r.Context()
	span := trace.SpanFromContext(ctx)
	attrs := []slog.Attr{
		slog.Any("error", f.err),
		slog.String("kind", f.kind.String()),
		slog.String("outcome", f.outcome.String()),
		slog.Int("status", f.status),
		slog.String("method", r.Method),
	}
	if r.Pattern != "" { // never the URL, which may contain a secret
		attrs = append(attrs, slog.String("route", r.Pattern))
	}
	if id := span.SpanContext().TraceID(); id.IsValid() {
		attrs = append(attrs, slog.String("trace_id", id.String()))
	}
	if p, ok := errors.AsType[*panicError](f.err); ok {
		attrs = append(attrs, slog.String("stack", p.stack))
	}
	// A client disconnect is not an error, unless a write was or may have been applied.
	if f.status == statusClientClosedRequest && (f.outcome == fault.NotApplied || f.kind == fault.Unexpected) {
		slog.LogAttrs(ctx, slog.LevelInfo, "request cancelled", attrs...)
		return
	}
	slog.LogAttrs(ctx, f.getLogLevel(), "request failed", attrs...)

	// An error message may contain secrets, and more people can read traces than
	// logs, so the span gets the detail that the client receives.
	span.AddEvent("exception", trace.WithAttributes(
		attribute.String("exception.type", f.getExceptionType()), attribute.String("exception.message", f.getDetail())))
	span.SetStatus(codes.Error, f.kind.String())

	// Look the counter up each time to follow the global provider, which caches it.
	counter, err := otel.Meter(instrumentationScope).Int64Counter("app_errors_total", metric.WithDescription("Requests that ended in an error."))
	if err != nil {
		otel.Handle(err)
		return
	}
	counter.Add(ctx, 1, metric.WithAttributes(attribute.String("type", f.kind.String()), attribute.String("exception", f.getExceptionType())))
}

func (f failure) getLogLevel() slog.Level {
	switch {
	case f.kind == fault.Validation:
		return slog.LevelInfo
	case f.kind == fault.Domain, f.kind == fault.Integration && !errors.Is(f.err, fault.ErrBreakerOpen):
		return slog.LevelWarn
	default:
		return slog.LevelError
	}
}

// getExceptionType returns a low-cardinality label for the failure: a verb's reason,
// or else the outermost Go type that is not a generic wrapper.
func (f failure) getExceptionType() string {
	if reason := telemetry.GetReason(f.err); reason != "" {
		return reason
	}
	for err := range iterateTree(f.err) {
		name := strings.TrimPrefix(fmt.Sprintf("%T", err), "*")
		pkg, _, _ := strings.Cut(name, ".")
		switch err.(type) { //nolint:errorlint // the loop visits each wrapped error
		case *panicError:
			return "panic"
		case providerResponse:
			return "provider_reply"
		case *fault.FieldError:
			return name
		}
		if pkg != "errors" && pkg != "fmt" && pkg != "fault" && pkg != "outguard" {
			return name
		}
	}
	return "other"
}
