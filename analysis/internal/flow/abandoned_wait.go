package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// AbandonedWait is the code in Func that runs only if a select ends before a goroutine has signalled its result.
type AbandonedWait struct {
	Func *ssa.Function
	Region
}

// FindAbandonedWaits returns the code that has stopped waiting for c, a call in a goroutine.
func (p *Program) FindAbandonedWaits(c *Call) (waits []AbandonedWait) {
	signals := p.listSignalledChannels(c)
	if len(signals) == 0 {
		return nil
	}
	isSignal := func(op ssa.SelectState) bool {
		return op.Dir == types.RecvOnly && slices.ContainsFunc(p.listChannelLocations(op.Chan, 0), func(l any) bool { return slices.Contains(signals, l) })
	}
	for _, start := range p.listGoroutineStarts(c.Instr.Parent()) {
		for selection := range FilterInstructions[*ssa.Select](start.Parent()) {
			if !DominatesInstruction(start, selection) {
				continue
			}
			var completed, abandoned []Path
			for i, state := range selection.States {
				if isSignal(*state) {
					completed = append(completed, newSelectPath(selection, i))
				} else {
					abandoned = append(abandoned, newSelectPath(selection, i))
				}
			}
			if len(completed) == 0 {
				continue
			}
			if !selection.Blocking {
				abandoned = append(abandoned, newSelectPath(selection, -1))
			}
			for i := range abandoned { // a lookup or a later receive gets the result after all
				abandoned[i].SkipEdge = func(b *ssa.BasicBlock, successor int) bool {
					return p.EntersAfterLookup(b, successor, nil) || slices.ContainsFunc(listChannelOperations(b.Succs[successor], types.RecvOnly), isSignal)
				}
			}
			waits = append(waits, AbandonedWait{start.Parent(), p.FindRegion(abandoned...).SubtractRegion(p.FindRegion(completed...))})
		}
	}
	return waits
}

// listSignalledChannels returns the locations of the channels that the function of c sends to or closes after c.
func (p *Program) listSignalledChannels(c *Call) (locations []any) {
	for instr := range FilterInstructions[ssa.Instruction](c.Instr.Parent()) {
		if _, isDeferred := instr.(*ssa.Defer); !isDeferred && !DominatesInstruction(c.Instr, instr) {
			continue
		}
		for _, op := range getChannelOperations(instr, types.SendOnly) {
			locations = append(locations, p.listChannelLocations(op.Chan, 0)...)
		}
		if call, ok := instr.(ssa.CallInstruction); ok {
			if builtin, ok := call.Common().Value.(*ssa.Builtin); ok && builtin.Name() == "close" {
				locations = append(locations, p.listChannelLocations(call.Common().Args[0], 0)...)
			}
		}
	}
	return locations
}

// listGoroutineStarts returns the go statements that run fn and, for a function literal, the calls that receive it.
func (p *Program) listGoroutineStarts(fn *ssa.Function) (starts []ssa.Instruction) {
	for _, c := range p.callers[fn] {
		if _, isGo := c.Instr.(*ssa.Go); isGo {
			starts = append(starts, c.Instr)
		}
	}
	if fn.Parent() != nil {
		for _, c := range p.ListCalls(fn.Parent()) {
			if slices.ContainsFunc(c.Args, func(arg ssa.Value) bool { closure, ok := arg.(*ssa.MakeClosure); return ok && closure.Fn == fn }) {
				starts = append(starts, c.Instr)
			}
		}
	}
	return starts
}

// newSelectPath returns the query that assumes that selection chooses the case at index, or its default for -1.
func newSelectPath(selection *ssa.Select, index int) Path {
	return Path{From: selection.Block(), Evaluate: func(cond ssa.Value) (isTrue, isKnown bool) {
		if op, ok := cond.(*ssa.BinOp); ok {
			if chosen, ok := op.X.(*ssa.Extract); ok && chosen.Tuple == selection && chosen.Index == 0 {
				return op.Y.(*ssa.Const).Int64() == int64(index), true
			}
		}
		return false, false
	}}
}
