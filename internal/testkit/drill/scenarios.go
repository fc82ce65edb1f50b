package drill

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// runContextScenarios ends the caller's context, by deadline and by cancellation, while target hangs.
func (m *method) runContextScenarios(t T, target step) {
	m.runScenario(t, "deadline", nil, func(f *fixture) {
		f.injectRules(target.buildHangRule())
		ctx, cancel := context.WithTimeout(context.Background(), hangTimeout)
		defer cancel()
		f.checkAndRepeat(f.callMethod(ctx), target.buildHangRule(), target)
	})
	m.runScenario(t, "cancellation", nil, func(f *fixture) {
		call := f.callAndCancel(context.Background(), target)
		if f.checkAndRepeat(call, target.buildHangRule(), target); len(f.violations) == 0 && call.err != nil && !errors.Is(call.err, context.Canceled) {
			f.addViolation(ruleContext, "the caller cancelled, but the error is not context.Canceled")
		}
	})
}

func (s step) buildHangRule() fake.Rule {
	return fake.Rule{Fault: fake.Hang, Operation: s.operation, After: s.operationIndex}
}

func (f *fixture) callAndCancel(ctx context.Context, target step) *callRecord {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f.onFault.Store(new(func() { cancel() }))
	defer f.onFault.Store(nil)
	f.injectRules(target.buildHangRule())
	return f.callMethod(ctx)
}

// runRestartScenarios repeats the command on a new adapter: after a success, and after each keyed write was left in doubt.
func (m *method) runRestartScenarios(t T) {
	runRestart := func(name string, rules []fake.Rule) {
		m.runScenario(t, name, nil, func(f *fixture) {
			f.injectRules(rules...)
			first := f.callMethod(context.Background())
			f.provider.ClearFaults()
			if f.restartAdapter(); len(f.violations) == 0 {
				f.checkRepeatedCall(first, f.callMethod(context.Background()))
			}
		})
	}
	runRestart("after a success", nil)
	for _, target := range m.steps {
		if target.triggerRule == nil && m.repeatable[target.operation] {
			runRestart(target.name+" response lost", target.buildRules(fake.Rule{Fault: fake.ResetAfter}))
		}
	}
}

func configureBreaker(settings *outguard.Settings) {
	settings.Breaker = outguard.BreakerSettings{Window: 3, MinCalls: 3, OpenFor: 30 * time.Millisecond}
}

// checkBreaker calls during an outage until the breaker rejects a call, and then checks that calls succeed after the outage.
func (m *method) checkBreaker(f *fixture) {
	const maxCalls = 30
	f.injectRules(fake.Rule{Fault: fake.Outage})
	for {
		call := f.callMethod(context.Background())
		if f.checkFirstCall(call, fake.Rule{Fault: fake.Outage}, m.steps[0]); len(f.violations) > 0 {
			return
		}
		if len(call.sent) == 0 {
			// An adapter may store that an unkeyed write is in doubt, and never send that command again.
			if len(m.baseline.writes) > 0 && len(m.repeatable) == 0 && call.err != nil && fault.OutcomeOf(call.err) == fault.Unknown && !errors.Is(call.err, fault.ErrBreakerOpen) {
				return
			}
			break
		}
		if len(f.calls) == maxCalls {
			f.addViolation(ruleBreaker, "%d consecutive calls failed, and each still reached the provider", maxCalls)
			return
		}
	}
	f.provider.ClearFaults()
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		timedOut := time.Since(start) > m.GracePeriod
		if call := f.callMethod(context.Background()); f.isUnmarkedSuccess(call) {
			return
		}
		if timedOut {
			f.addViolation(ruleBreaker, "calls still failed %v after the outage ended", m.GracePeriod)
			return
		}
	}
}

const delayedRetryScenario = "retry in the next second"

// runDelayedRetries delays the response to each write and then drops it. The delay ends in
// a later wall-clock second, so that a timestamp in a retry differs, and is long enough for
// an adapter to send a hedged request. All methods share one wait.
func runDelayedRetries(t T, methods []*method) {
	var resumes []func()
	for _, m := range methods {
		m.ensureSteps(t)
		for _, target := range m.steps {
			if target.triggerRule == nil && target.isWrite() {
				resumes = append(resumes, m.startPausedCall(t, target))
			}
		}
	}
	if len(resumes) > 0 {
		const minDelay = 600 * time.Millisecond
		time.Sleep(max(time.Until(time.Now().Truncate(time.Second).Add(time.Second)), minDelay))
	}
	for _, resume := range resumes {
		resume()
	}
}

// startPausedCall starts a call, and returns just before the response to target is dropped.
func (m *method) startPausedCall(t T, target step) (resume func()) {
	f, err := m.newFixture(nil)
	if err != nil {
		return func() { t.ReportFailure(err.Error()) }
	}
	paused, release, done := make(chan struct{}), make(chan struct{}), make(chan *callRecord, 1)
	signalPaused := sync.OnceFunc(func() { close(paused) })
	f.onFault.Store(new(func() { signalPaused(); <-release }))
	injected := fake.Rule{Fault: fake.ResetAfter, Times: 1}
	f.injectRules(target.buildRules(injected)...)
	go func() {
		defer signalPaused()
		done <- f.callMethod(context.Background())
	}()
	<-paused
	return func() {
		defer f.closeProvider()
		close(release)
		f.checkAndRepeat(<-done, injected, target)
		t.RunSubtest(m.name, func(t T) { f.reportViolations(t, delayedRetryScenario) })
	}
}
