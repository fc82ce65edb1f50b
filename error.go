package outguard

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// StatusError is a provider's response that is not a success. Find it with
// [errors.As], or its typed body with [ErrorBody]. It does not determine the outcome:
// a 422 after a lost response does not mean that nothing was applied, so call
// fault.OutcomeOf on the error that contains it.
type StatusError struct {
	Status int
	Header http.Header `json:"-"`
	// Raw is the body, up to limits.error_body.
	Raw []byte `json:"-"`
	// Body points to the decoded body, if the document declares one and it matches.
	Body any `json:"-"`
	// Code and RequestID are the values at the profile's error_code and request_id, or "".
	Code, RequestID string `json:",omitempty"`
}

func newStatusError(response *engine.ErrorResponse) error { return (*StatusError)(response) }

// Error includes the status, Code and RequestID, and no other part of the body.
func (e *StatusError) Error() string {
	text := strings.TrimSpace("provider returned " + strconv.Itoa(e.Status) + " " + http.StatusText(e.Status))
	if e.Code != "" {
		text += ", code " + e.Code
	}
	if e.RequestID != "" {
		text += ", request id " + e.RequestID
	}
	return text
}

// ProviderStatus returns e.Status, for code that does not import this package.
func (e *StatusError) ProviderStatus() int { return e.Status }

// ErrorBody returns the decoded body of the provider's error response in err's
// chain, if it is a T.
func ErrorBody[T any](err error) (*T, bool) {
	statusErr, ok := errors.AsType[*StatusError](err)
	if !ok {
		return nil, false
	}
	body, ok := statusErr.Body.(*T)
	return body, ok
}
