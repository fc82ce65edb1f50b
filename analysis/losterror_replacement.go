package analysis

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/fault"
)

// findRegion returns the code after from in which the error must not be replaced.
func (e trackedError) findRegion(from *ssa.BasicBlock) flow.Region {
	if e.class == afterWrite {
		return e.FindUnresolvedRegion(from, e.err)
	}
	return e.FindRegion(flow.Path{From: from, Err: e.err, Failed: true, SkipEdge: func(b *ssa.BasicBlock, successor int) bool {
		return flow.GetCondition(b) != nil && e.isInspectedBy(flow.GetCondition(b), successor == 0)
	}})
}

// isInspectedBy reports whether cond has the value isTrue only if the error has matched
// a check, or if another call has succeeded in its place.
func (e trackedError) isInspectedBy(cond ssa.Value, isTrue bool) bool {
	switch cond := cond.(type) {
	case *ssa.UnOp:
		return cond.Op == token.NOT && e.isInspectedBy(cond.X, !isTrue)
	case *ssa.Phi: // the result of && or ||
		return isTrue && slices.ContainsFunc(cond.Edges, func(edge ssa.Value) bool {
			_, isNested := edge.(*ssa.Phi)
			return !isNested && e.isInspectedBy(edge, true)
		})
	case *ssa.BinOp:
		if cond.Op != token.EQL && cond.Op != token.NEQ || (cond.Op == token.EQL) != isTrue {
			return false
		}
		v, _, isConstant := flow.SplitComparison(cond)
		if !isConstant {
			return e.IsSameError(cond.X, e.err)
		}
		if flow.IsError(v.Type()) {
			other := e.FindProducer(v)
			return v != e.err && other != nil && e.GetEffects(other).MayRunVerb()
		}
		return e.FindErrorCheck(v, e.err) != nil
	}
	return isTrue && e.FindErrorCheck(cond, e.err) != nil
}

// isChosenByOutcome reports whether a assigns the user's own error for a write that may have
// been applied: one that is not a rejection, in a branch that excludes the outcome NotApplied.
func (e trackedError) isChosenByOutcome(a flow.Assignment, from *ssa.BasicBlock) bool {
	isOwnError := slices.ContainsFunc(e.listChain(a.Value), func(v ssa.Value) bool {
		_, isBoxed := v.(*ssa.MakeInterface)
		_, hasKind := e.FindErrorKind(v)
		return isBoxed || hasKind || e.getProducerFact(v).CreatesError || flow.GetGlobal(v) != nil
	})
	return isOwnError && !e.isMarkedAsRejection(a.Value) && !e.FindRegion(e.NewOutcomePath(from, e.err, fault.NotApplied)).ContainsAssignment(a)
}

const withOutcomeName = flow.FaultPath + ".WithOutcome"

// isMarkedAsRejection reports whether the chain of v has an error that tells callers that nothing was applied.
func (e trackedError) isMarkedAsRejection(v ssa.Value) bool {
	return slices.ContainsFunc(e.listChain(v), func(v ssa.Value) bool {
		if call := e.FindProducer(v); call != nil && call.Name == withOutcomeName {
			return isNotApplied(call.Args[1])
		} else if call != nil && e.isWrappedBy(v) {
			return false // a kind does not override the outcome of the error that it wraps
		}
		if e.getProducerFact(v).CreatesRejection {
			return true
		}
		if kind, ok := e.FindErrorKind(v); ok {
			return kind.IsRejection()
		}
		if boxed, ok := v.(*ssa.MakeInterface); ok {
			name := flow.GetTypeName(boxed.X.Type())
			return name != nil && !e.isWrappedBy(v) && namesFailure(name.Name())
		}
		g := flow.GetGlobal(v)
		return g != nil && e.IsAnalysed(g.Pkg()) && namesFailure(g.Name())
	})
}

func isNotApplied(outcome ssa.Value) bool {
	literal, ok := outcome.(*ssa.Const)
	return ok && literal.Uint64() == uint64(fault.NotApplied)
}

// listChain returns v and the errors that its expression wraps or joins.
func (e trackedError) listChain(v ssa.Value) []ssa.Value {
	if converted, ok := v.(*ssa.ChangeInterface); ok {
		v = converted.X
	}
	var wrapped []ssa.Value
	switch call := e.FindProducer(v); {
	case call == nil:
	case call.Name == "errors.Join":
		wrapped = flow.ListVariadicArgs(call.Args[0])
	default:
		wrapped = findWrappedOperands(call)
	}
	chain := []ssa.Value{v}
	for _, inner := range wrapped {
		chain = append(chain, e.listChain(inner)...)
	}
	return chain
}

// findDeferredLosses returns the losses in call, a deferred call that may assign the function's error result.
func (e trackedError) findDeferredLosses(call *flow.Call) (found []loss) {
	for _, i := range e.getCalleeFact(call.Callee).Params[e.class] {
		if e.isHeldBy(call.GetArg(i)) {
			found = append(found, loss{pos: call.Pos(), cause: "is passed to " + call.String() + ", which assigns a different error"})
		}
	}
	if closure, ok := call.Instr.Common().Value.(*ssa.MakeClosure); ok {
		for i, variable := range closure.Bindings {
			if e.isHeldBy(variable) {
				found = append(found, e.findOverwrites(closure.Fn.(*ssa.Function).FreeVars[i])...)
			}
		}
	}
	return found
}

// isHeldBy reports whether the error is assigned to variable.
func (e trackedError) isHeldBy(variable ssa.Value) bool {
	return isErrorPointer(variable.Type()) && slices.ContainsFunc(listStores(variable), func(store *ssa.Store) bool { return e.isWrappedBy(store.Val) })
}

// findOverwrites returns the assignments through pointer, which holds the error, that lose it.
func (e trackedError) findOverwrites(pointer ssa.Value) (found []loss) {
	entry := pointer.Parent().Blocks[0]
	region := e.findRegion(entry)
	afterFailure := region.SubtractRegion(e.FindRegion(flow.Path{From: entry, Err: e.err}))
	for _, store := range listStores(pointer) {
		a := flow.Assignment{Value: store.Val, Block: store.Block(), Pos: store.Pos()}
		cause := e.describeLoss(a, entry, afterFailure.Blocks[a.Block])
		if _, isNil := store.Val.(*ssa.Const); isNil && e.class == afterWrite && e.FindRegion(e.NewOutcomePath(entry, e.err, fault.Unknown)).Blocks[a.Block] {
			cause = "is replaced by nil"
		}
		if cause != "" && region.Blocks[a.Block] {
			found = append(found, e.newLoss(a, cause, e))
		}
	}
	return found
}

func listStores(addr ssa.Value) (stores []*ssa.Store) {
	if addr.Referrers() == nil {
		return nil
	}
	for _, use := range *addr.Referrers() {
		if store, ok := use.(*ssa.Store); ok && store.Addr == addr {
			stores = append(stores, store)
		}
	}
	return stores
}

func isErrorPointer(t types.Type) bool {
	pointer, ok := t.(*types.Pointer)
	return ok && flow.IsError(pointer.Elem())
}
