package webhook_test

import (
	"crypto"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/outguard-dev/outguard/webhook"
)

// The secrets are valid as text, as hex and as base64.
const (
	secret      = "00112233445566778899aabbccddeeff"
	otherSecret = "ffeeddccbbaa99887766554433221100"
	eventBody   = `{"id":"evt_1","event_id":"evt_1","type":"paid","data":{"id":"nested","amount":100}}`
	endpointURL = "https://shop.example/webhooks?shop=1"
)

var toBase64 = base64.StdEncoding.EncodeToString

func computeHMAC(key []byte, content string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(content))
	return mac.Sum(nil)
}

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRequest(header http.Header, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/webhooks?shop=1", strings.NewReader(body))
	r.Host, r.Header = "shop.example", header
	return r
}

// signers implement each body-signing scheme independently of the product's signer.
var signers = map[string]func(secret, timestamp, body string) http.Header{
	"stripe": func(secret, timestamp, body string) http.Header {
		return http.Header{"Stripe-Signature": {fmt.Sprintf("t=%s,v1=00,v1=%x,v0=11", timestamp, computeHMAC([]byte(secret), timestamp+"."+body))}}
	},
	"standard-webhooks": func(secret, timestamp, body string) http.Header {
		mac := computeHMAC(requireValue(base64.StdEncoding.DecodeString(secret)), "evt_1."+timestamp+"."+body)
		return http.Header{"Webhook-Id": {"evt_1"}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {"v1a,AAAA v1," + toBase64(mac)}}
	},
	"square": func(secret, _, body string) http.Header {
		return http.Header{"X-Square-Hmacsha256-Signature": {toBase64(computeHMAC([]byte(secret), endpointURL+body))}}
	},
	"mollie": func(secret, _, body string) http.Header {
		return http.Header{"X-Mollie-Signature": {"sha256=00", fmt.Sprintf("sha256=%x", computeHMAC([]byte(secret), body))}}
	},
	"github": func(secret, _, body string) http.Header {
		return http.Header{"X-Github-Event": {"paid"}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", computeHMAC([]byte(secret), body))}}
	},
	"adyen-header": func(secret, _, body string) http.Header {
		return http.Header{"Hmacsignature": {toBase64(computeHMAC(requireValue(hex.DecodeString(secret)), body))}}
	},
}

func formatTimestamp(offset time.Duration) string {
	return strconv.FormatInt(time.Now().Add(offset).Unix(), 10)
}

func TestSignedBody(t *testing.T) {
	for provider, signBody := range signers {
		t.Run(provider, func(t *testing.T) {
			now := formatTimestamp(0)
			verifier := requireValue(webhook.NewVerifier(provider, "", secret))
			expected := []webhook.Event{{ID: "evt_1", Type: "paid", Body: []byte(eventBody)}}
			if provider == "github" || provider == "adyen-header" {
				expected[0].ID = fmt.Sprintf("%x", sha256.Sum256([]byte(eventBody)))
			}
			for _, v := range []*webhook.Verifier{verifier, requireValue(webhook.NewVerifier(provider, otherSecret, secret))} {
				actual, err := v.VerifyRequest(newRequest(signBody(secret, now, eventBody), eventBody))
				if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
					t.Fatalf("error %v, events:\n%s", err, diff)
				}
			}
			rejected := map[string]*http.Request{
				"wrong secret":        newRequest(signBody(otherSecret, now, eventBody), eventBody),
				"empty secret":        newRequest(signBody("", now, eventBody), eventBody),
				"signed empty body":   newRequest(signBody(secret, now, ""), ""),
				"signed invalid JSON": newRequest(signBody(secret, now, eventBody+"}"), eventBody+"}"),
				"no signature":        newRequest(http.Header{}, eventBody),
			}
			for i := range len(eventBody) {
				changed := []byte(eventBody)
				changed[i] ^= 1
				rejected[fmt.Sprint("changed byte ", i)] = newRequest(signBody(secret, now, eventBody), string(changed))
			}
			scheme := requireValue(webhook.FindScheme(provider))
			header := signBody(secret, now, eventBody)
			header.Set(scheme.SignatureHeader, scheme.SignaturePrefix)
			rejected["empty signature"] = newRequest(header, eventBody)
			for name, r := range rejected {
				if events, err := verifier.VerifyRequest(r); err == nil || events != nil {
					t.Errorf("%s: verified as %v", name, events)
				}
			}
		})
	}
}

func TestTimestampTolerance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 5 * time.Minute
		for _, provider := range []string{"stripe", "standard-webhooks"} {
			verifier := requireValue(webhook.NewVerifier(provider, secret))
			for timestamp, isValid := range map[string]bool{
				formatTimestamp(-limit): true, formatTimestamp(limit): true,
				formatTimestamp(-limit - time.Second): false, formatTimestamp(limit + time.Second): false,
				"": false, "soon": false, "9223372036854775807": false, "-9223372036854775808": false,
			} {
				if _, err := verifier.VerifyRequest(newRequest(signers[provider](secret, timestamp, eventBody), eventBody)); (err == nil) != isValid {
					t.Errorf("%s, timestamp %q: error %v, expected valid=%t", provider, timestamp, err, isValid)
				}
			}
		}
		// A second timestamp must not renew an old signature.
		old := signers["stripe"](secret, formatTimestamp(-time.Hour), eventBody).Get("Stripe-Signature")
		for _, line := range []string{old + ",t=" + formatTimestamp(0), "t=" + formatTimestamp(0) + "," + old} {
			if _, err := requireValue(webhook.NewVerifier("stripe", secret)).VerifyRequest(newRequest(http.Header{"Stripe-Signature": {line}}, eventBody)); err == nil {
				t.Errorf("%s verified", line)
			}
		}
	})
}

func TestUnsignedHeadersDoNotChangeEventID(t *testing.T) {
	verifier := requireValue(webhook.NewVerifier("github", secret))
	header := signers["github"](secret, "", eventBody)
	first := requireValue(verifier.VerifyRequest(newRequest(header, eventBody)))[0]
	header.Set("X-GitHub-Delivery", "another")
	header.Set("X-GitHub-Event", "delete")
	if replay := requireValue(verifier.VerifyRequest(newRequest(header, eventBody)))[0]; replay.ID != first.ID {
		t.Errorf("the replay has the id %s, expected %s", replay.ID, first.ID)
	}
}

func TestEventWithoutUsableIDIsRejected(t *testing.T) {
	for _, body := range []string{`{"type":"paid"}`, `{"id":null}`, `{"id":"a\u0000"}`, `{"id":"` + strings.Repeat("a", 256) + `"}`} {
		if events, err := requireValue(webhook.NewVerifier("mollie", secret)).VerifyRequest(newRequest(signers["mollie"](secret, "", body), body)); err == nil {
			t.Errorf("%s verified as %v", body, events)
		}
	}
}

func TestSignedURL(t *testing.T) {
	r := newRequest(signers["square"](secret, "", eventBody), eventBody)
	r.Host = "backend:8080"
	if _, err := requireValue(webhook.NewVerifier("square", secret)).VerifyRequest(r); err == nil || !strings.Contains(err.Error(), "Scheme.URL") {
		t.Errorf("error %v, expected one that names Scheme.URL", err)
	}
	scheme := requireValue(webhook.FindScheme("square"))
	scheme.URL = endpointURL
	r = newRequest(r.Header, eventBody)
	r.Host = "backend:8080"
	if _, err := requireValue(webhook.NewSchemeVerifier(scheme, secret)).VerifyRequest(r); err != nil {
		t.Error(err)
	}
}

func formatAdyenItem(reference, success string) string {
	mac := computeHMAC(requireValue(hex.DecodeString(secret)), reference+"::Shop:order:7:1999:EUR:AUTHORISATION:"+success)
	return fmt.Sprintf(`{"NotificationRequestItem":{"additionalData":{"hmacSignature":%q,"token":"unsigned"},"amount":{"value":1999,"currency":"EUR"},`+
		`"eventCode":"AUTHORISATION","merchantAccountCode":"Shop","merchantReference":"order:7","pspReference":%q,"reason":"unsigned","success":%q,"SUCCESS":"true"}}`,
		toBase64(mac), reference, success)
}

func formatAdyenBatch(items ...string) string {
	return `{"live":"false","notificationItems":[` + strings.Join(items, ",") + `]}`
}

func TestBatchHasOnlySignedProperties(t *testing.T) {
	const signed = `{"amount":{"currency":"EUR","value":1999},"eventCode":"AUTHORISATION","merchantAccountCode":"Shop","merchantReference":"order:7","pspReference":"P1",%s"success":%q}`
	batch := formatAdyenBatch(formatAdyenItem("P1", "false"), formatAdyenItem("P1", "true"))
	scheme := requireValue(webhook.FindScheme("adyen"))
	for _, unsigned := range []string{"", `"reason":"unsigned",`} {
		expected := []webhook.Event{
			{ID: "P1:AUTHORISATION:false", Type: "AUTHORISATION", Body: fmt.Appendf(nil, signed, unsigned, "false")},
			{ID: "P1:AUTHORISATION:true", Type: "AUTHORISATION", Body: fmt.Appendf(nil, signed, unsigned, "true")},
		}
		actual, err := requireValue(webhook.NewSchemeVerifier(scheme, secret)).VerifyRequest(newRequest(nil, batch))
		if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
			t.Errorf("error %v, events:\n%s", err, diff)
		}
		scheme.UnsignedProperties = []string{"reason"}
	}
}

func TestBatchWithInvalidItemYieldsNoEvent(t *testing.T) {
	valid := formatAdyenItem("P1", "false")
	for name, item := range map[string]string{
		"changed amount":     strings.Replace(valid, "1999", "1998", 1),
		"changed success":    strings.Replace(valid, `"success":"false"`, `"success":"true"`, 1),
		"repeated property":  strings.Replace(valid, `"SUCCESS"`, `"success"`, 1),
		"moved separator":    strings.Replace(valid, `"Shop","merchantReference":"order:7"`, `"Shop:order","merchantReference":"7"`, 1),
		"dotted property":    strings.Replace(valid, `"amount":{"value":1999,`, `"amount.value":1999,"amount":{`, 1),
		"no signature":       strings.Replace(valid, "hmacSignature", "other", 1),
		"no item property":   `{}`,
		"item is not object": `7`,
	} {
		if events, err := requireValue(webhook.NewVerifier("adyen", secret)).VerifyRequest(newRequest(nil, formatAdyenBatch(valid, item))); err == nil || events != nil {
			t.Errorf("%s: verified as %s", name, events)
		}
	}
	for _, body := range []string{formatAdyenBatch(), `{}`, `[]`, `{"notificationItems":null}`} {
		if _, err := requireValue(webhook.NewVerifier("adyen", secret)).VerifyRequest(newRequest(nil, body)); err == nil {
			t.Errorf("%s verified", body)
		}
	}
}

func TestCustomScheme(t *testing.T) {
	verifier, err := webhook.NewSchemeVerifier(webhook.Scheme{
		SignedContent:     "v0:{timestamp}:{body}",
		Hash:              crypto.SHA512,
		SignatureHeader:   "X-Bank-Signature",
		SignatureEncoding: "hex",
		TimestampHeader:   "X-Bank-Timestamp",
		EventID:           "{json.data.id}",
		EventType:         "{json.type}",
	}, secret)
	if err != nil {
		t.Fatal(err)
	}
	now, mac := formatTimestamp(0), hmac.New(sha512.New, []byte(secret))
	fmt.Fprintf(mac, "v0:%s:%s", now, eventBody)
	events, err := verifier.VerifyRequest(newRequest(http.Header{"X-Bank-Signature": {hex.EncodeToString(mac.Sum(nil))}, "X-Bank-Timestamp": {now}}, eventBody))
	if err != nil || events[0].ID != "nested" {
		t.Errorf("events %s, error %v", events, err)
	}
}

func TestInvalidSchemeIsRejected(t *testing.T) {
	for expected, modifyScheme := range map[string]func(*webhook.Scheme){
		"must contain {body}":      func(s *webhook.Scheme) { s.SignedContent = "{timestamp}" },
		"invalid placeholder":      func(s *webhook.Scheme) { s.SignedContent = "{timestamp}.{bodyy}" },
		"must separate":            func(s *webhook.Scheme) { s.SignedContent = "{timestamp}.{json.id}{json.type}" },
		"TimestampHeader must":     func(s *webhook.Scheme) { s.SignedContent = "{body}" },
		"EventID must name only":   func(s *webhook.Scheme) { s.EventID = "{header.X-Delivery}" },
		"EventType must name only": func(s *webhook.Scheme) { s.SignedContent = "{timestamp}.{json.id}" },
		"Hash must":                func(s *webhook.Scheme) { s.Hash = crypto.MD5 },
		"SignatureEncoding must":   func(s *webhook.Scheme) { s.SignatureEncoding = "" },
		"Tolerance must":           func(s *webhook.Scheme) { s.Tolerance = 300 },
	} {
		scheme := requireValue(webhook.FindScheme("stripe"))
		modifyScheme(&scheme)
		if _, err := webhook.NewSchemeVerifier(scheme, secret); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error %v, expected %q", err, expected)
		}
	}
}

func TestInvalidArgumentsAreRejected(t *testing.T) {
	for _, test := range []struct{ provider, secret, expected string }{
		{"stripe", "", "every secret is empty"},
		{"stripe", secret + "\n", "whitespace"},
		{"standard-webhooks", "whsec_", "empty key"},
		{"adyen", "0000", "empty key"},
		{"adyen", secret + "xy", "is not hex"},
		{"paypal", secret, "use NewHintHandler"},
		{secret, "stripe", "is not one of"},
	} {
		if _, err := webhook.NewVerifier(test.provider, test.secret); err == nil || !strings.Contains(err.Error(), test.expected) || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: error %v, expected %q without the secret", test.provider, err, test.expected)
		}
	}
}
