//go:build operate

package operate

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// queryPrometheus returns an error unless expr has a series whose value is a number.
func queryPrometheus(prometheus, expr string) error {
	resp, err := http.Get(prometheus + "/api/v1/query?query=" + url.QueryEscape(expr))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	type series struct{ Value [2]any }
	var response struct {
		Error string
		Data  struct{ Result []series }
	}
	err = json.NewDecoder(resp.Body).Decode(&response)
	if !slices.ContainsFunc(response.Data.Result, func(s series) bool { return s.Value[1] != "NaN" }) {
		return fmt.Errorf("no data for %s: %+v, %v", expr, response, err) //nolint:errorlint // err may be nil
	}
	return nil
}

func TestPrometheusHasDataForTheDashboardAndTheAlerts(t *testing.T) {
	s, dir := startService(t), t.TempDir()
	rules, err := filepath.Abs("../../monitoring/alerts.yaml")
	requireNoError(t, err)
	config := filepath.Join(dir, "prometheus.yaml")
	requireNoError(t, os.WriteFile(config, fmt.Appendf(nil, `
global: {scrape_interval: 500ms, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: checkout, static_configs: [{targets: [%q]}]}]
`, rules, strings.TrimPrefix(s.opsURL, "http://")), 0o600))
	prometheus := "http://" + startProcess(t, "prometheus", "--config.file", config, "--storage.tsdb.path", dir, "--web.listen-address", "127.0.0.1:0").
		waitForLog(`Listening on" .*address=(\S+)\s`)

	// An alert can detect the first write in doubt only if the counter was already exported as 0.
	waitUntil(t, func() error {
		return queryPrometheus(prometheus, `outguard_writes_in_doubt_total{system="orbit"} == 0`)
	})
	waitUntil(t, func() error {
		s.sendPayment("k")
		return queryPrometheus(prometheus, `rate(http_client_request_duration_seconds_count[1m]) > 0`)
	})
	s.causeOutage("k")

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	text, err := os.ReadFile("../../monitoring/dashboard.json")
	requireNoError(t, err)
	requireNoError(t, json.Unmarshal(text, &dashboard))
	variables := strings.NewReplacer("$system", ".+", "$__rate_interval", "1m", "$__range", "1h")
	queryCount := 0
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			waitUntil(t, func() error { return queryPrometheus(prometheus, variables.Replace(target.Expr)) })
			queryCount++
		}
	}
	t.Logf("%d queries of %d panels returned data", queryCount, len(dashboard.Panels))
	if queryCount == 0 {
		t.Error("the dashboard has no query")
	}

	waitUntil(t, func() error {
		return queryPrometheus(prometheus, `ALERTS{alertname="OutguardWritesInDoubt", alertstate="firing", system="orbit"}`)
	})
	waitUntil(t, func() error {
		return queryPrometheus(prometheus, `ALERTS{alertname="OutguardBreakerOpen", system="orbit"}`)
	})
	text, err = os.ReadFile(rules)
	requireNoError(t, err)
	for _, name := range regexp.MustCompile(`\b(circuit|retry|bulkhead)_\w+`).FindAllString(string(text), -1) {
		requireNoError(t, queryPrometheus(prometheus, name))
	}
}
