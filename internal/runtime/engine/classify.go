package engine

import (
	"errors"
	"net/url"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

// outcomeOverride is an error of fault.Refused or fault.InDoubt.
type outcomeOverride interface{ GetOutcomeOverride() fault.Outcome }

// errorSummary is what the error tree of a verb's function contains.
type errorSummary struct {
	ownerID       uint64        // of the call that ran the function
	kind          fault.Kind    // the error's kind, or the one that an override gives it
	failure       *callError    // the engine's error that decides the retry
	statedOutcome fault.Outcome // the combined outcomes of its errors, without overrides
	override      fault.Outcome
	hasOverride   bool
	isOutage      bool // the override wraps an Integration error
	hasKind       bool
	hasRejection  bool // a Domain or Validation error can be unwrapped from it
	urlErrors     []*url.Error
}

func (c *call) summarizeError(err error) errorSummary {
	summary := errorSummary{ownerID: c.getOwnerID(), kind: fault.KindOf(err), statedOutcome: fault.NotApplied}
	summary.visitError(err, false, false)
	return summary
}

// visitError walks err's tree. isOverridden is true below an override or a stated
// outcome, and isClassified is true below a callError.
func (s *errorSummary) visitError(err error, isOverridden, isClassified bool) {
	override, isOverride := err.(outcomeOverride)
	if e, ok := err.(interface{ Kind() fault.Kind }); ok {
		if isOverride && !s.hasKind {
			s.kind = e.Kind()
		}
		s.hasKind = true
		s.hasRejection = s.hasRejection || e.Kind().IsRejection()
	}
	if isOverride && !isOverridden {
		if outcome := override.GetOutcomeOverride(); !s.hasOverride || outcome == fault.Unknown {
			s.override, s.hasOverride = outcome, true
			s.isOutage = fault.KindOf(errors.Unwrap(err)) == fault.Integration
		}
		isOverridden = true
	} else if e, ok := err.(interface{ Outcome() fault.Outcome }); ok && !isOverridden {
		s.statedOutcome, isOverridden = s.statedOutcome.Combine(e.Outcome()), true
	}
	if !isClassified {
		switch e := err.(type) { //nolint:errorlint // one node of the tree
		case *callError:
			s.addFailure(e)
			isOverridden, isClassified = true, true
		case *url.Error:
			s.urlErrors = append(s.urlErrors, e)
		}
	}
	for _, cause := range fault.UnwrapCauses(err) {
		s.visitError(cause, isOverridden, isClassified)
	}
}

func (s *errorSummary) addFailure(failure *callError) {
	if failure.ownerID != s.ownerID {
		s.statedOutcome = s.statedOutcome.Combine(failure.outcome) // an override never applies to another call
	}
	// Among several failures, one that must not be retried takes precedence.
	if s.failure == nil || eventTable[s.failure.event].isRetryable && (failure.retryForbidden || !eventTable[failure.event].isRetryable) {
		s.failure = failure
	}
}

// classifyError converts the error of the attempt's function into the attempt's result.
func (a *Attempt) classifyError(err error) result {
	c := a.call
	summary := c.summarizeError(err)
	if summary.hasOverride {
		a.overrideOutcome(summary.override, summary.kind)
	}
	a.confirmOtherCommand(err)
	failure := a.buildFailure(err, summary)
	unrecordedErr := a.recordUnrecordedRequest()
	if unrecordedErr != nil {
		failure.stopReason, failure.retryForbidden = unrecordedErr, true
	}
	recordedOutcome := c.getOutcome()
	failure.outcome = recordedOutcome.Combine(summary.statedOutcome)
	if failure.outcome != recordedOutcome {
		// The function made a write that is not in the record.
		failure.retryForbidden = true
		c.recordOutcome(failure.outcome)
	}
	d := decideRetry(decisionInput{
		event:          failure.event,
		verb:           c.verb,
		outcome:        failure.outcome,
		followsUnknown: failure.followsUnknown,
		retryForbidden: failure.retryForbidden || c.hasAppliedWrite(), // Unknown may hide an applied write
		retryAllowed:   failure.retryAllowed,
		retryThrottled: c.policies.RetryThrottled,
		isRepeated:     failure.isRepeated,
		elapsed:        time.Since(c.startTime),
	})
	failure.kind = d.kind

	if failure.outcome != fault.NotApplied && (summary.hasRejection || eventTable[failure.event].kind.IsRejection()) {
		// A caller that found the rejection in the chain would assume NotApplied.
		failure.cause, failure.hiddenCause = failure.statusErr, nil
	} else if unrecordedErr == nil && failure.hiddenCause == nil && !summary.hasOverride && !failure.event.isInterruption() &&
		fault.KindOf(err) == failure.kind && fault.OutcomeOf(err) == failure.outcome {
		return result{err: err, failure: failure, decision: d}
	}
	return result{err: failure, failure: failure, decision: d}
}

// buildFailure finds the event that caused err, and the text that is safe to show.
func (a *Attempt) buildFailure(err error, summary errorSummary) *callError {
	c := a.call
	failure := &callError{event: classifyKind(summary.kind), ownerID: c.getOwnerID(), text: err.Error(), cause: err}
	exchange := a.findExchange(err)
	redactURLs(failure, summary.urlErrors, exchange)
	origin := summary.failure
	if exchange != nil && !summary.hasKind {
		origin = exchange.getFailure(a, err)
	}

	if origin != nil {
		failure.status, failure.statusErr, failure.retryAfter = origin.status, origin.statusErr, origin.retryAfter
	}
	switch {
	case origin == nil && !summary.hasKind && a.Err() != nil:
		failure.event, _ = a.classifyInterruption(a)
		failure.text = c.system.name + ": " + failure.text
	case origin == nil && isTokenThrottled(err):
		// The operation's request was not sent, so it is retried as after any failed token fetch.
		failure.event, failure.retryAllowed = eventThrottled, true
		failure.retryAfter, _ = fault.RetryAfter(err)
	case origin == nil && errors.Is(err, fault.ErrCredentials):
		failure.event = eventUnauthorized
	case origin == nil:
		failure.retryAfter, _ = fault.RetryAfter(err)
	case origin.ownerID != failure.ownerID:
		// Another call has already retried it, and it says nothing about this provider.
		failure.retryForbidden = true
		if summary.kind == fault.Integration {
			failure.event = eventUnavailable
		}
	case !summary.hasKind || summary.kind == origin.kind:
		failure.event, failure.followsUnknown, failure.retryForbidden = origin.event, origin.followsUnknown, origin.retryForbidden
		failure.retryAllowed, failure.isRepeated = origin.retryAllowed, origin.isRepeated
		if failure.event.isInterruption() && a.Err() != nil {
			failure.event, _ = a.classifyInterruption(a) // a nested call sees this attempt's timeout as its caller's deadline
		}
		if exchange != nil && !summary.hasKind {
			failure.text, failure.cause, failure.hiddenCause = origin.text, origin, err
		} else if err == error(origin) { //nolint:errorlint // the same value, with no text added
			failure.text, failure.stopReason, failure.previousErr = origin.text, origin.stopReason, origin.previousErr
		}
	}
	if summary.hasOverride && summary.override == fault.Unknown && (origin == nil && !summary.isOutage || !eventTable[failure.event].isRetryable) {
		failure.event = eventMarkedInDoubt
	}
	return failure
}
