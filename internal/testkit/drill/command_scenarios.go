package drill

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// runCommandScenarios sends commands that differ in one input, and checks that the provider can tell them apart.
func (m *method) runCommandScenarios(t T) {
	c := m.getCommand()
	m.runLookupScenarios(t, c)
	if c == nil {
		if len(m.repeatable) > 0 {
			t.LogMessage("the drill cannot build a command for " + m.name + ", so it does not send a second key; use guardtest.GetKey(ctx) as the key of the call's command")
		}
		return
	}
	m.runScenario(t, "request is constant", nil, func(f *fixture) { f.checkNoEnvironmentValue(c) })
	m.runScenario(t, "two keys", nil, func(f *fixture) { f.checkDistinctKeys(c) })
	m.runScenario(t, "two amounts", nil, func(f *fixture) { f.checkDistinctAmounts(c) })
	m.runScenario(t, "concurrent amounts", nil, func(f *fixture) { f.checkConcurrentAmounts(c) })
	m.runScenario(t, "optional fields", nil, func(f *fixture) { f.checkOptionalInputs(c) })
	m.runScenario(t, "amount conversion", nil, func(f *fixture) { f.checkAmountConversions(c) })
	m.runScenario(t, "split amount", nil, func(f *fixture) { f.checkSplitAmount(c) })
	m.runScenario(t, "result amount", nil, func(f *fixture) { f.checkResultAmounts(c) })
}

// callWithInput calls a new adapter, on a new provider, with the given text as the input.
func (f *fixture) callWithInput(c *command, in input, text string) *callRecord {
	f.replaceProvider()
	return f.callNextWithInput(c, in, text)
}

func (f *fixture) callNextWithInput(c *command, in input, text string) *callRecord {
	call := f.runCall(context.Background(), c.bindOverrides(map[string]string{in.path: text}))
	call.note = fmt.Sprintf(" with %s = %.48q", in.path, text)
	return call
}

func getKeys(call *callRecord) (keys string) {
	for _, write := range call.writes {
		keys += write.Key + "\n"
	}
	return keys
}

func getDigests(call *callRecord) (digests string) {
	for _, write := range call.writes {
		digests += write.Digest
	}
	return digests
}

// replaceLastCharacter returns text with another last character.
func replaceLastCharacter(text string) string {
	if last := max(len(text)-1, 0); text[last:] != "7" {
		return text[:last] + "7"
	}
	return text[:len(text)-1] + "8"
}

// checkDistinctKeys checks that each key makes one write, however similar it is to another.
func (f *fixture) checkDistinctKeys(c *command) {
	key, found := c.findKey()
	if found && len(f.repeatable) == 0 {
		f.checkKeyIsSent(c, key)
	}
	if !found {
		key, found = f.inferKey(c)
	}
	if !found || len(f.violations) > 0 {
		return
	}
	longKey := strings.Repeat("0f8fad5b", 40) // exceeds every provider's limit, so that it reveals truncation
	const lowerCaseKey = "key-a"
	hasMadeTwoWrites := false
	for _, pair := range [][2]string{
		{key.text, replaceLastCharacter(key.text)}, {uuidKey, replaceLastCharacter(uuidKey)}, {uuidKey, "1" + uuidKey[1:]}, {longKey, replaceLastCharacter(longKey)}, {longKey, "1" + longKey[1:]},
		{lowerCaseKey, "key-A"}, {"key-1-23", "key-12-3"}, {"key-17", "key-1"},
	} {
		if key.isNumber && pair[0] != key.text || !f.isComplete(f.callWithInput(c, key, pair[0])) {
			continue
		}
		second := f.callNextWithInput(c, key, pair[1])
		// An adapter may find by a read that the work is done, and send no write, unless
		// that depends on how similar the keys are. The fake's filters ignore letter case.
		isSkipped := len(second.sent) > 0 && !slices.ContainsFunc(second.sent, isWrite) && (!hasMadeTwoWrites || pair[0] == lowerCaseKey)
		hasMadeTwoWrites = hasMadeTwoWrites || f.isComplete(second)
		if !isSkipped && (f.isUnmarkedSuccess(second) && f.countKeyedWrites(second.writes) < f.countKeyedWrites(f.baseline.writes) || slices.ContainsFunc(second.sent, hasKnownKey)) {
			f.addViolation(ruleDistinctKeys, "two commands that differ only in %s made one write, expected two", key.path)
			return
		}
	}
	f.checkConcurrentKeys(c, key)
}

func hasKnownKey(exchange fake.Exchange) bool {
	return exchange.Key != "" && (exchange.Repeated || exchange.PayloadChanged)
}

// countKeyedWrites returns the number of writes that are not naturally idempotent.
func (f *fixture) countKeyedWrites(writes []fake.Write) int {
	return countMatches(writes, func(write fake.Write) bool {
		op, _ := f.Document.FindOperation(write.Operation)
		return op.Class != model.Keyed || op.Key != nil
	})
}

// checkKeyIsSent checks that a command's key is not replaced by a generated one.
func (f *fixture) checkKeyIsSent(c *command, key input) {
	first, second := f.callWithInput(c, key, key.text), f.callWithInput(c, key, replaceLastCharacter(key.text))
	if f.isComplete(first) && f.isComplete(second) && getDigests(first) == getDigests(second) && getKeys(first) != getKeys(c.call) {
		f.calls = f.calls[:1]
		f.addViolation(ruleStableKey, "the command has a key, %s, but %s was sent with a generated one", key.path, first.writes[0].Operation)
	}
}

// inferKey returns the input that determines the key, for a method whose inputs have no conventional name.
func (f *fixture) inferKey(c *command) (key input, found bool) {
	if len(f.repeatable) == 0 || strings.TrimSpace(getKeys(c.call)) == "" {
		return key, false
	}
	var unused, ignored *input // the first argument that changes nothing, and the first input that does not change the key
	isInconclusive := false
	for _, in := range c.inputs {
		if !in.isIdentifier() || in.text == "" {
			continue
		}
		switch call := f.callWithInput(c, in, replaceLastCharacter(in.text)); {
		case !f.isComplete(call):
			isInconclusive = true
		case getKeys(call) == getKeys(c.call):
			if ignored = cmp.Or(ignored, &in); in.isArgument && getDigests(call) == getDigests(c.call) {
				unused = cmp.Or(unused, &in)
			}
		case getDigests(call) == getDigests(c.call) || strings.Contains(getKeys(c.call), in.text):
			return in, true
		case !found:
			key, found = in, true
		}
	}
	// If no input is evidently the key, an argument with no effect is a key that the adapter ignores.
	if suspect := cmp.Or(unused, ignored); suspect != nil && !isInconclusive && (unused != nil || !found) {
		return *suspect, true
	}
	return key, found
}

// checkOptionalInputs sets each string that the test's command leaves empty, and repeats that command on a new adapter.
func (f *fixture) checkOptionalInputs(c *command) {
	const maxInputs = 8
	emptyInputs := slices.DeleteFunc(slices.Clone(c.inputs), func(in input) bool { return in.text != "" || in.isNumber })
	if len(f.repeatable) == 0 || len(emptyInputs) == 0 {
		return
	}
	// findUnstableRequest returns a request of the repeat that has another key or payload than the first call's.
	findUnstableRequest := func(in input, text string) (request fake.Exchange, found bool) {
		first := f.callWithInput(c, in, text)
		if !f.isComplete(first) {
			return request, false
		}
		f.restartAdapter()
		repeated := f.callNextWithInput(c, in, text)
		for _, exchange := range repeated.sent {
			isNewKey := exchange.Key != "" && exchange.Applied && !slices.ContainsFunc(first.sent, func(other fake.Exchange) bool { return other.Key == exchange.Key })
			if f.repeatable[exchange.Operation] && (exchange.PayloadChanged || isNewKey) {
				return exchange, true
			}
		}
		return request, false
	}
	if _, found := findUnstableRequest(emptyInputs[0], ""); found {
		return // the restart scenarios report it
	}
	for _, in := range emptyInputs[:min(len(emptyInputs), maxInputs)] {
		switch request, found := findUnstableRequest(in, "sample"); {
		case found && request.PayloadChanged:
			f.addViolation(ruleSamePayload, "if %s is set, %s is sent with a known key and a different payload", in.path, request.Operation)
			return
		case found:
			f.addViolation(ruleRestart, "if %s is set, a repeat of the command applies %s again with another key", in.path, request.Operation)
			return
		}
	}
}
