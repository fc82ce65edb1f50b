package wire

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"sync/atomic"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// OAuth2 configures the client credentials flow, or any other token source. It
// is formatted as [redacted].
type OAuth2 struct {
	ClientID, ClientSecret string
	// Scopes are the scopes to request. Nil means those that the client's operations
	// declare, and an empty slice means none.
	Scopes []string
	// TokenURL overrides the token URL in the document.
	TokenURL string
	// Source, if set, supplies the tokens, and the other fields are ignored.
	Source oauth2.TokenSource
}

// Format implements [fmt.Formatter].
func (OAuth2) Format(f fmt.State, _ rune) { Redact(f) }

// MarshalJSON redacts the credentials in JSON logs.
func (OAuth2) MarshalJSON() ([]byte, error) { return RedactJSON() }

func (c *endpointClient) newTokenCredential(ctx context.Context, s Scheme, o OAuth2) (credential, error) {
	if o.Source == nil && o.ClientID == "" && o.ClientSecret == "" {
		return nil, nil
	}
	source, err := c.getTokenSource(ctx, s, o)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, r *request) error {
		token, err := source.getToken(ctx)
		if err == nil {
			r.setToken(source, token)
			r.OAuthClientID = o.ClientID
		}
		return err
	}, nil
}

// tokenKey identifies a cached token of a client whose credentials come from a function.
type tokenKey struct {
	tenant, scheme string
	digest         [sha256.Size]byte // of the OAuth2 fields, except Source
}

// getTokenSource returns the source for o. A cached source is reused only for the same
// tenant and the same credentials, so a token is never sent for another account.
func (c *endpointClient) getTokenSource(ctx context.Context, s Scheme, o OAuth2) (*tokenSource, error) {
	if c.tokenSources == nil || o.Source != nil && !reflect.ValueOf(o.Source).Comparable() {
		return c.newTokenSource(s, o)
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %t", o.ClientID, o.ClientSecret, o.TokenURL, o.Scopes, o.Scopes == nil))
	slot := c.tokenSources.GetValue(tokenKey{strings.Clone(engine.GetTenant(ctx)), s.Name, digest},
		func() *atomic.Pointer[tokenSource] { return new(atomic.Pointer[tokenSource]) })
	for {
		cached := slot.Load()
		if cached != nil && cached.userSource == o.Source {
			return cached, nil
		}
		if source, err := c.newTokenSource(s, o); err != nil || slot.CompareAndSwap(cached, source) {
			return source, err
		}
	}
}

func (c *endpointClient) newTokenSource(s Scheme, o OAuth2) (*tokenSource, error) {
	source := &tokenSource{errorPrefix: c.System().String() + ": no token for Credentials." + s.Name, userSource: o.Source}
	if o.Source != nil {
		source.fetchToken = o.Source.Token
		return source, nil
	}
	tokenURL, err := c.resolveTokenURL(s.TokenURL, o.TokenURL)
	if err != nil {
		return nil, err
	}
	flow := &clientCredentialsFlow{system: c.engine}
	config := &clientcredentials.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes, TokenURL: tokenURL}
	if flow.hasDocumentScopes = o.Scopes == nil; flow.hasDocumentScopes {
		config.Scopes = s.Scopes
	}
	flow.config.Store(config)
	source.fetchToken = flow.fetchToken
	return source, nil
}

// clientCredentialsFlow fetches tokens, and remembers the form of request that succeeded.
type clientCredentialsFlow struct {
	system            *engine.System
	config            atomic.Pointer[clientcredentials.Config]
	hasDocumentScopes bool
}

// fetchToken repeats a request that was rejected for its form: with the secret in the body
// instead of the header, and without the document's scopes if the client is not granted them.
// Package oauth2 can detect the first, but it also repeats a throttled request.
func (f *clientCredentialsFlow) fetchToken() (*oauth2.Token, error) {
	// Callers share one fetch, so it uses the HTTP client's timeout and no caller's deadline.
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, f.system.NewTokenClient())
	config := *f.config.Load()
	canChangeStyle := config.AuthStyle == oauth2.AuthStyleAutoDetect
	config.AuthStyle = cmp.Or(config.AuthStyle, oauth2.AuthStyleInHeader)
	var outageErr error // of the first form; if that form is correct, the second is rejected
	for {
		token, err := config.Token(ctx)
		if err == nil {
			f.config.Store(&config)
			return token, nil
		}
		rejection, isRejection := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case errors.Is(engine.SanitizeTokenError(err), fault.ErrThrottled):
			return nil, err
		case isRejection && rejection.ErrorCode == "invalid_scope" && f.hasDocumentScopes && config.Scopes != nil:
			config.Scopes = nil
		case canChangeStyle:
			if !isRejection || rejection.Response.StatusCode >= http.StatusInternalServerError {
				outageErr = err
			}
			config.AuthStyle, canChangeStyle = oauth2.AuthStyleInParams, false
		default:
			return nil, cmp.Or(outageErr, err)
		}
	}
}

// resolveTokenURL returns the URL that receives the client secret. If base_url differs from
// the document's server, either the token URL is rebased on it or the caller must configure
// one, so that a sandbox secret is never sent to the production host.
func (c *endpointClient) resolveTokenURL(documentURL, configuredURL string) (string, error) {
	base, baseErr := url.Parse(cmp.Or(c.BaseURL, c.server) + "/")
	server, serverErr := url.Parse(c.server + "/")
	token, err := url.Parse(cmp.Or(configuredURL, documentURL))
	if cmp.Or(baseErr, serverErr, err) != nil || *token == (url.URL{}) {
		return "", errors.New("needs a valid TokenURL")
	}
	switch rest, underServer := strings.CutPrefix(documentURL, c.server+"/"); {
	case !token.IsAbs() && token.Host == "":
		token = base.ResolveReference(token)
	case configuredURL != "", engine.IsSameOrigin(base, server), engine.IsSameOrigin(base, token):
	case underServer && server.IsAbs():
		return c.BaseURL + "/" + rest, nil
	case engine.IsSameOrigin(server, token):
		token.Scheme, token.Host = base.Scheme, base.Host
	default:
		return "", fmt.Errorf("needs a TokenURL: base_url is set, and the document's token URL is on another host, %s", token.Host)
	}
	if token.Host == "" || token.Scheme == "" {
		return "", errors.New("needs an absolute TokenURL, or the setting base_url")
	}
	return token.String(), nil
}
