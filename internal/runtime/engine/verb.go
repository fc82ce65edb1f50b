package engine

import (
	"context"
	"time"
)

// Verb says which requests a call may send, and whether it is retried.
type Verb uint8

// The verbs of package outguard.
const (
	VerbRead Verb = iota
	VerbKeyed
	VerbOnce
)

func (v Verb) String() string { return [...]string{"Read", "Keyed", "Once"}[v] }

// Timeouts override a system's timeouts for one call. Zero keeps the system's.
type Timeouts struct{ Attempt, Call time.Duration }

// Options is what the options of a call set. T is the type of the call's result.
type Options struct {
	Timeouts Timeouts
	Fallback any // a func(context.Context, error) (T, error)
	// FindResult is a func(context.Context) (result T, found bool, err error). If it
	// finds a stored write, the call returns its result and sends nothing.
	FindResult any
}

// noTimeouts is shared by the calls that override nothing, and is never modified.
var noTimeouts Timeouts

// FallbackFunc produces a result after the attempts have failed with cause.
type FallbackFunc = func(ctx context.Context, cause error) error

// RunCall runs fn under the policies of s. key is the idempotency key of a
// [VerbKeyed] call. timeouts and fallback may be nil.
func (s *System) RunCall(ctx context.Context, verb Verb, key string, timeouts *Timeouts, fn func(*Attempt) error, fallback FallbackFunc) error {
	c := newCall(ctx, s, verb, key)
	if timeouts != nil {
		c.timeouts = timeouts
	}
	c.startSpan()
	end := completion{attemptErr: errPanicked, err: errPanicked}
	defer c.endSpan(&end)
	if verb != VerbRead {
		defer c.releaseKeys()
	}

	err := c.runUnderBreaker(fn)
	if end.attemptErr = err; err != nil {
		c.bindAddedHeaders()
		c.propagateRememberedKey()
		if !c.notifyInterceptor() && fallback != nil && c.canUseFallback(err) {
			end.usedFallback = true
			err = c.runFallback(err, fallback)
		}
	}
	end.err = err
	return err
}

func (c *call) getAttemptTimeout() time.Duration {
	if c.timeouts.Attempt > 0 {
		return c.timeouts.Attempt
	}
	return c.policies.AttemptTimeout
}

func (c *call) getCallTimeout() time.Duration {
	if c.timeouts.Call > 0 {
		return c.timeouts.Call
	}
	return max(c.policies.CallTimeout, c.timeouts.Attempt)
}

// isSlowAttempt reports whether an attempt of that duration counts as slow. An
// attempt with a longer timeout than the system's never does.
func (c *call) isSlowAttempt(duration time.Duration) bool {
	return duration > c.policies.SlowCall && c.timeouts.Attempt <= c.policies.AttemptTimeout
}
