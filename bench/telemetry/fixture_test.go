package telemetry

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/bench/telemetry/internal/vault"
)

// secret is part of every value that must not be reported.
const secret = "s3cr3t"

// fixture is an OpenTelemetry SDK and a provider that responds with a script of statuses.
type fixture struct {
	outguard.Telemetry
	t      *testing.T
	spans  *tracetest.SpanRecorder
	reader *metric.ManualReader
	log    bytes.Buffer
	url    string

	mu      sync.Mutex
	script  []int // one step per request; the last step repeats
	headers []http.Header
}

// Script steps that are not HTTP statuses.
const (
	reset = -iota - 1
	truncated
	malformed
)

func newFixture(t *testing.T, script ...int) *fixture {
	f := &fixture{t: t, spans: tracetest.NewSpanRecorder(), reader: metric.NewManualReader(), script: script}
	f.Telemetry = outguard.Telemetry{
		TracerProvider: trace.NewTracerProvider(trace.WithSpanProcessor(f.spans)),
		MeterProvider:  metric.NewMeterProvider(metric.WithReader(f.reader)),
		Logger:         slog.New(slog.NewTextHandler(&f.log, nil)),
	}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *fixture) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	_, _ = io.Copy(io.Discard, req.Body)
	f.mu.Lock()
	step := f.script[min(len(f.headers), len(f.script)-1)]
	f.headers = append(f.headers, req.Header)
	f.mu.Unlock()

	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Set-Cookie", "session="+secret)
	body := `{"card":"` + secret + `"}`
	switch step {
	case reset:
		panic(http.ErrAbortHandler)
	case truncated:
		w.Header().Set("Content-Length", "1000")
	case malformed:
		body = secret
	default:
		w.WriteHeader(step)
	}
	_, _ = io.WriteString(w, body)
}

// getRequestHeaders returns the headers of each request received so far.
func (f *fixture) getRequestHeaders() []http.Header {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.headers)
}

// client sends a payment through a generated client or a third-party client.
type client struct {
	outguard.Target
	sendRequest func(ctx outguard.KeyedContext, account string) error
}

func (c client) sendPayment(ctx context.Context, opts ...outguard.Option[int]) error {
	_, err := outguard.Keyed(ctx, c, "order-7", func(ctx outguard.KeyedContext) (int, error) { return 0, c.sendRequest(ctx, "acct-1") }, opts...)
	return err
}

func (f *fixture) newConfig(s outguard.Settings) outguard.Config {
	s.BaseURL = strings.Replace(f.url, "://", "://"+secret+":"+secret+"@", 1) + "/bot" + secret
	s.Retry.Wait = time.Millisecond
	return outguard.Config{Defaults: s, Telemetry: f.Telemetry}
}

func (f *fixture) newGeneratedClient(s outguard.Settings) client {
	api, err := vault.New(f.newConfig(s), vault.Credentials{Token: secret, Key: secret})
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(api.System().Close)
	return client{api, func(ctx outguard.KeyedContext, account string) error {
		_, err := api.Pay(ctx, account, vault.Payment{Card: secret})
		return err
	}}
}

// newThirdPartyClient behaves as SDKs do: it shares a header map between its requests, and
// includes the URL and the response body in its errors.
func (f *fixture) newThirdPartyClient(s outguard.Settings) client {
	s.Idempotency.Header = "Idempotency-Key"
	cfg := f.newConfig(s)
	sys, err := outguard.NewSystem("vault", cfg)
	if err != nil {
		f.t.Fatal(err)
	}
	header := http.Header{"Authorization": {secret}}
	f.t.Cleanup(func() {
		if sys.Close(); len(header) != 1 {
			f.t.Errorf("the client's header map was modified to %v", header)
		}
	})
	return client{sys, func(ctx outguard.KeyedContext, account string) error {
		url := cfg.Defaults.BaseURL + "/accounts/" + account + "/payments?api_key=" + secret
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(secret))
		req.Header = header
		resp, err := sys.HTTPClient().Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if body, err := io.ReadAll(resp.Body); err != nil || resp.StatusCode != http.StatusOK || body[0] != '{' {
			return fmt.Errorf("%s responded with %s", url, body)
		}
		return nil
	}}
}

func runForEachClient(t *testing.T, test func(*testing.T, func(*fixture, outguard.Settings) client)) {
	t.Run("generated", func(t *testing.T) { test(t, (*fixture).newGeneratedClient) })
	t.Run("third-party", func(t *testing.T) { test(t, (*fixture).newThirdPartyClient) })
}

func formatLabels(attrs []attribute.KeyValue) string {
	set := attribute.NewSet(attrs...)
	return strings.ReplaceAll(set.Encoded(attribute.DefaultEncoder()), ",", " ")
}

// formatSpans returns one line per ended span, in the order in which the spans ended.
func (f *fixture) formatSpans() (lines []string) {
	for _, s := range f.spans.Ended() {
		lines = append(lines, fmt.Sprintf("%s %s status=%s %s %v %s", s.Name(), s.SpanKind(), s.Status().Code,
			formatLabels(s.Attributes()), s.Events(), s.Status().Description))
	}
	return lines
}

// formatMetrics returns one line per series, with its value or its count.
func (f *fixture) formatMetrics() (lines []string) {
	var collected metricdata.ResourceMetrics
	if err := f.reader.Collect(f.t.Context(), &collected); err != nil {
		f.t.Fatal(err)
	}
	for _, scope := range collected.ScopeMetrics {
		for _, m := range scope.Metrics {
			addLine := func(set attribute.Set, value any) {
				lines = append(lines, fmt.Sprintf("%s %s value=%v", m.Name, formatLabels(set.ToSlice()), value))
			}
			switch data := m.Data.(type) {
			case metricdata.Sum[int64]:
				for _, p := range data.DataPoints {
					addLine(p.Attributes, p.Value)
				}
			case metricdata.Gauge[float64]:
				for _, p := range data.DataPoints {
					addLine(p.Attributes, p.Value)
				}
			case metricdata.Histogram[float64]:
				for _, p := range data.DataPoints {
					addLine(p.Attributes, p.Count)
				}
			}
		}
	}
	return lines
}

// countMatches counts the lines that contain all the words of pattern.
func countMatches(lines []string, pattern string) (matchCount int) {
	for _, line := range lines {
		if !slices.ContainsFunc(strings.Fields(pattern), func(word string) bool { return !slices.Contains(strings.Fields(line), word) }) {
			matchCount++
		}
	}
	return matchCount
}

// assertLines checks that exactly one line matches each of patterns.
func assertLines(t *testing.T, lines []string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if n := countMatches(lines, pattern); n != 1 {
			t.Errorf("%d lines match %q, expected 1, in:\n%s", n, pattern, strings.Join(lines, "\n"))
		}
	}
}
