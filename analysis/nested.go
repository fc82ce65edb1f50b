package analysis

import (
	"github.com/outguard-dev/outguard/analysis/internal/flow"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

var nestedAnalyzer = newAnalyzer("nested", "report a verb or a request inside a verb, on a context that is not the verb's", func(c *check) {
	const suggestedFix = "pass the context that the verb passes to its callback"
	for _, fn := range c.Funcs {
		if c.GetVerb(fn) == 0 {
			continue
		}
		for _, call := range c.FindDetachedCalls(fn) {
			if e := c.GetEffects(call); e.Verbs != 0 || len(e.Ports) > 0 {
				c.reportIfMatched(e, anyVerb, call.Pos(), newFinding(rules.StableKey, call.String()+" runs a verb inside another verb, on a context that is not derived from the outer verb's, "+
					"so the outer verb cannot track its write and may repeat it", suggestedFix))
			}
		}
		for _, call := range c.ListCalls(flow.ListFuncTree(fn)...) {
			e := c.GetDirectEffects(call)
			if (e.Sends || e.Requests != 0 || call.Name == "net/http.NewRequestWithContext") && call.FindContextArg() != nil && c.IsDetachedContext(call.FindContextArg(), fn) {
				c.reportFinding(call.Pos(), newFinding(rules.GuardedNetwork, call.String()+" sends a request on a context that is not derived from the verb's, so the request is unguarded", suggestedFix))
			}
		}
	}
})
