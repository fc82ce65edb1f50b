package parser

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/tools/txtar"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/document"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

// goldenCase is an archive in testdata, extracted to the working directory: the document
// api.yaml, an optional options.json, and the golden output in the file "expected".
type goldenCase struct {
	path     string
	archive  *txtar.Archive // without the file "expected"
	opts     Options
	expected string
}

func forEachGoldenCase(t *testing.T, runTest func(t *testing.T, golden goldenCase)) {
	dir, _ := filepath.Abs("testdata")
	paths, _ := filepath.Glob(filepath.Join(dir, "*.txtar"))
	if len(paths) == 0 {
		t.Fatal("testdata contains no .txtar files")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			requireNoError(t, err)
			golden := goldenCase{path: path, archive: archive}
			t.Chdir(t.TempDir())
			for _, f := range archive.Files {
				switch writeFile(t, f.Name, f.Data); f.Name {
				case "options.json":
					requireNoError(t, json.Unmarshal(f.Data, &golden.opts))
				case "expected":
					golden.expected = string(f.Data)
				}
			}
			archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == "expected" })
			runTest(t, golden)
		})
	}
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, path string, data []byte) {
	t.Helper()
	requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	requireNoError(t, os.WriteFile(path, data, 0o644))
}

// loadAsText loads api.yaml and returns its errors, or its warnings and model, as text.
func loadAsText(t *testing.T, opts Options) string {
	t.Helper()
	var b strings.Builder
	writeProblems := func(label string, problems diag.List) {
		for _, p := range problems {
			b.WriteString(label + filepath.ToSlash(p.Error()) + "\n")
		}
	}
	loaded, err := LoadDocument("api.yaml", opts)
	if problems, ok := errors.AsType[diag.List](err); ok {
		writeProblems("error: ", problems)
		return b.String()
	}
	requireNoError(t, err)
	if violations := findInvariantViolations(loaded.API); violations != nil {
		t.Errorf("the model violates invariants: %q", violations)
	}
	if len(loaded.Files) > 1 {
		b.WriteString("files " + filepath.ToSlash(strings.Join(loaded.Files, ", ")) + "\n")
	}
	writeProblems("warning: ", loaded.Warnings)
	return b.String() + formatModel(loaded.API)
}

func TestModelMatchesGolden(t *testing.T) {
	forEachGoldenCase(t, func(t *testing.T, golden goldenCase) {
		actual := loadAsText(t, golden.opts)
		if *update {
			golden.archive.Files = append(golden.archive.Files, txtar.File{Name: "expected", Data: []byte(actual)})
			writeFile(t, golden.path, txtar.Format(golden.archive))
		} else if actual != golden.expected {
			t.Errorf("actual:\n%s\nexpected:\n%s", actual, golden.expected)
		}
	})
}

func TestByteOrderMarkAndCRLFPreserveModel(t *testing.T) {
	forEachGoldenCase(t, func(t *testing.T, golden goldenCase) {
		expected := loadAsText(t, golden.opts)
		for _, f := range golden.archive.Files {
			writeFile(t, f.Name, append([]byte("\ufeff"), bytes.ReplaceAll(f.Data, []byte("\n"), []byte("\r\n"))...))
		}
		if actual := loadAsText(t, golden.opts); actual != expected {
			t.Errorf("actual:\n%s\nexpected:\n%s", actual, expected)
		}
	})
}

func TestUTF16PreservesModel(t *testing.T) {
	forEachGoldenCase(t, func(t *testing.T, golden goldenCase) {
		expected := loadAsText(t, golden.opts)
		for _, f := range golden.archive.Files {
			data, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(f.Data)
			requireNoError(t, err)
			writeFile(t, f.Name, data)
		}
		if actual := loadAsText(t, golden.opts); actual != expected {
			t.Errorf("actual:\n%s\nexpected:\n%s", actual, expected)
		}
	})
}

func TestJSONPreservesModel(t *testing.T) {
	forEachGoldenCase(t, func(t *testing.T, golden goldenCase) {
		expected, err := LoadDocument("api.yaml", golden.opts)
		if err != nil {
			return
		}
		doc, err := document.OpenDocument("api.yaml", "", nil, nil)
		requireNoError(t, err)
		writeFile(t, "api.yaml", doc.Root.EncodeJSON())
		actual, err := LoadDocument("api.yaml", golden.opts)
		requireNoError(t, err)
		if formatModel(actual.API) != formatModel(expected.API) {
			t.Errorf("actual:\n%s\nexpected:\n%s", formatModel(actual.API), formatModel(expected.API))
		}
	})
}

func TestSelectingOperationsPreservesNames(t *testing.T) {
	forEachGoldenCase(t, func(t *testing.T, golden goldenCase) {
		fullResult, err := LoadDocument("api.yaml", golden.opts)
		if err != nil {
			return
		}
		lines := strings.Split(formatModel(fullResult.API), "\n")
		for _, op := range fullResult.API.Operations {
			golden.opts.Operations = []Name{{Text: op.Method + " " + op.Path}}
			partialResult, err := LoadDocument("api.yaml", golden.opts)
			requireNoError(t, err)
			if violations := findInvariantViolations(partialResult.API); violations != nil || len(partialResult.API.Operations) != 1 {
				t.Errorf("selecting only %s: %d operations, expected 1; violations %q", op.Name, len(partialResult.API.Operations), violations)
			}
			for line := range strings.SplitSeq(formatModel(partialResult.API), "\n") {
				if !slices.Contains(lines, line) {
					t.Errorf("selecting only %s yields the line %q, which the full model lacks", op.Name, line)
				}
			}
		}
	})
}
