package main

import (
	"bytes"
	"context"
	"errors"
	"mime/multipart"
	"net/http"

	"github.com/outguard-dev/outguard/bench/internal/peer"
	"github.com/outguard-dev/outguard/bench/peers/calls/internal/oapi"
)

// newOapiClient applies the policies to the whole call, so that no body is copied for a retry.
func newOapiClient[T any](prepareBody func([]byte) (T, error), callAPI func(context.Context, *oapi.ClientWithResponses, T) (int, error)) client {
	return func(url string, payload []byte) (call, error) {
		body, err := prepareBody(payload)
		if err != nil {
			return nil, err
		}
		api, err := oapi.NewClientWithResponses(url, oapi.WithHTTPClient(&http.Client{Transport: &http.Transport{}}))
		return peer.WrapWithFailsafe(func(ctx context.Context) (int, error) { return callAPI(ctx, api, body) }), err
	}
}

func checkNoContent(response interface{ StatusCode() int }, err error) (int, error) {
	if err == nil && response.StatusCode() != http.StatusNoContent {
		err = errors.New(http.StatusText(response.StatusCode()))
	}
	return 0, err
}

var (
	oapiList = newOapiClient(keepBytes, func(ctx context.Context, api *oapi.ClientWithResponses, _ []byte) (int, error) {
		response, err := api.ListOrdersWithResponse(ctx)
		if err != nil || response.JSON200 == nil {
			return 0, err
		}
		return len(response.JSON200.Data), nil
	})
	oapiMethods = newOapiClient(keepBytes, func(ctx context.Context, api *oapi.ClientWithResponses, _ []byte) (int, error) {
		response, err := api.ListMethodsWithResponse(ctx)
		if err != nil || response.JSON200 == nil {
			return 0, err
		}
		return countItems(*response.JSON200, func(m *oapi.Method) bool {
			variant, _ := m.ValueByDiscriminator() // an error makes the item count wrong, which fails the benchmark
			_, isCard := variant.(oapi.Card)
			return isCard
		}), nil
	})

	oapiImport = newOapiClient(decodeJSON[oapi.Page], func(ctx context.Context, api *oapi.ClientWithResponses, page oapi.Page) (int, error) {
		return checkNoContent(api.ImportOrdersWithResponse(ctx, page))
	})
	oapiCharge = newOapiClient(decodeJSON[oapi.ChargeForm], func(ctx context.Context, api *oapi.ClientWithResponses, form oapi.ChargeForm) (int, error) {
		return checkNoContent(api.ChargeWithFormdataBodyWithResponse(ctx, form))
	})
	// With oapi-codegen, the caller encodes a multipart body.
	oapiUpload = newOapiClient(keepBytes, func(ctx context.Context, api *oapi.ClientWithResponses, file []byte) (int, error) {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		_ = form.WriteField("purpose", "dispute") // writing to a bytes.Buffer never fails
		part, _ := form.CreateFormFile("file", "receipt.pdf")
		_, _ = part.Write(file)
		_ = form.Close()
		return checkNoContent(api.UploadWithBodyWithResponse(ctx, form.FormDataContentType(), &body))
	})
)
