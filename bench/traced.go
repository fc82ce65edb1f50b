package main

import (
	"context"
	"net/http"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/outguard-dev/outguard"
)

// newSDK records every span and metric, and exports none. It does not set the global
// providers, so the other rows still run without an SDK.
func newSDK() outguard.Telemetry {
	return outguard.Telemetry{
		TracerProvider: trace.NewTracerProvider(),
		MeterProvider:  metric.NewMeterProvider(metric.WithReader(metric.NewManualReader())),
		Propagator:     propagation.TraceContext{},
	}
}

// wrapWithOtelhttp runs send under a parent span, as a verb does, on an instrumented client.
func wrapWithOtelhttp(base http.RoundTripper, send func(context.Context, *http.Client) error) operation {
	sdk := newSDK()
	tracer := sdk.TracerProvider.Tracer("bench")
	client := &http.Client{Transport: otelhttp.NewTransport(base, otelhttp.WithTracerProvider(sdk.TracerProvider),
		otelhttp.WithMeterProvider(sdk.MeterProvider), otelhttp.WithPropagators(sdk.Propagator))}
	return func(ctx context.Context) error {
		ctx, span := tracer.Start(ctx, "call")
		defer span.End()
		return send(ctx, client)
	}
}

func setUpEmptyTracedCall(context.Context) (operation, error) { return newEmptyCall(newSDK()) }

type stubTransport struct{}

func (stubTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func setUpEmptyOtelhttpCall(context.Context) (operation, error) {
	req, err := http.NewRequest(http.MethodGet, "http://127.0.0.1/", nil)
	return wrapWithOtelhttp(stubTransport{}, func(ctx context.Context, client *http.Client) error {
		resp, err := client.Transport.RoundTrip(req.WithContext(ctx))
		if err != nil {
			return err
		}
		return resp.Body.Close()
	}), err
}

func setUpTracedPost(ctx context.Context) (operation, error) { return newGuardedPost(ctx, newSDK()) }

func setUpOtelhttpPost(ctx context.Context) (operation, error) {
	url := startProvider(ctx)
	return wrapWithOtelhttp(&http.Transport{}, func(ctx context.Context, client *http.Client) error {
		return checkPayment(postOrder(ctx, client, url))
	}), nil
}
