package sber_test

import (
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"

	"example.com/checkout/internal/adapter/paymenttest"
	"example.com/checkout/internal/adapter/sber"
	"example.com/checkout/internal/adapter/sber/internal/sberapi"
	"example.com/checkout/internal/core/payment"
)

var login = sber.Login{User: "merchant", Password: "test-password"}

func TestDrill(t *testing.T) {
	guardtest.Drill(t, buildGateway, paymenttest.Calls)
}

// buildGateway configures the fake with the behaviour that the document describes only in prose.
func buildGateway(bank *guardtest.Provider) (payment.Gateway, error) {
	order := &sberapi.Order{
		OrderID: "p1", OrderNumber: "k", Description: "A1",
		OrderStatus: sberapi.OrderStatus2, Amount: 100, Currency: sberapi.Currency643,
	}
	bank.Reply("register", sberapi.RegisterResponse{Order: order})
	bank.Reply("getOrderStatus", sberapi.StatusResponse{Order: order})
	bank.HandleRepeat("register", errorCode(sberapi.ErrorCode1))
	bank.HandleDecline("register", errorCode(sberapi.ErrorCode2))
	bank.HandleDecline("getOrderStatus", errorCode(sberapi.ErrorCode6))
	bank.HandleDecline("refund", errorCode(sberapi.ErrorCode8))
	return sber.New(bank.Config(), login)
}

func errorCode(code sberapi.ErrorCode) func(guardtest.Request) guardtest.Reply {
	return func(guardtest.Request) guardtest.Reply {
		return guardtest.Reply{Body: sberapi.RefundResponse{ErrorCode: &code}}
	}
}

// The simulated bank never sends these responses. The scenarios in package demo
// cover the other responses, and check its ledger.
func TestRegisterClassifiesEachResponse(t *testing.T) {
	const (
		order = `{"order":{"orderId":"p1","orderNumber":"k","orderStatus":2,"amount":100,
			"refundedAmount":0,"currency":"643","description":"A1"}}`
		duplicate, declined, denied = `{"errorCode":"1"}`, `{"errorCode":"2"}`, `{"errorCode":"5"}`
		missing, systemError        = `{"errorCode":"6"}`, `{"errorCode":"7"}`
	)
	otherOrder := strings.Replace(order, "A1", "B7", 1)
	for _, c := range []struct {
		name      string
		responses []string
		expected  string
	}{
		{"a system error, resolved by the lookup", []string{systemError, duplicate, order}, "paid"},
		{"a lookup that finds the order late", []string{duplicate, missing, duplicate, order}, "paid"},
		{"a lookup that never finds it", []string{duplicate, missing, duplicate, missing}, "integration, unknown"},
		{"a lookup that finds another order", []string{duplicate, otherOrder}, "domain, not_applied"},
		{"a decline after an unknown outcome", []string{systemError, declined}, "integration, unknown"},
		{"a wrong password", []string{denied}, "integration, not_applied"},
		{"an empty response", []string{`{}`, `{}`}, "integration, unknown"},
		{"an undocumented code", []string{`{"errorCode":"99"}`, `{"errorCode":"99"}`}, "integration, unknown"},
		{"an undocumented status", []string{strings.Replace(order, ":2,", ":9,", 1)}, "unexpected, applied"},
		{"an undocumented currency", []string{strings.Replace(order, "643", "840", 1)}, "unexpected, applied"},
	} {
		t.Run(c.name, func(t *testing.T) {
			bank := guardtest.Serve(t)
			nextResponse := func(guardtest.Request) guardtest.Reply {
				return guardtest.Reply{Body: []byte(c.responses[min(len(bank.Requests()), len(c.responses)-1)])}
			}
			bank.Handle("register", nextResponse)
			bank.HandleRepeat("register", nextResponse)
			bank.Handle("getOrderStatus", nextResponse)
			cfg := bank.Config()
			cfg.Defaults.Retry.Attempts = 2
			adapter, err := sber.New(cfg, login)
			if err != nil {
				t.Fatal(err)
			}

			p, err := adapter.Register(t.Context(), paymenttest.Command)
			actual := string(p.Status)
			if err != nil {
				actual = fault.KindOf(err).String() + ", " + fault.OutcomeOf(err).String()
			}
			if requestCount := len(bank.Requests()); actual != c.expected || requestCount != len(c.responses) {
				t.Errorf("actual %q (%v) after %d requests, expected %q after %d", actual, err, requestCount, c.expected, len(c.responses))
			}
		})
	}
}
