package style_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/outguard-dev/outguard/wire/internal/codec"
	"github.com/outguard-dev/outguard/wire/internal/plan"
	"github.com/outguard-dev/outguard/wire/internal/style"
)

// formatParam serializes the JSON text value as a parameter called p. On failure it returns "error".
func formatParam(t *testing.T, in string, enc plan.Encoding, value string) string {
	t.Helper()
	node, err := codec.BuildTree(reflect.ValueOf(json.RawMessage(value)), nil)
	if err != nil {
		return "error"
	}
	var text string
	var pairs style.Pairs
	switch in {
	case "path":
		text, err = style.FormatPathValue("p", &node, enc)
	case "header":
		text, err = style.FormatHeaderValue(&node, enc)
	case "cookie":
		err = pairs.AddCookieParam("p", &node, enc)
	case "querystring":
		err = pairs.AddQueryString(&node, enc.Media)
	default:
		err = pairs.AddQueryParam("p", &node, enc)
	}
	if err != nil {
		return "error"
	}
	return text + string(pairs)
}

func TestEveryStyle(t *testing.T) {
	values := [3]string{`"a"`, `["a","b"]`, `{"x":1,"y":2}`}
	for _, test := range []struct {
		in, style string
		explode   bool
		expected  [3]string
	}{
		{"path", "matrix", false, [3]string{";p=a", ";p=a,b", ";p=x,1,y,2"}},
		{"path", "matrix", true, [3]string{";p=a", ";p=a;p=b", ";x=1;y=2"}},
		{"path", "label", false, [3]string{".a", ".a,b", ".x,1,y,2"}},
		{"path", "label", true, [3]string{".a", ".a.b", ".x=1.y=2"}},
		{"path", "", false, [3]string{"a", "a,b", "x,1,y,2"}},
		{"path", "simple", true, [3]string{"a", "a,b", "x=1,y=2"}},
		{"path", "pipeDelimited", false, [3]string{"a", "a%7Cb", "x%7C1%7Cy%7C2"}},
		{"header", "", false, [3]string{"a", "a,b", "x,1,y,2"}},
		{"header", "simple", true, [3]string{"a", "a,b", "x=1,y=2"}},
		{"query", "form", false, [3]string{"p=a", "p=a,b", "p=x,1,y,2"}},
		{"query", "", false, [3]string{"p=a", "p=a&p=b", "x=1&y=2"}},
		{"query", "spaceDelimited", false, [3]string{"p=a", "p=a%20b", "p=x%201%20y%202"}},
		{"query", "pipeDelimited", false, [3]string{"p=a", "p=a%7Cb", "p=x%7C1%7Cy%7C2"}},
		{"query", "tabDelimited", false, [3]string{"p=a", "p=a%09b", "p=x%091%09y%092"}},
		{"query", "deepObject", true, [3]string{"p=a", "p%5B0%5D=a&p%5B1%5D=b", "p%5Bx%5D=1&p%5By%5D=2"}},
		{"cookie", "form", false, [3]string{"p=a", "p=a,b", "p=x,1,y,2"}},
		{"cookie", "cookie", true, [3]string{"p=a", "p=a; p=b", "x=1; y=2"}},
	} {
		for i, value := range values {
			if actual := formatParam(t, test.in, plan.Encoding{Style: test.style, Explode: test.explode}, value); actual != test.expected[i] {
				t.Errorf("%s, %q, explode %v, %s: actual %s, expected %s", test.in, test.style, test.explode, value, actual, test.expected[i])
			}
		}
	}
}

func TestSpecialCharactersAreEscapedOrRejected(t *testing.T) {
	reserved := plan.Encoding{Reserved: true}
	for _, test := range []struct {
		in              string
		enc             plan.Encoding
		value, expected string
	}{
		{"path", reserved, `"a/b c?d#e"`, "a/b%20c%3Fd%23e"},
		{"path", reserved, `"a/../b"`, "error"},
		{"path", reserved, `"a/%2E%2e/b"`, "error"},
		{"path", plan.Encoding{}, `"%2e"`, "%252e"},
		{"path", plan.Encoding{}, `[]`, "error"},
		{"path", plan.Encoding{Style: "label"}, `"."`, "error"},
		{"query", reserved, `"a/b:c&d+e#f%2F%"`, "p=a/b:c%26d%2Be%23f%2F%25"},
		{"query", plan.Encoding{Style: "form"}, `["a,b","é"]`, "p=a%2Cb,%C3%A9"},
		{"query", plan.Encoding{}, `[1.5e-7,1E3,0.10,true]`, "p=0.00000015&p=1000&p=0.10&p=true"},
		{"query", plan.Encoding{}, `1e999999999`, "error"},
		{"query", plan.Encoding{Media: "application/json"}, `"a"`, "p=%22a%22"},
		{"querystring", plan.Encoding{Media: "application/x-www-form-urlencoded"}, `{"a":"b c"}`, "a=b%20c"},
		{"querystring", plan.Encoding{Media: "application/json"}, `{"a":1}`, "%7B%22a%22%3A1%7D"},
		{"query", plan.Encoding{Style: "spaceDelimited"}, `["a b","c"]`, "error"},
		{"query", plan.Encoding{Style: "spaceDelimited"}, `"a b"`, "p=a%20b"},
		{"query", plan.Encoding{Style: "pipeDelimited"}, `{"a|b":1}`, "error"},
		{"query", plan.Encoding{Style: "form", Reserved: true}, `["a,b","c"]`, "error"},
		{"header", plan.Encoding{}, `["a,b","c"]`, "error"},
		{"header", plan.Encoding{}, `["\"a,b\"","c"]`, `"a,b",c`},
		{"header", plan.Encoding{}, `"a\nb"`, "error"},
		{"cookie", plan.Encoding{Style: "cookie"}, `"a; admin=1"`, "error"},
	} {
		if actual := formatParam(t, test.in, test.enc, test.value); actual != test.expected {
			t.Errorf("%s, %+v, %s: actual %s, expected %s", test.in, test.enc, test.value, actual, test.expected)
		}
	}
}

func TestExplodedEntryCannotDuplicateAProperty(t *testing.T) {
	exploded := func(string) plan.Encoding { return plan.Encoding{Style: "form", Explode: true} }
	for body, expectError := range map[string]bool{`{"meta":{"key":"other"}}`: true, `{"meta":{"meta":"m","note":"n"}}`: false} {
		node, err := codec.BuildTree(reflect.ValueOf(json.RawMessage(body)), &codec.Key{Name: "key", Value: "k"})
		if err != nil {
			t.Fatal(err)
		}
		var form style.Pairs
		if err := form.AddForm(&node, exploded); (err != nil) != expectError {
			t.Errorf("%s as a form: actual %s, %v", body, form, err)
		}
		if _, err := style.NewMultipart(&node, exploded); (err != nil) != expectError {
			t.Errorf("%s as parts: actual %v", body, err)
		}
	}
}
