package outguard_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

type connector = func(*bank, outguard.Settings) client

func TestEachVerbClassifiesEachResponse(t *testing.T) {
	type result struct {
		kind     fault.Kind
		outcome  fault.Outcome
		requests int
	}
	const notApplied, unknown, integration = fault.NotApplied, fault.Unknown, fault.Integration
	rejected, failed := result{fault.Domain, notApplied, 1}, result{integration, notApplied, 1}
	inDoubt, applied := result{integration, unknown, 1}, result{integration, fault.Applied, 1}
	readRetried, inDoubtRetried := result{integration, notApplied, 3}, result{integration, unknown, 3}
	for name, test := range map[string]struct {
		step              step
		read, keyed, once result
	}{
		"400":       {respondStatus(400), rejected, rejected, rejected},
		"404":       {respondStatus(404), rejected, rejected, rejected},
		"401":       {respondStatus(401), failed, failed, failed},
		"403":       {respondStatus(403), failed, failed, failed},
		"407":       {respondStatus(407), failed, failed, failed},
		"408":       {respondStatus(408), failed, inDoubt, inDoubt},
		"425":       {respondStatus(425), failed, failed, failed},
		"429":       {respondStatus(429), failed, failed, failed},
		"409":       {respondStatus(409), rejected, inDoubt, rejected},
		"304":       {respondStatus(304), failed, inDoubt, inDoubt},
		"500":       {respondStatus(500), readRetried, inDoubtRetried, inDoubt},
		"503":       {respondStatus(503), readRetried, inDoubtRetried, inDoubt},
		"reset":     {resetConnection, readRetried, inDoubtRetried, inDoubt},
		"truncated": {truncateResponse(200), readRetried, inDoubtRetried, inDoubt},
		"malformed": {respondWith(200, "garbled"), failed, applied, applied},
	} {
		t.Run(name, func(t *testing.T) {
			runWithEachClient(t, func(t *testing.T, connect connector) {
				checkVerb := func(expected result, call func(client) (string, error)) {
					t.Helper()
					b := startBank(t, test.step)
					_, err := call(connect(b, defaults))
					expectFault(t, err, expected.kind, expected.outcome)
					b.expectCounts(t, expected.requests, 0)
					if text := fmt.Sprintf("%v %+v %#v", err, err, err); strings.Contains(text, "private") {
						t.Errorf("the error contains the response body: %s", text)
					}
				}
				checkVerb(test.read, func(c client) (string, error) { return c.callRead(t.Context()) })
				checkVerb(test.keyed, func(c client) (string, error) { return c.callKeyed(t.Context(), "k") })
				checkVerb(test.once, func(c client) (string, error) { return c.callOnce(t.Context()) })
			})
		})
	}
}

func TestNoConnectionIsNotApplied(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		c := connect(newUnreachableBank(), defaults)
		expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.NotApplied, fault.ErrAttemptsUsed)
		expectFault(t, getError(c.callOnce(t.Context())), fault.Integration, fault.NotApplied)
	})
}

func TestErrConflictMatchesOnlyRejection(t *testing.T) {
	c := startBank(t, respondStatus(409)).newClient(t, defaults)
	expectFault(t, getError(c.callOnce(t.Context())), fault.Domain, fault.NotApplied, fault.ErrConflict)
	if _, err := c.callKeyed(t.Context(), "k"); errors.Is(err, fault.ErrConflict) {
		t.Errorf("a key in use matches ErrConflict: %v", err)
	}
}

// listError is an error that == cannot compare.
type listError []string

func (listError) Error() string    { return "several things are wrong" }
func (listError) Kind() fault.Kind { return fault.Validation }

func TestUserErrorKindControlsRetries(t *testing.T) {
	c := newUnreachableBank().newClient(t, defaults)
	for _, test := range []struct {
		err      error
		kind     fault.Kind
		runCount int
	}{
		{errDeclined, fault.Domain, 1},
		{fmt.Errorf("wrapped: %w", fault.Invalid("amount", "is negative")), fault.Validation, 1},
		{listError{"a"}, fault.Validation, 1},
		{fault.New(fault.Technical, "cache is busy"), fault.Technical, 3},
		{fault.New(fault.Integration, "system error in a 200"), fault.Integration, 3},
		{errors.New("a bug"), fault.Unexpected, 1},
	} {
		runCount := 0
		actual, err := outguard.Keyed(t.Context(), c, "k", func(outguard.KeyedContext) (string, error) {
			runCount++
			return "partial result", test.err
		})
		expectFault(t, err, test.kind, fault.NotApplied)
		if runCount != test.runCount || actual != "" || !strings.Contains(err.Error(), test.err.Error()) {
			t.Errorf("%v: ran %d times, expected %d, and returned %q and %v", test.err, runCount, test.runCount, actual, err)
		}
	}
}

func TestNothingIsRetriedAfterAWriteWasApplied(t *testing.T) {
	for cause, kind := range map[error]fault.Kind{
		fault.New(fault.Technical, "cache is busy"): fault.Technical,
		errDeclined:         fault.Integration,
		errors.New("a bug"): fault.Unexpected,
	} {
		b := startBank(t, respondPaid)
		c := b.newClient(t, defaults)
		_, err := outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
			_, _ = c.postPayment(ctx, "10 EUR")
			return "", cause
		})
		expectFault(t, err, kind, fault.Applied)
		b.expectCounts(t, 1, 1)
		if errors.Is(err, errDeclined) {
			t.Error("a domain error can be unwrapped from an applied write")
		}
	}
}

func TestIdempotentWriteIsRetriedWithoutKey(t *testing.T) {
	b := startBank(t, resetConnection, respondWith(200, "stored"))
	c := b.newClient(t, defaults)
	actual, err := outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
		return c.sendRequest(ctx, engine.ClassIdempotent, http.MethodPut, "/limits", "5")
	})
	expectResult(t, actual, err, "stored")
	if key := b.getRequests()[1].Header.Get(keyHeader); key != "" {
		t.Errorf("the key %q was sent", key)
	}
}

func TestWithinKeepsTheVerb(t *testing.T) {
	b := startBank(t, respondPaid)
	c := b.newClient(t, defaults)
	needsRead := func(ctx outguard.ReadContext) error { return getError(c.getOrders(ctx)) }
	_, err := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (string, error) {
		group, derived := errgroup.WithContext(ctx)
		for range 3 {
			group.Go(func() error { return needsRead(outguard.Within(ctx, derived)) })
		}
		return "", group.Wait()
	})
	expectResult(t, "", err, "")
	b.expectCounts(t, 3, 0)
}

func TestPanicReleasesEverySlot(t *testing.T) {
	c := startBank(t, respondPaid).newClient(t, outguard.Settings{
		Bulkhead: outguard.BulkheadSettings{MaxConcurrent: 1},
		Breaker:  outguard.BreakerSettings{MinCalls: 1, Probes: 1, OpenFor: time.Nanosecond},
	})
	_, _ = outguard.Once(t.Context(), c, func(outguard.OnceContext) (string, error) { return "", fault.New(fault.Integration, "down") })
	func() {
		defer func() {
			if actual := recover(); actual != "boom" {
				t.Errorf("recovered %v, expected the function's panic", actual)
			}
		}()
		_, _ = outguard.Read(t.Context(), c, func(outguard.ReadContext) (string, error) { panic("boom") })
	}()
	actual, err := c.callRead(t.Context())
	expectResult(t, actual, err, "paid")
}

func TestCancelledContextSendsNoRequest(t *testing.T) {
	b := startBank(t, respondPaid)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	expectFault(t, getError(b.newClient(t, defaults).callOnce(ctx)), fault.Integration, fault.NotApplied, context.Canceled)
	b.expectCounts(t, 0, 0)
}

func TestMissingServerErrorNamesBaseURL(t *testing.T) {
	sys, err := outguard.NewSystem("bank", outguard.Config{})
	if err != nil {
		t.Fatal(err)
	}
	_, err = client{sys: sys}.callOnce(t.Context())
	expectFault(t, err, fault.Unexpected, fault.NotApplied)
	if !strings.Contains(err.Error(), "base_url") {
		t.Errorf("%q does not suggest setting base_url", err)
	}
}
