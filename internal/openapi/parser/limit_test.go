package parser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// buildDocument returns a document whose only operation responds with the schema S0.
func buildDocument(schemas string) []byte {
	return []byte(`openapi: 3.1.0
paths: {/a: {get: {responses: {"200": {content: {application/json: {schema: {$ref: "#/components/schemas/S0"}}}}}}}}
components:
  schemas:
` + schemas)
}

// repeatLine returns count copies of line, with {i} replaced by the index, {j} by
// the next index, and {next} by a reference to the schema S{j}.
func repeatLine(count int, line string) string {
	var b strings.Builder
	for i := range count {
		b.WriteString(strings.NewReplacer("{i}", fmt.Sprint(i), "{j}", fmt.Sprint(i+1),
			"{next}", fmt.Sprintf(`{$ref: "#/components/schemas/S%d"}`, i+1)).Replace(line) + "\n")
	}
	return b.String()
}

func TestLimitsRejectOversizedSchemas(t *testing.T) {
	for name, testCase := range map[string]struct{ schemas, expected string }{
		"nesting":         {"    S0: " + strings.Repeat("{items: ", 300) + "{}" + strings.Repeat("}", 300), "nested more than 256 deep"},
		"aliases":         {"    a: &a0 [x]\n" + repeatLine(30, "    a{j}: &a{j} [*a{i}, *a{i}]"), "aliases expand to more than"},
		"aliased text":    {"    a: &a " + strings.Repeat("x", 200_000) + "\n" + repeatLine(5000, "    S{i}: {description: *a}"), "more than 32 MiB of text"},
		"referenced text": {"    S1: {type: string, description: " + strings.Repeat("x", 200_000) + "}\n    S0:\n      properties:\n" + repeatLine(1000, `        p{i}: {$ref: "#/components/schemas/S1"}`), "expand to more than 128 MiB"},
		"alias cycle":     {"    S0: &a {items: *a}", "nested more than 256 deep"},
		"allOf chain":     {repeatLine(300, "    S{i}: {allOf: [{next}]}"), "longer than 256 schemas"},
		"list chain":      {repeatLine(300, "    S{i}: {type: array, items: {next}}"), "lists and maps are nested more than 256 deep"},
		"combinations":    {"    S0:\n      allOf:\n" + repeatLine(30, "      - oneOf: [{properties: {k: {}, a{i}: {}}}, {properties: {k: {}, b{i}: {}}}]"), "expand to too many types"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			writeFile(t, "api.yaml", buildDocument(testCase.schemas))
			if actual := loadAsText(t, Options{}); !strings.HasPrefix(actual, "error: api.yaml:") || !strings.Contains(actual, testCase.expected) {
				t.Errorf("output = %.300s, expected an error with %q", actual, testCase.expected)
			}
		})
	}
}

func TestSizeLimitRejectsLargeFile(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "api.yaml", nil)
	requireNoError(t, os.Truncate("api.yaml", 129<<20))
	if actual := loadAsText(t, Options{}); !strings.Contains(actual, "larger than 128 MiB") {
		t.Errorf("output = %s, expected a size limit error", actual)
	}
}

func TestLongChainsOfObjectsAreRead(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "api.yaml", buildDocument(repeatLine(2000, "    S{i}: {required: [next], properties: {next: {next}}}")+"    S2000: {type: string}"))
	if actual := loadAsText(t, Options{}); !strings.HasSuffix(actual, "struct S1999\n  next Next string required\n") {
		t.Errorf("output = %.300s, expected it to end with the struct S1999", actual)
	}
}

func TestReferencesStayInTheRoot(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "outside.yaml"), []byte("type: boolean"))
	writeFile(t, filepath.Join(dir, "module/go.mod"), []byte("module example.com/m"))
	writeFile(t, filepath.Join(dir, "module/inside.yaml"), []byte("type: boolean"))
	requireNoError(t, os.Mkdir(filepath.Join(dir, "module/api"), 0o755))
	t.Chdir(filepath.Join(dir, "module/api"))
	requireNoError(t, os.Symlink("../../outside.yaml", "link.yaml"))
	requireNoError(t, os.Symlink(dir, "directory"))
	requireNoError(t, os.Symlink("../inside.yaml", "near.yaml"))

	for _, testCase := range []struct {
		ref, root  string
		isReadable bool
	}{
		{"../inside.yaml", "", true},
		{"near.yaml", "", true},
		{"../inside.yaml", ".", false},
		{"../../outside.yaml", "", false},
		{"..%2F..%2Foutside.yaml", "", false},
		{filepath.Join(dir, "outside.yaml"), "", false},
		{"link.yaml", "", false},
		{"directory/outside.yaml", "", false},
	} {
		writeFile(t, "api.yaml", buildDocument(fmt.Sprintf("    S0: {$ref: %q}", testCase.ref)))
		actual := loadAsText(t, Options{Root: testCase.root})
		if strings.Contains(actual, "json bool") != testCase.isReadable || strings.Contains(actual, "points outside the Go module") == testCase.isReadable {
			t.Errorf("%+v: output = %s", testCase, actual)
		}
	}
}

func TestReferencesAreNotFetched(t *testing.T) {
	var requestCount atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requestCount.Add(1) }))
	defer server.Close()
	t.Chdir(t.TempDir())
	writeFile(t, "api.yaml", buildDocument(fmt.Sprintf("    S0: {$ref: %q}", server.URL+"/money.yaml#/Money")))
	if actual := loadAsText(t, Options{}); requestCount.Load() > 0 || !strings.Contains(actual, "remote references are not fetched") {
		t.Errorf("%d requests and output %s, expected 0 requests and a warning", requestCount.Load(), actual)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, operationCount := range []int{500, 5000} {
		b.Run(fmt.Sprint(operationCount), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "api.yaml")
			writeFile(b, path, []byte("openapi: 3.1.0\npaths:\n"+
				repeatLine(operationCount, `  /a{i}: {post: {parameters: [{name: q, in: query}], responses: {"200": {content: {application/json: {schema: {next}}}}}}}`)+
				"components:\n  schemas:\n"+
				repeatLine(operationCount+1, "    S{i}: {properties: {id: {type: string}, state: {enum: [a, b]}, next: {anyOf: [{type: string}, {next}]}}}")))
			b.ReportAllocs()
			for b.Loop() {
				_, err := LoadDocument(path, Options{})
				requireNoError(b, err)
			}
		})
	}
}
