package parser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const eventDocument = `openapi: 3.1.0
paths:
  /a:
    get:
      operationId: getA
      responses: {"200": {content: {application/json: {schema: {properties: {id: {type: string}}}}}}}
  /b:
    post:
      operationId: postB
      callbacks: {done: {"{$url}": {post: {requestBody: {content: {application/json: {}}}}}}}
webhooks:
  paid: {post: {requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/GetAResponse"}}}}}}
  broken: {post: {requestBody: {content: {application/json: {schema: {$ref: "missing.yaml"}}}}}}
  form: {post: {requestBody: {content: {application/x-www-form-urlencoded: {schema: {properties: {id: {}}}}}}}}
components:
  schemas:
    GetAResponse: {properties: {amount: {type: integer}}}
    invoice: {required: [total], properties: {total: {type: integer}}}
`

func TestEventSelection(t *testing.T) {
	path := filepath.Join(t.TempDir(), "api.yaml")
	if err := os.WriteFile(path, []byte(eventDocument), 0o600); err != nil {
		t.Fatal(err)
	}
	getA, postB := []Name{{Text: "getA"}}, []Name{{Text: "postB"}}
	for _, test := range []struct {
		name     string
		opts     Options
		expected []string // the types, then the events
	}{
		// The component GetAResponse, which only an event uses, does not take the name of the operation's type.
		{"all", Options{}, []string{"GetAResponse", "GetAResponseModel", ".Paid", ".Broken", ".Done"}},
		{"operation", Options{Operations: getA}, []string{"GetAResponse"}},
		{"operation with a callback", Options{Operations: postB}, []string{".Done"}},
		{"listed webhook", Options{Operations: getA, Schemas: []Name{{Text: "paid"}}}, []string{"GetAResponse", "GetAResponseModel", ".Paid"}},
		{"listed schema", Options{Operations: getA, Schemas: []Name{{Text: "invoice"}}, Optional: []Name{{Text: "invoice.total"}}}, []string{"GetAResponse", "Invoice"}},
	} {
		result, err := LoadDocument(path, test.opts)
		if err != nil {
			t.Fatalf("%s: %v", test.name, err)
		}
		var actual []string
		for _, named := range result.API.Types {
			actual = append(actual, named.GetDecl().Name)
		}
		if set := result.API.Events; set != nil {
			for _, e := range set.Events {
				actual = append(actual, "."+e.Name)
			}
		}
		if diff := cmp.Diff(test.expected, actual); diff != "" {
			t.Errorf("%s:\n%s", test.name, diff)
		}
		if violations := findInvariantViolations(result.API); violations != nil {
			t.Errorf("%s: %q", test.name, violations)
		}
	}
	if _, err := LoadDocument(path, Options{Schemas: []Name{{Text: "invoce"}}}); err == nil || !strings.Contains(err.Error(), `"invoice"`) {
		t.Errorf("error %v, expected one that suggests invoice", err)
	}
}
