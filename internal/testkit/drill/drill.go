// Package drill injects every fault into every request that an adapter sends, and
// checks the adapter's results against the fake provider's ledger.
package drill

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// T is the subset of a test that the drill uses.
type T interface {
	RunSubtest(name string, run func(T))
	ReportFailure(report string)
	LogMessage(text string)
}

// Adapter is one instance of the adapter under test.
type Adapter struct {
	Port any
	// Call runs the call named callName, with the same command each time.
	Call func(ctx context.Context, callName string) (result any, err error)
}

// Drill specifies the adapter under test and the calls to run on it.
type Drill struct {
	Document *fake.Document
	Options  fake.Options
	// Connect returns a function that builds an adapter for the provider. Calling that again simulates a restart.
	Connect   func(*fake.Provider, *fake.Dialer, outguard.Settings) (buildAdapter func() (Adapter, error))
	CallNames []string
	// SkippedScenarios are the paths of subtests that are not run, such as "Pay/createCharge/status 409".
	SkippedScenarios []string
	// IsMarked reports whether result tells the caller that the work is not complete.
	IsMarked func(result any) bool
	// GracePeriod is how long the drill waits for an event that should be immediate.
	GracePeriod time.Duration
	// TestName selects the drill's test in a child process.
	TestName string
	// RunWithFakeClock calls run in a synctest bubble. Only a child process uses it.
	RunWithFakeClock func(run func())

	deniedAddresses []string
}

// Run runs a subtest for each call, and within it one for each scenario.
func (d *Drill) Run(t T) {
	defer installProcessGuards()()
	d.deniedAddresses = listDeniedAddresses(d.Document)
	t = filteredT{t, d.SkippedScenarios, ""}
	var methods []*method
	for _, name := range slices.Sorted(slices.Values(d.CallNames)) {
		m := &method{Drill: d, name: name, firstScenarios: map[*rule]string{}}
		m.getCommand = sync.OnceValue(m.buildCommand)
		methods = append(methods, m)
	}
	if isChildProcess() {
		d.runAsChild(t, methods)
		return
	}
	for _, m := range methods {
		t.RunSubtest(m.name, func(t T) {
			if m.ensureSteps(t) {
				m.runScenarios(t)
			}
		})
	}
	t.RunSubtest(delayedRetryScenario, func(t T) { runDelayedRetries(t, methods) })
	t.RunSubtest(processScenario, func(t T) { d.runProcessScenario(t, methods) })
}

// filteredT is a T that omits the subtests at skippedPaths. An underscore there matches a space, as in the output of go test.
type filteredT struct {
	T
	skippedPaths []string
	prefix       string
}

func (t filteredT) RunSubtest(name string, run func(T)) {
	path := t.prefix + strings.ReplaceAll(name, " ", "_")
	if !slices.ContainsFunc(t.skippedPaths, func(skipped string) bool { return strings.ReplaceAll(skipped, " ", "_") == path }) {
		t.T.RunSubtest(name, func(inner T) { run(filteredT{inner, t.skippedPaths, path + "/"}) })
	}
}

// method is a call under test, with its behavior when no fault is injected.
type method struct {
	*Drill
	name         string
	baseline     *callRecord
	steps        []step
	isDiscovered bool // discoverSteps has run
	getCommand   func() *command
	// repeatable is the set of operations that a repeated command must not apply again.
	repeatable     map[string]bool
	firstScenarios map[*rule]string // the first scenario that violated each rule
	hasPortMethod  bool             // the call is named after a method that the drill can call by reflection
	// hasNoExampleResources is set for a method that sends its write only if a read finds nothing.
	hasNoExampleResources bool
}

func (m *method) getMethodName() string {
	name, _, _ := strings.Cut(m.name, "/")
	return name
}

func (m *method) runScenarios(t T) {
	for _, target := range m.steps {
		t.RunSubtest(target.name, func(t T) {
			for _, fault := range fake.Faults {
				if target.triggerRule == nil {
					m.runFaultScenario(t, target, fault, 1)
				}
				m.runFaultScenario(t, target, fault, 0)
			}
			if target.triggerRule == nil {
				m.runContextScenarios(t, target)
				m.runUnlistedDeclineScenario(t, target)
			}
			m.runStatusScenarios(t, target)
			m.runStateScenario(t, target)
			m.runPendingScenario(t, target)
		})
	}
	if len(m.repeatable) > 0 {
		t.RunSubtest("restart", m.runRestartScenarios)
	}
	if len(m.baseline.writes) > 0 {
		t.RunSubtest("commands", m.runCommandScenarios)
	}
	m.runScenario(t, "breaker", configureBreaker, m.checkBreaker)
	m.runScenario(t, "leaks", m.configureLeakCheck, m.checkLeaks)
}

// runScenario runs body in a subtest, with a new provider and a new adapter.
func (m *method) runScenario(t T, name string, configure func(*outguard.Settings), body func(*fixture)) {
	t.RunSubtest(name, func(t T) {
		f, err := m.newFixture(configure)
		if err != nil {
			t.ReportFailure(err.Error())
			return
		}
		defer f.closeProvider()
		body(f)
		f.reportViolations(t, name)
	})
}

// hangTimeout is the attempt timeout during the fault Hang. On a busy machine it may
// also expire without a hang, which violates no rule.
const hangTimeout = 25 * time.Millisecond

// runFaultScenario injects fault into the given number of requests, starting at target. If times is 0, there is no limit.
func (m *method) runFaultScenario(t T, target step, fault fake.Fault, times int) {
	if !target.needsScenario(fault, times) {
		return
	}
	name := string(fault) + map[int]string{0: " throughout", 1: " once"}[times]
	var configure func(*outguard.Settings)
	switch fault {
	case fake.Hang:
		configure = func(settings *outguard.Settings) { settings.Timeout.Attempt = hangTimeout }
	case fake.Throttle: // a further request fails, and does not wait until Retry-After has elapsed
		configure = func(settings *outguard.Settings) { settings.Retry.MaxWait = hangTimeout }
	}
	m.runScenario(t, name, configure, func(f *fixture) {
		injected := fake.Rule{Fault: fault, Times: times}
		f.injectRules(target.buildRules(injected)...)
		f.checkAndRepeat(f.callMethod(context.Background()), injected, target)
	})
}

// checkAndRepeat checks the first call. It then clears the faults and checks a repeat
// of the command, as a caller would send it after the provider recovers.
func (f *fixture) checkAndRepeat(first *callRecord, injected fake.Rule, target step) {
	f.checkFirstCall(first, injected, target)
	if len(f.violations) > 0 || len(f.repeatable) == 0 {
		return
	}
	f.provider.ClearFaults()
	f.checkRepeatedCall(first, f.callMethod(context.Background()))
}
