package engine

import (
	"context"
	"errors"
	"net/http/httptrace"
	"slices"

	"github.com/outguard-dev/outguard/fault"
)

var errUnrecordedRequest = errors.New("the function sent a request with another http.Client, which may have been a write")

// clientTraceKey is the unexported context key under which net/http looks up a trace.
var clientTraceKey = func() any {
	recorder := &keyRecorder{Context: context.Background()}
	httptrace.ContextClientTrace(recorder)
	return recorder.key
}()

type keyRecorder struct {
	context.Context
	key any
}

func (r *keyRecorder) Value(key any) any {
	r.key = key
	return nil
}

// getClientTrace returns a trace that detects a request of any other http.Client:
// http.Transport calls GotConn, and a system's pool of http.ClientConns does not.
// It is built on first use, so that an attempt with no request does not allocate it.
func (a *Attempt) getClientTrace() *httptrace.ClientTrace {
	if trace := a.clientTrace.Load(); trace != nil {
		return trace
	}
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { a.hasUnrecordedRequest.Store(true) }}
	httptrace.WithClientTrace(a.Context, trace) // adds the hooks of the caller's trace
	a.clientTrace.Store(trace)
	return trace
}

// markUnrecordedWrite remembers an ended attempt's request on another client as the call's
// write, with outcome, if the call has sent none or the attempt is a failover that has applied
// none. Any other fallback may have passed the command to a queue, which will repeat the key.
func (a *Attempt) markUnrecordedWrite(outcome fault.Outcome) {
	c := a.call
	if !a.hasUnrecordedRequest.Load() || !c.usesKeyMemory() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	mayBeApplied := func(w *write) bool { return w.getOwnOutcome() != fault.NotApplied }
	if a.mayFailOver && !slices.ContainsFunc(c.record.writes, mayBeApplied) || !a.isFallback && len(c.record.writes) == 0 {
		c.record.hasUnrecordedWrite = true
		c.system.keys.addOutcome(c.hashKey(), externalWrite, c.startTime, outcome)
	}
}

// WithoutClientTrace returns a context for loading credentials or signing, whose
// requests on another http.Client are not taken for writes.
func WithoutClientTrace(ctx context.Context) context.Context {
	return context.WithValue(ctx, clientTraceKey, nil)
}

// recordUnrecordedRequest makes the outcome of a failed attempt Unknown if it sent a
// request with another client, and then returns the reason.
func (a *Attempt) recordUnrecordedRequest() error {
	if !a.hasUnrecordedRequest.Load() {
		return nil
	}
	a.call.recordOutcome(fault.Unknown)
	return errUnrecordedRequest
}
