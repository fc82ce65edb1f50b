package fault_test

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

// verbError imitates a verb's error.
type verbError struct {
	kind       fault.Kind
	outcome    fault.Outcome
	retryAfter time.Duration
}

func (verbError) Error() string               { return "call failed" }
func (e verbError) Kind() fault.Kind          { return e.kind }
func (e verbError) Outcome() fault.Outcome    { return e.outcome }
func (e verbError) RetryAfter() time.Duration { return e.retryAfter }

var (
	domain         = fault.New(fault.Domain, "declined")
	invalid        = fault.Invalid("amount", "is required")
	technical      = fault.New(fault.Technical, "disk full")
	notSent        = verbError{kind: fault.Integration, outcome: fault.NotApplied}
	unknownOutcome = verbError{kind: fault.Integration, outcome: fault.Unknown}
	applied        = verbError{kind: fault.Integration, outcome: fault.Applied}
)

func TestKindOfAndOutcomeOf(t *testing.T) {
	for _, tt := range []struct {
		name     string
		err      error
		expected string
	}{
		{"nil", nil, "unexpected unknown"},
		{"no kind", io.EOF, "unexpected unknown"},
		{"domain", domain, "domain not_applied"},
		{"conflict", fault.ErrConflict, "domain not_applied"},
		{"field", invalid, "validation not_applied"},
		{"technical", technical, "technical unknown"},
		{"wrapped", fmt.Errorf("pay: %w", applied), "integration applied"},
		{"outermost kind", fault.Wrap(fault.Technical, domain), "technical unknown"},
		{"kind over a record", fault.Wrap(fault.Technical, notSent), "technical not_applied"},
		{"domain over nothing sent", fault.Wrap(fault.Domain, notSent), "domain not_applied"},
		{"domain over an unknown outcome", fault.Wrap(fault.Domain, unknownOutcome), "integration unknown"},
		{"validation over a write", fault.Wrap(fault.Validation, applied), "integration applied"},
		{"label", fmt.Errorf("%w: %w", domain, io.EOF), "domain not_applied"},
		{"only labels", fmt.Errorf("%w: %w", fault.ErrTimeout, io.EOF), "unexpected unknown"},
		{"domain label on an unknown outcome", fmt.Errorf("%w: %w", domain, unknownOutcome), "integration unknown"},
		{"joined fields", errors.Join(invalid, invalid), "validation not_applied"},
		{"joined rejections", errors.Join(invalid, domain), "domain not_applied"},
		{"joined with no kind", errors.Join(domain, io.EOF), "unexpected unknown"},
		{"joined with a write", errors.Join(notSent, applied), "integration applied"},
		{"joined with an unknown outcome", errors.Join(applied, unknownOutcome, notSent), "integration unknown"},
		{"joined with an overridden domain", errors.Join(technical, fault.Wrap(fault.Domain, unknownOutcome)), "integration unknown"},
		{"stated outcome", fault.WithOutcome(io.EOF, fault.NotApplied), "integration not_applied"},
		{"stated outcome keeps a kind", fault.WithOutcome(technical, fault.Applied), "technical applied"},
		{"stated outcome over a rejection", fault.WithOutcome(domain, fault.Unknown), "integration unknown"},
		{"refused", fault.Refused(io.EOF), "domain not_applied"},
		{"refused keeps a kind", fault.Refused(technical), "technical not_applied"},
		{"in doubt", fault.InDoubt(domain), "integration unknown"},
		{"in doubt over a record", fault.InDoubt(notSent), "integration unknown"},
		{"domain over in doubt", fault.Wrap(fault.Domain, fault.InDoubt(io.EOF)), "integration unknown"},
	} {
		if actual := fmt.Sprint(fault.KindOf(tt.err), " ", fault.OutcomeOf(tt.err)); actual != tt.expected {
			t.Errorf("%s: actual %s, expected %s", tt.name, actual, tt.expected)
		}
	}
}

func TestWrappersKeepTextChainAndNil(t *testing.T) {
	wrap := func(err error) error { return fault.Wrap(fault.Technical, err) }
	for i, wrapper := range []func(error) error{wrap, fault.Refused, fault.InDoubt} {
		if err := wrapper(io.EOF); !errors.Is(err, io.EOF) || err.Error() != "EOF" || wrapper(nil) != nil {
			t.Errorf("wrapper %d: actual %v and %v", i, err, wrapper(nil))
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for err, expected := range map[error]time.Duration{
		io.EOF:         0,
		unknownOutcome: 0,
		fmt.Errorf("pay: %w", verbError{retryAfter: time.Second}): time.Second,
	} {
		if actual, ok := fault.RetryAfter(err); actual != expected || ok != (expected > 0) {
			t.Errorf("%v: actual %v, %v", err, actual, ok)
		}
	}
}

func TestWrappingPreservesUnknownOutcome(t *testing.T) {
	var checkWrappers func(err error, depth int)
	checkWrappers = func(err error, depth int) {
		if kind := fault.KindOf(err); fault.OutcomeOf(err) != fault.Unknown || kind == fault.Domain || kind == fault.Validation {
			t.Fatalf("%v is %v, %v", err, kind, fault.OutcomeOf(err))
		}
		if depth == 0 {
			return
		}
		for kind := range fault.Technical + 1 {
			checkWrappers(fault.Wrap(kind, err), depth-1)
		}
		for _, other := range []error{domain, invalid, technical, notSent, applied, io.EOF, fault.Refused(io.EOF)} {
			checkWrappers(errors.Join(other, err), depth-1)
			checkWrappers(errors.Join(err, other), depth-1)
			checkWrappers(fmt.Errorf("%w: %w", other, err), depth-1)
			checkWrappers(fmt.Errorf("%w: %w", err, other), depth-1)
		}
	}
	checkWrappers(unknownOutcome, 3)
}
