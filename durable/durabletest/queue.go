package durabletest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/sqlite"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
)

// writeRules are the faults that last until the first attempt has ended. Each leads to another path in the queue.
var writeRules = []guardtest.Rule{
	{Fault: guardtest.Refuse}, {Fault: guardtest.ResetBefore}, {Fault: guardtest.Unauthorized}, {Fault: guardtest.Reject},
	{Fault: guardtest.ResetAfter}, {Fault: guardtest.StillRunning}, {Fault: guardtest.Malformed},
	{Fault: guardtest.HTMLPage, Status: http.StatusRequestTimeout}, {Fault: guardtest.HTMLPage, Status: http.StatusServiceUnavailable},
}

// queueScenario is one write. All scenarios share a queue, so that they also share the wait before ErrNotApplied is accepted.
type queueScenario[C, R any] struct {
	*fixture[C, R]
	name        string
	isRestarted atomic.Bool
	err         error // of the latest Submit
}

func (s *queueScenario[C, R]) getRoute(index int) durable.Route[C, R] {
	if s.isRestarted.Load() {
		return s.restarted[index]
	}
	return s.routes[index]
}

type scenarioCommand[C any] struct {
	ScenarioIndex int
	Command       C
}

func (d *operationDrill[C, R]) drillQueue(t *testing.T) {
	scenarios := d.listQueueScenarios(t)
	cfg := durable.Config{Timeout: time.Second, Wait: 20 * time.Millisecond, MaxWait: 100 * time.Millisecond}
	queue, err := durable.Open(t.Context(), sqlite.File(filepath.Join(t.TempDir(), "writes.db")), cfg)
	if err != nil {
		t.Fatalf("durabletest: %v", err)
	}
	operation := durable.Define(queue, buildScenarioSpec(scenarios))
	// submitCommands submits each write that is not resolved, as a caller would, and returns how many still are not.
	submitCommands := func() (openCount int) {
		for i, s := range scenarios {
			if !s.isRestarted.Load() || isOpen(s.err) {
				if _, s.err = operation.Submit(t.Context(), s.name, scenarioCommand[C]{i, d.command}); isOpen(s.err) {
					openCount++
				}
			}
		}
		return openCount
	}
	submitCommands()
	for _, s := range scenarios {
		s.isRestarted.Store(true)
		for _, p := range s.providers {
			p.Heal()
		}
	}
	var runErr error
	var worker sync.WaitGroup
	worker.Go(func() { runErr = queue.Run(t.Context()) })
	const maxWait = time.Minute
	for start := time.Now(); submitCommands() > 0 && time.Since(start) < maxWait; {
		time.Sleep(200 * time.Millisecond)
	}
	err = queue.Close()
	if worker.Wait(); err != nil || runErr != nil {
		t.Errorf("durabletest: %v", errors.Join(err, runErr))
	}
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { d.checkQueueScenario(t, s) })
	}
}

// listQueueScenarios returns a scenario for each fault on each route. In each, the earlier routes refuse connections.
func (d *operationDrill[C, R]) listQueueScenarios(t *testing.T) (scenarios []*queueScenario[C, R]) {
	for i, route := range d.routes {
		for _, rule := range writeRules {
			s := &queueScenario[C, R]{fixture: d.newFixture(t), name: route.name + " " + formatRule(rule)}
			for _, earlier := range d.routes[:i] {
				s.providers[earlier.providerIndex].Inject(guardtest.Rule{Fault: guardtest.Refuse})
			}
			if rule.Fault != guardtest.Refuse {
				rule.Operation = route.getLastOperation()
			}
			s.providers[route.providerIndex].Inject(rule)
			scenarios = append(scenarios, s)
		}
	}
	return scenarios
}

// buildScenarioSpec returns an operation whose routes call those of the command's scenario.
func buildScenarioSpec[C, R any](scenarios []*queueScenario[C, R]) durable.Spec[scenarioCommand[C], R] {
	spec := durable.Spec[scenarioCommand[C], R]{Name: "drill"}
	for i, route := range scenarios[0].routes {
		dispatcher := durable.Route[scenarioCommand[C], R]{Name: route.Name}
		dispatcher.Method = func(ctx context.Context, cmd scenarioCommand[C]) (R, error) {
			return scenarios[cmd.ScenarioIndex].getRoute(i).Method(ctx, cmd.Command)
		}
		if route.LookUp != nil {
			dispatcher.LookUp = func(ctx context.Context, cmd scenarioCommand[C]) (R, error) {
				return scenarios[cmd.ScenarioIndex].getRoute(i).LookUp(ctx, cmd.Command)
			}
		}
		spec.Routes = append(spec.Routes, dispatcher)
	}
	return spec
}

// isOpen reports whether err, from Submit, means that the queue may still resolve the write.
func isOpen(err error) bool {
	if pending, isPending := errors.AsType[*durable.Pending](err); isPending {
		return !pending.NeedsPerson
	}
	return err != nil && fault.KindOf(err) == fault.Technical
}

func (d *operationDrill[C, R]) checkQueueScenario(t *testing.T, s *queueScenario[C, R]) {
	indexes := s.listWritingProviders()
	isDuplicated := len(indexes) > 1 || len(indexes) == 1 && !slices.ContainsFunc(d.routes, func(route routeInfo) bool {
		return route.providerIndex == indexes[0] && len(s.providers[indexes[0]].Ledger()) <= len(route.writes)
	})
	_, isPending := errors.AsType[*durable.Pending](s.err)
	switch {
	case isDuplicated:
		s.reportFailure(t, "the write was applied twice", "derive the key from the command alone, and leave retries and failover to the queue")
	case errors.Is(s.err, fault.ErrMisuse):
		s.reportFailure(t, fmt.Sprint("the queue rejected the operation: ", s.err), "follow the error message")
	case s.err == nil && len(indexes) == 0:
		s.reportFailure(t, "the write was resolved as applied, but every ledger is empty", "make LookUp compare its result with the command's own key or reference")
	case s.err != nil && fault.OutcomeOf(s.err) == fault.NotApplied && len(indexes) > 0:
		s.reportFailure(t, fmt.Sprint("the write was resolved as not applied, but a ledger contains it: ", s.err), "return ErrNotApplied or fault.Refused only for the provider's explicit response")
	case isOpen(s.err):
		s.reportFailure(t, fmt.Sprint("the write was still open one minute after the fault ended: ", s.err), "make Method and LookUp return within a second when the provider is healthy")
	case isPending:
		t.Log("this fault leaves the write to manual resolution")
	}
}
