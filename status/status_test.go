package status_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/status"
)

var errUnavailable = fault.New(fault.Integration, "unavailable: secret-text")

func newSystem(t *testing.T, name string, s outguard.Settings) *outguard.System {
	t.Helper()
	s.Retry.Attempts = 1
	sys, err := outguard.NewSystem(name, outguard.Config{Defaults: s, Telemetry: outguard.Telemetry{Logger: slog.New(slog.DiscardHandler)}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sys.Close)
	return sys
}

// runReads makes count calls, each of which sleeps for latency and returns err.
func runReads(sys *outguard.System, count int, latency time.Duration, err error) {
	for range count {
		_, _ = outguard.Read(context.Background(), sys, func(outguard.ReadContext) (int, error) {
			time.Sleep(latency)
			return 0, err
		})
	}
}

func serveGet(h http.Handler, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil))
	return w
}

type period struct {
	Completed int `json:"answered"`
	Failed    int
	Rejected  int     `json:"shed"`
	Max       float64 `json:"max_latency_ms"`
}

type system struct {
	Breaker  struct{ State string }
	Settings map[string]string
	History  []period
	InDoubt  struct {
		Total  int
		Latest []struct{ Key string }
	} `json:"writes_in_doubt"`
}

func fetchReport(t *testing.T, page http.Handler) (s system, total period) {
	t.Helper()
	var r struct{ Systems []system }
	if err := json.Unmarshal(serveGet(page, "/?format=json").Body.Bytes(), &r); err != nil {
		t.Fatal(err)
	}
	for _, p := range r.Systems[0].History {
		total = period{total.Completed + p.Completed, total.Failed + p.Failed, total.Rejected + p.Rejected, max(total.Max, p.Max)}
	}
	return r.Systems[0], total
}

func TestPageShowsOutageUntilHistoryExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sys := newSystem(t, "bank", outguard.Settings{})
		page := status.New(sys)
		runReads(sys, 5, 700*time.Millisecond, nil)
		runReads(sys, 8, 0, errUnavailable)
		if s, total := fetchReport(t, page); s.Breaker.State != "open" || total != (period{5, 5, 3, 700}) {
			t.Errorf("during the outage: %s, %+v", s.Breaker.State, total)
		}
		time.Sleep(5 * time.Minute)
		runReads(sys, 3, 0, nil)
		if s, total := fetchReport(t, page); s.Breaker.State != "closed" || total != (period{Completed: 3}) || len(s.History) != 150 {
			t.Errorf("after five minutes: %s, %+v in %d periods", s.Breaker.State, total, len(s.History))
		}
	})
}

func TestPageEscapesHTMLAndOmitsSecrets(t *testing.T) {
	const markup = `"><script>alert(1)</script>`
	sys := newSystem(t, markup, outguard.Settings{
		BaseURL: "https://secret-user:secret-password@bank.test/secret-path", Proxy: "http://secret-user@proxy.test",
	})
	page := status.New(sys)
	page.AddSection(markup, func(context.Context) (status.Table, error) {
		return status.Table{Summary: markup, Columns: []string{markup}, Rows: [][]string{{markup, "a cell"}}}, nil
	})
	page.AddSection("Broken", func(context.Context) (status.Table, error) { return status.Table{}, errUnavailable })
	for range 25 {
		_, _ = outguard.Keyed(t.Context(), sys, markup, func(outguard.KeyedContext) (int, error) { return 0, fault.InDoubt(errors.New("secret")) })
	}

	w := serveGet(page, "/")
	html := w.Body.String()
	if strings.Count(html, "<script") != 1 || !strings.HasSuffix(strings.TrimSpace(html), "</html>") ||
		!strings.Contains(html, "a cell") || !strings.Contains(html, "could not be read") {
		t.Errorf("the page is:\n%s", html)
	}
	if policy := w.Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	if strings.Contains(html+serveGet(page, "/?format=json").Body.String(), "secret") {
		t.Error("the page contains a secret")
	}
	s, _ := fetchReport(t, page)
	if s.InDoubt.Total != 25 || len(s.InDoubt.Latest) != 20 || s.InDoubt.Latest[0].Key != markup {
		t.Errorf("the writes in doubt are %+v", s.InDoubt)
	}
	if s.Settings["base_url"] != "https://bank.test/…" || s.Settings["timeout.call"] != "30s" || s.Settings["retry.budget"] != "0.2" {
		t.Errorf("the settings are %v", s.Settings)
	}

	w = httptest.NewRecorder()
	if page.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/", nil)); w.Code != http.StatusMethodNotAllowed {
		t.Errorf("status for POST is %d, expected 405", w.Code)
	}
}

func expectReady(t *testing.T, h http.Handler, code int, text string) {
	t.Helper()
	if w := serveGet(h, "/"); w.Code != code || !strings.Contains(w.Body.String(), text) || strings.Contains(w.Body.String(), "secret") {
		t.Errorf("actual %d %s, expected %d with %s", w.Code, w.Body, code, text)
	}
}

func TestReadinessRecoversWithNoTraffic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sys := newSystem(t, "bank", outguard.Settings{})
		ready := status.Ready(sys, nil)
		expectReady(t, ready, 200, `"closed"`)
		runReads(sys, 10, 0, errUnavailable)
		expectReady(t, ready, 503, `"open"`)
		time.Sleep(30 * time.Second)
		expectReady(t, ready, 200, `"half_open"`)

		sys.ForceOpen()
		time.Sleep(time.Hour)
		expectReady(t, ready, 503, `"forced_open"`)
		sys.ForceClosed()
		runReads(sys, 100, 0, errUnavailable)
		expectReady(t, ready, 200, `"forced_closed"`)
		sys.Unforce()
		expectReady(t, ready, 200, `"closed"`)
	})
}

func TestProbeResultIsCached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sys := newSystem(t, "bank", outguard.Settings{Bulkhead: outguard.BulkheadSettings{MaxConcurrent: 1}})
		var probeCount int
		var probeErr error
		ready := status.Ready(sys, func(outguard.ReadContext) error { probeCount++; return probeErr })
		expectProbe := func(delay time.Duration, code, expectedProbes int) {
			t.Helper()
			time.Sleep(delay)
			if expectReady(t, ready, code, `"probe"`); probeCount != expectedProbes {
				t.Errorf("%d probes, expected %d", probeCount, expectedProbes)
			}
		}
		expectProbe(0, 200, 1)
		probeErr = errUnavailable
		expectProbe(29*time.Second, 200, 1)
		expectProbe(time.Second, 503, 2)
		probeErr = nil
		expectProbe(4*time.Second, 503, 2)
		expectProbe(time.Second, 200, 3)

		time.Sleep(time.Minute)
		go runReads(sys, 1, 2*time.Second, nil)
		expectProbe(time.Second, 200, 3) // a full bulkhead is not a provider failure
		time.Sleep(time.Minute)
	})
}
