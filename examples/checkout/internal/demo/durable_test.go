package demo

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"testing"

	"example.com/checkout/internal/ops"
)

const accepted = "202 outcome=unknown"

// checkDurableScenario runs script against each bank, and checks the responses and the
// ledger. It ignores the number of requests from the workers, which depends on timing.
func checkDurableScenario(t *testing.T, script func(*session), ledger string, expected func(bank string) []string) {
	t.Helper()
	for _, bank := range []string{"sber", "orbit"} {
		s, err := runScenario(policiesPath, bank, script)
		if err != nil {
			t.Fatal(err)
		}
		var responses []string
		for _, step := range s.steps {
			responses = append(responses, step.response.String())
		}
		if s.formatLedger() != ledger || !slices.Equal(responses, expected(bank)) {
			t.Errorf("expected %q and the ledger %q, actual\n%s", expected(bank), ledger, s.formatTranscript())
		}
	}
}

func TestStoredChargeIsAppliedAfterOutage(t *testing.T) {
	// The outage's 503 leaves the charge in doubt. Orbit's key makes a repeat safe.
	s, err := runScenario(policiesPath, "orbit", runStoredCharge)
	if err != nil || s.formatLedger() != chargedOnce || s.steps[0].response.String() != accepted || s.steps[1].response.getProperty("status") != "paid" {
		t.Errorf("%v\n%s", err, s.formatTranscript())
	}
}

func TestStoredChargeInDoubtIsResolved(t *testing.T) {
	script := func(s *session) {
		s.payOrder("A1", 1200_00) // simulates an earlier request whose response was lost
		s.async = true
		s.bank.SetOutage(true)
		ticket := s.payOrder("A1", 1200_00)
		s.bank.SetOutage(false)
		s.pollTicket(ticket)
	}
	checkDurableScenario(t, script, chargedOnce, func(bank string) []string {
		return []string{formatPaidResponse(bank, 1), accepted, "200 id=" + bank + "-1 status=paid"}
	})
}

func TestWebhookResolvesLostResponse(t *testing.T) {
	s, err := runScenario(policiesPath, "orbit", runWebhookResolution)
	if err != nil {
		t.Fatal(err)
	}
	var responses []string
	for _, step := range s.steps {
		responses = append(responses, step.response.String())
	}
	expected := []string{accepted, "200", "200", "200 id=orbit-1 status=paid", formatPaidResponse("orbit", 1)}
	if s.formatLedger() != chargedOnce || !slices.Equal(responses, expected) {
		t.Errorf("expected %q and one charge, actual\n%s", expected, s.formatTranscript())
	}
}

func TestFailoverChargesAtOneBank(t *testing.T) {
	const paidAtSber = "201 id=sber:sber-1 status=paid"
	for _, test := range []struct {
		script    func(*session)
		ledger    string
		responses []string
	}{
		{runFailover, "orbit: empty | sber: " + refundedOnce, []string{paidAtSber, paidAtSber, "204", "200 id=sber:sber-1 status=paid refunded=20000"}},
		{runPinnedCharge, "orbit: " + chargedOnce + " | sber: empty", []string{accepted, accepted, "200 id=orbit:orbit-1 status=paid"}},
		{runDeclinedCharge, "orbit: empty | sber: empty", []string{cardDeclined}},
	} {
		s, err := runScenario(policiesPath, "any", test.script)
		if err != nil {
			t.Fatal(err)
		}
		var responses []string
		for _, step := range s.steps {
			responses = append(responses, step.response.String())
		}
		if s.formatLedger() != test.ledger || !slices.Equal(responses, test.responses) {
			t.Errorf("expected %q and the ledger %q, actual\n%s", test.responses, test.ledger, s.formatTranscript())
		}
	}
}

func TestStoredDeclineIsReplayed(t *testing.T) {
	script := func(s *session) {
		s.async = true
		runDeclinedCharge(s)
		runDeclinedCharge(s)
		s.payOrder("A1", 1_00)
	}
	checkDurableScenario(t, script, "empty", func(string) []string {
		return []string{cardDeclined, cardDeclined, "409 outcome=not_applied: the key belongs to a different command"}
	})
}

func TestStoredRefundIsSentOnce(t *testing.T) {
	checkDurableScenario(t, runStoredRefund, refundedOnce, func(bank string) []string { return []string{formatPaidResponse(bank, 1), accepted, accepted} })
}

func TestUnresolvedWritesAppearInMetrics(t *testing.T) {
	metrics, err := ops.Start()
	if err != nil {
		t.Fatal(err)
	}
	scrape := httptest.NewRecorder()
	if _, err := runScenario(policiesPath, "orbit", func(s *session) {
		runStoredRefund(s)
		metrics.ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	}); err != nil {
		t.Fatal(err)
	}
	for _, series := range []string{
		`outguard_durable_writes{operation="orbit.refund",.*state="attention"} 1\n`,
		`outguard_durable_writes{operation="orbit.register",.*state="pending"} 0\n`,
		`outguard_durable_events{inbox="orbit",.*state="dead"} 0\n`,
		`outguard_durable_oldest_event_age_seconds{inbox="orbit",.*state="pending"} 0\n`,
		`outguard_durable_contradictions_total{operation="orbit.refund",.*} 0\n`,
		`outguard_durable_oldest_age_seconds{operation="orbit.refund",.*state="attention"} \d+\.\d`,
	} {
		if !regexp.MustCompile(series).Match(scrape.Body.Bytes()) {
			t.Errorf("the metrics lack %s", series)
		}
	}
}
