package fault

// Outcome says whether a call changed the provider.
type Outcome uint8

const (
	// Unknown means that a write may have been applied. Repeat it only with the
	// same key, or look it up first.
	Unknown Outcome = iota
	// NotApplied means that the call changed nothing.
	NotApplied
	// Applied means that a write succeeded, and then something failed.
	Applied
)

// String returns the outcome's name in snake case, as in logs and metrics.
func (o Outcome) String() string {
	switch o {
	case NotApplied:
		return "not_applied"
	case Applied:
		return "applied"
	default:
		return "unknown"
	}
}

// Combine returns the outcome of two calls taken together: Unknown if either is,
// otherwise Applied if either is.
func (o Outcome) Combine(other Outcome) Outcome {
	if o == Unknown || other == NotApplied {
		return o
	}
	return other
}

// OutcomeOf returns the outcome of the call that failed with err.
//
// It is the outcome of the outermost error in the chain with a method
// Outcome() [Outcome], which every verb's error has. If there is none, Domain and
// Validation errors are NotApplied and all others are Unknown. The outcomes of
// joined errors are combined with [Outcome.Combine].
func OutcomeOf(err error) Outcome { return classifyError(err).outcome }

// Refused overrides the outcome of the latest attempt: it changed nothing, although
// its response looked like a success, such as a decline inside a 200. Return it from
// the verb's function. It never overrides an earlier attempt's unknown outcome, or
// the outcome of a call that has ended. If err has no kind, it becomes Domain.
// Refused returns nil for nil.
func Refused(err error) error {
	if err == nil {
		return nil
	}
	inner := classifyError(err)
	e := &overrideError{kindError{err, Domain}, NotApplied, NotApplied}
	if inner.hasKind {
		e.kind = inner.declaredKind
	}
	if inner.hasOutcome {
		e.outcome = inner.outcome // only the verb can decide whether the override applies to it
	}
	return e
}

// InDoubt overrides the outcome of the latest attempt: the write may have been
// applied, although its response looked like a rejection, such as "duplicate order".
// The error becomes Integration; it counts as a breaker failure only if err already did.
// InDoubt returns nil for nil.
func InDoubt(err error) error {
	if err == nil {
		return nil
	}
	return &overrideError{kindError{err, Integration}, Unknown, Unknown}
}

// WithOutcome returns err with the given outcome, for a fake implementation of a
// port. If err has no kind, it becomes Integration. Inside a verb it can add to the
// recorded outcome but never clears it; see [Refused]. WithOutcome returns nil for nil.
func WithOutcome(err error, outcome Outcome) error {
	if err == nil {
		return nil
	}
	e := &outcomeError{kindError{err, Integration}, outcome}
	if inner := classifyError(err); inner.hasKind && (outcome == NotApplied || !inner.declaredKind.IsRejection()) {
		e.kind = inner.declaredKind
	}
	return e
}

type outcomeError struct {
	kindError
	outcome Outcome
}

func (e *outcomeError) Outcome() Outcome { return e.outcome }

type overrideError struct {
	kindError
	override, outcome Outcome
}

func (e *overrideError) Outcome() Outcome { return e.outcome }

// GetOutcomeOverride tells the verb which outcome to give the latest attempt.
func (e *overrideError) GetOutcomeOverride() Outcome { return e.override }
