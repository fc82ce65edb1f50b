package outguard_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/wire"
)

// policiesFile is a policies.yaml that a test rewrites.
type policiesFile struct {
	outguard.Config
	t    *testing.T
	path string
}

func loadFile(t *testing.T, format string, args ...any) *policiesFile {
	t.Helper()
	f := &policiesFile{t: t, path: filepath.Join(t.TempDir(), "policies.yaml")}
	f.writeFile(format, args...)
	var err error
	if f.Config, err = outguard.LoadConfig(f.path); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *policiesFile) writeFile(format string, args ...any) {
	if err := os.WriteFile(f.path, fmt.Appendf(nil, format, args...), 0o600); err != nil {
		f.t.Error(err)
	}
}

func (f *policiesFile) writeAndReload(format string, args ...any) {
	f.t.Helper()
	if f.writeFile(format, args...); f.Reload() != nil {
		f.t.Error(f.Reload())
	}
}

func (f *policiesFile) newClient(name string) client {
	f.t.Helper()
	sys, err := outguard.NewSystem(name, f.Config)
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(sys.Close)
	return client{sys: sys}
}

const oneBankYAML = "systems: {a: {base_url: %q, retry: {wait: 1ms}}}"

func TestCallInFlightKeepsItsURL(t *testing.T) {
	type payment func(context.Context) (string, error)
	payDirectly := func(_ client, pay payment) (string, error) { return pay(t.Context()) }
	payInAnotherSystem := func(other client, pay payment) (string, error) {
		return outguard.Once(t.Context(), other, func(ctx outguard.OnceContext) (string, error) {
			_, _ = pay(ctx)
			return pay(ctx)
		})
	}
	for name, tt := range map[string]struct {
		lostCount int
		run       func(client, payment) (string, error)
		fallback  bool
	}{
		"a retry":                      {1, payDirectly, false},
		"a retry in a fallback":        {3, payDirectly, true},
		"a retry in an enclosing call": {3, payInAnotherSystem, false},
	} {
		t.Run(name, func(t *testing.T) {
			old, next := startBank(t), startBank(t, respondPaid)
			f := loadFile(t, oneBankYAML, old.url)
			c := f.newClient("a")
			var script []step
			for range tt.lostCount {
				script = append(script, applyCharge(func(received *receivedRequest) { f.writeAndReload(oneBankYAML, next.url); resetConnection(received) }))
			}
			old.setScript(append(script, respondPaid)...)

			actual, err := tt.run(next.newClient(t, defaults), func(ctx context.Context) (string, error) {
				if tt.fallback {
					return c.callKeyed(ctx, "k", outguard.Fallback(func(ctx context.Context, _ error) (string, error) { return c.callKeyed(ctx, "k") }))
				}
				return c.callKeyed(ctx, "k")
			})
			expectResult(t, actual, err, "paid")
			old.expectCounts(t, tt.lostCount+1, 1)
			next.expectCounts(t, 0, 0)
			_, _ = c.callKeyed(t.Context(), "later")
			next.expectCounts(t, 1, 1)
		})
	}
}

func TestInvalidFileChangesNoSystem(t *testing.T) {
	old, next := startBank(t, respondPaid), startBank(t, respondPaid)
	f := loadFile(t, "systems: {a: {base_url: %q}, b: {base_url: %[1]q}}", old.url)
	a, b := f.newClient("a"), f.newClient("b")
	for text, expected := range map[string]string{
		"systems: {a: {base_url: %q}}":                       `no system is named "b"`,
		"systems: {a: {base_url: %q}, b: {}}":                "systems.b.base_url was removed",
		"systems: {a: {base_url: %q}, b: {retry: {att: 1}}}": `unknown key "att"`,
		"systems: {a: {base_url: %q":                         "policies.yaml:",
	} {
		f.writeFile(text, next.url)
		if err := f.Reload(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: actual %v, expected %s", text, err, expected)
		}
		for _, c := range []client{a, b, f.newClient("a")} {
			_, _ = c.callRead(t.Context())
		}
	}
	old.expectCounts(t, 12, 0)

	f.writeAndReload("systems: {a: {base_url: %q}, b: {base_url: %[1]q}, c: {base_url: %[1]q}}", next.url)
	for _, c := range []client{a, b, f.newClient("c")} {
		_, _ = c.callRead(t.Context())
	}
	next.expectCounts(t, 3, 0)
	if (outguard.Config{}).Reload() == nil {
		t.Error("a Config with no file was reloaded")
	}
}

func TestReloadKeepsCodeOverridesAndConnections(t *testing.T) {
	b := &bank{script: []step{respondStatus(500)}}
	server := httptest.NewTLSServer(b)
	defer server.Close()
	f := loadFile(t, "systems: {a: {base_url: 'https://127.0.0.1:1', retry: {attempts: 1}}}")
	s := f.Systems["a"]
	s.BaseURL, s.TLS = server.URL, &tls.Config{RootCAs: x509.NewCertPool()}
	s.TLS.RootCAs.AddCert(server.Certificate())
	f.Systems["a"] = s
	f.Defaults.Sign = func(req *http.Request, _ []byte) error { req.Header.Set("Signature", "s"); return nil }
	c := f.newClient("a")

	_, _ = c.callRead(t.Context())
	f.writeAndReload("systems: {a: {base_url: 'https://127.0.0.1:2', retry: {attempts: 2, wait: 1ms}}}")
	_, _ = c.callRead(t.Context())
	f.writeAndReload("systems: {a: {retry: {attempts: 1}, timeout: {connect: 3s}}}")
	_, _ = c.callRead(t.Context())

	b.expectCounts(t, 4, 0)
	for i, received := range b.getRequests() {
		if received.Header.Get("Signature") != "s" || (received.RemoteAddr == b.getRequests()[0].RemoteAddr) != (i < 3) {
			t.Errorf("request %d came from %s with %v", i, received.RemoteAddr, received.Header)
		}
	}
}

func TestReloadRereadsCertificates(t *testing.T) {
	server := httptest.NewTLSServer(&bank{script: []step{respondPaid}})
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	f := loadFile(t, oneBankYAML, server.URL)
	c := f.newClient("a")
	f.writeAndReload("systems: {a: {base_url: %q, tls: {ca: %q}}}", server.URL, ca)
	actual, err := c.callRead(t.Context())
	expectResult(t, actual, err, "paid")
	f.writeAndReload(oneBankYAML, server.URL)
	expectFault(t, getError(c.callRead(t.Context())), fault.Integration, fault.NotApplied)
}

func TestReloadKeepsBreakerAndRateLimitState(t *testing.T) {
	const text = "systems: {a: {base_url: %q, retry: {attempts: 1}, breaker: {min_calls: 3, window: %d}}," +
		" b: {base_url: %[1]q, rate_limit: {per_second: 0.001}}}"
	failingBank := startBank(t, respondStatus(500))
	f := loadFile(t, text, failingBank.url, 3)
	a, b := f.newClient("a"), f.newClient("b")
	for window := range 3 {
		_, _ = a.callRead(t.Context())
		_, _ = b.callOnce(t.Context())
		f.writeAndReload(text, failingBank.url, window+10)
	}
	expectFault(t, getError(a.callRead(t.Context())), fault.Integration, fault.NotApplied, fault.ErrBreakerOpen)
	failingBank.expectCounts(t, 4, 0)
}

func TestTokenIsSentOnlyToItsHost(t *testing.T) {
	startIssuer := func(token string) *bank {
		return startBank(t, respondWith(200, `{"access_token":"`+token+`"}`, "Content-Type", "application/json"), respondPaid)
	}
	old, next := startIssuer("old"), startIssuer("next")
	f := loadFile(t, oneBankYAML, old.url)
	connect := func(tokenURL string) *wire.Client {
		c, err := wire.NewClient(f.Config, wire.API{
			System: "a", Server: old.url, Idempotency: outguard.Idempotency{MaxLength: 3},
			Schemes: []wire.Scheme{{Name: "OAuth", TokenURL: tokenURL, Value: wire.OAuth2{ClientID: "id"}}},
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.System().Close)
		return c
	}
	c := connect(old.url + "/token")
	call := func(key string, duringCall func()) error {
		return getError(outguard.Keyed(t.Context(), c, key, func(ctx outguard.KeyedContext) (string, error) {
			duringCall()
			return "", c.Do(ctx, &wire.Operation{Method: "GET", Path: "/x", Class: wire.Read, Security: [][]string{{"OAuth"}}}, wire.Input{}, nil)
		}))
	}
	for _, duringCall := range []func(){func() {}, func() { f.writeAndReload(oneBankYAML, old.url) }, func() { f.writeAndReload(oneBankYAML, next.url) }, func() {}} {
		if err := call("k", duringCall); err != nil {
			t.Fatal(err)
		}
	}
	old.expectCounts(t, 4, 0)
	next.expectCounts(t, 2, 0)
	for token, b := range map[string]*bank{"old": old, "next": next} {
		for _, received := range b.getRequests()[1:] {
			if actual := received.Header.Get("Authorization"); actual != "Bearer "+token {
				t.Errorf("the %s host received %q", token, actual)
			}
		}
	}
	expectFault(t, call("longer than the document allows", func() {}), fault.Unexpected, fault.NotApplied, fault.ErrMisuse)

	f.writeAndReload(oneBankYAML, old.url)
	otherClient := connect(newUnreachableBank().url + "/token")
	if f.writeFile(oneBankYAML, next.url); !strings.Contains(fmt.Sprint(f.Reload()), "needs a TokenURL") {
		t.Error("Reload accepted a base_url that no longer matches the token URL")
	}
	runtime.KeepAlive(otherClient)
}

// Each reload switches the system to the other bank and changes every policy. The
// banks do not share keys, so a retry that used the new URL would charge twice.
func TestRepeatedReloadsFailNoCallAndDuplicateNoWrite(t *testing.T) {
	var firstSends sync.Map
	dropSomeResponses := applyCharge(func(received *receivedRequest) {
		key := received.Header.Get(keyHeader)
		if _, repeat := firstSends.LoadOrStore(key, true); !repeat && strings.HasSuffix(key, "0") {
			resetConnection(received)
		}
		respondWith(http.StatusOK, "paid")(received)
	})
	banks := []*bank{startBank(t, dropSomeResponses), startBank(t, dropSomeResponses)}
	text := func(i int) string {
		return fmt.Sprintf(`systems: {a: {base_url: %q, timeout: {connect: %ds}, retry: {wait: 1ms, budget: 0.%d},
  breaker: {window: %d}, bulkhead: {max_concurrent: %d, max_wait: 20s}, rate_limit: {per_second: %d}}}`,
			banks[i%2].url, 5+i/3%2, 5+i%5, 10+i%40, 1+i%8, 1e6+i)
	}
	f := loadFile(t, "%s", text(0))
	c := f.newClient("a")

	var calls atomic.Int64
	var stop atomic.Bool
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			for n := 1; !stop.Load(); n++ {
				var err error
				if calls.Add(1); worker%2 == 0 {
					_, err = c.callKeyed(t.Context(), fmt.Sprint(worker, "-", n))
				} else {
					_, err = c.callOnce(t.Context())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	for i := range 1000 {
		for before := calls.Load(); calls.Load() == before; {
			time.Sleep(50 * time.Microsecond)
		}
		f.writeAndReload("%s", text(i+1))
	}
	stop.Store(true)
	wg.Wait()

	charges, requests := banks[0].charges+banks[1].charges, len(banks[0].getRequests())+len(banks[1].getRequests())
	t.Logf("%d calls, %d requests, %d + %d charges", calls.Load(), requests, banks[0].charges, banks[1].charges)
	if int64(charges) != calls.Load() || requests == charges || min(banks[0].charges, banks[1].charges) == 0 {
		t.Error("expected one charge for each call, some retries, and both banks in use")
	}
}
