package stripe_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// secret is in every response body, and must not appear in any error message.
const secret = "pi_1_secret_4242"

// scriptStep is the provider's behaviour for one request.
type scriptStep struct {
	declines      bool
	charges       bool
	completesLate bool // the charge completes after the response, and its key is in use until then
	respond       http.HandlerFunc
}

var (
	succeeds     = scriptStep{charges: true, respond: newResponseHandler(http.StatusOK, paidIntent)}
	declined     = scriptStep{declines: true, respond: newErrorHandler(http.StatusPaymentRequired, "card_error")}
	invalid      = scriptStep{respond: newErrorHandler(http.StatusBadRequest, "invalid_request_error")}
	badAPIKey    = scriptStep{respond: newErrorHandler(http.StatusUnauthorized, "invalid_request_error")}
	throttled    = scriptStep{respond: newErrorHandler(http.StatusTooManyRequests, "invalid_request_error")}
	unavailable  = scriptStep{respond: newErrorHandler(http.StatusServiceUnavailable, "api_error")}
	badGateway   = scriptStep{respond: newResponseHandler(http.StatusBadGateway, "<html>"+secret)}
	resetBefore  = scriptStep{respond: resetConnection}
	resetAfter   = scriptStep{charges: true, respond: resetConnection}
	resetDuring  = scriptStep{charges: true, completesLate: true, respond: resetConnection}
	failsAfter   = scriptStep{charges: true, respond: newErrorHandler(http.StatusInternalServerError, "api_error")}
	noRetry      = scriptStep{charges: true, respond: addHeader("Stripe-Should-Retry", "false", failsAfter.respond)}
	truncated    = scriptStep{charges: true, respond: addHeader("Content-Length", "1000", succeeds.respond)}
	malformed    = scriptStep{charges: true, respond: newResponseHandler(http.StatusOK, "<html>"+secret)}
	redirects    = scriptStep{charges: true, respond: addHeader("Location", "/v1/payment_intents", newResponseHandler(http.StatusTemporaryRedirect, "<html>"+secret))}
	hangs        = scriptStep{charges: true, respond: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }}
	stillRunning = scriptStep{respond: newErrorHandler(http.StatusConflict, "idempotency_error")}
)

const paidIntent = `{"id":"pi_1","object":"payment_intent","status":"succeeded","client_secret":"` + secret + `"}`

func newResponseHandler(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func newErrorHandler(status int, errorType string) http.HandlerFunc {
	return newResponseHandler(status, fmt.Sprintf(`{"error":{"type":%q,"message":%q}}`, errorType, secret))
}

func addHeader(name, value string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(name, value)
		next(w, r)
	}
}

func resetConnection(w http.ResponseWriter, _ *http.Request) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
}

// orderState is the ledger entry of one order.
type orderState struct {
	script       []scriptStep // one step per request; the last step repeats
	requestCount int
	charged      map[string]bool // one entry per charge, by key; false while the charge is in progress
}

// provider charges once for each idempotency key, as Stripe does. It identifies an
// order by its description, so that it detects a repeat with a different key.
type provider struct {
	url    string
	mu     sync.Mutex
	orders map[string]*orderState
}

func newProvider(t *testing.T) *provider {
	p := &provider{orders: map[string]*orderState{}}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *provider) setScript(order string, script []scriptStep) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.orders[order] = &orderState{script: script, charged: map[string]bool{}}
}

func (p *provider) getCounts(order string) (requestCount, chargeCount int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.orders[order].requestCount, len(p.orders[order].charged)
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.recordRequest(r.FormValue("description"), r.Header.Get("Idempotency-Key")).respond(w, r)
}

func (p *provider) recordRequest(order, key string) scriptStep {
	p.mu.Lock()
	defer p.mu.Unlock()
	a := p.orders[order]
	step := a.script[min(a.requestCount, len(a.script)-1)]
	a.requestCount++
	if key == "" {
		key = fmt.Sprint("request ", a.requestCount)
	}
	switch done, seen := a.charged[key]; {
	case seen && !done:
		a.charged[key] = true // the charge completes before the next request
		return stillRunning
	case seen && step.declines:
		return succeeds // a charged key is replayed before the card is checked
	case !seen && step.charges:
		a.charged[key] = !step.completesLate
	}
	return step
}
