package status

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
)

const (
	probeTimeout = 3 * time.Second
	// How long a probe's result is cached.
	successTTL = 30 * time.Second
	failureTTL = 5 * time.Second
)

// Ready returns a system's readiness handler. It responds with 503 while the breaker
// is open, and with 200 again once breaker.open_for has elapsed, even with no traffic.
//
// probe may be nil. Otherwise it must also succeed. It should send a cheap request,
// such as GET /health, and runs as an [outguard.Read] with a 3-second timeout. A
// success is cached for 30 seconds and a failure for 5 seconds.
func Ready(target outguard.Target, probe func(outguard.ReadContext) error) http.Handler {
	return &readinessHandler{target: target, observer: getEngine(target).GetObserver(), probe: probe}
}

type readinessHandler struct {
	target   outguard.Target
	observer *telemetry.Observer
	probe    func(outguard.ReadContext) error

	mu      sync.Mutex // held while the probe runs, so that concurrent requests share one probe
	failed  bool
	expires time.Time
}

func (h *readinessHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !checkMethod(w, r) {
		return
	}
	var response struct {
		System  string `json:"system"`
		Ready   bool   `json:"ready"`
		Breaker string `json:"breaker"`
		Probe   string `json:"probe,omitempty"`
	}
	if h.probe != nil && permitsCalls(h.observer.Breaker.GetStatus().State) {
		if response.Probe = "passed"; h.isProbeFailing(r.Context()) {
			response.Probe = "failed"
		}
	}
	state := h.observer.Breaker.GetStatus().State // the probe may have changed it
	response.System, response.Breaker = h.observer.Name, state.String()
	if response.Ready = permitsCalls(state) && response.Probe != "failed"; response.Ready {
		writeJSON(w, http.StatusOK, response)
	} else {
		writeJSON(w, http.StatusServiceUnavailable, response)
	}
}

func permitsCalls(state policy.State) bool { return state != policy.Open && state != policy.ForcedOpen }

func (h *readinessHandler) isProbeFailing(ctx context.Context) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().Before(h.expires) {
		return h.failed
	}
	// Later requests use the cached result, so this request's cancellation must not stop the probe.
	_, err := outguard.Read(context.WithoutCancel(ctx), h.target, func(ctx outguard.ReadContext) (struct{}, error) {
		return struct{}{}, h.probe(ctx)
	}, outguard.CallTimeout(probeTimeout))

	ttl := failureTTL
	switch {
	case err == nil:
		h.failed, ttl = false, successTTL
	case errors.Is(err, fault.ErrBulkheadFull), errors.Is(err, fault.ErrRateLimited), errors.Is(err, fault.ErrBreakerOpen):
		// A local rejection does not measure the provider, so keep the previous result.
	default:
		h.failed = true
	}
	h.expires = time.Now().Add(ttl)
	return h.failed
}
