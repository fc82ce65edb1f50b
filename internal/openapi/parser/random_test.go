package parser

import (
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const randomComponentCount = 5

func chooseRandom[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

// generateSchema returns a random combination of keywords, which may be contradictory.
func generateSchema(r *rand.Rand, depth int) any {
	generateRef := func() string { return fmt.Sprint("#/components/schemas/S", r.IntN(randomComponentCount+1)) }
	if depth == 0 || r.IntN(4) == 0 {
		return chooseRandom[any](r, map[string]any{"$ref": generateRef()}, map[string]any{"$ref": generateRef()}, map[string]any{"type": "string"}, true, nil)
	}
	generateName := func() string { return chooseRandom(r, "a", "A", "type", "", "-", "unknown", "choice", "extra", "名") }
	generateChild := func() any { return generateSchema(r, depth-1) }
	s := map[string]any{}
	for range 1 + r.IntN(3) {
		switch keyword := chooseRandom(r, "type", "properties", "properties", "allOf", "oneOf", "anyOf", "items", "prefixItems",
			"additionalProperties", "enum", "required", "discriminator", "nullable", "title", "format", "$ref"); keyword {
		case "type":
			s[keyword] = chooseRandom[any](r, "object", "array", "string", "integer", "null", []string{"object", "string", "null"})
		case "properties":
			s[keyword] = map[string]any{generateName(): generateChild(), generateName(): generateChild()}
		case "allOf", "oneOf", "anyOf", "prefixItems":
			s[keyword] = []any{generateChild(), generateChild()}[r.IntN(5)/4:]
		case "items", "additionalProperties":
			s[keyword] = generateChild()
		case "enum":
			s[keyword] = []any{generateName(), chooseRandom[any](r, generateName(), 1, nil)}
		case "required":
			s[keyword] = []string{generateName()}
		case "discriminator":
			s[keyword] = chooseRandom[any](r, "type", map[string]any{"propertyName": "type", "mapping": map[string]string{generateName(): generateRef()}})
		case "nullable":
			s[keyword] = true
		case "title":
			s[keyword] = chooseRandom(r, "Client", "S 1", "a b")
		case "format":
			s[keyword] = chooseRandom(r, "binary", "date")
		case "$ref":
			s[keyword] = generateRef()
		}
	}
	return s
}

func TestRandomSchemasSatisfyInvariants(t *testing.T) {
	t.Chdir(t.TempDir())
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		var schemas strings.Builder
		for i := range randomComponentCount {
			schema, err := json.Marshal(generateSchema(r, 3), json.Deterministic(true))
			requireNoError(t, err)
			fmt.Fprintf(&schemas, "    S%d: %s\n", i, schema)
		}
		writeFile(t, "api.yaml", buildDocument(schemas.String()))
		firstOutput := loadAsText(t, Options{})
		if t.Failed() || strings.HasPrefix(firstOutput, "error") || firstOutput != loadAsText(t, Options{}) {
			t.Fatalf("seed %d:\n%s\n%.2000s", seed, &schemas, firstOutput)
		}
	}
}
