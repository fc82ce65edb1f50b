package fault

import (
	"errors"
	"fmt"
	"reflect"
)

// classification is the kind and the outcome of an error tree.
type classification struct {
	kind         Kind
	declaredKind Kind // kind, before the outcome changed it to Integration
	outcome      Outcome
	hasKind      bool
	hasOutcome   bool // an error stated the outcome; otherwise the kind implies it
}

// multiWrapType is the type of fmt.Errorf's result for several %w. It describes one
// failure, so a part with no kind is only a label. Any other error with several
// causes holds several failures, and one with no kind has an unknown outcome.
var multiWrapType = reflect.TypeOf(fmt.Errorf("%w%w", errors.ErrUnsupported, errors.ErrUnsupported))

// UnwrapCauses returns the errors that err wraps directly, by either form of Unwrap.
func UnwrapCauses(err error) []error {
	switch e := err.(type) { //nolint:errorlint // one step of the traversal that errors.As makes
	case interface{ Unwrap() []error }:
		return e.Unwrap()
	case interface{ Unwrap() error }:
		if cause := e.Unwrap(); cause != nil {
			return []error{cause}
		}
	}
	return nil
}

func classifyError(err error) classification {
	c := classifyCauses(UnwrapCauses(err), reflect.TypeOf(err) == multiWrapType)
	if e, ok := err.(interface{ Outcome() Outcome }); ok {
		c.outcome, c.hasOutcome = e.Outcome(), true
	}
	if e, ok := err.(interface{ Kind() Kind }); ok {
		c.declaredKind, c.hasKind = e.Kind(), true
		if !c.hasOutcome {
			c.outcome = Unknown
			if c.declaredKind.IsRejection() {
				c.outcome = NotApplied
			}
		}
	}
	c.kind = c.declaredKind
	if c.kind.IsRejection() && c.outcome != NotApplied {
		c.kind = Integration
	}
	return c
}

func classifyCauses(causes []error, isOneFailure bool) classification {
	var combined classification
	isFirst := true
	for _, cause := range causes {
		c := classifyError(cause)
		if isOneFailure && !c.hasKind && !c.hasOutcome {
			continue
		}
		if isFirst {
			combined, isFirst = c, false
			continue
		}
		if getSeverity(c.kind) > getSeverity(combined.kind) {
			combined.kind, combined.declaredKind = c.kind, c.declaredKind
		}
		combined.outcome = combined.outcome.Combine(c.outcome)
		combined.hasKind = combined.hasKind || c.hasKind
		combined.hasOutcome = combined.hasOutcome || c.hasOutcome
	}
	return combined
}

func getSeverity(kind Kind) int {
	switch kind {
	case Validation:
		return 0
	case Domain:
		return 1
	case Technical:
		return 2
	case Integration:
		return 3
	default:
		return 4
	}
}
