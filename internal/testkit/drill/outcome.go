package drill

import (
	"reflect"
	"slices"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

func (f *fixture) isResultMarked(call *callRecord) bool {
	return f.IsMarked != nil && f.IsMarked(call.result)
}

// checkSuccess checks that the provider's responses justify a nil error.
func (f *fixture) checkSuccess(call *callRecord) {
	isWrite := len(f.baseline.writes) > 0
	if f.isResultMarked(call) || !isWrite && call.fallbackCause != nil || isWrite && f.isReportedDecline(call) {
		return
	}
	missingEvidence := f.describeFailedRead(call)
	if isWrite {
		missingEvidence = f.describeUnconfirmedWrite(call)
	}
	last := len(call.sent) - 1
	switch {
	case missingEvidence == "":
	case call.fallbackCause != nil:
		f.addViolation(ruleFallback, "a fallback's result was returned as an unmarked success, but %s", missingEvidence)
	case isWrite && call.endsWithValidRead():
		f.addViolation(ruleLookup, "the call succeeded based on the response to %s, but %s", call.sent[last].Operation, missingEvidence)
	default:
		f.addViolation(ruleNoFalseSuccess, "the call returned no error, but %s", missingEvidence)
	}
}

// isReportedDecline reports whether the provider declined the call's write, and the result has a state that says so.
func (f *fixture) isReportedDecline(call *callRecord) bool {
	return len(call.writes) == 0 && slices.ContainsFunc(call.sent, isDeclinedWrite) && f.isDeclinedResult(call)
}

// isDeclinedWrite reports whether the provider rejected a write for its content, and not for its credentials or its timing.
func isDeclinedWrite(exchange fake.Exchange) bool {
	return isWrite(exchange) && !exchange.Applied &&
		(exchange.Fault == fake.Decline || exchange.Status/100 == 4 && !slices.Contains(integrationStatuses, exchange.Status) && mayBeRejection(exchange))
}

// isReplacedWrite reports whether the call sent another write in place of operation, which is known not to be
// applied. That is never so if the caller may repeat the command, because the repeat would apply operation too.
func (f *fixture) isReplacedWrite(call *callRecord, operation string) bool {
	isInDoubt := func(exchange fake.Exchange) bool {
		return exchange.Operation == operation && (exchange.Applied || !mayBeRejection(exchange))
	}
	isReplacement := func(exchange fake.Exchange) bool {
		return exchange.Applied && f.isAdditionalWrite(exchange) && !f.isUndo(exchange.Op)
	}
	return !f.repeatable[operation] && !slices.ContainsFunc(call.sent, isInDoubt) && slices.ContainsFunc(call.sent, isReplacement)
}

// isAdditionalWrite reports whether exchange is a write that a call with no fault does not send.
func (f *fixture) isAdditionalWrite(exchange fake.Exchange) bool {
	return isWrite(exchange) && !slices.ContainsFunc(f.baseline.sent, matchOperation(exchange.Operation))
}

func isValidSuccess(exchange fake.Exchange) bool { return exchange.SentValidSuccess }

// describeUnconfirmedWrite describes a write of the call that was not applied or not confirmed, or returns "".
func (f *fixture) describeUnconfirmedWrite(call *callRecord) string {
	for _, w := range f.baseline.writes {
		isSameOperation := func(other fake.Write) bool { return other.Operation == w.Operation }
		if countMatches(call.writes, isSameOperation) < countMatches(f.baseline.writes, isSameOperation) && !f.isReplacedWrite(call, w.Operation) {
			return w.Operation + " is not in the ledger"
		}
	}
	for i, exchange := range call.sent {
		isConfirmation := func(later fake.Exchange) bool {
			return later.SentValidSuccess && (later.Op == exchange.Op || !f.isAdditionalWrite(later))
		}
		// A 2xx status is sufficient if the result does not depend on the body.
		if exchange.Applied && !slices.ContainsFunc(call.sent[i:], isConfirmation) && !f.isStatusSufficient(call, exchange) {
			return "no response to " + exchange.Operation + " could be read"
		}
	}
	return ""
}

func (f *fixture) isStatusSufficient(call *callRecord, exchange fake.Exchange) bool {
	return exchange.Status/100 == 2 && exchange.Fault != fake.Decline && reflect.DeepEqual(call.result, f.baseline.result)
}

// describeFailedRead describes a read that the result is missing, or returns "".
func (f *fixture) describeFailedRead(call *callRecord) string {
	isComplete := slices.ContainsFunc(call.sent, isValidSuccess) && reflect.DeepEqual(call.result, f.baseline.result)
	for i, exchange := range call.exchanges {
		isSuccessfulRetry := func(later fake.Exchange) bool {
			return later.SentValidSuccess && (exchange.Op == nil || later.Op == exchange.Op)
		}
		if exchange.Fault != "" && !isComplete && !slices.ContainsFunc(call.exchanges[i:], isSuccessfulRetry) && !f.isStatusSufficient(call, exchange) {
			if exchange.Op == nil {
				return "no connection was made"
			}
			return "no response to " + exchange.Operation + " could be read"
		}
	}
	return ""
}

// checkError checks the kind and outcome of the call's error against the ledger.
func (f *fixture) checkError(call *callRecord, rule fake.Rule, target step) {
	kind, outcome, injected := fault.KindOf(call.err), fault.OutcomeOf(call.err), rule.Fault
	// The kind of these is the adapter's choice: it depends on the body, or on what the status means for the provider.
	hasAnyKind := injected == fake.UnlistedEnum || injected == fake.MinimalBody || injected == fake.Accepted ||
		rule.Status != 0 && injected != fake.HTMLPage && rule.Status < 500
	isRejected := injected == fake.Reject || injected == fake.Decline
	// If the lookup that precedes a write fails, an earlier call of the command may have applied that write.
	isFailedLookup := !target.isWrite() && len(f.baseline.writes) > 0 && kind == fault.Integration && outcome == fault.Unknown
	nothingApplied := target.triggerRule == nil && len(call.writes) == 0 && !isFailedLookup
	isOutcomeKnown := isRejected || injected == fake.Refuse || injected == fake.Throttle || injected == fake.Unauthorized
	switch {
	case outcome == fault.NotApplied && len(call.writes) > 0:
		f.addViolation(ruleNotApplied, "the error reports that nothing was applied, but the ledger contains %s", call.writes[0].Operation)
	case outcome == fault.Applied && len(call.writes) == 0:
		f.addViolation(ruleApplied, "the error reports that the write was applied, but the ledger is empty")
	case isRejected && nothingApplied && !fault.KindOf(call.err).IsRejection():
		f.addViolation(ruleKind, "the provider rejected the request, but the error's kind is %v instead of %v", kind, fault.Domain)
	case !isRejected && !hasAnyKind && kind != fault.Integration:
		f.addViolation(ruleKind, "the provider failed, but the error's kind is %v instead of %v", kind, fault.Integration)
	case isOutcomeKnown && nothingApplied && outcome == fault.Unknown && len(f.baseline.writes) > 0:
		f.addViolation(ruleKind, "nothing can have been applied, but the error's outcome is %v", outcome)
	case len(call.writes) > 0 && !slices.ContainsFunc(call.sent, mayBeRejection) && containsRejection(call.err):
		f.addViolation(ruleNotApplied, "errors.Is finds a rejection in the error, but the ledger contains %s", call.writes[0].Operation)
	}
}

// mayBeRejection reports whether an adapter can take the response to exchange for a rejection.
func mayBeRejection(exchange fake.Exchange) bool {
	return exchange.Status/100 == 2 || exchange.Status/100 == 4 && !slices.Contains(gatewayStatuses, exchange.Status)
}

// containsRejection reports whether any error in the tree of err is a Domain or Validation error.
func containsRejection(err error) bool {
	return fault.KindOf(err).IsRejection() || slices.ContainsFunc(fault.UnwrapCauses(err), containsRejection)
}
