package unguarded

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/outguard-dev/outguard"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/helper"
)

type client = http.Client

type Adapter struct {
	*http.Client
	sys            *outguard.System
	api            *bankapi.Client
	separateClient *client
	sdk            *helper.SDK
}

func New(sys *outguard.System) *Adapter {
	return &Adapter{Client: sys.HTTPClient(), sys: sys, separateClient: &client{Timeout: time.Second}, sdk: &helper.SDK{HTTP: sys.HTTPClient()}}
}

func (a *Adapter) SendOutsideVerb(ctx context.Context, req *http.Request) {
	http.Get("/")          // want `R-RES-OAS-1: http.Get accesses the network without`
	net.Dial("tcp", ":1")  // want `R-RES-OAS-1: net.Dial accesses`
	helper.PingURL("/")    // want `R-RES-OAS-1: helper.PingURL accesses .* using http.Get`
	a.Do(req)              // want `R-RES-OAS-1: Client.Do sends a request outside any verb`
	a.sdk.Call(ctx)        // want `R-RES-OAS-1: SDK.Call sends a request outside any verb`
	func() { a.Do(req) }() // want `R-RES-OAS-1: .* outside any verb`
	post := http.Post
	post("/", "", nil) // want `R-RES-OAS-1: http.Post accesses`
	fetchResponse[int](a, req)
}

func fetchResponse[T any](a *Adapter, req *http.Request) {
	a.Do(req) // want `R-RES-OAS-1: .* outside any verb`
}

func (a *Adapter) SendInsideVerb(ctx context.Context) {
	outguard.Read(ctx, a.sys, func(ctx outguard.ReadContext) (int, error) {
		req, _ := http.NewRequestWithContext(ctx, "GET", "/", nil)
		a.separateClient.Do(req)   // want `R-RES-OAS-1: .* using a separate HTTP client`
		http.DefaultClient.Do(req) // want `R-RES-OAS-1: .* without the adapter's System`
		a.Do(req)
		a.sendRequest(req)
		(&http.Client{Transport: a.sys.HTTPClient().Transport}).Do(req)
		return 0, a.sdk.Call(ctx)
	})
}

func (a *Adapter) sendRequest(req *http.Request) { a.sys.HTTPClient().Do(req) }

func (a *Adapter) PassInvalidContexts(ctx context.Context) {
	a.api.CreateRefund(ctx.(outguard.OnceContext), "1") // want `R-RES-OAS-1: .* a type assertion`
	a.api.GetCharge(nil, "1")                           // want `R-RES-OAS-1: .* receives nil`
	var savedCtx outguard.ReadContext
	outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (int, error) {
		savedCtx = ctx
		return 0, nil
	})
	a.api.GetCharge(savedCtx, "1") // want `R-RES-OAS-1: .* a finished verb`
}

func (a *Adapter) UseExemptions() {
	http.Get("/") //outguard:ignore R-RES-OAS-1 the probe must not count in the breaker
	http.Get("/") // want `R-RES-OAS-1`
	//outguard:ignore R-RES-OAS-1 the probe must not count in the breaker
	http.Get("/")
	//outguard:ignore R-RES-OAS-4 another rule
	http.Get("/") // want `R-RES-OAS-1`
	http.Get("/") //outguard:ignore R-RES-OAS-1 // want `R-RES-OAS-1: http` `EXEMPTION: the exemption gives no reason`
	//outguard:ignore R-RES-1 a typo // want `EXEMPTION: .* is not a rule ID`
}

func (a *Adapter) SendWithOuterContext(outer context.Context) {
	early, _ := http.NewRequestWithContext(outer, "GET", "/", nil)
	outguard.Read(outer, a.sys, func(ctx outguard.ReadContext) (int, error) {
		a.Do(early) // want `R-RES-OAS-1: Client.Do sends a request whose context is not derived`
		a.Do(early.Clone(ctx))
		plain, _ := http.NewRequest("GET", "/", nil)
		a.Do(plain) // want `whose context is not derived`
		a.Do(plain.WithContext(ctx))
		return 0, nil
	})
}

func (a *Adapter) ReassignRequest(ctx context.Context) {
	req, _ := http.NewRequest("GET", "/", nil)
	outguard.Read(ctx, a.sys, func(ctx outguard.ReadContext) (int, error) {
		req = req.WithContext(ctx)
		a.Do(req)
		return 0, nil
	})
}
