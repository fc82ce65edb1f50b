// Package fault reports two properties of an error: its [Kind], which decides
// whether it is retried and which HTTP status it maps to, and its [Outcome], which says
// whether the failed call changed the provider.
//
// Give your own error type a kind with a method:
//
//	func (OrderTooLarge) Kind() fault.Kind { return fault.Domain }
//
// The package imports only the standard library, so a domain may import it.
package fault

// Kind is the class of a failure.
type Kind uint8

const (
	// Unexpected is the kind of an error that has none: a bug. It is never retried.
	Unexpected Kind = iota
	// Domain is a rejection by a business rule, the caller's or the provider's. It is never retried.
	Domain
	// Validation is invalid input, detected before anything was sent. It is never retried.
	Validation
	// Integration is a failure of the provider or of the network path to it.
	Integration
	// Technical is a transient fault in the caller's own process. It is retried after a delay.
	Technical
)

// String returns the kind's name in lower case, as in logs and metrics.
func (k Kind) String() string {
	switch k {
	case Domain:
		return "domain"
	case Validation:
		return "validation"
	case Integration:
		return "integration"
	case Technical:
		return "technical"
	default:
		return "unexpected"
	}
}

// IsRejection reports whether k is Domain or Validation, the kinds that mean that
// the request was rejected and nothing was applied.
func (k Kind) IsRejection() bool { return k == Domain || k == Validation }

// KindOf returns the kind of the outermost error in err's chain that has one.
// Joined errors give the most severe of their kinds.
//
// Domain and Validation always mean that nothing was applied: such an error
// around a call that was, or may have been, applied is Integration.
func KindOf(err error) Kind { return classifyError(err).kind }

// New returns an error of the given kind, suitable as a sentinel. Package problem
// shows the text of a Domain or Validation one to clients.
func New(kind Kind, text string) error { return &textError{text, kind} }

// textError wraps nothing, so package problem may show its whole text.
type textError struct {
	text string
	kind Kind
}

func (e *textError) Error() string { return e.text }
func (e *textError) Kind() Kind    { return e.kind }

// Wrap gives err a kind and keeps its text and chain. It returns nil for nil.
func Wrap(kind Kind, err error) error {
	if err == nil {
		return nil
	}
	return &kindError{err, kind}
}

type kindError struct {
	error
	kind Kind
}

func (e *kindError) Kind() Kind    { return e.kind }
func (e *kindError) Unwrap() error { return e.error }
