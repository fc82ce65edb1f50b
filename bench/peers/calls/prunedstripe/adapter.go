// Package prunedstripe reads five properties of each item of a Stripe list, through a pruned client.
package prunedstripe

import (
	"context"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/bench/peers/calls/prunedstripe/internal/stripeapi"
)

// Adapter has one method for each workload, which returns the number of listed items whose five properties are set.
type Adapter struct{ api *stripeapi.Client }

// New returns an adapter for the server at url.
func New(url string) (*Adapter, error) {
	api, err := stripeapi.New(outguard.Config{Defaults: outguard.Settings{BaseURL: url}}, stripeapi.Credentials{BearerAuth: "sk_test_bench"})
	return &Adapter{api}, err
}

// CountCharges lists one page of charges.
func (a *Adapter) CountCharges(ctx context.Context) (int, error) {
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (itemCount int, err error) {
		page, err := a.api.GetCharges(ctx, stripeapi.GetChargesParams{}, nil)
		if err != nil {
			return 0, err
		}
		for _, c := range page.Data {
			if c.ID != "" && c.Amount > 0 && c.Currency != "" && c.Status != "" && c.Created > 0 {
				itemCount++
			}
		}
		return itemCount, nil
	})
}

// CountRefunds lists one page of refunds.
func (a *Adapter) CountRefunds(ctx context.Context) (int, error) {
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (itemCount int, err error) {
		page, err := a.api.GetRefunds(ctx, stripeapi.GetRefundsParams{}, nil)
		if err != nil {
			return 0, err
		}
		for _, r := range page.Data {
			if r.ID != "" && r.Amount > 0 && r.Currency != "" && r.Status.Value != nil && r.Created > 0 {
				itemCount++
			}
		}
		return itemCount, nil
	})
}

// CountInvoices lists one page of invoices.
func (a *Adapter) CountInvoices(ctx context.Context) (int, error) {
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (itemCount int, err error) {
		page, err := a.api.GetInvoices(ctx, stripeapi.GetInvoicesParams{}, nil)
		if err != nil {
			return 0, err
		}
		for _, i := range page.Data {
			if i.ID != "" && i.Total > 0 && i.Currency != "" && i.Status.Value != nil && i.Created > 0 {
				itemCount++
			}
		}
		return itemCount, nil
	})
}
