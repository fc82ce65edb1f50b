package diff

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/wire"
)

func parseText(t testing.TB, text string, opts parser.Options) *parser.Result {
	t.Helper()
	opts.Lenient = true
	opts.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	result, err := parser.LoadDocument("api.yaml", opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func compareTexts(t testing.TB, before, after string, opts parser.Options) []Change {
	t.Helper()
	changes, err := compareResults(parseText(t, before, opts), parseText(t, after, opts))
	if err != nil {
		t.Fatal(err)
	}
	return changes
}

// editDocument returns testdata/bank.yaml with replacements applied. edits alternates old and new text.
func editDocument(t *testing.T, edits ...string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/bank.yaml")
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	for edit := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, edit[0]) {
			t.Fatalf("the document has no %q", edit[0])
		}
		text = strings.ReplaceAll(text, edit[0], edit[1])
	}
	return text
}

func newOverrideOptions(name string, o parser.Override) parser.Options {
	o.Operation.Text = name
	return parser.Options{Overrides: []parser.Override{o}}
}

func TestChanges(t *testing.T) {
	const key = "- {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 64}}"
	type edits = []string
	for name, tc := range map[string]struct {
		edits    edits
		opts     parser.Options
		expected string
	}{
		"descriptions":               {edits: edits{"Paid", "Done", `version: "1"`, `version: "2"`}},
		"header's case":              {edits: edits{"Idempotency-Key", "idempotency-key", "X-Token", "x-token"}},
		"path value renamed":         {edits: edits{"{id}", "{payment}", "name: id,", "name: payment,"}},
		"unselected operation":       {edits: edits{"put:", "patch:"}, opts: parser.Options{Operations: []parser.Name{{Text: "pay"}}}},
		"key removed":                {edits: edits{key, ""}, expected: "Client.Pay class-changed compile"},
		"key moved":                  {edits: edits{"Idempotency-Key", "X-Idempotency-Key"}, expected: "Client.Pay key-moved behavior"},
		"key shortened":              {edits: edits{"maxLength: 64", "maxLength: 36"}, expected: "Client.Pay key-shortened behavior"},
		"key lengthened":             {edits: edits{"maxLength: 64", "maxLength: 255"}},
		"key gained":                 {edits: edits{"- {name: tags", key + "\n        - {name: tags"}, expected: "Client.Refund class-changed behavior"},
		"pinned key removed":         {edits: edits{key, ""}, opts: newOverrideOptions("pay", parser.Override{Class: model.Keyed}), expected: "Client.Pay class-changed compile, Client setting-misfit compile"},
		"own key undeclared":         {edits: edits{"- {name: X-Request-Id", "#"}, opts: newOverrideOptions("refund", parser.Override{Key: &model.Key{In: model.InHeader, WireName: "X-Request-Id"}}), expected: "Client.Refund key-removed behavior"},
		"selected operation removed": {edits: edits{"    put:", "    x-put:"}, opts: parser.Options{Operations: []parser.Name{{Text: "pay"}, {Text: "refund"}}}, expected: "Client.Refund operation-removed compile, RefundParams removed compile"},
		"id changed":                 {edits: edits{"operationId: refund", "operationId: repay"}, expected: "Client.Refund renamed compile, RefundParams renamed compile"},
		"method":                     {edits: edits{"put:", "patch:"}, expected: "Client.Refund route-changed behavior"},
		"path values swapped":        {edits: edits{"{id}/refunds/{refund}", "{refund}/refunds/{id}"}, expected: "Client.Refund route-changed behavior"},
		"server":                     {edits: edits{"/v1", "/v2"}, expected: "New server-changed behavior"},
		"operation's server":         {edits: edits{"operationId: pay", "operationId: pay\n      servers: [{url: 'https://pay.example'}]"}, expected: "Client.Pay server-changed behavior"},
		"credential moved":           {edits: edits{"in: header, name: X-Token", "in: query, name: X-Token"}, expected: "Credentials.Token credentials-changed behavior"},
		"credential replaced":        {edits: edits{"[{token: []}]", "[{basic: []}]"}, expected: "Credentials credentials-changed behavior, Credentials.Token removed compile, Credentials.Basic added none"},
		"credential offered":         {edits: edits{"[{token: []}]", "[{token: []}, {basic: []}]"}, expected: "Credentials added none, Credentials.Basic added none"},
		"response's value":           {edits: edits{"paid, failed", "paid, held, failed"}, expected: "PaymentStatusHeld reply-gained-value behavior"},
		"response's enum opened":     {edits: edits{", enum: [paid, failed]", ""}, expected: "Payment.Status reply-gained-value compile, PaymentStatus removed compile"},
		"request's value":            {edits: edits{"slow, fast", "slow, fast, now"}, expected: "OrderSpeedNow added none"},
		"value removed":              {edits: edits{"slow, fast", "fast"}, expected: "OrderSpeedSlow removed compile"},
		"response's variant":         {edits: edits{"oneOf: [", `oneOf: [{$ref: "#/components/schemas/Cash"}, `}, expected: "PaymentSource.Cash reply-gained-variant behavior"},
		"response's optional":        {edits: edits{"[id, status]", "[status]"}, expected: "Payment.ID reply-lost-required compile"},
		"response's null":            {edits: edits{" id: {type: string}", ` id: {type: [string, "null"]}`}, expected: "Payment.ID reply-lost-required compile"},
		"response with no body":      {edits: edits{`"422":`, "\"202\": {description: Later}\n        \"422\":"}, expected: "Client.Pay success-changed behavior, Client.Pay reply-lost-required behavior"},
		"request's new property":     {edits: edits{"[amount]", "[amount, currency]", "amount: {", "currency: {type: string}\n        amount: {"}, expected: "Order.Currency request-gained-required behavior"},
		"request's required":         {edits: edits{"name: tags,", "name: tags, required: true,"}, expected: "RefundParams.Tags request-gained-required behavior"},
		"same Go name":               {edits: edits{"user_id", "userId"}, expected: "Order.UserID encoding-changed behavior"},
		"no longer sent":             {edits: edits{"maxLength: 20", "maxLength: 20, readOnly: true"}, expected: "Order.UserID removed behavior"},
		"style":                      {edits: edits{"name: tags,", "name: tags, explode: false,"}, expected: "RefundParams.Tags encoding-changed behavior"},
		"media":                      {edits: edits{"true, content: {application/json", "true, content: {application/x-www-form-urlencoded"}, expected: "Client.Pay encoding-changed behavior"},
		"type":                       {edits: edits{"{type: integer}", "{type: number}"}, expected: "Order.Amount type-changed compile"},
		"limit":                      {edits: edits{"maxLength: 20", "maxLength: 10"}, expected: "Order.UserID limit-tightened behavior"},
		"schema renamed":             {edits: edits{"Payment", "Charge"}, expected: "Payment renamed compile, PaymentSource renamed compile, PaymentStatus renamed compile"},
		"list added":                 {edits: edits{"{last4:", "{tags: {type: array}, last4:"}, expected: "Card not-comparable compile, Card.Tags added none"},
		"error's body removed":       {edits: edits{`"422":`, "#"}, expected: "Decline removed compile, Client.Pay removed behavior"},
	} {
		t.Run(name, func(t *testing.T) {
			var actual []string
			for _, c := range compareTexts(t, editDocument(t), editDocument(t, tc.edits...), tc.opts) {
				actual = append(actual, fmt.Sprint(c.Symbol, " ", c.Kind, " ", c.Effect))
			}
			if actual := strings.Join(actual, ", "); actual != tc.expected {
				t.Errorf("actual   %s\nexpected %s", actual, tc.expected)
			}
		})
	}
}

func TestSettingMismatchInBothVersionsIsError(t *testing.T) {
	result := parseText(t, editDocument(t), parser.Options{Operations: []parser.Name{{Text: "refnud"}}})
	if _, err := compareResults(result, result); err == nil || !strings.Contains(err.Error(), `did you mean "refund"?`) {
		t.Errorf("Compare returned %v, expected a suggestion", err)
	}
}

func TestDocumentTextIsEscaped(t *testing.T) {
	changes := compareTexts(t, editDocument(t), editDocument(t, "paid, failed", "paid, failed, \"`<b>@a\\n\\e[2J\""), parser.Options{})
	var text, markdown strings.Builder
	if err := errors.Join(WriteText(&text, changes), WriteMarkdown(&markdown, changes)); err != nil {
		t.Fatal(err)
	}
	const quoted = "\"`<b>@a\\n\\x1b[2J\""
	if !strings.Contains(text.String(), quoted) || !strings.Contains(markdown.String(), " `` "+quoted+" `` ") {
		t.Errorf("the value is not quoted in\n%s\n%s", &text, &markdown)
	}
}

func TestComparabilityOfTheRuntimeTypes(t *testing.T) {
	for name, value := range map[string]any{
		"wire.Date": wire.Date{}, "wire.File": wire.File{}, "wire.Basic": wire.Basic{}, "wire.OAuth2": wire.OAuth2{},
		"wire.Nullable[[]int]": wire.Nullable[[]int]{}, "wire.Events[int]": wire.Events[int](nil), "wire.Lines[int]": wire.Lines[int](nil),
	} {
		if actual := (surface{}).isComparable(name, map[string]bool{}); actual != reflect.TypeOf(value).Comparable() {
			t.Errorf("%s: isComparable = %t, which differs from reflect", name, actual)
		}
	}
}

// buildCyclicDocument returns a document of schemaCount schemas, each of which references the next.
func buildCyclicDocument(schemaCount int) string {
	var b strings.Builder
	b.WriteString(`{"openapi": "3.1.0", "paths": {"/": {"get": {"responses": {"200": {"content": {"application/json": {"schema": {"$ref": "#/definitions/T0"}}}}}}}}, "definitions": {`)
	for i := range schemaCount {
		fmt.Fprintf(&b, `"T%d": {"properties": {"a": {}, "b": {}, "c": {}, "next": {"$ref": "#/definitions/T%d"}}}, `, i, (i+1)%schemaCount)
	}
	return b.String() + `"End": {}}}`
}

func TestTooManyTypePairsAreRejected(t *testing.T) {
	if _, err := compareResults(parseText(t, buildCyclicDocument(500), parser.Options{}), parseText(t, buildCyclicDocument(501), parser.Options{})); !errors.Is(err, errTooManyTypePairs) {
		t.Errorf("Compare returned %v, expected errTooManyTypePairs", err)
	}
}

func BenchmarkCompare(b *testing.B) {
	for _, schemaCount := range []int{2_000, 20_000} {
		b.Run(fmt.Sprint(schemaCount), func(b *testing.B) {
			before, after := parseText(b, buildCyclicDocument(schemaCount), parser.Options{}), parseText(b, strings.ReplaceAll(buildCyclicDocument(schemaCount), `"a"`, `"z"`), parser.Options{})
			b.ReportAllocs()
			for b.Loop() {
				if changes, err := compareResults(before, after); len(changes) != 2*schemaCount {
					b.Fatal(len(changes), err)
				}
			}
		})
	}
}

func compareResults(before, after *parser.Result) ([]Change, error) {
	return (&Loaded{Old: before, New: after}).Compare()
}
