//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/bench/internal/payapi"
)

type order struct {
	Reference string
	Amount    int64
}

func (order) Kind() string { return "order" }

func newOrder(n int) order { return order{fmt.Sprint("order-", n), 1999} }

// bank is a loopback provider, and the adapter for it.
type bank struct {
	server *httptest.Server
	api    *payapi.Client

	mu           sync.Mutex
	requestCount int
	perSecond    map[int64]int
}

func openBank(limit outguard.RateLimitSettings) (b *bank, err error) {
	b = &bank{perSecond: map[int64]int{}}
	b.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		b.mu.Lock()
		b.requestCount++
		b.perSecond[time.Now().Unix()]++
		b.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"id":"pay_0001","status":"captured","amount":1999}`)
	}))
	b.api, err = payapi.New(outguard.Config{Defaults: outguard.Settings{BaseURL: b.server.URL, RateLimit: limit}}, payapi.Credentials{})
	return b, err
}

func (b *bank) closeServer() {
	b.api.System().Close()
	b.server.Close()
}

func (b *bank) sendPayment(ctx context.Context, o order) (*payapi.Payment, error) {
	req := payapi.Order{Reference: o.Reference, Amount: o.Amount, Currency: "EUR"}
	return outguard.Keyed(ctx, b.api, o.Reference, func(ctx outguard.KeyedContext) (*payapi.Payment, error) {
		return b.api.CreatePayment(ctx, req)
	})
}

func (b *bank) getRequestCount() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.requestCount
}

func (b *bank) checkRequestCount(n int) error {
	if actual := b.getRequestCount(); actual != n {
		return fmt.Errorf("the provider received %d requests for %d writes", actual, n)
	}
	return nil
}
