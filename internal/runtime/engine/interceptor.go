package engine

import (
	"context"
	"net/http"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

// WriteInterceptor observes the verbs that run under a context, so that package
// durable can store a write before it is sent. Those verbs run no fallbacks, so
// every result is the provider's.
type WriteInterceptor interface {
	// InterceptWrite is called before each send of an authorized write. An error
	// prevents the send and ends the call. ctx ends with the attempt.
	InterceptWrite(ctx context.Context, w *WriteInfo) error
	// RecordFailure is called when an outermost verb returns an error.
	RecordFailure()
}

// WriteInfo describes a request that may change a provider. URL, Header and Body may
// contain credentials, and must not be stored.
type WriteInfo struct {
	System, Key, Method, URL string
	Tenant                   string
	Header                   http.Header // before signing, and without trace headers; read-only
	HasOAuthToken            bool        // the credential in Header is a token that changes when it is refreshed
	OAuthClientID            string      // of the flow that issued that token, or "" if it is not known
	Body                     []byte
	Streamed                 bool          // Body is not known
	Class                    Class         // ClassOnce for any write outside Keyed
	Lifetime                 time.Duration // of a key, or 0 if not known
	FirstSent                time.Time
	// GetResult returns the write's current result.
	GetResult func() WriteResult
}

// WriteResult is what the record contains about a write.
type WriteResult struct {
	Outcome        fault.Outcome // of all of its sends
	Declined       bool          // the provider rejected the latest send by a business rule
	RetryForbidden bool          // by the provider
}

// CallInfo describes the verb that a context belongs to.
type CallInfo struct {
	// MayQueue is true in a fallback that may queue a write.
	MayQueue bool
	// System is the only system that a queued write may be sent to, or "" for any.
	System     string
	Outcome    fault.Outcome
	Writes     []*WriteInfo  // whose outcome is not NotApplied
	RetryAfter time.Duration // requested by the provider
}

type interceptorKey struct{}

// WithInterceptor returns a context whose verbs report to interceptor.
func WithInterceptor(ctx context.Context, interceptor WriteInterceptor) context.Context {
	return context.WithValue(ctx, interceptorKey{}, interceptor)
}

// GetInterceptor returns the write interceptor of ctx, or nil.
func GetInterceptor(ctx context.Context) WriteInterceptor {
	interceptor, _ := ctx.Value(interceptorKey{}).(WriteInterceptor)
	return interceptor
}

// GetCallInfo describes the innermost verb of ctx, if that verb is running.
func GetCallInfo(ctx context.Context) (info CallInfo, isRunning bool) {
	a := getAttempt(ctx)
	if a == nil {
		return info, false
	}
	c := a.call
	c.mu.Lock()
	defer c.mu.Unlock()
	if a.ended.Load() {
		return info, false
	}
	info = CallInfo{MayQueue: a.isFallback && c.verb != VerbRead, Outcome: c.getOutcomeLocked()}
	for outer := c.outer; outer != nil; outer = outer.call.outer {
		info.MayQueue = info.MayQueue && outer.call.verb == VerbOnce
	}
	if c.verb == VerbKeyed && (info.Outcome != fault.NotApplied || !isFresh(c.ctx)) {
		info.System = c.system.name
	}
	for _, w := range c.record.writes {
		if w.failure != nil {
			info.RetryAfter = max(info.RetryAfter, w.failure.retryAfter)
		}
		if w.getOutcome() != fault.NotApplied {
			info.Writes = append(info.Writes, w.buildInfo())
		}
	}
	return info, true
}

// runInterceptor lets the context's interceptor, if there is one, store or reject the write.
func (r *request) runInterceptor() error {
	interceptor := GetInterceptor(r.ctx)
	if interceptor == nil {
		return nil
	}
	if err := interceptor.InterceptWrite(r.ctx, r.write.buildInfo()); err != nil {
		return r.failUnsent(eventUnavailable, err)
	}
	return nil
}

// notifyInterceptor tells the context's interceptor that the call failed, and
// reports whether there is one.
func (c *call) notifyInterceptor() bool {
	interceptor := GetInterceptor(c.ctx)
	if interceptor != nil && c.outer == nil {
		interceptor.RecordFailure()
	}
	return interceptor != nil
}

func (w *write) buildInfo() *WriteInfo {
	class := w.class
	if w.call.verb != VerbKeyed {
		class = ClassOnce // any key was generated for this call alone
	}
	return &WriteInfo{
		System: w.system.name, Key: w.key, Method: w.method, URL: w.url, Body: w.body, Streamed: w.isStreamed,
		Tenant: GetTenant(w.call.ctx), Header: w.header, HasOAuthToken: w.hasOAuthToken, OAuthClientID: w.oauthClientID,
		Class: class, Lifetime: w.call.policies.Profile.Lifetime, FirstSent: w.firstSent, GetResult: w.getResult,
	}
}

func (w *write) getResult() WriteResult {
	w.call.mu.Lock()
	defer w.call.mu.Unlock()
	return WriteResult{
		Outcome:        w.getOutcome(),
		Declined:       w.latestOutcome == fault.NotApplied && w.status != 0 && (w.failure == nil || w.failure.event == eventRejected),
		RetryForbidden: w.failure != nil && w.failure.retryForbidden,
	}
}
