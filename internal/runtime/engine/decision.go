package engine

import (
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
)

// event is what ended an attempt. It is an index into eventTable.
type event uint8

const (
	eventUnexpected     event = iota // a bug: an error with no kind, or misuse of a verb
	eventInvalid                     // invalid input, detected before sending
	eventRejected                    // a business rule, or the provider's 4xx
	eventUnauthorized                // 401, 403 or 407
	eventThrottled                   // 408, 425, 429 or a throttled signal
	eventKeyInUse                    // 409 for a keyed write, or a still_running signal
	eventDuplicate                   // a duplicate signal, for a write
	eventInconclusive                // a 4xx that does not prove that the request was not applied
	eventRedirected                  // a 3xx that was not followed
	eventNotConnected                // no connection, or proof that the request was not processed
	eventUntrusted                   // the server's certificate failed verification
	eventProviderFailed              // 5xx, a reset or a truncated response
	eventAttemptTimeout              // timeout.attempt
	eventDeadline                    // timeout.call, or the caller's deadline
	eventCancelled                   // the caller cancelled
	eventMalformed                   // a 2xx that cannot be decoded
	eventNoBody                      // an undeclared success with no body
	eventStreamError                 // an error event in a stream
	eventUnavailable                 // breaker, bulkhead, rate limit, expired key, or another system's failure
	eventTechnical                   // a transient fault in the caller's process
	eventMarkedInDoubt               // the adapter returned fault.InDoubt
)

var eventTable = [...]struct {
	kind        fault.Kind
	outcome     fault.Outcome // of a write that was sent
	isRetryable bool
	sample      policy.Sample
	errorType   string // replaces the error in telemetry, since its text may contain anything
}{
	eventUnexpected:     {fault.Unexpected, fault.Unknown, false, policy.Neutral, "unexpected"},
	eventInvalid:        {fault.Validation, fault.NotApplied, false, policy.Neutral, "invalid"},
	eventRejected:       {fault.Domain, fault.NotApplied, false, policy.Success, "refused"},
	eventUnauthorized:   {fault.Integration, fault.NotApplied, false, policy.Success, "credentials"},
	eventThrottled:      {fault.Integration, fault.NotApplied, true, policy.Neutral, "throttled"},
	eventKeyInUse:       {fault.Integration, fault.Unknown, true, policy.Neutral, "key_in_use"},
	eventDuplicate:      {fault.Integration, fault.Unknown, false, policy.Success, "duplicate"},
	eventInconclusive:   {fault.Integration, fault.Unknown, false, policy.Neutral, "inconclusive_status"},
	eventRedirected:     {fault.Integration, fault.Unknown, false, policy.Success, "redirected"},
	eventNotConnected:   {fault.Integration, fault.NotApplied, true, policy.Failure, "no_connection"},
	eventUntrusted:      {fault.Integration, fault.NotApplied, false, policy.Failure, "no_connection"},
	eventProviderFailed: {fault.Integration, fault.Unknown, true, policy.Failure, "provider_failed"},
	eventAttemptTimeout: {fault.Integration, fault.Unknown, true, policy.Failure, "timeout"},
	eventDeadline:       {fault.Integration, fault.Unknown, false, policy.Failure, "timeout"},
	eventCancelled:      {fault.Integration, fault.Unknown, false, policy.Neutral, telemetry.Cancelled},
	eventMalformed:      {fault.Integration, fault.Applied, false, policy.Failure, "malformed_reply"},
	eventNoBody:         {fault.Integration, fault.Applied, false, policy.Success, "no_body"},
	eventStreamError:    {fault.Integration, fault.Applied, false, policy.Neutral, "stream_error"},
	eventUnavailable:    {fault.Integration, fault.NotApplied, false, policy.Neutral, "unavailable"},
	eventTechnical:      {fault.Technical, fault.Unknown, true, policy.Neutral, "technical"},
	eventMarkedInDoubt:  {fault.Integration, fault.Unknown, true, policy.Neutral, "ruled_in_doubt"},
}

// minDeadlineWait is how long a call must have run before its deadline counts as
// a provider failure, so that callers with short deadlines cannot open the breaker.
const minDeadlineWait = time.Second

// decisionInput is everything that decideRetry depends on.
type decisionInput struct {
	event          event
	verb           Verb
	outcome        fault.Outcome // of the call, including this attempt
	followsUnknown bool          // the write's outcome was Unknown before this attempt
	retryForbidden bool          // by the provider, or because the failure belongs to another call
	retryAllowed   bool          // by the provider
	retryThrottled bool
	isRepeated     bool // the same connection event has already failed another request
	elapsed        time.Duration
}

type decision struct {
	kind        fault.Kind
	shouldRetry bool
	sample      policy.Sample
}

var successDecision = decision{sample: policy.Success}

// decideRetry returns the error kind, the retry and the breaker sample of a failed attempt.
func decideRetry(input decisionInput) decision {
	row := eventTable[input.event]
	d := decision{row.kind, row.isRetryable, row.sample}
	switch {
	case input.verb == VerbOnce, input.outcome == fault.Applied, input.retryForbidden, input.event == eventDuplicate:
		d.shouldRetry = false
	case input.retryAllowed:
		d.shouldRetry = true
	case input.event == eventThrottled:
		d.shouldRetry = input.retryThrottled
	case input.event == eventKeyInUse:
		d.shouldRetry = input.followsUnknown
	}
	if input.isRepeated || input.event == eventDeadline && input.elapsed < minDeadlineWait {
		d.sample = policy.Neutral
	}
	if d.kind.IsRejection() && input.outcome != fault.NotApplied {
		d.kind = fault.Integration
	}
	return d
}

// classifyKind returns the event for an error that the adapter created.
func classifyKind(kind fault.Kind) event {
	switch kind {
	case fault.Domain:
		return eventRejected
	case fault.Validation:
		return eventInvalid
	case fault.Integration:
		return eventProviderFailed
	case fault.Technical:
		return eventTechnical
	default:
		return eventUnexpected
	}
}

func (e event) isInterruption() bool {
	return e == eventAttemptTimeout || e == eventDeadline || e == eventCancelled
}

func (e event) getErrorType() string { return eventTable[e].errorType }
