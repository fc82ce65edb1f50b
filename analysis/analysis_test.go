package analysis

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/outguard-dev/outguard/internal/codegen/fileset"
	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

// TestRules runs all rules together on testdata/shop, so each case also checks
// that no other rule reports it.
func TestRules(t *testing.T) {
	all := &analysis.Analyzer{
		Name:     "all",
		Doc:      "all the rules",
		Requires: All(),
		Run: func(pass *analysis.Pass) (any, error) {
			for _, a := range All() {
				for _, d := range pass.ResultOf[a].(result).reported {
					if f := rules.ParseMessage(d.Message); f.FormatMessage() != d.Message || f.SuggestedFix == "" || string(f.Rule) != d.Category {
						t.Errorf("message %q does not have the form RULE: cause; suggested fix", d.Message)
					}
					if isOutOfScope(pass.Pkg.Name(), d.Message) {
						continue
					}
					if pass.Pkg.Name() != "fixes" { // the only package with a golden file
						d.SuggestedFixes = nil
					}
					pass.Report(d)
				}
			}
			return nil, nil
		},
	}
	analysistest.RunWithSuggestedFixes(t, createShopModule(t), all, "./...")
}

// isOutOfScope reports whether message is about something that the cases of other rules
// omit for brevity: handling each error, and mapping each field.
func isOutOfScope(packageName, message string) bool {
	return strings.Contains(message, "is dropped or only logged") && packageName != "outcome" ||
		strings.Contains(message, ": unmapped: ") && packageName != "unmapped"
}

// createShopModule copies testdata/shop to a temporary module that requires this
// checkout of outguard, and generates its clients.
func createShopModule(t *testing.T) string {
	requireNoError := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	requireNoError(os.CopyFS(dir, os.DirFS("testdata/shop")))
	checkout, err := filepath.Abs("..")
	requireNoError(err)
	mod, err := os.ReadFile("../go.mod")
	requireNoError(err)
	sum, err := os.ReadFile("../go.sum")
	requireNoError(err)
	_, requirements, _ := strings.Cut(string(mod), "\n")
	const runtime = "github.com/outguard-dev/outguard"
	changes := []fileset.Change{
		{Path: filepath.Join(dir, "go.sum"), Content: sum},
		{Path: filepath.Join(dir, "go.mod"), Content: fmt.Appendf(nil,
			"module example.com/shop\n%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", requirements, runtime, checkout)},
	}
	adapters, err := project.FindAdapters(filepath.Join(dir, "..."))
	requireNoError(err)
	for _, adapter := range adapters {
		client, err := project.LoadClient(adapter)
		requireNoError(err)
		out, err := client.BuildOutput()
		requireNoError(err)
		diffs, err := out.CompareFiles()
		requireNoError(err)
		changes = append(changes, project.CollectChanges(diffs)...)
	}
	_, err = fileset.ApplyChanges(changes)
	requireNoError(err)
	return dir
}

func TestManualHasEveryRule(t *testing.T) {
	manual, err := os.ReadFile("../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rules.All {
		if !strings.Contains(string(manual), "\n## "+string(r.ID)+"\n") {
			t.Errorf("docs/rules.md has no entry for %s", r.ID)
		}
	}
}
