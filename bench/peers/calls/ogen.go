package main

import (
	"bytes"
	"context"
	"net/http"

	ogenhttp "github.com/ogen-go/ogen/http"

	"github.com/outguard-dev/outguard/bench/peers/calls/internal/ogen"
)

func newOgenClient[T any](prepareBody func([]byte) (T, error), callAPI func(context.Context, *ogen.Client, *T) (int, error)) client {
	return func(url string, payload []byte) (call, error) {
		body, err := prepareBody(payload)
		if err != nil {
			return nil, err
		}
		api, err := ogen.NewClient(url, ogen.WithClient(&http.Client{Transport: &http.Transport{}}))
		return func(ctx context.Context) (int, error) { return callAPI(ctx, api, &body) }, err
	}
}

func newOgenReadClient(read func(context.Context, *ogen.Client) (int, error)) client {
	return newOgenClient(keepBytes, func(ctx context.Context, api *ogen.Client, _ *[]byte) (int, error) { return read(ctx, api) })
}

var (
	ogenList = newOgenReadClient(func(ctx context.Context, api *ogen.Client) (int, error) {
		page, err := api.ListOrders(ctx)
		if err != nil {
			return 0, err
		}
		return len(page.Data), nil
	})
	ogenMethods = newOgenReadClient(func(ctx context.Context, api *ogen.Client) (int, error) {
		methods, err := api.ListMethods(ctx)
		return countItems(methods, func(m *ogen.Method) bool { return m.Type == ogen.CardMethod }), err
	})
	ogenPayees = newOgenReadClient(func(ctx context.Context, api *ogen.Client) (int, error) {
		payees, err := api.ListPayees(ctx)
		return countItems(payees, func(p *ogen.Payee) bool { return p.Type == ogen.PersonPayee }), err
	})
	// Ogen reconnects at the end of a stream, so both clients stop at the last event.
	ogenWatch = newOgenReadClient(func(ctx context.Context, api *ogen.Client) (int, error) {
		stream, err := api.WatchOrders(ctx)
		if err != nil {
			return 0, err
		}
		defer stream.Close()
		for n := range eventCount {
			if _, err := stream.Next(ctx); err != nil {
				return n, err
			}
		}
		return eventCount, nil
	})

	ogenImport = newOgenClient(decodeJSON[ogen.Page], func(ctx context.Context, api *ogen.Client, page *ogen.Page) (int, error) {
		return 0, api.ImportOrders(ctx, page)
	})
	ogenCharge = newOgenClient(decodeJSON[ogen.ChargeForm], func(ctx context.Context, api *ogen.Client, form *ogen.ChargeForm) (int, error) {
		return 0, api.Charge(ctx, form)
	})
	ogenUpload = newOgenClient(keepBytes, func(ctx context.Context, api *ogen.Client, file *[]byte) (int, error) {
		return 0, api.Upload(ctx, &ogen.EvidenceMultipart{Purpose: "dispute", File: ogenhttp.MultipartFile{Name: "receipt.pdf", File: bytes.NewReader(*file)}})
	})
)
