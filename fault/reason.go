package fault

import (
	"errors"
	"time"
)

// The reasons for which a verb fails. Test for them with [errors.Is].
var (
	// ErrBreakerOpen means that the provider's breaker rejected the call.
	ErrBreakerOpen = errors.New("circuit breaker is open")
	// ErrBulkheadFull means that too many calls to the provider were in flight.
	ErrBulkheadFull = errors.New("bulkhead is full")
	// ErrRateLimited means that the configured rate_limit issued no permit in time.
	ErrRateLimited = errors.New("rate limit reached")
	// ErrThrottled means that the provider returned 408, 425, 429 or a response in its
	// profile's throttled list, or that an earlier one kept this request from being sent.
	ErrThrottled = errors.New("provider throttled the request")
	// ErrTimeout means that an attempt's, the call's or the caller's deadline passed.
	ErrTimeout = errors.New("timed out")
	// ErrAttemptsUsed means that retries stopped at retry.attempts.
	ErrAttemptsUsed = errors.New("no attempts left")
	// ErrBudgetEmpty means that retries stopped because the retry budget is exhausted.
	ErrBudgetEmpty = errors.New("retry budget is empty")
	// ErrKeyExpired means that a resumed call was not sent, because its key has
	// expired at the provider, or the key's lifetime is not known.
	ErrKeyExpired = errors.New("idempotency key may have expired at the provider")
	// ErrDuplicate means that the provider reported the key or the action as already
	// used, or that an earlier call with the key wrote elsewhere. The outcome is
	// Unknown: look up the earlier write.
	ErrDuplicate = errors.New("provider reported a duplicate")
	// ErrMisuse means that a request was rejected because it breaks the verbs'
	// rules. It is a programming error and is never retried.
	ErrMisuse = errors.New("unsafe use of a verb")
)

// ErrConflict marks a Domain error as a conflict with the current state, which package
// problem maps to 409 instead of 422. Make one with [Conflict], wrap it, or
// match it in an Is method.
var ErrConflict = New(Domain, "conflict")

// Conflict returns a Domain error with its own text that is [ErrConflict].
func Conflict(text string) error { return &sentinelError{textError{text, Domain}, ErrConflict} }

// ErrNotFound marks a Domain error as a request for something that does not
// exist, which package problem maps to 404. A provider's 404 is not one until the
// adapter says so: it may also mean a wrong URL.
var ErrNotFound = New(Domain, "not found")

// NotFound returns a Domain error with its own text that is [ErrNotFound].
func NotFound(text string) error { return &sentinelError{textError{text, Domain}, ErrNotFound} }

type sentinelError struct {
	textError
	sentinel error
}

func (e *sentinelError) Is(target error) bool { return target == e.sentinel }

// ErrCredentials means that the provider rejected the credentials, with 401, 403
// or 407. An adapter wraps it where a provider says so in another way. It is not
// retried, and does not count against the breaker.
var ErrCredentials = New(Integration, "provider refused our credentials") // stored failures are matched by this text

// RetryAfter returns how long the provider, or an open breaker, asked the
// caller to wait.
func RetryAfter(err error) (time.Duration, bool) {
	var e interface{ RetryAfter() time.Duration }
	if !errors.As(err, &e) {
		return 0, false
	}
	delay := e.RetryAfter()
	return delay, delay > 0
}
