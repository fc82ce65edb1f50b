package engine

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/oauth2"

	"github.com/outguard-dev/outguard/fault"
)

// thirdPartyExchange is the result of a third-party client's request. The client's
// errors have no kind, so they are classified from its latest exchange.
type thirdPartyExchange struct {
	label   string
	query   string
	status  int
	failure *callError // nil if the response was a success
}

func (a *Attempt) beginExchange(r *request) *thirdPartyExchange {
	a.call.mu.Lock()
	defer a.call.mu.Unlock()
	a.lastExchange = &thirdPartyExchange{label: r.getLabel(), query: r.URL.RawQuery}
	return a.lastExchange
}

// failExchange records failure and makes exchange the attempt's latest, unless it is
// a parallel request that an earlier failure cancelled. The caller holds call.mu.
func (a *Attempt) failExchange(exchange *thirdPartyExchange, failure *callError) {
	if failure.event != eventCancelled || a.lastExchange.failure == nil {
		a.lastExchange = exchange
	}
	exchange.failure = failure
}

// findExchange returns a copy of the exchange that caused err: a rejected token
// request, or else the attempt's latest. It returns nil if there is none.
func (a *Attempt) findExchange(err error) *thirdPartyExchange {
	if _, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		ev, cause := eventNotConnected, SanitizeTokenError(err)
		if errors.Is(cause, fault.ErrCredentials) {
			ev = eventUnauthorized
		}
		if isTokenThrottled(cause) {
			ev = eventThrottled
		}
		failure := a.call.newError(ev, "", cause)
		failure.retryAfter, failure.retryAllowed = failure.RetryAfter(), ev == eventThrottled
		return &thirdPartyExchange{failure: failure}
	}
	a.call.mu.Lock()
	defer a.call.mu.Unlock()
	if a.lastExchange == nil {
		return nil
	}
	return new(*a.lastExchange)
}

// getFailure returns the failure that caused clientErr, a third-party client's error.
func (e *thirdPartyExchange) getFailure(a *Attempt, clientErr error) *callError {
	c := a.call
	// A polling client continues after a success or a 404, until its context ends.
	if contextErr := a.Err(); contextErr != nil && (e.failure == nil || e.failure.event == eventRejected && errors.Is(clientErr, contextErr)) {
		ev, cause := a.classifyInterruption(a)
		return c.newError(ev, "", cause)
	}
	if e.failure != nil {
		return e.failure
	}
	return c.newError(eventMalformed, e.label, fmt.Errorf("the client could not process the response with status %d", e.status))
}

// redactURLs removes from failure's text the URLs that http.Client puts in its
// errors, and the query of exchange, which may be nil.
func redactURLs(failure *callError, urlErrors []*url.Error, exchange *thirdPartyExchange) {
	var quotedPairs, plainPairs []string
	for _, urlErr := range urlErrors {
		origin := "..."
		if parsed, err := url.Parse(urlErr.URL); err == nil && parsed.Host != "" {
			origin = parsed.Scheme + "://" + parsed.Host
		}
		if urlErr.URL != origin && urlErr.URL != "" {
			quotedPairs = append(quotedPairs, strconv.Quote(urlErr.URL), strconv.Quote(origin))
			plainPairs = append(plainPairs, urlErr.URL, origin)
			urlErr.URL = origin
		}
	}
	if exchange != nil && exchange.query != "" {
		plainPairs = append(plainPairs, exchange.query, "...")
	}
	if len(plainPairs) == 0 {
		return
	}
	if text := strings.NewReplacer(append(quotedPairs, plainPairs...)...).Replace(failure.text); text != failure.text {
		failure.text, failure.cause, failure.hiddenCause = text, nil, failure.cause
	}
}
