package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/fault"
)

// findDeferredResends returns the calls that repeat c in next, if next is a deferred function
// literal. unresolved is the code that runs after c while its write may have been applied.
func (p *Program) findDeferredResends(c, next *Call, unresolved Region) (resends []Resend) {
	closure, ok := next.Instr.Common().Value.(*ssa.MakeClosure)
	if _, isDeferred := next.Instr.(*ssa.Defer); !isDeferred || !ok || next.Obj != nil ||
		!DominatesInstruction(next.Instr, c.Instr) && !DominatesInstruction(c.Instr, next.Instr) {
		return nil
	}
	err := c.FindErrorResult()
	region := p.FindUnsetFlagRegion(closure, c.Instr.Block(), unresolved)
	if !slices.ContainsFunc(closure.Bindings, IsFlagPointer) {
		region = p.findDeferredErrorRegion(closure, err, unresolved)
	}
	success := p.FindRegion(Path{From: next.Body.Blocks[0], Err: err})
	for _, inner := range p.ListCalls(next.Body) {
		if b := inner.Instr.Block(); region.Blocks[b] && !p.followsLookup(inner.Instr) &&
			slices.ContainsFunc(p.listUnresolvedInvocations(inner, err), func(second invocation) bool { return p.isSameInvocation(invocation{Call: c}, second) }) {
			resends = append(resends, Resend{c, inner.Pos(), "a deferred function", !success.Blocks[b]})
		}
	}
	return resends
}

// findDeferredErrorRegion returns the code in closure, a deferred function, that runs if the
// outcome of err is unknown. It excludes the code that depends on any other condition.
func (p *Program) findDeferredErrorRegion(closure *ssa.MakeClosure, err ssa.Value, unresolved Region) Region {
	isCleared := slices.ContainsFunc(closure.Bindings, func(variable ssa.Value) bool {
		return slices.ContainsFunc(p.stores[p.getLocation(variable)], func(store *ssa.Store) bool {
			_, isNil := store.Val.(*ssa.Const)
			return isNil && IsError(store.Val.Type()) && unresolved.EntersBlock(store.Block())
		})
	})
	path := p.NewOutcomePath(closure.Fn.(*ssa.Function).Blocks[0], err, fault.Unknown)
	skipsLookup := path.SkipEdge
	path.SkipEdge = func(b *ssa.BasicBlock, successor int) bool {
		cond := GetCondition(b)
		if cond == nil {
			return false
		}
		_, isKnown := p.evaluateCondition(cond, path, nil)
		if comparison, ok := cond.(*ssa.BinOp); ok {
			cond = comparison.X
		}
		return isCleared || skipsLookup(b, successor) || !isKnown && p.FindErrorCheck(cond, err) == nil
	}
	return p.FindRegion(path)
}

// FindUnsetFlagRegion returns the code in closure, a deferred function, that runs because a
// flag is still false in unresolved, the code after the write in from.
func (p *Program) FindUnsetFlagRegion(closure *ssa.MakeClosure, from *ssa.BasicBlock, unresolved Region) Region {
	fn, i := closure.Fn.(*ssa.Function), slices.IndexFunc(closure.Bindings, IsFlagPointer)
	if i < 0 {
		return Region{}
	}
	stores := p.stores[p.getLocation(closure.Bindings[i])]
	if len(stores) == 0 || slices.ContainsFunc(stores, func(store *ssa.Store) bool {
		isTrue, isKnown := p.evaluateCondition(store.Val, Path{}, nil)
		return (isTrue || !isKnown) && (store.Parent() != from.Parent() || unresolved.Blocks[store.Block()] || !from.Dominates(store.Block()))
	}) {
		return Region{}
	}
	isFlag := func(cond ssa.Value) bool { load, ok := cond.(*ssa.UnOp); return ok && load.X == fn.FreeVars[i] }
	return p.FindRegion(Path{From: fn.Blocks[0], SkipEdge: func(b *ssa.BasicBlock, successor int) bool {
		cond := GetCondition(b)
		return cond != nil && (!isFlag(cond) || successor == 0)
	}})
}

// IsFlagPointer reports whether v is a captured bool, which may record whether the write was sent.
func IsFlagPointer(v ssa.Value) bool {
	return types.Identical(v.Type(), types.NewPointer(types.Typ[types.Bool]))
}
