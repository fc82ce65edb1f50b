package emit_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/shop"
	"github.com/outguard-dev/outguard/wire"
)

// These are the examples of docs/client.md. They are compiled and not run.
var (
	cfg outguard.Config
	api *shop.Client
	ctx context.Context
)

func Example_credentials() {
	api, err := shop.New(cfg, shop.Credentials{
		Oauth: wire.OAuth2{ClientID: os.Getenv("SHOP_ID"), ClientSecret: os.Getenv("SHOP_SECRET")},
	})
	fmt.Println(api, err)
}

var merchants interface {
	LoadToken(ctx context.Context, id string) (string, error)
}

// This is the example of docs/traffic.md.
func Example_tenants() {
	var merchantID, key string
	var payment shop.Payment
	api, err := shop.NewWithCredentialsFunc(cfg, func(ctx context.Context) (shop.Credentials, error) {
		token, err := merchants.LoadToken(ctx, outguard.GetTenant(ctx))
		return shop.Credentials{Token: token}, err
	})
	fmt.Println(err)

	ctx = outguard.WithTenant(ctx, merchantID)
	paid, err := outguard.Keyed(ctx, api, key, func(ctx outguard.KeyedContext) (*shop.Payment, error) {
		return api.Pay(ctx, payment)
	})
	fmt.Println(paid, err)
}

func Example_unions() {
	payment := shop.Payment{
		Amount: shop.Money{Value: 500, Currency: "EUR"},
		Method: shop.Method{Card: &shop.Card{Last4: "4242"}}, // "type": "card" is filled in
		Note:   wire.Null[string](),
	}
	switch method := payment.Method; {
	case method.Card != nil:
		fmt.Println("card", method.Card.Last4)
	case method.Transfer != nil:
		fmt.Println("transfer", method.Transfer.IBAN)
	default:
		fmt.Println("a method that the document does not list")
	}
}

func Example_headers() {
	var payment shop.Payment
	var meta wire.Meta
	_, err := outguard.Keyed(ctx, api, "order-7", func(ctx outguard.KeyedContext) (*shop.Payment, error) {
		ctx = wire.WithHeader(ctx, "Shop-Account", "a1")
		return api.Pay(wire.Capture(ctx, &meta), payment)
	})
	if decline, ok := outguard.ErrorBody[shop.Decline](err); ok {
		fmt.Println(decline.Code, meta.Header.Get("Request-Id"))
	}
}

func Example_events() {
	first, err := outguard.Read(ctx, api, func(ctx outguard.ReadContext) (shop.Money, error) {
		events, err := api.ReadBalanceStream(ctx)
		if err != nil {
			return shop.Money{}, err
		}
		for event, err := range events {
			if err != nil || event.Data.Value > 0 {
				return event.Data, err
			}
		}
		return shop.Money{}, errors.New("the balance never rose")
	}, outguard.AttemptTimeout(time.Minute))
	fmt.Println(first, err)
}

func Example_paging() {
	for payment, err := range api.ListPaymentsAll(ctx, shop.ListPaymentsParams{}) {
		if err != nil {
			fmt.Println("stopped early:", err)
			break
		}
		fmt.Println(payment.Amount.Value)
	}
}
