package stripe_test

import (
	"context"
	"errors"
	"flag"
	"net/http"
	"strings"
	"testing"

	"github.com/stripe/stripe-go/v85"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/guardtest"
)

var configDir = flag.String("from", "testdata", "the `directory` whose outguard.yaml names the document, such as Stripe's own")

func newSDK(url string, client *http.Client, retries int64) *stripe.Client {
	backends := stripe.NewBackendsWithConfig(&stripe.BackendConfig{
		URL:               &url,
		HTTPClient:        client,
		MaxNetworkRetries: &retries,
		LeveledLogger:     &stripe.LeveledLogger{Level: stripe.LevelNull},
	})
	backends.API.(*stripe.BackendImplementation).SetNetworkRetriesSleep(false)
	return stripe.NewClient(apiKey, stripe.WithBackends(backends))
}

func newIntentParams(amount int64) *stripe.PaymentIntentCreateParams {
	return &stripe.PaymentIntentCreateParams{
		Amount: &amount, Currency: new("eur"), Confirm: new(true),
		Expand: []*string{new("customer")}, Metadata: map[string]string{"order": "7"},
	}
}

// The SDK runs without Outguard here, with its own retries and idempotency keys.
func TestSDKWorksWithFakeProvider(t *testing.T) {
	p := guardtest.Serve(t, guardtest.From(*configDir))
	intents := newSDK(p.URL, &http.Client{}, 2).V1PaymentIntents
	createIntent := func(params *stripe.PaymentIntentCreateParams, key string) (*stripe.PaymentIntent, error) {
		params.SetIdempotencyKey(key)
		return intents.Create(t.Context(), params)
	}

	p.Inject(guardtest.Rule{Fault: guardtest.ResetAfter, Times: 1})
	if actual, err := createIntent(newIntentParams(1999), "k1"); err != nil || actual.ID == "" || len(p.Requests()) != 2 {
		t.Errorf("expected success after 2 requests; actual %+v, error %v, requests %v", actual, err, p.Requests())
	}
	const body = `{"amount":1999,"confirm":true,"currency":"eur","expand":["customer"],"metadata":{"order":"7"}}`
	if ledger := p.Ledger(); len(ledger) != 1 || string(ledger[0].Body) != body {
		t.Errorf("expected one write with the request body; actual ledger %+v", ledger)
	}

	_, err := createIntent(newIntentParams(5), "k1")
	if e, ok := errors.AsType[*stripe.Error](err); !ok || e.Type != stripe.ErrorTypeIdempotency {
		t.Errorf("changed payload: expected an idempotency error, actual %v", err)
	}
	_, err = createIntent(&stripe.PaymentIntentCreateParams{Amount: new(int64(5))}, "k2")
	if e, ok := errors.AsType[*stripe.Error](err); !ok || e.Type != stripe.ErrorTypeInvalidRequest || !strings.Contains(e.Msg, "currency is missing") {
		t.Errorf("missing currency: expected an invalid request error, actual %v", err)
	}

	itemCount := 0
	for _, err := range intents.List(t.Context(), nil).All(t.Context()) {
		if itemCount++; err != nil || itemCount > 2 { // the created intent and the example
			t.Fatalf("item %d: %v", itemCount, err)
		}
	}
	if itemCount == 0 {
		t.Error("the list is empty")
	}
}

func TestSDKAdapterPassesDrill(t *testing.T) {
	buildAdapter := func(p *guardtest.Provider) (adapter, error) {
		cfg := p.Config()
		cfg.Defaults.Provider = "stripe"
		sys, err := outguard.NewSystem("stripe", cfg)
		if err != nil {
			return adapter{}, err
		}
		return adapter{sys: sys, sdk: newSDK(p.URL, sys.HTTPClient(), 0)}, nil
	}
	guardtest.Drill(t, buildAdapter, guardtest.Calls[adapter]{
		"Pay": func(ctx context.Context, a adapter) (any, error) {
			return outguard.Keyed(ctx, a.sys, "order-7", func(ctx outguard.KeyedContext) (*stripe.PaymentIntent, error) {
				return a.sdk.V1PaymentIntents.Create(ctx, newIntentParams(1999))
			})
		},
	}, guardtest.From(*configDir))
}
