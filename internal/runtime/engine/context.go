package engine

import (
	"context"
	"errors"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

type (
	attemptKey struct{}
	freshKey   struct{}
	resumedKey struct{}
	tenantKey  struct{}
)

// getAttempt returns the innermost attempt or fallback of ctx, or nil.
func getAttempt(ctx context.Context) *Attempt {
	a, _ := ctx.Value(attemptKey{}).(*Attempt)
	return a
}

// WithResumed implements outguard.Resumed.
func WithResumed(ctx context.Context, firstSent time.Time) context.Context {
	return context.WithValue(ctx, resumedKey{}, firstSent)
}

// GetResumedTime returns the time that was passed to [WithResumed].
func GetResumedTime(ctx context.Context) (firstSent time.Time, isResumed bool) {
	firstSent, isResumed = ctx.Value(resumedKey{}).(time.Time)
	return firstSent, isResumed
}

// WithFresh implements outguard.Fresh.
func WithFresh(ctx context.Context) context.Context { return context.WithValue(ctx, freshKey{}, true) }

func isFresh(ctx context.Context) bool { return ctx.Value(freshKey{}) != nil }

// WithTenant implements outguard.WithTenant.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// GetTenant returns the tenant of ctx, or "".
func GetTenant(ctx context.Context) string {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	return tenant
}

// withDeadline starts no timer if ctx expires at or before deadline. If a second
// timer fired first, a nested call would time out before its owner.
func withDeadline(ctx context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	if inherited, ok := ctx.Deadline(); ok && !inherited.After(deadline) {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline)
}

func getContextEvent(ctx context.Context) event {
	if errors.Is(ctx.Err(), context.Canceled) {
		return eventCancelled
	}
	return eventDeadline
}

// getContextCause returns why ctx ended, unless the cause has a kind: an errgroup
// reports another call's error, which would be mistaken for this call's.
func getContextCause(ctx context.Context) error {
	cause := context.Cause(ctx)
	if _, hasKind := errors.AsType[kindedError](cause); hasKind {
		return ctx.Err()
	}
	return cause
}

type kindedError interface {
	error
	Kind() fault.Kind
}
