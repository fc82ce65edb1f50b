package durable

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/webhook"
)

// InboxSpec describes the inbox of one webhook endpoint.
type InboxSpec struct {
	// Name is stored with each event, and event ids are unique per Name and tenant. Do not change it
	// when you rename the code.
	Name string

	// HandleEvent is called for each stored event, in no fixed order, and is retried until it returns nil.
	// Its changes in tx are committed exactly once; any other side effect may be repeated.
	// With its ctx, an Operation's Result, CancelWrite and Resolve methods also run in tx.
	HandleEvent func(ctx context.Context, tx *sql.Tx, event webhook.Event) error

	// MaxAttempts is the number of failed or interrupted calls after which an event is dead, until an
	// operator replays it. An error that wraps [ErrOutcomeConflict] makes it dead immediately.
	// The default is 20, which takes about one hour with the default delays.
	MaxAttempts int

	// ForgetAfter is how long the id of a handled event is retained. A delivery after that
	// is handled again. The default is to retain ids indefinitely.
	ForgetAfter time.Duration
}

// Inbox stores webhook events, so that each is handled once although processes
// stop and the provider repeats it. [Queue.Run] handles them.
type Inbox struct {
	queue  *Queue
	spec   InboxSpec
	wakeUp wakeSignal // of the workers
}

const maxInboxWorkers = 4 // each holds one of the 10 connections of Queue.DB

// DefineInbox adds an inbox to q. It panics if spec lacks a Name or HandleEvent or has a negative
// field, if spec.Name is already defined, or if [Queue.Run] has been called.
func DefineInbox(q *Queue, spec InboxSpec) *Inbox {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case spec.Name == "" || spec.HandleEvent == nil:
		panic("durable: an inbox needs a Name and HandleEvent")
	case spec.MaxAttempts < 0 || spec.ForgetAfter < 0:
		panic("durable: inbox " + spec.Name + " has a negative MaxAttempts or ForgetAfter; use zero for the default")
	case q.inboxes[spec.Name] != nil:
		panic("durable: inbox " + spec.Name + " is defined twice")
	case q.running:
		panic("durable: inbox " + spec.Name + " is defined after Run")
	}
	spec.MaxAttempts = cmp.Or(spec.MaxAttempts, maxRecoveryAttempts)
	inbox := &Inbox{queue: q, spec: spec, wakeUp: make(wakeSignal, 1)}
	q.inboxes[spec.Name] = inbox
	return inbox
}

// StoreEvent returns nil once event is committed, or if any process has already stored
// its ID in this inbox. Pass it to [webhook.NewHandler]. With the ctx of a HandleEvent, it runs in that tx.
// The tenant of ctx is stored with the event, and restored for HandleEvent.
func (in *Inbox) StoreEvent(ctx context.Context, event webhook.Event) error {
	q := in.queue
	if err := validateKey("event.ID", event.ID); err != nil {
		return err
	}
	tenant := engine.GetTenant(ctx)
	if !store.IsStorable(tenant) {
		return fault.Invalid("tenant", "must be UTF-8 text")
	}
	err := q.acquireReference()
	if err == nil {
		defer q.active.Done()
		err = q.store.SyncClock(ctx)
	}
	var inserted bool
	if err == nil {
		inserted, err = q.store.InsertEvent(ctx, q.getEventTx(ctx), store.InboxEvent{
			Inbox: in.spec.Name, ID: formatTenantPrefix(tenant) + event.ID, Type: event.Type, Tenant: tenant, Body: event.Body,
		})
	}
	if err != nil {
		return fault.Wrap(fault.Technical, fmt.Errorf("durable: inbox %s: %w", in.spec.Name, err))
	}
	if inserted {
		in.wakeUp.wakeReceiver()
	}
	return nil
}

// formatTenantPrefix returns the start of the stored ids of tenant's events, so that
// one tenant's event is never a duplicate of another's.
func formatTenantPrefix(tenant string) string {
	if tenant == "" {
		return ""
	}
	return url.PathEscape(tenant) + "/"
}

// startWorkers adds to workers the goroutines that handle events until ctx is cancelled.
func (in *Inbox) startWorkers(ctx context.Context, workers *sync.WaitGroup) {
	workerCount := min(in.queue.cfg.Workers, maxInboxWorkers)
	if in.queue.store.BatchCommits {
		workerCount = 1 // the database runs one transaction at a time
	}
	for range workerCount {
		workers.Go(func() {
			for ctx.Err() == nil {
				if err := in.drainDueEvents(ctx); err != nil && ctx.Err() == nil {
					slog.WarnContext(ctx, "durable inbox cannot be processed", "inbox", in.spec.Name, "error", err)
					policy.SleepWithContext(ctx, in.queue.cfg.Wait)
				}
				in.waitForEvent(ctx)
			}
		})
	}
}

// drainDueEvents handles events until none is due or ctx is cancelled.
func (in *Inbox) drainDueEvents(ctx context.Context) error {
	found, err := in.queue.store.HasDueEvents(ctx, in.spec.Name)
	for found && err == nil && ctx.Err() == nil {
		found, err = in.handleDueEvent(context.WithoutCancel(ctx))
	}
	return err
}

func (in *Inbox) waitForEvent(ctx context.Context) {
	select {
	case <-in.wakeUp:
	case <-time.After(maxPollInterval):
	case <-ctx.Done():
	}
}

// deleteExpiredEvents applies InboxSpec.ForgetAfter.
func (in *Inbox) deleteExpiredEvents(ctx context.Context) error {
	if in.spec.ForgetAfter == 0 {
		return nil
	}
	return in.queue.store.DeleteClosedEvents(ctx, in.spec.Name, in.queue.store.GetTime().Add(-in.spec.ForgetAfter))
}
