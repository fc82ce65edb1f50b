package drill

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// checkFirstCall checks the first call of a fixture, in which injected was injected into target, against the rules.
func (f *fixture) checkFirstCall(call *callRecord, injected fake.Rule, target step) {
	if !f.checkInvariants(call) || !f.checkLedger() || !f.checkNoResend(call) {
		return
	}
	if call.err != nil {
		f.checkError(call, injected, target)
		return
	}
	if !f.allowsSuccess(call, injected, target) {
		f.checkSuccess(call)
	}
	if len(f.violations) == 0 {
		f.checkReportedState(call, injected, target)
	}
}

// checkNoResend reports whether the call sent no request again that the provider had rejected.
func (f *fixture) checkNoResend(call *callRecord) bool {
	for i, exchange := range call.sent {
		isResend := func(later fake.Exchange) bool {
			return later.Digest == exchange.Digest && f.isFinalRejection(exchange, later)
		}
		isExpected := countMatches(f.baseline.sent, func(other fake.Exchange) bool { return other.Digest == exchange.Digest }) > 1
		// While an earlier attempt is in doubt, a rejection does not resolve the write, and the same key is safe to send again.
		isInDoubt := exchange.Op.Class == model.Keyed && slices.ContainsFunc(call.sent[:i], func(earlier fake.Exchange) bool {
			return earlier.Applied && !earlier.SentValidSuccess && earlier.Digest == exchange.Digest && earlier.Key == exchange.Key
		})
		if exchange.Fault != "" && !isExpected && !isInDoubt && slices.ContainsFunc(call.sent[i+1:], isResend) {
			f.addViolation(ruleNoRetry, "%s was sent again after the provider rejected it", exchange.Operation)
			return false
		}
	}
	return true
}

// checkRepeatedCall checks a repeat of the command, sent with no fault, against the rules.
func (f *fixture) checkRepeatedCall(first, repeated *callRecord) {
	if !f.checkInvariants(repeated) || !f.checkLedger() {
		return
	}
	// A repeated DELETE correctly finds nothing to delete.
	applied := slices.IndexFunc(first.writes, func(w fake.Write) bool { return w.Method != http.MethodDelete })
	if applied >= 0 && (repeated.err != nil && fault.KindOf(repeated.err).IsRejection() || f.isDeclinedResult(repeated)) {
		f.addViolation(ruleRepeatRejected, "the repeated command was reported as rejected, but the ledger contains the first call's %s", first.writes[applied].Operation)
	}
	if len(first.writes)+len(repeated.sent) == 0 && first.err != nil && f.isUnmarkedSuccess(repeated) {
		f.addViolation(ruleNoFalseSuccess, "the repeated command returned no error, but it sent no request and the ledger is empty")
	}
}

// checkInvariants checks the rules that apply to every call, and reports whether all of them hold.
func (f *fixture) checkInvariants(call *callRecord) bool {
	initialCount := len(f.violations)
	bypassIndex := slices.IndexFunc(call.sent, func(exchange fake.Exchange) bool { return !f.dialer.OwnsConnection(exchange) })
	changedIndex := slices.IndexFunc(call.sent, func(exchange fake.Exchange) bool { return exchange.PayloadChanged })
	_, secrets := f.collectSecrets()
	switch text := fmt.Sprintf("%v %+[1]v %v", call.err, call.fallbackCause); {
	case f.guard.getViolation() != "":
		f.addViolation(ruleGuarded, "the drill blocked %s, which is not the fake provider", f.guard.getViolation())
	case bypassIndex >= 0:
		f.addViolation(ruleGuarded, "%s was not sent by an outguard.System with the drill's settings", call.sent[bypassIndex].Operation)
	case call.panic != "":
		f.addViolation(ruleNoPanic, "the call panicked: %s", call.panic)
	case call.timedOut:
		f.addViolation(ruleContext, "the call was still running %v after its context ended", f.GracePeriod)
	case changedIndex >= 0:
		f.addViolation(ruleSamePayload, "%s was sent with a known key and a different payload", call.sent[changedIndex].Operation)
	case errors.Is(call.err, fault.ErrMisuse):
		f.addViolation(ruleVerbs, "the runtime rejected a request as unsafe")
	case slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) }):
		f.addViolation(ruleSecret, "the error message contains a credential")
	}
	return len(f.violations) == initialCount
}

// checkLedger reports whether the ledger has no more writes than the calls so far were allowed to add.
func (f *fixture) checkLedger() bool {
	ledger := f.provider.GetLedger(0).Writes
	for _, w := range ledger {
		op, _ := f.Document.FindOperation(w.Operation)
		for _, isSameWrite := range []func(fake.Write) bool{
			func(other fake.Write) bool { return other.Operation == w.Operation },
			func(other fake.Write) bool { return other.Digest == w.Digest },
		} {
			allowed := max(len(filterWrites(op, f.baseline.writes, isSameWrite)), 1)
			if !f.repeatable[w.Operation] {
				allowed *= len(f.calls)
			}
			if applied := filterWrites(op, ledger, isSameWrite); len(applied) > allowed {
				f.addDuplicateViolation(applied, allowed)
				return false
			}
		}
	}
	return true
}

// filterWrites returns the writes that satisfy match. Naturally idempotent writes to
// the same path count as one.
func filterWrites(op *model.Operation, writes []fake.Write, match func(fake.Write) bool) (found []fake.Write) {
	for _, w := range writes {
		overwrites := op.Class == model.Keyed && op.Key == nil && slices.ContainsFunc(found, func(other fake.Write) bool { return other.Path == w.Path })
		if match(w) && !overwrites {
			found = append(found, w)
		}
	}
	return found
}

func (f *fixture) addDuplicateViolation(applied []fake.Write, allowed int) {
	last := applied[len(applied)-1]
	description := fmt.Sprintf("%s was applied %d times, expected %d", last.Operation, len(applied), allowed)
	switch {
	case f.calls[len(f.calls)-1].isAfterRestart:
		f.addViolation(ruleRestart, "%s: the caller repeated its command on a new adapter, and the provider could not detect the duplicate", description)
	case len(f.calls) > 1:
		f.addViolation(ruleStableKey, "%s: the caller repeated its command, and the provider could not detect the duplicate", description)
	default:
		f.addViolation(ruleOnce, "%s: one call sent it again, and the provider could not detect the duplicate", description)
	}
}
