package diff

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	goparser "go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

type object = map[string]any

// generator makes the random choices for a document. Two generators with the same seed
// make the same choices, except for mutations, which are drawn from a second source.
type generator struct{ shared, mutations *rand.Rand }

func (g generator) drawInt(n int) int {
	choice := g.shared.IntN(n)
	if g.mutations != nil && g.mutations.IntN(60) == 0 {
		return g.mutations.IntN(n)
	}
	return choice
}

// Each method draws the same number of values whatever their results, so that a mutation affects only one choice.

func (g generator) generateRef() object {
	return object{"$ref": fmt.Sprint("#/definitions/S", g.drawInt(4))}
}

func (g generator) generateSchema(depth int) object {
	options := []object{
		{"type": "string"}, {"type": "integer"}, {"type": "string", "format": "date"}, {}, g.generateRef(),
		{"type": []string{"string", "null"}},
		{"type": "string", "enum": []string{"a", "b", "c", "d"}[g.drawInt(2) : 2+g.drawInt(3)]},
		{"oneOf": []object{g.generateRef(), g.generateRef(), {"type": "string"}}},
	}
	if depth > 0 {
		options = append(options, g.generateObject(depth-1), object{"type": "array", "items": g.generateSchema(depth - 1)})
	}
	return options[g.drawInt(len(options))]
}

func (g generator) generateObject(depth int) object {
	properties, required := object{}, []string{}
	for _, name := range []string{"id", "state", "paid_at"} {
		schema, presence := g.generateSchema(depth), g.drawInt(4)
		if presence > 0 {
			properties[name] = schema
		}
		if presence > 2 {
			required = append(required, name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required}
}

func (g generator) generateDocument() object {
	paths, schemas := object{}, object{}
	content := func() object {
		return object{"content": object{"application/json": object{"schema": g.generateSchema(1)}}}
	}
	for i := range 4 {
		schemas[fmt.Sprint("S", i)] = g.generateObject(1)
		parameters := []object{{"name": "Idempotency-Key", "in": "header"}, {"name": "q", "in": "query", "required": g.drawInt(2) == 0, "schema": g.generateSchema(0)}}
		paths[fmt.Sprint("/p", i)] = object{"post": object{
			"operationId": fmt.Sprint("op", i, g.drawInt(2)), "parameters": parameters[g.drawInt(3):],
			"requestBody": content(), "responses": object{"200": content(), "400": content()},
		}}
	}
	return object{"openapi": "3.1.0", "paths": paths, "definitions": schemas}
}

func generateDocumentJSON(t *testing.T, seed uint64, mutations *rand.Rand) string {
	t.Helper()
	data, err := json.Marshal(generator{rand.New(rand.NewPCG(seed, 0)), mutations}.generateDocument())
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// newTypeChecker returns a function that generates a client and type-checks it.
func newTypeChecker(t *testing.T) func(*parser.Result) *types.Package {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "../../..", "../../../wire").Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	files := token.NewFileSet()
	config := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	return func(result *parser.Result) *types.Package {
		sources, err := emit.GenerateClient(result.API, emit.Options{Package: "api"})
		if err != nil {
			t.Fatal(err)
		}
		trees := make([]*ast.File, len(sources))
		for i, source := range sources {
			if trees[i], err = goparser.ParseFile(files, source.Name, source.Content, 0); err != nil {
				t.Fatal(err)
			}
		}
		pkg, err := config.Check("api", files, trees, nil)
		if err != nil {
			t.Fatal(err)
		}
		return pkg
	}
}

func TestAgreesWithApidiff(t *testing.T) {
	checkTypes, countByBreaking := newTypeChecker(t), map[bool]int{}
	for seed := range uint64(100) {
		before := parseText(t, generateDocumentJSON(t, seed, nil), parser.Options{})
		after := parseText(t, generateDocumentJSON(t, seed, rand.New(rand.NewPCG(seed, 1))), parser.Options{})
		changes, err := compareResults(before, after)
		if err != nil {
			t.Fatal(err)
		}
		actual, renamed := map[string]bool{}, false
		for _, c := range changes {
			if c.Effect == Compile || c.Breaking && c.Old != "" {
				actual[c.Symbol] = true
			}
			renamed = renamed || c.Kind == Renamed || c.Effect == Compile && c.Kind != NotComparable && !strings.Contains(c.Symbol, ".")
		}
		baseline := map[string]bool{}
		for _, c := range apidiff.Changes(checkTypes(before), checkTypes(after)).Changes {
			if symbol, _, _ := strings.Cut(c.Message, ":"); !c.Compatible {
				baseline[strings.NewReplacer("(*", "", ")", "").Replace(symbol)] = true
			}
		}
		// If a whole type is removed or replaced, apidiff pairs types differently and also lists their fields.
		if countByBreaking[len(actual) > 0]++; (len(actual) > 0) != (len(baseline) > 0) || !renamed && !maps.Equal(actual, baseline) {
			t.Errorf("seed %d:\nactual  %v\napidiff %v", seed, slices.Sorted(maps.Keys(actual)), slices.Sorted(maps.Keys(baseline)))
		}
	}
	if countByBreaking[true] < 20 || countByBreaking[false] < 20 {
		t.Errorf("too few mutations are breaking, or too few are not: %v", countByBreaking)
	}
}

// formatShuffledYAML formats value as YAML, with its keys in random order.
func formatShuffledYAML(value any, r *rand.Rand) string {
	var parts []string
	switch value := value.(type) {
	case object:
		keys := slices.Sorted(maps.Keys(value))
		for _, i := range r.Perm(len(keys)) {
			parts = append(parts, keys[i]+": "+formatShuffledYAML(value[keys[i]], r))
		}
		return "{" + strings.Join(parts, ",\n ") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, formatShuffledYAML(item, r))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return fmt.Sprintf("%#v", value)
}

func TestFormatAndKeyOrderAreIgnored(t *testing.T) {
	for seed := range uint64(40) {
		text := generateDocumentJSON(t, seed, nil)
		var tree any
		if err := json.Unmarshal([]byte(text), &tree); err != nil {
			t.Fatal(err)
		}
		if changes := compareTexts(t, text, "# YAML\n"+formatShuffledYAML(tree, rand.New(rand.NewPCG(seed, 2))), parser.Options{}); len(changes) > 0 {
			t.Errorf("seed %d: %+v", seed, changes[0])
		}
	}
}
