package guardtest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/testkit/drill"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// Calls maps each method name of the port P to a function that calls the method. Each
// function must pass the same command every time, and return the method's result, or
// nil if it has none.
//
// A method may have several calls, named as in "Pay/in euros". A nil call excludes
// its method from the drill.
type Calls[P any] map[string]func(ctx context.Context, port P) (result any, err error)

// Drill records the requests that each call sends, and injects every fault into each
// of them. It fails t if the adapter applies a write twice, reports an outcome that
// contradicts the ledger, retries a rejection, ignores its breaker or its context, or
// leaks a goroutine, a bulkhead slot or a credential. Each scenario is a subtest.
//
// build is called for each scenario, with a new provider. It sets the responses that
// the adapter needs, and builds the adapter from [Provider.Config]. To simulate a restart,
// it is called again with the same provider, which keeps its first handlers.
//
// The drill also calls a port's write methods with commands of its own, which it builds
// from the values in the calls' requests, to vary the key and the amount. To find a key that
// depends on the clock or on the process, it runs the test function once more in a child
// process, unless the package has a TestMain. SkipScenario("another process") prevents that.
//
// While a drill runs, the process makes no DNS queries and [net/http.DefaultTransport]
// connects only to loopback. The first running drill modifies that transport and
// [net.DefaultResolver], and the last one restores them. Drills can run in parallel
// with each other, but other code that uses either value while a drill starts or ends
// has a data race.
func Drill[P any](t *testing.T, build func(*Provider) (P, error), calls Calls[P], opts ...Option) {
	t.Helper()
	d, problems := newDrill(t, build, calls, opts)
	for _, problem := range problems {
		t.Error(problem)
	}
	if len(d.CallNames) == 0 {
		t.Skip("the drill was given no calls")
	}
	d.Run(drillT{t})
}

// GetKey returns an idempotency key for the command of one of [Calls]. It is the same in each
// call, except where the drill sends a second key. It is needed only if the drill logs that it
// cannot build a command for the method.
func GetKey(ctx context.Context) string { return drill.GetKey(ctx) }

func newDrill[P any](t *testing.T, build func(*Provider) (P, error), calls Calls[P], opts []Option) (*drill.Drill, []string) {
	t.Helper()
	doc, o, err := loadDocument(opts)
	if err != nil {
		t.Fatalf("guardtest: %v", err)
	}
	d := &drill.Drill{
		Document:         doc,
		Options:          fake.Options{Seed: o.fake.Seed},
		GracePeriod:      3 * time.Second,
		SkippedScenarios: o.skippedScenarios,
		TestName:         t.Name(),
		RunWithFakeClock: func(run func()) { synctest.Test(t, func(*testing.T) { run() }) },
		IsMarked: func(result any) bool {
			return slices.ContainsFunc(o.markPredicates, func(isMarked func(any) bool) bool { return isMarked(result) })
		},
		Connect: func(p *fake.Provider, dialer *fake.Dialer, settings outguard.Settings) func() (drill.Adapter, error) {
			var collector errorCollector
			provider := newProvider(&collector, p, dialer, settings)
			provider.config.Telemetry.Logger = slog.New(slog.DiscardHandler) // its warnings would obscure the drill's report
			isBuilt := false
			return func() (drill.Adapter, error) {
				provider.isRestarting.Store(isBuilt)
				defer provider.isRestarting.Store(false)
				isBuilt = true
				port, err := build(provider)
				call := func(ctx context.Context, callName string) (any, error) { return calls[callName](ctx, port) }
				return drill.Adapter{Port: port, Call: call}, errors.Join(err, collector.joinErrors())
			}
		},
	}
	for name, call := range calls {
		if call != nil {
			d.CallNames = append(d.CallNames, name)
		}
	}
	return d, findUncoveredMethods(calls)
}

// findUncoveredMethods returns a message for each method of P that takes a context and has no entry in calls.
func findUncoveredMethods[P any](calls Calls[P]) (problems []string) {
	covered := map[string]bool{}
	for name := range calls {
		method, _, _ := strings.Cut(name, "/")
		covered[method] = true
	}
	port := reflect.TypeFor[P]()
	for method := range port.Methods() {
		if !covered[method.Name] && slices.Contains(slices.Collect(method.Type.Ins()), reflect.TypeFor[context.Context]()) {
			problems = append(problems, fmt.Sprintf("the drill has no call of %s, a method of %v\nsuggested fix: add a call, or exclude the method with %q: nil",
				method.Name, port, method.Name))
		}
	}
	return problems
}

// drillT implements drill.T with a *testing.T.
type drillT struct{ *testing.T }

func (t drillT) RunSubtest(name string, run func(drill.T)) {
	t.Run(name, func(t *testing.T) { run(drillT{t}) })
}

// ReportFailure omits the file and line, which would point into the drill and not the user's test.
func (t drillT) ReportFailure(report string) {
	t.LogMessage(report)
	t.Fail()
}

func (t drillT) LogMessage(text string) { fmt.Fprintln(t.Output(), text) }

// errorCollector collects a Provider's errors while a scenario's adapter is built.
type errorCollector struct {
	mu   sync.Mutex
	errs []error
}

func (*errorCollector) Helper() {}

func (c *errorCollector) Fatalf(format string, args ...any) { c.Errorf(format, args...) }

func (c *errorCollector) Errorf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.errs = append(c.errs, fmt.Errorf(format, args...))
}

func (c *errorCollector) joinErrors() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.errs...)
}
