package engine

import (
	"context"
	"errors"

	"github.com/outguard-dev/outguard/fault"
)

func (c *call) canUseFallback(err error) bool {
	if fault.KindOf(err) != fault.Integration || errors.Is(err, context.Canceled) || errors.Is(c.ctx.Err(), context.Canceled) {
		return false
	}
	if failure, ok := errors.AsType[*callError](err); ok && failure.event == eventNoBody || errors.Is(err, externalWriteError{}) {
		return false
	}
	outcome := fault.OutcomeOf(err)
	return outcome == fault.NotApplied || outcome == fault.Unknown && c.verb != VerbOnce && !c.hasAppliedWrite()
}

// runFallback runs fallback inside the call's record, so that its writes are
// authorized like the call's own and count in the call's outcome.
func (c *call) runFallback(cause error, fallback FallbackFunc) error {
	a := &Attempt{Context: c.ctx, call: c, isFallback: true, mayFailOver: isFresh(c.ctx) && fault.OutcomeOf(cause) == fault.NotApplied}
	err := a.runFunction(func(a *Attempt) error { return fallback(a, cause) })
	if err == nil {
		c.markFallbackUsed()
		return nil
	}

	unrecordedErr := a.recordUnrecordedRequest()
	summary := c.summarizeError(err)
	failure := &callError{
		kind:       fault.KindOf(err),
		outcome:    c.getOutcome().Combine(summary.statedOutcome),
		event:      eventUnavailable,
		ownerID:    c.getOwnerID(),
		text:       err.Error(),
		cause:      err,
		stopReason: unrecordedErr,
	}
	if !errors.Is(err, cause) {
		failure.text, failure.previousErr = "fallback: "+failure.text, cause
	}
	if !summary.hasKind {
		failure.kind = fault.Integration
	}
	if failure.outcome != fault.NotApplied {
		// A caller that found a rejection in the chain would assume NotApplied.
		if summary.hasRejection {
			failure.kind, failure.cause, failure.previousErr = fault.Integration, nil, cause
		}
		if failure.previousErr != nil && c.summarizeError(cause).hasRejection {
			failure.previousErr = errors.New(cause.Error())
		}
	}
	if failure.kind != fault.Integration {
		failure.event = classifyKind(failure.kind) // so that an enclosing call keeps the kind
	}
	return failure
}
