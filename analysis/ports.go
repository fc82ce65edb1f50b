package analysis

import (
	"fmt"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

// verbCondition matches code that runs at least one verb in AnyOf and no verb in NoneOf.
type verbCondition struct{ AnyOf, NoneOf flow.Verb }

var (
	anyVerb    = verbCondition{AnyOf: flow.AnyVerb}
	anyWrite   = verbCondition{AnyOf: flow.Write}
	keyedWrite = verbCondition{AnyOf: flow.Keyed}
	onlyReads  = verbCondition{AnyOf: flow.Read, NoneOf: flow.Write}
)

func (c verbCondition) matchesVerbs(verbs flow.Verb) bool {
	return verbs&c.AnyOf != 0 && verbs&c.NoneOf == 0
}

// deferredFinding is a finding that applies only if an adapter that runs verbs implements one of Ports.
type deferredFinding struct {
	Ports     []string
	Condition verbCondition
	// WritePorts, if not empty, must also include a port that writes.
	WritePorts []string
	Finding    rules.Finding
	Position   string // package path, file name and line
	IsReported bool
}

// reportIfMatched reports f if the effects e match cond. If that depends on a port whose
// adapter this package does not import, the finding is deferred to the importing packages.
func (c *check) reportIfMatched(e flow.Effects, cond verbCondition, pos token.Pos, f rules.Finding, fixes ...analysis.SuggestedFix) {
	c.reportIfBothMatched(e, cond, flow.Effects{Verbs: flow.Write}, pos, f, fixes...)
}

// reportIfBothMatched is like reportIfMatched, and also requires that the effects second include a write.
func (c *check) reportIfBothMatched(e flow.Effects, cond verbCondition, second flow.Effects, pos token.Pos, f rules.Finding, fixes ...analysis.SuggestedFix) {
	var writePorts []string
	if !anyWrite.matchesVerbs(c.ResolveVerbs(second)) {
		if writePorts = second.Ports; len(writePorts) == 0 {
			return
		}
	}
	switch verbs := c.ResolveVerbs(e); {
	case cond.matchesVerbs(verbs) && writePorts == nil:
		c.reportFinding(pos, f, fixes...)
	case len(e.Ports) > 0 && verbs&cond.NoneOf == 0 && !c.isExempt(pos, f.Rule):
		linePosition := c.getLinePosition(pos)
		position := fmt.Sprintf("%s:%d", path.Join(c.pass.Pkg.Path(), filepath.Base(linePosition.Filename)), linePosition.Line)
		c.deferred = append(c.deferred, deferredFinding{Ports: e.Ports, Condition: cond, WritePorts: writePorts, Finding: f, Position: position})
	}
}

// deferredFindingsFact holds the deferred findings of a package and its transitive imports.
type deferredFindingsFact struct{ Findings []deferredFinding }

func (*deferredFindingsFact) AFact() {}

var portsAnalyzer = func() *analysis.Analyzer {
	a := newUnfilteredAnalyzer("ports", "report the core's misuse of a port, in the first package that also imports the port's adapter", reportDeferredFindings)
	a.Requires = append(a.Requires, codeAnalyzers...)
	a.FactTypes = []analysis.Fact{new(deferredFindingsFact)}
	return a
}()

func reportDeferredFindings(c *check) {
	if c.Program == nil {
		return
	}
	var findings []deferredFinding
	for _, a := range codeAnalyzers {
		findings = append(findings, c.pass.ResultOf[a].(result).deferred...)
	}
	for _, pkg := range c.pass.Pkg.Imports() {
		var imported deferredFindingsFact
		c.pass.ImportPackageFact(pkg, &imported)
		for _, deferred := range imported.Findings {
			if !slices.ContainsFunc(findings, func(other deferredFinding) bool {
				return deferred.isSameViolation(other) && deferred.Condition == other.Condition && deferred.IsReported == other.IsReported &&
					slices.Equal(deferred.Ports, other.Ports) && slices.Equal(deferred.WritePorts, other.WritePorts)
			}) {
				findings = append(findings, deferred)
			}
		}
	}
	for i, deferred := range findings {
		if verbs, _ := c.ResolvePorts(deferred.WritePorts); len(deferred.WritePorts) > 0 && !anyWrite.matchesVerbs(verbs) {
			continue
		}
		verbs, adapter := c.ResolvePorts(deferred.Ports)
		if !deferred.Condition.matchesVerbs(verbs) || slices.ContainsFunc(findings, func(other deferredFinding) bool { return other.IsReported && deferred.isSameViolation(other) }) {
			continue
		}
		if pos := c.findAdapterPosition(adapter); pos.IsValid() && !c.isTestHelperPackage() {
			f := deferred.Finding
			f.Cause = fmt.Sprintf("%s: with %s implementing the port, %s", deferred.Position, path.Base(adapter), f.Cause)
			c.emitDiagnostic(pos, f)
			findings[i].IsReported = true
		}
	}
	if len(findings) > 0 {
		c.pass.ExportPackageFact(&deferredFindingsFact{findings})
	}
}

func (deferred deferredFinding) isSameViolation(other deferredFinding) bool {
	return deferred.Position == other.Position && deferred.Finding.Rule == other.Finding.Rule
}

// findAdapterPosition returns the position of the adapter's declaration, or of the import
// that leads to it. The position is invalid if only a test file imports the adapter.
func (c *check) findAdapterPosition(adapter string) token.Pos {
	dot := strings.LastIndex(adapter, ".")
	if adapter[:dot] == c.pass.Pkg.Path() {
		return c.pass.Pkg.Scope().Lookup(adapter[dot+1:]).Pos()
	}
	for _, file := range c.listSourceFiles() {
		for _, spec := range file.Imports {
			if name := c.pass.TypesInfo.PkgNameOf(spec); name != nil && c.ImportsAdapter(name.Imported(), adapter) {
				return spec.Pos()
			}
		}
	}
	return token.NoPos
}
