package problem

import (
	"iter"
	"net/http"
	"strings"

	"github.com/outguard-dev/outguard/fault"
)

type (
	providerResponse interface{ ProviderStatus() int }
	kindError        interface{ Kind() fault.Kind }
	// outcomeError is a verb's error or an adapter's outcome override. Its message is for operators.
	outcomeError interface{ Outcome() fault.Outcome }
)

var defaultDetails = map[int]string{
	http.StatusBadRequest:          "The request is not valid.",
	http.StatusNotFound:            "The requested resource does not exist.",
	http.StatusConflict:            "The request conflicts with the current state.",
	http.StatusUnprocessableEntity: "The request was rejected.",
	statusClientClosedRequest:      "The request was cancelled.",
	http.StatusInternalServerError: "An internal error occurred.",
	http.StatusBadGateway:          "A service that this request depends on failed.",
	http.StatusServiceUnavailable:  "A service that this request depends on is unavailable. Try again later.",
	http.StatusGatewayTimeout:      "A service that this request depends on did not respond in time.",
}

func (f failure) getDetail() string {
	for err := range f.iterateRejections() {
		if text := getOwnMessage(err); text != "" {
			return text
		}
	}
	return defaultDetails[f.status]
}

// getOwnMessage returns err's message without the messages of the errors that it
// wraps, or "" if err has no message that is safe for clients.
func getOwnMessage(err error) string {
	_, hasOutcome := err.(outcomeError)
	_, isField := err.(*fault.FieldError)                                              //nolint:errorlint // the caller walks the tree
	if hasOutcome || isField || err == fault.ErrConflict || err == fault.ErrNotFound { //nolint:errorlint // a user's error may match it by Is
		return ""
	}
	text := err.Error()
	for _, cause := range fault.UnwrapCauses(err) {
		text = strings.TrimSuffix(text, ": "+cause.Error())
	}
	for inner := range iterateTree(fault.UnwrapCauses(err)...) {
		if strings.Contains(text, inner.Error()) {
			return ""
		}
	}
	return text
}

func (f failure) describeProblem() (typeURI, title string, members map[string]any) {
	for err := range f.iterateRejections() {
		if d, ok := err.(Describer); ok {
			return d.Problem()
		}
	}
	return "", "", nil
}

type fieldProblem struct {
	Field  string `json:"field"`
	Detail string `json:"detail"`
}

func (f failure) listFieldProblems() []fieldProblem {
	var fields []fieldProblem
	for err := range f.iterateRejections() {
		if e, ok := err.(*fault.FieldError); ok { //nolint:errorlint // the loop visits each wrapped error
			fields = append(fields, fieldProblem{e.Field, e.Reason})
		}
	}
	return fields
}

// iterateRejections yields the user-defined errors of kind f.kind, outermost first,
// if f.kind is Domain or Validation. No other error's content may reach the client.
func (f failure) iterateRejections() iter.Seq[error] {
	return func(yield func(error) bool) {
		if !f.kind.IsRejection() {
			return
		}
		for err := range iterateTree(f.err) {
			_, isResponse := err.(providerResponse)
			if e, ok := err.(kindError); ok && e.Kind() == f.kind && !isResponse && !yield(err) {
				return
			}
		}
	}
}

// iterateTree yields errs and every error that they wrap, in the order of [errors.Is].
func iterateTree(errs ...error) iter.Seq[error] {
	return func(yield func(error) bool) { walkErrors(errs, yield) }
}

func walkErrors(errs []error, yield func(error) bool) bool {
	for _, err := range errs {
		if !yield(err) || !walkErrors(fault.UnwrapCauses(err), yield) {
			return false
		}
	}
	return true
}
