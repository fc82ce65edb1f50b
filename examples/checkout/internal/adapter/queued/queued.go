// Package queued makes a bank's writes durable: each is stored before it is
// sent, and is resolved after an outage or a restart.
package queued

import (
	"context"

	"github.com/outguard-dev/outguard/durable"

	"example.com/checkout/internal/core/payment"
)

// Gateway is a [payment.Gateway] whose writes may fail with a [*durable.Pending].
type Gateway struct {
	getStatus func(context.Context, payment.ID) (payment.Payment, error)
	register  *durable.Operation[payment.RegisterCommand, payment.Payment]
	refund    *durable.Operation[payment.RefundCommand, struct{}]
}

// LookUp returns the result of a charge that must not be sent again.
type LookUp func(context.Context, payment.RegisterCommand) (payment.Payment, error)

// New defines the operations of the bank with that name. lookUp may be nil.
func New(q *durable.Queue, name string, bank payment.Gateway, lookUp LookUp) *Gateway {
	register := durable.Define(q, durable.Spec[payment.RegisterCommand, payment.Payment]{
		Name:    name + ".register",
		Method:  bank.Register,
		LookUp:  lookUp,
		IsFinal: func(p payment.Payment) bool { return p.Status != payment.Pending },
		PollResult: func(ctx context.Context, p payment.Payment) (payment.Payment, error) {
			return bank.GetStatus(ctx, p.ID)
		},
		// A refund between the response and the webhook changes the payment, but contradicts nothing.
		IsSameResult: func(a, b payment.Payment) bool {
			return a.ID == b.ID && (a.Status == payment.Declined) == (b.Status == payment.Declined)
		},
		StatusURL: "/" + name + "/tickets/payments/",
	})
	return &Gateway{bank.GetStatus, register, defineRefund(q, name, bank.Refund)}
}

// defineRefund has no lookup, because neither bank has one. An operator must resolve a refund that is in doubt.
func defineRefund(q *durable.Queue, name string, refund func(context.Context, payment.RefundCommand) error) *durable.Operation[payment.RefundCommand, struct{}] {
	return durable.Define(q, durable.Spec[payment.RefundCommand, struct{}]{
		Name: name + ".refund",
		Method: func(ctx context.Context, cmd payment.RefundCommand) (struct{}, error) {
			return struct{}{}, refund(ctx, cmd)
		},
		StatusURL: "/" + name + "/tickets/refunds/",
	})
}

// GetStatus reads from the bank directly.
func (g *Gateway) GetStatus(ctx context.Context, id payment.ID) (payment.Payment, error) {
	return g.getStatus(ctx, id)
}

// Register charges immediately if possible, and otherwise in the background.
func (g *Gateway) Register(ctx context.Context, cmd payment.RegisterCommand) (payment.Payment, error) {
	return g.register.Submit(ctx, cmd.Key, cmd)
}

// Refund deduplicates by cmd.Key, which the bank cannot: a repeated key sends no request.
func (g *Gateway) Refund(ctx context.Context, cmd payment.RefundCommand) error {
	_, err := g.refund.Submit(ctx, cmd.Key, cmd)
	return err
}

// GetChargeResult returns the result of the charge with that ticket.
func (g *Gateway) GetChargeResult(ctx context.Context, ticket string) (payment.Payment, error) {
	return g.register.Result(ctx, ticket)
}

// GetRefundResult returns the result of the refund with that ticket.
func (g *Gateway) GetRefundResult(ctx context.Context, ticket string) error {
	_, err := g.refund.Result(ctx, ticket)
	return err
}
