package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
	"github.com/outguard-dev/outguard/webhook"
)

const (
	webhookProvider = "stripe"
	webhookSecret   = "whsec_soak"
	webhookPath     = "/webhooks"
	sendersPerBank  = 8 // a sender delivers one event at a time
)

// ambiguousFaults leave the outcome of a request unknown.
var ambiguousFaults = []fake.Fault{
	fake.ResetBefore, fake.ErrorBefore, fake.Outage, fake.ResetAfter, fake.ErrorAfter,
	fake.StillRunning, fake.Hang, fake.CutBody, fake.Malformed, fake.HTMLPage,
}

// startWebhookProxy returns a loopback server that forwards to the workers' Unix socket.
func startWebhookProxy(c *clients) *httptest.Server {
	return httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: "localhost"}) },
		Transport: c.httpClient.Transport, ErrorLog: log.New(io.Discard, "", 0),
	})
}

// startWebhooks makes the bank send an event for each charge: some twice, reordered, early or never.
func (b *bank) startWebhooks(origin string) error {
	for shard := range sendersPerBank {
		sender, err := b.provider.StartWebhooks(fake.WebhookConfig{
			URL: origin + webhookPath, Provider: webhookProvider, Secret: webhookSecret,
			MaxAttempts: 8, DuplicateRate: 0.1, ReorderRate: 0.1, EarlyRate: 0.05, DropRate: 0.002,
		}, nil)
		if err != nil {
			return err
		}
		b.webhookSenders = append(b.webhookSenders, sender)
		if err := sender.HandleWrite(b.name, func(r fake.Request) []fake.WebhookEvent {
			var cmd command
			if r.Decode(&cmd) != nil || cmd.Order/2%sendersPerBank != shard {
				return nil
			}
			return []fake.WebhookEvent{{Type: "charge.paid", Object: cmd}}
		}); err != nil {
			return err
		}
	}
	return nil
}

// newWebhookHandler defines a worker's inbox, which resolves the order of each event as applied.
func newWebhookHandler(queue *durable.Queue, operations [2]*operation) (http.Handler, error) {
	verifier, err := webhook.NewVerifier(webhookProvider, webhookSecret)
	if err != nil {
		return nil, err
	}
	inbox := durable.DefineInbox(queue, durable.InboxSpec{Name: "banks", HandleEvent: func(ctx context.Context, _ *sql.Tx, event webhook.Event) error {
		var body struct{ Data struct{ Object command } }
		if err := json.Unmarshal(event.Body, &body); err != nil {
			return err
		}
		order := body.Data.Object.Order
		return operations[order%2].ResolveApplied(ctx, strconv.Itoa(order), receipt{Status: "paid"})
	}})
	return webhook.NewHandler(verifier, inbox.StoreEvent), nil
}

// resolutionCounts counts the orders with an unknown outcome, by what resolved them.
type resolutionCounts struct{ webhook, lookup, retry, unresolved int }

// addOrder counts an order for which a client was told Unknown, if a kill or a fault had put a request in doubt.
func (counts *resolutionCounts) addOrder(order int, row *store.Row, banks []*bank) {
	history := fmt.Sprint(row.History)
	switch {
	case !strings.Contains(history, "no response was recorded") && !slices.ContainsFunc(banks, func(b *bank) bool { return b.hasAmbiguousFault(order) }):
	case !row.State.IsTerminal():
		counts.unresolved++
	case strings.Contains(history, "resolved as applied"):
		counts.webhook++
	case strings.Contains(history, "lookup"):
		counts.lookup++
	default:
		counts.retry++
	}
}

// auditWebhooks requires that 99% of the unknown outcomes are resolved, and that every event was handled.
func auditWebhooks(ctx context.Context, eventStore *store.Store, counts resolutionCounts) error {
	resolvedCount := counts.webhook + counts.lookup + counts.retry
	resolvedPercent := 100 * float64(resolvedCount) / float64(resolvedCount+counts.unresolved)
	fmt.Printf("unknown_outcomes=%d resolved=%.2f%% by_webhook=%d by_lookup=%d by_retry=%d\n",
		resolvedCount+counts.unresolved, resolvedPercent, counts.webhook, counts.lookup, counts.retry)
	if handled, err := eventStore.ListEvents(ctx, store.EventFilter{State: store.Handled, Limit: 1}); len(handled) == 0 {
		return errors.Join(errors.New("no webhook event was handled"), err)
	}
	switch events, err := eventStore.ListEvents(ctx, store.EventFilter{Limit: 1}); {
	case err != nil:
		return err
	case len(events) > 0:
		return fmt.Errorf("event %s is %s: %s", events[0].ID, events[0].State, events[0].Note)
	case resolvedPercent < 99:
		return fmt.Errorf("%d unknown outcomes are unresolved; expected at most 1%%", counts.unresolved)
	}
	return nil
}
