package outguard_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

var replaySettings = outguard.Settings{Idempotency: outguard.Idempotency{Replays: true}}

func TestUnknownOutcomePersistsAfterRejection(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		for _, code := range []int{400, 401, 422, 429} {
			b := startBank(t, applyCharge(resetConnection), respondStatus(code))
			c := connect(b, defaults)
			_, err := outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
				_, err := c.postPayment(ctx, "10 EUR")
				if len(b.getRequests()) == 2 {
					err = fmt.Errorf("%w: %w", errDeclined, err)
				}
				return "", err
			})
			expectFault(t, err, fault.Integration, fault.Unknown)
			b.expectCounts(t, 2, 1)
			if errors.Is(err, errDeclined) {
				t.Errorf("%d: a domain error can be unwrapped from a write in doubt", code)
			}
			if statusErr, ok := errors.AsType[*outguard.StatusError](err); !c.sdk && (!ok || statusErr.Status != code) {
				t.Errorf("%d: the last StatusError cannot be unwrapped from %v", code, err)
			}
		}
	})
}

func TestReplayedRejectionResolvesWrite(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		for _, test := range []struct {
			retryStep step
			kind      fault.Kind
			outcome   fault.Outcome
		}{
			{respondStatus(402), fault.Domain, fault.NotApplied},
			{respondStatus(401), fault.Integration, fault.Unknown},
			{respondStatus(429), fault.Integration, fault.Unknown},
			{respondStatus(409), fault.Integration, fault.Unknown},
			{truncateResponse(402), fault.Integration, fault.Unknown},
		} {
			c := connect(startBank(t, resetConnection, test.retryStep), replaySettings)
			expectFault(t, getError(c.callKeyed(t.Context(), "k")), test.kind, test.outcome)
		}
	})
}

// payWithOverride is an adapter for a bank that reports rejections in the body of a 200.
func payWithOverride(ctx context.Context, c client, lookUp bool) (string, error) {
	return outguard.Keyed(ctx, c, "k", func(ctx outguard.KeyedContext) (string, error) {
		actual, err := c.postPayment(ctx, "10 EUR")
		switch {
		case actual == "declined":
			return "", fault.Refused(errDeclined)
		case actual == "duplicate" && lookUp:
			return c.getOrders(ctx)
		case actual == "duplicate":
			return "", fault.InDoubt(errors.New("duplicate order"))
		}
		return actual, err
	})
}

func TestAdapterOverridesOutcome(t *testing.T) {
	declined, duplicate := respondWith(200, "declined"), respondWith(200, "duplicate")
	pay := func(s outguard.Settings, script ...step) error {
		return getError(payWithOverride(t.Context(), startBank(t, script...).newClient(t, s), false))
	}
	expectFault(t, pay(defaults, declined), fault.Domain, fault.NotApplied, errDeclined)
	expectFault(t, pay(defaults, resetConnection, declined), fault.Integration, fault.Unknown)
	expectFault(t, pay(replaySettings, resetConnection, declined), fault.Domain, fault.NotApplied, errDeclined)
	expectFault(t, pay(defaults, duplicate), fault.Integration, fault.Unknown)
	expectFault(t, pay(defaults, duplicate, declined), fault.Integration, fault.Unknown)

	b := startBank(t, applyCharge(resetConnection), duplicate, respondWith(200, "found"))
	actual, err := payWithOverride(t.Context(), b.newClient(t, defaults), true)
	expectResult(t, actual, err, "found")
	b.expectCounts(t, 3, 1)
}

func TestRefusedRequiresCompleteResponse(t *testing.T) {
	for _, test := range []struct {
		step    step
		kind    fault.Kind
		outcome fault.Outcome
	}{
		{respondStatus(500), fault.Domain, fault.NotApplied},
		{applyCharge(resetConnection), fault.Integration, fault.Unknown},
		{applyCharge(truncateResponse(200)), fault.Integration, fault.Unknown},
	} {
		c := startBank(t, test.step).newClient(t, defaults)
		_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) {
			_, _ = c.postRefund(ctx, "10 EUR")
			return "", fault.Refused(errDeclined)
		})
		expectFault(t, err, test.kind, test.outcome)
	}
}

func TestInDoubtOverridesRejection(t *testing.T) {
	c := startBank(t, respondStatus(400)).newClient(t, defaults)
	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) {
		return "", fault.InDoubt(getError(c.postRefund(ctx, "10 EUR")))
	})
	expectFault(t, err, fault.Integration, fault.Unknown)
}

func TestResumedCallStartsInDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := outguard.Resumed(t.Context(), time.Now().Add(-time.Minute))
		b := startInMemoryBank(t, respondStatus(422), respondStatus(409), respondPaid, respondStatus(500))
		c := b.newClient(t, outguard.Settings{
			Idempotency: outguard.Idempotency{Lifetime: time.Hour},
			Breaker:     outguard.BreakerSettings{Window: 1},
		})
		expectFault(t, getError(c.callKeyed(ctx, "k")), fault.Integration, fault.Unknown)
		actual, err := c.callKeyed(ctx, "k")
		expectResult(t, actual, err, "paid")
		expectMisuse(t, getError(c.callOnce(ctx)), fault.Unknown)
		expectFault(t, getError(c.callRead(ctx)), fault.Integration, fault.NotApplied)
		expectFault(t, getError(c.callKeyed(ctx, "k")), fault.Integration, fault.Unknown, fault.ErrBreakerOpen)
		b.expectCounts(t, 6, 1)
	})
}

func TestExpiredKeyIsNotSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, test := range []struct {
			lifetime, age time.Duration
			sent          bool
		}{
			{time.Hour, time.Hour - 11*time.Second, true},
			{time.Hour, time.Hour - 9*time.Second, false}, // the request could arrive after the key expires
			{time.Hour, 2 * time.Hour, false},
			{0, 29 * time.Second, true},
			{0, 31 * time.Second, false},
		} {
			b := startInMemoryBank(t, respondPaid)
			c := b.newClient(t, outguard.Settings{Idempotency: outguard.Idempotency{Lifetime: test.lifetime}})
			actual, err := c.callKeyed(outguard.Resumed(t.Context(), time.Now().Add(-test.age)), "k")
			if test.sent {
				expectResult(t, actual, err, "paid")
				continue
			}
			expectFault(t, err, fault.Integration, fault.Unknown, fault.ErrKeyExpired)
			b.expectCounts(t, 0, 0)
		}
	})
}

func TestProfileSignalsControlRetries(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b := startBank(t, respondStatus(500, "Stripe-Should-Retry", "false"))
		expectFault(t, getError(connect(b, outguard.Settings{Provider: "stripe"}).callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown)
		b.expectCounts(t, 1, 0)

		running := respondWith(422, `{"errorCode":"704"}`, "Transient-Error", "true")
		b = startBank(t, applyCharge(resetConnection), running, respondPaid)
		actual, err := connect(b, outguard.Settings{Provider: "adyen"}).callKeyed(t.Context(), "k")
		expectResult(t, actual, err, "paid")
		b.expectCounts(t, 3, 1)
	})
}

func TestRefusedDoesNotOverrideFinishedCall(t *testing.T) {
	c := startBank(t, applyCharge(respondStatus(500))).newClient(t, defaults)
	expectFault(t, fault.Refused(getError(c.callOnce(t.Context()))), fault.Integration, fault.Unknown)
	_, err := outguard.Once(t.Context(), c, func(outguard.OnceContext) (string, error) {
		return "", fault.Refused(getError(c.callOnce(t.Context())))
	})
	expectFault(t, err, fault.Integration, fault.Unknown)
}

func TestOutcomeOverridesControlRetriesAndBreaker(t *testing.T) {
	errSystem := fault.New(fault.Integration, "system error")
	for _, test := range []struct {
		override error
		requests int
		opens    bool
	}{
		{fault.InDoubt(errors.New("duplicate order")), 3, false},
		{fault.InDoubt(errSystem), 3, true},
		{fault.Refused(errSystem), 3, true},
		{fault.Refused(fault.ErrCredentials), 1, false},
		{fault.Refused(errDeclined), 1, false},
	} {
		b := startBank(t, respondWith(200, "error"))
		c := b.newClient(t, outguard.Settings{Breaker: outguard.BreakerSettings{MinCalls: 1}})
		_, _ = outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
			_, _ = c.postPayment(ctx, "10 EUR")
			return "", test.override
		})
		b.expectCounts(t, test.requests, 0)
		if _, err := c.callRead(t.Context()); errors.Is(err, fault.ErrBreakerOpen) != test.opens {
			t.Errorf("after %q the next call returns %v", test.override, err)
		}
	}
}

func TestErrorMessageContainsOnlyFinalOutcome(t *testing.T) {
	c := startBank(t, respondWith(200, "duplicate"), respondStatus(404)).newClient(t, defaults)
	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) {
		_, _ = c.postRefund(ctx, "10 EUR")
		return "", fault.InDoubt(fmt.Errorf("look-up: %w", getError(c.getOrders(ctx))))
	})
	if actual, expected := err.Error(), "look-up: bank: GET /orders: provider returned 404 Not Found (outcome unknown)"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestTruncatedRejectionDoesNotResolveWrite(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b := startBank(t, applyCharge(resetConnection), respondWith(422, `{"message":"still at work","code":"running"}`))
		c := connect(b, outguard.Settings{
			Retry:       outguard.RetrySettings{Attempts: 2},
			Limits:      outguard.LimitSettings{ErrorBody: 16},
			Idempotency: outguard.Idempotency{Replays: true, StillRunning: []outguard.Signal{{Member: "code", Value: "running"}}},
		})
		expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown)
		b.expectCounts(t, 2, 1)
	})
}
