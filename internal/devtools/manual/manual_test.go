// Package manual checks the README and the pages under docs against the repository's files.
package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	repository = os.DirFS("../../..")
	goBlock    = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```$")
	fileLink   = regexp.MustCompile(`\]\(([^):# ]+)(?:#[^)]*)?\)`)
)

// readFiles returns the contents of the files whose names end in one of suffixes, keyed by path.
func readFiles(t *testing.T, suffixes ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		for _, suffix := range suffixes {
			if err == nil && !entry.IsDir() && strings.HasSuffix(name, suffix) {
				var data []byte
				data, err = fs.ReadFile(repository, name)
				files[name] = strings.ReplaceAll(string(data), "\r\n", "\n")
			}
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	return files
}

func collapseWhitespace(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestEveryGoExampleIsCompiled(t *testing.T) {
	var sources strings.Builder
	for _, code := range readFiles(t, ".go", ".golden", ".txtar") {
		sources.WriteString(collapseWhitespace(code) + "\n")
	}
	for page, text := range readFiles(t, ".md") {
		if page == "docs/tutorial.md" { // TestTutorial in cmd/outguard compiles and runs its examples
			continue
		}
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			if !strings.Contains(sources.String(), collapseWhitespace(block[1])) {
				t.Errorf("%s: this is not an excerpt of any compiled file:\n%s", page, block[1])
			}
		}
	}
}

func TestEveryLinkTargetExists(t *testing.T) {
	for page, text := range readFiles(t, ".md") {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(text, "")
		for _, link := range fileLink.FindAllStringSubmatch(prose, -1) {
			if _, err := fs.Stat(repository, path.Join(path.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
