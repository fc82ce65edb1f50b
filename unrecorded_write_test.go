package outguard_test

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

// postWithOtherClient sends a write that no system records.
func postWithOtherClient(ctx context.Context, url string) (string, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("10 EUR"))
	resp, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(req)
	if err != nil {
		return "", fault.Wrap(fault.Integration, err)
	}
	return "paid", resp.Body.Close()
}

func TestRequestOnOtherClientIsUnknownAndNotRetried(t *testing.T) {
	b := startBank(t, applyCharge(resetConnection))
	c := b.newClient(t, defaults)
	keyedWrite := func(ctx outguard.KeyedContext) (string, error) { return postWithOtherClient(ctx, b.url) }
	expectFault(t, getError(outguard.Keyed(t.Context(), c, "k", keyedWrite)), fault.Integration, fault.Unknown)
	b.expectCounts(t, 1, 1)

	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) { return postWithOtherClient(ctx, b.url) })
	if expectFault(t, err, fault.Integration, fault.Unknown); !strings.Contains(err.Error(), "another http.Client") {
		t.Errorf("%q does not name the cause", err)
	}
	c.sys.ForceOpen()
	fallback := outguard.Fallback(func(ctx context.Context, _ error) (string, error) { return postWithOtherClient(ctx, b.url) })
	expectFault(t, getError(c.callOnce(t.Context(), fallback)), fault.Integration, fault.Unknown)
	b.expectCounts(t, 3, 3)
}

func TestRequestOnOtherClientWithoutConnectionIsNotApplied(t *testing.T) {
	b := newUnreachableBank()
	_, err := outguard.Once(t.Context(), b.newClient(t, defaults), func(ctx outguard.OnceContext) (string, error) { return postWithOtherClient(ctx, b.url) })
	expectFault(t, err, fault.Integration, fault.NotApplied)
}

func TestClientTraceStillSeesSystemRequests(t *testing.T) {
	var callCount atomic.Int32
	addTrace := func(ctx context.Context) context.Context {
		return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { callCount.Add(1) }})
	}
	c := startBank(t, respondStatus(http.StatusPaymentRequired)).newClient(t, defaults)
	_, err := outguard.Keyed(addTrace(t.Context()), c, "k", func(ctx outguard.KeyedContext) (string, error) { return c.postPayment(addTrace(ctx), "10 EUR") })
	if expectFault(t, err, fault.Domain, fault.NotApplied); callCount.Load() != 2 {
		t.Errorf("the two traces were called %d times, expected 2", callCount.Load())
	}
}

func TestOnceRejectsSDKResendAfterSuccess(t *testing.T) {
	b := startBank(t, applyCharge(respondWith(http.StatusOK, "garbled")))
	c := b.newClient(t, defaults)
	c.sdk = true
	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (receipt string, err error) {
		for range 3 {
			receipt, err = c.postRefund(ctx, "10 EUR")
		}
		return receipt, err
	})
	expectFault(t, err, fault.Integration, fault.Applied)
	b.expectCounts(t, 1, 1)
}

func TestOnceDistinguishesLargeSDKBodiesOfEqualLength(t *testing.T) {
	b := startBank(t, respondPaid)
	c := b.newClient(t, defaults)
	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (receipt string, err error) {
		for _, content := range []string{"a", "b", "b"} {
			if receipt, err = c.sendAsSDK(ctx, http.MethodPost, "/chunks", strings.NewReader(strings.Repeat(content, 5<<20))); err != nil {
				break
			}
		}
		return receipt, err
	})
	expectFault(t, err, fault.Integration, fault.Applied)
	b.expectCounts(t, 2, 2)
}
