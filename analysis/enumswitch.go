package analysis

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var enumSwitchAnalyzer = newAnalyzer("enumswitch", "report a switch on a generated enum that lacks a case or a default", func(c *check) {
	testsByPos := map[token.Pos]enumTest{}
	for _, fn := range c.Funcs {
		for _, test := range c.listEnumTests(fn) {
			testsByPos[test.cond.Pos()] = test
		}
	}
	for _, file := range c.listSourceFiles() {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			if s, ok := n.(*ast.SwitchStmt); ok && s.Tag != nil {
				c.checkSwitch(s, stack[len(stack)-1], testsByPos)
			}
			return true
		})
	}
})

const maxListedNames = 5

func (c *check) checkSwitch(s *ast.SwitchStmt, parent ast.Node, testsByPos map[token.Pos]enumTest) {
	info := c.pass.TypesInfo
	enum := info.TypeOf(stripConversions(info, s.Tag))
	var tests []enumTest
	var caseValues []string
	hasDefault := false
	for _, clause := range s.Body.List {
		hasDefault = hasDefault || clause.(*ast.CaseClause).List == nil
		for _, e := range clause.(*ast.CaseClause).List {
			if test, ok := testsByPos[e.Pos()]; ok {
				tests, enum = append(tests, test), test.enum.Type()
			}
			if value := info.Types[e].Value; value != nil {
				caseValues = append(caseValues, value.ExactString())
			}
		}
	}
	if !c.isGeneratedType(enum) || !flow.IsBasicType(enum, types.IsConstType) {
		return
	}
	missing, success := listUntestedValues(enum, []enumTest{{values: caseValues}}), c.findDefaultSuccess(tests)
	cause := "the switch on " + formatTypeName(enum)
	switch {
	case len(missing) > 0:
		c.reportFinding(s.Pos(), newFinding(rules.MappedTypes, cause+" has no case for "+formatConstantNames(missing), "add a case for each documented value, and keep default for undocumented values"))
	case !hasDefault:
		c.reportFinding(s.Pos(), newFinding(rules.MappedTypes, cause+" has no default, and the provider may send an undocumented value", "add a default that returns an error"),
			suggestDefaultClause(s, parent)...)
	case success != "":
		c.reportFinding(s.Pos(), newFinding(rules.MappedTypes, cause+" maps an undocumented value to "+success, "return an error from the default"))
	}
}

var successNamePattern = regexp.MustCompile(`(^|[a-z])(Paid|Succeeded|Success|Successful|Captured|Completed|Approved|Authori[sz]ed|Settled)$`)

func namesSuccess(name string) bool {
	return successNamePattern.MatchString(name) && !namesFailure(name)
}

// findDefaultSuccess returns the name of a successful state or flag that an undocumented value yields, or "". tests are the cases of a switch.
func (c *check) findDefaultSuccess(tests []enumTest) string {
	if len(tests) == 0 {
		return ""
	}
	path := newEnumPath(tests, "")
	path.SkipEdge = func(b *ssa.BasicBlock, _ int) bool { // the code after another condition depends on more than the enum
		_, isCase := findEnumTest(tests, flow.GetCondition(b))
		return flow.GetCondition(b) != nil && !isCase
	}
	undocumented, matched, fn := c.FindRegion(path), c.findMatchedRegions(tests), path.From.Parent()
	assignments := c.listEnumAssignments(fn)
	for _, call := range c.ListCalls(fn) {
		for _, arg := range call.Args {
			if _, isConstant := arg.(*ssa.Const); isConstant && c.isUserType(arg.Type()) && !isTelemetry(call) && (!returnsError(call) || call.FindContextArg() != nil) {
				assignments = append(assignments, flow.Assignment{Value: arg, Block: call.Instr.Block()})
			}
		}
	}
	for _, a := range assignments {
		name := findConstantName(a.Value.(*ssa.Const))
		if namesSuccess(name) && undocumented.ContainsAssignment(a) && slices.ContainsFunc(matched, func(r flow.Region) bool { return !r.ContainsAssignment(a) }) {
			return name
		}
	}
	return cmp.Or(findInitialSuccess(path.From, undocumented), findDefaultSuccessFlag(tests, undocumented, matched))
}

// findInitialSuccess returns the name of a successful state that a field gets before the switch that
// starts in from, if a case overwrites the field and the code for an undocumented value returns it unchanged.
func findInitialSuccess(from *ssa.BasicBlock, undocumented flow.Region) string {
	stores := slices.Collect(flow.FilterInstructions[*ssa.Store](from.Parent()))
	for _, initial := range stores {
		literal, ok := initial.Val.(*ssa.Const)
		if !ok || getFieldName(initial.Addr) == "" || !initial.Block().Dominates(from) || !namesSuccess(findConstantName(literal)) {
			continue
		}
		overwrites := slices.DeleteFunc(slices.Clone(stores), func(s *ssa.Store) bool { return s == initial || getFieldName(s.Addr) != getFieldName(initial.Addr) })
		if len(overwrites) == 0 || slices.ContainsFunc(overwrites, func(s *ssa.Store) bool { return undocumented.Blocks[s.Block()] }) {
			continue
		}
		for ret := range flow.FilterInstructions[*ssa.Return](from.Parent()) {
			if undocumented.Blocks[ret.Block()] && !endsWithError(ret.Block()) && slices.ContainsFunc(overwrites, func(s *ssa.Store) bool { return slices.Contains(s.Block().Succs, ret.Block()) }) {
				return findConstantName(literal)
			}
		}
	}
	return ""
}

func formatConstantNames(constants []*types.Const) string {
	var names []string
	for _, v := range constants {
		names = append(names, v.Name())
	}
	return formatNames(names)
}

func formatNames(names []string) string {
	if omittedCount := len(names) - maxListedNames; omittedCount > 0 {
		return fmt.Sprintf("%s, and %d more", strings.Join(names[:maxListedNames], ", "), omittedCount)
	}
	return strings.Join(names, ", ")
}

func listEnumValues(enum types.Type) []*types.Const {
	var values []*types.Const
	scope := flow.GetTypeName(enum).Pkg().Scope()
	for _, name := range scope.Names() {
		if v, ok := scope.Lookup(name).(*types.Const); ok && types.Identical(v.Type(), enum) {
			values = append(values, v)
		}
	}
	return values
}

// suggestDefaultClause returns a fix that moves the return statement after s into a
// default clause, if only an undocumented value can reach that statement.
func suggestDefaultClause(s *ast.SwitchStmt, parent ast.Node) []analysis.SuggestedFix {
	block, ok := parent.(*ast.BlockStmt)
	if !ok || s.Init != nil || len(block.List) < 2 || block.List[len(block.List)-2] != s || !isReturn(block.List[len(block.List)-1]) {
		return nil
	}
	for n := range ast.Preorder(s.Body) {
		clause, isClause := n.(*ast.CaseClause)
		if _, isBranch := n.(*ast.BranchStmt); isBranch || isClause && (len(clause.Body) == 0 || !isReturn(clause.Body[len(clause.Body)-1])) {
			return nil
		}
	}
	return []analysis.SuggestedFix{{Message: "Make the last return the default", TextEdits: []analysis.TextEdit{
		{Pos: s.Body.Rbrace, End: s.Body.Rbrace + 1, NewText: []byte("default:")},
		{Pos: block.Rbrace, End: block.Rbrace, NewText: []byte("}\n")},
	}}}
}

func isReturn(s ast.Stmt) bool {
	_, ok := s.(*ast.ReturnStmt)
	return ok
}
