package outguard_test

import (
	"context"
	"errors"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

var queueFallback = outguard.Fallback(func(context.Context, error) (string, error) { return "queued", nil })

func newFallback(fn func(context.Context) (string, error)) option {
	return outguard.Fallback(func(ctx context.Context, _ error) (string, error) { return fn(ctx) })
}

func TestFallbackDependsOnVerbAndOutcome(t *testing.T) {
	for name, test := range map[string]struct {
		step              step
		read, keyed, once bool
	}{
		"rejection": {respondStatus(422), false, false, false},
		"throttled": {respondStatus(429), true, true, true},
		"in doubt":  {applyCharge(resetConnection), true, true, false},
		"applied":   {applyCharge(respondWith(200, "garbled")), true, false, false},
	} {
		c := startBank(t, test.step).newClient(t, noRetry)
		read, _ := c.callRead(t.Context(), queueFallback)
		keyed, _ := c.callKeyed(t.Context(), "k", queueFallback)
		once, _ := c.callOnce(t.Context(), queueFallback)
		if read == "queued" != test.read || keyed == "queued" != test.keyed || once == "queued" != test.once {
			t.Errorf("%s: Read returned %q, Keyed %q and Once %q", name, read, keyed, once)
		}
	}
}

func TestCancellationSkipsFallback(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := startBank(t, func(received *receivedRequest) {
		cancel()
		blockUntilCancelled(received)
	}).newClient(t, defaults)
	expectFault(t, getError(c.callKeyed(ctx, "k", queueFallback)), fault.Integration, fault.Unknown, context.Canceled)
}

func TestFailoverRequiresFreshKeyAndNotAppliedOutcome(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b := startBank(t, respondPaid)
		second := connect(b, defaults)
		failover := newFallback(func(ctx context.Context) (string, error) { return second.callKeyed(ctx, "k") })
		unreachable, lossy := connect(newUnreachableBank(), noRetry), connect(startBank(t, applyCharge(resetConnection)), noRetry)
		fresh := outguard.Fresh(t.Context())

		expectMisuse(t, getError(unreachable.callKeyed(t.Context(), "k", failover)), fault.NotApplied)
		expectMisuse(t, getError(lossy.callKeyed(fresh, "k", failover)), fault.Unknown)
		expectMisuse(t, getError(unreachable.callRead(fresh, failover)), fault.NotApplied)
		freshInsideFallback := newFallback(func(ctx context.Context) (string, error) { return second.callKeyed(outguard.Fresh(ctx), "new") })
		expectMisuse(t, getError(unreachable.callKeyed(t.Context(), "k", freshInsideFallback)), fault.NotApplied)
		b.expectCounts(t, 0, 0)

		actual, err := unreachable.callKeyed(fresh, "k", failover)
		expectResult(t, actual, err, "paid")
		actual, err = unreachable.callOnce(t.Context(), newFallback(func(ctx context.Context) (string, error) { return second.callOnce(ctx) }))
		expectResult(t, actual, err, "paid")
		b.expectCounts(t, 2, 2)
	})
}

func TestFallbackMayRetrySameWrite(t *testing.T) {
	b := startBank(t, applyCharge(resetConnection), respondStatus(422))
	c := b.newClient(t, noRetry)
	_, err := c.callKeyed(t.Context(), "k", newFallback(func(ctx context.Context) (string, error) { return c.callKeyed(ctx, "k") }))
	expectFault(t, err, fault.Integration, fault.Unknown)
	b.expectCounts(t, 2, 1)
}

func TestFailingFallbackPreservesOutcome(t *testing.T) {
	errQueue := errors.New("queue is full")
	failWith := func(err error) option { return newFallback(func(context.Context) (string, error) { return "", err }) }
	unreachable, lossy := newUnreachableBank().newClient(t, noRetry), startBank(t, applyCharge(resetConnection)).newClient(t, noRetry)

	expectFault(t, getError(unreachable.callKeyed(t.Context(), "k", failWith(errDeclined))), fault.Domain, fault.NotApplied, errDeclined)
	expectFault(t, getError(lossy.callKeyed(t.Context(), "k", failWith(errQueue))), fault.Integration, fault.Unknown, errQueue)
	_, err := lossy.callKeyed(t.Context(), "k", failWith(errDeclined))
	expectFault(t, err, fault.Integration, fault.Unknown)
	if errors.Is(err, errDeclined) {
		t.Error("a domain error can be unwrapped from a write in doubt")
	}

	_, err = unreachable.callOnce(t.Context(), newFallback(func(ctx context.Context) (string, error) {
		_, _ = lossy.callOnce(ctx)
		return "", errDeclined
	}))
	expectFault(t, err, fault.Integration, fault.Unknown)
}

func TestFallbackDoesNotResolveEnclosingCall(t *testing.T) {
	b := startBank(t, applyCharge(resetConnection), respondPaid)
	c := b.newClient(t, defaults)
	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) {
		actual, err := c.callKeyed(ctx, "k", queueFallback)
		expectResult(t, actual, err, "queued")
		return c.postRefund(ctx, "next")
	})
	expectMisuse(t, err, fault.Unknown)
	b.expectCounts(t, 1, 1)
}

func TestQueuedWriteStaysInDoubtThroughNestedCalls(t *testing.T) {
	c := startBank(t, resetConnection).newClient(t, defaults)
	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) {
		_, _ = outguard.Once(ctx, c, func(ctx outguard.OnceContext) (string, error) { return c.callKeyed(ctx, "k", queueFallback) })
		return "", errors.New("a bug")
	})
	expectFault(t, err, fault.Unexpected, fault.Unknown)
}

func TestNestedFallbackRejectionKeepsItsKind(t *testing.T) {
	c := newUnreachableBank().newClient(t, noRetry)
	_, err := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (string, error) {
		return c.callRead(ctx, newFallback(func(context.Context) (string, error) { return "", errDeclined }))
	})
	expectFault(t, err, fault.Domain, fault.NotApplied, errDeclined)
}

func TestFallbackRunsOnlyForUnavailability(t *testing.T) {
	c := startBank(t, respondStatus(404), respondPaid, respondStatus(503)).newClient(t, noRetry)
	outer, outerReport := outguard.Watch(t.Context())
	ctx, report := outguard.Watch(outer)
	expectFault(t, getError(c.callRead(ctx, queueFallback)), fault.Domain, fault.NotApplied)
	actual, err := c.callRead(ctx, queueFallback)
	expectResult(t, actual, err, "paid")
	if cause := report.Fallback(); cause != nil {
		t.Errorf("the provider's result is marked as a fallback for %v", cause)
	}
	actual, err = c.callRead(ctx, queueFallback)
	expectResult(t, actual, err, "queued")
	expectFault(t, report.Fallback(), fault.Integration, fault.NotApplied)
	expectFault(t, outerReport.Fallback(), fault.Integration, fault.NotApplied)
}
