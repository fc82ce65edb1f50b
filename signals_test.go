package outguard_test

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

// useProvider returns settings with a built-in profile, and the bank's key header.
func useProvider(name string) outguard.Settings { return outguard.Settings{Provider: name} }

func TestInconclusiveStatusIsUnknown(t *testing.T) {
	for _, status := range []int{http.StatusRequestTimeout, http.StatusFailedDependency, 444, 460, 499} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			runWithEachClient(t, func(t *testing.T, connect func(*bank, outguard.Settings) client) {
				b := startBank(t, applyCharge(respondStatus(status, "Idempotent-Replayed", "true")))
				c := connect(b, useProvider("stripe"))
				expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown)
				b.expectCounts(t, 1, 1)
				expectFault(t, getError(c.callOnce(t.Context())), fault.Integration, fault.Unknown)
				b.expectCounts(t, 2, 2)
			})
		})
	}
}

func TestDuplicateIsUnknownAndNotRetried(t *testing.T) {
	for name, response := range map[string]step{
		"paypal/approved": respondWith(422, `{"details":[{"issue":"PAYMENT_ALREADY_APPROVED"}]}`),
		"stripe/captured": respondWith(400, `{"error":{"code":"payment_intent_unexpected_state","payment_intent":{"status":"succeeded"}}}`),
		"stripe/token":    respondWith(400, `{"error":{"code":"token_in_use"}}`),
		"paypal":          respondWith(422, `{"name":"UNPROCESSABLE_ENTITY","details":[{"issue":"ORDER_ALREADY_CAPTURED"}]}`),
		"stripe":          respondWith(400, `{"error":{"type":"idempotency_error"}}`, "Idempotent-Replayed", "true"),
		"square":          respondWith(400, `{"errors":[{"code":"IDEMPOTENCY_KEY_REUSED"}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			provider, _, _ := strings.Cut(name, "/")
			b := startBank(t, applyCharge(response))
			c := b.newClient(t, useProvider(provider))
			expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown, fault.ErrDuplicate)
			b.expectCounts(t, 1, 1)
			expectFault(t, getError(c.callOnce(t.Context())), fault.Integration, fault.Unknown, fault.ErrDuplicate)
			expectFault(t, getError(c.callRead(t.Context())), fault.Domain, fault.NotApplied)
		})
	}
}

func TestConclusiveRejectionResolvesUnknownOutcome(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect func(*bank, outguard.Settings) client) {
		for _, rejection := range []step{respondStatus(402), respondStatus(400, "Idempotent-Replayed", "true")} {
			b := startBank(t, resetConnection, rejection)
			expectFault(t, getError(connect(b, useProvider("stripe")).callKeyed(t.Context(), "k")), fault.Domain, fault.NotApplied)
			b.expectCounts(t, 2, 0)
		}
		b := startBank(t, applyCharge(resetConnection), respondStatus(400))
		expectFault(t, getError(connect(b, useProvider("stripe")).callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown)
		b.expectCounts(t, 2, 1)
	})
}

func TestConclusiveRejectionResolvesEarlierCallUnlessApplied(t *testing.T) {
	b := startBank(t, resetConnection, respondStatus(402), respondPaid, respondStatus(402))
	c := b.newClient(t, outguard.Settings{Provider: "stripe", Retry: noRetry.Retry})
	expectFault(t, getError(c.callKeyed(t.Context(), "declined")), fault.Integration, fault.Unknown)
	expectFault(t, getError(c.callKeyed(t.Context(), "declined")), fault.Domain, fault.NotApplied)
	actual, err := c.callKeyed(t.Context(), "paid")
	expectResult(t, actual, err, "paid")
	expectFault(t, getError(c.callKeyed(t.Context(), "paid")), fault.Integration, fault.Unknown)
	c.sys.ForceOpen()
	expectFault(t, getError(c.callKeyed(t.Context(), "declined")), fault.Integration, fault.NotApplied)
	b.expectCounts(t, 4, 1)
}

func TestStillRunningMatchesSuccessStatus(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect func(*bank, outguard.Settings) client) {
		processing := respondWith(http.StatusAccepted, `{"type":"processing"}`)
		b := startBank(t, processing)
		expectFault(t, getError(connect(b, useProvider("yookassa")).callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown)
		b.expectCounts(t, 3, 0)

		byBody := outguard.Settings{Idempotency: outguard.Idempotency{StillRunning: []outguard.Signal{{Status: 200, Member: "state", Value: "running"}}}}
		b = startBank(t, respondWith(200, `{"state":"running"}`), respondPaid)
		actual, err := connect(b, byBody).callKeyed(t.Context(), "k")
		expectResult(t, actual, err, "paid")
		b.expectCounts(t, 2, 1)
	})
}

func TestProfileMarksResponseAsThrottling(t *testing.T) {
	for _, header := range [][]string{{"X-Ratelimit-Remaining", "0"}, {"Retry-After", "60"}} {
		err := getError(startBank(t, respondStatus(403, header...)).newClient(t, useProvider("github")).callOnce(t.Context()))
		expectFault(t, err, fault.Integration, fault.NotApplied, fault.ErrThrottled)
	}
	err := getError(startBank(t, respondStatus(403, "X-Ratelimit-Remaining", "7")).newClient(t, useProvider("github")).callOnce(t.Context()))
	if expectFault(t, err, fault.Integration, fault.NotApplied, fault.ErrCredentials); errors.Is(err, fault.ErrThrottled) {
		t.Errorf("%v is ErrThrottled", err)
	}
}

func TestProfileAllowsRetryOfClientError(t *testing.T) {
	b := startBank(t, respondStatus(409, "Stripe-Should-Retry", "true"), respondPaid, respondStatus(409, "Stripe-Should-Retry", "true"))
	c := b.newClient(t, useProvider("stripe"))
	actual, err := c.callKeyed(t.Context(), "k")
	expectResult(t, actual, err, "paid")
	expectFault(t, getError(c.callOnce(t.Context())), fault.Domain, fault.NotApplied)
	b.expectCounts(t, 3, 1)
}

func TestErrorTextHasErrorCodeAndRequestID(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect func(*bank, outguard.Settings) client) {
		for body, expected := range map[string]string{
			`{"error":{"type":"card_error","code":"card_declined","message":"private"}}`: "402 Payment Required, code card_declined, request id req_7",
			`{"error":{"type":"card_error"}}`:                                            "402 Payment Required, code card_error, request id req_7",
			`{"error":{"code":"private text\nline 2"}}`:                                  "402 Payment Required, request id req_7",
			`{"error":{"code":"4242-4242-4242-4242"}}`:                                   "402 Payment Required, request id req_7",
		} {
			err := getError(connect(startBank(t, respondWith(402, body, "Request-Id", "req_7")), useProvider("stripe")).callKeyed(t.Context(), "k"))
			if err == nil || !strings.HasSuffix(err.Error(), expected) {
				t.Errorf("actual %v, expected the suffix %q", err, expected)
			}
		}
	})
}
