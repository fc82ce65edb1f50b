package wire

import (
	"errors"
	"net/http"
)

// ErrNoBody reports a success that has no body although the method returns a value, such as an
// undeclared 204. A write was applied. It is not retried, and the breaker counts it as a success.
var ErrNoBody = errors.New("the response has no body")

// DecodeError is a successful response that cannot be decoded. Find it with [errors.As]. A write
// was applied, and this is the only record of its result, such as the ID of a payment.
type DecodeError struct {
	Status int
	Header http.Header `json:"-"`
	// Raw is the body, or the item of a stream, up to limits.error_body.
	Raw []byte `json:"-"`
	// Body points to the declared type, with only the properties that could be decoded; any
	// other is zero, even a required one. It is nil if no property could be decoded.
	Body any `json:"-"`

	cause error
}

// Error names the invalid property, and includes no part of the body.
func (e *DecodeError) Error() string { return e.cause.Error() }

// Unwrap returns the cause, such as [ErrNoBody].
func (e *DecodeError) Unwrap() error { return e.cause }

// StreamError is an error that the provider reported inside a stream: an event of the type
// "error", or an item with an undeclared property "error". Find it with [errors.As].
type StreamError struct {
	// Raw is the event's data or the line, up to limits.error_body.
	Raw []byte `json:"-"`
}

// Error includes no part of the stream.
func (*StreamError) Error() string { return "the provider reported an error in the stream" }
