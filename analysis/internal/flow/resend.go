package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Resend is a position at which a call is sent again although it may have been applied.
type Resend struct {
	Call *Call // the first call
	Pos  token.Pos
	By   string
	// IsRetry is true if the same goroutine sends the call again, and only after it has failed.
	IsRetry bool
}

// FindResends returns the calls in fn that a goroutine, a timer, a helper, a deferred function, a channel or
// a work list repeats with the same arguments. [Program.FindRepetitions] covers loops and direct retries.
func (p *Program) FindResends(fn *ssa.Function) (resends []Resend) {
	calls := p.ListCalls(fn)
	for _, c := range calls {
		if !p.GetEffects(c).MayRunVerb() {
			continue
		}
		region := p.FindUnresolvedRegion(c.Instr.Block(), c.FindErrorResult())
		afterFailure := region.SubtractRegion(p.FindRegion(Path{From: c.Instr.Block(), Err: c.FindErrorResult()}))
		firsts := slices.DeleteFunc(p.listInvocations(c), func(inv invocation) bool {
			return inv.Call != c && !inv.isAsync || !p.GetEffects(inv.Call).MayRunVerb()
		})
		for _, next := range calls {
			isAfterFailure := afterFailure.Blocks[next.Instr.Block()]
			if !isAfterFailure {
				resends = append(resends, p.findDeferredResends(c, next, region)...)
			}
			if !isAfterFailure && (!DominatesInstruction(c.Instr, next.Instr) || !region.Blocks[next.Instr.Block()]) {
				continue
			}
			for _, second := range p.listUnresolvedInvocations(next, c.FindErrorResult()) {
				for _, first := range firsts {
					isAsync := first.isAsync || second.isAsync
					if (isAfterFailure || isAsync || second.Call == next) && p.isSameInvocation(first, second) {
						resends = append(resends, Resend{first.Call, next.Pos(), describeResend(next, isAsync), isAfterFailure && !isAsync})
					}
				}
			}
		}
		for _, send := range p.listSends(fn, afterFailure) {
			if p.isSentFromChannel(c, send.Chan) {
				resends = append(resends, Resend{c, send.Pos, "a channel", false})
			}
		}
		for _, next := range calls {
			if afterFailure.Blocks[next.Instr.Block()] && p.isRequeuedBy(c, next, region) {
				resends = append(resends, Resend{c, next.Pos(), "a work list", false})
			}
		}
	}
	return resends
}

// isRequeuedBy reports whether next appends to a slice from which code in region takes a request for the callee of c.
func (p *Program) isRequeuedBy(c, next *Call, region Region) bool {
	if builtin, ok := next.Instr.Common().Value.(*ssa.Builtin); !ok || builtin.Name() != "append" || c.Obj == nil {
		return false
	}
	return slices.ContainsFunc(p.ListCalls(c.Instr.Parent()), func(consumer *Call) bool {
		if consumer.Obj != c.Obj || !region.EntersBlock(consumer.Instr.Block()) || p.IsResumed(consumer) || p.followsLookup(consumer.Instr) {
			return false
		}
		isFromList := false
		_, payload := p.splitInputs(consumer)
		p.traceCall(consumer, &tracer{intercept: func(v ssa.Value) bool {
			isFromList = isFromList || v == next.Instr.Value()
			return isFromList
		}}, payload)
		return isFromList
	})
}

func describeResend(next *Call, isAsync bool) string {
	switch {
	case next.Name == "time.AfterFunc":
		return "a timer"
	case isAsync:
		return "a goroutine"
	}
	return "a second call"
}

// listSends returns the channel sends in region, a part of fn, and in the functions that it runs.
func (p *Program) listSends(fn *ssa.Function, region Region) (sends []ssa.SelectState) {
	addSends := func(b *ssa.BasicBlock, pos token.Pos) {
		for _, op := range listChannelOperations(b, types.SendOnly) {
			if pos.IsValid() {
				op.Pos = pos
			}
			sends = append(sends, op)
		}
	}
	for _, b := range fn.Blocks {
		if region.Blocks[b] {
			addSends(b, token.NoPos)
		}
	}
	for _, c := range p.ListCalls(fn) {
		if !region.Blocks[c.Instr.Block()] {
			continue
		}
		for _, v := range c.listInputs() {
			for _, callee := range p.ResolveCallees(v) {
				if callee.Body == nil || HasParam(callee.Body.Signature, IsError) { // it may check the outcome
					continue
				}
				for _, inner := range ListFuncTree(callee.Body) {
					for _, b := range inner.Blocks {
						addSends(b, c.Pos())
					}
				}
			}
		}
	}
	return sends
}

func listChannelOperations(b *ssa.BasicBlock, direction types.ChanDir) (ops []ssa.SelectState) {
	for _, instr := range b.Instrs {
		ops = append(ops, getChannelOperations(instr, direction)...)
	}
	return ops
}

func getChannelOperations(instr ssa.Instruction, direction types.ChanDir) (ops []ssa.SelectState) {
	switch instr := instr.(type) {
	case *ssa.Send:
		ops = append(ops, ssa.SelectState{Dir: types.SendOnly, Chan: instr.Chan, Pos: instr.Pos()})
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			ops = append(ops, ssa.SelectState{Dir: types.RecvOnly, Chan: instr.X, Pos: instr.Pos()})
		}
	case *ssa.Select:
		for _, state := range instr.States {
			ops = append(ops, *state)
		}
	}
	return slices.DeleteFunc(ops, func(op ssa.SelectState) bool { return op.Dir != direction })
}

// isSentFromChannel reports whether the package passes a value that it receives from channel to the callee of c.
func (p *Program) isSentFromChannel(c *Call, channel ssa.Value) bool {
	locations := p.listChannelLocations(channel, 0)
	return c.Obj != nil && slices.ContainsFunc(p.ListCalls(p.Funcs...), func(consumer *Call) bool {
		if !p.GetEffects(consumer).MayRunVerb() || p.followsLookup(consumer.Instr) {
			return false
		}
		isReceived := false
		t := &tracer{intercept: func(v ssa.Value) bool {
			instr, _ := v.(ssa.Instruction)
			for _, op := range getChannelOperations(instr, types.RecvOnly) {
				isReceived = isReceived || slices.ContainsFunc(p.listChannelLocations(op.Chan, 0), func(l any) bool { return slices.Contains(locations, l) })
			}
			return false
		}}
		p.traceCall(consumer, t, consumer.listInputs())
		return isReceived && slices.ContainsFunc(p.listInvocations(consumer), func(inv invocation) bool {
			return inv.Obj == c.Obj && (c.GetPackagePath() != RuntimePath || inv.Instr == c.Instr)
		})
	})
}

// listChannelLocations returns the values, variables and fields that identify channel.
func (p *Program) listChannelLocations(channel ssa.Value, depth int) (locations []any) {
	for _, source := range p.FindSources(channel) {
		locations = append(locations, source)
		switch source := source.(type) {
		case *ssa.UnOp:
			if location := p.getLocation(source.X); location != nil {
				locations = append(locations, location)
			}
		case *ssa.Parameter:
			for _, arg := range p.listArguments(source) {
				if depth < maxInvocationDepth {
					locations = append(locations, p.listChannelLocations(arg, depth+1)...)
				}
			}
		}
	}
	return locations
}
