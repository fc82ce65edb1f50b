package banksim

import (
	"net/http"
	"strings"

	"github.com/outguard-dev/outguard/guardtest"
)

type orbitBank struct{ *ledger }

type orbitMoney struct {
	Value    int64  `json:"value"`
	Currency string `json:"currency"`
}

type orbitOrder struct {
	Reference string
	Amount    orbitMoney
}

// newOrbit builds a bank on a fake provider of orbit.openapi.yaml.
func newOrbit(fake *guardtest.Provider) *Bank {
	bank := newBank("orbit", fake)
	b := orbitBank{&bank.ledger}
	fake.Handle("createCharge", newHandler(bank, b.createCharge))
	fake.Handle("getCharge", newHandler(bank, b.getCharge))
	fake.Handle("createRefund", newHandler(bank, b.createRefund))
	return bank
}

// SendWebhooks delivers Orbit's event for each charge so far to url, twice, and returns the deliveries.
func (b Banks) SendWebhooks(url string) []guardtest.WebhookDelivery {
	sender := b.Orbit.fake.StartWebhooks(guardtest.WebhookConfig{URL: url, Provider: "standard-webhooks", Secret: orbitWebhookSecret, DuplicateRate: 1})
	b.Orbit.mu.Lock()
	for _, c := range b.Orbit.ledger.charges {
		if !c.isDeclined() {
			sender.SendEvent(guardtest.WebhookEvent{Type: "charge.captured", Object: map[string]any{"key": c.key, "charge": newOrbitChargeResponse(c, "").Body}})
		}
	}
	b.Orbit.mu.Unlock()
	return sender.WaitForDeliveries()
}

func (b orbitBank) createCharge(r guardtest.Request, order orbitOrder) guardtest.Reply {
	c := b.recordCharge(r.Key, chargeParams{order.Reference, order.Amount.Value, order.Amount.Currency})
	if c.isDeclined() {
		return newOrbitRejection(http.StatusPaymentRequired, "card_declined")
	}
	return newOrbitChargeResponse(c, "charged")
}

// findChargeInPath returns the charge whose ID is in the path /charges/{id}, or nil.
func (b orbitBank) findChargeInPath(r guardtest.Request) *charge {
	_, rest, _ := strings.Cut(r.Path, "/charges/")
	id, _, _ := strings.Cut(rest, "/")
	return b.findChargeByID(id)
}

func (b orbitBank) getCharge(r guardtest.Request, _ struct{}) guardtest.Reply {
	c := b.findChargeInPath(r)
	if c == nil || c.isDeclined() {
		return newOrbitRejection(http.StatusNotFound, "not_found")
	}
	return newOrbitChargeResponse(c, "found")
}

func (b orbitBank) createRefund(r guardtest.Request, amount orbitMoney) guardtest.Reply {
	c := b.findChargeInPath(r)
	if c == nil {
		return newOrbitRejection(http.StatusNotFound, "not_found")
	}
	if !b.recordRefund(c, amount.Value, amount.Currency) {
		return newOrbitRejection(http.StatusUnprocessableEntity, "not_refundable")
	}
	return guardtest.Reply{Note: "refunded"}
}

func newOrbitChargeResponse(c *charge, note string) guardtest.Reply {
	state := "captured"
	if c.refunded == c.amount {
		state = "returned"
	}
	return guardtest.Reply{Note: note, Body: map[string]any{
		"id": c.id, "reference": c.orderID, "state": state,
		"amount": orbitMoney{c.amount, c.currency}, "refunded": c.refunded,
	}}
}

func newOrbitRejection(status int, code string) guardtest.Reply {
	return guardtest.Reply{Status: status, Body: map[string]string{"code": code}, Note: code}
}
