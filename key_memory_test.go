package outguard_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

func TestRepeatedKeyIsNotReportedNotApplied(t *testing.T) {
	for name, first := range map[string]step{"unknown": applyCharge(respondStatus(http.StatusGatewayTimeout)), "applied": respondPaid} {
		t.Run(name, func(t *testing.T) {
			runWithEachClient(t, func(t *testing.T, connect func(*bank, outguard.Settings) client) {
				primary, secondary := startBank(t, first), startBank(t, respondPaid)
				c, secondaryClient := connect(primary, noRetry), connect(secondary, defaults)
				failover := outguard.Fallback(func(ctx context.Context, _ error) (string, error) { return secondaryClient.callKeyed(ctx, "k") })
				_, _ = c.callKeyed(t.Context(), "k")

				for _, status := range []int{http.StatusTooManyRequests, http.StatusUnauthorized, http.StatusBadRequest} {
					primary.setScript(respondStatus(status))
					expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown)
				}
				c.sys.ForceOpen()
				expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown, fault.ErrBreakerOpen)
				if _, err := c.callKeyed(outguard.Fresh(t.Context()), "k", failover); fault.OutcomeOf(err) != fault.Unknown {
					t.Errorf("a failover of the repeat returned %v, expected an unknown outcome", err)
				}
				expectFault(t, getError(c.callKeyed(t.Context(), "other")), fault.Integration, fault.NotApplied, fault.ErrBreakerOpen)
				primary.expectCounts(t, 4, 1)
				secondary.expectCounts(t, 0, 0)
			})
		})
	}
}

func TestRejectedKeyIsForgotten(t *testing.T) {
	b := startBank(t, respondStatus(http.StatusPaymentRequired))
	c := b.newClient(t, defaults)
	for range 2 {
		expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Domain, fault.NotApplied)
	}
	c.sys.ForceOpen()
	expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.NotApplied)
	b.expectCounts(t, 2, 0)
}

func TestSameKeyOnAnotherOperationIsAnotherWrite(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect func(*bank, outguard.Settings) client) {
		b := startBank(t, respondPaid, respondStatus(http.StatusPaymentRequired))
		c := connect(b, defaults)
		actual, err := c.callKeyed(t.Context(), "k")
		expectResult(t, actual, err, "paid")
		_, err = outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
			return c.sendRequest(ctx, engine.ClassKeyed, http.MethodPost, "/captures", "10 EUR")
		})
		expectFault(t, err, fault.Domain, fault.NotApplied)
		b.expectCounts(t, 2, 1)
	})
}

func TestOnlyConflictOfAnotherRequestIsNotApplied(t *testing.T) {
	b := startBank(t, respondPaid, respondStatus(http.StatusUnprocessableEntity))
	c := b.newClient(t, defaults)
	sendPayment := func(body string, rejection error) error {
		return getError(outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
			receipt, err := c.postPayment(ctx, body)
			if fault.KindOf(err) == fault.Domain {
				err = rejection
			}
			return receipt, err
		}))
	}
	errKeyReused := fault.Conflict("the key belongs to another payment")
	if err := sendPayment("10 EUR", nil); err != nil {
		t.Fatal(err)
	}
	expectFault(t, sendPayment("20 EUR", errKeyReused), fault.Domain, fault.NotApplied, errKeyReused)
	expectFault(t, sendPayment("20 EUR", errDeclined), fault.Integration, fault.Unknown)
	expectFault(t, sendPayment("10 EUR", errKeyReused), fault.Integration, fault.Unknown)
	b.expectCounts(t, 4, 1)
}

func TestKeysAreRememberedPerTenant(t *testing.T) {
	b := startBank(t, respondPaid, respondStatus(http.StatusPaymentRequired))
	c := b.newClient(t, defaults)
	first, second := outguard.WithTenant(t.Context(), "first"), outguard.WithTenant(t.Context(), "second")
	actual, err := c.callKeyed(first, "k")
	expectResult(t, actual, err, "paid")
	expectFault(t, getError(c.callKeyed(second, "k")), fault.Domain, fault.NotApplied)
	expectFault(t, getError(c.callKeyed(first, "k")), fault.Integration, fault.Unknown)
}

func TestConcurrentRepeatIsNotReportedNotApplied(t *testing.T) {
	received, release := make(chan struct{}), make(chan struct{})
	b := startBank(t, func(r *receivedRequest) {
		close(received)
		<-release
		respondPaid(r)
	}, respondStatus(http.StatusTooManyRequests))
	c := b.newClient(t, defaults)
	firstErr := make(chan error)
	go func() { firstErr <- getError(c.callKeyed(t.Context(), "k")) }()
	<-received
	expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown)
	close(release)
	if err := <-firstErr; err != nil {
		t.Error(err)
	}
	b.expectCounts(t, 2, 1)
}

func TestRememberedKeyIsRepeatedUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for lifetime, isSent := range map[time.Duration]bool{0: true, 3 * time.Hour: true, time.Hour: false} {
			b := startInMemoryBank(t, applyCharge(respondStatus(http.StatusGatewayTimeout)), respondPaid)
			c := b.newClient(t, outguard.Settings{Retry: noRetry.Retry, Idempotency: outguard.Idempotency{Lifetime: lifetime}})
			expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown)
			time.Sleep(2 * time.Hour)
			actual, err := c.callKeyed(t.Context(), "k")
			if isSent {
				expectResult(t, actual, err, "paid")
				b.expectCounts(t, 2, 1)
			} else {
				expectFault(t, err, fault.Integration, fault.Unknown, fault.ErrKeyExpired)
				b.expectCounts(t, 1, 1)
			}
		}
	})
}

func TestStatedOutcomeIsRemembered(t *testing.T) {
	c := startBank(t, respondStatus(http.StatusUnauthorized)).newClient(t, noRetry)
	_, _ = outguard.Keyed(t.Context(), c, "k", func(outguard.KeyedContext) (string, error) { return "", fault.InDoubt(errDeclined) })
	expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown, fault.ErrCredentials)
	c.sys.ForceOpen()
	expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown, fault.ErrBreakerOpen)
	expectFault(t, getError(c.callKeyed(t.Context(), "other")), fault.Integration, fault.NotApplied)
}

func TestRepeatWithGeneratedValueIsNotAnotherCommand(t *testing.T) {
	for _, format := range []string{"at 2027-01-07T10:00:0%dZ", "at 179931600%d", "nonce 6f1c2a9e-41d%d-4b6f"} {
		b := startBank(t, respondPaid, respondStatus(http.StatusUnprocessableEntity))
		c := b.newClient(t, defaults)
		var err error
		for i := range 2 {
			_, err = outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
				receipt, err := c.postPayment(ctx, fmt.Sprintf(format, i))
				if err != nil {
					err = fault.Conflict("the key belongs to another payment")
				}
				return receipt, err
			})
		}
		expectFault(t, err, fault.Integration, fault.Unknown)
		b.expectCounts(t, 2, 1)
	}
}

func TestSDKRepeatWithAnotherIDInPathIsTheSameOperation(t *testing.T) {
	b := startBank(t, respondPaid, respondStatus(http.StatusUnprocessableEntity))
	c := b.newClient(t, defaults)
	var err error
	for _, path := range []string{"/payments/p1/confirm", "/payments/p2/confirm"} {
		_, err = outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
			return c.sendAsSDK(ctx, http.MethodPost, path, strings.NewReader("10 EUR"))
		})
	}
	expectFault(t, err, fault.Integration, fault.Unknown)
	b.expectCounts(t, 2, 1)
}

func TestKeyOfCallThatOutlivesItsOwnerIsReleased(t *testing.T) {
	c := startBank(t, respondStatus(http.StatusPaymentRequired)).newClient(t, defaults)
	started, ownerEnded, nestedErr := make(chan struct{}), make(chan struct{}), make(chan error)
	_, _ = outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) {
		go func() {
			nestedErr <- getError(outguard.Keyed(context.WithoutCancel(ctx), c, "k", func(ctx outguard.KeyedContext) (string, error) {
				close(started)
				<-ownerEnded
				return c.postPayment(ctx, "10 EUR")
			}))
		}()
		<-started
		return "", nil
	})
	close(ownerEnded)
	expectFault(t, <-nestedErr, fault.Domain, fault.NotApplied)
	expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Domain, fault.NotApplied)
}

func TestConflictOfRepeatedRequestIsNotAnotherCommand(t *testing.T) {
	respondConflict := respondStatus(http.StatusUnprocessableEntity)
	sendPayment := func(c client, body string, statedErr error) error {
		return getError(outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
			receipt, err := c.postPayment(ctx, body)
			if fault.KindOf(err) == fault.Domain {
				return "", fault.Conflict("the key was already used")
			}
			return receipt, cmp.Or(err, statedErr)
		}))
	}

	b := startBank(t, respondPaid, respondConflict)
	c := b.newClient(t, noRetry)
	_ = sendPayment(c, "10 EUR", fault.WithOutcome(errMalformed, fault.Unknown))
	expectFault(t, sendPayment(c, "10 EUR", nil), fault.Integration, fault.Unknown)
	b.expectCounts(t, 2, 1)

	b = startBank(t, resetConnection, respondPaid, respondConflict)
	c = b.newClient(t, noRetry)
	_, _ = sendPayment(c, "10 EUR", nil), sendPayment(c, "20 EUR", nil)
	expectFault(t, sendPayment(c, "20 EUR", nil), fault.Integration, fault.Unknown)
	b.expectCounts(t, 3, 1)
}
