package engine

import (
	"context"
	"fmt"
	"io"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

// Attempt is one run of a verb's function or of its fallback. It is also the
// context that the function receives.
type Attempt struct {
	context.Context
	call        *call
	isFallback  bool
	mayFailOver bool // it is a fallback under Fresh, and the call had applied nothing
	hasSent     bool // guarded by call.mu; set only if there is a rate limit
	ended       atomic.Bool
	closers     atomic.Pointer[closerList] // uploads and response bodies to close at the end

	clientTrace          atomic.Pointer[httptrace.ClientTrace]
	hasUnrecordedRequest atomic.Bool
	slot                 atomic.Uint32 // the state of its bulkhead slot, such as slotHeld

	// Guarded by call.mu.
	lastWrite    *write              // sent by this attempt or by a nested call
	lastExchange *thirdPartyExchange // of a third-party client
}

// Value implements context.Context.
func (a *Attempt) Value(key any) any {
	if key == (attemptKey{}) {
		return a
	}
	if key == clientTraceKey && a.call.verb != VerbRead {
		return a.getClientTrace()
	}
	return a.Context.Value(key)
}

// String keeps the call's record out of a printed context.
func (a *Attempt) String() string {
	return "outguard." + a.call.verb.String() + "(" + a.call.system.name + ")"
}

// findRunningOn returns the innermost running attempt on system among a and the
// attempts that enclose it, or nil.
func (a *Attempt) findRunningOn(system *System) *Attempt {
	for ; a != nil && !a.ended.Load(); a = a.call.outer {
		if a.call.system == system && !a.isFallback {
			return a
		}
	}
	return nil
}

// findAttempt returns the running attempt on s that ctx belongs to, or nil.
func (s *System) findAttempt(ctx context.Context) *Attempt {
	if innermost := getAttempt(ctx); innermost != nil && !innermost.isFallback {
		return innermost.findRunningOn(s)
	}
	return nil
}

// runAttempt runs fn as the attempt a, which starts at now.
func (c *call) runAttempt(a *Attempt, now time.Time, fn func(*Attempt) error) result {
	ctx, cancel := withDeadline(c.ctx, now.Add(min(c.getAttemptTimeout(), c.deadline.Sub(now))))
	defer cancel()
	a.Context, a.call = ctx, c
	c.attemptCount++

	err := a.runFunction(fn)
	isSlow := c.isSlowAttempt(time.Since(now)) && a.slot.Load() == slotHeld // waiting for a throttle is not slowness
	if err == nil {
		if c.verb != VerbRead {
			c.resolveWrites()
		}
		return result{decision: successDecision, isSlow: isSlow}
	}
	r := a.classifyError(err)
	r.isSlow = isSlow
	return r
}

func (a *Attempt) runFunction(fn func(*Attempt) error) error {
	outcome := fault.Unknown // also if fn panics
	defer func() {
		a.markEnded()
		a.markUnrecordedWrite(outcome)
	}()
	err := fn(a)
	if err == nil {
		outcome = fault.Applied
	}
	return err
}

// markEnded rejects any further request of the attempt, and closes its open bodies.
func (a *Attempt) markEnded() {
	a.ended.Store(true)
	if a.closers.Load() == nil {
		return
	}
	for list := a.closers.Swap(nil); list != nil; list = list.next {
		_ = list.closer.Close()
	}
}

func (a *Attempt) closeAtEnd(closer io.Closer) {
	list := &closerList{closer: closer, next: a.closers.Load()}
	for !a.closers.CompareAndSwap(list.next, list) {
		list.next = a.closers.Load()
	}
	if a.ended.Load() {
		a.markEnded()
	}
}

type closerList struct {
	closer io.Closer
	next   *closerList
}

// classifyInterruption returns why ctx ended. ctx is a, or is derived from it.
func (a *Attempt) classifyInterruption(ctx context.Context) (event, error) {
	c := a.call
	deadline, _ := a.Deadline()
	switch {
	case c.ctx.Err() != nil:
		return getContextEvent(c.ctx), getContextCause(c.ctx)
	case time.Now().Before(deadline):
		return getContextEvent(ctx), ctx.Err()
	case deadline.Before(c.deadline):
		return eventAttemptTimeout, errAttemptTimeout
	default:
		return eventDeadline, errCallTimeout
	}
}

var (
	errAttemptTimeout = fmt.Errorf("attempt %w", fault.ErrTimeout)
	errCallTimeout    = fmt.Errorf("call %w", fault.ErrTimeout)
)
