package main

import (
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

func TestCorpusReportsResultsPerDocument(t *testing.T) {
	var out strings.Builder
	if err := checkCorpus(&out, options{dir: "testdata", only: regexp.MustCompile("")}); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	output := strings.Join(strings.Fields(out.String()), " ")
	for _, expected := range []string{
		"1/1 kiosk/api.yaml 2/2 4/4 1/3 2/2 2/2 0 0 2 0",
		"1 example: a property is not declared in its schema",
		"1 example: a value does not match its schema's type",
	} {
		if !strings.Contains(output, expected) {
			t.Errorf("expected %q in\n%s", expected, &out)
		}
	}
}

func loadKioskOperations(t *testing.T) (get, put operation) {
	t.Helper()
	src, err := openSource("testdata", "kiosk/api.yaml")
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := parser.LoadDocument(src.path, parser.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ops, err := (&session{linker: newLinker(src)}).matchOperations(loaded.API.Operations)
	if err != nil {
		t.Fatal(err)
	}
	return ops[0], ops[1]
}

func mustParseJSON(t *testing.T, text string) any {
	t.Helper()
	value, err := parseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestIncorrectRequestsAreDefects(t *testing.T) {
	get, put := loadKioskOperations(t)
	const order = `{"item":"tea","price":1.10}`
	for _, c := range []struct {
		op                       operation
		target, media, body, key string
		expected                 string
	}{
		{get, "/orders/a%2Fb?expand=x,y", "", "", "X-Key", ""},
		{get, "/orders/a/b?expand=x,y", "", "", "X-Key", "the method or path differs from the document"},
		{get, "/orders/a%252Fb?expand=x,y", "", "", "X-Key", "a parameter differs from its argument"},
		{get, "/orders/a%2Fb?expand=x&expand=y", "", "", "X-Key", "a parameter differs from its argument"},
		{get, "/orders/a%2Fb", "", "", "X-Key", "a parameter differs from its argument"},
		{get, "/orders/a%2Fb?expand=x,y", "", "", "Key", "the credentials do not match the security scheme"},
		{put, "/orders/a%2Fb", "application/json", order, "X-Key", ""},
		{put, "/orders/a%2Fb", "text/plain", order, "X-Key", "the validator rejects the request"},
		{put, "/orders/a%2Fb", "application/json", `{"item":"tea"}`, "X-Key", "a property is dropped"},
		{put, "/orders/a%2Fb", "application/json", `{"item":"tea","price":1.1}`, "X-Key", "a value is changed"},
	} {
		args := c.op.buildArguments(true)
		for p := range args.params {
			args.params[p] = object{"id": "a/b", "expand": []any{"x", "y"}}[p.WireName]
		}
		if args.body != nil {
			args.body.value = mustParseJSON(t, order)
		}
		req := httptest.NewRequest(c.op.Method, c.target, strings.NewReader(c.body))
		req.Header.Set("Content-Type", c.media)
		req.Header.Set(c.key, "corpus-secret")
		if actual := c.op.verifyRequest(args, &request{req, []byte(c.body)}); actual.reason != c.expected || (actual.category == defect) != (c.expected != "") {
			t.Errorf("%s %s %s: actual %+v, expected %q", c.target, c.media, c.body, actual, c.expected)
		}
	}
}

func TestVendorErrorAppliesOnlyToItsJSONPath(t *testing.T) {
	_, put := loadKioskOperations(t)
	example := instance{put.getBodyContent().Schema, mustParseJSON(t, `{"item":7,"price":2.50,"colour":"green"}`), asResponse}
	for name, c := range map[string]struct {
		actual   checkResult
		expected category
	}{
		"undeclared property dropped": {example.checkRoundTrip(mustParseJSON(t, `{"item":7,"price":2.50}`)), vendorError},
		"declared property dropped":   {example.checkRoundTrip(mustParseJSON(t, `{"item":7}`)), defect},
		"digit dropped":               {example.checkRoundTrip(mustParseJSON(t, `{"item":7,"price":2.5}`)), defect},
		"invalid value rejected":      {example.classifyDecodeError("with status 200: item is not a string"), vendorError},
		"valid value rejected":        {example.classifyDecodeError("with status 200: price is not an integer"), defect},
		"optional property required":  {example.classifyDecodeError("with status 200: price is required, but missing"), defect},
	} {
		if c.actual.category != c.expected {
			t.Errorf("%s: actual %+v, expected category %d", name, c.actual, c.expected)
		}
	}
}
