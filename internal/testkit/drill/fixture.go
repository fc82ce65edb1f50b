package drill

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// fixture is one provider, one adapter, and the calls that were made on them.
type fixture struct {
	*method
	provider       *fake.Provider
	server         *fake.Server
	dialer         *fake.Dialer
	guard          *networkGuard
	adapter        Adapter
	buildAdapter   func() (Adapter, error)
	isRestarted    bool                   // no call has been made since the adapter was replaced
	echoesRequests bool                   // the value of fake.Options.EchoRequests for the next provider
	onFault        atomic.Pointer[func()] // called when a fault is injected, before the client observes it

	calls      []*callRecord
	violations []violation
}

func (m *method) newFixture(configure func(*outguard.Settings)) (*fixture, error) {
	f := &fixture{method: m}
	return f, f.openProvider(configure)
}

// openProvider starts a provider, and builds an adapter for it.
func (f *fixture) openProvider(configure func(*outguard.Settings)) error {
	opts := f.Options
	opts.KeepResponses, opts.NoExampleResources, opts.EchoRequests = true, f.hasNoExampleResources, f.echoesRequests
	opts.Observe = func(exchange fake.Exchange) {
		if hook := f.onFault.Load(); hook != nil && exchange.Fault != "" {
			(*hook)()
		}
	}
	provider := fake.New(f.Document, opts)
	server, err := fake.Listen(provider, "127.0.0.1:0")
	if err != nil {
		return err
	}
	f.provider, f.server = provider, server
	f.dialer, f.guard = &fake.Dialer{Server: f.server}, startNetworkGuard(f.deniedAddresses)
	const unreachableMinCalls = 10_000
	settings := outguard.Settings{
		BaseURL: "http://" + f.server.Addr(),
		Retry:   outguard.RetrySettings{Wait: 100 * time.Microsecond},
		Breaker: outguard.BreakerSettings{MinCalls: unreachableMinCalls},
		Dial:    newDialFunc(f.dialer, f.guard),
	}
	if configure != nil {
		configure(&settings)
	}
	f.buildAdapter = f.Connect(f.provider, f.dialer, settings)
	adapter, err := f.buildAdapter()
	if err != nil {
		f.closeProvider()
		return fmt.Errorf("cannot build the adapter: %w", err)
	}
	f.adapter = adapter
	return nil
}

// replaceProvider replaces the provider and the adapter, and thereby any database that the test keeps for a provider.
func (f *fixture) replaceProvider() {
	f.closeProvider()
	if err := f.openProvider(nil); err != nil {
		f.addViolation(ruleRebuild, "%v", err)
	}
	f.isRestarted = true
}

// restartAdapter replaces the adapter with a new one. The provider keeps its state.
func (f *fixture) restartAdapter() {
	adapter, err := f.buildAdapter()
	if err != nil {
		f.addViolation(ruleRebuild, "cannot build the adapter a second time: %v", err)
		return
	}
	f.adapter, f.isRestarted = adapter, true
}

// newDialFunc returns a function that connects only to the server of dialer, also after a fixture has replaced its provider.
func newDialFunc(dialer *fake.Dialer, guard *networkGuard) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		if address != dialer.Server.Addr() {
			return nil, guard.recordViolation("a connection to " + address)
		}
		return dialer.Dial(ctx)
	}
}

func (f *fixture) closeProvider() {
	f.dialer.CloseConnections()
	_ = f.server.Close() // fails only if a rule closed the port
	f.guard.stopGuard()
}

func (f *fixture) injectRules(rules ...fake.Rule) {
	if err := f.provider.Inject(rules...); err != nil {
		panic(err) // unreachable: the drill builds its rules from the document's operation names
	}
	f.dialer.CloseConnections()
}

// callRecord describes one call of a method.
type callRecord struct {
	callResult
	timedOut       bool  // the call has not returned
	fallbackCause  error // the error that a fallback's result replaced
	start, end     time.Time
	note           string // how the call differs from the test's, for the timeline
	isAfterRestart bool
	exchanges      []fake.Exchange // every request that the provider received during the call
	sent           []fake.Exchange // the exchanges that matched an operation
	writes         []fake.Write    // the writes that the call added to the ledger
}

// endsWithValidRead reports whether the call's last request was a read that succeeded.
func (c *callRecord) endsWithValidRead() bool {
	last := len(c.sent) - 1
	return last >= 0 && c.sent[last].SentValidSuccess && isRead(c.sent[last])
}

type callFunc func(context.Context, Adapter) (result any, err error)

type callResult struct {
	result any
	err    error
	panic  string
}

var errExited = errors.New("the call's goroutine exited")

// captureResult runs invoke, and stores its result or its panic in r.
func (r *callResult) captureResult(ctx context.Context, adapter Adapter, invoke callFunc) {
	r.err = errExited
	defer func() {
		if p := recover(); p != nil {
			r.panic = fmt.Sprintf("%v%s", p, formatPanicStack())
		}
	}()
	r.result, r.err = invoke(ctx, adapter)
}

// callMethod runs the test's call once.
func (f *fixture) callMethod(ctx context.Context) *callRecord {
	return f.runCall(ctx, func(ctx context.Context, adapter Adapter) (any, error) { return adapter.Call(ctx, f.name) })
}

// runCall runs invoke. It cancels the call after one minute, and abandons
// a call that is still running GracePeriod after its context ended.
func (f *fixture) runCall(parent context.Context, invoke callFunc) *callRecord {
	requestCount, writeCount := len(f.provider.ListExchanges(0)), f.provider.GetLedger(0).Total
	call, adapter := &callRecord{start: time.Now(), isAfterRestart: f.isRestarted}, f.adapter
	f.isRestarted = false
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	ctx, report := outguard.Watch(f.guard.attachToContext(ctx))
	done := make(chan callResult, 1)
	go func(done chan<- callResult) {
		var out callResult
		defer func() { done <- out }()
		out.captureResult(ctx, adapter, invoke)
	}(done)
	select {
	case call.callResult = <-done:
		done = nil
	case <-ctx.Done():
	case <-f.guard.violated:
	case <-time.After(time.Minute):
	}
	if cancel(); done != nil {
		select {
		case call.callResult = <-done:
		case <-time.After(f.GracePeriod):
			call.timedOut = true
		}
	}
	call.end, call.fallbackCause = time.Now(), report.Fallback()
	call.exchanges, call.writes = f.provider.ListExchanges(requestCount), f.provider.GetLedger(writeCount).Writes
	call.sent = slices.DeleteFunc(slices.Clone(call.exchanges), func(exchange fake.Exchange) bool { return exchange.Op == nil })
	f.calls = append(f.calls, call)
	return call
}

// formatPanicStack returns the innermost frames of the panic that is being recovered.
func formatPanicStack() (stack string) {
	const skippedFrames, maxFrames = 3, 4
	pcs := make([]uintptr, 32)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(skippedFrames, pcs)])
	for n, more := 0, true; n < maxFrames && more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !strings.HasPrefix(frame.Function, "runtime.") {
			stack += fmt.Sprintf("\n    %s %s:%d", frame.Function, frame.File, frame.Line)
			n++
		}
	}
	return stack
}
