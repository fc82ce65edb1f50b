// Package indirect has the cases in which a value crosses a helper, a closure or a channel.
package indirect

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/outguard-dev/outguard"

	"example.com/shop/bank"
	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

type Adapter struct {
	api, euAPI    *bankapi.Client
	sys           *outguard.System
	providers     map[string]provider
	first, second *bank.Adapter
	port          pay.Gateway
	orders        pay.Orders
	records       recordStore
	options       struct{ now func() time.Time }
}

type provider struct{ sys *outguard.System }

type authTransport struct{ base http.RoundTripper }

func (t *authTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	return t.base.RoundTrip(r)
}

func newRequest() *http.Request {
	r, _ := http.NewRequest("GET", "/", nil)
	return r
}

func (a *Adapter) SendRequests(ctx context.Context) {
	outguard.Read(ctx, a.sys, func(ctx outguard.ReadContext) (any, error) {
		r := newRequest().WithContext(ctx)
		helper.NewClient().Do(r)  // want `R-RES-OAS-1: .* a separate HTTP client`
		helper.SharedClient.Do(r) // want `R-RES-OAS-1: .* a separate HTTP client`
		client := http.Client{Timeout: time.Second}
		client.Do(r)                                    // want `R-RES-OAS-1: .* a separate HTTP client`
		a.sys.HTTPClient().Get("/")                     // want `R-RES-OAS-1: .* context is not derived`
		a.sys.HTTPClient().Do(newRequest())             // want `R-RES-OAS-1: .* context is not derived`
		a.first.Get(helper.NewBackgroundContext(), "1") // want `R-ERR-RETRY-3: .* inside another verb`
		guarded := helper.NewClient()
		guarded.Transport = &authTransport{a.sys.HTTPClient().Transport}
		return guarded.Do(r)
	})
}

func sendNothing(outguard.KeyedContext) (any, error) { return nil, nil }

func getKey(ctx context.Context) string {
	if key, ok := ctx.Value("key").(string); ok {
		return key
	}
	return rand.Text()
}

func (a *Adapter) DeriveKeys(ctx context.Context, order string) {
	outguard.Keyed(ctx, a.api, getKey(ctx), sendNothing)                    // want `R-ERR-RETRY-3: .* rand.Text`
	outguard.Keyed(ctx, a.api, order+a.options.now().String(), sendNothing) // want `R-ERR-RETRY-3: the key is regenerated`
	outguard.Keyed(ctx, a.api, helper.NewMetadata(order).Key, sendNothing)  // want `R-ERR-RETRY-3: .* helper.NewMetadata`
	outguard.Keyed(ctx, a.api, helper.NewMetadata(order).Order, sendNothing)
}

func (a *Adapter) ChooseSystem(ctx context.Context, name string) {
	outguard.Keyed(ctx, a.providers[name].sys, name, sendNothing) // want `R-RES-OAS-X2: a System is looked up`
	api := a.api
	if strings.EqualFold(name, "eu") { // want `R-RES-OAS-X2: a System is chosen`
		api = a.euAPI
	}
	outguard.Read(ctx, api, func(ctx outguard.ReadContext) (any, error) { return api.GetCharge(ctx, "1") })
}

type Receipt struct{ Raw any }

func newReceipt(c *bankapi.Charge) Receipt {
	return Receipt{Raw: c} // want `R-RES-OAS-X3: Raw exposes`
}
