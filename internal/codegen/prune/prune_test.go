package prune

import (
	"go/ast"
	goparser "go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

const (
	returnsRoot = `get: {operationId: read, responses: {"200": {content: {application/json: {schema: @Root}}}}}`
	sendsRoot   = `post: {operationId: write, requestBody: {content: {application/json: {schema: @Root}}}, responses: {"204": {}}}`
	listsRoot   = `get: {operationId: read, parameters: [{name: at, in: query, schema: {type: integer}}, {name: q, in: query, schema: {}}],
      responses: {"200": {content: {application/json: {schema: @Root}}}}}`
)

// parseAPI returns the model of operations, in which @Name refers to one of schemas, and $s is a string.
func parseAPI(t *testing.T, operations, schemas string, opts parser.Options) *model.API {
	t.Helper()
	text := "openapi: 3.1.0\npaths:\n  /: {" + operations + "}\ncomponents:\n  schemas: {" + schemas + "}\n"
	replacements := []string{"$s", "{type: string}", "\t", "  "}
	for name := range strings.FieldsSeq("Root Cat Dog Item") {
		replacements = append(replacements, "@"+name, `{$ref: "#/components/schemas/`+name+`"}`)
	}
	text = strings.NewReplacer(replacements...).Replace(text)
	opts.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	result, err := parser.LoadDocument("api.yaml", opts)
	if err != nil {
		t.Fatal(err)
	}
	return result.API
}

func filterAPI(t *testing.T, api *model.API, entries []string) *model.API {
	t.Helper()
	var names []parser.Name
	for _, entry := range entries {
		names = append(names, parser.Name{Text: entry})
	}
	pruned, problems := FilterAPI(api, names)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return pruned
}

// formatDeclarations lists the structs and unions of api with their fields, as in "A(a b) B()".
func formatDeclarations(api *model.API) string {
	index := indexFields(api)
	for _, t := range api.Types {
		if _, isEnum := t.(*model.Enum); isEnum {
			delete(index, t.GetDecl().Name)
		}
	}
	var declarations []string
	for _, name := range slices.Sorted(maps.Keys(index)) {
		delete(index[name], unknownVariant)
		declarations = append(declarations, name+"("+strings.Join(slices.Sorted(maps.Values(index[name])), " ")+")")
	}
	return strings.Join(declarations, " ")
}

func TestRetentionRules(t *testing.T) {
	const (
		nested    = `Root: {required: [a, c], properties: {a: $s, b: @Item, c: {type: string, readOnly: true}, d: $s}}, Item: {required: [x], properties: {x: $s, y: $s}}`
		oneOf     = `Root: {oneOf: [$s, @Cat, @Dog]}, `
		anyOf     = `Root: {anyOf: [$s, @Cat, @Dog]}, `
		distinct  = `Cat: {required: [a], properties: {a: $s, b: $s, x: $s}}, Dog: {required: [c], properties: {b: $s, c: $s}}`
		byTag     = `Root: {oneOf: [@Cat, @Dog], discriminator: {propertyName: kind}}, `
		tagged    = `Cat: {required: [kind, a], properties: {kind: {const: Cat}, a: $s, b: $s}}, Dog: {required: [kind], properties: {kind: {const: Dog}, c: $s}}`
		readOnly  = `Cat: {properties: {a: $s, b: {type: string, readOnly: true}}}, Item: {properties: {x: $s}}, Root: {properties: {a: @Cat, b: {allOf: [@Item], readOnly: true}}`
		mapOfCats = `Root: {properties: {a: {additionalProperties: @Cat}}}, Cat: {required: [b, c], properties: {a: $s, b: @Item, c: $s}}, Item: {required: [x], properties: {x: $s, y: $s}}`
		page      = `Root: {properties: {items: {type: array, items: @Item}, more: {type: boolean}, next: {type: integer}, total: $s}}, `
	)
	withPaging := func(paging parser.Paging) parser.Options {
		return parser.Options{Overrides: []parser.Override{{Operation: parser.Name{Text: "read"}, Paging: &paging}}}
	}
	for name, tc := range map[string]struct {
		operations, schemas, entries, expected string
		opts                                   parser.Options
	}{
		"response":                  {operations: returnsRoot, schemas: nested, entries: "Root.d", expected: "Root(d)"},
		"nested response":           {operations: returnsRoot, schemas: nested, entries: "Root.b Item.y", expected: "Item(y) Root(b)"},
		"whole type":                {operations: returnsRoot, schemas: nested, entries: "Root.*", expected: "Item(x y) Root(a b c d)"},
		"named type":                {operations: returnsRoot, schemas: nested, entries: "Item", expected: "Item() Root()"},
		"listed schema":             {operations: returnsRoot, schemas: nested, opts: parser.Options{Schemas: []parser.Name{{Text: "Item"}}}, expected: "Item() Root()"},
		"required in request":       {operations: sendsRoot, schemas: nested, entries: "Root.b", expected: "Item(x) Root(a b c)"},
		"in response and request":   {operations: returnsRoot + ", " + sendsRoot, schemas: nested, expected: "Item(x y) Root(a b c d)"},
		"decoded, then sent":        {operations: sendsRoot, schemas: nested, entries: "Root.b Item", expected: "Item(x y) Root(a b c)"},
		"unused additional":         {operations: returnsRoot, schemas: `Root: {properties: {a: $s, b: $s}, additionalProperties: $s}`, entries: "Root.a", expected: "Root(a)"},
		"used additional":           {operations: returnsRoot, schemas: `Root: {properties: {a: $s}, additionalProperties: $s}`, entries: "Root.Extra", expected: "Root(Extra a)"},
		"only the scalar variant":   {operations: returnsRoot, schemas: oneOf + tagged, entries: "Root.String", expected: "Root(String)"},
		"exclusive tags":            {operations: returnsRoot, schemas: byTag + tagged, entries: "Root.Cat", expected: "Cat(kind) Root(Cat)"},
		"unknown variant is read":   {operations: returnsRoot, schemas: byTag + tagged, entries: "Root.Unknown", expected: "Cat(kind) Dog(kind) Root(Cat Dog)"},
		"variant in request":        {operations: sendsRoot, schemas: byTag + tagged, entries: "Root.Cat", expected: "Cat(a kind) Root(Cat)"},
		"variant accepts any tag":   {operations: returnsRoot, schemas: byTag + strings.ReplaceAll(tagged, "{const: Cat}", "{enum: [Cat, Dog]}"), entries: "Root.Cat", expected: "Cat(kind) Dog(kind) Root(Cat Dog)"},
		"no mandatory property":     {operations: returnsRoot, schemas: `Root: {oneOf: [$s, @Cat]}, Cat: {properties: {a: $s, b: @Item}}, Item: {properties: {x: $s}}`, entries: "Root.Cat", expected: "Cat(a b) Item() Root(Cat)"},
		"free-form variant":         {operations: returnsRoot, schemas: `Root: {oneOf: [{additionalProperties: $s}, @Cat]}, Cat: {required: [a], properties: {a: $s, b: $s}}`, entries: "Root.Cat", expected: "Cat(a b) Root(Cat Option1)"},
		"cursor":                    {operations: listsRoot, schemas: page + `Item: {properties: {id: $s, x: $s}}`, opts: withPaging(parser.Paging{Items: "items", More: "more", Cursor: "at", Next: "next"}), expected: "Item(id) ReadParams(at) Root(items more next)"},
		"offset, items without id":  {operations: listsRoot, schemas: page + `Item: {properties: {x: $s, y: $s}}`, opts: withPaging(parser.Paging{Items: "items", Offset: "at"}), expected: "Item(x y) ReadParams(at) Root(items)"},
		"stream":                    {operations: strings.ReplaceAll(returnsRoot, "/json", "/jsonl"), schemas: `Root: {properties: {a: $s, error: $s}}`, expected: "Root(error)"},
		"XML union":                 {operations: strings.ReplaceAll(returnsRoot, "/json", "/xml"), schemas: byTag + tagged, expected: "Cat(a b kind) Dog(c kind) Root(Cat Dog)"},
		"anyOf, own properties":     {operations: returnsRoot, schemas: anyOf + distinct, entries: "Root.Cat Cat.b", expected: "Cat(a b) Root(Cat)"},
		"oneOf, own properties":     {operations: returnsRoot, schemas: oneOf + distinct, entries: "Root.Cat Cat.b", expected: "Cat(a b x) Dog(b c) Root(Cat Dog)"},
		"offset, optional id":       {operations: listsRoot, schemas: page + `Item: {properties: {id: $s, x: $s}}`, opts: withPaging(parser.Paging{Items: "items", Offset: "at"}), expected: "Item(id x) ReadParams(at) Root(items)"},
		"offset, required id":       {operations: listsRoot, schemas: page + `Item: {required: [id], properties: {id: $s, x: $s}}`, opts: withPaging(parser.Paging{Items: "items", Offset: "at"}), expected: "Item(id) ReadParams(at) Root(items)"},
		"copied, read-only":         {operations: returnsRoot + ", " + sendsRoot, schemas: readOnly + `}`, expected: "Cat(a) Root(a)"},
		"copied, used read-only":    {operations: returnsRoot + ", " + sendsRoot, schemas: readOnly + `}`, entries: "Root.b", expected: "Cat(a) Item() Root(a b)"},
		"copied, with additional":   {operations: returnsRoot + ", " + sendsRoot, schemas: readOnly + `, additionalProperties: $s}`, expected: "Cat(a b) Item(x) Root(Extra a b)"},
		"copied into an anyOf":      {operations: strings.ReplaceAll(returnsRoot, "@Root", "@Cat") + ", " + sendsRoot, schemas: `Root: {anyOf: [@Cat, @Dog]}, Cat: {properties: {a: $s, b: {type: string, readOnly: true}}}, Dog: {properties: {b: $s}}`, entries: "Root.Cat", expected: "Cat(a b) Root(Cat)"},
		"map value":                 {operations: returnsRoot, schemas: mapOfCats, entries: "Root.a Cat.a", expected: "Cat(a b) Item(x) Root(a)"},
		"map value, used mandatory": {operations: returnsRoot, schemas: mapOfCats, entries: "Root.a Cat.c", expected: "Cat(c) Root(a)"},
		"anyOf, the best variant determines the others": {
			operations: returnsRoot, schemas: `Root: {anyOf: [@Cat, @Dog, @Item]}, ` + distinct + `, Item: {required: [y], properties: {c: $s, y: $s}}`,
			entries: "Root.Dog", expected: "Cat(a b x) Dog(b c) Item(c y) Root(Cat Dog Item)",
		},
		"a value can match two variants": {
			operations: returnsRoot, schemas: anyOf + `Cat: {required: [a], properties: {a: $s, b: $s}}, Dog: {required: [c], properties: {a: $s, c: @Item}}, Item: {properties: {x: $s}}`,
			entries: "Root.Cat", expected: "Cat(a b) Dog(a c) Item(x) Root(Cat Dog)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			api := parseAPI(t, tc.operations, tc.schemas, tc.opts)
			full := formatDeclarations(api)
			if actual := formatDeclarations(filterAPI(t, api, strings.Fields(tc.entries))); actual != tc.expected {
				t.Errorf("actual %s, expected %s; the full client has %s", actual, tc.expected, full)
			}
			if formatDeclarations(api) != full {
				t.Error("FilterAPI modified its argument")
			}
		})
	}
}

func TestListEntriesExplainsWholeTypes(t *testing.T) {
	api := parseAPI(t, returnsRoot+", "+strings.ReplaceAll(sendsRoot, "@Root", "@Item"),
		`Root: {properties: {item: @Item, pet: {oneOf: [@Cat, @Dog]}}}, Item: {properties: {x: $s}}, Cat: {properties: {a: $s}}, Dog: {properties: {b: $s}}`, parser.Options{})
	entries, wholeTypes := ListEntries(api, Usage{Fields: map[string]map[string]bool{"Root": {"Item": true, "Pet": true}, "RootPet": {"Cat": true}}})
	if expected := []string{"Root.item", "Root.pet", "RootPet.Cat"}; !slices.Equal(entries, expected) {
		t.Errorf("entries: actual %q, expected %q", entries, expected)
	}
	expected := map[string][]string{copyReason: {"Item"}, ambiguityReason: {"Cat", "Dog"}}
	if !maps.EqualFunc(wholeTypes, expected, slices.Equal) {
		t.Errorf("whole types: actual %q, expected %q", wholeTypes, expected)
	}
}

// listRandomEntries returns about one in four of the entries that name a field of api.
func listRandomEntries(random *rand.Rand, api *model.API) (entries []string) {
	index := indexFields(api)
	for _, typeName := range slices.Sorted(maps.Keys(index)) {
		for _, name := range slices.Sorted(maps.Values(index[typeName])) {
			if random.IntN(4) == 0 {
				entries = append(entries, typeName+"."+name)
			}
		}
	}
	return entries
}

func TestPrunedClientDeclaresEveryTypeThatItUses(t *testing.T) {
	documents, err := filepath.Glob("../emit/testdata/*/*.yaml")
	if err != nil || len(documents) == 0 {
		t.Fatalf("no documents: %v", err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, document := range documents {
		result, err := parser.LoadDocument(document, parser.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for range 5 {
			entries := listRandomEntries(random, result.API)
			sources, err := emit.GenerateClient(filterAPI(t, result.API, entries), emit.Options{Package: "api"})
			if err != nil {
				t.Fatal(err)
			}
			fset := token.NewFileSet()
			var files []*ast.File
			for _, source := range sources {
				file, err := goparser.ParseFile(fset, source.Name, source.Content, 0)
				if err != nil {
					t.Fatal(err)
				}
				files = append(files, file)
			}
			config := types.Config{Error: func(err error) {
				if !strings.Contains(err.Error(), "could not import") {
					t.Errorf("%s pruned to %v: %v", document, entries, err)
				}
			}}
			_, _ = config.Check("api", fset, files, nil) // config.Error receives each error
		}
	}
}
