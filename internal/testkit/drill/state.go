package drill

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// A state that matches returnedStatePattern is a success for an operation that matches refundPattern.
var (
	returnedStatePattern = regexp.MustCompile(`(?i)returned|reversed`)
	refundPattern        = regexp.MustCompile(`(?i)refund|return`)
)

// stateRun is one call in which the response to a step had a chosen state.
type stateRun struct {
	*fixture
	call   *callRecord
	state  string
	class  fake.StateClass
	fields map[string]string // of the result, without those that differ between equal calls
}

func (r *stateRun) isSuccess() bool { return r.call.err == nil && !r.isResultMarked(r.call) }

func (r *stateRun) hasSameResult(other *stateRun) bool {
	return r.isSuccess() && other.isSuccess() && maps.Equal(r.fields, other.fields)
}

// runStateScenario responds to target with each state that has a conventional meaning, and with an
// unlisted one. The drill cannot interpret a result, so it compares it with that of a successful state.
func (m *method) runStateScenario(t T, target step) {
	property, baselineState := target.exchange.GetState()
	if property == nil || target.triggerRule != nil && target.isWrite() {
		return
	}
	t.RunSubtest("states", func(t T) {
		var runs []*stateRun
		// The first two calls are equal, which identifies fields such as a timestamp.
		for _, state := range append([]string{baselineState}, listStates(property, baselineState)...) {
			f, err := m.newFixture(nil)
			if err != nil {
				t.ReportFailure(err.Error())
				return
			}
			f.injectRules(target.buildRules(fake.Rule{Fault: fake.SetState, State: state, Times: 1})...)
			call := f.callMethod(context.Background())
			f.closeProvider()
			runs = append(runs, &stateRun{f, call, state, fake.ClassifyState(state), flattenResult(call.result)})
		}
		for path, text := range runs[0].fields {
			if runs[1].fields[path] != text {
				for _, run := range runs {
					delete(run.fields, path)
				}
			}
		}
		for _, run := range runs[1:] {
			run.checkState(runs[1:], property, target)
			run.reportViolations(t, "states")
		}
	})
}

// runUnlistedDeclineScenario declines a write in the provider's own format, with a code that the document does not list.
func (m *method) runUnlistedDeclineScenario(t T, target step) {
	if !target.hasDeclineHandler || !target.isWrite() {
		return
	}
	m.runScenario(t, string(fake.UnlistedDecline), nil, func(f *fixture) {
		f.injectRules(target.buildRules(fake.Rule{Fault: fake.UnlistedDecline, Times: 1})...)
		call := f.callMethod(context.Background())
		_, class := f.getReportedState(call)
		isUnapplied := len(call.writes) < len(m.baseline.writes) && f.isUnmarkedSuccess(call) && !call.endsWithValidRead()
		if f.checkInvariants(call) && isUnapplied && (class == fake.SuccessState || call.result == nil) {
			f.addViolation(ruleState, "%s was declined with a code that the document does not list, but the call returned a success", target.operation)
		}
	})
}

// listStates returns baselineState, a few values of each conventional class, and an unlisted value.
func listStates(property *fake.StateProperty, baselineState string) []string {
	const maxPerClass = 4
	states, counts := []string{baselineState}, map[fake.StateClass]int{}
	for _, state := range property.Values {
		if class := fake.ClassifyState(state); class != fake.OtherState && state != baselineState && counts[class] < maxPerClass {
			counts[class]++
			states = append(states, state)
		}
	}
	if !property.IsBoolean() && !slices.Contains(property.Values, fake.UnlistedState) {
		states = append(states, fake.UnlistedState)
	}
	return states
}

func (r *stateRun) checkState(runs []*stateRun, property *fake.StateProperty, target step) {
	call, isUnlisted := r.call, r.state == fake.UnlistedState
	if !r.checkInvariants(call) || !r.checkLedger() || !r.checkNoResend(call) {
		return
	}
	if (isUnlisted || r.class == fake.PendingState) && len(call.writes) > 0 && !r.checkOpenState() {
		return
	}
	if state, class := r.getReportedState(call); call.err == nil && class == fake.FailureState && r.class == fake.PendingState && property.IsUnique && r.isDecidedByState(target) {
		r.addViolation(ruleNotApplied, "the response to %s had %s %q, but the result reports %q", target.operation, property.Name, r.state, state)
		return
	}
	isEnded := r.class == fake.FailureState || r.class == fake.CanceledState
	isRefunded := returnedStatePattern.MatchString(r.state) && refundPattern.MatchString(target.operation+" "+r.getMethodName())
	if !r.isSuccess() || r.class == fake.SuccessState || r.class == fake.OtherState && !isUnlisted ||
		isEnded && (isRefunded || r.isUndo(target.exchange.Op)) || !r.isDecidedByState(target) || r.isConfirmedByWrite(runs, target) || r.isPendingSibling(target) {
		return
	}
	description := fmt.Sprintf("the response to %s had %s %q", target.operation, property.Name, r.state)
	if isUnlisted {
		description += ", which the document does not list"
	}
	if state, class := r.getReportedState(call); class == fake.SuccessState && property.IsUnique {
		r.addViolation(ruleState, "%s, but the result reports %q", description, state)
	} else if success := r.findEqualSuccess(runs); success != nil && (isEnded || isUnlisted) && r.mustDiffer(runs, property, target) {
		r.addViolation(ruleState, "%s, but the call returned no error and the same result as for %q", description, success.state)
	}
}

// checkOpenState reports whether the call avoided reporting a write that may still succeed as declined.
func (r *stateRun) checkOpenState() bool {
	if state, class := r.getReportedState(r.call); r.call.err == nil && class == fake.FailureState && !r.call.endsWithValidRead() {
		r.addViolation(ruleNotApplied, "the result reports %q, but the write was applied and has the state %q", state, r.state)
	} else if r.call.err != nil && fault.OutcomeOf(r.call.err) == fault.NotApplied {
		r.addViolation(ruleNotApplied, "the error reports that nothing was applied, but the write was applied and has the state %q", r.state)
	}
	return len(r.violations) == 0
}

// isDecidedByState reports whether the injected state is the call's latest information on
// its result. A later read or an applied retry supersedes it, and a read before any write is only a precondition.
func (r *stateRun) isDecidedByState(target step) bool {
	sent := r.call.sent
	i := slices.IndexFunc(sent, func(exchange fake.Exchange) bool {
		return exchange.Fault == fake.SetState && exchange.Operation == target.operation
	})
	isNewer := func(later fake.Exchange) bool {
		return isRead(later) || later.Applied && !sent[i].Applied && later.Op == sent[i].Op
	}
	if i < 0 || slices.ContainsFunc(sent[i+1:], isNewer) {
		return false
	}
	return target.isWrite() || i == len(sent)-1 && (len(r.baseline.writes) == 0 || len(r.call.writes) > 0)
}

// isConfirmedByWrite reports whether the write's own response had a successful state, and no state of the later read target changes the result.
func (r *stateRun) isConfirmedByWrite(runs []*stateRun, target step) bool {
	if target.isWrite() || slices.ContainsFunc(runs, func(run *stateRun) bool { return !r.hasSameResult(run) }) {
		return false
	}
	for _, exchange := range slices.Backward(r.call.sent) {
		if isWrite(exchange) {
			_, state := exchange.GetState()
			return exchange.SentValidSuccess && fake.ClassifyState(state) == fake.SuccessState
		}
	}
	return false
}

// isPendingSibling reports whether target is pending, and another write to the same operation
// succeeded. The result may then describe that write, as it does for a payout and its fee.
func (r *stateRun) isPendingSibling(target step) bool {
	return r.class == fake.PendingState && target.isWrite() && slices.ContainsFunc(r.call.sent, func(exchange fake.Exchange) bool {
		_, state := exchange.GetState()
		return exchange.Operation == target.operation && exchange.Applied && fake.ClassifyState(state) == fake.SuccessState
	})
}

// findEqualSuccess returns a run with a successful state and the same result as r, or nil.
func (r *stateRun) findEqualSuccess(runs []*stateRun) *stateRun {
	if path, found := findStateField(r.fields); found && !slices.Contains([]fake.StateClass{fake.OtherState, fake.SuccessState}, fake.ClassifyState(r.fields[path])) {
		return nil
	}
	successes := slices.DeleteFunc(slices.Clone(runs), func(run *stateRun) bool { return run.class != fake.SuccessState })
	if len(successes) == 0 && r.class == fake.FailureState && runs[0] != r && runs[0].class != fake.CanceledState && runs[0].class != r.class {
		successes = runs[:1]
	}
	// An adapter may map a state such as "authorized" to pending, which is then not its success.
	distinct := slices.DeleteFunc(slices.Clone(successes), func(success *stateRun) bool {
		return slices.ContainsFunc(runs, func(run *stateRun) bool { return run.class == fake.PendingState && run.hasSameResult(success) })
	})
	if len(distinct) > 0 {
		successes = distinct
	}
	if i := slices.IndexFunc(successes, r.hasSameResult); i >= 0 {
		return successes[i]
	}
	return nil
}

// mustDiffer reports whether the result of r has to differ from that of a success. It need not if the
// state is irrelevant to the method, which is assumed if no state changes what the adapter does.
func (r *stateRun) mustDiffer(runs []*stateRun, property *fake.StateProperty, target step) bool {
	readsState := slices.ContainsFunc(runs, func(run *stateRun) bool {
		return !r.hasSameResult(run) || len(run.call.sent) != len(r.call.sent)
	})
	switch _, hasStateField := findStateField(r.fields); {
	case len(r.baseline.writes) == 0:
		return readsState && hasStateField
	case readsState:
		return true
	}
	isOwnState := target.exchange.ReturnsOwnState() && !target.hasDeclineHandler || target.triggerRule != nil && !target.readsParent(r.call)
	return r.class == fake.FailureState && property.IsConventional && isOwnState
}
