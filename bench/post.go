package main

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/bench/internal/payapi"
)

const orderKey = "7c9e6679-7425-40de-944b-e07fc1f90ae7"

var order = payapi.Order{Reference: "order-1001", Amount: 1999, Currency: "EUR"}

// startProvider starts a loopback provider. It runs in this process, so its time and
// allocations are included in the measurements of both implementations.
func startProvider(ctx context.Context) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n, _ := io.Copy(io.Discard, r.Body); n == 0 || r.Header.Get("Idempotency-Key") != orderKey {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"id":"pay_0001","status":"captured","amount":1999}`)
	}))
	context.AfterFunc(ctx, server.Close)
	return server.URL
}

func checkPayment(payment *payapi.Payment, err error) error {
	if err == nil && payment.Amount != order.Amount {
		return errors.New("the payment amount differs from the order amount")
	}
	return err
}

// postOrder is the handwritten equivalent of the generated method.
func postOrder(ctx context.Context, client *http.Client, url string) (*payapi.Payment, error) {
	body, err := json.Marshal(&order)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/payments", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("Idempotency-Key", orderKey)
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, errors.New(resp.Status)
	}
	if body, err = io.ReadAll(resp.Body); err != nil {
		return nil, err
	}
	payment := new(payapi.Payment)
	return payment, json.Unmarshal(body, payment)
}

// setUpPlainPost applies no policy, not even a timeout.
func setUpPlainPost(ctx context.Context) (operation, error) {
	url, client := startProvider(ctx), &http.Client{Transport: &http.Transport{}}
	return func(ctx context.Context) error { return checkPayment(postOrder(ctx, client, url)) }, nil
}

func setUpHTTPClientPost(ctx context.Context) (operation, error) {
	return newGuardedPost(ctx, outguard.Telemetry{})
}

func newGuardedPost(ctx context.Context, telemetry outguard.Telemetry) (operation, error) {
	sys, err := outguard.NewSystem("payments", outguard.Config{Telemetry: telemetry, Defaults: outguard.Settings{
		Idempotency: outguard.Idempotency{Header: "Idempotency-Key"},
	}})
	if err != nil {
		return nil, err
	}
	url, client := startProvider(ctx), sys.HTTPClient()
	return func(ctx context.Context) error {
		return checkPayment(outguard.Keyed(ctx, sys, orderKey, func(ctx outguard.KeyedContext) (*payapi.Payment, error) {
			return postOrder(ctx, client, url)
		}))
	}, nil
}

func setUpGeneratedPost(ctx context.Context) (operation, error) {
	api, err := payapi.New(outguard.Config{Defaults: outguard.Settings{BaseURL: startProvider(ctx)}}, payapi.Credentials{})
	return func(ctx context.Context) error {
		return checkPayment(outguard.Keyed(ctx, api, orderKey, func(ctx outguard.KeyedContext) (*payapi.Payment, error) {
			return api.CreatePayment(ctx, order)
		}))
	}, err
}
