package main

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/adaptivelimiter"
	"github.com/failsafe-go/failsafe-go/adaptivethrottler"
	"github.com/failsafe-go/failsafe-go/failsafehttp"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/bench/internal/peer"
)

type callFunc func(context.Context) error

// client builds the replicas of one library. None of them shares state with another.
type client struct {
	name       string
	newReplica func(url string, dial dialFunc) (call callFunc, closeClient func(), err error)
}

var clients = []client{
	{"Outguard", newOutguardReplica},
	{"failsafe-go, adaptive", adaptPeer(func(transport http.RoundTripper) http.RoundTripper {
		return failsafehttp.NewRoundTripper(transport, newAdaptivePolicies()...)
	})},
	{"failsafe-go, adaptive, retries", adaptPeer(func(transport http.RoundTripper) http.RoundTripper {
		retry := failsafehttp.NewRetryPolicyBuilder().WithBackoff(200*time.Millisecond, 5*time.Second).Build()
		return failsafehttp.NewRoundTripper(transport, append([]failsafe.Policy[*http.Response]{retry}, newAdaptivePolicies()...)...)
	})},
	{"go-retryablehttp", adaptPeer(func(transport http.RoundTripper) http.RoundTripper {
		client := retryablehttp.NewClient()
		client.HTTPClient.Transport, client.Logger = transport, nil
		return &retryablehttp.RoundTripper{Client: client}
	})},
}

// newAdaptivePolicies returns failsafe-go's throttler and concurrency limiter with their
// defaults. The throttler counts a 429 as a failure.
//
//nolint:bodyclose // these are policies, not responses
func newAdaptivePolicies() []failsafe.Policy[*http.Response] {
	return []failsafe.Policy[*http.Response]{
		adaptivethrottler.NewBuilder[*http.Response]().HandleIf(func(resp *http.Response, _ error) bool {
			return resp != nil && resp.StatusCode == http.StatusTooManyRequests
		}).Build(),
		adaptivelimiter.NewWithDefaults[*http.Response](),
	}
}

func adaptPeer(wrapTransport func(http.RoundTripper) http.RoundTripper) func(string, dialFunc) (callFunc, func(), error) {
	return func(url string, dial dialFunc) (callFunc, func(), error) {
		transport := &http.Transport{DialContext: dial, MaxIdleConnsPerHost: peer.MaxConcurrent}
		client := &http.Client{Transport: wrapTransport(transport)}
		return func(ctx context.Context) error { return sendRequest(ctx, client, url) }, transport.CloseIdleConnections, nil
	}
}

func newOutguardReplica(url string, dial dialFunc) (callFunc, func(), error) {
	system, err := outguard.NewSystem("provider", outguard.Config{Defaults: outguard.Settings{Dial: dial}})
	if err != nil {
		return nil, nil, err
	}
	client := system.HTTPClient()
	return func(ctx context.Context) error {
		_, err := outguard.Read(ctx, system, func(ctx outguard.ReadContext) (bool, error) { return true, sendRequest(ctx, client, url) })
		return err
	}, system.Close, nil
}

func sendRequest(ctx context.Context, client *http.Client, url string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/orders", nil)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	return nil
}
