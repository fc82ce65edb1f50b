package durable

import (
	"context"
	"errors"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
)

// recordSuccess stores the provider's result. The result is valid whichever process has
// the lease by now, so it overwrites every state except a terminal one.
func (t *task) recordSuccess(ctx context.Context, route string, result []byte) error {
	return t.recordResult(ctx, route, result, t.callPredicate(ctx, func() bool { return t.method.isFinal(result) }))
}

func (t *task) recordResult(ctx context.Context, route string, result []byte, isFinal bool) error {
	for {
		r := t.row
		r.Route = route
		if isFinal {
			r.MarkSucceeded(result)
			r.AddEvent(t.getTime(), "applied")
		} else {
			t.queue.storeInterimResult(t.method, &r, result)
			r.AddEvent(t.getTime(), "applied, with a result that is not final")
		}
		err := t.saveRow(ctx, r)
		switch {
		case err == nil:
			return nil
		case !errors.Is(err, store.ErrStale):
			t.row = r // for the caller of Submit: the result is valid even if it is not stored
			return err
		case t.row.HasWaited && !isFinal:
			return err // the provider has already reported the write, so this response is not newer
		case t.row.State == store.Failed:
			t.queue.reportContradiction(ctx, nil, t.row, "applied after it was resolved as not applied: "+string(result))
			t.row = r
			return err
		case t.row.State == store.Succeeded:
			if isFinal && !t.callPredicate(ctx, func() bool { return t.method.isSameResult(t.row.Result, result) }) {
				t.queue.reportContradiction(ctx, nil, t.row, "applied with a different final result: "+string(result))
			}
			return err
		}
	}
}

// recordLateRejection handles the provider's rejection of a request during which the row was changed, as
// by a webhook. It ends in the same state as if the rejection had been stored first. After leaseExpiry the
// stored result may belong to another process's request, so it is retained.
func (t *task) recordLateRejection(ctx context.Context, rejection error, leaseExpiry time.Time) error {
	for t.row.State == store.Waiting && t.getTime().Before(leaseExpiry) {
		r := t.row
		r.AddEvent(t.getTime(), store.DescribeError(rejection))
		r.MarkFailed(rejection)
		if err := t.saveRow(ctx, r); !errors.Is(err, store.ErrStale) {
			return err
		}
	}
	if t.row.State == store.Succeeded {
		t.queue.reportContradiction(ctx, nil, t.row, "rejected after it was resolved as applied: "+store.DescribeError(rejection))
	}
	return store.ErrStale
}
