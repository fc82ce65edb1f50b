package durable_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/webhook"
)

var testEvent = webhook.Event{ID: "e1", Type: "paid\x00", Body: []byte("{\"a\":\"\xff\"}")}

// defineInbox defines an inbox that inserts each event's id into the table handled, and then calls handle.
func (f *fixture) defineInbox(s durable.InboxSpec, handle func(context.Context) error) *durable.Inbox {
	f.execSQL("CREATE TABLE IF NOT EXISTS handled (id TEXT)")
	s.Name, s.HandleEvent = "bank", func(ctx context.Context, tx *sql.Tx, event webhook.Event) error {
		if string(event.Body) != string(testEvent.Body) {
			f.Errorf("the body is %q, expected %q", event.Body, testEvent.Body)
		}
		return errors.Join(getError(tx.ExecContext(ctx, "INSERT INTO handled VALUES ($1)", event.ID)), handle(ctx))
	}
	return durable.DefineInbox(f.queue, s)
}

func (f *fixture) countHandledRows() (rowCount int) {
	f.Helper()
	requireNoError(f.T, f.queue.DB().QueryRow("SELECT count(*) FROM handled").Scan(&rowCount))
	return rowCount
}

func (f *fixture) listEvents(filter store.EventFilter) []store.InboxEvent {
	f.Helper()
	filter.Limit = 100
	events, err := f.queue.GetStore().ListEvents(f.Context(), filter)
	requireNoError(f.T, err)
	return events
}

// drainInbox makes attempts until no event is pending, and returns testEvent as it is stored.
func (f *fixture) drainInbox(inbox *durable.Inbox) store.InboxEvent {
	f.Helper()
	for len(f.listEvents(store.EventFilter{State: store.Pending})) > 0 {
		found, err := inbox.HandleDueEvent(f.Context())
		if requireNoError(f.T, err); !found {
			f.queue.GetStore().AdvanceClock(time.Minute)
		}
	}
	return f.listEvents(store.EventFilter{ID: testEvent.ID})[0]
}

func TestInboxCommitsEachEventOnceAcrossProcesses(t *testing.T) {
	const eventCount = 10
	f := newFixture(t)
	var callCount atomic.Int64
	var deliveries sync.WaitGroup
	for range 2 {
		f.openQueue(durable.Config{Wait: time.Millisecond})
		inbox := f.defineInbox(durable.InboxSpec{}, func(context.Context) error {
			if callCount.Add(1)%3 == 0 {
				return errors.New("the handler failed after its insert")
			}
			return nil
		})
		f.startWorkers()
		for i := range eventCount {
			deliveries.Go(func() {
				if err := inbox.StoreEvent(t.Context(), webhook.Event{ID: fmt.Sprint(i), Body: testEvent.Body}); err != nil {
					t.Error(err)
				}
			})
		}
	}
	deliveries.Wait()
	f.waitUntil("the events", func() bool { return len(f.listEvents(store.EventFilter{State: store.Handled})) == eventCount })
	if actual := f.countHandledRows(); actual != eventCount {
		t.Errorf("%d transactions were committed, expected %d", actual, eventCount)
	}
}

func TestEventKeepsItsTenant(t *testing.T) {
	f := newFixture(t)
	callCounts := map[string]int{}
	inbox := f.defineInbox(durable.InboxSpec{}, func(ctx context.Context) error {
		callCounts[outguard.GetTenant(ctx)]++
		return nil
	})
	for _, tenant := range []string{"", "acme", "acme", "b/c"} {
		requireNoError(t, inbox.StoreEvent(outguard.WithTenant(t.Context(), tenant), testEvent))
	}
	f.drainInbox(inbox)
	if actual, expected := fmt.Sprint(callCounts), "map[:1 acme:1 b/c:1]"; actual != expected {
		t.Errorf("the calls by tenant are %s, expected %s", actual, expected)
	}
	var rowCount int
	requireNoError(t, f.queue.DB().QueryRow("SELECT count(*) FROM handled WHERE id = $1", testEvent.ID).Scan(&rowCount))
	if rowCount != 3 {
		t.Errorf("%d calls received the provider's id, expected 3", rowCount)
	}
}

func TestFailingEventIsDeadUntilReplayed(t *testing.T) {
	f := newFixture(t)
	isFixed := false
	inbox := f.defineInbox(durable.InboxSpec{MaxAttempts: 3}, func(context.Context) error {
		if !isFixed {
			panic("token=hunter2")
		}
		return nil
	})
	requireNoError(t, inbox.StoreEvent(t.Context(), testEvent))
	if event := f.drainInbox(inbox); event.State != store.Dead || event.Attempts != 3 || strings.Contains(event.Note, "hunter2") || f.countHandledRows() != 0 {
		t.Fatalf("the event is %+v, with %d commits", event, f.countHandledRows())
	}
	if table, err := f.queue.Status(t.Context()); !table.Alert || !strings.Contains(table.Summary, "dead events in inbox bank: 1") {
		t.Errorf("the status is %+v, %v", table, err)
	}
	isFixed = true
	requireNoError(t, f.queue.GetStore().ReplayEvent(t.Context(), "bank", testEvent.ID))
	if event := f.drainInbox(inbox); event.State != store.Handled || len(event.Body) != 0 || f.countHandledRows() != 1 {
		t.Errorf("the replayed event is %+v, with %d commits", event, f.countHandledRows())
	}
}

func TestInboxDeletesOnlyClosedEvents(t *testing.T) {
	f := newFixture(t)
	failure := durable.ErrOutcomeConflict
	inbox := f.defineInbox(durable.InboxSpec{ForgetAfter: time.Hour}, func(context.Context) error { return failure })
	for _, id := range []string{testEvent.ID, "e2"} {
		requireNoError(t, inbox.StoreEvent(t.Context(), webhook.Event{ID: id, Body: testEvent.Body}))
		f.drainInbox(inbox)
		failure = nil
	}
	f.queue.GetStore().AdvanceClock(2 * time.Hour)
	f.startWorkers()
	f.waitUntil("the deletion", func() bool { return len(f.listEvents(store.EventFilter{ID: "e2"})) == 0 })
	if events := f.listEvents(store.EventFilter{}); len(events) != 1 || events[0].State != store.Dead || events[0].Attempts != 1 {
		t.Errorf("the open events are %+v, expected one that is dead after one attempt", events)
	}
}

func TestEventRetryAfterIsLimited(t *testing.T) {
	f := newFixture(t)
	inbox := f.defineInbox(durable.InboxSpec{}, func(context.Context) error { return retryAfterError(1000 * time.Hour) })
	requireNoError(t, inbox.StoreEvent(t.Context(), testEvent))
	requireNoError(t, getError(inbox.HandleDueEvent(t.Context())))
	if delay := f.listEvents(store.EventFilter{})[0].Due.Sub(f.now()); delay < 50*time.Minute || delay > time.Hour {
		t.Errorf("the event is due in %v, expected one hour", delay)
	}
}

type retryAfterError time.Duration

func (retryAfterError) Error() string               { return "the provider is throttling" }
func (e retryAfterError) RetryAfter() time.Duration { return time.Duration(e) }

func TestHandlerCannotCommitAfterSQLiteRollsBack(t *testing.T) {
	f := newSQLiteFixture(t)
	f.execSQL("CREATE TABLE handled (id TEXT NOT NULL)")
	inbox := durable.DefineInbox(f.queue, durable.InboxSpec{Name: "bank", MaxAttempts: 2, HandleEvent: func(ctx context.Context, tx *sql.Tx, _ webhook.Event) error {
		_, _ = tx.ExecContext(ctx, "INSERT OR ROLLBACK INTO handled VALUES (NULL)")
		return getError(tx.ExecContext(ctx, "INSERT INTO handled VALUES ('e1')"))
	}})
	requireNoError(t, inbox.StoreEvent(t.Context(), testEvent))
	if event := f.drainInbox(inbox); event.State != store.Dead || f.countHandledRows() != 0 {
		t.Errorf("the event is %s, with %d commits; expected dead, with 0", event.State, f.countHandledRows())
	}
	f.execSQL("INSERT INTO handled VALUES ('the connection can commit again')")
}

func TestHandledBodyIsErasedFromSQLiteFile(t *testing.T) {
	f := newSQLiteFixture(t)
	inbox := durable.DefineInbox(f.queue, durable.InboxSpec{Name: "bank", HandleEvent: func(context.Context, *sql.Tx, webhook.Event) error { return nil }})
	requireNoError(t, inbox.StoreEvent(t.Context(), webhook.Event{ID: testEvent.ID, Body: []byte(strings.Repeat("hunter2", 2000))}))
	f.drainInbox(inbox)
	requireNoError(t, f.queue.Close())
	if data, err := os.ReadFile(f.database); err != nil || strings.Contains(string(data), "hunter2") {
		t.Errorf("the file contains the body, or cannot be read: %v", err)
	}
}

func newSQLiteFixture(t *testing.T) *fixture {
	if serverURL != "" {
		t.Skip("requires SQLite")
	}
	return newFixture(t)
}

func TestHandlerCanStoreEventAndFallBack(t *testing.T) {
	f := newFixture(t, dropResponse, respondPaid)
	op := f.defineOperation(spec{Method: f.payKeyed})
	other := durable.DefineInbox(f.queue, durable.InboxSpec{Name: "other", HandleEvent: func(context.Context, *sql.Tx, webhook.Event) error { return nil }})
	var ticket string
	inbox := f.defineInbox(durable.InboxSpec{}, func(ctx context.Context) error {
		ticket = requirePendingTicket(t, getError(f.payKeyedWithOptions(ctx, testOrder, op.Fallback(testOrder.Key, testOrder))))
		return other.StoreEvent(ctx, webhook.Event{ID: "e2"})
	})
	requireNoError(t, inbox.StoreEvent(t.Context(), testEvent))
	requireNoError(t, getError(inbox.HandleDueEvent(t.Context())))
	if events := f.listEvents(store.EventFilter{}); len(events) != 1 || events[0].Inbox != "other" {
		t.Errorf("the open events are %+v, expected the one that the handler stored", events)
	}
	f.drainWrite(ticket, store.Succeeded)
	f.expectCounts(2, 1)
}

func TestStoreEventFailsUnlessEventIsStored(t *testing.T) {
	f := newFixture(t)
	inbox := f.defineInbox(durable.InboxSpec{}, nil)
	expectFault(t, inbox.StoreEvent(t.Context(), webhook.Event{}), fault.Validation, fault.NotApplied, nil)
	requireNoError(t, f.queue.Close())
	expectFault(t, inbox.StoreEvent(t.Context(), testEvent), fault.Technical, fault.Unknown, nil)
}

func TestEventResolvesWriteInItsTransaction(t *testing.T) {
	f := newFixture(t, dropResponse)
	op := f.defineOperation(spec{Method: f.payUnkeyed})
	ticket, failure := f.submitPending(op), errors.New("the handler failed after the resolution")
	inbox := f.defineInbox(durable.InboxSpec{MaxAttempts: 1}, func(ctx context.Context) error {
		expectFault(t, getError(op.Submit(ctx, "other", testOrder)), fault.Unexpected, fault.NotApplied, fault.ErrMisuse)
		err := op.ResolveApplied(ctx, testOrder.Key, receipt{"r1"})
		return errors.Join(err, getError(op.Result(ctx, ticket)), failure)
	})
	requireNoError(t, inbox.StoreEvent(t.Context(), testEvent))
	if f.drainInbox(inbox); f.getRow(ticket).State != store.Attention {
		t.Errorf("the write is %s after a rollback", f.getRow(ticket).State)
	}
	failure = nil
	requireNoError(t, f.queue.GetStore().ReplayEvent(t.Context(), "bank", testEvent.ID))
	f.drainInbox(inbox)
	f.drainWrite(ticket, store.Succeeded, "resolved as applied")
	f.expectCounts(1, 1)
}
