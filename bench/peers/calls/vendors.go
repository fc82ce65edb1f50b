package main

import (
	"context"

	"github.com/bytedance/sonic"
	goccy "github.com/goccy/go-json"

	"github.com/outguard-dev/outguard/bench/internal/measure"
	"github.com/outguard-dev/outguard/bench/peers/calls/fullstripe"
	"github.com/outguard-dev/outguard/bench/peers/calls/prunedgithub"
	"github.com/outguard-dev/outguard/bench/peers/calls/prunedstripe"
)

//go:generate go run ./download
//go:generate go -C ../../.. run ./cmd/outguard generate bench/peers/calls/...

func newAdapterClient[A any](newAdapter func(url string) (A, error), method func(A, context.Context) (int, error)) client {
	return func(url string, _ []byte) (call, error) {
		adapter, err := newAdapter(url)
		return func(ctx context.Context) (int, error) { return method(adapter, ctx) }, err
	}
}

// listPrunedRows compares pruned clients with handwritten structs of the same five properties.
func listPrunedRows() (rows []measure.Row) {
	refunds := newAdapterClient(prunedstripe.New, (*prunedstripe.Adapter).CountRefunds)
	charges := newAdapterClient(prunedstripe.New, (*prunedstripe.Adapter).CountCharges)
	invoices := newAdapterClient(prunedstripe.New, (*prunedstripe.Adapter).CountInvoices)
	issues := newAdapterClient(prunedgithub.New, (*prunedgithub.Adapter).CountIssues)
	pulls := newAdapterClient(prunedgithub.New, (*prunedgithub.Adapter).CountPullRequests)
	for _, w := range []struct {
		name        string
		actual      client
		newBaseline func(unmarshalFunc) client
		provider    provider
	}{
		{"2 refunds, pretty, 1.4 KB", refunds, handwrittenPayments, newStripeList("refund", 2, pretty)},
		{"100 charges, pretty, 509 KB", charges, handwrittenPayments, newStripeList("charge", 100, pretty)},
		{"100 charges, compact, 321 KB", charges, handwrittenPayments, newStripeList("charge", 100, compact)},
		{"1,960 charges, pretty, 10 MB", charges, handwrittenPayments, newStripeList("charge", 1960, pretty)},
		{"10 invoices, pretty, 61 KB", invoices, handwrittenInvoices, newStripeList("invoice", 10, pretty)},
		{"30 GitHub issues, pretty, 194 KB", issues, handwrittenIssues, newGitHubList("issue-simple-items", 30, pretty)},
		{"100 GitHub pull requests, compact, 2.1 MB", pulls, handwrittenIssues, newGitHubList("pull-request-simple-items", 100, compact)},
	} {
		rows = append(rows,
			w.provider.newRow("pruned, "+w.name+" / goccy", w.actual, w.newBaseline(goccy.Unmarshal)),
			w.provider.newRow("pruned, "+w.name+" / sonic", w.actual, w.newBaseline(sonic.Unmarshal)))
	}
	return rows
}

// listStripeRows compares a client that decodes every property with Stripe's SDK.
func listStripeRows() []measure.Row {
	list := newAdapterClient(fullstripe.New, (*fullstripe.Adapter).CountCharges)
	retrieve := newAdapterClient(fullstripe.New, (*fullstripe.Adapter).GetChargeAmount)
	create := newAdapterClient(fullstripe.New, (*fullstripe.Adapter).CreatePaymentIntent)
	return []measure.Row{
		newStripeList("charge", 100, pretty).newRow("100 charges, pretty, 509 KB / stripe-go", list, stripeGoList),
		newStripeList("charge", 100, compact).newRow("100 charges, compact, 321 KB / stripe-go", list, stripeGoList),
		newStripeObject("charge").newRow("one charge, 4.4 KB / stripe-go", retrieve, stripeGoRetrieve),
		newStripeObject("payment_intent").newRow("form POST of a payment intent / stripe-go", create, stripeGoCreate),
	}
}
