package main

import (
	"context"
	"net/http"

	"github.com/stripe/stripe-go/v85"
)

// newStripeGoClient keeps stripe-go's default retries and idempotency keys, and disables its telemetry and its log.
func newStripeGoClient(callAPI func(context.Context, *stripe.Client) (int, error)) client {
	return func(url string, _ []byte) (call, error) {
		api := stripe.NewClient("sk_test_bench", stripe.WithBackends(stripe.NewBackendsWithConfig(&stripe.BackendConfig{
			URL:             &url,
			HTTPClient:      &http.Client{Transport: &http.Transport{}},
			EnableTelemetry: new(false),
			LeveledLogger:   &stripe.LeveledLogger{Level: stripe.LevelNull},
		})))
		return func(ctx context.Context) (int, error) { return callAPI(ctx, api) }, nil
	}
}

var (
	stripeGoList = newStripeGoClient(func(ctx context.Context, api *stripe.Client) (int, error) {
		page := api.V1Charges.List(ctx, nil)
		return len(page.Data()), page.Err()
	})
	stripeGoRetrieve = newStripeGoClient(func(ctx context.Context, api *stripe.Client) (int, error) {
		charge, err := api.V1Charges.Retrieve(ctx, "ch_0001", nil)
		if err != nil {
			return 0, err
		}
		return int(charge.Amount), nil
	})
	stripeGoCreate = newStripeGoClient(func(ctx context.Context, api *stripe.Client) (int, error) {
		intent, err := api.V1PaymentIntents.Create(ctx, &stripe.PaymentIntentCreateParams{
			Amount: new(int64(1099)), Currency: new("usd"), Confirm: new(true), Customer: new("cus_0001"), PaymentMethod: new("pm_0001"),
			Description: new("Two tickets & a programme"), Metadata: map[string]string{"order": "1001", "cart": "c-17"},
		})
		if err != nil {
			return 0, err
		}
		return int(intent.Amount), nil
	})
)
