package durable_test

import (
	"context"
	"database/sql"
	"errors"
	"net/http"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/webhook"
)

// Intent is a payment that may finish later.
type Intent struct{ ID, Status string }

// stripeAdapter represents an adapter that also maps its provider's events.
type stripeAdapter interface {
	Authorize(context.Context, Charge) (Intent, error)
	RefreshIntent(context.Context, Intent) (Intent, error)
	ParseIntentEvent(webhook.Event) (key string, intent Intent, err error)
}

func ExampleDefineInbox() {
	routeWebhooks := func(mux *http.ServeMux, queue *durable.Queue, stripe stripeAdapter, verifier *webhook.Verifier) {
		pay := durable.Define(queue, durable.Spec[Charge, Intent]{
			Name:       "pay",
			Method:     stripe.Authorize,
			IsFinal:    func(intent Intent) bool { return intent.Status == "succeeded" || intent.Status == "canceled" },
			PollResult: stripe.RefreshIntent,
		})

		inbox := durable.DefineInbox(queue, durable.InboxSpec{
			Name: "stripe",
			HandleEvent: func(ctx context.Context, _ *sql.Tx, event webhook.Event) error {
				if event.Type != "payment_intent.succeeded" {
					return nil
				}
				key, intent, err := stripe.ParseIntentEvent(event)
				if err != nil {
					return err
				}
				if err := pay.ResolveApplied(ctx, key, intent); !errors.Is(err, fault.ErrNotFound) {
					return err
				}
				return nil // the payment was not submitted to this queue
			},
		})
		mux.Handle("POST /webhooks/stripe", webhook.NewHandler(verifier, inbox.StoreEvent))
	}
	_ = routeWebhooks
}
