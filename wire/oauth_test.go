package wire

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"

	"github.com/outguard-dev/outguard"
)

func TestResolveTokenURL(t *testing.T) {
	const production, sandbox = "https://api.example.com/v2", "https://sandbox.example.com/x"
	for _, test := range []struct{ baseURL, documentURL, configuredURL, expected string }{
		{"", "https://auth.example.com/token", "", "https://auth.example.com/token"},
		{"", "/v1/token", "", "https://api.example.com/v1/token"},
		{"https://api.example.com/v3", "https://auth.example.com/token", "", "https://auth.example.com/token"},
		{sandbox, "/v1/token", "", "https://sandbox.example.com/v1/token"},
		{sandbox, "token", "", sandbox + "/token"},
		{sandbox, production + "/token", "", sandbox + "/token"},
		{sandbox, "https://api.example.com/v1/token", "", "https://sandbox.example.com/v1/token"},
		{sandbox, "https://auth.example.com/token", "https://id.example.com/token", "https://id.example.com/token"},
		{sandbox, "https://auth.example.com/token", "", ""},
		{sandbox, "", "", ""},
	} {
		c := endpointClient{Client: &Client{server: production},
			BaseURL: test.baseURL}
		if actual, err := c.resolveTokenURL(test.documentURL, test.configuredURL); actual != test.expected || (err != nil) != (test.expected == "") {
			t.Errorf("%+v: actual %q, %v", test, actual, err)
		}
	}
}

func TestTokenMemoryIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, err := NewClientWithCredentialsFunc(outguard.Config{}, func(bool) API { return API{System: "a", Server: "http://127.0.0.1"} },
			func(context.Context) (bool, error) { return true, nil })
		if err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		endpoint := c.endpoints.GetValue(t.Context())
		for i := range 110_000 {
			source, _ := endpoint.getTokenSource(outguard.WithTenant(t.Context(), fmt.Sprintf("%036d", i)), Scheme{TokenURL: "/token"}, OAuth2{ClientID: "id"})
			source.recordFetch(new(tokenFetch), &oauth2.Token{AccessToken: "t"}, nil)
		}
		runtime.GC()
		runtime.ReadMemStats(&after)
		time.Sleep(12 * time.Minute)
		size := after.HeapAlloc - before.HeapAlloc
		if t.Logf("%d KiB", size>>10); size > 100<<20 || endpoint.tokenSources.CountEntries() != 0 {
			t.Errorf("actual %d entries when idle, expected 0 and at most 100 MiB", endpoint.tokenSources.CountEntries())
		}
	})
}

func TestUnexpiredTokenIsUsedIfItsRenewalFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &tokenSource{fetchToken: func() (*oauth2.Token, error) { return nil, errors.New("unavailable") }}
		source.recordFetch(new(tokenFetch), &oauth2.Token{AccessToken: "t", Expiry: time.Now().Add(time.Minute)}, nil)
		time.Sleep(55 * time.Second)
		if _, err := source.getToken(t.Context()); err != nil {
			t.Errorf("actual %v, expected the unexpired token", err)
		}
		time.Sleep(5 * time.Second)
		if _, err := source.getToken(t.Context()); err == nil {
			t.Error("actual the expired token, expected an error")
		}
	})
}
