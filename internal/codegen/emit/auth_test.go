package emit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/shop"
	"github.com/outguard-dev/outguard/wire"
)

func listCities(ctx context.Context, c *shop.Client) error {
	_, err := outguard.Read(ctx, c, c.ListCities)
	return err
}

func serveToken(text string) http.HandlerFunc {
	return serveResponse(200, `{"access_token":"`+text+`","token_type":"bearer","expires_in":3600}`)
}

var (
	emptyList        = serveResponse(200, `[]`)
	oauthCredentials = shop.Credentials{Oauth: wire.OAuth2{ClientID: "id", ClientSecret: "secret", Scopes: []string{"read"}}}
)

func TestAuthorizationHeader(t *testing.T) {
	s := startServer(t, emptyList)
	for expected, creds := range map[string]shop.Credentials{
		"":           {},
		"Basic YTpi": {Login: wire.Basic{Username: "a", Password: "b"}, Token: "t"},
		"Bearer t":   {Token: "t"},
		"Bearer u":   {Token: "Bearer u"},
		"Bearer v":   {Oauth: wire.OAuth2{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "v"})}},
	} {
		requireNoError(t, listCities(t.Context(), s.newShopClient(creds)))
		assertEqual(t, s.getLastRequest().header.Get("Authorization"), expected)
	}
	if _, err := shop.New(s.newConfig(""), shop.Credentials{Token: "secret\n"}); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("actual %v, expected an error that omits the token", err)
	}
}

func TestTokenIsShared(t *testing.T) {
	s := startServer(t, serveToken("t1"), emptyList)
	c := s.newShopClient(oauthCredentials)
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if err := listCities(t.Context(), c); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	all := s.getRequests()
	assertEqual(t, []any{len(all), all[0].line, all[0].body}, []any{21, "POST /v1/token", "grant_type=client_credentials&scope=read"})
	assertEqual(t, s.getLastRequest().header.Get("Authorization"), "Bearer t1")
}

func TestFailedTokenFetchIsNotApplied(t *testing.T) {
	s := startServer(t, serveResponse(401, `{"error":"invalid_client","error_description":"secret is wrong"}`))
	_, err := sendPayment(t, s.newShopClient(oauthCredentials), newPayment())
	assertFault(t, err, fault.Integration, fault.NotApplied, "the token endpoint returned 401, invalid_client")
	if strings.Contains(err.Error(), "secret") {
		t.Errorf("%v includes the response body", err)
	}
	assertEqual(t, errors.Is(err, fault.ErrCredentials), true)
	// One attempt, which sends the secret in the header and then in the body.
	s.assertRequests("POST /v1/token", "POST /v1/token")
}

func TestWaitingForATokenHonoursTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	s := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		cancel()
		<-release
		serveToken("t1")(w, r)
	}, emptyList)
	c := s.newShopClient(oauthCredentials)
	if err := listCities(ctx, c); !errors.Is(err, context.Canceled) {
		t.Errorf("actual %v, expected a cancellation", err)
	}
	close(release)
	requireNoError(t, listCities(t.Context(), c))
	s.assertRequests("POST /v1/token", "GET /v1/cities")
}

func TestCredentialsAreRedacted(t *testing.T) {
	creds := shop.Credentials{Token: "secret", Login: wire.Basic{Password: "secret"}, Oauth: oauthCredentials.Oauth}
	var out bytes.Buffer
	for _, v := range []any{creds, &creds, creds.Login, creds.Oauth, struct{ C shop.Credentials }{creds}, startServer(t, noContent).newShopClient(creds)} {
		fmt.Fprintf(&out, "%v %+v %#v %s %q\n", v, v, v, v, v)
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "v", v)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "v", v)
	}
	if strings.Contains(out.String(), "secret") {
		t.Error(out.String())
	}
}
