package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
)

// MaxPause limits a delay that a provider asks for.
const MaxPause = policy.MaxPause

// resourcePattern matches a path up to its first segment that is not a prefix such as
// /api, /v2 or /2010-04-01.
var resourcePattern = regexp.MustCompile(`^(?:/(?:api|rest|v?[0-9][0-9a-z.-]{0,9})\b){0,3}/?[^/]{0,64}`)

// getScope returns the scope of the request's throttle.
func (r *request) getScope() policy.Scope {
	scope := policy.Scope{Tenant: GetTenant(r.ctx), Method: r.Method, PathTemplate: r.pathTemplate}
	if r.pathTemplate == "" {
		scope.Resource = r.URL.Host + resourcePattern.FindString(r.URL.Path)
	}
	return scope
}

// acquirePermits waits until the request may be sent.
func (r *request) acquirePermits() error {
	permits := attemptPermits{r.attempt.findOwner()}
	if err := r.waitForThrottle(permits); err != nil {
		return err
	}
	// Another request of the attempt, which is throttled, may have released them.
	if permits.attempt.slot.Load() == slotReleased {
		switch err := permits.reacquirePermits(r.ctx, time.Now().Add(r.computeMaxWait())); {
		case err != nil && r.ctx.Err() != nil:
			return r.failUnsent(r.attempt.classifyInterruption(r.ctx))
		case err != nil:
			return r.failUnsent(eventUnavailable, err)
		}
	}
	if c := permits.attempt.call; c.policies.limiter != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		permits.attempt.hasSent = true
	}
	return nil
}

// computeMaxWait leaves at least half of the attempt's remaining time for the request itself.
func (r *request) computeMaxWait() time.Duration {
	deadline, _ := r.attempt.Deadline()
	if requestDeadline, ok := r.ctx.Deadline(); ok && requestDeadline.Before(deadline) {
		deadline = requestDeadline
	}
	return min(r.attempt.call.policies.MaxRetryWait, time.Until(deadline)/2)
}

// waitForThrottle waits until the request's throttle, if it has one, lets it be sent.
func (r *request) waitForThrottle(permits attemptPermits) error {
	c := r.attempt.call
	if c.system.throttles.CountEntries() == 0 {
		return nil
	}
	r.scope = new(r.getScope())
	throttle := c.system.throttles.GetValue(*r.scope, nil)
	if throttle == nil {
		return nil
	}
	permit, wait, ok := throttle.AcquirePermit(r.ctx, r.computeMaxWait(), permits)
	switch {
	case ok:
		r.sendPermit = permit
		return nil
	case r.ctx.Err() != nil:
		return r.failUnsent(r.attempt.classifyInterruption(r.ctx))
	}
	if permits.hasUnusedToken() {
		permits.ReleaseResources()
	}
	c.system.observer.IncrementCounter(r.ctx, telemetry.ThrottleRejected)
	failure := c.newError(eventUnavailable, r.getLabel(), throttleWaitError{wait})
	failure.retryAfter = wait
	return r.recordFailure(failure)
}

// throttleWaitError rejects a request that cannot wait for its throttle.
type throttleWaitError struct{ wait time.Duration }

func (e throttleWaitError) Error() string {
	return fmt.Sprintf("not sent: the provider is throttling this operation, and the call cannot wait %v", e.wait.Round(time.Millisecond))
}

func (throttleWaitError) Is(target error) bool { return target == fault.ErrThrottled }

// IsThrottleRejection reports whether err is that of a request that was not sent
// because its operation is throttled.
func IsThrottleRejection(err error) bool {
	_, isRejection := errors.AsType[throttleWaitError](err)
	return isRejection
}

// recordQuota passes a response to the request's throttle, which it creates if the
// response is throttled or reports an exhausted quota. It returns the delay that
// the provider asked for before this request is retried.
func (r *request) recordQuota(resp *http.Response, isThrottled bool) (retryAfter time.Duration) {
	if resp.StatusCode != http.StatusOK || isThrottled {
		retryAfter = parseRetryAfter(resp.Header)
	}
	var pause time.Duration
	switch status := resp.StatusCode; {
	case status == http.StatusRequestTimeout, status == http.StatusTooEarly, status >= http.StatusInternalServerError && !isThrottled:
		return retryAfter // these say nothing about the quota
	case !isThrottled:
		pause = min(parseQuotaReset(resp.Header, false), policy.MaxUnconfirmedPause)
	case retryAfter == 0:
		retryAfter = parseQuotaReset(resp.Header, true)
		fallthrough
	default:
		pause = retryAfter
	}
	var create func() *policy.Throttle
	if isThrottled || pause > 0 {
		create = policy.NewThrottle
		if r.scope == nil {
			r.scope = new(r.getScope())
		}
		r.scope.Tenant = strings.Clone(r.scope.Tenant)
	} else if r.scope == nil {
		return retryAfter
	}
	if throttle := r.attempt.call.system.throttles.GetValue(*r.scope, create); throttle != nil {
		throttle.RecordResponse(r.sendPermit, isThrottled, pause)
	}
	return retryAfter
}

// The states of Attempt.slot.
const (
	slotHeld       = iota // since the attempt started
	slotReleased          // while a request waits for its throttle
	slotReacquired        // after that wait
	slotEnded
)

// findOwner returns the attempt that holds the bulkhead slot and the rate limit's token of a.
func (a *Attempt) findOwner() *Attempt {
	owner := a.call.owner
	for a.call != owner {
		a = a.call.outer
	}
	return a
}

// attemptPermits are an attempt's bulkhead slot and rate limit token. It releases them
// while it waits for a throttle, so that a throttled operation does not block the others.
type attemptPermits struct{ attempt *Attempt }

// hasUnusedToken reports whether there is a rate limit and the attempt has sent no request.
func (p attemptPermits) hasUnusedToken() bool {
	c := p.attempt.call
	if c.policies.limiter == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return !p.attempt.hasSent
}

func (p attemptPermits) ReleaseResources() {
	if slot, c := &p.attempt.slot, p.attempt.call; slot.CompareAndSwap(slotHeld, slotReleased) || slot.CompareAndSwap(slotReacquired, slotReleased) {
		c.releaseSlot()
		if p.hasUnusedToken() {
			c.policies.limiter.ReturnToken()
		}
	}
}

func (p attemptPermits) AcquireResources(ctx context.Context, deadline time.Time) bool {
	return p.reacquirePermits(ctx, deadline) == nil
}

func (p attemptPermits) reacquirePermits(ctx context.Context, deadline time.Time) error {
	slot, c := &p.attempt.slot, p.attempt.call
	if slot.Load() != slotReleased {
		return nil // a parallel request of the attempt has acquired them
	}
	if p.hasUnusedToken() {
		if _, ok := c.policies.limiter.WaitForToken(ctx, max(time.Until(deadline), 0)); !ok {
			return fault.ErrRateLimited
		}
	}
	if ok, _ := c.acquireSlot(ctx, time.Until(deadline)); !ok {
		return fault.ErrBulkheadFull
	}
	if !slot.CompareAndSwap(slotReleased, slotReacquired) {
		c.releaseSlot()
	}
	return nil
}

// releaseAttemptSlot releases the slot of an attempt that has ended, if it holds one.
func (c *call) releaseAttemptSlot(a *Attempt) {
	if a.slot.Swap(slotEnded) != slotReleased {
		c.releaseSlot()
	}
}
