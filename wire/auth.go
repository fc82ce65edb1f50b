package wire

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// Basic holds the credentials for HTTP basic authentication. It is formatted as [redacted].
type Basic struct{ Username, Password string }

// Format implements [fmt.Formatter].
func (Basic) Format(f fmt.State, _ rune) { Redact(f) }

// MarshalJSON redacts the credentials in JSON logs.
func (Basic) MarshalJSON() ([]byte, error) { return RedactJSON() }

const redacted = "[redacted]"

// Redact implements the Format method of a type that holds credentials: it writes [redacted] to w.
func Redact(w io.Writer) { _, _ = io.WriteString(w, redacted) }

// RedactJSON implements the MarshalJSON method of a type that holds credentials.
func RedactJSON() ([]byte, error) { return []byte(`"` + redacted + `"`), nil }

// Scheme is a security scheme with the caller's credential for it.
type Scheme struct {
	Name     string
	In, Wire string // the location and name of an API key; other credentials use the Authorization header
	Prefix   string // the HTTP scheme, such as Bearer
	TokenURL string
	Scopes   []string // the OAuth scopes that the client's operations declare
	// Value is a string, a [Basic], an [OAuth2], or nil for mutual TLS.
	Value any
}

// credential adds a credential to a request. It is a function so that the secret cannot be printed.
type credential func(ctx context.Context, r *request) error

// buildCredentials returns a credential for each scheme that the caller configured, by its name.
func (c *endpointClient) buildCredentials(ctx context.Context, schemes []Scheme) (map[string]credential, error) {
	credentials := map[string]credential{}
	for _, s := range schemes {
		var cred credential
		var err error
		switch value := s.Value.(type) {
		case string:
			cred, err = newStaticCredential(s, value)
		case Basic:
			cred, err = newBasicCredential(s, value)
		case OAuth2:
			cred, err = c.newTokenCredential(ctx, s, value)
		default:
			if c.ClientCert {
				cred = func(context.Context, *request) error { return nil }
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: Credentials.%s %w", c.System(), s.Name, err)
		}
		if cred != nil {
			credentials[s.Name] = cred
		}
	}
	return credentials, nil
}

// getCredentials returns the client's fixed credentials, or those of its function for ctx.
func (c *endpointClient) getCredentials(ctx context.Context) (map[string]credential, error) {
	if c.getSchemes == nil {
		return c.credentials, nil
	}
	schemes, err := c.getSchemes(engine.WithoutClientTrace(ctx))
	if err != nil {
		// A failure of the credential store must not count against this provider's breaker.
		kind := fault.KindOf(err)
		if !kind.IsRejection() {
			kind = fault.Technical
		}
		return nil, notAppliedError{kind, fmt.Errorf("%s: the credentials function failed: %w", c.System(), err)}
	}
	credentials, err := c.buildCredentials(ctx, schemes)
	if err != nil {
		return nil, notAppliedError{fault.Unexpected, err}
	}
	return credentials, nil
}

func newStaticCredential(s Scheme, value string) (credential, error) {
	if value == "" {
		return nil, nil
	}
	if s.Wire == "" {
		s.In, s.Wire = "header", "Authorization"
	}
	if prefix := s.Prefix + " "; s.Prefix != "" && !strings.EqualFold(value[:min(len(value), len(prefix))], prefix) {
		value = prefix + value
	}
	if !isValidValue(s.In, value) {
		return nil, fmt.Errorf("contains a character that is invalid in a %s, such as a line break", s.In)
	}
	return func(_ context.Context, r *request) error {
		r.setValue(s.In, s.Wire, value)
		return nil
	}, nil
}

func newBasicCredential(s Scheme, b Basic) (credential, error) {
	if b == (Basic{}) {
		return nil, nil
	}
	if strings.Contains(b.Username, ":") {
		return nil, errors.New("has a colon in its Username, which basic authentication does not allow")
	}
	s.Prefix = "Basic"
	return newStaticCredential(s, base64.StdEncoding.EncodeToString([]byte(b.Username+":"+b.Password)))
}

// addCredentials adds the first security alternative whose credentials are all configured.
// An anonymous alternative has the lowest priority, regardless of its position in the document.
func (c *endpointClient) addCredentials(ctx context.Context, r *request) error {
	if len(r.op.Security) == 0 {
		return nil
	}
	credentials, err := c.getCredentials(ctx)
	if err != nil {
		return err
	}
	anonymous := c.Signed
	for _, names := range r.op.Security {
		anonymous = anonymous || len(names) == 0
		if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return credentials[name] == nil }) {
			continue
		}
		for _, name := range names {
			if err := credentials[name](ctx, r); err != nil {
				return err
			}
		}
		return nil
	}
	if anonymous {
		return nil
	}
	alternatives := make([]string, len(r.op.Security))
	for i, names := range r.op.Security {
		alternatives[i] = strings.Join(names, " and ")
	}
	// Missing credentials are a configuration error, so the kind is Unexpected and not Validation.
	return notAppliedError{fault.Unexpected, fmt.Errorf("%s: %s %s needs credentials: set %s in Credentials",
		c.System(), r.op.Method, r.op.Path, strings.Join(alternatives, ", or "))}
}

// notAppliedError is an error that occurred before the request was sent.
type notAppliedError struct {
	kind fault.Kind
	error
}

func (e notAppliedError) Unwrap() error        { return e.error }
func (e notAppliedError) Kind() fault.Kind     { return e.kind }
func (notAppliedError) Outcome() fault.Outcome { return fault.NotApplied }
