package demo

import (
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/checkout/internal/banksim"
)

const policiesPath = "../../policies.yaml"

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// callResult is the observable result of one call to the service.
type callResult struct {
	requestCount int // the number of requests that reach the bank
	response     string
}

// checkScenario runs script against each bank, and checks every call and the ledger.
func checkScenario(t *testing.T, script func(*session), ledger string, steps func(bank string) []callResult) {
	t.Helper()
	for _, bank := range []string{"sber", "orbit"} {
		t.Run(bank, func(t *testing.T) {
			s, err := runScenario(policiesPath, bank, script)
			if err != nil {
				t.Fatal(err)
			}
			if actual := s.formatLedger(); actual != ledger {
				t.Errorf("the ledger is %q, expected %q", actual, ledger)
			}
			var actual []callResult
			for _, step := range s.steps {
				resp := step.response
				resp.retryAfter = 0 // depends on timing
				actual = append(actual, callResult{len(step.bankRequests), resp.String()})
			}
			if !slices.Equal(actual, steps(bank)) {
				t.Errorf("call results are\n%v, expected\n%v\n%s", actual, steps(bank), s.formatTranscript())
			}
		})
	}
}

func formatPaidResponse(bank string, n int) string {
	return fmt.Sprintf("201 id=%s-%d status=paid", bank, n)
}

// duplicateRequestCount is the number of requests needed to get the result of an earlier charge.
var duplicateRequestCount = map[string]int{"orbit": 1, "sber": 2}

const (
	chargedOnce      = "charge A1 1200.00 RUB"
	refundedOnce     = chargedOnce + "; refund A1 200.00 RUB"
	cardDeclined     = "422 outcome=not_applied: the card was declined"
	inDoubt          = "502 outcome=unknown"
	breakerRejection = "503 outcome=not_applied"
)

func TestHealthyBankAppliesEachCall(t *testing.T) {
	checkScenario(t, runHealthyBank, refundedOnce, func(bank string) []callResult {
		return []callResult{{1, formatPaidResponse(bank, 1)}, {1, "204"}, {1, "200 id=" + bank + "-1 status=paid refunded=20000"}}
	})
}

func TestDeclineIsNotRetried(t *testing.T) {
	checkScenario(t, runDeclinedCharge, "empty", func(string) []callResult { return []callResult{{1, cardDeclined}} })
}

func TestLostChargeIsChargedOnce(t *testing.T) {
	checkScenario(t, runLostChargeResponse, chargedOnce, func(bank string) []callResult {
		return []callResult{{1 + duplicateRequestCount[bank], formatPaidResponse(bank, 1)}}
	})
}

func TestLostDeclineIsStillADecline(t *testing.T) {
	script := func(s *session) {
		s.bank.DropNextResponse()
		runDeclinedCharge(s)
	}
	checkScenario(t, script, "empty", func(bank string) []callResult { return []callResult{{1 + duplicateRequestCount[bank], cardDeclined}} })
}

func TestLostRefundIsUnknownAndSentOnce(t *testing.T) {
	checkScenario(t, runLostRefundResponse, refundedOnce, func(bank string) []callResult {
		return []callResult{{1, formatPaidResponse(bank, 1)}, {1, inDoubt}, {1, "200 id=" + bank + "-1 status=paid refunded=20000"}}
	})
}

func TestOutageAndRecovery(t *testing.T) {
	ledger := chargedOnce + "; charge A2 700.00 RUB; charge A3 300.00 RUB"
	checkScenario(t, runOutage, ledger, func(bank string) []callResult {
		status := "200 id=" + bank + "-1 status=paid"
		return []callResult{
			{1, formatPaidResponse(bank, 1)}, {1, status},
			{3, inDoubt}, {3, inDoubt}, {0, breakerRejection}, {0, status + " stale=true"},
			{1, formatPaidResponse(bank, 2)}, {1, formatPaidResponse(bank, 3)},
		}
	})
}

func TestStatusFromBeforeARefundIsNotServed(t *testing.T) {
	script := func(s *session) {
		id := s.payOrder("A1", 1200_00).getProperty("id")
		s.getStatus(id)
		s.bank.DropNextResponse()
		s.refundPayment(id, 200_00)
		s.bank.SetOutage(true)
		s.getStatus(id)
	}
	checkScenario(t, script, refundedOnce, func(bank string) []callResult {
		return []callResult{{1, formatPaidResponse(bank, 1)}, {1, "200 id=" + bank + "-1 status=paid"}, {1, inDoubt}, {3, "502 outcome=not_applied"}}
	})
}

func TestKeyBelongsToOneCommand(t *testing.T) {
	script := func(s *session) {
		s.payOrder("A1", 1200_00)
		s.payOrder("A1", 1200_00)
		s.payOrder("A1", 9900_00)
		s.recordCall("another order", http.MethodPost, "", "key-A1", `{"orderId":"B7","amount":120000,"currency":"RUB"}`)
		s.recordCall("another currency", http.MethodPost, "", "key-A1", `{"orderId":"A1","amount":120000,"currency":"EUR"}`)
	}
	checkScenario(t, script, chargedOnce, func(bank string) []callResult {
		reused := callResult{duplicateRequestCount[bank], "409 outcome=not_applied: the key belongs to a different payment"}
		return []callResult{{1, formatPaidResponse(bank, 1)}, {duplicateRequestCount[bank], formatPaidResponse(bank, 1)}, reused, reused, reused}
	})
}

func TestInvalidRefundsAreRejected(t *testing.T) {
	script := func(s *session) {
		id := s.payOrder("A1", 1200_00).getProperty("id")
		s.refundPayment(id, 1200_01)
		s.refundPayment("missing", 1_00)
		s.refundPayment(id, 1200_00)
		s.getStatus(id)
	}
	checkScenario(t, script, chargedOnce+"; refund A1 1200.00 RUB", func(bank string) []callResult {
		return []callResult{
			{1, formatPaidResponse(bank, 1)},
			{1, "422 outcome=not_applied: the payment does not have that much left to refund"},
			{1, "404 outcome=not_applied: there is no such payment"},
			{1, "204"},
			{1, "200 id=" + bank + "-1 status=refunded refunded=120000"},
		}
	})
}

func TestOrderTooLargeIsNeverSent(t *testing.T) {
	script := func(s *session) {
		s.payOrder("A1", 500_000_01)
		s.payOrder("A2", 500_000_00)
	}
	checkScenario(t, script, "charge A2 500000.00 RUB", func(bank string) []callResult {
		return []callResult{{0, "422 outcome=not_applied: the order is above the limit"}, {1, formatPaidResponse(bank, 1)}}
	})
}

func TestInvalidInputIsNeverSent(t *testing.T) {
	const order = `{"orderId":"A1","amount":100,"currency":"RUB"}`
	for _, c := range []struct{ name, path, key, body, field string }{
		{"no key", "", "", order, "key"},
		{"long key", "", strings.Repeat("k", 37), order, "key"},
		{"no order", "", "k", `{"amount":100,"currency":"RUB"}`, "orderId"},
		{"negative", "", "k", `{"orderId":"A1","amount":-1,"currency":"RUB"}`, "amount"},
		{"fraction", "", "k", `{"orderId":"A1","amount":1.5,"currency":"RUB"}`, "amount"},
		{"currency", "", "k", `{"orderId":"A1","amount":100,"currency":"XXX"}`, "currency"},
		{"misspelt", "", "k", `{"orderId":"A1","amuont":100,"currency":"RUB"}`, "amuont"},
		{"two bodies", "", "k", order + order, "body"},
		{"too long", "", "k", strings.Repeat(" ", 5000) + order, "body"},
		{"empty refund", "/p-1/refunds", "", `{"amount":0,"currency":"RUB"}`, "amount"},
		{"path in the id", "/..%2Fcharges/refunds", "", `{"amount":1,"currency":"RUB"}`, "id"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var resp response
			var bankRequests []banksim.Request
			_, err := runScenario(policiesPath, "orbit", func(s *session) {
				resp, bankRequests = s.recordCall(c.name, http.MethodPost, c.path, c.key, c.body), s.bank.ListRequestsAfter(0)
			})
			if err != nil {
				t.Fatal(err)
			}
			if resp.status != http.StatusBadRequest || !strings.Contains(resp.getProperty("errors"), `"field":"`+c.field+`"`) {
				t.Errorf("response is %v %s, expected 400 about %s", resp, resp.getProperty("errors"), c.field)
			}
			if len(bankRequests) > 0 {
				t.Errorf("the bank received %v", bankRequests)
			}
		})
	}
}

func TestConcurrentDuplicatesAreChargedOnce(t *testing.T) {
	script := func(s *session) {
		s.bank.DropNextResponse()
		var clients sync.WaitGroup
		for range 20 {
			clients.Go(func() {
				resp, err := s.sendRequest(http.MethodPost, s.url, "k", `{"orderId":"A1","amount":120000,"currency":"RUB"}`)
				if err != nil || resp.String() != formatPaidResponse(s.bank.Name, 1) {
					t.Errorf("response is %v (%v), expected %s", resp, err, formatPaidResponse(s.bank.Name, 1))
				}
			})
		}
		clients.Wait()
	}
	checkScenario(t, script, chargedOnce, func(string) []callResult { return nil })
}
