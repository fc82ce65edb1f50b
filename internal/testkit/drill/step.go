package drill

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// step is one request of a call.
type step struct {
	name              string
	operation         string
	operationIndex    int           // the number of earlier requests to the same operation
	requestIndex      int           // the number of earlier requests to any operation
	triggerRule       *fake.Rule    // the fault that causes the adapter to send this request, if any
	isPoll            bool          // triggerRule is a valid response that has no final result
	exchange          fake.Exchange // as recorded with no fault of its own
	hasHandler        bool          // the test has set the operation's response
	hasDeclineHandler bool          // the test has set a decline handler for the operation
}

func (s step) isWrite() bool { return isWrite(s.exchange) }

// readsParent reports whether s reads the item that one of the call's writes is an action on.
func (s step) readsParent(call *callRecord) bool {
	return slices.ContainsFunc(call.writes, func(write fake.Write) bool {
		return strings.HasPrefix(write.Path+"/", s.exchange.Path+"/") && len(s.exchange.PathValues) > 0 && strings.HasSuffix(s.exchange.Op.Path, "}")
	})
}

// needsScenario reports whether fault applies to s, and is not equivalent to another scenario. If times is 0, it has no limit.
func (s step) needsScenario(fault fake.Fault, times int) bool {
	if s.isPoll { // a poll may sleep, and may not end during an unlimited fault, so it only has status and state scenarios
		return false
	}
	switch fault {
	case fake.Decline:
		return s.hasDeclineHandler
	case fake.StillRunning:
		return s.exchange.Key != "" || s.isWrite() && times == 1
	case fake.Outage:
		return times == 0
	case fake.MinimalBody:
		return times == 1
	case fake.Accepted:
		return times == 1 && s.isWrite() && s.exchange.Status != http.StatusAccepted &&
			slices.ContainsFunc(s.exchange.Op.Successes, func(r *model.Response) bool { return r.Status == "202" })
	}
	return true
}

// listPendingRules returns a rule for each kind of response with which the write s can succeed without a final result.
func (s step) listPendingRules() (rules []fake.Rule) {
	if property, _ := s.exchange.GetState(); property != nil {
		for _, class := range []fake.StateClass{fake.PendingState, fake.IncompleteState} {
			if i := slices.IndexFunc(property.Values, func(state string) bool { return fake.ClassifyState(state) == class }); i >= 0 {
				rules = append(rules, fake.Rule{Fault: fake.SetState, State: property.Values[i], Times: 1})
			}
		}
	}
	if s.needsScenario(fake.Accepted, 1) {
		rules = append(rules, fake.Rule{Fault: fake.Accepted, Times: 1})
	}
	return rules
}

// buildRules returns the rules that inject rule, starting at s.
func (s step) buildRules(rule fake.Rule) []fake.Rule {
	rule.Operation, rule.After = s.operation, s.operationIndex
	switch rule.Fault {
	case fake.Refuse:
		rule.Operation, rule.After = "", s.requestIndex
	case fake.Hang:
		rule.Delay = 20 * hangTimeout // a call may have raised its own timeout
	case fake.SlowBody:
		rule.Delay = 8 * time.Millisecond
	}
	if s.triggerRule != nil {
		return []fake.Rule{*s.triggerRule, rule}
	}
	return []fake.Rule{rule}
}

func (f *fixture) newStep(sent []fake.Exchange, i int) step {
	exchange := sent[i]
	target := step{
		name: exchange.Operation, operation: exchange.Operation, requestIndex: i, exchange: exchange,
		hasHandler:        f.provider.GetHandler(exchange.Op, fake.OnRequest) != nil,
		hasDeclineHandler: f.provider.GetHandler(exchange.Op, fake.OnDecline) != nil,
	}
	if target.operationIndex = countMatches(sent[:i], matchOperation(exchange.Operation)); target.operationIndex > 0 {
		target.name += fmt.Sprint(" ", target.operationIndex+1)
	}
	return target
}

func matchOperation(operation string) func(fake.Exchange) bool {
	return func(exchange fake.Exchange) bool { return exchange.Operation == operation }
}

func countMatches[T any](items []T, match func(T) bool) (count int) {
	for _, item := range items {
		if match(item) {
			count++
		}
	}
	return count
}

func isRead(exchange fake.Exchange) bool  { return exchange.Op.Class == model.Read }
func isWrite(exchange fake.Exchange) bool { return !isRead(exchange) }
