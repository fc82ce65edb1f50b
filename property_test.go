package outguard_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

const (
	modelAttempts = 3
	modelSlots    = 2
	modelLifetime = 24 * time.Hour
)

// TestRandomPrograms runs randomly nested verbs against the model's provider. For
// a longer search, pass -rapid.seed=0 -rapid.checks=100000.
func TestRandomPrograms(t *testing.T) {
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"}
	flag.Visit(func(f *flag.Flag) { delete(defaults, f.Name) })
	for name, value := range defaults {
		f := flag.Lookup(name)
		t.Cleanup(func() { _ = f.Value.Set(f.DefValue) })
		if err := f.Value.Set(value); err != nil {
			t.Fatal(err)
		}
	}
	program := rapid.Custom(func(t *rapid.T) *modelCall { return drawModelCall(t, 2) })
	rapid.Check(t, func(t *rapid.T) {
		programs := rapid.SliceOfN(program, 1, 4).Draw(t, "programs")
		rapid.SyncTest(t, func(t *rapid.T) {
			m := newModelFixture(t)
			for _, c := range programs {
				m.runProgram(c)
			}
			m.provider.serving.Wait()
			for req, action := range m.actions {
				m.failIf(action.appliedCount > 1, "%+v was applied %d times", *req, action.appliedCount)
			}
			for _, r := range m.runs {
				m.checkResult(r)
			}
			m.checkSlots()
		})
	})
}

type modelFixture struct {
	t         *rapid.T
	provider  modelProvider
	systems   [2]*outguard.System
	actions   map[*modelRequest]*modelAction
	runs      []*modelRun
	sendCount int
	cancel    context.CancelFunc // of the outermost call
}

func newModelFixture(t *rapid.T) *modelFixture {
	m := &modelFixture{t: t, actions: map[*modelRequest]*modelAction{}}
	for i, name := range []string{"first", "second"} {
		sys, err := outguard.NewSystem(name, outguard.Config{Defaults: outguard.Settings{
			Dial:        m.provider.dialConn,
			Timeout:     outguard.TimeoutSettings{Attempt: modelTimeout},
			Retry:       outguard.RetrySettings{Attempts: modelAttempts, Throttled: new(i == 1)},
			Breaker:     outguard.BreakerSettings{Window: 2, MinCalls: 2, Probes: 1, OpenFor: 5 * time.Second},
			Bulkhead:    outguard.BulkheadSettings{MaxConcurrent: modelSlots},
			Idempotency: outguard.Idempotency{Header: modelKeyHeader, Methods: []string{http.MethodPost}, Lifetime: modelLifetime},
		}})
		if err != nil {
			t.Fatal(err)
		}
		m.systems[i] = sys
	}
	return m
}

func (m *modelFixture) runProgram(c *modelCall) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	m.cancel = cancel
	defer func() {
		if p := recover(); p != nil && p != any(errModelPanic) {
			panic(p)
		}
	}()
	_ = m.runCall(ctx, c, nil) // the modelRun records the error
}

func (m *modelFixture) failIf(violated bool, format string, args ...any) {
	m.t.Helper()
	if violated {
		m.t.Errorf(format, args...)
	}
}

func (m *modelFixture) checkAttempt(r *modelRun) {
	m.failIf(r.attempts > modelAttempts || r.attempts > 1 && r.Verb == "Once", "%s ran its function %d times", r.Verb, r.attempts)
	m.failIf(r.acknowledged, "%s ran its function again after a write succeeded", r.Verb)
}

func (m *modelFixture) checkFallback(ctx context.Context, r *modelRun, cause error) {
	outcome := fault.OutcomeOf(cause)
	m.failIf(r.cause != nil, "the fallback ran twice")
	m.failIf(fault.KindOf(cause) != fault.Integration, "the fallback ran for a %v error: %v", fault.KindOf(cause), cause)
	m.failIf(outcome == fault.Applied || r.acknowledged, "the fallback ran after a write was applied: %v", cause)
	m.failIf(r.Verb == "Once" && outcome != fault.NotApplied, "the fallback of Once ran in doubt: %v", cause)
	m.failIf(errors.Is(ctx.Err(), context.Canceled), "the fallback ran after a cancellation: %v", cause)
}

// checkWrite checks a write that has just reached the provider against each enclosing verb.
func (m *modelFixture) checkWrite(send *modelSend) {
	m.provider.mu.Lock()
	defer m.provider.mu.Unlock()
	if !send.arrived {
		return
	}
	req := send.request
	keyed := req.Class == modelKeyedWrite && send.run.Verb == "Keyed"
	m.failIf(send.run.resumed == modelExpired, "a write was resumed after its key's lifetime")
	m.failIf(send.run.resumed != "" && !keyed, "a write without a caller-supplied key was resumed")
	for r, inFallback := send.run, false; r != nil; r, inFallback = r.outer, r.inFallback {
		m.failIf(r.Verb == "Read", "a write was sent inside Read")
		m.failIf(r.writeInDoubt != nil && r.writeInDoubt != req, "a write was sent while another was in doubt")
		switch {
		case r.Verb != "Keyed":
		case inFallback:
			m.failIf(!r.fresh, "a keyed call's fallback wrote without Fresh")
			m.failIf(fault.OutcomeOf(r.cause) != fault.NotApplied, "a keyed call's fallback wrote after %v", r.cause)
		default:
			m.failIf(!keyed, "a write with no key was sent inside Keyed")
			m.failIf(slices.ContainsFunc(r.sends, func(s *modelSend) bool {
				return s != send && s.arrived && (s.request != req || req.Body == "changing")
			}), "Keyed sent two different writes")
		}
	}
}

// checkResult compares the result that a caller received with the provider's final ledger.
func (m *modelFixture) checkResult(r *modelRun) {
	if r.cause != nil {
		m.checkOutcome(r, r.cause, r.sends[:r.sentBefore])
	}
	if finalErr, returnedKind := cmp.Or(r.cause, r.err), fault.KindOf(r.lastErr); !r.panicked && fault.OutcomeOf(finalErr) == fault.NotApplied {
		m.failIf((returnedKind == fault.Domain || returnedKind == fault.Validation) && fault.KindOf(finalErr) != returnedKind, "a %v error became %v: %v", returnedKind, fault.KindOf(finalErr), finalErr)
	}
	if r.panicked {
		return
	}
	if r.err == nil {
		m.failIf(r.cause != nil && !r.sawFallback, "a fallback's result was not reported as a fallback")
		return
	}
	m.checkOutcome(r, r.err, r.sends)
	unavailable := fault.KindOf(r.err) == fault.Integration && fault.OutcomeOf(r.err) == fault.NotApplied
	m.failIf(unavailable && !r.cancelled && r.Fallback != nil && r.cause == nil, "the fallback did not run for %v", r.err)
}

func (m *modelFixture) checkOutcome(r *modelRun, err error, sends []*modelSend) {
	hasSend := func(predicate func(*modelSend) bool) bool { return slices.ContainsFunc(sends, predicate) }
	kind, outcome := fault.KindOf(err), fault.OutcomeOf(err)
	switch outcome {
	case fault.NotApplied:
		m.failIf(hasSend(func(s *modelSend) bool { return s.applied }), "%s reported NotApplied for an applied write: %v", r.Verb, err)
		m.failIf(hasSend(func(s *modelSend) bool { return s.inDoubt }), "%s reported NotApplied for a write in doubt: %v", r.Verb, err)
		m.failIf(r.resumed != "" && r.Verb != "Read", "a resumed %s reported NotApplied for a write in doubt: %v", r.Verb, err)
	case fault.Applied:
		m.failIf(!r.ignoredNestedError && !hasSend(func(s *modelSend) bool { return s.action.appliedCount > 0 }), "%s reported Applied, but no write was applied: %v", r.Verb, err)
	default:
		m.failIf(r.resumed == "" && !r.hasResumedCall() && !hasSend(func(s *modelSend) bool { return s.action.inDoubt }),
			"%s reported Unknown, but no write was in doubt: %v", r.Verb, err)
	}
	if outcome != fault.NotApplied {
		m.failIf(kind == fault.Domain || kind == fault.Validation, "a %v error is %v: %v", kind, outcome, err)
		m.failIf(errors.Is(err, errModelDomain) || errors.Is(err, errModelInvalid) || errors.Is(err, errModelDeclined),
			"a rejection can be unwrapped from an error that is %v: %v", outcome, err)
	}
	m.failIf(kind == fault.Unexpected && !errors.Is(err, fault.ErrMisuse) && !errors.Is(err, errModelBug), "the error has no kind: %v", err)
	m.failIf(kind == fault.Technical && !errors.Is(err, errModelTechnical), "the error is Technical without a Technical cause: %v", err)
}

// hasResumedCall reports whether c, or any call nested in it, starts in doubt.
func (c *modelCall) hasResumedCall() bool {
	steps := c.Body.Steps
	if c.Fallback != nil {
		steps = slices.Concat(steps, c.Fallback.Steps)
	}
	return c.Resumed != "" || slices.ContainsFunc(steps, func(s modelStep) bool { return s.Call != nil && s.Call.hasResumedCall() })
}

// checkSlots checks for leaks: it acquires the breaker's only probe permit, and then
// every bulkhead slot concurrently.
func (m *modelFixture) checkSlots() {
	time.Sleep(time.Minute)
	for _, sys := range m.systems {
		occupySlot := func() {
			_, err := outguard.Read(context.Background(), sys, func(outguard.ReadContext) (bool, error) {
				time.Sleep(time.Second)
				return true, nil
			})
			m.failIf(err != nil, "a slot was not released: %v", err)
		}
		occupySlot()
		time.Sleep(time.Minute) // that sample may have opened the breaker
		occupySlot()
		var wg sync.WaitGroup
		for range modelSlots {
			wg.Go(occupySlot)
		}
		wg.Wait()
	}
}
