package profile_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/internal/profile"
)

func resolveProfile(t *testing.T, name string, overrides profile.Profile) profile.Profile {
	t.Helper()
	p, err := profile.ResolveProfile(name, overrides)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestBuiltInProfilesAreValid(t *testing.T) {
	for _, name := range profile.ListNames() {
		p := resolveProfile(t, name, profile.Profile{})
		p.CheckValues(func(key, problem string) { t.Errorf("%s: %s %s", name, key, problem) })
		if name != "github" && p.Header+p.Member == "" || !p.SupportsMethod(http.MethodPost) {
			t.Errorf("%s has no header or body property for the key of a POST", name)
		}
	}
}

func TestOverridesReplaceBuiltInFields(t *testing.T) {
	p := resolveProfile(t, "Stripe", profile.Profile{Member: "key", Lifetime: time.Hour, NoRetry: []profile.Signal{}})
	if p.Header != "" || p.Member != "key" || p.Lifetime != time.Hour || p.MaxLength != 255 || len(p.NoRetry) != 0 {
		t.Errorf("actual %+v", p)
	}
	if !p.SupportsMethod("post") || p.SupportsMethod(http.MethodDelete) || !resolveProfile(t, "", profile.Profile{}).SupportsMethod(http.MethodDelete) {
		t.Error("Honours does not match Methods")
	}
	p.Methods[0] = http.MethodDelete
	if resolveProfile(t, "stripe", profile.Profile{}).SupportsMethod(http.MethodDelete) {
		t.Error("a result shares memory with the built-in profile")
	}
}

func TestResolveRejectsInvalidProfiles(t *testing.T) {
	if _, err := profile.ResolveProfile("strip", profile.Profile{}); err == nil || !strings.Contains(err.Error(), "square, stripe, yookassa") {
		t.Errorf("actual %v", err)
	}
	for expected, overrides := range map[string]profile.Profile{
		"header must be a header's name":     {Header: "Key: 1"},
		"member cannot be set together":      {Header: "Key", Member: "key"},
		"methods[1] must be one HTTP method": {Methods: []string{"put", "POST PUT"}},
		"methods must not be an empty list":  {Methods: []string{}},
		"max_length must be above 0":         {MaxLength: -1},
		"lifetime must be above 0":           {Lifetime: -1},
		"no_retry[0] would match every":      {NoRetry: []profile.Signal{{}}},
		"no_retry[0] needs a value":          {NoRetry: []profile.Signal{{Header: "Retry"}}},
		"no_retry[0] needs a header":         {NoRetry: []profile.Signal{{Value: "no"}}},
		"still_running[0].status must be":    {StillRunning: []profile.Signal{{Status: 302}}},
	} {
		if _, err := profile.ResolveProfile("", overrides); err == nil || !strings.Contains(err.Error(), "idempotency."+expected) {
			t.Errorf("actual %v, expected %s", err, expected)
		}
	}
}

func TestSignalsMatchResponses(t *testing.T) {
	for _, tt := range []struct {
		name               string
		status             int
		header, body       string
		running, forbidden bool
	}{
		{"", 409, "", "", true, false},
		{"stripe", 500, "stripe-should-retry=False", "", false, true},
		{"stripe", 500, "stripe-should-retry=true", "", false, false},
		{"stripe", 500, "", "", false, false},
		{"adyen", 422, "transient-error=true", `{"status":422,"errorCode":"704"}`, true, false},
		{"adyen", 422, "transient-error=true", `{"errorCode":704}`, true, false},
		{"adyen", 422, "", `{"errorCode":"704","message":"cut sh`, true, true},
		{"adyen", 422, "", `{"more":{"errorCode":"704"},"errorCode":"7040"}`, false, true},
		{"adyen", 500, "transient-error=false", `{"errorCode":"901"}`, false, true},
		{"adyen", 500, "", `{"errorCode":null}`, false, false},
		{"adyen", 502, "", "<html>Bad Gateway</html>", false, false},
		{"adyen", 503, "", "", false, false},
		{"adyen", 200, "", `{"errorCode":"704"}`, false, false},
		{"paypal", 422, "", `{"details":[1,{"issue":"X"},{"field":[],"issue":"ORDER_COMPLETION_IN_PROGRESS"}]}`, true, false},
		{"paypal", 422, "", `{"details":[{"issue":"INSTRUMENT_DECLINED"}]}`, false, false},
		{"paypal", 422, "", strings.Repeat("[", 1<<16), false, false},
	} {
		p, header := resolveProfile(t, tt.name, profile.Profile{}), http.Header{}
		if name, value, ok := strings.Cut(tt.header, "="); ok {
			header.Set(name, value)
		}
		running, forbidden := p.IsStillRunning(tt.status, header, []byte(tt.body)), p.ForbidsRetry(tt.status, header, []byte(tt.body))
		if running != tt.running || forbidden != tt.forbidden {
			t.Errorf("%s %d %s %.80s: running %v, forbidden %v", tt.name, tt.status, tt.header, tt.body, running, forbidden)
		}
	}
}
