package drill

import (
	"slices"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// checkSplitAmount sends increasing amounts until the adapter splits one into several writes.
// The provider rejects each write after those of the test's call, so the command is partly applied.
func (f *fixture) checkSplitAmount(c *command) {
	i := slices.IndexFunc(c.inputs, input.isAmount)
	if i < 0 {
		return
	}
	in, operation := c.inputs[i], f.baseline.writes[0].Operation
	for _, amount := range []string{"1001", "100001", "10000001", "1000000001"} {
		f.replaceProvider()
		f.injectRules(fake.Rule{Fault: fake.Reject, Operation: operation, After: countMatches(f.baseline.sent, matchOperation(operation))})
		call := f.callNextWithInput(c, in, amount)
		if !slices.ContainsFunc(call.sent, func(exchange fake.Exchange) bool { return exchange.Fault == fake.Reject }) {
			continue
		}
		if call.err != nil && fault.OutcomeOf(call.err) == fault.NotApplied && len(call.writes) > 0 {
			f.addViolation(ruleNotApplied, "%s was split into several writes; the error reports that nothing was applied, but the ledger contains the first %s", amount, operation)
		}
		return
	}
}
