package orbit_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"

	"example.com/checkout/internal/adapter/orbit"
	"example.com/checkout/internal/adapter/paymenttest"
	"example.com/checkout/internal/core/payment"
)

func buildGateway(bank *guardtest.Provider) (payment.Gateway, error) {
	return orbit.New(bank.Config(), "test-token")
}

func TestDrill(t *testing.T) {
	guardtest.Drill(t, buildGateway, paymenttest.Calls)
}

// The simulated bank never sends these responses. The scenarios in package demo
// cover the other responses, and check its ledger.
func TestRegisterClassifiesUnexpectedResponses(t *testing.T) {
	const charge = `{"id":"p1","reference":"A1","state":"captured","amount":{"value":100,"currency":"RUB"},"refunded":0}`
	for _, c := range []struct {
		name    string
		status  int
		body    string
		kind    fault.Kind
		outcome fault.Outcome
	}{
		{"an undocumented state", 201, strings.Replace(charge, "captured", "disputed", 1), fault.Unexpected, fault.Applied},
		{"an undocumented currency", 201, strings.Replace(charge, "RUB", "USD", 1), fault.Unexpected, fault.Applied},
		{"no amount", 201, strings.Replace(charge, `"value":100,`, "", 1), fault.Integration, fault.Applied},
		{"an undocumented rejection code", 402, `{"code":"card_melted"}`, fault.Domain, fault.NotApplied},
		{"a rejected token", 403, `{"code":"card_declined"}`, fault.Integration, fault.NotApplied},
	} {
		t.Run(c.name, func(t *testing.T) {
			bank := guardtest.Serve(t)
			bank.Handle("createCharge", func(guardtest.Request) guardtest.Reply {
				return guardtest.Reply{Status: c.status, Body: []byte(c.body)}
			})
			adapter, err := buildGateway(bank)
			if err != nil {
				t.Fatal(err)
			}

			_, err = adapter.Register(t.Context(), paymenttest.Command)
			kind, outcome := fault.KindOf(err), fault.OutcomeOf(err)
			if kind != c.kind || outcome != c.outcome || errors.Is(err, payment.ErrDeclined) {
				t.Errorf("actual %v, %v (%v), expected %v, %v and no decline", kind, outcome, err, c.kind, c.outcome)
			}
		})
	}
}
