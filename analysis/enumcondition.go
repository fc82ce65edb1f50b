package analysis

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
)

// enumTest is a condition that compares a generated enum with constants.
type enumTest struct {
	cond interface {
		ssa.Value
		Block() *ssa.BasicBlock
	}
	enum      *types.TypeName
	values    []string // as constant.Value.ExactString returns them
	isNegated bool
}

// listEnumTests returns the comparisons, switch cases, and calls of slices.Contains and strings.EqualFold in fn that test a generated enum.
func (c *check) listEnumTests(fn *ssa.Function) (tests []enumTest) {
	for instr := range flow.FilterInstructions[ssa.Instruction](fn) {
		var test enumTest
		var subject ssa.Value
		switch instr := instr.(type) {
		case *ssa.BinOp:
			if v, operand, ok := flow.SplitComparison(instr); ok {
				subject, test = v, enumTest{cond: instr, values: listExactValues(operand), isNegated: instr.Op == token.NEQ}
			}
		case *ssa.Call:
			switch call := c.FindProducer(instr); call.Name {
			case "slices.Contains":
				subject, test = call.Args[1], enumTest{cond: instr, values: c.ListConstantElements(call.Args[0])}
			case "strings.EqualFold":
				subject, test = call.Args[0], enumTest{cond: instr, values: listExactValues(call.Args[1])}
			default:
				subject, test = expandPredicate(call)
			}
		}
		if len(test.values) > 0 {
			if test.enum = c.findSourceEnum(subject); test.enum != nil {
				tests = append(tests, test)
			}
		}
	}
	return tests
}

// expandPredicate returns the test that call performs, if its callee only compares a parameter with a constant.
func expandPredicate(call *flow.Call) (subject ssa.Value, test enumTest) {
	if call.Body == nil || call.Name == "" || len(call.Body.Blocks) != 1 || call.Body.Signature.Results().Len() != 1 {
		return nil, test
	}
	for _, result := range flow.ListResults(call.Body, 0) {
		if op, ok := result.(*ssa.BinOp); ok {
			v, operand, _ := flow.SplitComparison(op)
			if i := slices.IndexFunc(call.Body.Params, func(param *ssa.Parameter) bool { return param == v }); i >= 0 && operand != nil {
				return call.GetArg(i), enumTest{cond: call.Instr.Value(), values: listExactValues(operand), isNegated: op.Op == token.NEQ}
			}
		}
	}
	return nil, test
}

// listExactValues returns the value of v if it is a constant other than "".
func listExactValues(v ssa.Value) []string {
	if literal, ok := v.(*ssa.Const); ok && literal.Value != nil && literal.Value.ExactString() != `""` {
		return []string{literal.Value.ExactString()}
	}
	return nil
}

// findSourceEnum returns the generated enum that v is or is converted from, or nil.
func (c *check) findSourceEnum(v ssa.Value) *types.TypeName {
	for _, source := range c.ListConversionSources(v) {
		if c.isGeneratedType(source.Type()) && flow.IsBasicType(source.Type(), types.IsConstType) {
			return flow.GetTypeName(source.Type())
		}
	}
	return nil
}

// newEnumPath returns the query that assumes that the enum equals value, or is undocumented if value is "".
func newEnumPath(tests []enumTest, value string) flow.Path {
	return flow.Path{From: tests[0].cond.Block(), Evaluate: func(cond ssa.Value) (isTrue, isKnown bool) {
		test, ok := findEnumTest(tests, cond)
		return slices.Contains(test.values, value) != test.isNegated, ok
	}}
}

func findEnumTest(tests []enumTest, cond ssa.Value) (enumTest, bool) {
	if i := slices.IndexFunc(tests, func(test enumTest) bool { return test.cond == cond }); i >= 0 {
		return tests[i], true
	}
	return enumTest{}, false
}

// findMatchedRegions returns the code that runs for each tested value.
func (c *check) findMatchedRegions(tests []enumTest) (regions []flow.Region) {
	for _, test := range tests {
		for _, value := range test.values {
			regions = append(regions, c.FindRegion(newEnumPath(tests, value)))
		}
	}
	return regions
}

// listUntestedValues ignores letter case, which the code may have changed before the tests.
func listUntestedValues(enum types.Type, tests []enumTest) []*types.Const {
	return slices.DeleteFunc(listEnumValues(enum), func(v *types.Const) bool {
		return slices.ContainsFunc(tests, func(test enumTest) bool {
			return slices.ContainsFunc(test.values, func(value string) bool { return strings.EqualFold(value, v.Val().ExactString()) })
		})
	})
}
