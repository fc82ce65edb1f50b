package outguard_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

var respondUnauthorized = respondStatus(http.StatusUnauthorized)

// applyChargePerScope is applyCharge for a provider whose keys are unique per getScope.
func applyChargePerScope(getScope func(*receivedRequest) string, next step) step {
	return func(r *receivedRequest) {
		r.Header.Set(keyHeader, getScope(r)+" "+r.Header.Get(keyHeader))
		applyCharge(next)(r)
	}
}

func expectDuplicate(t *testing.T, err error) {
	t.Helper()
	expectFault(t, err, fault.Integration, fault.Unknown, fault.ErrDuplicate)
}

func newFailover(secondary client) option {
	return newFallback(func(ctx context.Context) (string, error) { return secondary.callKeyed(ctx, "k") })
}

func TestFallbackForAnotherTenantIsAnotherWrite(t *testing.T) {
	settings := noRetry
	settings.Sign = func(req *http.Request, _ []byte) error {
		req.Header.Set("Authorization", outguard.GetTenant(req.Context()))
		return nil
	}
	getAccount := func(r *receivedRequest) string { return r.Header.Get("Authorization") }
	respondPaid := applyChargePerScope(getAccount, respondWith(http.StatusOK, "paid"))
	b := startBank(t, applyChargePerScope(getAccount, resetConnection), respondPaid)
	c := b.newClient(t, settings)
	failover := newFallback(func(ctx context.Context) (string, error) { return c.callKeyed(outguard.WithTenant(ctx, "second"), "k") })
	ctx := outguard.WithTenant(t.Context(), "first")
	_, err := c.callKeyed(ctx, "k", failover)
	b.expectCounts(t, 1, 1)
	expectMisuse(t, err, fault.Unknown)

	b = startBank(t, respondUnauthorized, respondPaid)
	c = b.newClient(t, settings)
	actual, err := c.callKeyed(outguard.Fresh(ctx), "k", failover)
	expectResult(t, actual, err, "paid")
	_, err = c.callKeyed(ctx, "k")
	b.expectCounts(t, 2, 1)
	expectDuplicate(t, err)
}

func TestRepeatAfterFailoverToAnotherOperationIsNotSent(t *testing.T) {
	getPath := func(r *receivedRequest) string { return r.URL.Path }
	b := startBank(t, respondUnauthorized, applyChargePerScope(getPath, respondWith(http.StatusOK, "paid")))
	c := b.newClient(t, noRetry)
	actual, err := c.callKeyed(outguard.Fresh(t.Context()), "k", newFallback(func(ctx context.Context) (string, error) {
		return outguard.Keyed(ctx, c, "k", func(ctx outguard.KeyedContext) (string, error) {
			return c.sendRequest(ctx, engine.ClassKeyed, http.MethodPost, "/transfers", "10 EUR")
		})
	}))
	expectResult(t, actual, err, "paid")
	_, err = c.callKeyed(t.Context(), "k")
	b.expectCounts(t, 2, 1)
	expectDuplicate(t, err)
}

func TestRepeatAfterFailedFailoverOnOtherClientIsNotSent(t *testing.T) {
	for _, name := range []string{"panic", "nested verb"} {
		t.Run(name, func(t *testing.T) {
			primary, secondary := startBank(t, respondUnauthorized, respondPaid), startBank(t, applyCharge(resetConnection))
			c, secondaryClient := primary.newClient(t, noRetry), secondary.newClient(t, noRetry)
			func() {
				defer func() { _ = recover() }()
				_, _ = c.callKeyed(outguard.Fresh(t.Context()), "k", newFallback(func(ctx context.Context) (string, error) {
					if name == "panic" {
						panic(getError(postWithOtherClient(ctx, secondary.url)))
					}
					return outguard.Once(ctx, secondaryClient, func(ctx outguard.OnceContext) (string, error) { return postWithOtherClient(ctx, secondary.url) })
				}))
			}()
			_, err := c.callKeyed(t.Context(), "k")
			primary.expectCounts(t, 1, 0)
			secondary.expectCounts(t, 1, 1)
			expectDuplicate(t, err)
		})
	}
}

func TestFallbackDoesNotRepeatWriteOnOtherClient(t *testing.T) {
	b := startBank(t, applyCharge(resetConnection), respondPaid)
	c := b.newClient(t, defaults)
	write := func(ctx outguard.KeyedContext) (string, error) { return postWithOtherClient(ctx, b.url) }
	_, err := outguard.Keyed(t.Context(), c, "k", write, newFallback(func(ctx context.Context) (string, error) { return outguard.Keyed(ctx, c, "k", write) }))
	b.expectCounts(t, 1, 1)
	expectDuplicate(t, err)
}

func TestRejectedFailoverAndRejectedReturnDoNotBlockKey(t *testing.T) {
	primary := startBank(t, respondPaid)
	c, secondaryClient := primary.newClient(t, noRetry), newUnreachableBank().newClient(t, noRetry)
	c.sys.ForceOpen()
	_, err := c.callKeyed(outguard.Fresh(t.Context()), "k", newFallback(func(ctx context.Context) (string, error) {
		_, _ = secondaryClient.callKeyed(ctx, "k")
		return c.callKeyed(ctx, "k")
	}))
	expectFault(t, err, fault.Integration, fault.NotApplied, fault.ErrBreakerOpen)
	c.sys.Unforce()
	actual, err := c.callKeyed(t.Context(), "k")
	expectResult(t, actual, err, "paid")
	primary.expectCounts(t, 1, 1)
}

func TestFallbackThatResendsNestedWriteIsNotFailover(t *testing.T) {
	b := startBank(t, respondUnauthorized, respondPaid)
	outer, c := newUnreachableBank().newClient(t, noRetry), b.newClient(t, noRetry)
	for range 2 {
		actual, err := outguard.Keyed(t.Context(), outer, "k", func(ctx outguard.KeyedContext) (string, error) { return c.callKeyed(ctx, "k") }, newFailover(c))
		expectResult(t, actual, err, "paid")
	}
	b.expectCounts(t, 3, 1)
}

func TestRepeatDuringNestedWriteDoesNotFailOver(t *testing.T) {
	received, release, firstErr := make(chan struct{}), make(chan struct{}), make(chan error)
	primary, secondary := startBank(t, func(r *receivedRequest) {
		close(received)
		<-release
		respondPaid(r)
	}), startBank(t, respondPaid)
	outer, c := newUnreachableBank().newClient(t, noRetry), primary.newClient(t, noRetry)
	write := func(ctx outguard.KeyedContext) (string, error) { return c.callKeyed(ctx, "k") }
	go func() { firstErr <- getError(outguard.Keyed(t.Context(), outer, "k", write)) }()
	<-received
	outer.sys.ForceOpen()
	_, err := outguard.Keyed(outguard.Fresh(t.Context()), outer, "k", write, newFailover(secondary.newClient(t, noRetry)))
	close(release)
	if err := <-firstErr; err != nil {
		t.Error(err)
	}
	primary.expectCounts(t, 1, 1)
	secondary.expectCounts(t, 0, 0)
	expectMisuse(t, err, fault.Unknown)
}

func TestRepeatInSameOnceCallIsNotSentAfterFailover(t *testing.T) {
	primary, secondary := startBank(t, respondUnauthorized, respondPaid), startBank(t, respondPaid)
	c, failover := primary.newClient(t, noRetry), newFailover(secondary.newClient(t, noRetry))
	_, err := outguard.Once(t.Context(), c, func(onceCtx outguard.OnceContext) (string, error) {
		return outguard.Keyed(onceCtx, c, "k", func(ctx outguard.KeyedContext) (string, error) {
			_, _ = c.callKeyed(outguard.Fresh(onceCtx), "k", failover) // a sibling that runs after this call has started
			return c.postPayment(ctx, "10 EUR")
		})
	})
	primary.expectCounts(t, 1, 0)
	secondary.expectCounts(t, 1, 1)
	expectDuplicate(t, err)
}

func TestFailoverThatOutlivesItsCallExcludesRepeat(t *testing.T) {
	for _, isRepeatFirst := range []bool{false, true} {
		primary, secondary := startBank(t, respondUnauthorized, respondPaid), startBank(t, respondPaid)
		c, secondaryClient := primary.newClient(t, noRetry), secondary.newClient(t, noRetry)
		var detached context.Context
		_, _ = c.callKeyed(outguard.Fresh(t.Context()), "k", newFallback(func(ctx context.Context) (string, error) {
			detached = context.WithoutCancel(ctx) //nolint:fatcontext // as a goroutine would keep it
			return "queued", nil
		}))
		if isRepeatFirst {
			_, _ = c.callKeyed(t.Context(), "k")
		}
		_, _ = secondaryClient.callKeyed(detached, "k")
		_, _ = c.callKeyed(t.Context(), "k")
		if primary.hasCharged("k") != isRepeatFirst || secondary.hasCharged("k") == isRepeatFirst {
			t.Errorf("isRepeatFirst is %v: the primary charged: %v, the secondary charged: %v", isRepeatFirst, primary.hasCharged("k"), secondary.hasCharged("k"))
		}
	}
}

// Package durable disables key memory for a row that was submitted from a fallback.
func TestRepeatWithoutKeyMemoryAfterFailoverIsUnknown(t *testing.T) {
	primary, secondary := startBank(t, respondUnauthorized, respondPaid), startBank(t, respondPaid)
	c := primary.newClient(t, noRetry)
	_, _ = c.callKeyed(outguard.Fresh(t.Context()), "k", newFailover(secondary.newClient(t, noRetry)))
	expectDuplicate(t, getError(c.callKeyed(engine.WithoutKeyMemory(t.Context()), "k")))
	primary.expectCounts(t, 1, 0)
	secondary.expectCounts(t, 1, 1)
}
