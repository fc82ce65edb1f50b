package webhook_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outguard-dev/outguard/webhook"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

// sendRequest serves one request with handler on loopback, and returns after the handler has.
func sendRequest(t *testing.T, handler http.Handler, method string, body io.Reader) (status int, responseBody string) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	response, err := server.Client().Do(requireValue(http.NewRequestWithContext(t.Context(), method, server.URL, body)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(requireValue(io.ReadAll(response.Body)))
}

func TestHandlerAcknowledgesOnlyAfterSuccess(t *testing.T) {
	scheme := requireValue(webhook.FindScheme("adyen"))
	scheme.MaxBodySize = 1000
	valid, failing := formatAdyenItem("valid", "true"), formatAdyenItem("failing", "true")
	for _, test := range []struct {
		name, method       string
		body               io.Reader
		status, eventCount int
	}{
		{"valid", http.MethodPost, strings.NewReader(formatAdyenBatch(valid, valid)), 200, 2},
		{"function fails", http.MethodPost, strings.NewReader(formatAdyenBatch(failing, valid)), 500, 2},
		{"changed item", http.MethodPost, strings.NewReader(formatAdyenBatch(valid, strings.Replace(valid, "EUR", "USD", 1))), 400, 0},
		{"empty body", http.MethodPost, nil, 400, 0},
		{"declared length above limit", http.MethodPost, strings.NewReader(formatAdyenBatch(valid, valid, valid, valid)), 413, 0},
		{"chunked body above limit", http.MethodPost, io.MultiReader(strings.NewReader(formatAdyenBatch(valid, valid, valid, valid))), 413, 0},
		{"GET", http.MethodGet, strings.NewReader(formatAdyenBatch(valid)), 405, 0},
	} {
		eventCount := 0
		handler := webhook.NewHandler(requireValue(webhook.NewSchemeVerifier(scheme, secret)), func(_ context.Context, event webhook.Event) error {
			if eventCount++; strings.HasPrefix(event.ID, "failing") {
				return errors.New("private detail")
			}
			return nil
		})
		status, body := sendRequest(t, handler, test.method, test.body)
		if status != test.status || eventCount != test.eventCount || (body == "[accepted]") != (status == 200) || strings.Contains(body, "private") {
			t.Errorf("%s: status %d, body %q, %d events; expected status %d, %d events", test.name, status, body, eventCount, test.status, test.eventCount)
		}
	}
}

func TestHintHandler(t *testing.T) {
	for _, test := range []struct {
		provider, body string
		status         int
		expected       webhook.Hint
	}{
		{"yookassa", `{"event":"payment.succeeded","object":{"id":"22d6-000f","status":"succeeded"}}`, 200, webhook.Hint{ObjectID: "22d6-000f", ObjectType: "payment"}},
		{"paypal", `{"id":"WH-1","resource_type":"checkout-order","resource":{"id":"5O19"}}`, 200, webhook.Hint{ObjectID: "5O19", ObjectType: "checkout-order"}},
		{"paypal", `{"resource_type":"../x","resource":{"id":"5O19"}}`, 200, webhook.Hint{ObjectID: "5O19"}},
		{"mollie-classic", `id=tr_d0b0`, 200, webhook.Hint{ObjectID: "tr_d0b0", ObjectType: "tr"}},
		{"mollie-classic", `id=tr_failing`, 500, webhook.Hint{ObjectID: "tr_failing", ObjectType: "tr"}},
		{"mollie-classic", `id=../refunds`, 400, webhook.Hint{}},
		{"mollie-classic", `id=tr_1%0A`, 400, webhook.Hint{}},
		{"paypal", `{"resource":{"id":"https://shop.example/"}}`, 400, webhook.Hint{}},
		{"yookassa", `{"object":{}}`, 400, webhook.Hint{}},
	} {
		var actual webhook.Hint
		handler := requireValue(webhook.NewHintHandler(test.provider, func(_ context.Context, hint webhook.Hint) error {
			if actual = hint; hint.ObjectID == "tr_failing" {
				return errors.New("the read failed")
			}
			return nil
		}))
		status, _ := sendRequest(t, handler, http.MethodPost, strings.NewReader(test.body))
		if diff := cmp.Diff(test.expected, actual); status != test.status || diff != "" {
			t.Errorf("%s: status %d, expected %d\n%s", test.body, status, test.status, diff)
		}
	}
	if _, err := webhook.NewHintHandler("stripe", func(context.Context, webhook.Hint) error { return nil }); err == nil {
		t.Error("NewHintHandler accepted a provider that signs its webhooks")
	}
}
