// Package paymenttest contains the test data that all bank adapters share.
package paymenttest

import (
	"context"

	"github.com/outguard-dev/outguard/guardtest"

	"example.com/checkout/internal/core/payment"
)

// Command is a payment of one rouble.
var Command = payment.RegisterCommand{OrderID: "A1", Amount: payment.Money{Minor: 100, Currency: payment.RUB}, Key: "k"}

// Calls are the port calls that the drill runs.
var Calls = guardtest.Calls[payment.Gateway]{
	"Register":  func(ctx context.Context, g payment.Gateway) (any, error) { return g.Register(ctx, Command) },
	"GetStatus": func(ctx context.Context, g payment.Gateway) (any, error) { return g.GetStatus(ctx, "p1") },
	"GetStatus/with a cached status": func(ctx context.Context, g payment.Gateway) (any, error) {
		if _, err := g.GetStatus(ctx, "p1"); err != nil {
			return nil, err
		}
		return g.GetStatus(ctx, "p1")
	},
	"Refund": func(ctx context.Context, g payment.Gateway) (any, error) {
		return nil, g.Refund(ctx, payment.RefundCommand{PaymentID: "p1", Amount: Command.Amount})
	},
}
