package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/internal/runtime/transport"
)

// NewTokenClient returns a client for OAuth 2 token requests. It has the system's
// TLS and proxy settings, and its requests are in no call's record.
func (s *System) NewTokenClient() *http.Client {
	p := s.policies.Load()
	return &http.Client{Transport: p.pool, CheckRedirect: disableRedirects, Timeout: p.AttemptTimeout}
}

// isTokenRequest reports whether r is an OAuth 2 token request, which changes no
// business data and so is not recorded.
func (r *request) isTokenRequest() bool {
	if r.Method != http.MethodPost || !bytes.Contains(r.body, []byte("grant_type=")) {
		return false
	}
	grantType := r.parseFormBody().Get("grant_type")
	return grantType == "client_credentials" || grantType == "refresh_token" || strings.HasPrefix(grantType, "urn:ietf:params:oauth:grant-type:")
}

// sendTokenRequest has its own timeout, since a token source rarely has the verb's context.
func (s *System) sendTokenRequest(r *request) (*http.Response, error) {
	user, _, _ := r.BasicAuth()
	clientID := cmp.Or(r.parseFormBody().Get("client_id"), user)
	s.tokenClientID.Store(&clientID)
	// The scope is the client's, since a token request rarely has the context of a tenant.
	scope := policy.Scope{Method: r.Method, Resource: r.URL.Host + r.URL.Path + " " + clientID}
	if throttle := s.throttles.GetValue(scope, nil); throttle != nil {
		if pause := throttle.GetStatus().Pause; pause > 0 {
			return nil, fault.WithOutcome(fault.Wrap(fault.Integration, newTokenThrottledError("the token endpoint asked for a pause", pause)), fault.NotApplied)
		}
	}
	r.Body, r.GetBody = io.NopCloser(bytes.NewReader(r.body)), nil
	resp, err := s.NewTokenClient().Do(&r.Request)
	if err != nil {
		return nil, cmp.Or(r.ctx.Err(), fault.Wrap(fault.Integration, SanitizeTokenError(err)))
	}
	if pause := parseRetryAfter(resp.Header); pause > 0 && resp.StatusCode >= http.StatusBadRequest {
		s.throttles.GetValue(scope, policy.NewThrottle).RecordResponse(policy.SendPermit{}, false, pause)
	}
	return resp, nil
}

// tokenThrottledError means that a token endpoint responded with 429 or Retry-After.
type tokenThrottledError struct {
	text    string
	retryAt time.Time
}

func newTokenThrottledError(text string, retryAfter time.Duration) error {
	return &tokenThrottledError{text, time.Now().Add(min(retryAfter, policy.MaxPause))}
}

func (e *tokenThrottledError) Error() string             { return e.text }
func (e *tokenThrottledError) Is(target error) bool      { return target == fault.ErrThrottled }
func (e *tokenThrottledError) RetryAfter() time.Duration { return max(time.Until(e.retryAt), 0) }

// LimitUnconfirmedPause limits the delay in err, a result of [SanitizeTokenError], to
// [policy.MaxUnconfirmedPause].
func LimitUnconfirmedPause(err error) error {
	if throttled, ok := errors.AsType[*tokenThrottledError](err); ok {
		return newTokenThrottledError(throttled.text, min(throttled.RetryAfter(), policy.MaxUnconfirmedPause))
	}
	return err
}

func isTokenThrottled(err error) bool {
	_, isThrottled := errors.AsType[*tokenThrottledError](err)
	return isThrottled
}

// SanitizeTokenError describes a failed OAuth 2 token request without err's text,
// which may quote a response or a secret.
func SanitizeTokenError(err error) error {
	if throttled, ok := errors.AsType[*tokenThrottledError](err); ok {
		return throttled
	}
	if rejection, ok := errors.AsType[*oauth2.RetrieveError](err); ok && rejection.Response != nil {
		status := rejection.Response.StatusCode
		text := "the token endpoint returned " + strconv.Itoa(status)
		switch rejection.ErrorCode {
		case "invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type", "invalid_scope":
			text += ", " + rejection.ErrorCode
		}
		if retryAfter := parseRetryAfter(rejection.Response.Header); retryAfter > 0 || status == http.StatusTooManyRequests {
			return newTokenThrottledError(text, retryAfter)
		}
		if status == http.StatusBadRequest || classifyStatus(status, ClassRead) == eventUnauthorized {
			return fmt.Errorf("%w: %s", fault.ErrCredentials, text)
		}
		return errors.New(text)
	}
	switch urlErr, ok := errors.AsType[*url.Error](err); {
	case errors.Is(err, transport.ErrProxyAuthRequired):
		return fmt.Errorf("%w: %w", fault.ErrCredentials, transport.ErrProxyAuthRequired)
	case ok && urlErr.Timeout():
		return errors.New("the token request timed out")
	case ok:
		return errors.New("the token endpoint could not be reached")
	default:
		return errors.New("the token source returned no usable token")
	}
}
