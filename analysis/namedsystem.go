package analysis

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var namedSystemAnalyzer = newAnalyzer("namedsystem", "report a System that is chosen by a run-time string", func(c *check) {
	report := func(pos token.Pos, description string) {
		c.reportFinding(pos, newFinding(rules.TypedSystem, "a System is "+description+" a run-time string, so the compiler cannot detect a wrong name",
			"create each System with a constant name, and store it in a field of its adapter"))
	}
	for _, fn := range c.Funcs {
		for instr := range flow.FilterInstructions[ssa.Instruction](fn) {
			if v, ok := instr.(ssa.Value); ok && isTarget(v.Type()) {
				if lookup := findLookupByName(v, 0); lookup != nil {
					report(lookup.Pos(), "looked up by")
				}
			}
		}
		for _, b := range fn.Blocks {
			if cond := flow.GetCondition(b); c.testsRunTimeString(cond) && c.choosesTarget(b) || matchesTargetKey(cond) {
				report(cond.Pos(), "chosen by")
				break // one finding covers all cases of a switch
			}
		}
		for _, call := range c.ListCalls(fn) {
			for _, name := range c.GetSummary(call.Callee).SystemNames {
				if t := c.TraceOrigin(call, name, nil); t.Opaque || t.VaryingSource != "" {
					report(call.Pos(), "named by")
				}
			}
			if c.looksUpTarget(call) || comparesName(call) {
				report(call.Pos(), "looked up by")
			}
		}
	}
})

// isTarget reports whether t implements outguard.Target.
func isTarget(t types.Type) bool {
	method := flow.FindMethod(t, "System")
	return method != nil && method.Signature().Results().Len() == 1 &&
		flow.IsNamedType(method.Signature().Results().At(0).Type(), flow.RuntimePath, "System")
}

func isRunTimeString(v ssa.Value) bool {
	if boxed, ok := v.(*ssa.MakeInterface); ok {
		v = boxed.X
	}
	_, constant := v.(*ssa.Const)
	return !constant && flow.IsBasicType(v.Type(), types.IsString)
}

// findLookupByName returns the map lookup by a run-time string whose result is v or has v as a field, or nil.
func findLookupByName(v ssa.Value, depth int) *ssa.Lookup {
	const maxDepth = 5
	if depth > maxDepth {
		return nil
	}
	switch v := v.(type) {
	case *ssa.Lookup:
		// A map of adapters is a map of ports.
		if m, ok := v.X.Type().Underlying().(*types.Map); ok && isRunTimeString(v.Index) && (isTarget(m.Elem()) || !hasContextMethod(m.Elem())) {
			return v
		}
	case *ssa.Extract, *ssa.Field, *ssa.FieldAddr, *ssa.UnOp:
		return findLookupByName(*v.(ssa.Instruction).Operands(nil)[0], depth+1)
	case *ssa.Alloc:
		if stores := listStores(v); len(stores) == 1 {
			return findLookupByName(stores[0].Val, depth+1)
		}
	}
	return nil
}

func hasContextMethod(t types.Type) bool {
	return slices.ContainsFunc(slices.Collect(types.NewMethodSet(t).Methods()), func(method *types.Selection) bool {
		return flow.HasParam(method.Type().(*types.Signature), flow.IsContext)
	})
}

// testsRunTimeString reports whether cond compares a run-time string with a constant.
func (c *check) testsRunTimeString(cond ssa.Value) bool {
	if comparison, ok := cond.(*ssa.BinOp); ok {
		v, _, ok := flow.SplitComparison(comparison)
		return ok && isRunTimeString(v)
	}
	call := c.FindProducer(cond)
	return call != nil && call.GetPackagePath() == "strings" && slices.ContainsFunc(call.Args, isRunTimeString)
}

// matchesTargetKey reports whether cond compares a run-time string with the key of a range over a map of systems.
func matchesTargetKey(cond ssa.Value) bool {
	comparison, ok := cond.(*ssa.BinOp)
	if !ok || !isRunTimeString(comparison.X) || !isRunTimeString(comparison.Y) || comparison.Op != token.EQL && comparison.Op != token.NEQ {
		return false
	}
	return slices.ContainsFunc([]ssa.Value{comparison.X, comparison.Y}, func(v ssa.Value) bool {
		key, ok := v.(*ssa.Extract)
		if !ok {
			return false
		}
		next, ok := key.Tuple.(*ssa.Next)
		return ok && isTarget(next.Type().(*types.Tuple).At(2).Type())
	})
}

// choosesTarget reports whether the branch that ends b selects which of several systems is
// returned or assigned to a variable.
func (c *check) choosesTarget(b *ssa.BasicBlock) bool {
	var choices []flow.Assignment
	for instr := range flow.FilterInstructions[ssa.Instruction](b.Parent()) {
		switch instr := instr.(type) {
		case *ssa.Return:
			for _, v := range instr.Results {
				choices = append(choices, flow.Assignment{Value: v, Block: instr.Block()})
			}
		case *ssa.Store:
			if _, isVariable := instr.Addr.(*ssa.Alloc); isVariable && len(listStores(instr.Addr)) > 1 {
				choices = append(choices, flow.Assignment{Value: instr.Val, Block: instr.Block()})
			}
		case *ssa.Phi:
			assigned, _ := c.FindAssignments(instr)
			choices = append(choices, assigned...)
		}
	}
	choices = slices.DeleteFunc(choices, func(a flow.Assignment) bool {
		// A System that is created or looked up here is checked separately.
		return !isTarget(a.Value.Type()) || !slices.ContainsFunc(c.ListConversionSources(a.Value), isExistingValue)
	})
	return len(choices) > 1 && slices.ContainsFunc(b.Succs, func(branch *ssa.BasicBlock) bool {
		isDominated := func(a flow.Assignment) bool { return len(branch.Preds) == 1 && branch.Dominates(a.Block) }
		return slices.ContainsFunc(choices, isDominated) && slices.ContainsFunc(choices, func(a flow.Assignment) bool { return !isDominated(a) })
	})
}

// isExistingValue reports whether v is read from a field, a global or a parameter.
func isExistingValue(v ssa.Value) bool {
	switch v.(type) {
	case *ssa.UnOp, *ssa.Field, *ssa.Parameter:
		return true
	}
	return false
}

// looksUpTarget reports whether call gets a System by a string key from a
// general-purpose container, such as a sync.Map or a generic cache.
func (c *check) looksUpTarget(call *flow.Call) bool {
	v := call.Instr.Value()
	if v == nil || call.Obj == nil || call.Obj.Signature().Results().Len() == 0 || !slices.ContainsFunc(call.Args, isRunTimeString) {
		return false
	}
	return types.IsInterface(call.Obj.Signature().Results().At(0).Type()) && !isTarget(call.Obj.Signature().Results().At(0).Type()) && isAssertedToTarget(v)
}

func isAssertedToTarget(v ssa.Value) bool {
	return isTarget(v.Type()) || slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
		switch use := use.(type) {
		case *ssa.Extract:
			return use.Index == 0 && isAssertedToTarget(use)
		case *ssa.TypeAssert:
			return isTarget(use.AssertedType)
		}
		return false
	})
}

// comparesName reports whether call is System.String and its result is compared with a run-time string.
func comparesName(call *flow.Call) bool {
	return call.Name == "(*"+flow.RuntimePath+".System).String" && call.Instr.Value() != nil &&
		slices.ContainsFunc(*call.Instr.Value().Referrers(), func(use ssa.Instruction) bool {
			comparison, ok := use.(*ssa.BinOp)
			return ok && (comparison.Op == token.EQL || comparison.Op == token.NEQ) && isRunTimeString(comparison.X) && isRunTimeString(comparison.Y)
		})
}
