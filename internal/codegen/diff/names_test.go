package diff

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

// buildShopDocument returns a document whose operations share a type in every way that the generator supports.
func buildShopDocument(operations ...string) string {
	var paths []string
	for _, id := range operations {
		paths = append(paths, fmt.Sprintf(`"/%s": {"post": {"operationId": %[1]q,
			"parameters": [{"$ref": "#/components/parameters/sort"}],
			"requestBody": {"content": {"application/json": {"schema": {"properties": {
				"tax_mode": {"enum": ["net", "gross"]},
				"links": {"properties": {"self": {"type": "string"}, "next": {"type": "integer"}}},
				"none": {"type": "object", "additionalProperties": false},
				"mandateId": {"type": "string"}, "mandateID": {"type": "string"},
				"way": {"oneOf": [{"properties": {"iban": {}, "bic": {}}}, {"$ref": "#/components/schemas/Card"}]}}}}}},
			"responses": {
				"200": {"content": {"text/plain": {}, "text/csv": {}}},
				"404": {"$ref": "#/components/responses/not_found"}}}}`, id))
	}
	return `{"openapi": "3.1.0", "paths": {` + strings.Join(paths, ",") + `}, "components": {
		"parameters": {"sort": {"name": "sort", "in": "query", "schema": {"enum": ["up", "down"]}}},
		"responses": {"not_found": {"content": {"application/json": {"schema": {"properties": {"code": {"type": "string"}}}}}}},
		"schemas": {"Card": {"oneOf": [{"properties": {"pan": {}}}, {"properties": {"token": {}}}]}}}}`
}

func TestANewOperationRenamesNothing(t *testing.T) {
	operations := []string{"refund"}
	for _, id := range []string{"capture", "void", "pay", "a"} {
		before := buildShopDocument(operations...)
		operations = append([]string{id}, operations...)
		if changes := compareTexts(t, before, buildShopDocument(operations...), parser.Options{}); len(changes) != 1 || HasBreakingChange(changes) {
			t.Errorf("adding %s: %+v", id, changes)
		}
	}
}

func TestSharedNamesDoNotDependOnOrder(t *testing.T) {
	for _, text := range []string{buildShopDocument("a", "b", "c"), buildShopDocument(strings.Split("abcdefghijkl", "")...)} {
		var tree any
		if err := json.Unmarshal([]byte(text), &tree); err != nil {
			t.Fatal(err)
		}
		for seed := range uint64(10) {
			if changes := compareTexts(t, text, "# YAML\n"+formatShuffledYAML(tree, rand.New(rand.NewPCG(seed, 0))), parser.Options{}); len(changes) > 0 {
				t.Errorf("seed %d: %+v", seed, changes[0])
			}
		}
	}
}
