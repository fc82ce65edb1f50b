package scaffold

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// copyDocument returns a document's files, named relative to adapterDir, with the
// entry file first. Files that reference each other keep their relative paths.
func copyDocument(sources []string, name, adapterDir string) ([]emit.File, error) {
	files := make([]emit.File, len(sources))
	for i, source := range sources {
		var err error
		if files[i].Name, err = filepath.Abs(source); err != nil {
			return nil, err
		}
		if files[i].Content, err = os.ReadFile(source); err != nil {
			return nil, err
		}
	}
	containsAllFiles := func(dir string) bool {
		return !slices.ContainsFunc(files, func(f emit.File) bool {
			rel, err := filepath.Rel(dir, f.Name)
			return err != nil || !filepath.IsLocal(rel)
		})
	}
	entry := &files[0]
	root, subdirectory := adapterDir, "" // a document that is already in adapterDir is not moved
	if !containsAllFiles(root) {
		if len(files) == 1 && !bytes.Contains(entry.Content, []byte(filepath.Base(entry.Name)+"#")) {
			if entry.Name = name + ".openapi.yaml"; strings.EqualFold(filepath.Ext(sources[0]), ".json") {
				entry.Name = name + ".openapi.json"
			}
			return files, nil
		}
		for root, subdirectory = filepath.Dir(entry.Name), "openapi"; !containsAllFiles(root) && root != filepath.Dir(root); {
			root = filepath.Dir(root)
		}
	}
	for i, f := range files {
		rel, err := filepath.Rel(root, f.Name)
		if err != nil {
			return nil, err
		}
		files[i].Name = path.Join(subdirectory, filepath.ToSlash(rel))
	}
	return files, nil
}

// renderSettings returns the outguard.yaml of a new adapter.
func renderSettings(document, provider string, operations []string, api *model.API) []byte {
	var b bytes.Buffer
	b.WriteString(formatModeline("outguard", "../../../"))
	fmt.Fprintf(&b, "# Generator settings. After a change, run `go generate ./...`.\ndocument: %s\n", project.FormatYAMLScalar(document))
	if provider != "" {
		fmt.Fprintf(&b, "provider: %s\n", project.FormatYAMLScalar(provider))
	}
	if len(operations) > 0 {
		b.WriteString("\noperations:\n")
		for _, name := range operations {
			fmt.Fprintf(&b, "  - %s\n", project.FormatYAMLScalar(name))
		}
	}
	b.WriteString(`
# Use overrides to correct the class that the document implies for an operation.
# ` + "`outguard inspect .`" + ` shows each operation's class and the reason for it.
#
# overrides:
#   "POST /search": {class: read}
#   "POST /charges": {key: {header: Idempotency-Key}}
#   "PUT /profile": {idempotent: true}
`)
	if slices.ContainsFunc(api.Operations, func(op *model.Operation) bool { return op.SuggestedKey != nil }) {
		b.WriteString("#\n# Some writes may accept an undeclared idempotency key; `outguard inspect .` lists them.\n")
	}
	return b.Bytes()
}
