package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/fault"
)

// isResumedOrPoll reports whether each verb in f, the callback of a retry library,
// is resumed or is a poll: a read that may be repeated after it succeeds.
func (p *Program) isResumedOrPoll(f ssa.Value) bool {
	isAllowed := false
	for _, callee := range p.ResolveCallees(f) {
		if callee.Body == nil || callee.isFactory {
			return false
		}
		for _, c := range p.ListCalls(callee.Body) {
			if e := p.GetEffects(c); e.MayRunVerb() {
				if isAllowed = p.IsResumed(c) || p.ResolveVerbs(e)&Write == 0 && p.returnsErrorAfterSuccess(c); !isAllowed {
					return false
				}
			}
		}
	}
	return isAllowed
}

func (p *Program) returnsErrorAfterSuccess(c *Call) bool {
	for b := range p.FindReachableBlocks(Path{From: c.Instr.Block(), Err: c.FindErrorResult()}) {
		if ret, ok := b.Instrs[len(b.Instrs)-1].(*ssa.Return); ok && slices.ContainsFunc(ret.Results, func(v ssa.Value) bool {
			_, isNil := v.(*ssa.Const)
			return IsError(v.Type()) && !isNil && !p.IsSameError(v, c.FindErrorResult())
		}) {
			return true
		}
	}
	return false
}

// findBlocksWithoutRejection returns the blocks that run after c fails with an error that is not a rejection.
func (p *Program) findBlocksWithoutRejection(c *Call) map[*ssa.BasicBlock]bool {
	return p.FindReachableBlocks(assumption{Program: p, err: c.FindErrorResult(), outcome: fault.Unknown}.newPath(c.Instr.Block()))
}

// followsOnlyRejection reports whether next runs after c has failed, and only if the error is a rejection such as "not found".
func (p *Program) followsOnlyRejection(c, next *Call) bool {
	b := next.Instr.Block()
	return p.FindReachableBlocks(Path{From: c.Instr.Block(), Err: c.FindErrorResult(), Failed: true})[b] && !p.findBlocksWithoutRejection(c)[b]
}

// retriesOnlyRejections reports whether f, the callback of a retry library, ends the retries after every error except a rejection.
func (p *Program) retriesOnlyRejections(f ssa.Value) bool {
	callees := p.ResolveCallees(f)
	if len(callees) != 1 || callees[0].Body == nil || callees[0].isFactory {
		return false
	}
	fn := callees[0].Body
	isNamed := func(v ssa.Value, prefixes ...string) bool {
		c := p.FindProducer(v)
		return c != nil && c.hasNamePrefix(prefixes...)
	}
	// One kind of library retries only a marked error; the others retry every error that is not marked.
	retriesMarked := slices.ContainsFunc(p.ListCalls(fn), func(c *Call) bool { return c.hasNamePrefix("Retryable") })
	return !slices.ContainsFunc(p.ListCalls(fn), func(c *Call) bool {
		if !p.GetEffects(c).MayRunVerb() {
			return false
		}
		blocks := p.findBlocksWithoutRejection(c)
		for ret := range FilterInstructions[*ssa.Return](fn) {
			if (blocks[ret.Block()] || ret.Block() == c.Instr.Block()) && slices.ContainsFunc(ret.Results, func(v ssa.Value) bool {
				_, isConstant := v.(*ssa.Const)
				if !IsError(v.Type()) {
					return IsBasicType(v.Type(), types.IsBoolean)
				}
				return !isConstant && !isNamed(v, "Permanent", "Unrecoverable") && (!retriesMarked || isNamed(v, "Retryable"))
			}) {
				return true
			}
		}
		return false
	})
}
