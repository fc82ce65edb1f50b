package outguard_test

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

func TestRepeatAfterFailoverIsNotSent(t *testing.T) {
	for name, secondaryStep := range map[string]step{"applied": respondPaid, "unknown": applyCharge(resetConnection)} {
		t.Run(name, func(t *testing.T) {
			runWithEachClient(t, func(t *testing.T, connect connector) {
				primary, secondary := startBank(t, respondStatus(http.StatusUnauthorized), respondPaid), startBank(t, secondaryStep)
				c, secondaryClient := connect(primary, noRetry), connect(secondary, noRetry)
				failover := newFallback(func(ctx context.Context) (string, error) { return secondaryClient.callKeyed(ctx, "k") })
				fresh := outguard.Fresh(t.Context())
				_, _ = c.callKeyed(fresh, "k", failover)

				for _, ctx := range []context.Context{fresh, t.Context(), outguard.Resumed(t.Context(), time.Now())} {
					expectFault(t, getError(c.callKeyed(ctx, "k", failover)), fault.Integration, fault.Unknown, fault.ErrDuplicate)
				}
				expectFault(t, getError(c.callKeyed(t.Context(), "k", queueFallback)), fault.Integration, fault.Unknown, fault.ErrDuplicate)
				primary.expectCounts(t, 1, 0)
				secondary.expectCounts(t, 1, 1)
			})
		})
	}
}

func TestRepeatAfterRejectedFailoverIsSent(t *testing.T) {
	primary, secondary := startBank(t, respondStatus(http.StatusUnauthorized), respondPaid), startBank(t, respondStatus(http.StatusPaymentRequired))
	c, secondaryClient := primary.newClient(t, noRetry), secondary.newClient(t, noRetry)
	failover := newFallback(func(ctx context.Context) (string, error) { return secondaryClient.callKeyed(ctx, "k") })
	expectFault(t, getError(c.callKeyed(outguard.Fresh(t.Context()), "k", failover)), fault.Domain, fault.NotApplied)
	actual, err := c.callKeyed(t.Context(), "k")
	expectResult(t, actual, err, "paid")
	primary.expectCounts(t, 2, 1)
}

func TestFallbackMayReturnToPrimaryAfterRejectedFailover(t *testing.T) {
	primary := startBank(t, respondPaid)
	c, secondaryClient := primary.newClient(t, noRetry), newUnreachableBank().newClient(t, noRetry)
	c.sys.ForceOpen()
	actual, err := c.callKeyed(outguard.Fresh(t.Context()), "k", newFallback(func(ctx context.Context) (string, error) {
		expectFault(t, getError(secondaryClient.callKeyed(ctx, "k")), fault.Integration, fault.NotApplied)
		c.sys.Unforce()
		return c.callKeyed(ctx, "k")
	}))
	expectResult(t, actual, err, "paid")
	primary.expectCounts(t, 1, 1)
}

func TestRepeatDuringFailoverIsNotSent(t *testing.T) {
	repeatStarted, failoverReceived, repeatEnded := make(chan struct{}), make(chan struct{}), make(chan struct{})
	primary := startBank(t, respondStatus(http.StatusUnauthorized), respondPaid)
	secondary := startBank(t, func(r *receivedRequest) {
		close(failoverReceived)
		<-repeatEnded
		respondPaid(r)
	})
	c, secondaryClient := primary.newClient(t, noRetry), secondary.newClient(t, noRetry)
	var repeatErr error
	go func() {
		defer close(repeatEnded)
		_, repeatErr = outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
			close(repeatStarted)
			<-failoverReceived
			return c.postPayment(ctx, "10 EUR")
		})
	}()
	<-repeatStarted
	failover := newFallback(func(ctx context.Context) (string, error) { return secondaryClient.callKeyed(ctx, "k") })
	actual, err := c.callKeyed(outguard.Fresh(t.Context()), "k", failover)
	expectResult(t, actual, err, "paid")
	expectFault(t, repeatErr, fault.Integration, fault.Unknown, fault.ErrDuplicate)
	primary.expectCounts(t, 1, 0)
	secondary.expectCounts(t, 1, 1)
}

func TestConcurrentFailoversChargeEachKeyOnce(t *testing.T) {
	var requestCount atomic.Int32
	primary := startBank(t, func(r *receivedRequest) {
		if requestCount.Add(1)%3 == 0 {
			respondPaid(r)
		} else {
			respondStatus(http.StatusUnauthorized)(r)
		}
	})
	secondary := startBank(t, respondPaid)
	c, secondaryClient := primary.newClient(t, noRetry), secondary.newClient(t, noRetry)
	for i := range 200 {
		key := strconv.Itoa(i)
		failover := newFallback(func(ctx context.Context) (string, error) { return secondaryClient.callKeyed(ctx, key) })
		var group sync.WaitGroup
		for range 2 + i%2 {
			group.Go(func() { _, _ = c.callKeyed(outguard.Fresh(t.Context()), key, failover) })
		}
		if group.Wait(); primary.hasCharged(key) && secondary.hasCharged(key) {
			t.Errorf("both banks charged key %s", key)
		}
	}
}

func TestRepeatAfterWriteOnOtherClientIsNotRun(t *testing.T) {
	for name, first := range map[string]step{"applied": respondPaid, "unknown": applyCharge(resetConnection)} {
		t.Run(name, func(t *testing.T) {
			b := startBank(t, first, respondPaid)
			c := b.newClient(t, defaults)
			write := func(ctx outguard.KeyedContext) (string, error) { return postWithOtherClient(ctx, b.url) }
			_, _ = outguard.Keyed(t.Context(), c, "k", write)
			expectFault(t, getError(outguard.Keyed(t.Context(), c, "k", write)), fault.Integration, fault.Unknown, fault.ErrDuplicate)
			b.expectCounts(t, 1, 1)
		})
	}
}

func TestRequestOfFallbackOnOtherClientIsFailoverOnlyUnderFresh(t *testing.T) {
	primary, other := startBank(t, respondStatus(http.StatusUnauthorized), respondStatus(http.StatusUnauthorized), respondPaid), startBank(t, respondPaid)
	c := primary.newClient(t, noRetry)
	fallback := newFallback(func(ctx context.Context) (string, error) { return postWithOtherClient(ctx, other.url) })
	_, _ = c.callKeyed(outguard.Fresh(t.Context()), "failed over", fallback)
	_, _ = c.callKeyed(t.Context(), "queued", fallback)

	expectFault(t, getError(c.callKeyed(t.Context(), "failed over")), fault.Integration, fault.Unknown, fault.ErrDuplicate)
	actual, err := c.callKeyed(t.Context(), "queued")
	expectResult(t, actual, err, "paid")
	primary.expectCounts(t, 3, 1)
}

func TestRequestOfSignerIsNotTakenForWrite(t *testing.T) {
	keyService, b := startBank(t, respondWith(http.StatusOK, "signature")), startBank(t, respondStatus(http.StatusPaymentRequired))
	c := b.newClient(t, outguard.Settings{Sign: func(req *http.Request, _ []byte) error {
		return getError(postWithOtherClient(req.Context(), keyService.url))
	}})
	expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Domain, fault.NotApplied)
}
