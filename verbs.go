package outguard

import (
	"context"

	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// Read runs fn under the target's policies, and retries it after a transient failure.
// fn may send only reads. An attempt is the whole of fn, so consume a stream
// inside it, and give each page of a list its own Read.
func Read[T any](ctx context.Context, target Target, fn func(ReadContext) (T, error), opts ...Option[T]) (T, error) {
	return runVerb(ctx, target, engine.VerbRead, "", opts, func(ctx attemptContext) (T, error) { return fn(ctx) })
}

// Keyed runs fn under the target's policies, and retries it after a transient failure.
// fn may send reads, and one write that the provider deduplicates by key.
//
// Every attempt must send the same bytes, so build the request before calling
// Keyed. key identifies the business action: take it from the caller's command,
// so that it is the same when the caller tries again.
func Keyed[T any](ctx context.Context, target Target, key string, fn func(KeyedContext) (T, error), opts ...Option[T]) (T, error) {
	return runVerb(ctx, target, engine.VerbKeyed, key, opts, func(ctx attemptContext) (T, error) { return fn(ctx) })
}

// Once runs fn one time under the target's policies. fn may send any requests, with
// one write at a time. A request is resent only if the protocol proves that the
// provider did not process it.
func Once[T any](ctx context.Context, target Target, fn func(OnceContext) (T, error), opts ...Option[T]) (T, error) {
	return runVerb(ctx, target, engine.VerbOnce, "", opts, func(ctx attemptContext) (T, error) { return fn(ctx) })
}

func runVerb[T any](ctx context.Context, target Target, verb engine.Verb, key string, opts []Option[T], fn func(attemptContext) (T, error)) (T, error) {
	var (
		result, zero T
		timeouts     *engine.Timeouts
		runFallback  engine.FallbackFunc
	)
	if len(opts) > 0 {
		applied := applyOptions(opts)
		if findResult, ok := applied.FindResult.(func(context.Context) (T, bool, error)); ok {
			if stored, found, err := findResult(ctx); found {
				return stored, err
			}
		}
		timeouts = &applied.Timeouts
		if fallback, ok := applied.Fallback.(func(context.Context, error) (T, error)); ok {
			runFallback = func(ctx context.Context, cause error) (err error) {
				if result, err = fallback(ctx, cause); err == nil {
					getReport(ctx).recordFallback(cause)
				}
				return err
			}
		}
	}
	err := target.System().getEngine().RunCall(ctx, verb, key, timeouts, func(a *engine.Attempt) (err error) {
		result, err = fn(attemptContext{a})
		return err
	}, runFallback)
	if err != nil {
		return zero, err
	}
	return result, nil
}
