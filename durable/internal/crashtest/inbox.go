package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
	"github.com/outguard-dev/outguard/webhook"
)

const (
	webhookProvider = "stripe"
	webhookSecret   = "whsec_crash"
	// A worker prints these lines at the start and the end of each HandleEvent.
	handlerStarted, handlerEnded = "handler-started", "handler-ended"
)

// webhookSource sends an event for each payment that the bank applies, to a
// loopback listener that all workers share.
type webhookSource struct {
	listener *os.File
	sender   *fake.WebhookSender

	mu           sync.Mutex
	acknowledged map[string]bool // by event id
}

func startWebhooks(b *bank) (*webhookSource, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	source := &webhookSource{acknowledged: map[string]bool{}}
	if source.listener, err = listener.File(); err != nil {
		return nil, err
	}
	source.sender, err = b.provider.StartWebhooks(fake.WebhookConfig{
		URL: "http://" + listener.Addr().String(), Provider: webhookProvider, Secret: webhookSecret,
		MaxAttempts: 8, DuplicateRate: 0.2, ReorderRate: 0.1,
	}, source.recordDelivery)
	if err != nil {
		return nil, err
	}
	buildEvents := func(fake.Request) []fake.WebhookEvent {
		return []fake.WebhookEvent{{Type: "payment.applied", Object: struct{}{}}}
	}
	return source, errors.Join(source.sender.HandleWrite("charge", buildEvents), source.sender.HandleWrite("transfer", buildEvents))
}

func (source *webhookSource) recordDelivery(delivery fake.WebhookDelivery) {
	source.mu.Lock()
	defer source.mu.Unlock()
	if delivery.Status == http.StatusOK {
		source.acknowledged[delivery.EventID] = true
	}
}

// auditEvents compares the acknowledged events with the transactions that HandleEvent committed.
func (source *webhookSource) auditEvents(ctx context.Context, eventStore *store.Store) error {
	rows, err := eventStore.DB.QueryContext(ctx, "SELECT id, count(*) FROM handled_events GROUP BY id")
	if err != nil {
		return err
	}
	defer rows.Close()
	source.mu.Lock()
	defer source.mu.Unlock()
	lostCount, duplicatedCount := len(source.acknowledged), 0
	for rows.Next() {
		var id string
		var commitCount int
		if err := rows.Scan(&id, &commitCount); err != nil {
			return err
		}
		if source.acknowledged[id] {
			lostCount--
		}
		if commitCount > 1 {
			duplicatedCount++
		}
	}
	fmt.Printf("events_acknowledged=%d events_lost=%d events_committed_twice=%d\n", len(source.acknowledged), lostCount, duplicatedCount)
	if lostCount+duplicatedCount > 0 || len(source.acknowledged) == 0 {
		return errors.Join(errors.New("events were lost or committed twice, or none was acknowledged"), rows.Err())
	}
	return rows.Err()
}

// serveWebhooks defines the worker's inbox, and serves it on file descriptor 3.
func (s *service) serveWebhooks() error {
	verifier, err := webhook.NewVerifier(webhookProvider, webhookSecret)
	if err != nil {
		return err
	}
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	inbox := durable.DefineInbox(s.queue, durable.InboxSpec{Name: "bank", HandleEvent: handleEvent})
	server := &http.Server{Handler: webhook.NewHandler(verifier, inbox.StoreEvent), ReadHeaderTimeout: time.Minute}
	server.SetKeepAlivesEnabled(false)         // so that a duplicate may reach another worker
	go func() { _ = server.Serve(listener) }() // the audit reports a worker that acknowledges nothing
	return nil
}

func handleEvent(ctx context.Context, tx *sql.Tx, event webhook.Event) error {
	fmt.Println(handlerStarted)
	defer fmt.Println(handlerEnded)
	if _, err := tx.ExecContext(ctx, "INSERT INTO handled_events VALUES ($1)", event.ID); err != nil {
		return err
	}
	time.Sleep(rand.N(6 * time.Millisecond)) // so that kills also occur inside the transaction
	if rand.N(10) == 0 {
		return errors.New("injected failure after the insert")
	}
	return nil
}
