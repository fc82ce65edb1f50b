package durabletest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"testing"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/internal/testkit/drill"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// listStates returns the values of class that the responses to operation can have as their only state.
func listStates(p *guardtest.Provider, operation string, class fake.StateClass) []string {
	property := fake.UnwrapProvider(p).GetStateProperty(operation)
	if property == nil || !property.IsUnique {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(property.Values), func(state string) bool { return fake.ClassifyState(state) != class })
}

// pollDrill polls one write whose first result is pending.
type pollDrill[C, R any] struct {
	*operationDrill[C, R]
	*fixture[C, R]
	routeIndex int
	provider   *guardtest.Provider
	pending    R
}

// pollRecord is one call of PollResult.
type pollRecord[R any] struct {
	result   R
	err      error
	isFinal  bool
	requests []guardtest.Request
}

func (r pollRecord[R]) isNotApplied() bool { return errors.Is(r.err, durable.ErrNotApplied) }

// drillPoll checks IsFinal on a pending result of the route, and then its PollResult.
func (d *operationDrill[C, R]) drillPoll(t *testing.T, routeIndex int) {
	info := d.routes[routeIndex]
	p := &pollDrill[C, R]{operationDrill: d, fixture: d.newFixture(t), routeIndex: routeIndex}
	p.provider = p.providers[info.providerIndex]
	route := p.fixture.routes[routeIndex]
	states := listStates(p.provider, info.getLastOperation(), fake.PendingState)
	if len(states) == 0 {
		t.Skipf("%s has no conventional pending state", info.getLastOperation())
	}
	for _, state := range states {
		p.provider.Reset()
		p.provider.Inject(guardtest.Rule{Fault: guardtest.SetState, State: state, Operation: info.getLastOperation()})
		ctx, cancel := context.WithTimeout(t.Context(), readTimeout)
		result, err := p.restartRoute(t).Method(ctx, d.command)
		cancel()
		if requests := p.provider.Requests(); err != nil || len(requests) == 0 || requests[len(requests)-1].Fault != guardtest.SetState {
			t.Skipf("Method does not return the state %q as its result", state)
		}
		if p.pending = result; !p.spec.IsFinal(result) {
			continue
		}
		if route.PollResult == nil && drill.ClassifyResult(result) != fake.PendingState {
			return
		}
		p.reportFailure(t, fmt.Sprintf("IsFinal accepts %+v, the result for the state %q", result, state), "return false from IsFinal for every result that can still change")
		return
	}
	if route.PollResult != nil {
		p.checkPolls(t)
	}
}

func (p *pollDrill[C, R]) restartRoute(t *testing.T) durable.Route[C, R] {
	routes, err := p.buildRoutes(p.providers)
	if err != nil {
		t.Fatalf("durabletest: cannot build the operation: %v", err)
	}
	return routes[p.routeIndex]
}

// pollResult calls PollResult on a new adapter, with latest as the queue stores it, while rules are the only faults.
func (p *pollDrill[C, R]) pollResult(t *testing.T, latest R, rules ...guardtest.Rule) (record pollRecord[R]) {
	var stored R
	data, err := json.Marshal(latest)
	if err = errors.Join(err, json.Unmarshal(data, &stored)); err != nil {
		t.Fatalf("durabletest: the result cannot be stored as JSON: %v", err)
	}
	route, requestCount := p.restartRoute(t), len(p.provider.Requests())
	p.provider.Heal()
	p.provider.Inject(rules...)
	ctx, cancel := context.WithTimeout(t.Context(), getTimeout(rules...))
	defer cancel()
	record.err = drill.RunWithNetworkGuard(ctx, func(ctx context.Context) (err error) {
		record.result, err = route.PollResult(ctx, stored)
		return err
	})
	record.isFinal, record.requests = record.err == nil && p.spec.IsFinal(record.result), p.provider.Requests()[requestCount:]
	return record
}

func (p *pollDrill[C, R]) checkPolls(t *testing.T) {
	healthy := p.pollResult(t, p.pending)
	switch {
	case slices.ContainsFunc(healthy.requests, func(r guardtest.Request) bool { return r.Applied || r.Repeated }):
		healthy.err = errors.New("it sent a write")
	case healthy.err == nil && len(healthy.requests) == 0:
		healthy.err = errors.New("it sent no request to the provider that Method wrote to")
	}
	if healthy.err != nil {
		p.reportFailure(t, fmt.Sprint("PollResult did not read the pending write on a new adapter: ", healthy.err),
			"read from the route's own provider, by an exported field of the latest result")
		return
	}
	for _, rule := range append(slices.Clone(failureRules), guardtest.Rule{Fault: guardtest.ErrorBefore, Status: http.StatusNotFound}) {
		if record := p.pollResult(t, p.pending, rule); record.isFinal || record.isNotApplied() {
			p.reportFailure(t, fmt.Sprintf("PollResult resolved the write with (%+v, %v), but its read had the fault %s", record.result, record.err, formatRule(rule)),
				"return the read's error unchanged, so that polling continues")
			return
		}
	}
	if description := p.findMisreadState(t, healthy.requests[len(healthy.requests)-1]); description != "" {
		p.reportFailure(t, description, "map each state explicitly: a final result for a success, a final result or ErrNotApplied for a decline, "+
			"the whole pending result for a pending state, and an error for any other value")
	}
}

// findMisreadState responds to read with each conventional state, and describes one that PollResult and IsFinal misread, or returns "".
func (p *pollDrill[C, R]) findMisreadState(t *testing.T, read guardtest.Request) string {
	pollState := func(latest R, state string) (record pollRecord[R], class fake.StateClass, description string) {
		record = p.pollResult(t, latest, guardtest.Rule{Fault: guardtest.SetState, State: state, Operation: read.Operation})
		return record, drill.ClassifyResult(record.result), fmt.Sprintf("for the state %q, PollResult returned (%+v, %v)", state, record.result, record.err)
	}
	for _, state := range listStates(p.provider, read.Operation, fake.PendingState) {
		record, _, description := pollState(p.pending, state)
		if record.isFinal || record.isNotApplied() {
			return description + ", which resolves the write"
		}
		if record.err != nil {
			continue
		}
		next, _, _ := pollState(record.result, state)
		if !slices.ContainsFunc(next.requests, func(r guardtest.Request) bool { return r.Path == read.Path }) {
			return description + ", with which the next poll does not read " + read.Path
		}
	}
	var successes []R
	for _, class := range []fake.StateClass{fake.SuccessState, fake.FailureState} {
		isResolved, description := false, ""
		for _, state := range listStates(p.provider, read.Operation, class) {
			record, resultClass, text := pollState(p.pending, state)
			isSuccess := resultClass == fake.SuccessState || slices.ContainsFunc(successes, func(success R) bool { return reflect.DeepEqual(success, record.result) })
			switch {
			case class == fake.SuccessState && (record.isNotApplied() || record.isFinal && resultClass == fake.FailureState):
				return text + ", which is a decline"
			case class == fake.SuccessState && record.isFinal:
				successes = append(successes, record.result)
			case record.isFinal && isSuccess:
				return text + ", which is a success"
			}
			isResolved, description = isResolved || record.isFinal || record.isNotApplied(), text
		}
		if description != "" && !isResolved {
			return description + ", so polling never ends"
		}
	}
	if property := fake.UnwrapProvider(p.provider).GetStateProperty(read.Operation); property != nil && property.IsUnique && !property.IsBoolean() {
		record, class, description := pollState(p.pending, fake.UnlistedState)
		if record.isNotApplied() || record.isFinal && (class == fake.SuccessState || class == fake.FailureState) {
			return description + ", but the document does not list that state"
		}
	}
	return ""
}
