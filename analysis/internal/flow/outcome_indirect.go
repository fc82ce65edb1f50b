package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// evaluateIndirectCheck returns the values of c, a call that does not receive the error but may
// inspect it: a function literal that captures it, or a search in a slice.
func (a assumption) evaluateIndirectCheck(c *Call) valueSet {
	evaluateLiteral := func(f ssa.Value) valueSet {
		callees := a.ResolveCallees(f)
		if len(callees) != 1 || callees[0].Body == nil || callees[0].isFactory || len(callees[0].Body.FreeVars) == 0 || callees[0].Body.Signature.Results().Len() != 1 {
			return nil
		}
		return a.evaluateResult(callees[0].Body, 0)
	}
	switch {
	case c == nil:
	case c.Obj == nil:
		return evaluateLiteral(c.Instr.Common().Value)
	case c.Name == "slices.ContainsFunc" && slices.Equal(evaluateLiteral(c.Args[1]), newBoolSet(false)):
		return newBoolSet(false)
	case c.Name == "slices.Contains":
		values, elements := a.evaluateValue(c.Args[1]), a.ListConstantElements(c.Args[0])
		var results valueSet
		for _, value := range values {
			results = mergeSorted(results, newBoolSet(slices.Contains(elements, value)))
		}
		if len(elements) > 0 {
			return results
		}
	}
	return nil
}

// dependsOnClassification reports whether v is derived from the outcome or the kind of the error
// through a function, a table or a struct. isIndirect is true if the walk has passed one of these.
func (a assumption) dependsOnClassification(v ssa.Value, isIndirect bool, depth int) bool {
	anyDepends := func(isIndirect bool, values ...ssa.Value) bool {
		return depth < maxDepth && slices.ContainsFunc(values, func(v ssa.Value) bool { return a.dependsOnClassification(v, isIndirect, depth+1) })
	}
	if IsError(v.Type()) {
		return false
	}
	switch v := v.(type) {
	case *ssa.BinOp:
		return anyDepends(isIndirect, v.X, v.Y)
	case *ssa.UnOp, *ssa.Extract:
		return anyDepends(isIndirect, *v.(ssa.Instruction).Operands(nil)[0])
	case *ssa.Field, *ssa.FieldAddr:
		return anyDepends(true, *v.(ssa.Instruction).Operands(nil)[0])
	case *ssa.Lookup:
		return anyDepends(true, v.Index)
	case *ssa.Alloc:
		return len(a.stores[v]) == 1 && anyDepends(isIndirect, a.stores[v][0].Val)
	case *ssa.Call:
		c := a.FindProducer(v)
		if a.FindErrorCheck(v, a.err) != nil {
			return isIndirect && a.GetSummary(c.Callee).ClassifiesError
		}
		return c.FindContextArg() == nil && anyDepends(true, c.Args...)
	}
	return false
}
