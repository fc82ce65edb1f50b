package drill

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// ensureSteps records the steps of a call once, and reports whether it succeeds with no fault.
// It is not a subtest, because a scenario that is selected with -run needs it too.
func (m *method) ensureSteps(t T) bool {
	if !m.isDiscovered {
		m.isDiscovered = true
		m.discoverSteps(t)
	}
	return len(m.steps) > 0
}

func (m *method) discoverSteps(t T) {
	f, err := m.runBaseline()
	if err != nil {
		t.ReportFailure(err.Error())
		return
	}
	m.baseline, m.hasPortMethod = f.calls[0], findPortMethod(f.adapter, m.getMethodName()).IsValid()
	if f.checkBaseline(m.baseline); len(f.violations) > 0 {
		f.reportViolations(t, "no fault")
		return
	}
	if all, distinctive := f.collectSecrets(); len(all) > 0 && len(distinctive) == 0 {
		t.LogMessage("the credentials are too short to detect in error messages; use values such as secret-7f3a")
	}
	m.repeatable = map[string]bool{}
	sent := m.baseline.sent
	for i, exchange := range sent {
		target := f.newStep(sent, i)
		if target.operationIndex >= 2 && slices.ContainsFunc(sent[i+1:], matchOperation(exchange.Operation)) {
			continue // of many pages, test only the first two and the last
		}
		m.steps = append(m.steps, target)
		if exchange.Op.Class != model.Read {
			m.discoverRecoverySteps(t, target, 1)
			if m.repeatable[target.operation] { // a lookup may follow the last retry
				m.discoverRecoverySteps(t, target, 0)
			}
			m.discoverPollSteps(t, target)
		}
	}
}

// runBaseline returns a closed fixture whose one call had no fault. If the call stops after
// a read, that may have found an example resource, so it is also tried with none.
func (m *method) runBaseline() (*fixture, error) {
	var fixtures []*fixture
	for _, m.hasNoExampleResources = range []bool{false, true} {
		f, err := m.newFixture(nil)
		if err != nil {
			return nil, err
		}
		timeout := time.Minute
		if m.hasNoExampleResources {
			timeout = m.GracePeriod // ends a poll for a resource that does not exist
		}
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		call := f.callMethod(ctx)
		cancel()
		f.closeProvider()
		if len(call.writes) > 0 {
			return f, nil
		}
		if fixtures = append(fixtures, f); !call.endsWithValidRead() {
			break
		}
	}
	m.hasNoExampleResources = false
	return fixtures[0], nil
}

// discoverRecoverySteps drops the given number of responses to a write, or all if times is 0,
// and records what the adapter sends next: a retry, a lookup or nothing.
func (m *method) discoverRecoverySteps(t T, target step, times int) {
	write := target.exchange
	f, err := m.newFixture(nil)
	if err != nil {
		t.ReportFailure(err.Error())
		return
	}
	defer f.closeProvider()
	dropRule := target.buildRules(fake.Rule{Fault: fake.ResetAfter, Times: times})[0]
	f.injectRules(dropRule)
	sent := f.callMethod(context.Background()).sent
	faultIndex := slices.IndexFunc(sent, func(exchange fake.Exchange) bool { return exchange.Fault != "" })
	if faultIndex < 0 {
		return
	}
	seen := map[string]bool{}
	for i := faultIndex + 1; i < len(sent); i++ {
		exchange := sent[i]
		isRetry := exchange.Operation == target.operation && (exchange.Repeated || exchange.Digest == sent[faultIndex].Digest)
		if seen[exchange.Operation] || !isRetry && slices.ContainsFunc(m.baseline.sent, matchOperation(exchange.Operation)) {
			continue
		}
		seen[exchange.Operation] = true
		next := f.newStep(sent, i)
		next.triggerRule, next.name = &dropRule, target.name+" response lost, then "+exchange.Operation
		if !slices.ContainsFunc(m.steps, func(other step) bool { return other.name == next.name }) {
			m.steps = append(m.steps, next)
		}
	}
	// Under Once, the runtime generates a key and never reuses it.
	switch isOnceVerb := sent[faultIndex].Key != write.Key && !seen[target.operation]; {
	case times == 0, write.Op.Class != model.Keyed || write.Op.Key != nil && write.Key == "":
	case isOnceVerb:
		t.LogMessage(target.operation + " is sent once with a generated key, so the drill does not repeat the command")
	default:
		m.repeatable[target.operation] = true
	}
}

// discoverPollSteps responds to a write with no final result, and records the reads that the adapter sends only then.
func (m *method) discoverPollSteps(t T, target step) {
	seen := map[string]bool{}
	for _, injected := range target.listPendingRules() {
		f, err := m.newFixture(nil)
		if err != nil {
			t.ReportFailure(err.Error())
			return
		}
		pendingRule := target.buildRules(injected)[0]
		f.injectRules(pendingRule)
		sent := f.callMethod(context.Background()).sent
		f.closeProvider()
		for i, exchange := range sent {
			if isWrite(exchange) || seen[exchange.Operation] || slices.ContainsFunc(m.baseline.sent, matchOperation(exchange.Operation)) {
				continue
			}
			seen[exchange.Operation] = true
			next := f.newStep(sent, i)
			next.triggerRule, next.isPoll, next.name = &pendingRule, true, target.name+" pending, then "+exchange.Operation
			m.steps = append(m.steps, next)
		}
	}
}

func (f *fixture) checkBaseline(call *callRecord) {
	if !f.checkInvariants(call) {
		return
	}
	for _, exchange := range call.exchanges {
		if exchange.Invalid || exchange.Operation == "" {
			f.addViolation(ruleValid, "the provider rejected %s %s: %s", exchange.Method, exchange.Path, exchange.Reason)
			return
		}
	}
	switch {
	case call.err != nil || call.fallbackCause != nil:
		f.addViolation(ruleBaseline, "the call failed although no fault was injected")
	case len(call.sent) == 0:
		f.addViolation(ruleSends, "the call sent no request to the fake provider")
	case f.isResultMarked(call):
		f.addViolation(ruleMarked, "guardtest.Marked matches the result of a call with no injected fault")
	}
}

// collectSecrets returns every credential that the provider has seen, and those that
// cannot appear in an error message by chance, as "token" could.
func (f *fixture) collectSecrets() (all, distinctive []string) {
	for _, exchange := range f.provider.ListExchanges(0) {
		for _, secret := range exchange.Secrets {
			if secret == "" {
				continue
			}
			all = append(all, secret)
			isWord := strings.Trim(strings.ToLower(secret), "abcdefghijklmnopqrstuvwxyz") == ""
			if len(secret) >= 16 || len(secret) >= 8 && !isWord {
				distinctive = append(distinctive, secret)
			}
		}
	}
	return all, distinctive
}
