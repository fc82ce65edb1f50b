package diff

import (
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

// TestDiffReportsSemanticChanges replaces one text of the document by two versions. The expected kinds are
// those of the safety changes; with none expected, no change may be breaking.
func TestDiffReportsSemanticChanges(t *testing.T) {
	type slot struct{ text, template string }
	var (
		amount   = slot{"amount: {type: integer}", "amount: {type: integer, $}"}
		optional = slot{"user_id: {type: string, maxLength: 20}", "user_id: {$}"}
		response = slot{" id: {type: string}", " id: {type: string, $}"}
		query    = slot{"schema: {type: array, items: {type: string}}", "schema: {$}"}
		key      = slot{"schema: {type: string, maxLength: 64}", "$"}
		header   = slot{"name: X-Request-Id, in: header, schema: {type: string}", "in: header, $"}
		security = slot{"[{token: []}]", "[$]"}
		success  = slot{`"201": {description: Paid,`, `$: {description: Paid,`}
	)
	for name, tc := range map[string]struct {
		slot
		before, after, expected string
	}{
		"default changed":            {optional, "type: boolean, default: true", "type: boolean, default: false", "default-changed"},
		"default added":              {optional, "type: string", "type: string, default: manual", "default-changed"},
		"default beside example":     {optional, "type: string, example: a, default: b", "type: string, example: a, default: c", "default-changed"},
		"default of a parameter":     {query, "type: integer, default: 10", "type: integer", "default-changed"},
		"default reformatted":        {optional, "type: number, default: 1.0", "type: number, default: 1", ""},
		"default of required value":  {amount, "default: 1", "default: 2", ""},
		"example changed":            {optional, "type: string, example: a", "type: string, example: b", ""},
		"format changed":             {amount, "format: unix-time", "format: unix-millis", "format-changed"},
		"format added":               {optional, "type: string", "type: string, format: uuid", "format-changed"},
		"format removed":             {optional, "type: string, format: uuid", "type: string", ""},
		"width stated":               {amount, "title: a", "format: int64", ""},
		"response's format changed":  {response, "format: uuid", "format: ulid", "format-changed"},
		"response's format stated":   {response, "title: a", "format: uuid, maxLength: 36", ""},
		"response's pattern changed": {response, "pattern: '^\\d+$'", "pattern: '^\\d+\\.\\d\\d$'", "format-changed"},
		"unit changed":               {amount, "description: The sum in cents.", "description: The sum in dollars.", "format-changed"},
		"unit reworded":              {amount, "description: The sum in cents.", "description: In minor units.", ""},
		"pattern added":              {optional, "type: string", "type: string, pattern: '^u'", "limit-tightened"},
		"pattern removed":            {optional, "type: string, pattern: '^u'", "type: string", ""},
		"minimum raised":             {amount, "minimum: 1", "minimum: 50", "limit-tightened"},
		"minimum lowered":            {amount, "minimum: 50", "minimum: 1", ""},
		"minimum made exclusive":     {amount, "minimum: 0", "exclusiveMinimum: 0", "limit-tightened"},
		"minimum restated":           {amount, "exclusiveMinimum: 0", "minimum: 1", ""},
		"maximum added":              {amount, "title: a", "maximum: 100", "limit-tightened"},
		"maximum raised":             {amount, "maximum: 100", "maximum: 1000", ""},
		"step added":                 {amount, "title: a", "multipleOf: 100", "limit-tightened"},
		"step divided":               {optional, "type: number, multipleOf: 0.1", "type: number, multipleOf: 0.01", ""},
		"fewer items":                {query, "type: array, maxItems: 9", "type: array, maxItems: 3", "limit-tightened"},
		"fewer map entries":          {optional, "type: object, additionalProperties: {type: string}", "type: object, additionalProperties: {type: string}, maxProperties: 20", "limit-tightened"},
		"more map entries":           {optional, "type: object, maxProperties: 20", "type: object, maxProperties: 50", ""},
		"map entry required":         {optional, "type: object", "type: object, minProperties: 1", "limit-tightened"},
		"unique items":               {query, "type: array", "type: array, uniqueItems: true", "limit-tightened"},
		"key's format":               {key, "schema: {type: string}", "schema: {type: string, format: uuid}", "key-changed"},
		"key's pattern":              {key, "schema: {type: string}", "schema: {type: string, pattern: '^k'}", "key-changed"},
		"key's minimum length":       {key, "schema: {type: string, minLength: 1}", "schema: {type: string, minLength: 16}", "key-changed"},
		"key deprecated":             {key, "deprecated: false", "deprecated: true", "key-changed"},
		"key's lifetime shortened":   {key, "description: Kept for 2 days.", "description: Kept for 1 hour.", "key-changed"},
		"key's lifetime extended":    {key, "description: Kept for 24 hours.", "description: Kept for 7 days.", ""},
		"key required":               {key, "required: false", "required: true", ""},
		"scope added":                {security, "{token: [read]}", "{token: [read, write]}", "scope-required scope-required"},
		"scope's alternative lost":   {security, "{token: [read]}, {token: [admin]}", "{token: [admin]}", "scope-required scope-required"},
		"scope removed":              {security, "{token: [read, write]}", "{token: [write]}", ""},
		"scope's alternative added":  {security, "{token: [read]}", "{token: [admin]}, {token: [read]}", ""},
		"version's example":          {header, "name: Bank-Version, example: v1", "name: Bank-Version, example: v2", "version-changed"},
		"version's constant":         {header, "name: Bank-Version, schema: {const: v1}", "name: Bank-Version, schema: {const: v2}", "version-changed"},
		"version header added":       {header, "name: Accept", "name: Bank-Version", "version-changed"},
		"version offered":            {header, "name: Bank-Version, schema: {enum: [v1]}", "name: Bank-Version, schema: {enum: [v1, v2]}", ""},
		"client's version added":     {header, "name: Accept", "name: X-Client-Version", ""},
		"success is 202":             {success, `"201"`, `"202"`, "success-changed"},
		"success is any 2xx":         {success, `"201"`, `"2XX"`, "success-changed"},
		"success is 200":             {success, `"201"`, `"200"`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			buildVersion := func(text string) string { return editDocument(t, tc.text, strings.Replace(tc.template, "$", text, 1)) }
			opts := newOverrideOptions("pay", parser.Override{Key: &model.Key{In: model.InHeader, WireName: "Idempotency-Key"}})
			changes := compareTexts(t, buildVersion(tc.before), buildVersion(tc.after), opts)
			var actual []string
			for _, c := range changes {
				if c.Safety {
					actual = append(actual, string(c.Kind))
				}
			}
			if strings.Join(actual, " ") != tc.expected || HasBreakingChange(changes) != (tc.expected != "") {
				t.Errorf("actual %+v, expected the safety changes %q", changes, tc.expected)
			}
		})
	}
}
