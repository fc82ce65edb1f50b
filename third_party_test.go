package outguard_test

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

func (b *bank) newSDKClient(t *testing.T, settings outguard.Settings) client {
	t.Helper()
	return client{sys: b.newSystem(t, settings), url: b.url, sdk: true}
}

// payWithSDKRetries is an SDK method that makes five attempts, each with a new key.
func (c client) payWithSDKRetries(ctx context.Context) (string, error) {
	var err error
	for i := range 5 {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/payments", strings.NewReader("10 EUR"))
		req.Header["idempotency-key"] = []string{"sdk-" + strconv.Itoa(i)} // some SDKs use a non-canonical header name
		var resp *http.Response
		if resp, err = c.sys.HTTPClient().Do(req); err == nil {
			_ = resp.Body.Close()
			if resp.StatusCode == http.StatusOK {
				return "paid", nil
			}
			err = &sdkError{resp.Status}
		}
	}
	return "", err
}

func TestSDKRetriesDoNotDuplicateWrite(t *testing.T) {
	for _, injectedFault := range []step{resetConnection, respondStatus(500)} {
		b := startBank(t, applyCharge(injectedFault))
		c := b.newSDKClient(t, defaults)
		_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) { return c.payWithSDKRetries(ctx) })
		expectFault(t, err, fault.Integration, fault.Unknown)
		b.expectCounts(t, 1, 1)

		_, err = outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) { return c.payWithSDKRetries(ctx) })
		expectFault(t, err, fault.Integration, fault.Unknown, fault.ErrAttemptsUsed)
		b.expectCounts(t, 1+3, 2)
	}
}

func TestSDKErrorCanBeUnwrapped(t *testing.T) {
	_, err := startBank(t, respondWith(402, "no funds")).newSDKClient(t, defaults).callKeyed(t.Context(), "k")
	expectFault(t, err, fault.Domain, fault.NotApplied)
	if sdkErr, ok := errors.AsType[*sdkError](err); !ok || sdkErr.body != "no funds" {
		t.Errorf("errors.As finds %v", sdkErr)
	}
}

func TestSettingsClassifySDKRequests(t *testing.T) {
	b := startBank(t, respondStatus(503), respondPaid)
	c := b.newSDKClient(t, outguard.Settings{Reads: []string{"POST /orders/{id}/quote"}, Writes: []string{"GET /charge"}})
	sendInRead := func(method, path string) (string, error) {
		return outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (string, error) {
			return c.sendAsSDK(ctx, method, path, nil)
		})
	}
	actual, err := sendInRead("POST", "/orders/7/quote")
	expectResult(t, actual, err, "paid")
	expectMisuse(t, getError(sendInRead("POST", "/orders/7/capture")), fault.NotApplied)
	expectMisuse(t, getError(sendInRead("GET", "/charge")), fault.NotApplied)
	b.expectCounts(t, 2, 1)
}

func TestKeyInBodyMustMatchCallKey(t *testing.T) {
	b := startBank(t, resetConnection, respondPaid)
	c := b.newSDKClient(t, outguard.Settings{Provider: "square", Idempotency: outguard.Idempotency{Member: "idempotency_key"}})
	pay := func(body string) (string, error) {
		return outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) { return c.postPayment(ctx, body) })
	}
	expectMisuse(t, getError(pay(`{"idempotency_key":"other"}`)), fault.NotApplied)
	expectMisuse(t, getError(pay(`{"order":{"idempotency_key":"k"}}`)), fault.NotApplied)
	actual, err := pay(`{"idempotency_key":"k"}`)
	expectResult(t, actual, err, "paid")
	b.expectCounts(t, 2, 1)
}

func TestTokenFetchIsNotRecordedAsWrite(t *testing.T) {
	b := startBank(t, respondWith(200, `{"access_token":"t"}`, "Content-Type", "application/json"), respondStatus(404))
	c := b.newSDKClient(t, defaults)
	_, err := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (string, error) {
		auth := clientcredentials.Config{ClientID: "id", TokenURL: b.url + "/token"}
		if _, err := auth.Token(context.WithValue(ctx, oauth2.HTTPClient, c.sys.HTTPClient())); err != nil {
			t.Error(err)
		}
		return c.getOrders(ctx)
	})
	expectFault(t, err, fault.Domain, fault.NotApplied)
}

func TestSDKClientFollowsNoRedirect(t *testing.T) {
	otherHost := startBank(t, respondPaid)
	b := startBank(t, applyCharge(respondStatus(303, "Location", otherHost.url)))
	sys := b.newSystem(t, defaults)
	_, err := outguard.Once(t.Context(), sys, func(ctx outguard.OnceContext) (string, error) {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, b.url, nil)
		resp, err := (&http.Client{Transport: sys.HTTPClient().Transport}).Do(req)
		if err == nil {
			_ = resp.Body.Close()
		}
		return "", err
	})
	expectFault(t, err, fault.Integration, fault.Unknown)
	otherHost.expectCounts(t, 0, 0)
}
