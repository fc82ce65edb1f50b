package analysis

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var edgeAnalyzer = newAnalyzer("edge", "report a verb or a retry in the edge's error handler", func(c *check) {
	const suggestedFix = "only write the response there, with problem.Write, and let the adapter's verb retry"
	for _, fn := range c.Funcs {
		handlesErrors := c.handlesErrors(fn)
		for _, r := range c.FindRepetitions(fn) {
			if r.AfterFailure && (handlesErrors || isInHandler(fn) && c.repeatsHandler(r)) {
				c.reportFinding(r.Call.Pos(), newFinding(rules.NoEdgeRetry, r.By+" retries at the edge, where the outcome of earlier writes is unknown", suggestedFix))
			}
		}
		if flow.IsHandler(fn.Signature) {
			for _, call := range c.FindRepeatedHandlers(fn) {
				c.reportFinding(call.Pos(), newFinding(rules.NoEdgeRetry, "the handler runs again for the same request, although the outcome of its earlier writes is unknown", suggestedFix))
			}
		}
		if !handlesErrors {
			continue
		}
		for _, call := range c.ListCalls(flow.ListFuncTree(fn)...) {
			c.reportIfMatched(c.GetEffects(call), anyVerb, call.Pos(), newFinding(rules.NoEdgeRetry, call.String()+" runs a verb in the edge's error handler", suggestedFix))
		}
	}
})

// handlesErrors reports whether fn writes the response to a request that failed or panicked.
func (c *check) handlesErrors(fn *ssa.Function) bool {
	if flow.IsHandler(fn.Signature) && flow.HasParam(fn.Signature, flow.ImplementsError) {
		return true
	}
	return c.CallsRecover(fn) && (isInHandler(fn.Parent()) || slices.ContainsFunc(c.ListCallers(fn), func(call *flow.Call) bool {
		_, isDeferred := call.Instr.(*ssa.Defer)
		return isDeferred && isInHandler(call.Instr.Parent())
	}))
}

// repeatsHandler reports whether the repeated function is, or calls, an HTTP handler.
func (c *check) repeatsHandler(r flow.Repetition) bool {
	calls := []*flow.Call{r.Call}
	for _, callee := range c.ResolveCallees(r.Func) {
		calls = append(calls, c.ListCalls(flow.ListFuncTree(callee.Body)...)...)
	}
	return slices.ContainsFunc(calls, func(call *flow.Call) bool { return flow.IsHandler(call.Instr.Common().Signature()) })
}
