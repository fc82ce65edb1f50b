package outguard

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// Option configures one call whose result is a T.
type Option[T any] func(*options)

// Limit is an [Option] for a call with any result type.
type Limit = func(*options)

type options = engine.Options

func applyOptions[T any](opts []Option[T]) *options {
	applied := new(options)
	for _, opt := range opts {
		if opt != nil {
			opt(applied)
		}
	}
	return applied
}

// AttemptTimeout overrides timeout.attempt for one call, such as a download or a
// stream. Unless [CallTimeout] is also given, the call timeout is at least d.
func AttemptTimeout(d time.Duration) Limit { return func(o *options) { o.Timeouts.Attempt = d } }

// CallTimeout overrides timeout.call for one call.
func CallTimeout(d time.Duration) Limit { return func(o *options) { o.Timeouts.Call = d } }

// Fallback supplies the call's result when the provider is unavailable. fn runs
// after the retries, and only for Integration errors. It never runs after a write
// was applied or the caller cancelled; in [Once] it runs only if nothing was
// applied. It receives the caller's context. [Watch] tells the caller that it ran.
//
// In a [Keyed] call, cause may have an unknown outcome, so fn should queue the write
// under the same key. It may send a different write only if nothing was applied and
// the call is under [Fresh]. The fallback of a [Read] may not write.
func Fallback[T any](fn func(ctx context.Context, cause error) (T, error)) Option[T] {
	return func(o *options) {
		if fn != nil {
			o.Fallback = fn
		}
	}
}

// Report tells a caller whether a result came from a fallback.
type Report struct {
	outer *Report
	cause atomic.Pointer[error]
}

type reportKey struct{}

// Watch returns a context for calling a port, and a report on the calls that are
// made under it.
func Watch(ctx context.Context) (context.Context, *Report) {
	r := &Report{outer: getReport(ctx)}
	return context.WithValue(ctx, reportKey{}, r), r
}

// Fallback returns the failure that the latest fallback's result replaced, or nil
// if every result came from its provider.
func (r *Report) Fallback() error {
	if cause := r.cause.Load(); cause != nil {
		return *cause
	}
	return nil
}

func getReport(ctx context.Context) *Report {
	r, _ := ctx.Value(reportKey{}).(*Report)
	return r
}

// recordFallback stores cause in r, which may be nil, and in the enclosing reports.
func (r *Report) recordFallback(cause error) {
	for ; r != nil; r = r.outer {
		r.cause.Store(&cause)
	}
}
