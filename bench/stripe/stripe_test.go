// Package stripe_test runs the real stripe-go client on a system's HTTP client,
// against a loopback provider with faults and a ledger.
package stripe_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v85"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

const (
	apiKey   = "sk_test_loopback"
	attempts = 3
)

type adapter struct {
	sys   *outguard.System
	sdk   *stripe.Client
	keyed bool
}

// runForEachMode runs test under Keyed and Once, with the SDK's own retries disabled and enabled.
func runForEachMode(t *testing.T, settings outguard.Settings, test func(*testing.T, *provider, adapter)) {
	settings.Provider = "stripe"
	settings.Retry = outguard.RetrySettings{Attempts: attempts, Wait: time.Millisecond, Budget: new(1.0)}
	settings.Breaker = outguard.BreakerSettings{MinCalls: 10_000}
	for verb, keyed := range map[string]bool{"Keyed": true, "Once": false} {
		for _, retries := range []int64{0, 5} {
			t.Run(fmt.Sprintf("%s with %d SDK retries", verb, retries), func(t *testing.T) {
				t.Parallel()
				p := newProvider(t)
				sys, err := outguard.NewSystem("stripe", outguard.Config{Defaults: settings})
				if err != nil {
					t.Fatal(err)
				}
				defer sys.Close()
				test(t, p, adapter{sys, newSDK(p.url, sys.HTTPClient(), retries), keyed})
			})
		}
	}
}

func (a adapter) chargeOrder(ctx context.Context, order string, opts ...outguard.Option[*stripe.PaymentIntent]) (err error) {
	createIntent := func(ctx context.Context) (*stripe.PaymentIntent, error) {
		return a.sdk.V1PaymentIntents.Create(ctx, &stripe.PaymentIntentCreateParams{
			Amount: new(int64(1999)), Currency: new("eur"), Confirm: new(true), Description: &order,
			Metadata: map[string]string{"a": "1", "b": "2", "c": "3"}, // a map must be encoded identically on each attempt
		})
	}
	if a.keyed {
		_, err = outguard.Keyed(ctx, a.sys, order, func(ctx outguard.KeyedContext) (*stripe.PaymentIntent, error) { return createIntent(ctx) }, opts...)
	} else {
		_, err = outguard.Once(ctx, a.sys, func(ctx outguard.OnceContext) (*stripe.PaymentIntent, error) { return createIntent(ctx) }, opts...)
	}
	return err
}

func describeResult(err error) string {
	if err == nil {
		return "success"
	}
	text := fault.KindOf(err).String() + " " + fault.OutcomeOf(err).String()
	if sdkErr, ok := errors.AsType[*stripe.Error](err); ok {
		text += " " + string(sdkErr.Type)
	}
	return text
}

// assertMatchesLedger compares the outcome of err with the ledger, and checks the request count and that err contains no secret.
func assertMatchesLedger(t *testing.T, p *provider, order string, err error) {
	t.Helper()
	requestCount, chargeCount := p.getCounts(order)
	outcome := fault.OutcomeOf(err)
	if chargeCount > 1 || chargeCount == 0 && (err == nil || outcome == fault.Applied) || chargeCount > 0 && outcome == fault.NotApplied {
		t.Errorf("%s: charged %d times, but the reported result is %s: %v", order, chargeCount, describeResult(err), err)
	}
	if requestCount > attempts {
		t.Errorf("%s: %d requests, expected at most %d", order, requestCount, attempts)
	}
	if text := fmt.Sprintf("%v %+v %#v", err, err, err); strings.Contains(text, secret) || strings.Contains(text, apiKey) {
		t.Errorf("%s: the error contains a secret: %s", order, text)
	}
}

func TestKindAndOutcome(t *testing.T) {
	const unknown = "integration unknown"
	cases := []struct {
		name          string
		script        []scriptStep
		keyed, once   string
		keyedRequests int // Once always sends one
	}{
		{"no fault", []scriptStep{succeeds}, "success", "success", 1},
		{"decline", []scriptStep{declined}, "domain not_applied card_error", "domain not_applied card_error", 1},
		{"401", []scriptStep{badAPIKey}, "integration not_applied invalid_request_error", "integration not_applied invalid_request_error", 1},
		{"429", []scriptStep{throttled}, "integration not_applied invalid_request_error", "integration not_applied invalid_request_error", 1},
		{"outage", []scriptStep{unavailable}, unknown + " api_error", unknown + " api_error", attempts},
		{"502 page", []scriptStep{badGateway}, unknown, unknown, attempts},
		{"500 after the charge", []scriptStep{failsAfter, succeeds}, "success", unknown + " api_error", 2},
		{"500 that forbids a retry", []scriptStep{noRetry, succeeds}, unknown + " api_error", unknown + " api_error", 1},
		{"reset before the charge", []scriptStep{resetBefore, succeeds}, "success", unknown, 2},
		{"reset after the charge", []scriptStep{resetAfter, succeeds}, "success", unknown, 2},
		{"reset, then 409 while it runs", []scriptStep{resetDuring, succeeds}, "success", unknown, 3},
		{"reset on every attempt", []scriptStep{resetAfter}, unknown, unknown, attempts},
		// A rejection in the error chain would be mistaken for the outcome.
		{"reset, then a 400", []scriptStep{resetAfter, invalid}, unknown, unknown, 2},
		{"reset, then a decline", []scriptStep{resetBefore, declined}, "domain not_applied card_error", unknown, 2},
		{"reset, then 429", []scriptStep{resetAfter, throttled}, unknown + " invalid_request_error", unknown, 2},
		{"truncated 200", []scriptStep{truncated, succeeds}, "success", unknown, 2},
		{"malformed 200", []scriptStep{malformed, succeeds}, "integration applied", "integration applied", 1},
		{"redirect", []scriptStep{redirects, succeeds}, unknown, unknown, 1},
	}
	runForEachMode(t, outguard.Settings{}, func(t *testing.T, p *provider, a adapter) {
		for _, c := range cases {
			p.setScript(c.name, c.script)
			err := a.chargeOrder(t.Context(), c.name)
			assertMatchesLedger(t, p, c.name, err)
			expected, expectedRequestCount := c.once, 1
			if a.keyed {
				expected, expectedRequestCount = c.keyed, c.keyedRequests
			}
			if requestCount, _ := p.getCounts(c.name); describeResult(err) != expected || requestCount != expectedRequestCount {
				t.Errorf("%s: actual %s after %d requests, expected %s after %d: %v", c.name, describeResult(err), requestCount, expected, expectedRequestCount, err)
			}
		}
	})
}

func TestTimeoutAfterCharge(t *testing.T) {
	runForEachMode(t, outguard.Settings{}, func(t *testing.T, p *provider, a adapter) {
		p.setScript("order", []scriptStep{hangs, succeeds})
		err := a.chargeOrder(t.Context(), "order", outguard.AttemptTimeout(time.Second))
		assertMatchesLedger(t, p, "order", err)
		if a.keyed && err != nil || !a.keyed && (describeResult(err) != "integration unknown" || !errors.Is(err, fault.ErrTimeout)) {
			t.Errorf("unexpected result %s: %v", describeResult(err), err)
		}
	})
}

func TestNoConnection(t *testing.T) {
	failDial := func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("connection refused") }
	runForEachMode(t, outguard.Settings{Dial: failDial}, func(t *testing.T, _ *provider, a adapter) {
		if err := a.chargeOrder(t.Context(), "order"); describeResult(err) != "integration not_applied" {
			t.Errorf("expected integration not_applied, actual %s: %v", describeResult(err), err)
		}
	})
}

func TestNeverChargesTwice(t *testing.T) {
	const callerCount, orderCount = 8, 100
	faults := []scriptStep{declined, badAPIKey, throttled, unavailable, badGateway, resetBefore, resetAfter, resetDuring, failsAfter, noRetry, truncated, malformed, redirects}
	runForEachMode(t, outguard.Settings{}, func(t *testing.T, p *provider, a adapter) {
		var wg sync.WaitGroup
		for caller := range uint64(callerCount) {
			wg.Go(func() {
				random := rand.New(rand.NewPCG(1, caller))
				for n := range orderCount {
					script := []scriptStep{succeeds, succeeds, succeeds}
					for i := range script {
						if random.Float64() < 0.3 {
							script[i] = faults[random.IntN(len(faults))]
						}
					}
					order := fmt.Sprintf("order-%d-%d", caller, n)
					p.setScript(order, script)
					err := a.chargeOrder(t.Context(), order)
					assertMatchesLedger(t, p, order, err)
					if requestCount, _ := p.getCounts(order); requestCount == 0 {
						t.Errorf("%s never reached the provider: %v", order, err)
					}
				}
			})
		}
		wg.Wait()
	})
}

func TestChargeOutsideVerbIsRejected(t *testing.T) {
	runForEachMode(t, outguard.Settings{}, func(t *testing.T, p *provider, a adapter) {
		p.setScript("", []scriptStep{succeeds})
		_, err := a.sdk.V1PaymentIntents.Create(t.Context(), &stripe.PaymentIntentCreateParams{Amount: new(int64(1999))})
		if requestCount, _ := p.getCounts(""); requestCount > 0 || !errors.Is(err, fault.ErrMisuse) {
			t.Errorf("expected no request and ErrMisuse; actual %d requests, error %v", requestCount, err)
		}
	})
}
