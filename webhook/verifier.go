// Package webhook receives a provider's webhooks.
//
// For a provider that signs them, pass a [Verifier] to [NewHandler], whose function
// receives each verified [Event]. For one that does not, use [NewHintHandler], whose
// function receives only the id of an object to read from the provider.
//
// Providers deliver an event more than once and in any order. Deduplicate by [Event.ID].
package webhook

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/outguard-dev/outguard/internal/profile"
	"github.com/outguard-dev/outguard/internal/signature"
)

// Event is one event whose signature was verified.
type Event struct {
	// ID is the same in every delivery of the event. It is derived only from signed
	// values, and is printable text of 1 to 255 bytes.
	ID string
	// Type is the provider's name for the kind of event, such as "payment_intent.succeeded",
	// or "" if the event has none. GitHub sends it in a header that it does not sign.
	Type string
	// Body is the event as a JSON object. If the provider signs only some properties,
	// as Adyen does, it has only those.
	Body []byte
}

// Scheme describes how a provider signs its webhooks with an HMAC. docs/webhooks.md
// lists its fields.
type Scheme = profile.WebhookScheme

// Verifier verifies the webhooks of one endpoint. It is safe for concurrent use.
type Verifier struct{ scheme *signature.Scheme }

// NewVerifier returns a verifier for a built-in scheme: "adyen", "adyen-header", "github",
// "mollie", "square", "standard-webhooks" or "stripe".
//
// A request verifies if it is signed with any of secrets, so pass both the current and
// the previous secret during a rotation. An empty secret is ignored; it is an error if
// all are empty.
func NewVerifier(provider string, secrets ...string) (*Verifier, error) {
	scheme, err := FindScheme(provider)
	if err != nil {
		return nil, err
	}
	return NewSchemeVerifier(scheme, secrets...)
}

// FindScheme returns a copy of a built-in scheme, to modify and pass to [NewSchemeVerifier].
func FindScheme(provider string) (Scheme, error) {
	builtIn, err := profile.FindWebhook(provider)
	switch {
	case err != nil:
		return Scheme{}, fmt.Errorf("webhook: %w; describe any other in a Scheme", err)
	case builtIn.Scheme == nil:
		return Scheme{}, fmt.Errorf("webhook: the webhooks of %s have no HMAC to verify; use NewHintHandler", provider)
	}
	return *builtIn.Scheme, nil
}

// NewSchemeVerifier is like [NewVerifier] for any scheme.
func NewSchemeVerifier(scheme Scheme, secrets ...string) (*Verifier, error) {
	validated, err := signature.NewScheme(scheme, secrets)
	if err != nil {
		return nil, fmt.Errorf("webhook: %w", err)
	}
	return &Verifier{validated}, nil
}

// VerifyRequest reads the body of r and returns its events, of which there is at least
// one. If any event of a batch fails verification, it returns none. The error for a
// body above the size limit wraps an [http.MaxBytesError].
//
// [NewHandler] calls it; call it directly only to write the response yourself.
func (v *Verifier) VerifyRequest(r *http.Request) ([]Event, error) {
	body, err := readBody(r, v.scheme.MaxBodySize)
	if err != nil {
		return nil, err
	}
	verified, err := v.scheme.VerifyEvents(r, body, time.Now())
	if err != nil {
		return nil, fmt.Errorf("webhook: %w", err)
	}
	events := make([]Event, len(verified))
	for i, event := range verified {
		events[i] = Event(event)
	}
	return events, nil
}

var errEmptyBody = errors.New("webhook: the body is empty; check that no middleware reads it first")

func readBody(r *http.Request, maxSize int64) (body []byte, err error) {
	switch {
	case r.Body == nil:
	case r.ContentLength > maxSize:
		err = &http.MaxBytesError{Limit: maxSize}
	default:
		// The declared length is not authenticated, so it reserves at most maxInitialSize.
		const maxInitialSize = 64 << 10
		buffer := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, maxInitialSize)+bytes.MinRead))
		_, err = buffer.ReadFrom(http.MaxBytesReader(nil, r.Body, maxSize))
		body = buffer.Bytes()
	}
	switch tooLarge, isTooLarge := errors.AsType[*http.MaxBytesError](err); {
	case isTooLarge:
		return nil, fmt.Errorf("webhook: the body exceeds %d bytes: %w", tooLarge.Limit, err)
	case err != nil:
		return nil, errors.New("webhook: the body is truncated") // err may contain the server's address
	case len(body) == 0:
		return nil, errEmptyBody
	}
	return body, nil
}
