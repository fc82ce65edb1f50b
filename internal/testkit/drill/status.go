package drill

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

const statusClientClosed = 499

// maxFaultCount is more requests than any retry policy sends, and few enough that a poll still ends.
const maxFaultCount = 20

var (
	// gatewayStatuses can be sent in place of the provider's response, after it has applied a write.
	gatewayStatuses = []int{http.StatusRequestTimeout, statusClientClosed, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	// writeStatuses are sent by most providers, whether or not their documents declare them.
	writeStatuses = []int{http.StatusPaymentRequired, http.StatusForbidden, http.StatusConflict, http.StatusUnprocessableEntity}
	// integrationStatuses are the 4xx statuses that are not the provider's decision on a request's content.
	integrationStatuses = []int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired,
		http.StatusFailedDependency, http.StatusTooEarly, http.StatusTooManyRequests,
	}
	// faultStatuses each have a fault of their own.
	faultStatuses = []int{
		http.StatusTemporaryRedirect, http.StatusBadRequest, http.StatusUnauthorized,
		http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway,
	}

	keyInUsePattern    = regexp.MustCompile(`(?i)idempoten|\bkey\b|in progress|concurrent|still`)
	alreadyDonePattern = regexp.MustCompile(`(?i)already|exists`)
	undoPattern        = regexp.MustCompile(`(?i)cancel|void|revers|release|expire|reject|declin|deny|refuse|fail|delet|remov|revok|stop|abort`)
)

// IsUndoOperation reports whether the name of operation says that it cancels or refunds an earlier write.
func IsUndoOperation(operation string) bool {
	return undoPattern.MatchString(operation) || strings.Contains(strings.ToLower(operation), "refund")
}

// runStatusScenarios ends the call on each status that the document declares for target, or that a gateway can send.
func (m *method) runStatusScenarios(t T, target step) {
	for _, injected := range m.listStatusRules(target) {
		name := fmt.Sprint("status ", injected.Status)
		if injected.Fault != fake.ErrorBefore && target.isWrite() {
			name += " after the write"
		}
		injected.Times = maxFaultCount
		m.runScenario(t, name, nil, func(f *fixture) {
			f.injectRules(target.buildRules(injected)...)
			f.checkAndRepeat(f.callMethod(context.Background()), injected, target)
			f.checkReplacedKey(injected, target)
		})
	}
}

// checkReplacedKey applies if the first call responded to injected by sending target with another key.
// It lets that write succeed, and checks that neither it nor a repeat of the command is a duplicate.
func (f *fixture) checkReplacedKey(injected fake.Rule, target step) {
	keys := map[string]bool{}
	for _, exchange := range f.calls[0].sent {
		if exchange.Operation == target.operation {
			keys[exchange.Key] = true
		}
	}
	if len(f.violations) > 0 || !f.repeatable[target.operation] || len(keys) <= countMatches(f.baseline.sent, matchOperation(target.operation)) {
		return
	}
	f.replaceProvider()
	f.calls, f.isRestarted, injected.Times = nil, false, 1
	f.injectRules(target.buildRules(injected)...)
	if f.callMethod(context.Background()); f.checkLedger() {
		f.callMethod(context.Background())
		f.checkLedger()
	}
}

func (m *method) listStatusRules(target step) (rules []fake.Rule) {
	if target.triggerRule != nil {
		if !target.isWrite() { // a lookup that precedes the write's completion
			rules = append(rules, fake.Rule{Fault: fake.ErrorBefore, Status: http.StatusNotFound})
		}
		// A rejection of a retry does not resolve the attempt whose response was lost.
		if m.repeatable[target.operation] && target.exchange.Key != "" && !m.Document.HasConclusiveRejections() {
			for _, status := range writeStatuses {
				if status != http.StatusConflict {
					rules = append(rules, fake.Rule{Fault: fake.ErrorBefore, Status: status})
				}
			}
		}
		if target.isPoll {
			rules = append(rules, fake.Rule{Fault: fake.ErrorBefore, Status: http.StatusInternalServerError})
		}
		return rules
	}
	statuses := append([]int{http.StatusNotFound}, gatewayStatuses...)
	if target.isWrite() {
		statuses = append(statuses, writeStatuses...)
	}
	for _, declared := range target.exchange.Op.Failures {
		if status, _ := strconv.Atoi(declared.Status); status >= 300 && status <= 599 && !slices.Contains(faultStatuses, status) {
			statuses = append(statuses, status)
		}
	}
	slices.Sort(statuses)
	for _, status := range slices.Compact(statuses) {
		injected := fake.ErrorBefore
		switch {
		case slices.Contains(gatewayStatuses, status):
			injected = fake.HTMLPage
		case status < 400, status == http.StatusFailedDependency, status > http.StatusNotImplemented:
			injected = fake.ErrorAfter
		}
		rules = append(rules, fake.Rule{Fault: injected, Status: status})
	}
	// To a keyed write, 409 may mean that an earlier request with the key is being applied.
	if declared := findFailure(target.exchange.Op, http.StatusConflict); m.repeatable[target.operation] && target.exchange.Key != "" &&
		(declared == nil || keyInUsePattern.MatchString(declared.Doc)) {
		rules = append(rules, fake.Rule{Fault: fake.HTMLPage, Status: http.StatusConflict})
	}
	return rules
}

// findFailure returns the response that op declares for exactly status, or nil.
func findFailure(op *model.Operation, status int) *model.Response {
	if i := slices.IndexFunc(op.Failures, func(r *model.Response) bool { return r.Status == strconv.Itoa(status) }); i >= 0 {
		return op.Failures[i]
	}
	return nil
}

// isUndo reports whether the purpose of op is to end or remove something.
func (m *method) isUndo(op *model.Operation) bool {
	return op.Method == http.MethodDelete || undoPattern.MatchString(op.Name+" "+m.getMethodName())
}

// allowsSuccess reports whether a correct adapter may return no error after the injected
// status, because it can mean that there is no such resource or that nothing is left to do.
func (f *fixture) allowsSuccess(call *callRecord, injected fake.Rule, target step) bool {
	op, status := target.exchange.Op, injected.Status
	declared := findFailure(op, status)
	isAbsent := status == http.StatusNotFound || status == http.StatusGone
	switch {
	case status == 0 || target.triggerRule != nil:
		return false
	case status < 400:
		return true
	case injected.Fault != fake.ErrorBefore || status >= 500 || status == http.StatusForbidden:
		return false
	case !target.isWrite():
		return isAbsent || declared != nil
	case status == http.StatusPaymentRequired:
		return false
	case f.isUndo(op) && (isAbsent || status == http.StatusConflict), call.endsWithValidRead():
		return true
	case op.Class == model.Keyed && op.Key == nil && (status == http.StatusConflict || status == http.StatusPreconditionFailed):
		return true
	}
	return declared != nil && alreadyDonePattern.MatchString(declared.Doc) && op.Key == nil
}

// isFinalRejection reports whether it is wrong to send retry, the same request as exchange, after the response to exchange.
func (f *fixture) isFinalRejection(exchange, retry fake.Exchange) bool {
	switch {
	case exchange.Fault == fake.Reject || exchange.Fault == fake.Decline:
		// A lookup may be retried, because the write may not be visible to it yet.
		return retry.Fault == exchange.Fault && slices.ContainsFunc(f.baseline.sent, matchOperation(exchange.Operation))
	case exchange.Op.Class == model.Read:
		return false
	case exchange.Fault == fake.SetState:
		_, state := exchange.GetState()
		return fake.ClassifyState(state) == fake.FailureState && (exchange.Key == "" || exchange.Key != retry.Key)
	case exchange.Fault != fake.ErrorBefore:
		return false
	}
	// The same key is safe to send again, as after a response that may mean "duplicate".
	return exchange.Status == http.StatusPaymentRequired || exchange.Status == http.StatusUnprocessableEntity && (exchange.Key == "" || exchange.Key != retry.Key)
}
