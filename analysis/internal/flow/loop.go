package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Repetition is a function that is called again with the same arguments.
type Repetition struct {
	Call *Call
	Func ssa.Value // the repeated function: the callee or one of its arguments
	Effects
	By string // ByLoop, "a second call" or the name of a retry library's function
	// AfterFailure is true if a successful call ends the repetition.
	AfterFailure bool
	// MayBePoll is true if the repetition is a retry only for a write: it follows only a domain
	// error, or its loop advances to another item or page after a success.
	MayBePoll bool
}

// ByLoop is the value of [Repetition.By] for a loop.
const ByLoop = "a loop"

// FindRepetitions returns the repeated calls in fn. It excludes iteration over
// items or pages, and calls under outguard.Resumed.
func (p *Program) FindRepetitions(fn *ssa.Function) []Repetition {
	var repetitions []Repetition
	for _, c := range p.ListCalls(fn) {
		for _, arg := range p.findRetriedArgs(c) {
			if !p.isResumedOrPoll(arg) {
				repetitions = append(repetitions, Repetition{c, arg, p.GetFuncEffects(arg), c.String(), true, p.retriesOnlyRejections(arg)})
			}
		}
		r := Repetition{Call: c, Func: c.Instr.Common().Value, Effects: p.GetEffects(c)}
		if !r.MayRunVerb() && len(p.findFuncParams(r.Func)) == 0 && !IsHandler(c.Instr.Common().Signature()) || p.IsResumed(c) {
			continue
		}
		for _, l := range p.findEnclosingLoops(c) {
			if repeats, afterFailure := p.isRepeatedByLoop(c, l); repeats {
				r.By, r.AfterFailure, r.MayBePoll = ByLoop, afterFailure, afterFailure && p.followsOnlyRejection(c, c)
				repetitions = append(repetitions, r)
			} else if p.keepsItemAfterFailure(c, l) {
				repetitions = append(repetitions, Repetition{c, r.Func, r.Effects, ByLoop, true, true})
			}
		}
		if secondCall := p.findCallAfterFailure(c); secondCall != nil {
			r.Call, r.By, r.AfterFailure, r.MayBePoll = secondCall, "a second call", true, p.followsOnlyRejection(c, secondCall)
			repetitions = append(repetitions, r)
		}
	}
	return repetitions
}

// loop is a natural loop, or the whole body function of a range over an iterator.
type loop struct {
	header *ssa.BasicBlock // nil for a range over an iterator
	blocks map[*ssa.BasicBlock]bool
	// invariants are the loop variables that a query treats as unchanged.
	invariants []ssa.Value
}

func findLoops(fn *ssa.Function) []*loop {
	var loops []*loop
	for _, header := range fn.Blocks {
		l := &loop{header: header, blocks: map[*ssa.BasicBlock]bool{header: true}}
		isLoop := false
		for _, pred := range header.Preds {
			if header.Dominates(pred) {
				isLoop = true
				l.addBlockAndPredecessors(pred)
			}
		}
		if isLoop {
			loops = append(loops, l)
		}
	}
	if fn.Synthetic == "range-over-func yield" {
		l := &loop{blocks: map[*ssa.BasicBlock]bool{}}
		for _, b := range fn.Blocks {
			l.blocks[b] = true
		}
		loops = append(loops, l)
	}
	return loops
}

func (l *loop) addBlockAndPredecessors(b *ssa.BasicBlock) {
	if !l.blocks[b] {
		l.blocks[b] = true
		for _, pred := range b.Preds {
			l.addBlockAndPredecessors(pred)
		}
	}
}

func (p *Program) findEnclosingLoops(c *Call) []*loop {
	return slices.DeleteFunc(slices.Clone(p.loops[c.Instr.Parent()]), func(l *loop) bool { return !l.blocks[c.Instr.Block()] })
}

func (p *Program) isRepeatedByLoop(c *Call, l *loop) (repeats, afterFailure bool) {
	afterFailure, afterSuccess := p.reachesNextIteration(c, l, true), p.reachesNextIteration(c, l, false)
	if !afterFailure && !afterSuccess {
		return false, false
	}
	variation := p.traceLoopVariation(c, l, c.listInputs())
	if !afterSuccess {
		// A different attempt number or a new key does not make it a different operation.
		return !variation.Opaque, true
	}
	// A function that takes only a receiver and a context loads new input on each call.
	loadsOwnInput := c.Obj != nil && c.GetPackagePath() != RuntimePath && !hasNonContextParam(c.Obj.Signature())
	return !variation.Opaque && variation.VaryingSource == "" && !loadsOwnInput && !p.isPeriodic(l), false
}

// IsHeartbeat reports whether a loop repeats c with the same arguments on each event, even after a success.
func (p *Program) IsHeartbeat(c *Call) bool {
	return slices.ContainsFunc(p.findEnclosingLoops(c), func(l *loop) bool {
		return p.isPeriodic(l) && p.reachesNextIteration(c, l, false) && !p.traceLoopVariation(c, l, c.listInputs()).Opaque
	})
}

func (p *Program) reachesNextIteration(c *Call, l *loop, failed bool) bool {
	callBlock := c.Instr.Block()
	reached := p.FindReachableBlocks(Path{
		From: callBlock, Err: c.FindErrorResult(), Failed: failed, Via: l.header,
		SkipEdge: func(from *ssa.BasicBlock, i int) bool { return !l.blocks[from.Succs[i]] },
	})
	if l.header != nil {
		return reached[callBlock]
	}
	reached[callBlock] = true
	for b := range reached {
		if ret, ok := b.Instrs[len(b.Instrs)-1].(*ssa.Return); ok {
			if continuesLoop, _ := p.evaluateCondition(ret.Results[0], Path{}, nil); continuesLoop {
				return true
			}
		}
	}
	return false
}

// isPeriodic reports whether l waits on a channel, other than for the error of an earlier iteration's call.
// A helper's wait counts only if l has no counter, because it may be the backoff of a retry.
func (p *Program) isPeriodic(l *loop) bool {
	waits := false
	hasCounter := l.header == nil || slices.ContainsFunc(l.header.Instrs, func(instr ssa.Instruction) bool { _, isPhi := instr.(*ssa.Phi); return isPhi })
	for b := range l.blocks {
		for _, instr := range b.Instrs {
			if call, ok := instr.(*ssa.Call); ok && !hasCounter {
				waits = waits || p.GetSummary(p.FindProducer(call).Callee).WaitsOnChannel
			}
		}
		for _, op := range listChannelOperations(b, types.RecvOnly) {
			if channel, ok := op.Chan.Type().Underlying().(*types.Chan); ok && IsError(channel.Elem()) && l.startsGoroutine() {
				return false
			}
			waits = true
		}
	}
	return waits
}

func (l *loop) startsGoroutine() bool {
	for b := range l.blocks {
		if slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool { _, isGo := instr.(*ssa.Go); return isGo }) {
			return true
		}
	}
	return false
}
