package engine

import (
	"net/http"
	"slices"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/profile"
)

// statusClientClosedRequest is the status of nginx and of Google's APIs for a cancelled request.
const statusClientClosedRequest = 499

// provesNotApplied reports whether status means that the request was not applied. A
// gateway sends 408, or an unregistered code such as 460 or 499, after it has forwarded
// the request, and Stripe sends 424 when a call to one of its dependencies failed.
func provesNotApplied(status int) bool {
	return status/100 == 4 && http.StatusText(status) != "" && status != http.StatusRequestTimeout && status != http.StatusFailedDependency
}

// classifyResponse returns the event and the write's outcome for a response that is
// not a success, from its status and the provider's profile.
func (r *request) classifyResponse(resp *http.Response, rawBody []byte) (event, fault.Outcome) {
	p, status := &r.attempt.call.policies.Profile, resp.StatusCode
	var ev event
	switch isWrite := r.class != ClassRead; {
	case r.class == ClassKeyed && p.IsStillRunning(status, resp.Header, rawBody), isWrite && matchesResponse(p.StillRunning, resp, rawBody):
		ev = eventKeyInUse
	case isWrite && matchesResponse(p.Duplicate, resp, rawBody):
		ev = eventDuplicate
	case matchesResponse(p.Throttled, resp, rawBody):
		ev = eventThrottled
	default:
		ev = classifyStatus(status, r.class)
	}
	if outcome := eventTable[ev].outcome; outcome != fault.NotApplied || provesNotApplied(status) {
		return ev, outcome
	}
	return ev, fault.Unknown
}

func classifyStatus(status int, class Class) event {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired:
		return eventUnauthorized
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests:
		return eventThrottled
	case http.StatusFailedDependency, statusClientClosedRequest:
		return eventInconclusive
	}
	switch {
	case status/100 == 4 && (class == ClassRead || provesNotApplied(status)):
		return eventRejected
	case status/100 == 4:
		return eventInconclusive
	case status/100 == 3:
		return eventRedirected
	default:
		return eventProviderFailed
	}
}

func matchesResponse(signals []profile.Signal, resp *http.Response, rawBody []byte) bool {
	return profile.MatchesAnySignal(signals, resp.StatusCode, resp.Header, rawBody)
}

// isSuccess reports whether resp is a 2xx that the profile gives no other meaning.
// It reads the start of the body only if a signal names the status.
func (r *request) isSuccess(resp *http.Response) bool {
	if resp.StatusCode/100 != 2 {
		return false
	}
	p := &r.attempt.call.policies.Profile
	namesStatus := func(s profile.Signal) bool { return s.Status == resp.StatusCode }
	if !slices.ContainsFunc(p.Throttled, namesStatus) && (r.class == ClassRead || !slices.ContainsFunc(p.StillRunning, namesStatus)) {
		return true
	}
	rawBody, err := r.peekBody(resp)
	ev, _ := r.classifyResponse(resp, rawBody)
	return err == nil && ev != eventKeyInUse && ev != eventThrottled
}
