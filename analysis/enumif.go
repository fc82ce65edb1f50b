package analysis

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var enumIfAnalyzer = newAnalyzer("enumif", "report a generated enum that is mapped by if, so that other values get a default", func(c *check) {
	operators := map[token.Pos]bool{} // distinguishes a written comparison from a case of a switch
	for _, file := range c.listSourceFiles() {
		for n := range ast.Preorder(file) {
			if expr, ok := n.(*ast.BinaryExpr); ok {
				operators[expr.OpPos] = true
			}
		}
	}
	for _, fn := range c.Funcs {
		tests := map[*types.TypeName][]enumTest{}
		var enums []*types.TypeName
		for _, test := range c.listEnumTests(fn) {
			if tests[test.enum] = append(tests[test.enum], test); len(tests[test.enum]) == 1 {
				enums = append(enums, test.enum)
			}
		}
		for _, enum := range enums {
			if !slices.ContainsFunc(tests[enum], func(test enumTest) bool {
				_, isOp := test.cond.(*ssa.BinOp)
				return isOp && !operators[test.cond.Pos()]
			}) {
				c.checkEnumTests(enum.Type(), tests[enum])
			}
		}
	}
})

var unknownNamePattern = regexp.MustCompile(`(?i)unknown|unrecogni[sz]ed|undocumented|unspecified|unsupported|invalid|other$`)

func (c *check) checkEnumTests(enum types.Type, tests []enumTest) {
	first := tests[0].cond
	undocumented := c.FindRegion(newEnumPath(tests, ""))
	if c.delegatesMapping(enum, first.Parent(), undocumented) {
		return
	}
	matched, missing := c.findMatchedRegions(tests), listUntestedValues(enum, tests)
	var mapped, defaults []flow.Assignment
	for _, a := range c.listEnumAssignments(first.Parent()) {
		isAlwaysReached := !slices.ContainsFunc(matched, func(r flow.Region) bool { return !r.ContainsAssignment(a) })
		switch isMatched := slices.ContainsFunc(matched, func(r flow.Region) bool { return r.ContainsAssignment(a) }); {
		case !undocumented.ContainsAssignment(a) && isMatched:
			mapped = append(mapped, a)
		case undocumented.ContainsAssignment(a) && !isAlwaysReached && !unknownNamePattern.MatchString(findConstantName(a.Value.(*ssa.Const))):
			defaults = append(defaults, a)
		}
	}
	cause := formatTypeName(enum) + " is mapped by if, "
	switch flag := findDefaultSuccessFlag(tests, undocumented, matched); {
	case flag != "":
		cause = formatTypeName(enum) + " is mapped to a bool, so every other value, even an undocumented one, makes " + flag + " true"
	case len(defaults) > 0:
		cause += "so every other value, even an undocumented one, becomes " + findConstantName(defaults[0].Value.(*ssa.Const))
	case len(mapped) > 0 && len(missing) > 0 && (len(matched) > 1 || !returnsErrorIn(undocumented.SubtractRegion(matched[0]))):
		cause += "with no branch for " + formatConstantNames(missing)
	default:
		return
	}
	c.reportFinding(first.Pos(), newFinding(rules.MappedTypes, cause, "use a switch with a case for each documented value, and a default that returns an error"))
}

// delegatesMapping reports whether fn passes the enum to another mapper or, in region, the struct that contains it.
func (c *check) delegatesMapping(enum types.Type, fn *ssa.Function, region flow.Region) bool {
	for lookup := range flow.FilterInstructions[*ssa.Lookup](fn) {
		if types.Identical(lookup.Index.Type(), enum) {
			return true
		}
	}
	return slices.ContainsFunc(c.ListCalls(fn), func(call *flow.Call) bool {
		results := call.Instr.Common().Signature().Results()
		return results.Len() > 0 && c.isUserType(results.At(0).Type()) && slices.ContainsFunc(call.Args, func(arg ssa.Value) bool {
			return types.Identical(arg.Type(), enum) || region.Blocks[call.Instr.Block()] && c.isGeneratedType(arg.Type()) && hasFieldOfType(arg.Type(), enum)
		})
	})
}

func hasFieldOfType(t, fieldType types.Type) bool {
	s, ok := flow.GetTypeName(t).Type().Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return flow.GetTypeName(f.Type()) == flow.GetTypeName(fieldType) })
}

// listEnumAssignments returns the assignments and returns of a constant of one of the user's
// enums. It omits a constant that is returned with an error.
func (c *check) listEnumAssignments(fn *ssa.Function) (assignments []flow.Assignment) {
	for instr := range flow.FilterInstructions[ssa.Instruction](fn) {
		switch instr := instr.(type) {
		case *ssa.Phi:
			assignments = append(assignments, flow.ListPhiAssignments(instr)...)
		case *ssa.Store:
			assignments = append(assignments, flow.Assignment{Value: instr.Val, Block: instr.Block()})
		case *ssa.Return:
			for _, result := range instr.Results {
				assignments = append(assignments, flow.Assignment{Value: result, Block: instr.Block()})
			}
		}
	}
	return slices.DeleteFunc(assignments, func(a flow.Assignment) bool {
		literal, ok := a.Value.(*ssa.Const)
		return !ok || !c.isUserType(literal.Type()) || findConstantName(literal) == "" || endsWithError(a.Block)
	})
}

func returnsErrorIn(region flow.Region) bool {
	for b := range region.Blocks {
		if endsWithError(b) {
			return true
		}
	}
	return false
}

// endsWithError reports whether b returns an error other than nil, or false as its second result.
func endsWithError(b *ssa.BasicBlock) bool {
	ret, ok := b.Instrs[len(b.Instrs)-1].(*ssa.Return)
	if !ok || len(ret.Results) == 0 {
		return false
	}
	last := ret.Results[len(ret.Results)-1]
	return flow.IsError(last.Type()) && !isZeroConstant(last) || len(ret.Results) > 1 && last.String() == "false:bool"
}
