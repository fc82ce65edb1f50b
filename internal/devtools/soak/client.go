package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// client is the implementation under test.
type client interface {
	sendPayment(context.Context, order) error
	closeConnections()
}

type connector func(target endpoint, timeout time.Duration) (client, error)

// adapter sends payments through a system, as a user's adapter would.
type adapter struct {
	sys  *outguard.System
	http *http.Client
	url  string
}

func newGuardedClient(target endpoint, timeout time.Duration) (client, error) {
	return newAdapter(target, newSettings(target, timeout))
}

// newSettings returns settings with short delays, and with a breaker and a retry
// budget that tolerate the provider's fault rate.
func newSettings(target endpoint, timeout time.Duration) outguard.Settings {
	return outguard.Settings{
		TLS:         target.tls,
		Timeout:     outguard.TimeoutSettings{Attempt: timeout},
		Retry:       outguard.RetrySettings{Attempts: 4, Wait: slowWriteDuration / 4, Budget: new(1.0), Throttled: new(true)},
		Breaker:     outguard.BreakerSettings{Window: 1000, MinCalls: 1000, FailureRate: 0.9, SlowCall: timeout},
		Bulkhead:    outguard.BulkheadSettings{MaxConcurrent: callerCount},
		Idempotency: outguard.Idempotency{Header: keyHeader},
	}
}

func newAdapter(target endpoint, s outguard.Settings) (*adapter, error) {
	sys, err := outguard.NewSystem("soak", outguard.Config{Defaults: s, Telemetry: outguard.Telemetry{Logger: slog.New(slog.DiscardHandler)}})
	if err != nil {
		return nil, err
	}
	return &adapter{sys: sys, http: sys.HTTPClient(), url: target.url}, nil
}

func (a *adapter) closeConnections() { a.sys.Close() }

func (a *adapter) sendPayment(ctx context.Context, o order) (err error) {
	body := strings.NewReader(o.formatBody())
	send := func(ctx context.Context) (struct{}, error) {
		if o.thirdParty {
			return struct{}{}, postOrder(ctx, a.http, a.url, o)
		}
		return struct{}{}, a.sendAsGeneratedClient(ctx, o, body)
	}
	if o.keyed {
		_, err = outguard.Keyed(ctx, a.sys, o.formatKey(), func(ctx outguard.KeyedContext) (struct{}, error) { return send(ctx) })
	} else {
		_, err = outguard.Once(ctx, a.sys, func(ctx outguard.OnceContext) (struct{}, error) { return send(ctx) })
	}
	return err
}

var errNoReceipt = errors.New("the response body is not the order's receipt")

// sendAsGeneratedClient sends the order in the way that a generated client does.
func (a *adapter) sendAsGeneratedClient(ctx context.Context, o order, body *strings.Reader) error {
	sender := (*engine.System)(a.sys)
	req := &engine.Request{Method: http.MethodPost, Template: pathPrefix + "{id}", Server: a.url, Target: o.formatPath(), Header: o.newHeader()}
	if o.keyed {
		key, err := sender.GetKey(ctx, 0)
		if err != nil {
			return err
		}
		req.Class = engine.ClassKeyed
		req.Header.Set(keyHeader, key)
	}
	switch o.body {
	case bufferedBody:
		req.Body = []byte(o.formatBody())
	case streamedBody:
		if err := sender.RewindReader(ctx, body); err != nil {
			return err
		}
		req.Stream, req.Length = body, -1
	}
	resp, err := sender.SendRequest(ctx, req)
	if err != nil {
		return err
	}
	if string(resp.Body) != o.formatBody() {
		return resp.FailDecoding(errNoReceipt)
	}
	return nil
}

// postOrder sends the order in the way that a third-party client does. Its errors have no kind.
func postOrder(ctx context.Context, client *http.Client, url string, o order) error {
	var body io.Reader
	switch o.body {
	case bufferedBody:
		body = strings.NewReader(o.formatBody())
	case streamedBody:
		body = io.NopCloser(strings.NewReader(o.formatBody()))
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+o.formatPath(), body)
	if err != nil {
		return err
	}
	req.Header = o.newHeader()
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch receipt, err := io.ReadAll(resp.Body); {
	case err != nil:
		return err
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("status %d", resp.StatusCode)
	case string(receipt) != o.formatBody():
		return errNoReceipt
	}
	return nil
}

func (o order) newHeader() http.Header {
	if o.ignoredKey {
		return http.Header{keyHeader: {"decoy"}}
	}
	return http.Header{}
}
