package queued

import (
	"context"
	"strings"

	"github.com/outguard-dev/outguard/durable"

	"example.com/checkout/internal/core/payment"
)

// Bank is one provider of a failover gateway. LookUp may be nil.
type Bank struct {
	Name    string
	Gateway payment.Gateway
	LookUp  LookUp
}

// NewFailover returns a gateway that charges at the first of banks that is available. A
// payment's ID starts with its bank's name, so that its status and its refunds go to that bank.
func NewFailover(q *durable.Queue, name string, banks ...Bank) *Gateway {
	var routes []durable.Route[payment.RegisterCommand, payment.Payment]
	byName := bankRouter{}
	for _, bank := range banks {
		byName[bank.Name] = bank.Gateway
		routes = append(routes, durable.Route[payment.RegisterCommand, payment.Payment]{
			Name:   bank.Name,
			Method: prefixResultID(bank.Name, bank.Gateway.Register),
			LookUp: prefixResultID(bank.Name, bank.LookUp),
		})
	}
	register := durable.Define(q, durable.Spec[payment.RegisterCommand, payment.Payment]{
		Name:      name + ".register",
		Routes:    routes,
		StatusURL: "/" + name + "/tickets/payments/",
	})
	return &Gateway{byName.GetStatus, register, defineRefund(q, name, byName.Refund)}
}

// prefixResultID returns call, with "bank:" before the ID of its result. It returns nil for nil.
func prefixResultID[C any](bank string, call func(context.Context, C) (payment.Payment, error)) func(context.Context, C) (payment.Payment, error) {
	if call == nil {
		return nil
	}
	return func(ctx context.Context, cmd C) (payment.Payment, error) {
		p, err := call(ctx, cmd)
		if err == nil {
			p.ID = payment.ID(bank+":") + p.ID
		}
		return p, err
	}
}

// bankRouter sends a call about a payment to the bank that its ID names.
type bankRouter map[string]payment.Gateway

func (banks bankRouter) GetStatus(ctx context.Context, id payment.ID) (payment.Payment, error) {
	name, bankID, _ := strings.Cut(string(id), ":")
	if banks[name] == nil || bankID == "" {
		return payment.Payment{}, payment.ErrNotFound
	}
	return prefixResultID(name, banks[name].GetStatus)(ctx, payment.ID(bankID))
}

func (banks bankRouter) Refund(ctx context.Context, cmd payment.RefundCommand) error {
	name, bankID, _ := strings.Cut(string(cmd.PaymentID), ":")
	if banks[name] == nil || bankID == "" {
		return payment.ErrNotFound
	}
	cmd.PaymentID = payment.ID(bankID)
	return banks[name].Refund(ctx, cmd)
}
