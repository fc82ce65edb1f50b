package outguard_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

func expectNoSecret(t *testing.T, err error) {
	t.Helper()
	if text := fmt.Sprintf("%+v", err); err == nil || strings.Contains(text, "private") {
		t.Errorf("the error is %q", text)
	}
}

func TestSDKErrorOmitsURL(t *testing.T) {
	c := startBank(t, resetConnection).newSDKClient(t, noRetry)
	for name, send := range map[string]func(outguard.OnceContext) (string, error){
		"its body cannot be read": func(ctx outguard.OnceContext) (string, error) {
			return c.sendAsSDK(ctx, http.MethodPost, "/?key=private", iotest.ErrReader(errors.New("disk failed")))
		},
		"its query contains quotes": func(ctx outguard.OnceContext) (string, error) {
			return c.sendAsSDK(ctx, http.MethodGet, `/?filter={"key":"private"}`, nil)
		},
		"two failures are joined": func(ctx outguard.OnceContext) (string, error) {
			return "", errors.Join(
				getError(c.sendAsSDK(ctx, http.MethodGet, "/a?key=private1", nil)),
				getError(c.sendAsSDK(ctx, http.MethodGet, "/b?key=private2", nil)),
				getError(c.sendAsSDK(ctx, http.MethodGet, "/c", nil)))
		},
	} {
		t.Run(name, func(t *testing.T) { expectNoSecret(t, getError(outguard.Once(t.Context(), c, send))) })
	}
}

func TestSDKTokenFetchFailureIsIntegrationError(t *testing.T) {
	for name, test := range map[string]struct {
		response step
		reasons  []error
	}{
		"401":  {respondStatus(401), []error{fault.ErrCredentials}},
		"503":  {respondStatus(503), nil},
		"hung": {blockUntilCancelled, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := startInMemoryBank(t, test.response)
				sys := b.newSystem(t, noRetry)
				auth := clientcredentials.Config{ClientID: "id", TokenURL: b.url + "/token", AuthStyle: oauth2.AuthStyleInHeader}
				const timeout = time.Hour
				setupCtx, cancel := context.WithTimeout(t.Context(), timeout)
				defer cancel()
				sdk := auth.Client(context.WithValue(setupCtx, oauth2.HTTPClient, sys.HTTPClient()))

				_, err := outguard.Once(t.Context(), sys, func(ctx outguard.OnceContext) (string, error) {
					req, _ := http.NewRequestWithContext(ctx, http.MethodPost, b.url+"/refunds?key=private", nil)
					resp, err := sdk.Do(req)
					if err == nil {
						_ = resp.Body.Close()
					}
					return "", err
				})
				expectFault(t, err, fault.Integration, fault.NotApplied, test.reasons...)
				expectNoSecret(t, err)
				if setupCtx.Err() != nil {
					t.Errorf("the call waited for %v", timeout)
				}
			})
		})
	}
}

func TestParallelSDKReadsAreClassifiedByFailedRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startInMemoryBank(t, respondAfter(time.Second, respondStatus(404)), blockUntilCancelled).newSDKClient(t, defaults)
		_, err := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (string, error) {
			group, cancel := context.WithCancel(ctx)
			second := make(chan struct{})
			time.AfterFunc(time.Millisecond, func() {
				defer close(second)
				_, _ = c.getOrders(group)
			})
			_, err := c.getOrders(group)
			cancel()
			<-second
			return "", err
		})
		expectFault(t, err, fault.Domain, fault.NotApplied)
	})
}

func TestTimeoutBetweenSDKRequestsIsErrTimeout(t *testing.T) {
	for _, response := range []step{respondStatus(404), respondWith(200, "private")} {
		synctest.Test(t, func(t *testing.T) {
			c := startInMemoryBank(t, response).newSDKClient(t, noRetry)
			_, err := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (string, error) {
				state, _ := c.getOrders(ctx)
				<-ctx.Done() // like a poll loop that waits for an order to appear
				return "", fmt.Errorf("still %s: %w", state, ctx.Err())
			})
			expectFault(t, err, fault.Integration, fault.NotApplied, fault.ErrTimeout)
			expectNoSecret(t, err)
		})
	}
}
