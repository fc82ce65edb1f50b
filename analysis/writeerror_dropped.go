package analysis

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/fault"
)

// handling describes the paths on which a function does not act on an error whose outcome is unknown.
type handling struct {
	isDropped  bool // a path ends without the error
	isReturned bool // a path returns the error
}

func (h *handlingFinder) traceHandling(call *flow.Call) (result handling) {
	from, err := call.Instr.Block(), call.FindErrorResult()
	e := trackedError{h.lossFinder, err, afterWrite}
	path := h.NewOutcomePath(from, err, fault.Unknown)
	skipsLookup, isInsideVerb := path.SkipEdge, h.isInsideVerb(from.Parent())
	path.SkipEdge = func(b *ssa.BasicBlock, successor int) bool {
		// A response that the code has recognised is evidence about the write.
		cond := flow.GetCondition(b)
		return skipsLookup(b, successor) || cond != nil && (isInsideVerb || e.matchesDuplicate(cond)) && e.isInspectedBy(cond, successor == 0)
	}
	unknown, success := h.FindRegion(path), h.FindRegion(flow.Path{From: from, Err: err})
	afterFailure := unknown.SubtractRegion(success)

	// A block handles the error if it passes it on, looks up the write, or has an effect that a success does not have.
	handlesError := func(b *ssa.BasicBlock) bool {
		return slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool {
			if b == from && !flow.DominatesInstruction(call.Instr, instr) {
				return false
			}
			return h.hasEffect(instr) && (afterFailure.Blocks[b] && !h.isRollback(instr) || e.isOperandOf(instr)) || h.isLookupOf(call, instr) || e.isCapturedBy(instr)
		})
	}
	path.SkipEdge = func(b *ssa.BasicBlock, successor int) bool {
		edge := flow.Edge{From: b, To: b.Succs[successor]}
		return !unknown.Edges[edge] || handlesError(b) || afterFailure.Edges[edge] && h.assignsState(edge)
	}
	unhandled := h.FindRegion(path)
	for ret := range flow.FilterInstructions[*ssa.Return](from.Parent()) {
		switch b := ret.Block(); {
		case !unhandled.Blocks[b] || handlesError(b):
		case !isInsideVerb && slices.ContainsFunc(ret.Results, func(v ssa.Value) bool { return h.isDroppedBy(v, err) }):
			result.isDropped = true
		case e.isOperandOf(ret):
			result.isReturned = true
		case !afterFailure.Blocks[b] || !slices.ContainsFunc(ret.Results, func(v ssa.Value) bool { return h.isExplicitResult(v, call) }):
			result.isDropped = true
		}
	}
	if unhandled.EntersBlock(from) && (!result.isReturned || success.EntersBlock(from) && e.isOverwrittenBySuccess(success)) {
		result.isDropped = true // the next iteration overwrites the error
	}
	// Code that acts on a success and on a rejection leaves an unknown outcome in its earlier state on purpose.
	rejection := h.FindRegion(h.NewOutcomePath(from, err, fault.NotApplied))
	if h.regionHasEffect(success.SubtractRegion(unknown)) && h.regionHasEffect(rejection.SubtractRegion(unknown).SubtractRegion(success)) {
		result.isDropped = false
	}
	return result
}

// isRollback reports whether instr rolls back a transaction, which records nothing about the write.
func (h *handlingFinder) isRollback(instr ssa.Instruction) bool {
	v, ok := instr.(*ssa.Call)
	return ok && h.FindProducer(v).Obj != nil && strings.EqualFold(h.FindProducer(v).Obj.Name(), "rollback")
}

// isDroppedBy reports whether v is the result of a helper that may return nil instead of err.
func (h *handlingFinder) isDroppedBy(v, err ssa.Value) bool {
	call := h.FindProducer(v)
	return call != nil && slices.ContainsFunc(h.getFact(call.Callee).DroppedParams, func(i int) bool { return h.IsSameError(call.GetArg(i), err) })
}

// mayReturnNil reports whether the function of err, a parameter, may return only a nil error if the outcome of err is unknown.
func (h *handlingFinder) mayReturnNil(err *ssa.Parameter) bool {
	fn, e := err.Parent(), trackedError{h.lossFinder, err, afterWrite}
	path := h.NewOutcomePath(fn.Blocks[0], err, fault.Unknown)
	path.SkipEdge = func(b *ssa.BasicBlock, successor int) bool {
		return successor == 0 && e.matchesDuplicate(flow.GetCondition(b))
	}
	unknown := h.FindRegion(path)
	for ret := range flow.FilterInstructions[*ssa.Return](fn) {
		if len(ret.Results) == 1 && unknown.Blocks[ret.Block()] && flow.IsError(ret.Results[0].Type()) && isZeroConstant(ret.Results[0]) {
			return true
		}
	}
	return false
}

// isOverwrittenBySuccess reports whether a loop assigns the error to its variable even if it is nil, and then continues.
func (e trackedError) isOverwrittenBySuccess(success flow.Region) bool {
	return slices.ContainsFunc(*e.err.Referrers(), func(use ssa.Instruction) bool {
		phi, ok := use.(*ssa.Phi)
		return ok && slices.ContainsFunc(flow.ListPhiAssignments(phi), func(a flow.Assignment) bool {
			return a.Value == e.err && success.ContainsAssignment(a) && a.Successor.Dominates(a.Block)
		})
	})
}

func (e trackedError) matchesDuplicate(cond ssa.Value) bool {
	call := e.FindProducer(cond)
	return call != nil && call.Name == "errors.Is" && flow.GetGlobal(call.Args[1]) != nil && flow.GetGlobal(call.Args[1]).Name() == "ErrDuplicate"
}

func (h *handlingFinder) regionHasEffect(r flow.Region) bool {
	for b := range r.Blocks {
		if slices.ContainsFunc(b.Instrs, h.hasEffect) {
			return true
		}
	}
	return false
}

// isLookupOf reports whether instr may read the result of the write.
func (h *handlingFinder) isLookupOf(write *flow.Call, instr ssa.Instruction) bool {
	v, ok := instr.(*ssa.Call)
	return ok && h.FindProducer(v).Obj != write.Obj && h.IsLookup(h.FindProducer(v))
}

// assignsState reports whether edge assigns a constant, such as a pending status, to a variable.
func (h *handlingFinder) assignsState(edge flow.Edge) bool {
	return slices.ContainsFunc(edge.To.Instrs, func(instr ssa.Instruction) bool {
		phi, ok := instr.(*ssa.Phi)
		if !ok || h.isUsedOnlyByTelemetry(phi) {
			return false
		}
		v := phi.Edges[slices.Index(edge.To.Preds, edge.From)]
		_, isConstant := v.(*ssa.Const)
		return isConstant && !isZeroConstant(v) && !types.Identical(v.Type(), types.Typ[types.Int]) || flow.GetGlobal(v) != nil
	})
}

// isExplicitResult reports whether v, a result after call has failed, is neither zero nor a result of call or of a rollback.
func (h *handlingFinder) isExplicitResult(v ssa.Value, call *flow.Call) bool {
	if call.Instr.Parent().Synthetic != "" { // the body of a range over an iterator returns whether to continue
		return false
	}
	return slices.ContainsFunc(h.FindSources(v), func(source ssa.Value) bool {
		producer := h.FindProducer(source)
		return !isZeroConstant(source) && (producer == nil || producer.Instr != call.Instr && !h.isRollback(producer.Instr))
	})
}

func isZeroConstant(v ssa.Value) bool {
	literal, ok := v.(*ssa.Const)
	return ok && (literal.Value == nil || slices.Contains([]string{`""`, "0", "false"}, literal.Value.ExactString()))
}

// isOperandOf reports whether instr uses the error, or more of it than whether it is nil.
func (e trackedError) isOperandOf(instr ssa.Instruction) bool {
	operands := instr.Operands(nil)
	if store, ok := instr.(*ssa.Store); ok {
		operands = []*ssa.Value{&store.Val}
	}
	return e.err != nil && slices.ContainsFunc(operands, func(operand *ssa.Value) bool {
		if op, ok := (*operand).(*ssa.BinOp); *operand == nil || ok && isNilComparison(op) {
			return false
		}
		return e.isSourceOf(*operand) || e.isWrappedBy(*operand)
	})
}

// isCapturedBy reports whether instr assigns the error to a variable that other code reads through
// its address, and that is not a result of the function.
func (e trackedError) isCapturedBy(instr ssa.Instruction) bool {
	store, ok := instr.(*ssa.Store)
	if !ok {
		return false
	}
	variable, ok := store.Addr.(*ssa.Alloc)
	return ok && variable.Heap && e.isOperandOf(store) && !e.isReturned(e.FindRegion(flow.Path{From: store.Block()}).Blocks)
}
