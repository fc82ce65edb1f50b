package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
)

// call is one run of a verb: the breaker, then retries around the rate limiter, the
// bulkhead and the attempt timeout. Its allocation is about a sixth
// of the cost of an empty call, so rarely used data is kept behind a pointer.
type call struct {
	ctx          context.Context // the caller's
	system       *System
	policies     *policies
	verb         Verb
	isProbe      bool
	attemptCount int32
	key          string
	timeouts     *Timeouts
	tenant       *policy.Tenant // nil if the call has no tenant, or is not its own owner

	outer *Attempt // the enclosing verb's attempt or fallback, or nil
	// owner holds the breaker and bulkhead permits and makes the retries. It is the
	// call itself, unless the call is nested in another on the same system.
	owner *call
	id    atomic.Uint64

	startTime, deadline time.Time
	span                *telemetry.Call // nil if telemetry is off

	mu           *sync.Mutex // guards the records and attempts of all calls nested together
	rootMu       sync.Mutex
	record       record
	firstAttempt Attempt // allocated with the call
}

func newCall(ctx context.Context, system *System, verb Verb, key string) *call {
	c := &call{ctx: ctx, system: system, policies: system.policies.Load(), verb: verb, key: key, timeouts: &noTimeouts, outer: getAttempt(ctx)}
	c.owner, c.mu = c, &c.rootMu
	if c.outer != nil {
		c.mu = c.outer.call.mu
		if a := c.outer.findRunningOn(system); a != nil {
			c.owner, c.policies = a.call.owner, a.call.policies
		} else {
			c.policies = c.inheritPolicies()
		}
	}
	return c
}

var lastCallID atomic.Uint64

// getOwnerID returns the number that marks an error as this call's. A pointer
// would keep the call alive.
func (c *call) getOwnerID() uint64 {
	if c.owner.id.Load() == 0 {
		c.owner.id.CompareAndSwap(0, lastCallID.Add(1))
	}
	return c.owner.id.Load()
}

// result is how an attempt or a call ended.
type result struct {
	err     error      // returned to the caller
	failure *callError // the classification of err
	decision
	isSlow bool
}

var (
	errProbe      = errors.New("a half-open breaker's probe is not retried")
	errForcedOpen = fmt.Errorf("%w, forced by an operator", fault.ErrBreakerOpen)
)

func (c *call) runUnderBreaker(fn func(*Attempt) error) error {
	if c.verb == VerbKeyed {
		if err := validateKey(c.key, c.policies.Profile.MaxLength); err != nil {
			return c.newError(eventUnexpected, "", err)
		}
		if c.repeatsExternalWrite() {
			return c.newError(eventUnavailable, "", externalWriteError{})
		}
	}
	if c.ctx.Err() != nil {
		return c.endInterrupted(nil).err
	}
	c.startTime = time.Now()
	c.deadline = c.startTime.Add(c.getCallTimeout())
	if deadline, ok := c.ctx.Deadline(); ok && deadline.Before(c.deadline) {
		c.deadline = deadline
	}
	if c.owner != c {
		return c.runAttempt(&c.firstAttempt, c.startTime, fn).err
	}

	permit, retryAfter, ok := c.system.breaker.AcquirePermit()
	if !ok {
		reason := fault.ErrBreakerOpen
		if c.system.breaker.GetState() == policy.ForcedOpen {
			reason = errForcedOpen
		}
		return c.rejectCall(reason, telemetry.BreakerRejected, retryAfter, nil).err
	}
	if tenant := GetTenant(c.ctx); tenant != "" {
		return c.runAsTenant(tenant, permit, fn)
	}
	if permit.IsProbe() {
		c.beginProbe(func() { c.system.breaker.RecordSample(permit, policy.Success, false) })
	}
	var r result // a neutral sample if fn panics
	defer func() {
		if c.claimSample(r.sample) {
			c.system.breaker.RecordSample(permit, r.sample, r.isSlow)
		}
	}()
	r = c.runWithRetries(fn)
	if r.sample == policy.Success {
		c.system.budget.RecordSuccess()
	}
	return r.err
}

func (c *call) runWithRetries(fn func(*Attempt) error) result {
	r := c.runWithPermits(&c.firstAttempt, c.startTime, nil, fn)
	for attemptCount := 1; r.shouldRetry; attemptCount++ {
		// A third-party client's own retries of the write also count as attempts.
		delay, stopReason := c.reserveRetry(max(attemptCount, c.getSendCount()), r.failure.retryAfter, c.deadline)
		if stopReason != nil {
			return r.withStopReason(stopReason)
		}
		if !policy.SleepWithContext(c.ctx, delay) {
			return c.endInterrupted(&r)
		}
		next := c.runWithPermits(new(Attempt), time.Now(), &r, fn)
		if errors.Is(next.err, errNotRepeatable) && next.failure.outcome == r.failure.outcome {
			return r.withStopReason(errNotRepeatable)
		}
		r = next
	}
	return r
}

// reserveRetry spends a retry from the budget and returns the delay before it, or
// returns why there is no retry after attemptCount attempts.
func (c *call) reserveRetry(attemptCount int, retryAfter time.Duration, deadline time.Time) (time.Duration, error) {
	p := c.policies
	delay := max(retryAfter, policy.ComputeBackoff(attemptCount, p.RetryWait, p.MaxRetryWait))
	switch {
	case attemptCount >= p.MaxAttempts:
		return 0, fault.ErrAttemptsUsed
	case c.owner.isProbe:
		return 0, errProbe
	case retryAfter > p.MaxRetryWait:
		return 0, fmt.Errorf("the provider's Retry-After of %v exceeds retry.max_wait", retryAfter)
	case delay >= time.Until(deadline):
		return 0, deadlineTooCloseError{}
	case !c.acquireRetry():
		c.system.observer.IncrementCounter(c.ctx, telemetry.BudgetExhausted)
		return 0, fault.ErrBudgetEmpty
	}
	return delay, nil
}

// deadlineTooCloseError means that the deadline would pass during the retry delay.
type deadlineTooCloseError struct{}

func (deadlineTooCloseError) Error() string        { return "no time left for another attempt" }
func (deadlineTooCloseError) Is(target error) bool { return target == context.DeadlineExceeded }

// runWithPermits runs an attempt once the rate limiter and the bulkhead allow it.
// previous is the result of the attempt before it, or nil.
func (c *call) runWithPermits(a *Attempt, now time.Time, previous *result, fn func(*Attempt) error) result {
	p := c.policies
	if p.limiter != nil {
		if retryAfter, ok := p.limiter.WaitForToken(c.ctx, min(p.MaxRetryWait, c.deadline.Sub(now))); !ok {
			return c.rejectCall(fault.ErrRateLimited, telemetry.RateLimitRejected, retryAfter, previous)
		}
		now = time.Now()
	}
	acquired, waited := c.acquireSlot(c.ctx, min(p.MaxBulkheadWait, c.deadline.Sub(now)))
	if !acquired {
		return c.rejectCall(fault.ErrBulkheadFull, telemetry.BulkheadRejected, 0, previous)
	}
	defer c.releaseAttemptSlot(a)
	if waited {
		if now = time.Now(); c.ctx.Err() != nil || !now.Before(c.deadline) {
			return c.rejectCall(fault.ErrBulkheadFull, telemetry.BulkheadRejected, 0, previous)
		}
	}
	return c.runAttempt(a, now, fn)
}

// rejectCall ends a call that the breaker, the rate limiter or the bulkhead rejected.
func (c *call) rejectCall(reason error, counter telemetry.Counter, retryAfter time.Duration, previous *result) result {
	if c.ctx.Err() != nil {
		return c.endInterrupted(previous)
	}
	c.system.observer.IncrementCounter(c.ctx, counter)
	failure := c.newError(eventUnavailable, "", reason)
	failure.retryAfter = retryAfter
	return endBetweenAttempts(failure, previous)
}

// endInterrupted ends a call whose context ended outside an attempt.
func (c *call) endInterrupted(previous *result) result {
	return endBetweenAttempts(c.newError(getContextEvent(c.ctx), "", getContextCause(c.ctx)), previous)
}

// endBetweenAttempts ends a call with a failure that occurred before or between its
// attempts. The breaker sample is the previous attempt's, unless the caller cancelled.
func endBetweenAttempts(failure *callError, previous *result) result {
	r := result{err: failure, failure: failure}
	if previous != nil {
		failure.previousErr = previous.err
		if failure.event != eventCancelled {
			r.sample, r.isSlow = previous.sample, previous.isSlow
		}
	}
	return r
}

func (r result) withStopReason(reason error) result {
	failure := *r.failure
	failure.stopReason = reason
	r.err = &failure
	return r
}
