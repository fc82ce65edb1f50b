package guardtest_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
)

func TestLostResponseIsRetried(t *testing.T) {
	p := guardtest.Serve(t)
	p.Reply("createCharge", bankapi.Charge{ID: "ch_1", Amount: 1999, State: bankapi.ChargeStatePaid})
	p.Inject(guardtest.Rule{Fault: guardtest.ResetAfter, Operation: "createCharge", Times: 1})
	adapter, err := New(p.Config(), "secret-7f3a")
	if err != nil {
		t.Fatal(err)
	}

	payment, err := adapter.Pay(t.Context(), PayCommand{Key: "order-1", Amount: 1999})
	if err != nil || payment.ID != "ch_1" {
		t.Errorf("Pay returned %+v, %v", payment, err)
	}
	if len(p.Requests()) != 2 || len(p.Ledger()) != 1 {
		t.Errorf("requests: %v\nledger: %v", p.Requests(), p.Ledger())
	}
}

func serveAdapter(t *testing.T, opts ...guardtest.Option) (*guardtest.Provider, *Adapter) {
	p := guardtest.Serve(t, opts...)
	a, err := New(p.Config(), token)
	if err != nil {
		t.Fatal(err)
	}
	return p, a
}

func TestAHandlerReadsTheRequest(t *testing.T) {
	p, adapter := serveAdapter(t)
	p.Handle("createCharge", func(r guardtest.Request) guardtest.Reply {
		var req bankapi.NewCharge
		if err := r.Decode(&req); err != nil || req.Amount > 5000 {
			return guardtest.Reply{Status: http.StatusPaymentRequired}
		}
		return guardtest.Reply{Body: bankapi.Charge{ID: r.Key, Amount: req.Amount, State: bankapi.ChargeStatePaid}}
	})
	if actual, err := adapter.Pay(t.Context(), cmd); actual != (Payment{cmd.Key, "paid", cmd.Amount}) {
		t.Errorf("Pay returned %+v, %v", actual, err)
	}
	if _, err := adapter.Pay(t.Context(), PayCommand{"large", 5001}); fault.KindOf(err) != fault.Domain || len(p.Ledger()) != 1 {
		t.Errorf("Pay returned %v with the ledger %v", err, p.Ledger())
	}
}

func TestKeysExpireByTheClock(t *testing.T) {
	p, adapter := serveAdapter(t, guardtest.Clock(func() time.Time { return time.Unix(0, 0) }))
	for i, wait := range []time.Duration{0, 24*time.Hour - 1, 1} {
		p.Advance(wait)
		if _, err := adapter.Pay(t.Context(), cmd); err != nil || len(p.Ledger()) != 1+i/2 {
			t.Errorf("call %d: Pay returned %v with the ledger %v", i, err, p.Ledger())
		}
	}
}

func TestRefuseAffectsKeepAliveConnection(t *testing.T) {
	p, adapter := serveAdapter(t)
	first := adapter.Refund(t.Context(), "ch_1")
	p.Inject(guardtest.Rule{Fault: guardtest.Refuse})
	if err := adapter.Refund(t.Context(), "ch_1"); err == nil || fault.OutcomeOf(err) != fault.NotApplied {
		t.Errorf("Refund returned %v, expected the outcome NotApplied", err)
	}
	p.Heal()
	if err := errors.Join(first, adapter.Refund(t.Context(), "ch_1")); err != nil || len(p.Ledger()) != 2 {
		t.Errorf("Refund returned %v with the ledger %v", err, p.Ledger())
	}
}
