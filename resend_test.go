package outguard_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

func TestOnceDoesNotResendWriteAfterUnusableResponse(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect func(*bank, outguard.Settings) client) {
		b := startBank(t, respondPaid)
		c := connect(b, outguard.Settings{Limits: outguard.LimitSettings{Reply: 2}})
		_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) {
			_, _ = c.postRefund(ctx, "10 EUR")
			return c.postRefund(ctx, "10 EUR") // as an SDK does when it cannot read a response
		})
		expectFault(t, err, fault.Integration, fault.Applied)
		b.expectCounts(t, 1, 1)
	})
}

func TestRetryMustIncludeKey(t *testing.T) {
	b := startBank(t, applyCharge(resetConnection), respondPaid)
	c := b.newSDKClient(t, outguard.Settings{Idempotency: outguard.Idempotency{DeclaredOnly: true}})
	header := http.Header{keyHeader: {"k"}}
	_, err := outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, b.url, strings.NewReader("10 EUR"))
		req.Header, header = header, http.Header{}
		resp, err := c.sys.HTTPClient().Do(req)
		if err == nil {
			_ = resp.Body.Close()
		}
		return "", err
	})
	b.expectCounts(t, 1, 1)
	expectMisuse(t, err, fault.Unknown)
}

func TestFallbackDoesNotFailBackToFirstProvider(t *testing.T) {
	first, second := startBank(t, respondStatus(429), respondPaid), startBank(t, applyCharge(resetConnection))
	a, b := first.newClient(t, noRetry), second.newClient(t, noRetry)
	_, err := a.callKeyed(outguard.Fresh(t.Context()), "k", outguard.Fallback(func(ctx context.Context, _ error) (string, error) {
		_, _ = b.callKeyed(ctx, "k")
		return a.callKeyed(ctx, "k")
	}))
	first.expectCounts(t, 1, 0)
	second.expectCounts(t, 1, 1)
	expectMisuse(t, err, fault.Unknown)
}
