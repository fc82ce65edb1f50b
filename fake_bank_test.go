package outguard_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
)

// bank is a scripted fake provider. Tests assert on its ledger, not on the client's result.
type bank struct {
	url  string
	dial func(ctx context.Context, network, address string) (net.Conn, error)

	mu       sync.Mutex
	script   []step // one step per request; the last one repeats
	requests []*receivedRequest
	keys     map[string]bool
	charges  int
}

// receivedRequest is a request whose body the bank read completely.
type receivedRequest struct {
	*http.Request
	bank       *bank
	w          http.ResponseWriter
	body       string
	receivedAt time.Time
}

type step func(*receivedRequest)

// startBank starts a bank on a loopback socket.
func startBank(t *testing.T, script ...step) *bank {
	b := &bank{script: script, keys: map[string]bool{}}
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

// startInMemoryBank starts a bank on an in-memory network, so that it can use synctest's clock.
func startInMemoryBank(t *testing.T, script ...step) *bank {
	b := &bank{script: script, keys: map[string]bool{}, url: "http://127.0.0.1"}
	b.dial = httptest.NewTestServer(t, b).Client().Transport.(*http.Transport).DialContext
	return b
}

// newUnreachableBank returns a bank whose loopback address has no listener.
func newUnreachableBank() *bank {
	server := httptest.NewServer(nil)
	server.Close()
	return &bank{url: server.URL}
}

func (b *bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	received := &receivedRequest{Request: r, bank: b, w: w, body: string(body), receivedAt: time.Now()}
	b.mu.Lock()
	b.requests = append(b.requests, received)
	next := b.script[0]
	if len(b.script) > 1 {
		b.script = b.script[1:]
	}
	b.mu.Unlock()
	next(received)
}

func (b *bank) setScript(script ...step) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.script = script
}

func (b *bank) getRequests() []*receivedRequest {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.requests)
}

func (b *bank) hasCharged(key string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.keys[key]
}

func (b *bank) expectCounts(t *testing.T, requests, charges int) {
	t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.requests) != requests || b.charges != charges {
		t.Errorf("the bank received %d requests and charged %d times, expected %d and %d", len(b.requests), b.charges, requests, charges)
	}
}

// newSystem returns a system for the bank. Over a socket, retry.wait is 1 ms unless settings overrides it.
func (b *bank) newSystem(t *testing.T, settings outguard.Settings) *outguard.System {
	t.Helper()
	defaults := outguard.Settings{BaseURL: b.url, Dial: b.dial, Idempotency: outguard.Idempotency{Header: keyHeader}}
	if b.dial == nil {
		defaults.Retry.Wait = time.Millisecond
	}
	sys, err := outguard.NewSystem("bank", outguard.Config{Defaults: defaults, Systems: map[string]outguard.Settings{"bank": settings}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sys.Close)
	return sys
}

const keyHeader = "Idempotency-Key"

// applyCharge returns a step that applies a write once per key, and then runs next.
func applyCharge(next step) step {
	return func(received *receivedRequest) {
		key := received.Header.Get(keyHeader)
		received.bank.mu.Lock()
		if received.Method != http.MethodGet && (key == "" || !received.bank.keys[key]) {
			received.bank.keys[key] = true
			received.bank.charges++
		}
		received.bank.mu.Unlock()
		next(received)
	}
}

var respondPaid = applyCharge(respondWith(http.StatusOK, "paid"))

// respondWith returns a step that sends status, body and header, given as name-value pairs.
func respondWith(status int, body string, header ...string) step {
	return func(received *receivedRequest) {
		for pair := range slices.Chunk(header, 2) {
			received.w.Header().Set(pair[0], pair[1])
		}
		received.w.WriteHeader(status)
		_, _ = io.WriteString(received.w, body)
	}
}

func respondStatus(code int, header ...string) step {
	return respondWith(code, "private reason", header...)
}

func resetConnection(*receivedRequest) { panic(http.ErrAbortHandler) }

func blockUntilCancelled(received *receivedRequest) { <-received.Context().Done() }

func respondAfter(delay time.Duration, next step) step {
	return func(received *receivedRequest) {
		select {
		case <-time.After(delay):
			next(received)
		case <-received.Context().Done():
		}
	}
}

// truncateResponse returns a step that sends half of the body and resets the connection.
func truncateResponse(code int) step {
	return func(received *receivedRequest) {
		respondWith(code, "pa", "Content-Length", fmt.Sprint(len("paid")))(received)
		_ = http.NewResponseController(received.w).Flush()
		resetConnection(received)
	}
}
