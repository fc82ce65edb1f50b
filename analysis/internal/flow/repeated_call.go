package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// findCallAfterFailure returns a call that repeats c only if c fails: a second
// call with the same callee and arguments, or a recursive call.
func (p *Program) findCallAfterFailure(c *Call) *Call {
	if c.FindErrorResult() == nil {
		return nil
	}
	fn, failureBlocks := c.Instr.Parent(), p.FindFailureBlocks(c)
	for _, secondCall := range p.ListCalls(fn) {
		if secondCall.Instr == c.Instr || !failureBlocks[secondCall.Instr.Block()] || p.IsResumed(secondCall) {
			continue
		}
		if secondCall.Obj == c.Obj && (c.Obj != nil || p.isSameValue(secondCall.Instr.Common().Value, c.Instr.Common().Value)) && slices.EqualFunc(secondCall.Args, c.Args, p.isSameValue) {
			// After a rejection, a modified copy of the request is a new operation.
			if !p.FindUnresolvedRegion(c.Instr.Block(), c.FindErrorResult()).EntersBlock(secondCall.Instr.Block()) &&
				!slices.Equal(p.describeValues(c.Args, nil), p.describeValues(secondCall.Args, nil)) {
				continue
			}
			return secondCall
		}
		if secondCall.Body == fn && slices.EqualFunc(secondCall.Args, fn.Params, func(arg ssa.Value, param *ssa.Parameter) bool {
			_, isComputed := arg.(*ssa.BinOp)
			return isComputed || p.isSameValue(arg, param)
		}) {
			return secondCall
		}
	}
	return nil
}

// isSameValue reports whether a and b are the same value. All contexts count as equal.
func (p *Program) isSameValue(a, b ssa.Value) bool {
	if IsContext(a.Type()) {
		return true
	}
	x, y := p.FindSources(a), p.FindSources(b)
	if slices.Equal(x, y) {
		return true
	}
	if len(x) != 1 || len(y) != 1 {
		return false
	}
	switch a := x[0].(type) {
	case *ssa.Const:
		return a.String() == y[0].String()
	case *ssa.UnOp:
		b, ok := y[0].(*ssa.UnOp)
		return ok && a.Op == b.Op && p.isSameValue(a.X, b.X)
	case *ssa.FieldAddr:
		b, ok := y[0].(*ssa.FieldAddr)
		return ok && a.Field == b.Field && p.isSameValue(a.X, b.X)
	}
	return false
}
