package emit_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/shop"
	"github.com/outguard-dev/outguard/wire"
)

// issuer is a provider with a token endpoint, on synctest's clock. It accepts only the
// tokens that it has issued and not revoked, and no request for the account "closed".
type issuer struct {
	config outguard.Config

	mu            sync.Mutex
	rejectToken   func() http.HandlerFunc // returns nil to issue a token
	tokenRequests int
	validTokens   map[string]bool
}

func startIssuer(t *testing.T, rejectToken func() http.HandlerFunc) *issuer {
	i := &issuer{rejectToken: rejectToken, validTokens: map[string]bool{}}
	i.config.Defaults = outguard.Settings{BaseURL: "http://127.0.0.1/v1", Dial: httptest.NewTestServer(t, i).Client().Transport.(*http.Transport).DialContext}
	return i
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if r.URL.Path != "/v1/token" {
		if !i.validTokens[r.Header.Get("Authorization")] || r.Header.Get("Account") == "closed" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		emptyList(w, r)
		return
	}
	i.tokenRequests++
	if reject := i.rejectToken(); reject != nil {
		reject(w, r)
		return
	}
	token := fmt.Sprint("t", i.tokenRequests)
	i.validTokens["Bearer "+token] = true
	serveToken(token)(w, r)
}

func (i *issuer) newClient(t *testing.T) *shop.Client {
	c := requireValue(shop.New(i.config, oauthCredentials))
	t.Cleanup(c.System().Close)
	return c
}

func (i *issuer) revokeTokens() {
	i.mu.Lock()
	defer i.mu.Unlock()
	clear(i.validTokens)
}

// rejectAfter returns a rejectToken function that issues count tokens.
func rejectAfter(count int, rejection http.HandlerFunc) func() http.HandlerFunc {
	return func() http.HandlerFunc {
		if count--; count < 0 {
			return rejection
		}
		return nil
	}
}

func TestRevokedTokenIsRefreshedOnceForAllCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := startIssuer(t, rejectAfter(0, nil))
		c := i.newClient(t)
		for round := range 3 {
			var callers sync.WaitGroup
			for range 20 {
				callers.Go(func() {
					if err := listCities(t.Context(), c); err != nil {
						t.Error(err)
					}
				})
			}
			callers.Wait()
			assertEqual(t, i.tokenRequests, round+1)
			i.revokeTokens()
		}
	})
}

func TestWriteIsResentOnceAfterA401(t *testing.T) {
	unauthorized := serveResponse(401, "")
	s := startServer(t, serveToken("t1"), unauthorized, serveToken("t2"), noContent)
	c := s.newShopClient(oauthCredentials)
	sendRefund := func(ctx outguard.OnceContext) error { return c.Refund(ctx, shop.RefundRequest{}) }
	requireNoError(t, sendOnce(c, sendRefund))
	all := s.getRequests()
	assertEqual(t, []any{len(all), all[3].body, all[3].header.Get("Authorization")}, []any{4, all[1].body, "Bearer t2"})

	s = startServer(t, serveToken("t1"), unauthorized, serveToken("t2"), unauthorized)
	_, err := sendPayment(t, s.newShopClient(oauthCredentials), newPayment())
	assertFault(t, err, fault.Integration, fault.NotApplied, "401")
	s.assertRequests("POST /v1/token", "POST /v1/payments", "POST /v1/token", "POST /v1/payments")
}

func TestOneAccountDoesNotUseUpTheTokenQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		i := startIssuer(t, rejectAfter(10, serveResponse(429, "")))
		c := i.newClient(t)
		runCalls := func(count int) (lostCount int) {
			for range count {
				time.Sleep(100 * time.Millisecond)
				assertFault(t, listCities(wire.WithHeader(t.Context(), "Account", "closed"), c), fault.Integration, fault.NotApplied, "401")
				if listCities(t.Context(), c) != nil {
					lostCount++
				}
			}
			return lostCount
		}
		assertEqual(t, []int{runCalls(600), i.tokenRequests}, []int{0, 4}) // refreshed after 0, 10 and 30 s

		i.revokeTokens() // 10 s before the next refresh is due
		if lostCount := runCalls(100); lostCount > 10 {
			t.Errorf("%d calls failed after the token was revoked, expected at most 10", lostCount)
		}
	})
}

func TestTokenEndpointIsNotCalledWhileItAsksToWait(t *testing.T) {
	for name, test := range map[string]struct {
		rejection        http.HandlerFunc
		reason           error
		expectedRequests int
	}{
		"Retry-After":  {serveResponse(429, "", "Retry-After", "60"), fault.ErrThrottled, 1},
		"429":          {serveResponse(429, ""), fault.ErrThrottled, 5},
		"wrong secret": {serveResponse(401, `{"error":"invalid_client"}`), fault.ErrCredentials, 10}, // in the header, then in the body
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				i := startIssuer(t, func() http.HandlerFunc {
					if time.Since(start) < time.Minute {
						return test.rejection
					}
					return nil
				})
				c := i.newClient(t)
				for ; time.Since(start) < 25*time.Second; time.Sleep(100 * time.Millisecond) {
					if err := listCities(t.Context(), c); !errors.Is(err, test.reason) || fault.OutcomeOf(err) != fault.NotApplied {
						t.Fatalf("actual %v, expected %v", err, test.reason)
					}
				}
				assertEqual(t, i.tokenRequests, test.expectedRequests)
				time.Sleep(35 * time.Second)
				requireNoError(t, listCities(t.Context(), c))
			})
		})
	}
}

func TestShortRetryAfterOfTheTokenEndpointIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		i := startIssuer(t, func() http.HandlerFunc {
			if time.Since(start) < 2*time.Second {
				return serveResponse(429, "", "Retry-After", "2")
			}
			return nil
		})
		requireNoError(t, listCities(t.Context(), i.newClient(t)))
		assertEqual(t, i.tokenRequests, 2)
	})
}

func TestDeclaredScopesAreRequested(t *testing.T) {
	const grant = "grant_type=client_credentials"
	const declared = grant + "&scope=payments%3Aread+payments%3Awrite"
	invalidScope := serveResponse(400, `{"error":"invalid_scope"}`)
	for _, test := range []struct {
		scopes   []string
		handlers []http.HandlerFunc
		expected []string
	}{
		{nil, nil, []string{declared, ""}},
		{[]string{}, nil, []string{grant, ""}},
		{nil, []http.HandlerFunc{invalidScope}, []string{declared, grant, ""}},
	} {
		s := startServer(t, append(test.handlers, serveToken("t1"), emptyList)...)
		requireNoError(t, listCities(t.Context(), s.newShopClient(shop.Credentials{Oauth: wire.OAuth2{ClientID: "id", Scopes: test.scopes}})))
		var bodies []string
		for _, r := range s.getRequests() {
			bodies = append(bodies, r.body)
		}
		assertEqual(t, bodies, test.expected)
	}
}

type sourceFunc func() (*oauth2.Token, error)

func (f sourceFunc) Token() (*oauth2.Token, error) { return f() }

func TestPanicOfATokenSourceReachesTheCaller(t *testing.T) {
	shouldPanic := true
	c := startServer(t, emptyList).newShopClient(shop.Credentials{Oauth: wire.OAuth2{Source: sourceFunc(func() (*oauth2.Token, error) {
		if shouldPanic {
			panic("no signing key")
		}
		return &oauth2.Token{AccessToken: "t"}, nil
	})}})
	func() {
		defer func() { assertEqual[any](t, recover(), "no signing key") }()
		_ = listCities(t.Context(), c)
	}()
	shouldPanic = false
	requireNoError(t, listCities(t.Context(), c))
}

func TestCredentialsFuncSelectsAndRotatesCredentials(t *testing.T) {
	s := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		if id, secret, isTokenRequest := r.BasicAuth(); isTokenRequest {
			serveToken(id+"-"+secret)(w, r)
		} else {
			emptyList(w, r)
		}
	})
	var current shop.Credentials
	c := requireValue(shop.NewWithCredentialsFunc(s.newConfig("/v1"), func(context.Context) (shop.Credentials, error) { return current, nil }))
	newOAuth := func(id, secret string) shop.Credentials {
		return shop.Credentials{Oauth: wire.OAuth2{ClientID: id, ClientSecret: secret}}
	}
	newSource := func(token string) shop.Credentials {
		return shop.Credentials{Oauth: wire.OAuth2{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})}}
	}
	incomparable := shop.Credentials{Oauth: wire.OAuth2{Source: sourceFunc(newSource("s3").Oauth.Source.Token)}}
	for _, step := range []struct {
		tenant       string
		credentials  shop.Credentials
		token        string
		requestCount int // 2 if a token is fetched
	}{
		{"a", newOAuth("a", "1"), "a-1", 2},
		{"b", newOAuth("b", "1"), "b-1", 2},
		{"a", newOAuth("a", "1"), "a-1", 1},
		{"a", newOAuth("a", "2"), "a-2", 2},
		{"b", newOAuth("b", "1"), "b-1", 1},
		{"", newSource("s1"), "s1", 1},
		{"", newSource("s2"), "s2", 1},
		{"", incomparable, "s3", 1},
		{"a", shop.Credentials{Token: "key"}, "key", 1},
	} {
		current = step.credentials
		before := len(s.getRequests())
		requireNoError(t, listCities(outguard.WithTenant(t.Context(), step.tenant), c))
		assertEqual(t, []any{s.getLastRequest().header.Get("Authorization"), len(s.getRequests()) - before}, []any{"Bearer " + step.token, step.requestCount})
	}
}

func TestCredentialsFuncFailureSendsNothing(t *testing.T) {
	s := startServer(t, emptyList)
	errNoMerchant := fault.New(fault.Domain, "no such merchant")
	c := requireValue(shop.NewWithCredentialsFunc(s.newConfig("/v1"), func(ctx context.Context) (shop.Credentials, error) {
		switch outguard.GetTenant(ctx) {
		case "unknown":
			return shop.Credentials{}, errNoMerchant
		case "invalid":
			return shop.Credentials{Token: "secret\n"}, nil
		}
		return shop.Credentials{}, fault.New(fault.Integration, "vault is down")
	}))
	for range 12 { // more than breaker.min_calls
		assertFault(t, listCities(t.Context(), c), fault.Technical, fault.NotApplied, "vault is down")
	}
	assertFault(t, listCities(outguard.WithTenant(t.Context(), "unknown"), c), fault.Domain, fault.NotApplied, "no such merchant")
	err := listCities(outguard.WithTenant(t.Context(), "invalid"), c)
	assertFault(t, err, fault.Unexpected, fault.NotApplied, "Credentials.Token contains a character")
	assertEqual(t, strings.Contains(err.Error(), "secret"), false)
	s.assertRequests()
}

func TestCredentialsFuncRequestIsNotTakenForWrite(t *testing.T) {
	vault, s := startServer(t, emptyList), startServer(t, serveResponse(http.StatusPaymentRequired, ""))
	c := requireValue(shop.NewWithCredentialsFunc(s.newConfig("/v1"), func(ctx context.Context) (shop.Credentials, error) {
		response := requireValue(http.DefaultClient.Do(requireValue(http.NewRequestWithContext(ctx, http.MethodGet, vault.URL, nil)))) //nolint:bodyclose // the next line closes it
		return shop.Credentials{Token: "key"}, response.Body.Close()
	}))
	err := sendOnce(c, func(ctx outguard.OnceContext) error { return c.Refund(ctx, shop.RefundRequest{}) })
	assertFault(t, err, fault.Domain, fault.NotApplied, "402")
}

func TestOneLongRetryAfterOfTheTokenEndpointLastsAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startIssuer(t, respondInOrder(serveResponse(503, "", "Retry-After", "86400"))).newClient(t)
		if err := listCities(t.Context(), c); !errors.Is(err, fault.ErrThrottled) {
			t.Fatalf("actual %v, expected %v", err, fault.ErrThrottled)
		}
		time.Sleep(time.Minute)
		requireNoError(t, listCities(t.Context(), c))
	})
}

func TestTokenEndpointOutageIsNotACredentialsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The second response is to the secret in the body, which this endpoint does not support.
		i := startIssuer(t, respondInOrder(serveResponse(503, ""), serveResponse(401, `{"error":"invalid_client"}`)))
		requireNoError(t, listCities(t.Context(), i.newClient(t)))
	})
}

// respondInOrder returns a rejectToken function that issues tokens after rejections.
func respondInOrder(rejections ...http.HandlerFunc) func() http.HandlerFunc {
	return func() (next http.HandlerFunc) {
		if len(rejections) > 0 {
			next, rejections = rejections[0], rejections[1:]
		}
		return next
	}
}
