package analysis

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var enumMapAnalyzer = newAnalyzer("enummap", "report a generated enum that is mapped by a map lookup that accepts an undocumented value", func(c *check) {
	for _, fn := range c.Funcs {
		for lookup := range flow.FilterInstructions[*ssa.Lookup](fn) {
			table, isMap := lookup.X.Type().Underlying().(*types.Map)
			if !isMap || !c.isUserType(table.Elem()) || !flow.IsBasicType(table.Elem(), types.IsConstType) {
				continue
			}
			enum := c.findSourceEnum(lookup.Index)
			if enum != nil && len(listEnumValues(table.Elem())) > 0 {
				c.checkLookup(lookup, enum.Type(), table.Elem())
			}
		}
	}
})

func (c *check) checkLookup(lookup *ssa.Lookup, enum, result types.Type) {
	cause := formatTypeName(enum) + " is mapped by a map lookup "
	if name := c.findSuccessAfterMiss(lookup); name != "" {
		cause += "that maps an undocumented value to " + name
	} else if !detectsMiss(lookup) && c.findOrDefault(lookup) == "" && !unknownNamePattern.MatchString(findConstantName(ssa.NewConst(nil, result))) {
		cause += "without ok, so an undocumented value becomes the zero " + formatTypeName(result)
	} else {
		return
	}
	c.reportFinding(lookup.Pos(), newFinding(rules.MappedTypes, cause, "test the lookup's second result, and return an error if it is false"))
}

// findSuccessAfterMiss returns the name of a successful state that is assigned only if lookup finds no entry, or "".
func (c *check) findSuccessAfterMiss(lookup *ssa.Lookup) string {
	if name := c.findOrDefault(lookup); namesSuccess(name) {
		return name
	}
	assumeFound := func(isFound bool) flow.Region {
		return c.FindRegion(flow.Path{From: lookup.Block(), Evaluate: func(cond ssa.Value) (isTrue, isKnown bool) {
			if op, ok := cond.(*ssa.BinOp); ok {
				v, operand, ok := flow.SplitComparison(op)
				return isFound == (op.Op == token.NEQ), ok && v == lookup && isZeroConstant(operand)
			}
			result, ok := cond.(*ssa.Extract)
			return isFound, ok && result.Tuple == lookup && result.Index == 1
		}})
	}
	afterMiss := assumeFound(false).SubtractRegion(assumeFound(true))
	for _, a := range c.listEnumAssignments(lookup.Parent()) {
		if name := findConstantName(a.Value.(*ssa.Const)); afterMiss.ContainsAssignment(a) && namesSuccess(name) {
			return name
		}
	}
	return ""
}

// findOrDefault returns the name of the constant that cmp.Or substitutes if lookup finds no entry, or "".
func (c *check) findOrDefault(lookup *ssa.Lookup) string {
	for _, call := range c.ListCalls(lookup.Parent()) {
		if call.Name != "cmp.Or" {
			continue
		}
		if operands := flow.ListVariadicArgs(call.Args[0]); slices.Contains(operands, ssa.Value(lookup)) {
			if literal, ok := operands[len(operands)-1].(*ssa.Const); ok {
				return findConstantName(literal)
			}
		}
	}
	return ""
}

// detectsMiss reports whether the code uses the second result of lookup, or compares its value with zero.
func detectsMiss(v ssa.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		switch use := use.(type) {
		case *ssa.Extract:
			return use.Index == 1 && len(*use.Referrers()) > 0 || detectsMiss(use)
		case *ssa.BinOp:
			_, operand, ok := flow.SplitComparison(use)
			return ok && isZeroConstant(operand)
		case *ssa.Store: // a field or a captured variable is compared after it is loaded again
			for load := range flow.FilterInstructions[*ssa.UnOp](use.Parent()) {
				isSameVariable := load.X == use.Addr || getFieldName(use.Addr) != "" && getFieldName(load.X) == getFieldName(use.Addr)
				if isSameVariable && flow.DominatesInstruction(use, load) && load.Pos() > v.Pos() && detectsMiss(load) {
					return true
				}
			}
		}
		return false
	})
}
