package redact

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

type fakeSchema map[string]string

func (s fakeSchema) IsEnumValue(name, value string) bool { return s[name] == value }

func TestFormatBodyShowsStructureAndSafeValues(t *testing.T) {
	redactor := Redactor{VisibleNames: []string{"Amount", "note", "cvc"}, Schema: fakeSchema{"mode": "manual", "gender": "female"}}
	for _, test := range []struct{ contentType, body, expected string }{
		{"application/json", `{"amount": 10, "fee": 2, "live": true, "error": null, "name": "Ann", "items": [{"mode": "manual"}, {"mode": "Ann"}, []]}`,
			`{"amount":10,"fee":<number>,"live":<boolean>,"error":null,"name":"<string>","items":[{"mode":"manual"},{"mode":"<string>"},[]]}`},
		{"application/problem+json", `{"status": 402, "type": "card_error", "object": "Ann Lee", "gender": "female", "cvc": "123", "note": "4242 4242 4242 4242"}`,
			`{"status":402,"type":"card_error","object":"<string>","gender":"<string>","cvc":"<string>","note":"<string>"}`},
		{"text/plain", `{"metadata": {"ann@example.com": 1, "4242424242424242": 2}, "note": ["a", "b"], "cut": "se`,
			`{"metadata":{"<name>":<number>,"<name>":<number>},"note":["a","b"]` + `,"cut":`},
		{"application/x-www-form-urlencoded", "amount=10&card%5Bnumber%5D=4242424242424242&items[0][mode]=manual&secret",
			"amount=10&card[number]=<redacted>&items[0][mode]=manual&<redacted>"},
		{"text/xml", `<pay id="7"><status>PAID</status><pan>4242424242424242</pan><!-- secret --></pay>`,
			`<pay id="[redacted]"><status>PAID</status><pan>[redacted]</pan></pay>`},
		{"text/html", "<p>secret</p>", "<redacted>"},
		{"application/json", `{"name":"` + strings.Repeat("x", MaxBodySize) + `"}`, `{"name": <truncated>`},
	} {
		if actual := redactor.FormatBody(test.contentType, []byte(test.body)); actual != test.expected {
			t.Errorf("%s:\n  actual %s\nexpected %s", test.contentType, actual, test.expected)
		}
	}
}

func TestFormatURLRedactsIdentifiersAndQueryValues(t *testing.T) {
	for rawURL, expected := range map[string]string{
		"https://ann:secret@bank.test/api/v1/users/ann/cards?key=secret&status=open": "https://bank.test/api/v1/users/<redacted>/<redacted>?key=<redacted>&status=open",
		"https://bank.test/bot7:secret/send":                                         "https://bank.test/<redacted>/<redacted>",
	} {
		u, _ := url.Parse(rawURL)
		if actual := (Redactor{}).FormatURL(u, ""); actual != expected {
			t.Errorf("actual %s, expected %s", actual, expected)
		}
	}
}

func TestFormatHeaderShowsOnlyRateLimitCounters(t *testing.T) {
	for name, isShown := range map[string]bool{
		"Ratelimit": true, "Ratelimit-Policy": true, "X-Ratelimit-Reset-After": true, "X-Ratelimit-Remaining-Tokens": true,
		"X-Rate-Limit-Limit": true, "Anthropic-Ratelimit-Tokens-Reset": true, "Stripe-Rate-Limited-Reason": true,
		"X-Ratelimit-Bypass": false, "X-Ratelimit-Key": false, "X-Rate-Limit-Token": false, "X-Ratelimit-User": false,
	} {
		actual := Redactor{}.FormatHeader(http.Header{name: {"value"}}).Group()[0].Value.String()
		if (actual == "value") != isShown {
			t.Errorf("%s: actual %s, expected isShown to be %t", name, actual, isShown)
		}
	}
}

func TestFormatBodyRedactsDataInNamesAndNestedValues(t *testing.T) {
	redactor := Redactor{VisibleNames: []string{"value", "number"}, Schema: fakeSchema{"code": "female"}}
	for _, test := range []struct{ contentType, body, expected string }{
		{"application/json", `{"password":{"value":"a"},"gender":[{"code":"female","value":"b"}],"marital":{"status":"single"},"status":"ok"}`,
			`{"password":{"value":"<string>"},"gender":[{"code":"<string>","value":"b"}],"marital":{"status":"<string>"},"status":"ok"}`},
		{"application/x-www-form-urlencoded", "password[value]=a&marital[status]=single&amount[value]=1", "password[value]=<redacted>&marital[status]=<redacted>&amount[value]=1"},
		{"text/xml", `<r><password value="a"><value>a</value></password><value>1</value></r>`,
			`<r><password value="[redacted]"><value>[redacted]</value></password><value>1</value></r>`},
		{"application/x-www-form-urlencoded", `{"url":"https://ann.lee.example/?a=1"}`, `{"url":"<string>"}`},
		{"application/json", strings.Repeat(" ", MaxBodySize-22) + `{"number":4242424242424242}`, `{"number": <truncated>`},
	} {
		if actual := redactor.FormatBody(test.contentType, []byte(test.body)); actual != test.expected {
			t.Errorf("%s:\n  actual %s\nexpected %s", test.contentType, actual, test.expected)
		}
	}
}
