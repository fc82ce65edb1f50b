// Package webhook is the manual's Stripe example. Its tests compare Outguard's
// verification with the providers' SDKs.
package webhook

import (
	"context"
	"net/http"

	"github.com/outguard-dev/outguard/bench/webhook/internal/stripeapi"
	"github.com/outguard-dev/outguard/webhook"
	"github.com/outguard-dev/outguard/wire"
)

//go:generate go -C ../.. run ./cmd/outguard generate bench/webhook

// PaymentSucceeded is the domain event.
type PaymentSucceeded struct{ EventID, PaymentID, OrderID string }

// RouteWebhooks passes each successful payment that Stripe reports to recordPayment.
func RouteWebhooks(mux *http.ServeMux, secret string, recordPayment func(context.Context, PaymentSucceeded) error) error {
	verifier, err := webhook.NewVerifier("stripe", secret)
	if err != nil {
		return err
	}
	mux.Handle("POST /webhooks/stripe", webhook.NewHandler(verifier, func(ctx context.Context, event webhook.Event) error {
		if event.Type != "payment_intent.succeeded" {
			return nil
		}
		intent, err := wire.DecodeEvent[stripeapi.PaymentIntent](event.Body, "data", "object")
		if err != nil {
			return err
		}
		return recordPayment(ctx, PaymentSucceeded{EventID: event.ID, PaymentID: intent.ID, OrderID: intent.Metadata["order_id"]})
	}))
	return nil
}
