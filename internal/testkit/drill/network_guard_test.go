package drill

import (
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// The addresses are only compared as strings; none is dialed.
func TestGuardAllowsOnlyLoopback(t *testing.T) {
	guard := startNetworkGuard(listDeniedAddresses(&fake.Document{API: &model.API{Server: "https://localhost/v1"}}))
	defer guard.stopGuard()
	for address, expected := range map[string]bool{
		"127.0.0.1:1": true, "[::1]:1": true, "localhost:1": true,
		"localhost:443": false, "bank.invalid:443": false, "127.0.0.1.invalid:1": false, "192.0.2.1:443": false, "": false,
	} {
		if actual := guard.allowsAddress(address); actual != expected {
			t.Errorf("allowsAddress(%q) = %v, expected %v", address, actual, expected)
		}
	}
}

func TestResolverIsBlockedDuringDrill(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	guard := startNetworkGuard(listDeniedAddresses(&fake.Document{API: &model.API{}}))
	defer guard.stopGuard()

	restoreOuter, restoreInner := installProcessGuards(), installProcessGuards()
	restoreInner()
	if _, err := net.DefaultResolver.Dial(t.Context(), "tcp", server.Addr().String()); err == nil || guard.getViolation() == "" || !net.DefaultResolver.PreferGo {
		t.Errorf("Dial returned %v with the violation %q, expected a blocked lookup", err, guard.getViolation())
	}
	if restoreOuter(); net.DefaultResolver.Dial != nil || net.DefaultResolver.PreferGo {
		t.Error("the resolver was not restored")
	}
}

func hasStandardProxy(roundTripper http.RoundTripper) bool {
	transport, ok := roundTripper.(*http.Transport)
	return ok && reflect.ValueOf(transport.Proxy).Pointer() == reflect.ValueOf(http.ProxyFromEnvironment).Pointer()
}

// startDeniedServer starts a loopback server and a guard that denies its address. It
// returns a function that sends it a request with the default client.
func startDeniedServer(t *testing.T) (sendRequest func() error, requestCount *atomic.Int32) {
	requestCount = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requestCount.Add(1) }))
	t.Cleanup(server.Close)
	t.Cleanup(startNetworkGuard(listDeniedAddresses(&fake.Document{API: &model.API{Server: server.URL}})).stopGuard)
	return func() error {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		if err != nil {
			return err
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		return resp.Body.Close()
	}, requestCount
}

func TestDefaultTransportIsModifiedOnlyDuringDrills(t *testing.T) {
	if !hasStandardProxy(http.DefaultTransport) {
		t.Fatal("http.DefaultTransport was modified before any drill started")
	}
	sendRequest, requestCount := startDeniedServer(t)
	var drills sync.WaitGroup
	for range 8 {
		drills.Go(func() {
			for range 50 {
				restore := installProcessGuards()
				if sendRequest() == nil {
					t.Error("a request was not blocked while a parallel drill started or ended")
				}
				restore()
			}
		})
	}
	drills.Wait()
	if !hasStandardProxy(http.DefaultTransport) {
		t.Error("http.DefaultTransport was not restored")
	}
	if err := sendRequest(); err != nil || requestCount.Load() != 1 {
		t.Errorf("after the drills: error %v and %d requests, expected nil and 1", err, requestCount.Load())
	}
}

func TestReplacedDefaultTransportIsGuarded(t *testing.T) {
	original := http.DefaultTransport
	defer func() { http.DefaultTransport = original }()
	for name, replacement := range map[string]http.RoundTripper{
		"wrapper":       struct{ http.RoundTripper }{original},
		"new transport": &http.Transport{},
	} {
		t.Run(name, func(t *testing.T) {
			http.DefaultTransport = replacement
			sendRequest, requestCount := startDeniedServer(t)
			defer installProcessGuards()()
			if err := sendRequest(); err == nil || requestCount.Load() != 0 {
				t.Errorf("error %v and %d requests, expected a blocked request", err, requestCount.Load())
			}
		})
	}
}
