// Overload measures how clients behave when their replicas offer three times a provider's
// quota, which none of them is told, and when 429s are unrelated to load.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/bench/internal/measure"
)

// scenario is one provider's behaviour.
type scenario struct {
	name string
	// isOverload selects a token bucket with one second of burst. Otherwise 1% of the
	// responses are 429s, whatever the load.
	isOverload bool
	retryAfter string
}

var scenarios = []scenario{
	{"overload", true, ""},
	{"1% unrelated 429s", false, ""},
	{"overload, Retry-After: 1", true, "1"},
	{"1% unrelated 429s, Retry-After: 1", false, "1"},
}

func main() {
	w := workload{clients: clients}
	flag.DurationVar(&w.duration, "overload-duration", time.Minute, "how long each overload scenario offers calls")
	flag.IntVar(&w.quota, "quota", 100, "the provider's quota, in requests per second")
	flag.IntVar(&w.replicaCount, "replicas", 4, "the number of replicas of each client")
	flags := measure.ParseFlags()
	selected := slices.DeleteFunc(scenarios, func(s scenario) bool { return !flags.Rows.MatchString(s.name) })
	if len(selected) == 0 || flags.Profile != "" {
		return
	}
	w.startServer = func(handler http.Handler) (string, dialFunc, func()) {
		server := httptest.NewServer(handler)
		return server.URL, nil, server.Close
	}
	measure.PrintHeading("Overload")
	fmt.Printf("%d replicas offer %d calls a second for %v. The quota is %d a second.\n\n", w.replicaCount, loadFactor*w.quota, w.duration, w.quota)
	results, err := w.runScenarios(selected)
	if err != nil {
		log.Fatal(err)
	}
	w.writeTable(os.Stdout, selected, results)
}

// maxConcurrentScenarios leaves most of two cores idle, so that CPU contention does not affect the results.
const maxConcurrentScenarios = 2

// runScenarios runs each scenario with all clients at once, each against its own provider.
// The results are indexed by scenario, then by client.
func (w workload) runScenarios(scenarios []scenario) ([][]result, error) {
	results, errs := make([][]result, len(scenarios)), make([]error, len(scenarios)*len(w.clients))
	var runs sync.WaitGroup
	for i, s := range scenarios {
		results[i] = make([]result, len(w.clients))
		for j, c := range w.clients {
			runs.Go(func() {
				var err error
				if results[i][j], err = w.runScenario(s, c); err != nil {
					errs[i*len(w.clients)+j] = fmt.Errorf("%s, %s: %w", s.name, c.name, err)
				}
			})
		}
		if (i+1)%maxConcurrentScenarios == 0 {
			runs.Wait()
		}
	}
	runs.Wait()
	return results, errors.Join(errs...)
}

func (w workload) writeTable(out io.Writer, scenarios []scenario, results [][]result) {
	measure.WriteHeader(out, "Scenario", "Client", "Quota used", "Requests throttled", "Calls that succeeded", "Median ms, success / failure")
	for i, s := range scenarios {
		for j, r := range results[i] {
			quotaUsed := ""
			if s.isOverload {
				quotaUsed = formatPercent(r.quotaUsed)
			}
			measure.WriteRow(out, s.name, w.clients[j].name, quotaUsed, formatPercent(r.throttled), formatPercent(r.succeeded),
				fmt.Sprintf("%.0f / %.0f", r.successMillis, r.failureMillis))
		}
	}
}

func formatPercent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }
