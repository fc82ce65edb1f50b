package durable_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"testing"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/webhook"
)

// submitInTx stores testOrder without sending it.
func (f *fixture) submitInTx(op *operation) (ticket string) {
	requireNoError(f.T, store.RunInTx(f.Context(), f.queue.DB(), func(tx *sql.Tx) (err error) {
		ticket, err = op.SubmitTx(f.Context(), tx, testOrder.Key, testOrder)
		return err
	}))
	return ticket
}

// createBackup copies the database, and returns the function that restores the copy.
// It closes and reopens the queue both times.
func (f *fixture) createBackup(overwritesFile bool) (restore func()) {
	requireNoError(f.T, f.queue.Close())
	defer f.openQueue(durable.Config{})
	data, address := dumpDatabase(f.T, f.database), f.database
	return func() {
		requireNoError(f.T, f.queue.Close())
		if overwritesFile {
			requireNoError(f.T, os.WriteFile(address, data, 0o600))
		} else {
			f.database = loadDatabase(f.T, data)
		}
		f.openQueue(durable.Config{})
	}
}

func TestRestoredBackupDoesNotResend(t *testing.T) {
	for name, overwritesFile := range map[string]bool{"to a new database": false, "over the file": true} {
		t.Run(name, func(t *testing.T) {
			if overwritesFile && serverURL != "" {
				t.Skip("only SQLite is a file")
			}
			f := newFixture(t, respondPaid)
			ticket := f.submitInTx(f.defineOperation(spec{Method: f.payUnkeyed}))
			restore := f.createBackup(overwritesFile)
			f.defineOperation(spec{Method: f.payUnkeyed})
			f.drainWrite(ticket, store.Succeeded)
			restore()
			f.defineOperation(spec{Method: f.payUnkeyed, LookUp: f.findPaymentOrNotApplied})
			f.drainWrite(ticket, store.Succeeded, "restored", "found by lookup")
			f.expectCounts(1, 1)

			// The restore is handled once.
			ticket = requirePendingTicket(t, f.submitThrottled("later"))
			requireNoError(t, f.queue.Close())
			f.openQueue(durable.Config{})
			f.defineOperation(spec{Name: "later", Method: f.payUnkeyed})
			f.drainWrite(ticket, store.Succeeded)
		})
	}
}

// The backup has a pending event or hook, and lacks the write that it submitted afterwards.
func TestRestoredHandlerOrHookDoesNotResend(t *testing.T) {
	for _, source := range []string{"event", "hook"} {
		t.Run(source, func(t *testing.T) {
			f := newFixture(t, respondPaid)
			var ticket, parentTicket string
			var failure error
			var inbox *durable.Inbox
			var parent *operation
			defineAll := func() {
				op := f.defineOperation(spec{Method: f.payUnkeyed, LookUp: f.findPaymentOrNotApplied})
				submit := func(ctx context.Context, tx *sql.Tx) (err error) {
					ticket, err = op.SubmitTx(ctx, tx, testOrder.Key, testOrder)
					err, failure = errors.Join(err, failure), nil
					return err
				}
				inbox = durable.DefineInbox(f.queue, durable.InboxSpec{Name: "bank", HandleEvent: func(ctx context.Context, tx *sql.Tx, _ webhook.Event) error { return submit(ctx, tx) }})
				parent = f.defineOperation(spec{Name: "parent", Method: f.payKeyed, Done: func(ctx context.Context, tx *sql.Tx, _ order, _ receipt, _ error) error { return submit(ctx, tx) }})
			}
			drainAll := func(expectedEvents ...string) {
				defineAll()
				if failure = errors.New("the first call fails"); source == "event" {
					f.drainInbox(inbox)
				} else {
					f.drainWrite(parentTicket, store.Succeeded)
				}
				f.drainWrite(ticket, store.Succeeded, expectedEvents...)
				f.expectCounts(1, 1)
			}
			if defineAll(); source == "event" {
				requireNoError(t, inbox.StoreEvent(t.Context(), testEvent))
			} else {
				parentTicket = f.submitInTx(parent)
				requireNoError(t, parent.ResolveApplied(t.Context(), testOrder.Key, receipt{"r0"}))
			}
			restore := f.createBackup(false)
			drainAll()
			restore()
			drainAll("restored", "found by lookup")
		})
	}
}

// submitThrottled defines an operation, and submits a write whose first attempt is throttled.
func (f *fixture) submitThrottled(name string) error {
	f.script = []writeHandler{respondWithStatus(429), respondPaid}
	return getError(f.defineOperation(spec{Name: name, Method: f.payUnkeyed}).Submit(f.Context(), name, order{Key: name}))
}
