package analysis

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var placementAnalyzer = newAnalyzer("placement", "report a verb that is called in the core or the edge instead of in an adapter's method", func(c *check) {
	const suggestedFix = "move the verb to the adapter's method that calls the client, and call that method through the port"
	ownsClient := c.ownsClient()
	for _, call := range c.ListCalls(c.Funcs...) {
		if !c.runsVerb(call) {
			continue
		}
		if isInHandler(call.Instr.Parent()) {
			c.reportFinding(call.Pos(), newFinding(rules.GuardedNetwork, "a verb is called in an HTTP handler", suggestedFix))
		}
		if ownsClient {
			continue
		}
		for _, body := range c.FindCallbacks(call, flow.AnyVerb) {
			if e := c.GetSummary(flow.Callee{Body: body}).Effects; e.Requests == 0 && !e.Sends {
				c.reportIfMatched(e, anyVerb, call.Pos(), newFinding(rules.GuardedNetwork, "a verb wraps an adapter that runs its own verbs", suggestedFix))
			}
		}
		if len(c.FindCallbacks(call, flow.AnyVerb)) > 0 {
			c.reportIfMatched(flow.Effects{Ports: c.ListDeclaredPorts()}, anyVerb, call.Pos(),
				newFinding(rules.GuardedNetwork, "a verb is called in the package that declares the port", suggestedFix))
		}
	}
})

// ownsClient reports whether the package has an outguard.yaml or creates a client.
func (c *check) ownsClient() bool {
	return c.hasAdapterConfig() || slices.ContainsFunc(c.ListCalls(c.Funcs...), func(call *flow.Call) bool {
		return call.Name == flow.RuntimePath+".NewSystem" || call.Name == "(*"+flow.RuntimePath+".System).HTTPClient" ||
			call.Obj != nil && c.IsGeneratedPackage(call.Obj.Pkg()) && (call.Obj.Name() == "New" || call.Obj.Name() == "NewWithCredentialsFunc")
	})
}

func isInHandler(fn *ssa.Function) bool {
	return fn != nil && (flow.IsHandler(fn.Signature) || isInHandler(fn.Parent()))
}
