package status

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"math"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

var loadTemplate = sync.OnceValues(func() (*template.Template, string) {
	t := template.Must(template.New("page").Funcs(template.FuncMap{
		"style":              func() template.CSS { return template.CSS(style) },
		"script":             func() template.JS { return template.JS(script) },
		"replaceUnderscores": func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"formatTime":         func(t time.Time) string { return t.UTC().Format(time.DateTime) },
		"formatRequest":      formatRequest,
		"newPlot":            newPlot,
	}).Parse(markup))
	return t, fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'; connect-src 'self'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'", computeCSPHash(style), computeCSPHash(script))
})

// computeCSPHash hashes source as a browser parses it, with CRLF normalized to LF.
func computeCSPHash(source string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(source, "\r\n", "\n")))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func writeHTML(w http.ResponseWriter, r report) {
	t, policy := loadTemplate()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	_ = t.Execute(w, r) // fails only if the client has disconnected
}

// formatRequest returns the method and path of write, or its operation if the path is unknown.
func formatRequest(write telemetry.InDoubtWrite) string {
	if method, _, _ := strings.Cut(write.Operation, " "); write.Path != "" {
		return method + " " + write.Path
	}
	return write.Operation
}

// plot is the chart data of a system's history: 1 unit wide per period, 100 units high.
type plot struct {
	Width                       int
	Total                       struct{ Completed, Failed, Rejected, Retries, Fallbacks int }
	TopRate, TopLatency         float64 // y-axis maxima, in calls per second and milliseconds
	Completed, Failed, Rejected string  // SVG paths
	Mean, Max                   string
}

func newPlot(history []telemetry.Period) plot {
	p := plot{Width: len(history)}
	for _, h := range history {
		p.Total.Completed += h.Completed
		p.Total.Failed += h.Failed
		p.Total.Rejected += h.Rejected
		p.Total.Retries += h.Retries
		p.Total.Fallbacks += h.Fallbacks
		p.TopRate = max(p.TopRate, computeCallRate(h.Completed+h.Failed+h.Rejected))
		p.TopLatency = max(p.TopLatency, h.MaxLatency)
	}
	p.TopRate, p.TopLatency = roundUpAxisLimit(p.TopRate), roundUpAxisLimit(p.TopLatency)
	p.Completed = buildBarPath(history, p.TopRate, func(h telemetry.Period) (float64, float64) { return 0, computeCallRate(h.Completed) })
	p.Failed = buildBarPath(history, p.TopRate, func(h telemetry.Period) (float64, float64) {
		return computeCallRate(h.Completed), computeCallRate(h.Failed)
	})
	p.Rejected = buildBarPath(history, p.TopRate, func(h telemetry.Period) (float64, float64) {
		return computeCallRate(h.Completed + h.Failed), computeCallRate(h.Rejected)
	})
	p.Mean = buildBarPath(history, p.TopLatency, func(h telemetry.Period) (float64, float64) { return 0, h.MeanLatency })
	p.Max = buildBarPath(history, p.TopLatency, func(h telemetry.Period) (float64, float64) { return 0, h.MaxLatency })
	return p
}

func computeCallRate(calls int) float64 { return float64(calls) / telemetry.PeriodDuration.Seconds() }

// roundUpAxisLimit returns the smallest of 1, 2, 5, 10, 20 and so on that is at least value.
func roundUpAxisLimit(value float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(max(value, 1))))
	for _, step := range []float64{1, 2, 5} {
		if value <= step*power {
			return step * power
		}
	}
	return 10 * power
}

// buildBarPath returns an SVG path with one bar per period. A non-zero bar is at
// least 2 units high, so that it is visible.
func buildBarPath(history []telemetry.Period, axisLimit float64, getExtent func(telemetry.Period) (base, height float64)) string {
	var path strings.Builder
	for x, h := range history {
		if base, height := getExtent(h); height > 0 {
			fmt.Fprintf(&path, "M%d %.1fh.8v-%.1fh-.8z", x, 100-100*base/axisLimit, max(100*height/axisLimit, 2))
		}
	}
	return path.String()
}
