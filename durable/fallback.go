package durable

import (
	"context"
	"errors"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// Fallback returns an option that submits a failed call to the queue. Pass it to the
// verb inside the operation's own method. If a write with key is already stored, the verb
// sends nothing and returns what [Operation.Submit] would, so each call reads the database.
func (o *Operation[C, R]) Fallback(key string, cmd C) outguard.Option[R] {
	submit := outguard.Fallback(func(ctx context.Context, _ error) (R, error) { return o.Submit(ctx, key, cmd) })
	return func(options *engine.Options) {
		submit(options)
		options.FindResult = func(ctx context.Context) (R, bool, error) { return o.findStoredResult(ctx, key, cmd) }
	}
}

func (o *Operation[C, R]) findStoredResult(ctx context.Context, key string, cmd C) (result R, found bool, err error) {
	if o == nil || engine.GetInterceptor(ctx) != nil {
		return result, false, nil // the adapter has no queue, or the queue itself runs the method
	}
	r, err := o.queue.store.GetRowByKey(ctx, o.queue.getEventTx(ctx), o.method.name, key)
	if errors.Is(err, store.ErrNoKey) {
		return result, false, nil
	} else if err != nil {
		return result, true, o.method.newDatabaseError(err)
	}
	s, err := o.newSubmission(ctx, key, cmd)
	if err == nil {
		err = s.checkSameWrite(&r)
	}
	result, err = o.convertRowToResult(r, err)
	return result, true, err
}
