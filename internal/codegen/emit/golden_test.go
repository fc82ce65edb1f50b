package emit_test

import (
	"bytes"
	"flag"
	"go/ast"
	"go/format"
	goparser "go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// options holds each document's outguard.yaml settings, by package name.
var options = map[string]parser.Options{
	"shop": {Overrides: []parser.Override{
		{Operation: parser.Name{Text: "listPayments"}, Paging: &parser.Paging{Items: "data", More: "has_more", Cursor: "after", LastItem: "id"}},
		{Operation: parser.Name{Text: "listCustomers"}, Paging: &parser.Paging{Items: "names", Cursor: "cursor", Next: "page.next"}},
		{Operation: parser.Name{Text: "listTags"}, Paging: &parser.Paging{Offset: "offset"}},
		{Operation: parser.Name{Text: "listCities"}, Paging: &parser.Paging{Link: true}},
	}},
	"billing":        {Provider: "stripe"},
	"birdsightings":  {Overrides: []parser.Override{{Operation: parser.Name{Text: "listSightings"}, Paging: &parser.Paging{Items: "birds", Cursor: "cursor", Next: "next"}}}},
	"courier":        {Schemas: []parser.Name{{Text: "Invoice"}}},
	"ferrycrossings": {TimeZone: "Europe/Berlin"},
}

// The golden files are also the clients that the other tests call. The package
// of each is named after its document's title.
func TestGolden(t *testing.T) {
	documents, err := filepath.Glob("testdata/*/*.yaml")
	if err != nil || len(documents) == 0 {
		t.Fatalf("no documents: %v", err)
	}
	for _, document := range documents {
		t.Run(filepath.Base(document), func(t *testing.T) {
			name := strings.ToLower(strings.ReplaceAll(loadDocument(t, document, parser.Options{}).API.Title, " ", ""))
			files := generateClient(t, document, name)
			if diff := cmp.Diff(files, generateClient(t, document, name)); diff != "" {
				t.Errorf("two runs differ:\n%s", diff)
			}
			for _, file := range files {
				checkFormatted(t, file)
				checkGolden(t, filepath.Join("testdata", "golden", name, file.Name), file.Content)
			}
		})
	}
}

func loadDocument(t *testing.T, document string, opts parser.Options) *parser.Result {
	t.Helper()
	result, err := parser.LoadDocument(document, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func generateClient(t *testing.T, document, name string) []emit.File {
	t.Helper()
	files, err := emit.GenerateClient(loadDocument(t, document, options[name]).API, emit.Options{Package: name, System: name})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func checkFormatted(t interface{ Fatalf(string, ...any) }, file emit.File) {
	formatted, err := format.Source(file.Content)
	if err != nil || !bytes.Equal(formatted, file.Content) {
		t.Fatalf("%s is not in gofmt format: %v\n%s", file.Name, err, cmp.Diff(string(formatted), string(file.Content)))
	}
}

func checkGolden(t *testing.T, path string, actual []byte) {
	t.Helper()
	if *update {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, actual, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	expected, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.ReplaceAll(string(expected), "\r\n", "\n"), string(actual)); diff != "" {
		t.Errorf("%s differs; run go test -run TestGolden -update:\n%s", path, diff)
	}
}

func TestMethodsAreShortAndDocumented(t *testing.T) {
	files := token.NewFileSet()
	tree := requireValue(goparser.ParseFile(files, "testdata/golden/shop/operations.go", nil, goparser.ParseComments))
	docs := map[string]string{}
	for _, declaration := range tree.Decls {
		if method, isMethod := declaration.(*ast.FuncDecl); isMethod {
			docs[method.Name.Name] = method.Doc.Text()
			if lines := files.Position(method.End()).Line - files.Position(method.Pos()).Line + 1; lines >= 20 {
				t.Errorf("%s has %d lines", method.Name, lines)
			}
		}
	}
	if !strings.Contains(docs["Pay"], "Take a payment.\n\nCharges the payer at once.") {
		t.Errorf("Pay lacks the document's description:\n%s", docs["Pay"])
	}
}
