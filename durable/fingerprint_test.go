package durable_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"

	"testing"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable/internal/store"
)

func encodeJWT(claims string) string {
	return "Bearer e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
}

func TestRetryStopsOnlyIfAccountMayHaveChanged(t *testing.T) {
	for name, test := range map[string]struct {
		header, before, after string
		isRetried             bool
	}{
		"account header":    {"Stripe-Account", "acct_1", "acct_2", false},
		"added header":      {"X-Merchant", "", "m2", false},
		"bearer credential": {"Authorization", "Bearer sk_1", "Bearer sk_2", false},
		"API key":           {"X-Api-Key", "1", "2", false},
		"JWT subject":       {"Authorization", encodeJWT(`{"sub":"a"}`), encodeJWT(`{"sub":"b"}`), false},
		"signing key":       {"Authorization", "AWS4-HMAC-SHA256 Credential=A/20270101/s3, Signature=1", "AWS4-HMAC-SHA256 Credential=B/20270101/s3, Signature=1", false},
		"renewed JWT":       {"Authorization", encodeJWT(`{"sub":"a","exp":1}`), encodeJWT(`{"sub":"a","exp":2}`), true},
		"signed":            {"Authorization", "AWS4-HMAC-SHA256 Credential=A/20270101/s3, Signature=1", "AWS4-HMAC-SHA256 Credential=A/20270102/s3, Signature=2", true},
		"signature":         {"X-Signature", "1", "2", true},
		"trace":             {"Traceparent", "00-1", "00-2", true},
		"request id":        {"X-Request-Id", "1", "2", true},
		"SDK version":       {"User-Agent", "sdk/1", "sdk/2", true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, dropResponse, respondPaid)
			if test.before != "" {
				f.header = http.Header{test.header: {test.before}}
			}
			ticket := f.submitPending(f.defineOperation(spec{Method: f.payKeyed, LookUp: f.findPayment}))
			if f.header = (http.Header{test.header: {test.after}}); test.isRetried {
				f.drainWrite(ticket, store.Succeeded)
				f.expectCounts(2, 1)
			} else {
				f.drainWrite(ticket, store.Succeeded, "differs", "found by lookup")
				f.expectCounts(1, 1)
			}
		})
	}
}

func TestRetryStopsIfKeyHeaderChanged(t *testing.T) {
	f := newFixture(t, dropResponse, respondPaid)
	f.configureSystem(func(s *outguard.Settings) { s.Idempotency.Header = "X-Request-Id" })
	ticket := f.submitPending(f.defineOperation(spec{Method: f.payKeyed}))
	f.configureSystem(func(s *outguard.Settings) { s.Idempotency.Header = "PayPal-Request-Id" })
	f.drainWrite(ticket, store.Attention, "differs")
	f.expectCounts(1, 1)
}

func TestRetryStopsIfPasswordInBodyChanged(t *testing.T) {
	f := newFixture(t, dropResponse, respondPaid)
	f.memo = "&pwd=1"
	ticket := f.submitPending(f.defineOperation(spec{Method: f.payKeyed}))
	f.memo = "&pwd=2"
	f.drainWrite(ticket, store.Attention, "credential")
	f.expectCounts(1, 1)

	f.memo = "&pwd=1" // the deployment is rolled back
	requireNoError(t, getError(f.queue.GetStore().ResolveWrite(t.Context(), ticket, store.Resolution{})))
	f.drainWrite(ticket, store.Succeeded)
	f.expectCounts(2, 1)
}

func TestRetryStopsIfOAuthClientChanged(t *testing.T) {
	for clientID, writeCount := range map[string]int{"first": 2, "second": 1} {
		t.Run(clientID, func(t *testing.T) {
			f := newFixture(t, dropResponse, respondPaid)
			tokenServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, `{"access_token":"`+rand.Text()+`"}`)
			}))
			defer tokenServer.Close()
			f.configureSystem(func(s *outguard.Settings) {
				s.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
					if address != tokenServer.Listener.Addr().String() {
						address = f.address
					}
					return new(net.Dialer).DialContext(ctx, network, address)
				}
			})
			flow := clientcredentials.Config{ClientID: "first", TokenURL: tokenServer.URL}
			ticket := f.submitPending(f.defineOperation(spec{LookUp: f.findPayment, Method: func(ctx context.Context, o order) (receipt, error) {
				token, err := flow.Token(context.WithValue(ctx, oauth2.HTTPClient, f.sys.HTTPClient()))
				requireNoError(t, err)
				f.header = http.Header{"Authorization": {"Bearer " + token.AccessToken}}
				return f.payKeyed(ctx, o)
			}}))
			flow.ClientID = clientID
			f.drainWrite(ticket, store.Succeeded)
			f.expectCounts(writeCount, 1)
		})
	}
}

func TestFallbackStoresHeaders(t *testing.T) {
	f := newFixture(t, dropResponse, respondPaid)
	op := f.defineOperation(spec{Method: func(ctx context.Context, o order) (receipt, error) {
		f.header = http.Header{"Stripe-Account": {"acct_2"}}
		return f.payKeyed(ctx, o)
	}})
	f.drainWrite(requirePendingTicket(t, getError(f.payKeyedWithOptions(t.Context(), testOrder, op.Fallback("k", testOrder)))), store.Attention, "differs")
	f.expectCounts(1, 1)
}
