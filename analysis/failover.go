package analysis

import (
	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var failoverAnalyzer = newAnalyzer("failover", "report a hand-written failover that can apply a write at two providers", func(c *check) {
	for _, call := range c.ListCalls(c.Funcs...) {
		if e := c.getWriteEffects(call); e.MayRunVerb() {
			c.checkFailover(call, e)
		}
		if first, second := c.FindFailoverArgs(call); first != nil {
			c.reportIfBothMatched(c.GetFuncEffects(first), anyWrite, c.GetFuncEffects(second), call.Pos(), newUnresolvedFailoverFinding(call))
		}
	}
})

const failoverFix = "use durable.Spec.Routes, which stores the provider before it sends the write"

func newUnresolvedFailoverFinding(next *flow.Call) rules.Finding {
	return newFinding(rules.SentOnce, next.String()+" sends a failed write to another provider, although the first may have applied it", failoverFix)
}

// getWriteEffects returns the effects of call. A durable write counts as Once, because the queue stores
// its outcome: a later call with the same key cannot contradict NotApplied.
func (c *check) getWriteEffects(call *flow.Call) flow.Effects {
	if call.IsSubmit() {
		return flow.Effects{Verbs: flow.Once}
	}
	return c.GetEffects(call)
}

func (c *check) checkFailover(call *flow.Call, e flow.Effects) {
	// NotApplied describes one call. An earlier call with the same key may have reached either provider.
	reportUnpinned := func(next *flow.Call) {
		if !c.IsFresh(call) {
			c.reportIfBothMatched(e, keyedWrite, c.GetEffects(next), next.Pos(), newFinding(rules.SentOnce,
				next.String()+" fails over a keyed write that is not under outguard.Fresh, so a repeat of its key can be applied by both providers", failoverFix))
		}
	}
	for _, next := range c.FindFailovers(call) {
		if c.FindUnresolvedRegion(call.Instr.Block(), call.FindErrorResult()).EntersBlock(next.Instr.Block()) {
			c.reportIfBothMatched(e, anyWrite, c.getWriteEffects(next), next.Pos(), newUnresolvedFailoverFinding(next))
		}
		reportUnpinned(next)
	}
	for _, fallback := range c.FindFallbacks(call) {
		for _, next := range c.ListCalls(fallback) {
			if call.Obj.Name() == "Keyed" {
				reportUnpinned(next)
			}
		}
	}
	if c.IsRoutedByBreaker(call) {
		reportUnpinned(call)
	}
}
