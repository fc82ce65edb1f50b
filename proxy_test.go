package outguard_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

func TestProxyRejectionIsCredentialsError(t *testing.T) {
	for _, scheme := range []string{"http", "https"} { // https uses CONNECT
		t.Run(scheme, func(t *testing.T) {
			runWithEachClient(t, func(t *testing.T, connect connector) {
				proxy, b := startBank(t, respondStatus(http.StatusProxyAuthRequired)), newUnreachableBank()
				b.url = strings.Replace(b.url, "http", scheme, 1)
				c := connect(b, outguard.Settings{
					Proxy:   strings.Replace(proxy.url, "//", "//user:s3cret@", 1),
					Breaker: outguard.BreakerSettings{MinCalls: 1},
				})
				_, tokenErr := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (*oauth2.Token, error) {
					config := clientcredentials.Config{TokenURL: b.url + "/token", AuthStyle: oauth2.AuthStyleInHeader}
					return config.Token(context.WithValue(ctx, oauth2.HTTPClient, c.sys.HTTPClient()))
				})
				errs := []error{tokenErr, getError(c.callRead(t.Context())), getError(c.callKeyed(t.Context(), "k")), getError(c.callOnce(t.Context()))}
				for _, err := range errs {
					expectFault(t, err, fault.Integration, fault.NotApplied, fault.ErrCredentials)
					if text := err.Error(); !strings.Contains(text, "407") || strings.Contains(text, "s3cret") {
						t.Errorf("actual %q, expected the status and no password", text)
					}
				}
				proxy.expectCounts(t, len(errs), 0)
				if state := c.sys.GetBreakerState(); state != outguard.BreakerClosed {
					t.Errorf("the breaker is %s, expected closed", state)
				}
			})
		})
	}
}
