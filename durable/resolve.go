package durable

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

var (
	// ErrCancelled is the error of a write that [Operation.CancelWrite] ended. It is a [fault.ErrConflict].
	ErrCancelled = store.ErrCancelled
	// ErrOutcomeConflict means that a write cannot be cancelled or resolved, because of its
	// recorded outcome. [fault.OutcomeOf] returns that outcome.
	ErrOutcomeConflict = store.ErrOutcomeConflict
)

// CancelWrite ends the write with the given key, if it is proven not applied. After a nil error it
// has failed and is never sent. If it may have been applied, the error is [ErrOutcomeConflict] and the
// write continues. If no write has the key, the error is [fault.ErrNotFound].
func (o *Operation[C, R]) CancelWrite(ctx context.Context, key string) error {
	return o.resolveWrite(ctx, nil, key, store.Resolution{Cancel: true})
}

// ResolveApplied records that the provider applied the write with the given key, as a webhook or a
// statement says. If the write has failed, or has a final result that disagrees, a final result
// returns [ErrOutcomeConflict] and raises an alert. A result that is not final never changes a resolved write.
func (o *Operation[C, R]) ResolveApplied(ctx context.Context, key string, result R) error {
	return o.resolveApplied(ctx, nil, key, result)
}

// ResolveNotApplied records that the provider has not applied the write with the given key, and never
// will. The write fails with [ErrNotApplied] and cause, which may be nil, and tries no other route.
// It does nothing if the write has failed, and returns [ErrOutcomeConflict] if it has a final result.
// While a request of the write is in flight, it returns a Technical error: call it again.
func (o *Operation[C, R]) ResolveNotApplied(ctx context.Context, key string, cause error) error {
	return o.resolveWrite(ctx, nil, key, store.Resolution{NotApplied: true, Cause: cause})
}

// CancelWriteTx is [Operation.CancelWrite] in tx, a transaction on the queue's database.
func (o *Operation[C, R]) CancelWriteTx(ctx context.Context, tx *sql.Tx, key string) error {
	if tx == nil {
		return o.method.newNilTxError("CancelWriteTx")
	}
	return o.resolveWrite(ctx, tx, key, store.Resolution{Cancel: true})
}

// ResolveAppliedTx is [Operation.ResolveApplied] in tx, a transaction on the queue's database.
func (o *Operation[C, R]) ResolveAppliedTx(ctx context.Context, tx *sql.Tx, key string, result R) error {
	if tx == nil {
		return o.method.newNilTxError("ResolveAppliedTx")
	}
	return o.resolveApplied(ctx, tx, key, result)
}

// ResolveNotAppliedTx is [Operation.ResolveNotApplied] in tx, a transaction on the queue's database.
func (o *Operation[C, R]) ResolveNotAppliedTx(ctx context.Context, tx *sql.Tx, key string, cause error) error {
	if tx == nil {
		return o.method.newNilTxError("ResolveNotAppliedTx")
	}
	return o.resolveWrite(ctx, tx, key, store.Resolution{NotApplied: true, Cause: cause})
}

// newNilTxError has outcome Unknown, because the write's own outcome was not read.
func (m *method) newNilTxError(function string) error {
	return classifiedError{m.newMisuseError("the tx argument of " + function + " is nil"), fault.Unexpected, fault.Unknown}
}

func (o *Operation[C, R]) resolveApplied(ctx context.Context, tx *sql.Tx, key string, result R) error {
	data, err := encodeLossless(result)
	if err != nil {
		return fmt.Errorf("durable: %s: %w", o.method.name, unstorableResultError{err})
	}
	resolution := store.Resolution{Result: data, IsSameResult: func(stored []byte) bool { return o.method.isSameResult(stored, data) }}
	if !o.method.isFinal(data) {
		resolution.StoreInterimResult = func(r *store.Row) { o.queue.storeInterimResult(o.method, r, data) }
	}
	return o.resolveWrite(ctx, tx, key, resolution)
}

func (o *Operation[C, R]) resolveWrite(ctx context.Context, tx *sql.Tx, key string, resolution store.Resolution) error {
	q, m := o.queue, o.method
	if err := q.acquireReference(); err != nil {
		return m.newDatabaseError(err)
	}
	defer q.active.Done()
	tx = cmp.Or(tx, q.getEventTx(ctx))
	resolution.Schedule = func(r *store.Row) store.TxFunc {
		if r.Open = m.hasHook || !r.State.IsTerminal(); r.Open {
			return q.startJobGeneration(r)
		}
		return nil
	}
	r, err := q.store.GetRowByKey(ctx, tx, m.name, key)
	if err == nil && !r.AllowsTenant(engine.GetTenant(ctx)) {
		err = store.ErrNoKey
	}
	if err == nil {
		r, err = q.store.ResolveWriteInTx(ctx, tx, r.Ticket, resolution)
	}
	switch {
	case err == nil, errors.Is(err, store.ErrNoKey):
		return err
	case !errors.Is(err, ErrOutcomeConflict):
		return m.newDatabaseError(err)
	case resolution.Result != nil && r.State == store.Succeeded:
		q.reportContradiction(ctx, tx, r, "reported with a different final result: "+string(resolution.Result))
	case resolution.Result != nil:
		q.reportContradiction(ctx, tx, r, "reported as applied after it had failed: "+string(resolution.Result))
		r.Outcome = fault.Unknown
	case resolution.NotApplied:
		q.reportContradiction(ctx, tx, r, "reported as not applied after it had succeeded")
	}
	return classifiedError{fmt.Errorf("durable: %s: %w", m.name, err), fault.Integration, r.Outcome}
}
