package main

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/bench/peers/calls/internal/shopapi"
	"github.com/outguard-dev/outguard/wire"
)

func newShopClient(url string) (*shopapi.Client, error) {
	return shopapi.New(outguard.Config{Defaults: outguard.Settings{BaseURL: url}}, shopapi.Credentials{})
}

func newOutguardReadClient(read func(outguard.ReadContext, *shopapi.Client) (int, error)) client {
	return func(url string, _ []byte) (call, error) {
		api, err := newShopClient(url)
		return func(ctx context.Context) (int, error) {
			return outguard.Read(ctx, api, func(ctx outguard.ReadContext) (int, error) { return read(ctx, api) })
		}, err
	}
}

func newOutguardWriteClient[T any](prepareBody func([]byte) (T, error), write func(*shopapi.Client, outguard.OnceContext, T) error) client {
	return func(url string, payload []byte) (call, error) {
		body, err := prepareBody(payload)
		if err != nil {
			return nil, err
		}
		api, err := newShopClient(url)
		return func(ctx context.Context) (int, error) {
			return outguard.Once(ctx, api, func(ctx outguard.OnceContext) (int, error) { return 0, write(api, ctx, body) })
		}, err
	}
}

func decodeJSON[T any](payload []byte) (body T, err error) {
	err = json.Unmarshal(payload, &body)
	return body, err
}

func keepBytes(payload []byte) ([]byte, error) { return payload, nil }

var (
	outguardList = newOutguardReadClient(func(ctx outguard.ReadContext, api *shopapi.Client) (int, error) {
		page, err := api.ListOrders(ctx)
		if err != nil {
			return 0, err
		}
		return len(page.Data), nil
	})
	outguardMethods = newOutguardReadClient(func(ctx outguard.ReadContext, api *shopapi.Client) (int, error) {
		methods, err := api.ListMethods(ctx)
		return countItems(methods, func(m *shopapi.Method) bool { return m.Card != nil }), err
	})
	outguardPayees = newOutguardReadClient(func(ctx outguard.ReadContext, api *shopapi.Client) (int, error) {
		payees, err := api.ListPayees(ctx)
		return countItems(payees, func(p *shopapi.Payee) bool { return p.Person != nil }), err
	})
	outguardWatch = newOutguardReadClient(func(ctx outguard.ReadContext, api *shopapi.Client) (n int, err error) {
		stream, err := api.WatchOrders(ctx)
		if err != nil {
			return 0, err
		}
		for _, err := range stream {
			if n++; err != nil || n == eventCount {
				return n, err
			}
		}
		return n, nil
	})

	outguardImport = newOutguardWriteClient(decodeJSON[shopapi.Page], (*shopapi.Client).ImportOrders)
	outguardCharge = newOutguardWriteClient(decodeJSON[shopapi.ChargeForm], (*shopapi.Client).Charge)
	outguardUpload = newOutguardWriteClient(keepBytes, func(api *shopapi.Client, ctx outguard.OnceContext, file []byte) error {
		return api.Upload(ctx, shopapi.Evidence{Purpose: "dispute", File: wire.File{Name: "receipt.pdf", Content: bytes.NewReader(file)}})
	})
)
