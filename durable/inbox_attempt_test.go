package durable_test

import (
	"context"
	"database/sql"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
)

func TestEventThatCrashesProcessIsDead(t *testing.T) {
	const maxAttempts = 3
	f := newFixture(t)
	callCount := 0
	inbox := f.defineInbox(durable.InboxSpec{MaxAttempts: maxAttempts}, func(context.Context) error {
		callCount++
		runtime.Goexit() // as in a crash, the transaction is rolled back and no failure is recorded
		return nil
	})
	requireNoError(t, inbox.StoreEvent(t.Context(), testEvent))
	for range 2 * maxAttempts {
		var process sync.WaitGroup
		process.Go(func() { _, _ = inbox.HandleDueEvent(t.Context()) })
		process.Wait()
		f.queue.GetStore().AdvanceClock(time.Minute)
	}
	event := f.listEvents(store.EventFilter{})[0]
	if event.State != store.Dead || event.Attempts != maxAttempts || callCount != maxAttempts || !strings.Contains(event.Note, "crash") || f.countHandledRows() != 0 {
		t.Errorf("the event is %+v after %d calls and %d commits, expected dead after %d and 0", event, callCount, f.countHandledRows(), maxAttempts)
	}
}

func TestEventWithExpiredLeaseIsCommittedOnce(t *testing.T) {
	f := newFixture(t)
	inbox, writeStore := f.defineInbox(durable.InboxSpec{}, func(context.Context) error { return nil }), f.queue.GetStore()
	requireNoError(t, inbox.StoreEvent(t.Context(), testEvent))
	suspended, err := writeStore.LeaseDueEvent(t.Context(), "bank", time.Minute)
	requireNoError(t, err)
	if found, err := inbox.HandleDueEvent(t.Context()); found || err != nil {
		t.Errorf("HandleDueEvent returned %v, %v for a leased event", found, err)
	}
	f.drainInbox(inbox)
	requireNoError(t, writeStore.HandleLeasedEvent(t.Context(), suspended, time.Minute, func(*sql.Tx) error {
		t.Error("the handler was called for a handled event")
		return nil
	}))
	if actual := f.countHandledRows(); actual != 1 {
		t.Errorf("%d transactions were committed, expected 1", actual)
	}
}

func TestFallbackInFailedHandlerStaysStored(t *testing.T) {
	f := newFixture(t, dropResponse, respondPaid)
	op := f.defineOperation(spec{Method: f.payKeyed})
	var tickets []string
	inbox := f.defineInbox(durable.InboxSpec{MaxAttempts: 3}, func(ctx context.Context) error {
		_, err := f.payKeyedWithOptions(ctx, testOrder, op.Fallback(testOrder.Key, testOrder))
		tickets = append(tickets, requirePendingTicket(t, err))
		return err
	})
	requireNoError(t, inbox.StoreEvent(t.Context(), testEvent))
	f.drainInbox(inbox)
	f.expectCounts(1, 1)
	f.drainWrite(tickets[0], store.Succeeded, "submitted with an unknown outcome")
	f.expectCounts(2, 1)
}

func TestDatabaseFailureBeforeHandlerIsNotCounted(t *testing.T) {
	f := newFixture(t)
	inbox := f.defineInbox(durable.InboxSpec{MaxAttempts: 1}, nil)
	requireNoError(t, inbox.StoreEvent(t.Context(), testEvent))
	requireNoError(t, f.queue.DB().Close())
	_, err := inbox.HandleDueEvent(t.Context())
	if event := f.listEvents(store.EventFilter{})[0]; err == nil || event.State != store.Pending || event.Attempts != 0 {
		t.Errorf("the event is %+v after the error %v, expected pending with 0 attempts", event, err)
	}
}
