package guardtest

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// Provider is a fake provider on loopback. It validates each request against the
// document, accepts any credential in the correct location, and handles idempotency
// keys as the adapter's outguard.yaml specifies. A read with no handler returns the
// resources that earlier writes created. It is safe for concurrent use.
//
// An operation is named by its id, its Go method name or "POST /path". An unknown
// name fails the test.
type Provider struct {
	// URL is the base URL. TokenURL issues OAuth 2 tokens.
	URL, TokenURL string

	t      failureReporter
	fake   *fake.Provider
	dialer *fake.Dialer
	config outguard.Config
	// isRestarting is set while a drill builds a second adapter. The provider then keeps
	// its handlers, because they may hold state.
	isRestarting atomic.Bool
}

func init() {
	fake.UnwrapProvider = func(wrapper any) *fake.Provider {
		if p, ok := wrapper.(*Provider); ok {
			return p.fake
		}
		return nil
	}
}

// failureReporter is the subset of testing.TB through which a Provider fails a test.
type failureReporter interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// panicReporter is the failureReporter for use outside a test.
type panicReporter struct{}

func (panicReporter) Helper()                           {}
func (panicReporter) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (panicReporter) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// Serve starts a provider, which stops when the test ends.
func Serve(t testing.TB, opts ...Option) *Provider {
	t.Helper()
	p, err := Start(opts...)
	if err != nil {
		t.Fatalf("guardtest: %v", err)
	}
	p.t = t
	t.Cleanup(func() { p.requireNoError(p.Close()) })
	return p
}

// Start is [Serve] for use outside a test, such as in TestMain or a demo. The provider
// panics where it would otherwise fail the test.
func Start(opts ...Option) (*Provider, error) {
	doc, o, err := loadDocument(opts)
	if err != nil {
		return nil, err
	}
	provider := fake.New(doc, o.fake)
	server, err := fake.Listen(provider, "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	dialer := &fake.Dialer{Server: server}
	return newProvider(panicReporter{}, provider, dialer, outguard.Settings{
		BaseURL: "http://" + server.Addr(),
		Retry:   outguard.RetrySettings{Wait: time.Millisecond},
		Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
			if address != server.Addr() {
				return nil, fmt.Errorf("guardtest: %s is not the fake provider", address)
			}
			return dialer.Dial(ctx)
		},
	}), nil
}

// Close stops the provider.
func (p *Provider) Close() error { return p.dialer.Server.Close() }

func newProvider(t failureReporter, p *fake.Provider, dialer *fake.Dialer, settings outguard.Settings) *Provider {
	return &Provider{
		URL: settings.BaseURL, TokenURL: settings.BaseURL + fake.TokenPath,
		t: t, fake: p, dialer: dialer, config: outguard.Config{Defaults: settings},
	}
}

// Config returns the configuration to build the adapter with. Its Defaults can connect
// only to the provider, and set the retry wait to 1ms.
func (p *Provider) Config() outguard.Config { return p.config }

// Reply sets the body of an operation's success response, as a generated type.
func (p *Provider) Reply(operation string, body any) {
	p.t.Helper()
	p.Handle(operation, func(Request) Reply { return Reply{Body: body} })
}

// Handle sets an operation's handler. It receives the requests that pass validation,
// except those that repeat a key.
func (p *Provider) Handle(operation string, handler func(Request) Reply) {
	p.t.Helper()
	p.setHandler(operation, fake.OnRequest, handler)
}

// HandleRepeat sets the handler for a write with a known key, for a provider that
// responds "duplicate" instead of replaying its first response. The handler also
// receives a known key with a different payload. The write is not applied.
func (p *Provider) HandleRepeat(operation string, handler func(Request) Reply) {
	p.t.Helper()
	p.setHandler(operation, fake.OnRepeat, handler)
}

// HandleDecline sets the handler for the fault [Decline], for a provider with its own
// rejection format, such as an error code in a 200. The write is not applied.
func (p *Provider) HandleDecline(operation string, handler func(Request) Reply) {
	p.t.Helper()
	p.setHandler(operation, fake.OnDecline, handler)
}

func (p *Provider) setHandler(operation string, kind fake.HandlerKind, handler func(Request) Reply) {
	p.t.Helper()
	if !p.isRestarting.Load() {
		p.requireNoError(p.fake.Handle(operation, kind, convertHandler(handler)))
	}
}

// Inject adds fault rules. If several rules match a request, the one injected first applies.
//
// [Refuse] affects the connections of clients built from [Provider.Config]. With only
// For set, it closes the port itself.
func (p *Provider) Inject(rules ...Rule) {
	p.t.Helper()
	fakeRules := make([]fake.Rule, len(rules))
	for i, rule := range rules {
		fakeRules[i] = fake.Rule(rule)
	}
	p.requireNoError(p.fake.Inject(fakeRules...))
	if slices.ContainsFunc(rules, func(r Rule) bool { return r.Fault == Refuse }) {
		p.dialer.CloseConnections()
	}
}

// Heal removes every fault rule.
func (p *Provider) Heal() { p.fake.ClearFaults() }

// Advance moves the provider's clock forward, so that keys expire.
func (p *Provider) Advance(d time.Duration) { p.fake.AdvanceClock(d) }

// Requests returns the received requests, oldest first. Only the latest 32 MiB are kept.
func (p *Provider) Requests() []Request {
	var requests []Request
	for _, exchange := range p.fake.ListExchanges(0) {
		requests = append(requests, newRequest(exchange.Request))
	}
	return requests
}

// Ledger returns the applied writes, oldest first. It fails the test if any were evicted
// by the memory limit, which holds several hundred thousand writes.
func (p *Provider) Ledger() []Write {
	p.t.Helper()
	ledger := p.fake.GetLedger(0)
	if ledger.EvictedCount > 0 {
		p.t.Errorf("guardtest: the ledger evicted %d of its %d writes; call Reset between batches", ledger.EvictedCount, ledger.Total)
	}
	writes := make([]Write, len(ledger.Writes))
	for i, write := range ledger.Writes {
		writes[i] = Write(write)
	}
	return writes
}

// Reset clears the ledger, the keys, the resources, the requests and the fault rules. It keeps the handlers.
func (p *Provider) Reset() { p.fake.Reset() }

func (p *Provider) requireNoError(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("guardtest: %v", err)
	}
}
