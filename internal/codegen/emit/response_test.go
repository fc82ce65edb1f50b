package emit_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/shop"
)

func TestMalformedResponseReturnsError(t *testing.T) {
	addProperty := func(property string) string { return paymentJSON[:len(paymentJSON)-1] + "," + property + "}" }
	for body, expected := range map[string]string{
		``:                     "the body is empty",
		`null`:                 "the body is null",
		`[]`:                   "the body is not an object",
		`<html>secret</html>`:  "the body is not valid JSON",
		paymentJSON + `secret`: "the body is not valid JSON",
		`{}`:                   "amount is required, but missing",
		addProperty(`"amount":{"currency":"EUR"}`):      "amount.value is required, but missing",
		addProperty(`"amount":{"value":null}`):          "amount.value is required, but null",
		addProperty(`"amount":{"value":"secret"}`):      "amount.value is not an integer",
		addProperty(`"amount":{"value":1.5}`):           "amount.value is not an integer of 64 bits",
		addProperty(`"amount":{"value":1e19}`):          "amount.value is not an integer of 64 bits",
		addProperty(`"parts":[null]`):                   "parts[0] is null",
		addProperty(`"method":{"type":"card"}`):         "method.last4 is required, but missing",
		addProperty(`"metadata":{"secret":true}`):       "metadata[*] is not a string",
		addProperty(`"created":"2031-03-09T04:05:06"`):  "created has no UTC offset",
		addProperty(`"x":` + strings.Repeat("[", 2000)): "nested more than 1000 deep",
	} {
		actual, err := sendPayment(t, startServer(t, serveResponse(200, body)).newShopClient(shop.Credentials{}), newPayment())
		if assertFault(t, err, fault.Integration, fault.Applied, expected); actual != nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: actual %v, %v", body, actual, err)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	const text = `{"id":"é\n","amount":{"value":500,"currency":"EUR"},"method":{"type":"wallet","app":{"v":1.10}},"status":"held",` +
		`"fee":0.10,"note":null,"created":"2031-03-09T04:05:06.7+05:30","due":"2031-03-09","receipt":"AQL/","parts":[],` +
		`"payer":{"email":"e","parent":"c1","phone":"p"},"metadata":{},"odd, \"name\" ` + "`x`" + `":"y"}`
	s := startServer(t, serveResponse(200, "\ufeff"+text))
	c := s.newShopClient(shop.Credentials{})
	actual := requireValue(sendPayment(t, c, newPayment()))
	assertEqual(t, string(actual.Method.Unknown), `{"type":"wallet","app":{"v":1.10}}`)
	assertEqual(t, [2]string{actual.Payer.Mail.Email, actual.Payer.Phone.Phone}, [2]string{"e", "p"})

	requireValue(sendPayment(t, c, *actual))
	assertEqual(t, s.getLastRequest().body, text)
	assertEqual(t, marshalJSON(actual), text)
	var decoded shop.Payment
	requireNoError(t, json.Unmarshal([]byte(text), &decoded))
	assertEqual(t, &decoded, actual)
}

func TestVariantThatKeepsAllPropertiesIsSelected(t *testing.T) {
	allow := shop.Rule{Allow: &shop.RuleAllow{Kind: shop.RuleAllowKindAllow}}
	for text, expected := range map[string]shop.Rule{
		`{"rule":{"kind":"allow"}}`:           {Not: &shop.RuleNot{Rule: allow}},
		`{"rule":{"kind":"allow"},"times":2}`: {Limit: &shop.RuleLimit{Rule: allow, Times: new(int64(2))}},
		`{"kind":"deny"}`:                     {Unknown: []byte(`{"kind":"deny"}`)},
		`{"other":1}`:                         {Unknown: []byte(`{"other":1}`)},
		`true`:                                {Unknown: []byte(`true`)},
		`"low"`:                               {String: new("low")},
		`1.50`:                                {Number: new(json.Number("1.50"))},
	} {
		var actual shop.Rule
		requireNoError(t, json.Unmarshal([]byte(text), &actual))
		assertEqual(t, actual, expected)
		assertEqual(t, marshalJSON(actual), text)
	}
}

func TestConstantIsFilledIn(t *testing.T) {
	s := startServer(t, serveResponse(200, `1`))
	c := s.newShopClient(shop.Credentials{})
	requireValue(callOnce(c, func(ctx outguard.OnceContext) (*shop.Rule, error) {
		return c.PutRule(ctx, shop.Rule{Allow: &shop.RuleAllow{}})
	}))
	assertEqual(t, s.getLastRequest().body, `{"kind":"allow"}`)
}

// Every level matches two variants, so selection without caching would take exponential time.
func TestNestedUnionsAllocateLinearly(t *testing.T) {
	for name, test := range map[string]struct {
		open, close string
		target      func() any
	}{
		"oneOf": {`{"rule":`, `,"times":1}`, func() any { return new(shop.Rule) }},
		"anyOf": {`{"email":"e","parent":`, `,"phone":"p"}`, func() any { return new(shop.Payer) }},
	} {
		countAllocations := func(depth int) float64 {
			text := strings.Repeat(test.open, depth) + `"x"` + strings.Repeat(test.close, depth)
			return testing.AllocsPerRun(1, func() {
				v := test.target()
				requireNoError(t, json.Unmarshal([]byte(text), v))
				if marshalJSON(v) != text {
					t.Errorf("%s: properties were dropped", name)
				}
			})
		}
		if small, large := countAllocations(90), countAllocations(900); large > 15*small {
			t.Errorf("%s: %v allocations at depth 90, but %v at 900", name, small, large)
		}
	}
}

func TestZeroTimeRoundTripsThroughEncodingJSON(t *testing.T) {
	const text = `{"seen":"0001-01-01T00:00:00Z"}`
	var page shop.ListCustomersResponsePage
	assertEqual(t, json.Unmarshal([]byte(text), &page), nil)
	assertEqual(t, string(requireValue(json.Marshal(page))), text)
}
