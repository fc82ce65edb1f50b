package problem_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/problem"
)

const secret = "sk_live_42"

// callError is a stub of a verb's error.
type callError struct {
	cause   error
	kind    fault.Kind
	outcome fault.Outcome
	wait    time.Duration
}

func (c callError) Error() string             { return "bank " + secret + ": " + c.cause.Error() }
func (c callError) Unwrap() error             { return c.cause }
func (c callError) Kind() fault.Kind          { return c.kind }
func (c callError) Outcome() fault.Outcome    { return c.outcome }
func (c callError) RetryAfter() time.Duration { return c.wait }

func newIntegrationError(cause error, outcome fault.Outcome) error {
	return callError{cause: cause, kind: fault.Integration, outcome: outcome}
}

func newRejectionError(cause error) error {
	return callError{cause: cause, kind: fault.Domain, outcome: fault.NotApplied}
}

type responseError struct{}

func (responseError) Error() string       { return "402 " + secret }
func (responseError) Kind() fault.Kind    { return fault.Domain }
func (responseError) ProviderStatus() int { return http.StatusPaymentRequired }

// domainError is a user-defined Domain error with a cause.
type domainError struct {
	text    string
	cause   error
	members map[string]any
}

func (e domainError) Error() string                             { return e.text }
func (e domainError) Unwrap() error                             { return e.cause }
func (domainError) Kind() fault.Kind                            { return fault.Domain }
func (e domainError) Problem() (string, string, map[string]any) { return "", "", e.members }

type document struct {
	Type, Title, Detail, Outcome, TraceID string
	Status                                int
}

func writeProblem(ctx context.Context, t *testing.T, err error) (*httptest.ResponseRecorder, document) {
	t.Helper()
	w := httptest.NewRecorder()
	problem.Write(w, httptest.NewRequestWithContext(ctx, http.MethodPost, "/pay?key=in_the_query", nil), err)
	var doc document
	if err := json.Unmarshal(w.Body.Bytes(), &doc); err != nil {
		t.Fatal(err)
	}
	if doc.Status != w.Code || doc.Type == "" || doc.Title == "" || doc.Detail == "" ||
		w.Header().Get("Content-Type") != "application/problem+json" || strings.Contains(w.Body.String(), secret) {
		t.Errorf("%v: response %d %v %s", err, w.Code, w.Header(), w.Body)
	}
	return w, doc
}

func TestWriteSelectsStatus(t *testing.T) {
	errSecret := errors.New(secret)
	for _, tt := range []struct {
		err      error
		expected string // status, outcome and Retry-After
	}{
		{fault.Invalid("amount", "is required"), "400 not_applied "},
		{OrderTooLarge{}, "422 not_applied "},
		{newRejectionError(responseError{}), "422 not_applied "},
		{fmt.Errorf("%s: %w", secret, fault.ErrConflict), "409 not_applied "},
		{fmt.Errorf("%s: %w", secret, fault.ErrNotFound), "404 not_applied "},
		{newIntegrationError(errSecret, fault.NotApplied), "502 not_applied "},
		{newIntegrationError(errSecret, fault.Unknown), "502 unknown "},
		{newIntegrationError(errSecret, fault.Applied), "502 applied "},
		{newIntegrationError(fault.ErrBreakerOpen, fault.NotApplied), "503 not_applied 1"},
		{newIntegrationError(fault.ErrBulkheadFull, fault.NotApplied), "503 not_applied 1"},
		{newIntegrationError(fault.ErrRateLimited, fault.NotApplied), "503 not_applied 1"},
		{callError{fault.ErrThrottled, fault.Integration, fault.NotApplied, 2100 * time.Millisecond}, "503 not_applied 3"},
		{callError{fault.ErrThrottled, fault.Integration, fault.Unknown, time.Second}, "502 unknown "},
		{newIntegrationError(fault.ErrBreakerOpen, fault.Applied), "502 applied "},
		{errors.Join(newIntegrationError(fault.ErrBreakerOpen, fault.NotApplied), newIntegrationError(errSecret, fault.Unknown)), "502 unknown "},
		{newIntegrationError(fault.ErrTimeout, fault.Unknown), "504 unknown "},
		{domainError{text: secret, cause: newIntegrationError(errSecret, fault.Unknown), members: map[string]any{"k": secret}}, "502 unknown "},
		{newIntegrationError(context.Canceled, fault.Unknown), "502 unknown "}, // not cancelled by this request's client
		{fault.Wrap(fault.Technical, errSecret), "500 unknown "},
		{errSecret, "500 unknown "},
		{nil, "500 unknown "},
	} {
		w, doc := writeProblem(t.Context(), t, tt.err)
		if actual := fmt.Sprint(w.Code, " ", doc.Outcome, " ", w.Header().Get("Retry-After")); actual != tt.expected {
			t.Errorf("%v: actual %q, expected %q", tt.err, actual, tt.expected)
		}
	}
}

func TestDetailContainsOnlyRejectionMessage(t *testing.T) {
	const defaultDetail, declined = "The request was rejected.", "card declined"
	sentinel, errSecret := fault.New(fault.Domain, declined), errors.New(secret)
	for _, tt := range []struct {
		err      error
		expected string
	}{
		{fmt.Errorf("%s: %w", secret, sentinel), declined},
		{newRejectionError(fault.Refused(sentinel)), declined},
		{newRejectionError(fmt.Errorf("%w: %w", responseError{}, sentinel)), declined},
		{domainError{text: declined, cause: newRejectionError(responseError{})}, declined},
		{domainError{text: declined + ": " + secret, cause: errSecret}, declined},
		{domainError{text: "declined (" + secret + ")", cause: fmt.Errorf("bank: %w", errSecret)}, defaultDetail},
		{domainError{text: declined, members: map[string]any{"detail": secret, "status": 200}}, declined},
		{domainError{text: declined, members: map[string]any{"rate": math.NaN()}}, declined},
		{newRejectionError(responseError{}), defaultDetail},
		{fault.Wrap(fault.Domain, errSecret), defaultDetail},
		{fault.Refused(errSecret), defaultDetail},
		{fault.Wrap(fault.Domain, fault.New(fault.Technical, secret)), defaultDetail},
		{domainError{text: "already paid", cause: fault.ErrConflict}, "already paid"},
		{fault.Conflict("already paid"), "already paid"},
		{fault.NotFound("no such order"), "no such order"},
		{fault.ErrConflict, "The request conflicts with the current state."},
		{fault.New(fault.Validation, "the body is not JSON"), "the body is not JSON"},
	} {
		if _, doc := writeProblem(t.Context(), t, tt.err); doc.Detail != tt.expected {
			t.Errorf("%v: actual %q, expected %q", tt.err, doc.Detail, tt.expected)
		}
	}
}
