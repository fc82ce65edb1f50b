package wire

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

const (
	// maxSharedFetchAge is the age after which a pending fetch is no longer shared with new
	// callers. It is needed because OAuth2.Source may have no timeout.
	maxSharedFetchAge = 30 * time.Second
	// The delay after a fetch that was rejected, or throttled with no Retry-After, doubles
	// between these bounds.
	minFetchDelay, maxFetchDelay = time.Second, 30 * time.Second
	// The delay between refreshes that do not end the 401s doubles between these bounds.
	minRefreshDelay, maxRefreshDelay = 10 * time.Second, 5 * time.Minute
	// revokedRejectionCount consecutive 401s for a token that was accepted before shorten
	// that delay to minRefreshDelay.
	revokedRejectionCount = 20
)

// tokenSource caches a token. Concurrent callers share one fetch of the next token.
type tokenSource struct {
	errorPrefix string
	userSource  oauth2.TokenSource // OAuth2.Source, or nil
	fetchToken  func() (*oauth2.Token, error)

	mu      sync.Mutex
	token   *oauth2.Token
	renewAt time.Time // zero if the token does not expire
	pending *tokenFetch

	// After a fetch that the token endpoint rejected or throttled, callers receive
	// fetchErr until nextFetch.
	fetchErr   error
	nextFetch  time.Time
	fetchDelay time.Duration

	// A 401 may mean a revoked token, or only that one request is not allowed. These
	// fields keep requests of the second kind from using up the token endpoint's quota.
	refreshedAt    time.Time
	refreshDelay   time.Duration
	wasAccepted    bool // the provider has accepted token
	rejectionCount int  // consecutive 401s for token
}

type tokenFetch struct {
	started    time.Time
	isRefresh  bool // it follows a 401
	done       chan struct{}
	token      *oauth2.Token
	err        error
	panicValue any
}

func (s *tokenSource) getToken(ctx context.Context) (*oauth2.Token, error) {
	s.mu.Lock()
	token, now := s.token, time.Now()
	if token != nil && (s.renewAt.IsZero() || now.Before(s.renewAt)) {
		s.mu.Unlock()
		return token, nil
	}
	if now.Before(s.nextFetch) {
		defer s.mu.Unlock()
		if token != nil && now.Before(token.Expiry) {
			return token, nil
		}
		return nil, s.fetchErr
	}
	fetch := s.startFetch(false)
	s.mu.Unlock()
	renewed, err := s.waitForFetch(ctx, fetch)
	if err != nil && token != nil && time.Now().Before(token.Expiry) {
		return token, nil
	}
	return renewed, err
}

// refreshToken returns the token with which to resend a request whose token was rejected
// with a 401, or nil. Other requests use the rejected token until a fetch replaces it.
func (s *tokenSource) refreshToken(ctx context.Context, rejected *oauth2.Token) *oauth2.Token {
	s.mu.Lock()
	token := s.token
	var fetch *tokenFetch
	if token == rejected {
		delay := s.refreshDelay
		if s.rejectionCount++; s.wasAccepted && s.rejectionCount >= revokedRejectionCount {
			delay = min(delay, minRefreshDelay)
		}
		if s.pending != nil || time.Since(s.refreshedAt) >= delay && !time.Now().Before(s.nextFetch) {
			fetch = s.startFetch(true)
		}
	}
	s.mu.Unlock()
	if fetch != nil {
		token, _ = s.waitForFetch(ctx, fetch) // the caller reports the 401
	}
	if token == nil || token.AccessToken == rejected.AccessToken {
		return nil
	}
	return token
}

// recordAccepted records a response other than 401 to a request with token.
func (s *tokenSource) recordAccepted(token *oauth2.Token, isResend bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if token != s.token {
		return
	}
	if s.wasAccepted, s.rejectionCount = true, 0; isResend {
		s.refreshDelay = 0
	}
}

// startFetch returns the pending fetch, or starts one. The caller holds s.mu.
func (s *tokenSource) startFetch(isRefresh bool) *tokenFetch {
	if s.pending == nil || time.Since(s.pending.started) > maxSharedFetchAge {
		s.pending = &tokenFetch{started: time.Now(), isRefresh: isRefresh, done: make(chan struct{})}
		go s.runFetch(s.pending)
	}
	return s.pending
}

// waitForFetch repeats a panic of the fetch in the caller's goroutine, where it can be recovered.
func (s *tokenSource) waitForFetch(ctx context.Context, fetch *tokenFetch) (*oauth2.Token, error) {
	select {
	case <-fetch.done:
		if fetch.panicValue != nil {
			panic(fetch.panicValue)
		}
		return fetch.token, fetch.err
	case <-ctx.Done():
		return nil, fmt.Errorf("%s: %w", s.errorPrefix, ctx.Err())
	}
}

func (s *tokenSource) runFetch(fetch *tokenFetch) {
	var token *oauth2.Token
	var err error
	defer func() {
		fetch.panicValue = recover()
		s.recordFetch(fetch, token, err)
		close(fetch.done)
	}()
	token, err = s.fetchToken()
}

func (s *tokenSource) recordFetch(fetch *tokenFetch, token *oauth2.Token, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending == fetch {
		s.pending = nil
	}
	if err != nil || token == nil || token.AccessToken == "" || !isValidValue("header", token.Type()+token.AccessToken) {
		if err = engine.SanitizeTokenError(err); s.fetchDelay == 0 {
			err = engine.LimitUnconfirmedPause(err)
		}
		fetch.err = notAppliedError{fault.Integration, fmt.Errorf("%s: %w", s.errorPrefix, err)}
		if errors.Is(err, fault.ErrThrottled) || errors.Is(err, fault.ErrCredentials) {
			s.fetchDelay = min(max(2*s.fetchDelay, minFetchDelay), maxFetchDelay)
			delay, hasRetryAfter := fault.RetryAfter(err)
			if !hasRetryAfter {
				delay = s.fetchDelay
			}
			s.fetchErr, s.nextFetch = fetch.err, time.Now().Add(delay)
		}
		return
	}
	// The copy has its own identity, and none of the response's other properties.
	token = &oauth2.Token{AccessToken: token.AccessToken, TokenType: token.TokenType, Expiry: token.Expiry}
	fetch.token, s.token, s.renewAt = token, token, token.Expiry
	if !token.Expiry.IsZero() {
		s.renewAt = token.Expiry.Add(-min(10*time.Second, time.Until(token.Expiry)/2))
	}
	s.fetchDelay, s.wasAccepted, s.rejectionCount = 0, false, 0
	if fetch.isRefresh {
		s.refreshedAt, s.refreshDelay = time.Now(), min(max(2*s.refreshDelay, minRefreshDelay), maxRefreshDelay)
	}
}

// usedToken is the OAuth token in a request's Authorization header.
type usedToken struct {
	source *tokenSource // nil if there is none
	token  *oauth2.Token
}

func (r *request) setToken(source *tokenSource, token *oauth2.Token) {
	r.setValue("header", "Authorization", getAuthScheme(token)+" "+token.AccessToken)
	r.usedToken, r.HasOAuthToken = usedToken{source, token}, true
}

// sendAuthorized sends r. After a 401 for an OAuth token it refreshes the token and resends
// r once, unless its body is a stream. That is safe for a write, since a 401 applies nothing.
func (c *Client) sendAuthorized(ctx context.Context, r *request) (engine.Response, error) {
	for isResend := false; ; isResend = true {
		response, err := c.engine.SendRequest(ctx, &r.Request)
		if status, ok := errors.AsType[*outguard.StatusError](err); ok {
			response.Status, response.Header = status.Status, status.Header
		}
		source, token := r.usedToken.source, r.usedToken.token
		if source == nil || response.Status == 0 {
			return response, err
		}
		if response.Status != http.StatusUnauthorized {
			source.recordAccepted(token, isResend)
			return response, err
		}
		if isResend {
			return response, err
		}
		if token = source.refreshToken(ctx, token); token == nil || r.Stream != nil {
			return response, err
		}
		r.Header = r.Header.Clone() // the engine retains the first one
		r.setToken(source, token)
	}
}

// getAuthScheme returns the Authorization scheme of token. Some servers give a bearer token a
// token_type, such as BearerToken, that they do not accept as a scheme.
func getAuthScheme(token *oauth2.Token) string {
	if name := strings.ToLower(token.TokenType); strings.HasPrefix(name, "bearer") || name == "jwt" || name == "access_token" {
		return "Bearer"
	}
	return token.Type()
}
