package outguard_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// client sends requests to a bank in the way that generated code does, or that an SDK does.
type client struct {
	sys *outguard.System
	url string
	sdk bool
}

func (c client) System() *outguard.System { return c.sys }

func (b *bank) newClient(t *testing.T, settings outguard.Settings) client {
	t.Helper()
	return client{sys: b.newSystem(t, settings), url: b.url}
}

// runWithEachClient runs test with a generated-style client and with an SDK-style client.
func runWithEachClient(t *testing.T, test func(t *testing.T, connect func(*bank, outguard.Settings) client)) {
	for _, name := range []string{"generated", "sdk"} {
		t.Run(name, func(t *testing.T) {
			test(t, func(b *bank, settings outguard.Settings) client {
				c := b.newClient(t, settings)
				c.sdk = name == "sdk"
				return c
			})
		})
	}
}

func (c client) getEngine() *engine.System { return (*engine.System)(c.sys) }

func (c client) getOrders(ctx context.Context) (string, error) {
	return c.sendRequest(ctx, engine.ClassRead, http.MethodGet, "/orders", "")
}

func (c client) postPayment(ctx context.Context, body string) (string, error) {
	return c.sendRequest(ctx, engine.ClassKeyed, http.MethodPost, "/payments", body)
}

func (c client) postRefund(ctx context.Context, body string) (string, error) {
	return c.sendRequest(ctx, engine.ClassOnce, http.MethodPost, "/refunds", body)
}

// sdkError is an SDK's error: it has no kind, and its message is the response body.
type sdkError struct{ body string }

func (e *sdkError) Error() string { return e.body }

var errMalformed = errors.New("not a receipt")

func (c client) sendRequest(ctx context.Context, class engine.Class, method, target, body string) (string, error) {
	if c.sdk {
		return c.sendAsSDK(ctx, method, target, strings.NewReader(body))
	}
	template, _, _ := strings.Cut(target, "?")
	req := &engine.Request{Method: method, Template: template, Class: class, Target: target, Body: []byte(body), Header: http.Header{}}
	if class == engine.ClassKeyed {
		key, err := c.getEngine().GetKey(ctx, 0)
		if err != nil {
			return "", err
		}
		req.Header.Set(keyHeader, key)
	}
	response, err := c.getEngine().SendRequest(ctx, req)
	if err == nil && string(response.Body) == "garbled" {
		err = response.FailDecoding(errMalformed)
	}
	return string(response.Body), err
}

func (c client) sendAsSDK(ctx context.Context, method, target string, body io.Reader) (string, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url+target, body)
	if err != nil {
		return "", err
	}
	resp, err := c.sys.HTTPClient().Do(req)
	if err != nil {
		return "", fmt.Errorf("sdk: %w", err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return "", fmt.Errorf("sdk: %v", err) //nolint:errorlint // as SDKs do
	case resp.StatusCode != http.StatusOK:
		return "", &sdkError{string(text)}
	case string(text) == "garbled":
		return "", errMalformed
	}
	return string(text), nil
}

type option = outguard.Option[string]

func (c client) callRead(ctx context.Context, opts ...option) (string, error) {
	return outguard.Read(ctx, c, func(ctx outguard.ReadContext) (string, error) { return c.getOrders(ctx) }, opts...)
}

func (c client) callKeyed(ctx context.Context, key string, opts ...option) (string, error) {
	return outguard.Keyed(ctx, c, key, func(ctx outguard.KeyedContext) (string, error) { return c.postPayment(ctx, "10 EUR") }, opts...)
}

func (c client) callOnce(ctx context.Context, opts ...option) (string, error) {
	return outguard.Once(ctx, c, func(ctx outguard.OnceContext) (string, error) { return c.postRefund(ctx, "10 EUR") }, opts...)
}

func expectFault(t *testing.T, err error, kind fault.Kind, outcome fault.Outcome, reasons ...error) {
	t.Helper()
	if err == nil {
		t.Fatalf("actual error is nil, expected %v and %v", kind, outcome)
	}
	if actualKind, actualOutcome := fault.KindOf(err), fault.OutcomeOf(err); actualKind != kind || actualOutcome != outcome {
		t.Errorf("actual %v and %v, expected %v and %v: %v", actualKind, actualOutcome, kind, outcome, err)
	}
	for _, reason := range reasons {
		if !errors.Is(err, reason) {
			t.Errorf("%q is not %q", err, reason)
		}
	}
}

func expectResult(t *testing.T, actual string, err error, expected string) {
	t.Helper()
	if err != nil || actual != expected {
		t.Fatalf("actual %q and %v, expected %q", actual, err, expected)
	}
}

func getError(_ string, err error) error { return err }

var (
	defaults    outguard.Settings
	noRetry     = outguard.Settings{Retry: outguard.RetrySettings{Attempts: 1}}
	errDeclined = fault.New(fault.Domain, "card declined")
)
