package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

// callError is a failure of a request or of a call. It is immutable once it has
// been returned.
type callError struct {
	kind    fault.Kind
	outcome fault.Outcome
	event   event
	ownerID uint64 // of the call that may retry because of it; see getOwnerID

	text        string
	cause       error
	stopReason  error // why no further attempt was made
	previousErr error // the failure before this one, if it is needed to understand this one
	// hiddenCause is a third-party client's error. Its text may contain a URL or a
	// body, so errors.Is and errors.As match it but Unwrap does not return it.
	hiddenCause error

	status         int           // of the provider's error response, or 0
	statusErr      error         // the outguard.StatusError of that response
	retryAfter     time.Duration // requested by the provider or the breaker
	followsUnknown bool          // the write's outcome was Unknown before this send
	retryForbidden bool
	retryAllowed   bool // explicitly, by the provider
	isRepeated     bool // the same connection event has already failed another request
}

var outcomeSuffixes = map[fault.Outcome]string{
	fault.Unknown: "outcome unknown",
	fault.Applied: "the write was applied",
}

func (e *callError) Error() string {
	text := e.text
	if e.previousErr != nil {
		text += ", after " + e.previousErr.Error()
	}
	for outcome, suffix := range outcomeSuffixes {
		if outcome != e.outcome { // a nested error's text was formatted before the call ended
			text = strings.ReplaceAll(strings.ReplaceAll(text, " ("+suffix+")", ""), "; "+suffix+")", ")")
		}
	}
	var suffixes []string
	if e.stopReason != nil {
		suffixes = append(suffixes, e.stopReason.Error())
	}
	if suffix := outcomeSuffixes[e.outcome]; !strings.Contains(text, suffix) {
		suffixes = append(suffixes, suffix)
	}
	if len(suffixes) == 0 {
		return text
	}
	return text + " (" + strings.Join(suffixes, "; ") + ")"
}

// Format prints only the error's text, even for %#v, since the fields may hold secrets.
func (e *callError) Format(f fmt.State, verb rune) {
	_, _ = fmt.Fprintf(f, fmt.FormatString(f, verb), e.Error())
}

func (e *callError) Kind() fault.Kind       { return e.kind }
func (e *callError) Outcome() fault.Outcome { return e.outcome }

func (e *callError) RetryAfter() time.Duration {
	if e.retryAfter > 0 {
		return e.retryAfter
	}
	retryAfter, _ := fault.RetryAfter(e.cause)
	return retryAfter
}

func (e *callError) Unwrap() []error {
	return slices.DeleteFunc([]error{e.cause, e.stopReason, e.previousErr}, func(err error) bool { return err == nil })
}

func (e *callError) Is(target error) bool {
	switch target {
	case fault.ErrTimeout, context.DeadlineExceeded:
		if e.event == eventAttemptTimeout || e.event == eventDeadline {
			return true
		}
	case context.Canceled:
		if e.event == eventCancelled {
			return true
		}
	case fault.ErrCredentials:
		return e.event == eventUnauthorized
	case fault.ErrThrottled:
		if e.event == eventThrottled {
			return true
		}
	case fault.ErrDuplicate:
		if e.event == eventDuplicate {
			return true
		}
	case fault.ErrConflict:
		return e.kind == fault.Domain && e.status == http.StatusConflict
	}
	return errors.Is(e.hiddenCause, target)
}

func (e *callError) As(target any) bool {
	return e.hiddenCause != nil && errors.As(e.hiddenCause, target)
}

// newError returns the error for ev, with the outcome that the call has recorded
// so far. label names the operation, or is "".
func (c *call) newError(ev event, label string, cause error) *callError {
	outcome := c.getOutcome()
	return &callError{
		kind:    decideRetry(decisionInput{event: ev, outcome: outcome}).kind,
		outcome: outcome,
		event:   ev,
		ownerID: c.getOwnerID(),
		text:    c.system.formatError(label, cause),
		cause:   cause,
	}
}

func (s *System) formatError(label string, cause error) string {
	if label == "" {
		return s.name + ": " + cause.Error()
	}
	return s.name + ": " + label + ": " + cause.Error()
}

// newMisuseError returns a [fault.ErrMisuse]: the calling code must be changed.
func newMisuseError(format string, args ...any) error {
	return fmt.Errorf("%w: %s", fault.ErrMisuse, fmt.Sprintf(format, args...))
}

var errOutsideVerb = newMisuseError("the request was sent outside a verb on this system; pass the context that Read, Keyed or Once gives to its function")

func (s *System) newOutsideVerbError(label string) error {
	return &callError{outcome: fault.NotApplied, text: s.formatError(label, errOutsideVerb), cause: errOutsideVerb}
}

// stripQuotedData truncates an error of net/http at its first quotation, which may
// contain request or response data.
func stripQuotedData(err error) error {
	if text, _, hasQuote := strings.Cut(err.Error(), `"`); hasQuote {
		return errors.New(strings.TrimRight(text, " :=,"))
	}
	return err
}
