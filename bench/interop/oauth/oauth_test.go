package oauth_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/bench/interop/internal/server"
	"github.com/outguard-dev/outguard/bench/interop/oauth/internal/oauthapi"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/wire"
)

// client records the tokens that it sends.
type client struct {
	*oauthapi.Client
	sentTokens []string // one for each request
}

func newClient(baseURL string, credentials wire.OAuth2) *client {
	c := new(client)
	recordToken := func(r *http.Request, _ []byte) error {
		c.sentTokens = append(c.sentTokens, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		return nil
	}
	cfg := outguard.Config{Defaults: outguard.Settings{BaseURL: baseURL, Sign: recordToken}}
	c.Client = requireValue(oauthapi.New(cfg, oauthapi.Credentials{Oauth: credentials}))
	return c
}

func (c *client) introspectToken(t *testing.T, token string) (isActive bool, err error) {
	return outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (bool, error) {
		state, err := c.IntrospectToken(ctx, oauthapi.TokenRequest{Token: token})
		return err == nil && state.Active, err
	})
}

func TestTokenIsFetchedExpiresAndIsRefreshed(t *testing.T) {
	baseURL, credentials := startGlewlwyd(t, 4*time.Second)
	c := newClient(baseURL, credentials)
	if _, err := c.introspectToken(t, "unknown"); err != nil {
		t.Fatal(err)
	}
	firstToken := c.sentTokens[0]

	server.WaitUntil(t, "the server rejects the first token", func() bool {
		stale := newClient(baseURL, wire.OAuth2{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: firstToken})})
		defer stale.System().Close()
		_, err := stale.introspectToken(t, "unknown")
		return errors.Is(err, fault.ErrCredentials)
	})
	c.sentTokens = nil
	if isActive, err := c.introspectToken(t, firstToken); isActive || err != nil || slices.Contains(c.sentTokens, firstToken) {
		t.Errorf("actual active=%v, %v; expected a new token to report the first one as inactive", isActive, err)
	}
}

func TestTokenIsReusedUntilItIsRevoked(t *testing.T) {
	c := newClient(startGlewlwyd(t, time.Hour))
	if _, err := c.introspectToken(t, "unknown"); err != nil {
		t.Fatal(err)
	}
	firstToken := c.sentTokens[0]
	if !requireValue(c.introspectToken(t, firstToken)) || c.sentTokens[1] != firstToken {
		t.Fatal("expected the first token to be active and reused")
	}
	requireValue(outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (bool, error) {
		return true, c.RevokeToken(ctx, oauthapi.TokenRequest{Token: firstToken})
	}))
	if isActive, err := c.introspectToken(t, firstToken); isActive || err != nil {
		t.Errorf("actual active=%v, %v; expected a new token to report the first one as inactive", isActive, err)
	}
}

func TestWrongSecretIsCredentialsError(t *testing.T) {
	baseURL, credentials := startGlewlwyd(t, time.Hour)
	credentials.ClientSecret = "wrong"
	if _, err := newClient(baseURL, credentials).introspectToken(t, "unknown"); !errors.Is(err, fault.ErrCredentials) {
		t.Errorf("actual %v, expected ErrCredentials", err)
	}
}
