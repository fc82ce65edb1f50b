package drill

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// networkGuard blocks the requests that an adapter sends without the drill's
// settings, before they leave the machine. It intercepts them in the call's
// context, the default transport and the default resolver, so only a client that
// uses none of the three bypasses it.
type networkGuard struct {
	// deniedAddresses are blocked even on loopback, because they may lead to a real
	// provider: the document's servers and the environment's proxies.
	deniedAddresses []string
	violated        chan struct{} // closed at the first violation
	once            sync.Once
	violation       string
}

// processState is shared by all drills, which may run in parallel.
var processState = struct {
	sync.Mutex
	activeGuards map[*networkGuard]bool
	drillCount   int
	restoreFuncs []func() // undo installProcessGuards
}{activeGuards: map[*networkGuard]bool{}}

// initialTransport is the value of http.DefaultTransport at startup. Clients may
// still use it after a test has replaced or wrapped that variable.
var initialTransport = http.DefaultTransport

func listDeniedAddresses(doc *fake.Document) (addresses []string) {
	servers := map[string]bool{doc.Server: true}
	for _, op := range doc.Operations {
		servers[op.Server] = true
	}
	for server := range servers {
		if u, err := url.Parse(server); err == nil && u.Host != "" {
			addresses = append(addresses, formatAddress(u))
		}
	}
	for _, scheme := range []string{"http", "https"} {
		if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: &url.URL{Scheme: scheme, Host: "provider.invalid"}}); proxy != nil {
			addresses = append(addresses, formatAddress(proxy))
		}
	}
	return addresses
}

func startNetworkGuard(deniedAddresses []string) *networkGuard {
	g := &networkGuard{deniedAddresses: deniedAddresses, violated: make(chan struct{})}
	processState.Lock()
	defer processState.Unlock()
	processState.activeGuards[g] = true
	return g
}

// RunWithNetworkGuard returns the error of run, unless run makes a connection that leaves the machine. That is blocked and returned as the error.
func RunWithNetworkGuard(ctx context.Context, run func(context.Context) error) error {
	defer installProcessGuards()()
	g := startNetworkGuard(listDeniedAddresses(&fake.Document{API: &model.API{}}))
	defer g.stopGuard()
	ctx, cancel := context.WithCancel(g.attachToContext(ctx))
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- run(ctx) }() // a violation exits the goroutine
	select {
	case err := <-done:
		if g.getViolation() == "" {
			return err
		}
	case <-g.violated:
	}
	return g.recordViolation(g.getViolation())
}

func (g *networkGuard) stopGuard() {
	processState.Lock()
	defer processState.Unlock()
	delete(processState.activeGuards, g)
}

func formatAddress(u *url.URL) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
}

// allowsAddress reports whether address, a host and port, is on loopback and not denied.
func (g *networkGuard) allowsAddress(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip, _ := netip.ParseAddr(host)
	return (ip.IsLoopback() || strings.EqualFold(host, "localhost")) && !slices.Contains(g.deniedAddresses, address)
}

// recordViolation stores description if it is the first violation, and returns the error for the client.
func (g *networkGuard) recordViolation(description string) error {
	g.once.Do(func() {
		g.violation = description
		close(g.violated)
	})
	return errors.New("guardtest: the drill blocked " + description)
}

// getViolation returns the description of the first violation, or "".
func (g *networkGuard) getViolation() string {
	select {
	case <-g.violated:
		return g.violation
	default:
		return ""
	}
}

// networkGuardKey is the context key of a *networkGuard.
type networkGuardKey struct{}

// attachToContext returns a context that guards every HTTP client that uses it. A
// trace hook cannot return an error, and cancellation does not stop a dial, so a
// violation exits the goroutine.
func (g *networkGuard) attachToContext(ctx context.Context) context.Context {
	checkAddress := func(address string) {
		if !g.allowsAddress(address) {
			_ = g.recordViolation("a connection to " + address)
			runtime.Goexit()
		}
	}
	return httptrace.WithClientTrace(context.WithValue(ctx, networkGuardKey{}, g), &httptrace.ClientTrace{
		GetConn: checkAddress,
		ConnectStart: func(network, address string) {
			if !strings.HasPrefix(network, "unix") {
				checkAddress(address)
			}
		},
	})
}

// findGuards returns the guard attached to ctx. A context without one may belong to
// any drill, so it then returns every active guard.
func findGuards(ctx context.Context) []*networkGuard {
	if g, ok := ctx.Value(networkGuardKey{}).(*networkGuard); ok {
		return []*networkGuard{g}
	}
	processState.Lock()
	defer processState.Unlock()
	return slices.Collect(maps.Keys(processState.activeGuards))
}

// installProcessGuards intercepts the default transport and the default resolver
// until restore is called. Only the first of several overlapping drills modifies
// them and only the last restores them, so neither is written while a drill runs.
func installProcessGuards() (restore func()) {
	processState.Lock()
	defer processState.Unlock()
	if processState.drillCount++; processState.drillCount == 1 {
		processState.restoreFuncs = []func(){guardResolver(net.DefaultResolver)}
		for _, roundTripper := range []http.RoundTripper{initialTransport, http.DefaultTransport} {
			if transport, ok := roundTripper.(*http.Transport); ok {
				processState.restoreFuncs = append(processState.restoreFuncs, guardTransport(transport))
			}
		}
	}
	return func() {
		processState.Lock()
		defer processState.Unlock()
		if processState.drillCount--; processState.drillCount == 0 {
			// In reverse order, because both transports are usually the same one.
			for _, restoreFunc := range slices.Backward(processState.restoreFuncs) {
				restoreFunc()
			}
			processState.restoreFuncs = nil
		}
	}
}

// guardTransport checks each request of transport against the active guards. It
// modifies transport in place, because clients already hold the pointer. A clone
// inherits the check, which allows every request once no guard is active.
func guardTransport(transport *http.Transport) (restore func()) {
	originalProxy := transport.Proxy
	transport.Proxy = func(req *http.Request) (*url.URL, error) {
		var err error
		for _, g := range findGuards(req.Context()) {
			if address := formatAddress(req.URL); !g.allowsAddress(address) {
				err = g.recordViolation("a request to " + address)
			}
		}
		if err != nil || originalProxy == nil {
			return nil, err
		}
		return originalProxy(req)
	}
	return func() { transport.Proxy = originalProxy }
}

// guardResolver prevents resolver from querying a DNS server.
func guardResolver(resolver *net.Resolver) (restore func()) {
	originalDial, originalPreferGo := resolver.Dial, resolver.PreferGo
	resolver.Dial, resolver.PreferGo = blockLookup, true
	return func() { resolver.Dial, resolver.PreferGo = originalDial, originalPreferGo }
}

func blockLookup(ctx context.Context, _, _ string) (net.Conn, error) {
	for _, g := range findGuards(ctx) {
		_ = g.recordViolation("a DNS lookup")
	}
	return nil, errors.New("guardtest: DNS lookups are blocked while a drill runs")
}
