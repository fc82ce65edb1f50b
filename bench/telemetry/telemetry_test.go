package telemetry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/problem"
	"github.com/outguard-dev/outguard/status"
)

var defaults outguard.Settings

func TestRetriedCallTelemetry(t *testing.T) {
	runForEachClient(t, func(t *testing.T, newClient func(*fixture, outguard.Settings) client) {
		f := newFixture(t, 503, reset, 200)
		f.Propagator = propagation.TraceContext{}
		if err := newClient(f, defaults).sendPayment(t.Context()); err != nil {
			t.Fatal(err)
		}
		request := "POST client http.request.method=POST server.address=127.0.0.1 external.system=vault url.full=" + f.url
		if strings.HasSuffix(t.Name(), "generated") {
			request += "/accounts/{id}/payments /accounts/{id}/payments url.template=/accounts/{id}/payments"
		}
		assertLines(t, f.formatSpans(),
			request+" status=Error http.response.status_code=503 error.type=503",
			request+" status=Error http.request.resend_count=1 error.type=provider_failed",
			request+" status=Unset http.request.resend_count=2 http.response.status_code=200",
			"Keyed vault internal status=Unset external.system=vault outguard.verb=Keyed circuit_breaker.state=closed"+
				" outguard.attempts=3 outguard.kind=ok outguard.outcome=applied")
		spans := f.spans.Ended()
		for i, s := range spans[:3] {
			expected := fmt.Sprintf("00-%s-%s-01", s.SpanContext().TraceID(), s.SpanContext().SpanID())
			if actual := f.getRequestHeaders()[i].Get("Traceparent"); actual != expected || !s.Parent().Equal(spans[3].SpanContext()) {
				t.Errorf("request %d has traceparent %q and parent span %v, expected %q and the call's span", i, actual, s.Parent().SpanID(), expected)
			}
		}
		assertLines(t, f.formatMetrics(),
			"http.client.request.duration system=vault http.response.status_code=503 error.type=503 value=1",
			"http.client.request.duration error.type=provider_failed value=1",
			"http.client.request.duration http.response.status_code=200 http.request.method=POST value=1",
			"outguard_calls_total system=vault verb=Keyed kind=ok outcome=applied value=1",
			"retry_attempts_total outcome=failure value=1", "retry_attempts_total outcome=success value=1",
			"circuit_breaker_state system=vault value=0", "bulkhead_in_use value=0", "bulkhead_limit value=100",
			"retry_budget_available system=vault", "outguard_throttle_rate system=vault", "outguard_tenants system=vault", "outguard_writes_in_doubt_total value=0")
	})
}

func TestOutageTelemetry(t *testing.T) {
	runForEachClient(t, func(t *testing.T, newClient func(*fixture, outguard.Settings) client) {
		f := newFixture(t, 500)
		c := newClient(f, outguard.Settings{Retry: outguard.RetrySettings{Attempts: 5}, Breaker: outguard.BreakerSettings{MinCalls: 5}})
		_ = c.sendPayment(t.Context(), outguard.Fallback(func(context.Context, error) (int, error) { return 1, nil }))
		for range 5 {
			_ = c.sendPayment(t.Context())
		}
		assertLines(t, f.formatSpans(),
			"Keyed status=Unset outguard.fallback=true outguard.kind=integration outguard.outcome=unknown outguard.attempts=5",
			"Keyed status=Error circuit_breaker.state=open error.type=breaker_open outguard.outcome=unknown outguard.attempts=0")
		metrics := f.formatMetrics()
		assertLines(t, metrics,
			"outguard_calls_total kind=integration outcome=unknown error.type=provider_failed value=5",
			"outguard_writes_in_doubt_total value=5", "outguard_fallbacks_total outcome=success value=1",
			"circuit_breaker_state value=1", "circuit_breaker_rejected_total value=1")
		if countMatches(metrics, "retry_budget_exhausted_total value=0") > 0 {
			t.Error("the empty budget was not counted")
		}
		assertLines(t, strings.Split(f.log.String(), "\n"),
			"level=WARN system=vault prev_state=closed new_state=open failure_rate=1",
			"key=order-7 attempts=5 status=500 fallback=true trace_id="+f.spans.Ended()[0].SpanContext().TraceID().String())
	})
}

func TestKeyGeneratedByOnceIsLogged(t *testing.T) {
	f := newFixture(t, truncated)
	c := f.newGeneratedClient(defaults)
	_, _ = outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (int, error) { return 0, c.sendRequest(ctx, "acct-1") })
	assertLines(t, []string{f.log.String()}, "path=/accounts/acct-1/payments key="+f.getRequestHeaders()[0].Get("Idempotency-Key"))
	assertLines(t, f.formatSpans(), "client status=Error http.response.status_code=200 error.type=provider_failed")
}

func TestFunctionRunsInCallSpanAndHoldsBulkheadSlot(t *testing.T) {
	f := newFixture(t, 200)
	c := f.newGeneratedClient(outguard.Settings{Bulkhead: outguard.BulkheadSettings{MaxConcurrent: 1, MaxWait: new(time.Duration(0))}})
	id, _ := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (trace.SpanID, error) {
		_ = c.sendPayment(t.Context())
		assertLines(t, f.formatMetrics(), "bulkhead_in_use value=1", "bulkhead_rejected_total value=1", "outguard_calls_total error.type=bulkhead_full")
		return trace.SpanContextFromContext(ctx).SpanID(), nil
	})
	if s := f.spans.Ended()[1]; s.Name() != "Read vault" || s.SpanContext().SpanID() != id {
		t.Errorf("the function ran under %v, and the call's span is %s %v", id, s.Name(), s.SpanContext().SpanID())
	}
}

func TestNoSecretIsReported(t *testing.T) {
	runForEachClient(t, func(t *testing.T, newClient func(*fixture, outguard.Settings) client) {
		for _, step := range []int{200, 302, 401, 422, 429, 500, reset, truncated, malformed} {
			f := newFixture(t, step)
			otel.SetMeterProvider(f.MeterProvider) // package problem uses only the global providers
			slog.SetDefault(f.Logger)
			c := newClient(f, defaults)
			page := status.New(c)

			ctx, span := f.TracerProvider.Tracer("edge").Start(t.Context(), "edge")
			if err := c.sendPayment(ctx); err != nil {
				problem.Write(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, "/?q="+secret, nil), err)
				assertLines(t, f.formatMetrics(), "app_errors_total value=1 type="+fault.KindOf(err).String())
			}
			span.End()
			_, _ = outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (int, error) {
				return 0, errors.Join(c.sendRequest(ctx, "acct-1"), fault.InDoubt(errors.New(secret)))
			})

			recorder := httptest.NewRecorder()
			page.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/?format=json", nil))
			if output := fmt.Sprint(f.formatSpans(), f.formatMetrics(), &f.log, recorder.Body); strings.Contains(output, secret) {
				t.Errorf("step %d: the secret is in %s", step, output)
			}
			if output := fmt.Sprint(f.formatSpans(), f.formatMetrics()); strings.Contains(output, "acct-1") || strings.Contains(output, "order-7") {
				t.Errorf("step %d: an id is in %s", step, output)
			}
			if started, ended := len(f.spans.Started()), len(f.spans.Ended()); started != ended || ended != len(f.getRequestHeaders())+3 {
				t.Errorf("step %d: %d spans started and %d ended, for %d requests", step, started, ended, len(f.getRequestHeaders()))
			}
		}
	})
}

func TestGlobalProvidersSetAfterNewSystemAreUsed(t *testing.T) {
	member, _ := baggage.NewMember("user", secret)
	bag, _ := baggage.New(member)
	ctx := baggage.ContextWithBaggage(t.Context(), bag)
	propagator := propagation.NewCompositeTextMapPropagator(propagation.TraceContext{}, propagation.Baggage{})

	provider := newFixture(t, 200)
	provider.Telemetry = outguard.Telemetry{}
	c := provider.newGeneratedClient(defaults)
	_ = c.sendPayment(ctx)
	otel.SetTextMapPropagator(propagator)
	defer otel.SetTextMapPropagator(propagation.NewCompositeTextMapPropagator())
	for range 2 {
		f := newFixture(t)
		otel.SetTracerProvider(f.TracerProvider)
		otel.SetMeterProvider(f.MeterProvider)
		_ = c.sendPayment(ctx)
		assertLines(t, f.formatSpans(), "Keyed vault", "POST client")
		assertLines(t, f.formatMetrics(), "outguard_calls_total value=1", "circuit_breaker_state")
	}
	provider.Propagator = propagator
	_ = provider.newGeneratedClient(defaults).sendPayment(ctx)

	for i, expected := range []string{"false false", "true false", "true false", "true true"} {
		h := provider.getRequestHeaders()[i]
		if actual := fmt.Sprint(h.Get("Traceparent") != "", h.Get("Baggage") != ""); actual != expected {
			t.Errorf("request %d has traceparent and baggage headers: actual %s, expected %s", i, actual, expected)
		}
	}
}

func TestThirdPartyClientLabelCardinalityIsBounded(t *testing.T) {
	f := newFixture(t, 200)
	f.Propagator = propagation.TraceContext{}
	sys := f.newThirdPartyClient(outguard.Settings{Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(f.url, "http://")) // every host name dials the fixture
	}}).System()
	header := http.Header{}
	for i := range 100 {
		_, err := outguard.Once(t.Context(), sys, func(ctx outguard.OnceContext) (int, error) {
			req, _ := http.NewRequestWithContext(ctx, fmt.Sprint("M", i), fmt.Sprintf("http://h%d.localhost/%[1]d", i), nil)
			req.Header = header
			resp, err := sys.HTTPClient().Do(req)
			if err != nil {
				return 0, err
			}
			return 0, resp.Body.Close()
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	metrics := f.formatMetrics()
	if n := countMatches(metrics, "http.client.request.duration"); n != 33 || len(header) > 0 {
		t.Errorf("%d series, expected 33; the client's headers are %v", n, header)
	}
	assertLines(t, metrics, "server.address=_OTHER http.request.method=_OTHER value=68")
}

func TestGaugesAreUnregisteredWithTheirSystem(t *testing.T) {
	f := newFixture(t, 200)
	countGauges := func() int { return countMatches(f.formatMetrics(), "circuit_breaker_state") }
	c := f.newGeneratedClient(defaults)
	before := countGauges()
	c.System().Close()
	closed := countGauges()
	_ = c.sendPayment(t.Context())
	if before != 1 || closed != 0 || countGauges() != 1 {
		t.Errorf("%d gauges initially, %d after Close and %d after a call; expected 1, 0 and 1", before, closed, countGauges())
	}

	if _, err := outguard.NewSystem("dropped", f.newConfig(defaults)); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(10 * time.Second); countGauges() != 1; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("an unreferenced system still reports gauges after garbage collection")
		}
	}
}
