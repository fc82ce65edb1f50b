package durable

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
)

// runCompletionHook calls Spec.Done in the transaction that closes the row.
func (t *task) runCompletionHook(ctx context.Context) error {
	r, writeStore := t.row, t.queue.store
	if t.bound.done == nil {
		return t.saveRow(ctx, r)
	}
	r.Open, r.LeaseExpiry = false, time.Time{}
	hookCtx, cancel := context.WithTimeout(ctx, t.queue.cfg.Timeout)
	defer cancel()
	if !r.EarliestLostCommit.IsZero() {
		hookCtx = withEarliestLostCommit(hookCtx, r.EarliestLostCommit)
	}
	err := writeStore.RunUserTx(hookCtx, t.queue.cfg.Timeout, func(tx *sql.Tx) error {
		if err := writeStore.UpdateRow(hookCtx, tx, &r, nil); err != nil {
			return err
		}
		var failure error
		if r.State == store.Failed {
			failure = cmp.Or(t.failure, r.Failure.ToError())
		}
		_, err := t.callUserCode(hookCtx, func(ctx context.Context) ([]byte, error) { return nil, t.bound.done(ctx, tx, r.Result, failure) })
		return err
	})
	if err == nil {
		t.row = r
	}
	if err == nil || errors.Is(err, store.ErrStale) {
		return err
	}
	t.logEvent(ctx, slog.LevelWarn, "completion hook failed", "error", err)
	r = t.row
	r.Attempts++
	r.AddEvent(t.getTime(), "completion hook: "+store.DescribeError(err))
	t.scheduleRetry(&r, err)
	return t.saveRow(ctx, r)
}
