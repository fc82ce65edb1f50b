package main

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var includesPeers = flag.Bool("peers", false, "simulate the other libraries too")

// simulateWorkload runs w on a simulated network and clock, so that the results do not depend on the machine's load.
func simulateWorkload(t *testing.T, w workload) (results [][]result) {
	synctest.Test(t, func(t *testing.T) {
		w.startServer = func(handler http.Handler) (string, dialFunc, func()) {
			return "http://127.0.0.1", httptest.NewTestServer(t, handler).Client().Transport.(*http.Transport).DialContext, func() {}
		}
		var err error
		if results, err = w.runScenarios(scenarios); err != nil {
			t.Fatal(err)
		}
		var table strings.Builder
		w.writeTable(&table, scenarios, results)
		t.Log("\n" + table.String())
		if expected := 2 + len(scenarios)*len(w.clients); strings.Count(table.String(), "\n") != expected {
			t.Errorf("expected a table of %d lines", expected)
		}
	})
	return results
}

func TestOutguardUsesTheQuotaAndIsRarelyThrottled(t *testing.T) {
	const minQuotaUsed, maxThrottled, minSucceeded = 0.8, 0.1, 0.95
	w := workload{duration: time.Minute, quota: 20, replicaCount: 2, clients: clients[:1]}
	if *includesPeers {
		w.clients = clients
	}
	for i, results := range simulateWorkload(t, w) {
		s, actual, throttledLimit := scenarios[i], results[0], maxThrottled
		for _, peer := range results[1:] {
			if peer.quotaUsed >= minQuotaUsed {
				throttledLimit = min(throttledLimit, peer.throttled/2)
			}
		}
		switch {
		case s.isOverload && (actual.quotaUsed < minQuotaUsed || actual.throttled > throttledLimit):
			t.Errorf("%s: expected at least %s of the quota used and at most %s throttled", s.name, formatPercent(minQuotaUsed), formatPercent(throttledLimit))
		case !s.isOverload && actual.succeeded < minSucceeded:
			t.Errorf("%s: expected at least %s of the calls to succeed", s.name, formatPercent(minSucceeded))
		}
	}
}

func TestEveryClientRuns(t *testing.T) {
	simulateWorkload(t, workload{duration: time.Second, quota: 10, replicaCount: 1, clients: clients})
}
