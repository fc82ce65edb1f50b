package outguard_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

func expectMisuse(t *testing.T, err error, outcome fault.Outcome) {
	t.Helper()
	expectFault(t, err, fault.Unexpected, outcome, fault.ErrMisuse)
}

func TestRequestOutsideVerbIsRejected(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b := startBank(t, respondPaid)
		c, other := connect(b, defaults), connect(b, defaults)
		expectMisuse(t, getError(c.getOrders(t.Context())), fault.NotApplied)

		var retainedCtx context.Context
		_, err := outguard.Once(t.Context(), other, func(ctx outguard.OnceContext) (string, error) {
			retainedCtx = context.WithoutCancel(ctx)
			return c.postRefund(ctx, "under another system's verb")
		})
		expectMisuse(t, err, fault.NotApplied)
		expectMisuse(t, getError(other.postRefund(retainedCtx, "after the verb returned")), fault.NotApplied)
		b.expectCounts(t, 0, 0)
	})
}

func TestEveryEnclosingVerbMustAllowAWrite(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b := startBank(t, respondPaid)
		c, other := connect(b, defaults), connect(b, defaults)
		for _, inner := range []client{c, other} {
			for _, write := range []func(context.Context) (string, error){
				func(ctx context.Context) (string, error) { return inner.callOnce(ctx) },
				func(ctx context.Context) (string, error) { return inner.callKeyed(ctx, "k") },
				func(ctx context.Context) (string, error) { return c.postRefund(ctx, "x") },
			} {
				_, err := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (string, error) { return write(ctx) })
				expectMisuse(t, err, fault.NotApplied)
			}
			_, err := outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) { return inner.callOnce(ctx) })
			expectMisuse(t, err, fault.NotApplied)
		}
		b.expectCounts(t, 0, 0)
	})
}

func TestUnkeyedWriteUnderKeyedIsRejected(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b := startBank(t, respondPaid)
		c := connect(b, outguard.Settings{Idempotency: outguard.Idempotency{DeclaredOnly: true}})
		_, err := outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) { return c.postRefund(ctx, "x") })
		expectMisuse(t, err, fault.NotApplied)
		b.expectCounts(t, 0, 0)
	})
}

func TestInvalidKeyIsRejected(t *testing.T) {
	b := startBank(t, respondPaid)
	c := b.newClient(t, outguard.Settings{Provider: "adyen"})
	for _, key := range []string{"", " ", "k ", "a\nb", "\xff", strings.Repeat("k", 65)} {
		expectMisuse(t, getError(c.callKeyed(t.Context(), key)), fault.NotApplied)
	}
	_, err := outguard.Keyed(t.Context(), c, "12345", func(ctx outguard.KeyedContext) (string, error) { return c.getEngine().GetKey(ctx, 4) })
	expectMisuse(t, err, fault.NotApplied)
	b.expectCounts(t, 0, 0)
	actual, err := c.callKeyed(t.Context(), strings.Repeat("k", 64))
	expectResult(t, actual, err, "paid")
}

func TestChangedRetryIsRejected(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		for _, changed := range []func(ctx context.Context, c client, n string) (string, error){
			func(ctx context.Context, c client, n string) (string, error) { return c.postPayment(ctx, n) },
			func(ctx context.Context, c client, n string) (string, error) { return c.callKeyed(ctx, n) },
			func(ctx context.Context, c client, n string) (string, error) {
				return c.sendRequest(ctx, engine.ClassKeyed, "POST", "/payments?at="+n, "")
			},
		} {
			b := startBank(t, applyCharge(resetConnection), respondPaid)
			c, runCount := connect(b, defaults), 0
			_, err := outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
				runCount++
				return changed(ctx, c, strconv.Itoa(runCount))
			})
			expectMisuse(t, err, fault.Unknown)
			b.expectCounts(t, 1, 1)
		}
	})
}

func TestOnceStopsAtFirstWriteInDoubt(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b := startBank(t, respondPaid, respondStatus(422), applyCharge(resetConnection), respondPaid)
		c := connect(b, defaults)
		_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (s string, err error) {
			for i := range 4 {
				s, err = c.postRefund(ctx, strconv.Itoa(i))
			}
			return s, err
		})
		expectMisuse(t, err, fault.Unknown)
		b.expectCounts(t, 3, 2)
	})
}

func TestOnceReportsItsEarlierWrites(t *testing.T) {
	b := startBank(t, respondPaid, respondStatus(422))
	c := b.newClient(t, defaults)
	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (s string, err error) {
		for i := range 3 {
			s, err = c.postRefund(ctx, strconv.Itoa(i))
		}
		return s, err
	})
	expectFault(t, err, fault.Integration, fault.Applied)
}

func TestParallelWritesNeedAVerbEach(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(3)
	b := startBank(t, func(received *receivedRequest) {
		arrived.Done()
		arrived.Wait()
		respondPaid(received)
	})
	c := b.newClient(t, defaults)
	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) {
		var group errgroup.Group
		for i := range 3 {
			group.Go(func() error { return getError(c.callKeyed(ctx, strconv.Itoa(i))) })
		}
		return "", group.Wait()
	})
	expectResult(t, "", err, "")
	b.expectCounts(t, 3, 3)
}

func TestWriteStillInFlightIsInDoubt(t *testing.T) {
	arrived, done := make(chan struct{}), make(chan struct{})
	b := startBank(t, applyCharge(func(received *receivedRequest) {
		close(arrived)
		blockUntilCancelled(received)
	}))
	c := b.newClient(t, defaults)
	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) {
		go func() {
			defer close(done)
			_, _ = c.postRefund(ctx, "1")
		}()
		<-arrived
		expectMisuse(t, getError(c.postRefund(ctx, "2")), fault.Unknown)
		return "", errDeclined
	})
	<-done
	expectFault(t, err, fault.Integration, fault.Unknown)
	b.expectCounts(t, 1, 1)
}

func TestNestedCallSharesSlotAndRetries(t *testing.T) {
	b := startBank(t, applyCharge(respondStatus(503)))
	c := b.newClient(t, outguard.Settings{Bulkhead: outguard.BulkheadSettings{MaxConcurrent: 1}})
	_, err := outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
		_, err := c.callKeyed(ctx, "k")
		return "", fmt.Errorf("paying: %w", err)
	})
	expectFault(t, err, fault.Integration, fault.Unknown, fault.ErrAttemptsUsed)
	b.expectCounts(t, 3, 1)
}

func TestNestedSystemFailureDoesNotOpenOuterBreaker(t *testing.T) {
	failingBank := startBank(t, applyCharge(respondStatus(503)))
	outerClient := startBank(t, respondPaid).newClient(t, outguard.Settings{Breaker: outguard.BreakerSettings{MinCalls: 1}})
	innerClient := failingBank.newClient(t, defaults)
	_, err := outguard.Keyed(t.Context(), outerClient, "k", func(ctx outguard.KeyedContext) (string, error) { return innerClient.callKeyed(ctx, "k") })
	expectFault(t, err, fault.Integration, fault.Unknown)
	failingBank.expectCounts(t, 3, 1)
	actual, err := outerClient.callRead(t.Context())
	expectResult(t, actual, err, "paid")
}

func TestVerbOnUnrelatedContextIsNotRetried(t *testing.T) {
	b := startBank(t, applyCharge(resetConnection))
	c := b.newClient(t, defaults)
	_, err := outguard.Read(t.Context(), c, func(outguard.ReadContext) (string, error) {
		_, err := c.callOnce(t.Context())
		return "", fault.Wrap(fault.Technical, err)
	})
	expectFault(t, err, fault.Technical, fault.Unknown)
	b.expectCounts(t, 1, 1)
}

func TestNestedOutcomeOverrideAppliesOnce(t *testing.T) {
	b := startBank(t, respondWith(200, "declined"), respondPaid)
	c := b.newClient(t, defaults)
	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) {
		_, declined := outguard.Keyed(ctx, c, "k", func(ctx outguard.KeyedContext) (string, error) {
			_, _ = c.postPayment(ctx, "1")
			return "", fault.Refused(errDeclined)
		})
		expectFault(t, declined, fault.Domain, fault.NotApplied)
		_, _ = c.postRefund(ctx, "2")
		return "", declined
	})
	expectFault(t, err, fault.Integration, fault.Applied)
	if errors.Is(err, errDeclined) {
		t.Error("a domain error can be unwrapped from an applied write")
	}
}

func TestInDoubtDoesNotRetryAppliedWrite(t *testing.T) {
	b := startBank(t, respondPaid)
	c := b.newClient(t, defaults)
	_, err := outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
		_, _ = c.postPayment(ctx, "10 EUR")
		return outguard.Read(ctx, c, func(outguard.ReadContext) (string, error) { return "", fault.InDoubt(errors.New("unclear")) })
	})
	expectFault(t, err, fault.Integration, fault.Unknown)
	b.expectCounts(t, 1, 1)
}
