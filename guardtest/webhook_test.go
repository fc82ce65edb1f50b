package guardtest_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
	"github.com/outguard-dev/outguard/webhook"
)

const webhookSecret = "00112233445566778899aabbccddeeff" // valid as text, as hex and as base64

// eventReceiver is a loopback endpoint that records the events that it verifies.
type eventReceiver struct {
	url string

	mu           sync.Mutex
	events       []webhook.Event
	failureCount int // the number of requests that are still to fail
}

func startServer(t *testing.T, handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/webhooks"
}

func startReceiver(t *testing.T, provider string) *eventReceiver {
	verifier, err := webhook.NewVerifier(provider, webhookSecret)
	if err != nil {
		t.Fatal(err)
	}
	r := &eventReceiver{}
	r.url = startServer(t, webhook.NewHandler(verifier, func(_ context.Context, event webhook.Event) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.failureCount--; r.failureCount >= 0 {
			return errors.New("the database is unavailable")
		}
		r.events = append(r.events, event)
		return nil
	}))
	return r
}

func (r *eventReceiver) listEvents() []webhook.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

func TestWebhookFollowsLostResponse(t *testing.T) {
	receiver := startReceiver(t, "stripe")
	p, adapter := serveAdapter(t)
	p.Reply("createCharge", bankapi.Charge{ID: "ch_1", Amount: 1999, State: bankapi.ChargeStatePaid})

	sender := p.StartWebhooks(guardtest.WebhookConfig{URL: receiver.url, Provider: "stripe", Secret: webhookSecret, DuplicateRate: 1})
	sender.SendAfterWrite("createCharge", "charge.succeeded")
	p.Inject(guardtest.Rule{Fault: guardtest.ResetAfter, Operation: "createCharge"})

	_, err := adapter.Pay(t.Context(), PayCommand{Key: "order-1", Amount: 1999})
	deliveries := sender.WaitForDeliveries()

	// Every retry repeats the key, so there is one write and one event, which is delivered twice.
	events := receiver.listEvents()
	if err == nil || fault.OutcomeOf(err) != fault.Unknown || len(p.Ledger()) != 1 || len(deliveries) != 2 || len(events) != 2 || events[0].ID != events[1].ID {
		t.Fatalf("error %v, ledger %v, deliveries %v, events %s", err, p.Ledger(), deliveries, events)
	}
	for _, expected := range []string{`"data":{"object":{`, `"id":"ch_1"`, `"request":{"idempotency_key":"order-1"}`} {
		if !strings.Contains(string(events[0].Body), expected) {
			t.Errorf("%s lacks %s", events[0].Body, expected)
		}
	}
}

func TestWebhookFaults(t *testing.T) {
	for _, test := range []struct {
		name                 string
		config               guardtest.WebhookConfig
		failureCount         int
		expected             string
		isDeliveredInRequest bool
	}{
		{name: "none", expected: "a b c"},
		{name: "duplicate", config: guardtest.WebhookConfig{DuplicateRate: 1}, expected: "a a b b c c"},
		{name: "reorder", config: guardtest.WebhookConfig{ReorderRate: 1}, expected: "b a c"},
		{name: "reorder and duplicate", config: guardtest.WebhookConfig{ReorderRate: 1, DuplicateRate: 1}, expected: "b a a b c c"},
		{name: "early", config: guardtest.WebhookConfig{EarlyRate: 1, Delay: 1 << 50}, expected: "a b c", isDeliveredInRequest: true},
		{name: "drop", config: guardtest.WebhookConfig{DropRate: 1}},
		{name: "one attempt", config: guardtest.WebhookConfig{MaxAttempts: 1}, failureCount: 1, expected: "b c"},
	} {
		t.Run(test.name, func(t *testing.T) {
			receiver := startReceiver(t, "standard-webhooks")
			receiver.failureCount = test.failureCount
			p, adapter := serveAdapter(t)
			test.config.URL, test.config.Provider, test.config.Secret = receiver.url, "standard-webhooks", webhookSecret
			sender := p.StartWebhooks(test.config)
			sender.SendAfterWrite("createCharge", "a", "b", "c")
			p.Reply("createCharge", bankapi.Charge{ID: "ch_1", State: bankapi.ChargeStatePaid})
			if _, err := adapter.Pay(t.Context(), PayCommand{Key: "order-1", Amount: 1}); err != nil {
				t.Fatal(err)
			}
			if !test.isDeliveredInRequest {
				sender.WaitForDeliveries()
			}
			var eventTypes []string
			for _, event := range receiver.listEvents() {
				eventTypes = append(eventTypes, event.Type)
			}
			if actual := strings.Join(eventTypes, " "); actual != test.expected {
				t.Errorf("received %q, expected %q", actual, test.expected)
			}
		})
	}
}

func TestEverySchemeVerifiesAfterRedelivery(t *testing.T) {
	for _, provider := range []string{"adyen", "adyen-header", "github", "mollie", "square", "standard-webhooks", "stripe"} {
		t.Run(provider, func(t *testing.T) {
			receiver := startReceiver(t, provider)
			receiver.failureCount = 1
			sender := guardtest.Serve(t).StartWebhooks(guardtest.WebhookConfig{URL: receiver.url, Provider: provider, Secret: webhookSecret})
			sender.SendEvent(guardtest.WebhookEvent{Type: "paid", Object: []byte(`{"pspReference":"P1","amount":{"value":9007199254740993}}`)})
			deliveries, events := sender.WaitForDeliveries(), receiver.listEvents()
			if len(deliveries) != 2 || deliveries[0].Status != 500 || len(events) != 1 || events[0].Type != "paid" || !strings.Contains(string(events[0].Body), "9007199254740993") {
				t.Errorf("deliveries %v, events %s", deliveries, events)
			}
		})
	}
}

func TestHintsAreSent(t *testing.T) {
	for provider, test := range map[string][2]string{
		"yookassa": {"payment.succeeded", "{tr_1 payment}"}, "paypal": {"PAYMENT.CAPTURE.COMPLETED", "{tr_1 capture}"}, "mollie-classic": {"", "{tr_1 tr}"},
	} {
		hints := make(chan webhook.Hint, 1)
		handler, err := webhook.NewHintHandler(provider, func(_ context.Context, hint webhook.Hint) error { hints <- hint; return nil })
		if err != nil {
			t.Fatal(err)
		}
		sender := guardtest.Serve(t).StartWebhooks(guardtest.WebhookConfig{URL: startServer(t, handler), Provider: provider})
		sender.SendEvent(guardtest.WebhookEvent{Type: test[0], Object: bankapi.Charge{ID: "tr_1"}})
		if deliveries := sender.WaitForDeliveries(); len(hints) != 1 || fmt.Sprint(<-hints) != test[1] {
			t.Errorf("%s: deliveries %v, expected the hint %s", provider, deliveries, test[1])
		}
	}
}

func TestWebhookRedirectIsNotFollowed(t *testing.T) {
	receiver := startReceiver(t, "stripe")
	url := startServer(t, http.RedirectHandler(receiver.url, http.StatusTemporaryRedirect))
	sender := guardtest.Serve(t).StartWebhooks(guardtest.WebhookConfig{URL: url, Provider: "stripe", Secret: webhookSecret, MaxAttempts: 1})
	sender.SendEvent(guardtest.WebhookEvent{Type: "paid"})
	if deliveries := sender.WaitForDeliveries(); len(deliveries) != 1 || deliveries[0].Status != 307 || len(receiver.listEvents()) != 0 {
		t.Errorf("deliveries %v, events %s", deliveries, receiver.listEvents())
	}
}
