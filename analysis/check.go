package analysis

import (
	"go/ast"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

// check is the state of one analyzer's run on one package.
type check struct {
	*flow.Program
	pass *analysis.Pass
	result
}

// result is the result type of every analyzer in this package.
type result struct {
	reported []analysis.Diagnostic
	deferred []deferredFinding
}

// newAnalyzer returns an analyzer that runs on the user's packages, except
// generated clients and test helper packages.
func newAnalyzer(name, doc string, run func(*check)) *analysis.Analyzer {
	return newUnfilteredAnalyzer(name, doc, func(c *check) {
		if c.Program != nil && c.IsUserCode && !c.isTestHelperPackage() {
			run(c)
		}
	})
}

func newUnfilteredAnalyzer(name, doc string, run func(*check)) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:       name,
		Doc:        doc,
		URL:        rules.ManualURL,
		Requires:   []*analysis.Analyzer{flow.Analyzer},
		ResultType: reflect.TypeFor[result](),
		Run: func(pass *analysis.Pass) (any, error) {
			c := &check{Program: pass.ResultOf[flow.Analyzer].(*flow.Program), pass: pass}
			run(c)
			return c.result, nil
		},
	}
}

// listSourceFiles returns the package's non-test files.
func (c *check) listSourceFiles() []*ast.File {
	return slices.DeleteFunc(slices.Clone(c.pass.Files), func(f *ast.File) bool { return flow.IsInTestFile(c.pass.Fset, f.Package) })
}

func (c *check) isTestHelperPackage() bool {
	return slices.ContainsFunc(c.listSourceFiles(), func(f *ast.File) bool {
		return slices.ContainsFunc(f.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"testing"` })
	})
}

func newFinding(id rules.ID, cause, suggestedFix string) rules.Finding {
	return rules.Finding{Rule: id, Cause: cause, SuggestedFix: suggestedFix}
}

// reportFinding reports f at most once per rule and line, unless the line is exempted.
func (c *check) reportFinding(pos token.Pos, f rules.Finding, fixes ...analysis.SuggestedFix) {
	if c.isExempt(pos, f.Rule) || slices.ContainsFunc(c.reported, func(d analysis.Diagnostic) bool {
		return d.Category == string(f.Rule) && c.getLinePosition(d.Pos) == c.getLinePosition(pos)
	}) {
		return
	}
	c.emitDiagnostic(pos, f, fixes...)
}

func (c *check) emitDiagnostic(pos token.Pos, f rules.Finding, fixes ...analysis.SuggestedFix) {
	d := analysis.Diagnostic{Pos: pos, Category: string(f.Rule), Message: f.FormatMessage(), URL: f.Rule.URL(), SuggestedFixes: fixes}
	c.reported = append(c.reported, d)
	c.pass.Report(d)
}

func (c *check) getLinePosition(pos token.Pos) token.Position {
	p := c.pass.Fset.Position(pos)
	return token.Position{Filename: p.Filename, Line: p.Line}
}

// isExempt reports whether pos is in a test file, or has an exemption from rule id
// at the end of its line or in a standalone comment directly above.
func (c *check) isExempt(pos token.Pos, id rules.ID) bool {
	file := c.findFile(pos)
	if file == nil {
		return true
	}
	line := c.getLinePosition(pos).Line
	for _, group := range file.Comments {
		isDirectlyAbove := c.getLinePosition(group.End()).Line == line-1 && c.isStandaloneComment(file, group)
		for _, comment := range group.List {
			if ids, _ := parseExemption(comment); slices.Contains(ids, id) && (isDirectlyAbove || c.getLinePosition(comment.Pos()).Line == line) {
				return true
			}
		}
	}
	return false
}

func (c *check) findFile(pos token.Pos) *ast.File {
	for _, file := range c.listSourceFiles() {
		if file.FileStart <= pos && pos <= file.FileEnd {
			return file
		}
	}
	return nil
}

func (c *check) isStandaloneComment(file *ast.File, group *ast.CommentGroup) bool {
	for n := range ast.Preorder(file) {
		if n.Pos() < group.Pos() && (c.getLinePosition(n.Pos()) == c.getLinePosition(group.Pos()) || n.End() <= group.Pos() && c.getLinePosition(n.End()) == c.getLinePosition(group.Pos())) {
			return false
		}
	}
	return true
}

func parseExemption(comment *ast.Comment) ([]rules.ID, *rules.Finding) {
	text, _, _ := strings.Cut(comment.Text[len("//"):], "//") // another tool's comment may follow
	return rules.ParseExemption(text)
}

var exemptionAnalyzer = newUnfilteredAnalyzer("exemption", "report an exemption that names no rule or gives no reason", func(c *check) {
	for _, file := range c.listSourceFiles() {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if _, invalid := parseExemption(comment); invalid != nil && c.Program != nil {
					c.emitDiagnostic(comment.Pos(), *invalid)
				}
			}
		}
	}
})
