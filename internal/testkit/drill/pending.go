package drill

import (
	"context"
	"slices"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// pollTimeout ends a poll that sleeps or has no attempt limit. On a busy
// machine it may expire before the poll starts, which violates no rule.
const pollTimeout = 300 * time.Millisecond

// runPendingScenario responds with a pending state to every request of target, a read that
// follows a write, so that a poll reaches its attempt limit or its deadline with no final state.
func (m *method) runPendingScenario(t T, target step) {
	property, _ := target.exchange.GetState()
	writeIndex := slices.IndexFunc(m.baseline.sent, isWrite)
	if target.isWrite() || property == nil || !property.IsUnique || writeIndex < 0 || target.requestIndex < writeIndex {
		return
	}
	i := slices.IndexFunc(property.Values, func(state string) bool { return fake.ClassifyState(state) == fake.PendingState })
	if i < 0 {
		return
	}
	m.runScenario(t, "pending throughout", nil, func(f *fixture) {
		f.injectRules(target.buildRules(fake.Rule{Fault: fake.SetState, State: property.Values[i]})...)
		ctx, cancel := context.WithTimeout(context.Background(), pollTimeout)
		defer cancel()
		if call := f.callMethod(ctx); !call.timedOut && f.checkInvariants(call) && f.checkLedger() {
			f.checkUnfinishedPoll(call, target, property.Values[i])
		}
	})
}

// checkUnfinishedPoll checks that a call reports no final result if target only ever returned pendingState.
func (f *fixture) checkUnfinishedPoll(call *callRecord, target step, pendingState string) {
	first := slices.IndexFunc(call.sent, func(exchange fake.Exchange) bool {
		return exchange.Fault == fake.SetState && exchange.Operation == target.operation
	})
	// Another operation, such as a cancellation, may determine the result.
	if first < 0 || len(call.writes) == 0 || countMatches(call.sent[first:], matchOperation(target.operation)) < len(call.sent[first:]) {
		return
	}
	isConfirmed := slices.ContainsFunc(call.sent[:first], func(exchange fake.Exchange) bool {
		_, state := exchange.GetState()
		return exchange.SentValidSuccess && fake.ClassifyState(state) == fake.SuccessState
	})
	switch state, class := f.getReportedState(call); {
	case call.err != nil && fault.OutcomeOf(call.err) == fault.NotApplied:
		f.addViolation(rulePending, "every response to %s had the state %q, but the error reports that nothing was applied", target.operation, pendingState)
	case f.isUnmarkedSuccess(call) && (class == fake.FailureState || class == fake.SuccessState && !isConfirmed):
		f.addViolation(rulePending, "every response to %s had the state %q, but the result reports %q", target.operation, pendingState, state)
	}
}
