// Package fullstripe calls Stripe through a client that decodes every property.
package fullstripe

import (
	"context"
	"crypto/rand"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/bench/peers/calls/fullstripe/internal/stripeapi"
)

// Adapter has one method for each workload, which returns a number from the response, for the benchmark to check.
type Adapter struct{ api *stripeapi.Client }

// New returns an adapter for the server at url.
func New(url string) (*Adapter, error) {
	api, err := stripeapi.New(outguard.Config{Defaults: outguard.Settings{BaseURL: url}}, stripeapi.Credentials{BearerAuth: "sk_test_bench"})
	return &Adapter{api}, err
}

// CountCharges returns the number of charges on the first page.
func (a *Adapter) CountCharges(ctx context.Context) (int, error) {
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (int, error) {
		page, err := a.api.GetCharges(ctx, stripeapi.GetChargesParams{}, nil)
		if err != nil {
			return 0, err
		}
		return len(page.Data), nil
	})
}

// GetChargeAmount returns the amount of one charge.
func (a *Adapter) GetChargeAmount(ctx context.Context) (int, error) {
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (int, error) {
		charge, err := a.api.GetChargesCharge(ctx, "ch_0001", stripeapi.GetChargesChargeParams{}, nil)
		if err != nil {
			return 0, err
		}
		return int(charge.Amount), nil
	})
}

// CreatePaymentIntent returns the amount of a new payment intent. Each call has a new idempotency key.
func (a *Adapter) CreatePaymentIntent(ctx context.Context) (int, error) {
	return outguard.Keyed(ctx, a.api, rand.Text(), func(ctx outguard.KeyedContext) (int, error) {
		intent, err := a.api.PostPaymentIntents(ctx, stripeapi.PostPaymentIntentsRequest{
			Amount: 1099, Currency: "usd", Confirm: new(true), Customer: new("cus_0001"), PaymentMethod: new("pm_0001"),
			Description: new("Two tickets & a programme"), Metadata: map[string]string{"order": "1001", "cart": "c-17"},
		})
		if err != nil {
			return 0, err
		}
		return int(*intent.Amount), nil
	})
}
