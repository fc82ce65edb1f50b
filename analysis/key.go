package analysis

import (
	"go/types"
	"slices"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var keyAnalyzer = newAnalyzer("key", "report an idempotency key that is constant or regenerated on each call, and a keyed request that changes between attempts", func(c *check) {
	const suggestedFix = "use a key from the caller's command that identifies this one action"
	isAdapter := c.isAdapter()
	for _, call := range c.ListCalls(c.Funcs...) {
		for _, origin := range c.GetSummary(call.Callee).Keys {
			switch t := c.TraceOrigin(call, origin, nil); {
			case t.IsConstant() || t.DependsOnlyOnReceiver() && isInAdapterMethod(call):
				c.reportFinding(call.Pos(), newFinding(rules.StableKey, "the key is constant, so the provider treats every write as a duplicate of the first", suggestedFix))
			case t.VaryingSource != "" && isAdapter: // the code that starts an action may generate its key
				c.reportFinding(call.Pos(), newFinding(rules.StableKey, "the key is regenerated on each call from "+t.VaryingSource+", so the write is applied twice if the caller retries", suggestedFix))
			}
		}
		for _, body := range c.FindCallbacks(call, flow.Keyed) {
			for _, inner := range c.ListCalls(flow.ListFuncTree(body)...) {
				if t := c.TraceRequest(inner, body); t.VaryingSource != "" && !flow.EnclosesFunc(body, inner.Body) {
					c.reportFinding(inner.Pos(), newFinding(rules.StableKey, "the keyed request changes between attempts because it uses "+t.VaryingSource+", so its retry is rejected",
						"build the request before the verb"))
				}
			}
		}
	}
})

// isInAdapterMethod reports whether call is in a method of a struct that has a
// generated client or a System as a field.
func isInAdapterMethod(call *flow.Call) bool {
	fn := call.Instr.Parent()
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if fn.Signature.Recv() == nil {
		return false
	}
	s, ok := flow.GetTypeName(fn.Signature.Recv().Type()).Type().Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool { return isTarget(f.Type()) })
}
