package drill

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// runLookupScenarios checks that each lookup, before or after the write, finds that write and no other. c may be nil.
func (m *method) runLookupScenarios(t T, c *command) {
	for _, lookup := range m.steps {
		writeIndex := slices.IndexFunc(m.baseline.sent, func(exchange fake.Exchange) bool {
			return isWrite(exchange) && (lookup.triggerRule == nil || lookup.triggerRule.Operation == exchange.Operation)
		})
		precedesWrite := lookup.triggerRule == nil && lookup.requestIndex < writeIndex
		if writeIndex < 0 || lookup.isPoll || lookup.isWrite() || lookup.hasHandler || lookup.readsParent(m.baseline) || lookup.triggerRule == nil && !precedesWrite {
			continue
		}
		write := m.baseline.sent[writeIndex]
		runCheck := func(name string, check func(*fixture)) { m.runScenario(t, lookup.operation+" "+name, nil, check) }
		if ownList := m.Document.FindOwnList(lookup.exchange, write); ownList != "" {
			runCheck("reads another collection", func(f *fixture) { f.checkOtherCollection(lookup, write, ownList) })
		}
		if !precedesWrite {
			if c != nil {
				runCheck("finds a similar write", func(f *fixture) { f.checkSimilarWrites(c, lookup) })
			}
			continue
		}
		if c != nil {
			runCheck("finds an equal amount", func(f *fixture) { f.checkEqualAmount(c, lookup, write) })
		}
		runCheck("finds a declined write", func(f *fixture) { f.checkDeclinedWrite(lookup) })
		runCheck("fails for a repeated command", func(f *fixture) { f.checkFailedLookup(lookup) })
		if lookup.exchange.ReadsCollectionOf(write) {
			runCheck("filters by another value", func(f *fixture) { f.checkLookupFilter(lookup, write) })
			runCheck("finds a pending write", func(f *fixture) { f.checkPendingWrite(lookup, write) })
			runCheck("has a second page", func(f *fixture) { f.checkLaterPage(lookup) })
		}
	}
}

// buildSimilarOverrides returns the overrides of two commands that differ only in their identifiers.
func (c *command) buildSimilarOverrides() (first, second map[string]string) {
	first, second = map[string]string{}, map[string]string{}
	for _, in := range c.inputs {
		isInPath := slices.ContainsFunc(c.call.sent, func(exchange fake.Exchange) bool {
			return slices.Contains(exchange.PathValues, in.text) && isWrite(exchange)
		})
		// The payment that a refund refers to is the same in both commands, unlike its own key or reference.
		if in.isIdentifier() && !isInPath && in.text != "" && !parentIDPattern.MatchString(in.name) {
			first[in.path], second[in.path] = in.text, replaceLastCharacter(in.text)
		}
	}
	return first, second
}

// checkSimilarWrites applies one command, and loses the request of another that differs
// only in its identifiers. The lookup must not take the first write for the second.
func (f *fixture) checkSimilarWrites(c *command, lookup step) {
	original, replaced := c.buildSimilarOverrides()
	f.checkSimilarWrite(c, lookup, original, replaced, "")
	extended := map[string]string{} // reveals a match by prefix or substring
	for path, text := range original {
		extended[path] = text + "7"
	}
	f.checkSimilarWrite(c, lookup, extended, original, "")
	if key, found := c.findKey(); found && len(original) > 1 {
		f.checkSimilarWrite(c, lookup, nil, map[string]string{key.path: replaceLastCharacter(key.text)}, key.text)
	}
}

// checkSimilarWrite checks one pair of commands. It requires evidence, a text that distinguishes them, in the lookup's response.
func (f *fixture) checkSimilarWrite(c *command, lookup step, first, second map[string]string, evidence string) {
	if len(f.violations) > 0 {
		return
	}
	f.replaceProvider()
	applied := f.runCall(context.Background(), c.bindOverrides(first))
	f.injectRules(fake.Rule{Fault: fake.ResetBefore, Operation: lookup.triggerRule.Operation})
	call := f.runCall(context.Background(), c.bindOverrides(second))
	call.note = " with other values of " + strings.Join(slices.Sorted(maps.Keys(second)), ", ")
	isDistinct := slices.ContainsFunc(call.sent, func(exchange fake.Exchange) bool {
		return exchange.Fault != "" && !slices.ContainsFunc(applied.sent, func(other fake.Exchange) bool { return other.Digest == exchange.Digest })
	})
	hasEvidence := slices.ContainsFunc(call.sent, func(exchange fake.Exchange) bool {
		return exchange.Operation == lookup.operation && bytes.Contains(exchange.GetResponseBody(), []byte(evidence))
	})
	if f.isComplete(applied) && isDistinct && hasEvidence && f.isUnmarkedSuccess(call) {
		f.addViolation(ruleLookup, "the call succeeded based on the response to %s, but only the write of another command is in the ledger", lookup.operation)
	}
}

// checkEqualAmount applies one command, and sends another that differs only in its identifiers. The lookup that precedes
// the write may find the work done, unless another amount makes it send the write: then it matches by amount.
// If the write with its own key and its own amount is not sent either, it matches by something like the customer.
func (f *fixture) checkEqualAmount(c *command, lookup step, write fake.Exchange) {
	first, second := c.buildSimilarOverrides()
	i := slices.IndexFunc(c.inputs, input.isAmount)
	if i < 0 || len(second) == 0 || !f.isComplete(f.runCall(context.Background(), c.bindOverrides(first))) {
		return
	}
	skipped := f.runCall(context.Background(), c.bindOverrides(second))
	skipped.note = " with other values of " + strings.Join(slices.Sorted(maps.Keys(second)), ", ")
	if !f.isUnmarkedSuccess(skipped) || slices.ContainsFunc(skipped.sent, isWrite) {
		return
	}
	second[c.inputs[i].path] = replaceLastCharacter(c.inputs[i].text)
	call := f.runCall(context.Background(), c.bindOverrides(second))
	call.note = skipped.note + ", " + c.inputs[i].path
	if f.isComplete(call) {
		f.addViolation(ruleLookup, "the call sent no write, because %s found the write of another command with the same amount", lookup.operation)
		return
	}
	key, hasKey := c.findKey()
	if !hasKey || len(c.call.writes) != 1 || !bytes.Contains(c.call.writes[0].Body, []byte(key.text)) || !f.acceptsProperty("amount") || !lookup.exchange.ReadsCollectionOf(write) {
		return
	}
	for _, in := range c.inputs {
		if in.isIdentifier() && in.text == "" && !parentIDPattern.MatchString(in.name) {
			second[in.path] = "7" // the adapter may allow one write for each order
		}
	}
	call = f.runCall(context.Background(), c.bindOverrides(second))
	call.note = " with other values of " + strings.Join(slices.Sorted(maps.Keys(second)), ", ")
	if f.isUnmarkedSuccess(call) && !f.isDeclinedResult(call) && !slices.ContainsFunc(call.sent, isWrite) {
		f.addViolation(ruleLookup, "the call sent no write, because %s found the write of a command with another key and another amount", lookup.operation)
	}
}

// repeatAppliedCommand applies the command, and repeats it on a new adapter.
// It returns the exchange of lookup, if the repeat ended with that and sent no write.
func (f *fixture) repeatAppliedCommand(lookup step) (last fake.Exchange, isDeduplicated bool) {
	f.callMethod(context.Background())
	f.restartAdapter()
	repeated := f.callMethod(context.Background())
	if !repeated.endsWithValidRead() || slices.ContainsFunc(repeated.sent, isWrite) {
		return last, false
	}
	last = repeated.sent[len(repeated.sent)-1]
	return last, last.Operation == lookup.operation
}

// checkFailedLookup repeats an applied command. If the lookup that precedes the write prevents a duplicate, its failure must too.
func (f *fixture) checkFailedLookup(lookup step) {
	if _, isDeduplicated := f.repeatAppliedCommand(lookup); !isDeduplicated {
		return
	}
	for _, injected := range []fake.Fault{fake.ErrorBefore, fake.ResetBefore, fake.Malformed, fake.Unauthorized, fake.Reject} {
		f.provider.ClearFaults()
		f.restartAdapter()
		f.injectRules(fake.Rule{Fault: injected, Operation: lookup.operation, Times: maxFaultCount})
		if call := f.callMethod(context.Background()); f.countKeyedWrites(call.writes) > 0 {
			f.addViolation(ruleFailedLookup, "%s was applied again, because the call sent it after %s failed", call.writes[0].Operation, lookup.operation)
			return
		}
	}
}

// checkDeclinedWrite repeats an applied command. If the lookup that precedes the write then finds it, it must check its state.
func (f *fixture) checkDeclinedWrite(lookup step) {
	last, isDeduplicated := f.repeatAppliedCommand(lookup)
	if !isDeduplicated {
		return
	}
	property, _ := last.GetState()
	if property == nil || !property.IsUnique {
		return
	}
	i := slices.IndexFunc(property.Values, func(state string) bool { return fake.ClassifyState(state) == fake.FailureState })
	if i < 0 {
		return
	}
	f.restartAdapter()
	f.injectRules(fake.Rule{Fault: fake.SetState, Operation: lookup.operation, State: property.Values[i]})
	call := f.callMethod(context.Background())
	if state, class := f.getReportedState(call); f.isUnmarkedSuccess(call) && class == fake.SuccessState && !slices.ContainsFunc(call.sent, isWrite) {
		f.addViolation(ruleState, "%s found an earlier write with %s %q, but the result reports %q", lookup.operation, property.Name, property.Values[i], state)
	}
}
