package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// invokesAlternative reports whether next runs a helper or a function literal that sends the request of c to another provider.
func (p *Program) invokesAlternative(c, next *Call) bool {
	if c.Obj == nil || c.GetPackagePath() == RuntimePath {
		return false
	}
	providers, payload := p.splitInputs(c)
	return len(payload) > 0 && slices.ContainsFunc(p.listUnresolvedInvocations(next, c.FindErrorResult()), func(inv invocation) bool {
		otherProviders, otherPayload := p.splitInputs(inv.Call)
		return inv.Call != next && inv.Obj != nil && inv.Obj.Name() == c.Obj.Name() && p.GetEffects(inv.Call).MayRunVerb() &&
			slices.Equal(p.describeValues(payload, nil), p.describeValues(otherPayload, inv.frames)) &&
			!slices.Equal(p.describeValues(providers, nil), p.describeValues(otherProviders, inv.frames))
	})
}

// failsOverParams reports whether fn calls a function that it receives only after another one has failed with an unknown outcome.
func (p *Program) failsOverParams(fn *ssa.Function) bool {
	calls := slices.DeleteFunc(p.ListCalls(fn), func(c *Call) bool {
		return c.Obj != nil || c.FindErrorResult() == nil || len(findParamIndexes(fn, listValueAndSlice(c.Instr.Common().Value))) == 0
	})
	return slices.ContainsFunc(calls, func(c *Call) bool {
		failureBlocks, unresolved := p.FindFailureBlocks(c), p.FindUnresolvedRegion(c.Instr.Block(), c.FindErrorResult())
		return slices.ContainsFunc(calls, func(next *Call) bool {
			_, isElement := c.Instr.Common().Value.(*ssa.UnOp)
			isAnotherFunc := next.Instr.Common().Value != c.Instr.Common().Value || isElement
			return isAnotherFunc && failureBlocks[next.Instr.Block()] && unresolved.EntersBlock(next.Instr.Block())
		})
	})
}

// listValueAndSlice returns v and, if v is an element of a slice, that slice.
func listValueAndSlice(v ssa.Value) []ssa.Value { return append(listSliceOperands(v), v) }

// FindFailoverArgs returns two function arguments of c that perform the same action, if c runs the second after the first fails.
func (p *Program) FindFailoverArgs(c *Call) (first, second ssa.Value) {
	if !p.GetSummary(c.Callee).FailsOver {
		return nil, nil
	}
	var funcs []ssa.Value
	for _, arg := range c.Args {
		funcs = append(append(funcs, arg), ListVariadicArgs(arg)...)
	}
	funcs = slices.DeleteFunc(funcs, func(v ssa.Value) bool { return !p.GetFuncEffects(v).MayRunVerb() })
	if len(funcs) < 2 || !slices.Equal(p.listActionNames(funcs[0]), p.listActionNames(funcs[1])) {
		return nil, nil
	}
	return funcs[0], funcs[1]
}

// listActionNames returns the name of the function f or, for a function literal, the names of its calls that may run a verb.
func (p *Program) listActionNames(f ssa.Value) (names []string) {
	for _, callee := range p.ResolveCallees(f) {
		if callee.Obj != nil {
			names = append(names, callee.Obj.Name())
			continue
		}
		for _, c := range p.ListCalls(callee.Body) {
			if c.Obj != nil && p.GetEffects(c).MayRunVerb() {
				names = mergeSorted(names, []string{c.Obj.Name()})
			}
		}
	}
	return names
}
