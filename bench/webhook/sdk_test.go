package webhook

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stripe/stripe-go/v85"
	stripewebhook "github.com/stripe/stripe-go/v85/webhook"

	"github.com/outguard-dev/outguard/bench/webhook/internal/stripeapi"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/webhook"
	"github.com/outguard-dev/outguard/wire"
)

const secret, otherSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3", "whsec_ZmVkY2JhOTg3NjU0MzIxMGZlZGNiYTk4"

//go:embed testdata/event.json
var eventTemplate string

// ConstructEvent rejects an event of another API version.
var eventBody = []byte(strings.Replace(eventTemplate, "API_VERSION", stripe.APIVersion, 1))

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sdkSigners sign eventBody with each provider's own library.
var sdkSigners = map[string]func(secret string, now time.Time) http.Header{
	"stripe": func(secret string, now time.Time) http.Header {
		signed := stripewebhook.GenerateTestSignedPayload(&stripewebhook.UnsignedPayload{Payload: eventBody, Secret: secret, Timestamp: now})
		return http.Header{"Stripe-Signature": {signed.Header}}
	},
	"standard-webhooks": func(secret string, now time.Time) http.Header {
		signature := requireValue(requireValue(standardwebhooks.NewWebhook(secret)).Sign("msg_1", now, eventBody))
		return http.Header{"Webhook-Id": {"msg_1"}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature}}
	},
}

func newRequest(url string, header http.Header, body []byte) *http.Request {
	request := requireValue(http.NewRequest(http.MethodPost, url, bytes.NewReader(body)))
	request.Header, request.RequestURI = header, request.URL.RequestURI()
	return request
}

func changeByte(body []byte, index int) []byte {
	changed := bytes.Clone(body)
	changed[index] ^= 1
	return changed
}

func TestSDKSignatures(t *testing.T) {
	for provider, signBody := range sdkSigners {
		verifier := requireValue(webhook.NewVerifier(provider, secret))
		isVerified := func(header http.Header, body []byte) bool {
			_, err := verifier.VerifyRequest(newRequest("/", header, body))
			return err == nil
		}
		header := signBody(secret, time.Now())
		if !isVerified(header, eventBody) {
			t.Errorf("%s: the SDK's signature was rejected", provider)
		}
		if isVerified(signBody(otherSecret, time.Now()), eventBody) || isVerified(signBody(secret, time.Now().Add(-6*time.Minute)), eventBody) {
			t.Errorf("%s: a wrong secret or an old timestamp was accepted", provider)
		}
		for i := range eventBody {
			if isVerified(header, changeByte(eventBody, i)) {
				t.Errorf("%s: a change of byte %d was accepted", provider, i)
			}
		}
	}
}

// captureWebhook returns the request with which the fake provider sends event to a loopback server.
//
//nolint:unparam // the test with the build tag node uses url
func captureWebhook(t *testing.T, provider, secret string, event guardtest.WebhookEvent) (url string, header http.Header, body []byte) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		header, body = r.Header, requireValue(io.ReadAll(r.Body))
	}))
	defer server.Close()
	url = server.URL + "/webhooks?shop=1"
	sender := guardtest.Serve(t).StartWebhooks(guardtest.WebhookConfig{URL: url, Provider: provider, Secret: secret})
	sender.SendEvent(event)
	sender.WaitForDeliveries()
	return
}

func TestSDKsAcceptFakeProvider(t *testing.T) {
	_, header, body := captureWebhook(t, "stripe", secret, guardtest.WebhookEvent{Body: eventBody})
	if _, err := stripewebhook.ConstructEvent(body, header.Get("Stripe-Signature"), secret); err != nil {
		t.Error(err)
	}
	_, header, body = captureWebhook(t, "standard-webhooks", secret, guardtest.WebhookEvent{Type: "paid"})
	if err := requireValue(standardwebhooks.NewWebhook(secret)).Verify(body, header); err != nil {
		t.Error(err)
	}
}

func TestExampleReturnsDomainEvent(t *testing.T) {
	mux, payments := http.NewServeMux(), make(chan PaymentSucceeded, 1)
	if err := RouteWebhooks(mux, secret, func(_ context.Context, p PaymentSucceeded) error { payments <- p; return nil }); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(mux)
	defer server.Close()
	request := newRequest(server.URL+"/webhooks/stripe", sdkSigners["stripe"](secret, time.Now()), eventBody)
	request.RequestURI = ""
	response, err := server.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || len(payments) != 1 {
		t.Fatalf("status %d, %d payments", response.StatusCode, len(payments))
	}
	if actual, expected := <-payments, (PaymentSucceeded{"evt_000000000000000000000001", "pi_000000000000000000000001", "order-1"}); actual != expected {
		t.Errorf("received %+v, expected %+v", actual, expected)
	}
}

// BenchmarkStripeEvent measures from an unread request body to the payment intent's id.
func BenchmarkStripeEvent(b *testing.B) {
	verifier := requireValue(webhook.NewVerifier("stripe", secret))
	constructEvent := func(r *http.Request) stripe.Event {
		return requireValue(stripewebhook.ConstructEvent(requireValue(io.ReadAll(r.Body)), r.Header.Get("Stripe-Signature"), secret))
	}
	for _, variant := range []struct {
		name   string
		readID func(*http.Request) string
	}{
		{"outguard", func(r *http.Request) string {
			event := requireValue(verifier.VerifyRequest(r))[0]
			return requireValue(wire.DecodeEvent[stripeapi.PaymentIntent](event.Body, "data", "object")).ID
		}},
		{"ConstructEvent", func(r *http.Request) string { return constructEvent(r).Data.Object["id"].(string) }},
		{"ConstructEvent+Unmarshal", func(r *http.Request) string {
			var intent stripe.PaymentIntent
			return requireValue(&intent, json.Unmarshal(constructEvent(r).Data.Raw, &intent)).ID
		}},
	} {
		b.Run(variant.name, func(b *testing.B) {
			request := newRequest("/", sdkSigners["stripe"](secret, time.Now()), eventBody)
			b.ReportAllocs()
			for b.Loop() {
				request.Body = io.NopCloser(bytes.NewReader(eventBody))
				if id := variant.readID(request); id != "pi_000000000000000000000001" {
					b.Fatalf("the id is %q", id)
				}
			}
		})
	}
}
