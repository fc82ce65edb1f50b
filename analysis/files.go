package analysis

import (
	"path/filepath"
	"slices"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/files"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var addedFileAnalyzer = newUnfilteredAnalyzer("added", "report a file that was added to a generated package", func(c *check) {
	if !slices.ContainsFunc(c.pass.Files, flow.IsGeneratedFile) {
		return
	}
	for _, file := range c.listSourceFiles() {
		if !flow.IsGeneratedFile(file) {
			c.reportFinding(file.Package, newFinding(rules.UneditedCode, "this file was added to a generated package, which git ignores",
				"move its code to the adapter"))
		}
	}
})

// adapterFilesAnalyzer reports at the adapter's package clause, because a diagnostic
// needs a position in the package.
var adapterFilesAnalyzer = newAnalyzer("files", "report a generated client that is tracked, stale or edited, and a document that is missing or ignored", func(c *check) {
	if len(c.listSourceFiles()) == 0 || !c.hasAdapterConfig() {
		return
	}
	dir := flow.GetPackageDir(c.pass)
	for _, f := range files.CheckAdapter(dir) {
		if rel, err := filepath.Rel(dir, f.Pos.File); err == nil {
			f.Pos.File = filepath.ToSlash(rel)
		}
		f.Cause = f.Pos.String() + ": " + f.Cause
		c.emitDiagnostic(c.listSourceFiles()[0].Package, f)
	}
})

func (c *check) hasAdapterConfig() bool { return files.IsAdapter(flow.GetPackageDir(c.pass)) }
