package engine

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

// repeatError rejects a write that is identical to an earlier one. A third-party
// client's own retries cause it, and receive the first failure again.
// firstFailure is nil if the first response was a 2xx.
type repeatError struct{ firstFailure *callError }

func (repeatError) Error() string { return "repeated write rejected" }

// authorizeWrite adds a write to the record of every enclosing call, if each of
// them allows it. innermost is the innermost attempt, on any system.
func (r *request) authorizeWrite(innermost *Attempt) error {
	innermost.call.mu.Lock()
	defer innermost.call.mu.Unlock()
	if innermost.ended.Load() {
		return errOutsideVerb
	}
	c := r.attempt.call
	id := writeIdentity{c.system, GetTenant(c.ctx), c.key, r.Method, r.url, r.body, r.stream != nil, r.ContentLength}

	w := innermost.findWrite(&id)
	if w != nil && c.verb == VerbOnce {
		if w.getOutcome() != fault.NotApplied && w.failure != nil {
			return repeatError{w.failure}
		}
		if r.exchange != nil && w.call == c && w.prefixHash == r.prefixHash && w.getOutcome() == fault.Applied {
			return repeatError{}
		}
		w = nil
	}
	if w == nil {
		w = r.newWrite(id)
	}
	for a := innermost; a != nil; a = a.call.outer {
		if err := a.checkWrite(r, w, a == innermost); err != nil {
			return err
		}
	}
	if err := r.checkRepeat(w); err != nil {
		return err
	}
	if err := r.holdKeys(w, innermost); err != nil {
		return err
	}

	w.isOtherCommand = false
	r.write, r.followsUnknown = w, w.getOutcome() == fault.Unknown
	w.earlierOutcome, w.latestOutcome = w.getOwnOutcome(), fault.Unknown
	w.sendCount++
	w.inFlight, w.status, w.failure, w.isConclusive = true, 0, nil, false
	w.header, w.hasOAuthToken, w.oauthClientID = r.Header, r.hasOAuthToken, r.oauthClientID
	for a := innermost; a != nil; a = a.call.outer {
		a.lastWrite = w
		a.call.recordWrite(w)
	}
	return nil
}

func (a *Attempt) findWrite(id *writeIdentity) *write {
	for ; a != nil; a = a.call.outer {
		for _, w := range slices.Backward(a.call.record.writes) {
			if w.isEqual(id) {
				return w
			}
		}
	}
	return nil
}

func (r *request) newWrite(id writeIdentity) *write {
	c := r.attempt.call
	w := &write{
		writeIdentity:   id,
		writeLabels:     r.writeLabels,
		call:            c,
		class:           r.class,
		prefixHash:      r.prefixHash,
		firstSent:       c.startTime,
		earlierOutcome:  fault.NotApplied,
		latestOutcome:   fault.NotApplied,
		providerReplays: r.class == ClassKeyed && c.policies.Profile.Replays,
	}
	if firstSent, isResumed := GetResumedTime(r.ctx); isResumed {
		w.firstSent, w.earlierOutcome = firstSent, fault.Unknown
	}
	r.recallKey(w)
	return w
}

// checkWrite returns an error if the verb of a does not allow w. a sends w, or
// encloses the attempt that does.
func (a *Attempt) checkWrite(r *request, w *write, isInnermost bool) error {
	c := a.call
	isKeyed := r.attempt.call.verb == VerbKeyed
	switch {
	case c.verb == VerbRead:
		return newMisuseError("Read cannot send a write, because it is retried; use Keyed or Once, outside any Read")
	case slices.Contains(c.record.writes, w):
		if a.isFallback && c.verb == VerbKeyed && w.getOutcome() == fault.NotApplied && c.getOutcomeLocked() != fault.NotApplied {
			return newMisuseError("the fallback of a Keyed call cannot resend the first write after another write may have been applied")
		}
		return nil
	case c.verb == VerbOnce:
		if !isKeyed && w.earlierOutcome == fault.Unknown {
			return newMisuseError("a write under Once cannot be resumed; look up its result at the provider")
		}
		return c.checkNoUnknownWrite(isInnermost)
	case a.isFallback && (len(c.record.writes) > 0 || c.isExternal(w)):
		if !isFresh(c.ctx) || c.getOutcomeLocked() != fault.NotApplied {
			return newMisuseError("the fallback of a Keyed call may send a different write only under Fresh, and only if nothing was applied")
		}
		return nil
	case !isKeyed || r.class == ClassOnce:
		return newMisuseError("Keyed cannot send a write that the provider does not deduplicate; use Once, or declare the operation's idempotency key")
	case len(c.record.writes) > 0:
		return newMisuseError("Keyed sends one write, and this write differs from the first in key, URL or body; build the request outside the verb")
	}
	return nil
}

// checkNoUnknownWrite rejects a new write while an earlier one has an unknown
// outcome. Writes of nested verbs may be in flight concurrently.
func (c *call) checkNoUnknownWrite(isInnermost bool) error {
	if c.record.hasUnknown || slices.ContainsFunc(c.record.writes, func(w *write) bool {
		return w.getOutcome() == fault.Unknown && (isInnermost || !w.inFlight)
	}) {
		return newMisuseError("an earlier write of this call is in flight or has an unknown outcome; resolve it first, and give each parallel write its own verb")
	}
	return nil
}

// checkRepeat returns an error if sending w again is unsafe or exceeds retry.attempts.
func (r *request) checkRepeat(w *write) error {
	c := r.attempt.call
	switch {
	case w.inFlight:
		return newMisuseError("the same write is already in flight")
	case r.class != w.class:
		return newMisuseError("a retry must carry its idempotency key in the same way as the first attempt")
	case w.getOwnOutcome() != fault.NotApplied && w.sendCount > 0 && !hasSameAccountHeaders(w.header, r.Header):
		return newMisuseError("a retry must not change a header that selects an account, because the provider scopes idempotency keys by account")
	case w.failure != nil && r.attempt.lastWrite == w && (w.failure.retryForbidden || w.sendCount >= c.policies.MaxAttempts):
		return repeatError{w.failure}
	case r.class != ClassKeyed || w.getOutcome() == fault.NotApplied:
		return nil
	}
	lifetime := c.policies.Profile.Lifetime
	if lifetime == 0 {
		if time.Since(w.firstSent) > c.getCallTimeout() {
			return errLifetimeUnknown
		}
	} else if deadline, _ := r.attempt.Deadline(); !deadline.Before(GetKeyExpiry(w.firstSent, lifetime, false)) {
		return fault.ErrKeyExpired
	}
	return nil
}

var accountHeaderPattern = regexp.MustCompile(`(?i)account|merchant|tenant|organi[sz]ation|org-?id|(shop|store|project|company)-?id|on-behalf|stripe-context`)

// hasSameAccountHeaders ignores all other headers, since signatures, tokens and an
// SDK's own counters differ between sends.
func hasSameAccountHeaders(a, b http.Header) bool {
	for _, header := range []http.Header{a, b} {
		for name := range header {
			if !slices.Equal(a[name], b[name]) && accountHeaderPattern.MatchString(name) {
				return false
			}
		}
	}
	return true
}

// newRejectionError returns the caller's error for a reason from authorizeWrite.
func (r *request) newRejectionError(reason error) *callError {
	c := r.attempt.call
	if repeat, ok := errors.AsType[repeatError](reason); ok {
		if repeat.firstFailure == nil {
			repeat.firstFailure = c.newError(eventMalformed, r.getLabel(), errors.New("the client resent a write after a 2xx response"))
		}
		failure := *repeat.firstFailure
		if c.verb == VerbOnce {
			failure.stopReason = newMisuseError("Once does not resend a write that may have been applied")
		}
		return &failure
	}
	if errors.Is(reason, fault.ErrKeyExpired) || errors.Is(reason, externalWriteError{}) {
		return c.newError(eventUnavailable, r.getLabel(), reason)
	}
	return c.newError(eventUnexpected, r.getLabel(), reason)
}
