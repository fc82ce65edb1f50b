package durable

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// maxRejections is the number of consecutive rejections after which an in-doubt write is not retried.
const maxRejections = 3

// recordOutcome updates r with err, the error of the sender's attempt.
func (s *sender) recordOutcome(r *store.Row, err error) {
	r.InFlight = false
	r.AddEvent(s.task.getTime(), store.DescribeError(err))
	if r.Outcome = s.determineOutcome(r, err); r.Outcome != fault.NotApplied {
		return
	}
	r.Sent = store.Sent{}
	if s.inDoubt { // the provider has seen the key, so the write stays there
		r.System = cmp.Or(r.System, s.sent[0].System)
	}
}

// decideNextStep schedules a retry, a lookup or manual resolution after recordOutcome. If the write
// has failed permanently, it returns the reason; otherwise it returns nil.
func (s *sender) decideNextStep(r *store.Row, err error) error {
	t, kind := s.task, fault.KindOf(err)
	if r.Outcome == fault.NotApplied {
		switch isTransient := s.storeErr != nil || kind == fault.Integration || kind == fault.Technical; {
		case s.stopReason != "":
			err = t.method.newMisuseError(describeStopReason(s.stopReason))
		case isTransient:
			t.scheduleRetry(r, err)
			return nil
		}
		r.MarkFailed(err)
		return err
	}

	switch {
	case s.stopReason != "":
		r.StopReason = s.stopReason
	case errors.Is(err, fault.ErrKeyExpired) && r.Expires.IsZero():
		r.StopReason = reasonUnknownLifetime
	case errors.Is(err, fault.ErrKeyExpired):
		r.StopReason = reasonKeyExpired
	case kind == fault.Unexpected && s.storeErr == nil:
		r.StopReason = reasonUnexpectedError
	case len(s.sent) == 0 && kind.IsRejection():
		r.StopReason = reasonMethodRejected
	case len(s.sent) > 0:
		result := s.sent[len(s.sent)-1].GetResult()
		if r.RejectionCount++; !result.Declined {
			r.RejectionCount = 0
		}
		if result.RetryForbidden {
			r.StopReason = reasonRetryForbidden
		} else if r.RejectionCount >= maxRejections {
			r.StopReason = reasonRetriesRejected
		}
	}
	if r.GetStopReason() == "" {
		t.scheduleRetry(r, err)
	} else {
		t.stopSending(r)
	}
	return nil
}

// determineOutcome returns the combined outcome of all attempts, given that this one returned err.
func (s *sender) determineOutcome(r *store.Row, err error) fault.Outcome {
	reported, kind := fault.OutcomeOf(err), fault.KindOf(err)
	if _, ok := errors.AsType[unstorableResultError](err); ok {
		r.UnsafeReason = reasonApplied
		return fault.Applied
	}
	if len(s.sent) == 0 {
		if s.inDoubt || s.usedOtherClient {
			return fault.Unknown
		}
		// A Technical error carries no outcome, and a blocked request was not sent.
		if reported == fault.NotApplied || kind == fault.Technical && !statesOutcome(err) || s.stopReason != "" || s.storeErr != nil {
			return fault.NotApplied
		}
		if r.Last = s.task.getTime(); kind == fault.Unexpected {
			r.UnsafeReason = reasonUnexpectedError
		} else {
			r.UnsafeReason = reasonNotIntercepted
		}
		return reported
	}

	recorded, applied := fault.NotApplied, false
	for _, w := range s.sent {
		outcome := w.GetResult().Outcome
		recorded, applied = recorded.Combine(outcome), applied || outcome == fault.Applied
	}
	if s.usedOtherClient {
		recorded = fault.Unknown
	}
	if recorded == fault.Applied && kind.IsRejection() && isRefused(err) && !s.verbFailed && s.storedCount == 1 {
		return fault.NotApplied // the verb returned a result, which the method reported as a decline
	}
	if applied {
		r.UnsafeReason = reasonApplied
	}
	if recorded == fault.Applied {
		return recorded
	}
	return recorded.Combine(reported)
}

// statesOutcome reports whether the outcome of err comes from a verb or from the user, and not from its kind.
func statesOutcome(err error) bool {
	var e interface{ Outcome() fault.Outcome }
	return errors.As(err, &e)
}

// isRefused reports whether err wraps a [fault.Refused].
func isRefused(err error) bool {
	var override interface{ GetOutcomeOverride() fault.Outcome }
	return errors.As(err, &override) && override.GetOutcomeOverride() == fault.NotApplied
}

// isLocalRejection reports whether the breaker, the bulkhead, the rate limit or a throttle rejected a call.
func isLocalRejection(err error) bool {
	return errors.Is(err, fault.ErrBreakerOpen) || errors.Is(err, fault.ErrBulkheadFull) || errors.Is(err, fault.ErrRateLimited) || engine.IsThrottleRejection(err)
}

// computeAdmissionDelay returns the jittered delay after the local rejection err.
func (t *task) computeAdmissionDelay(err error) time.Duration {
	retryAfter, _ := fault.RetryAfter(err)
	return retryAfter + rand.N(t.queue.cfg.Wait+retryAfter/2)
}

// scheduleRetry sets r.Due to the time of the next attempt after one that returned err.
func (t *task) scheduleRetry(r *store.Row, err error) {
	retryAfter := t.computeRetryAfter(r, err)
	r.Due = t.getTime().Add(max(retryAfter, t.queue.cfg.computeBackoff(r.Attempts)))
	if !r.State.IsTerminal() && r.GetStopReason() == "" {
		r.Due = pickEarliest(pickEarliest(r.Expires, r.Deadline), r.Due)
	}
}

// stopSending passes an in-doubt write on to its lookup or, without one, to manual resolution.
func (t *task) stopSending(r *store.Row) {
	r.Attempts, r.Due = 0, time.Time{}
	r.AddEvent(t.getTime(), "not retried: "+describeStopReason(r.GetStopReason()))
	if !t.canLookUp(r) {
		t.requireManualResolution(r, "the operation or its route has no LookUp")
	}
}

func (t *task) requireManualResolution(r *store.Row, reason string) {
	r.State = store.Attention
	if stopReason := r.GetStopReason(); stopReason != "" {
		reason = describeStopReason(stopReason) + ", and " + reason
	}
	r.AddEvent(t.getTime(), "requires manual resolution: "+reason)
}

// failAfterDeadline fails a write that was not applied within Config.GiveUpAfter.
func (t *task) failAfterDeadline(r *store.Row) {
	r.MarkFailed(store.ClassifyNotApplied(fmt.Errorf("%w in %v: %s", ErrNotApplied, r.Deadline.Sub(r.Created).Round(time.Second), r.GetLatestEvent())))
	r.AddEvent(t.getTime(), "failed: "+describeStopReason(reasonDeadlineExceeded))
}
