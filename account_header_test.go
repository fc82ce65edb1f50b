package outguard_test

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

func TestRetryMayNotChangeAccountHeader(t *testing.T) {
	for name, isRetried := range map[string]bool{"Stripe-Account": false, "X-Retry-Count": true} {
		b := startBank(t, applyCharge(resetConnection), respondPaid)
		c, attemptCount := b.newClient(t, defaults), 0
		_, err := outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (engine.Response, error) {
			attemptCount++
			header := http.Header{keyHeader: {"k"}, name: {strconv.Itoa(attemptCount)}}
			return c.getEngine().SendRequest(ctx, &engine.Request{Method: http.MethodPost, Class: engine.ClassKeyed, Header: header})
		})
		if !isRetried {
			expectFault(t, err, fault.Unexpected, fault.Unknown, fault.ErrMisuse)
			b.expectCounts(t, 1, 1)
		} else if b.expectCounts(t, 2, 1); err != nil {
			t.Errorf("%s: actual %v, expected a success", name, err)
		}
	}
}
