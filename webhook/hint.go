package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/outguard-dev/outguard/internal/profile"
	"github.com/outguard-dev/outguard/internal/signature"
)

// Hint says that an object may have changed. It is not authenticated, so it has no
// status and no body: read the object from the provider, and act on that response.
//
// Both fields have only ASCII letters, digits, '-' and '_', and at most 128 bytes.
type Hint struct {
	ObjectID string
	// ObjectType selects the read operation: "payment" or "refund" for YooKassa, "capture"
	// or "checkout-order" for PayPal, the id's prefix "tr" for Mollie. It may be empty.
	ObjectType string
}

var identifierPattern = regexp.MustCompile(`^[-\w]{1,128}$`)

// NewHintHandler returns a handler for the webhooks of "mollie-classic", "paypal" or
// "yookassa", which it does not authenticate. It calls handleHint once for each request,
// and responds like [NewHandler]. The size limit of a body is 1 MiB.
//
// Return nil for an object that the provider does not have.
func NewHintHandler(provider string, handleHint func(context.Context, Hint) error) (http.Handler, error) {
	builtIn, err := profile.FindWebhook(provider)
	switch {
	case err != nil:
		return nil, fmt.Errorf("webhook: %w", err)
	case builtIn.Hint == nil:
		return nil, fmt.Errorf("webhook: the webhooks of %s are signed; use NewVerifier", provider)
	case handleHint == nil:
		return nil, errors.New("webhook: handleHint is nil")
	}
	return &handler[Hint]{
		readRequest: func(r *http.Request) ([]Hint, error) { return readHints(r, builtIn.Hint) },
		handleItem:  handleHint,
		getID:       func(hint Hint) string { return hint.ObjectID },
	}, nil
}

func readHints(r *http.Request, scheme *profile.HintScheme) ([]Hint, error) {
	body, err := readBody(r, signature.DefaultMaxBodySize)
	if err != nil {
		return nil, err
	}
	var hint Hint
	if scheme.IsForm {
		form, _ := url.ParseQuery(string(body)) // a malformed pair is skipped
		hint = Hint{form.Get(scheme.IDProperty), form.Get(scheme.TypeProperty)}
	} else {
		properties, err := signature.ReadProperties(body, scheme.IDProperty, scheme.TypeProperty)
		if err != nil {
			return nil, fmt.Errorf("webhook: %w", err)
		}
		hint = Hint{properties.GetText(scheme.IDProperty), properties.GetText(scheme.TypeProperty)}
	}
	if !identifierPattern.MatchString(hint.ObjectID) {
		return nil, fmt.Errorf("webhook: %s is not an id of 1 to 128 ASCII letters, digits, '-' and '_'", scheme.IDProperty)
	}
	if scheme.TypeSeparator != "" {
		hint.ObjectType, _, _ = strings.Cut(hint.ObjectType, scheme.TypeSeparator)
	}
	if !identifierPattern.MatchString(hint.ObjectType) {
		hint.ObjectType = ""
	}
	return []Hint{hint}, nil
}
