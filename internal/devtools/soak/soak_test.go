package soak

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

// runShortSoak uses a timeout that is long enough for a loaded machine with the race detector.
func runShortSoak(t *testing.T, calls int, connect connector) *Report {
	t.Helper()
	report, err := runWithClient(t.Context(), Config{Calls: calls, Seed: 1, Timeout: 500 * time.Millisecond}, connect)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("\n%v", report)
	return report
}

func TestShortRun(t *testing.T) {
	report := runShortSoak(t, 6000, newGuardedClient)
	if err := report.Err(); err != nil {
		t.Error(err)
	}
	for name, counts := range report.ByFault {
		if counts.Reached == 0 {
			t.Errorf("no call reached the provider with fault %q", name)
		}
	}
	// A client that reported every outcome as unknown would never misreport, so require successes.
	for _, name := range []string{noFault.name, "before: REFUSED_STREAM"} {
		if counts := report.ByFault[name]; counts.Successes*2 < counts.Calls {
			t.Errorf("%s: %d of %d calls succeeded", name, counts.Successes, counts.Calls)
		}
	}
}

// unsafeClient is a client with one safeguard removed.
type unsafeClient struct {
	client
	override func(context.Context, order) error
}

func (c unsafeClient) sendPayment(ctx context.Context, o order) error { return c.override(ctx, o) }

// plainClient never retries and follows no redirect, so every duplicate request comes from net/http.
type plainClient struct {
	http *http.Client
	url  string
}

func (p plainClient) sendPayment(ctx context.Context, o order) error {
	return fault.Wrap(fault.Integration, postOrder(ctx, p.http, p.url, o))
}

func (p plainClient) closeConnections() { p.http.CloseIdleConnections() }

func TestLedgerDetectsNetHTTPReplays(t *testing.T) {
	report := runShortSoak(t, 2000, func(target endpoint, timeout time.Duration) (client, error) {
		return plainClient{url: target.url, http: &http.Client{
			Timeout:       timeout,
			Transport:     &http.Transport{TLSClientConfig: target.tls.Clone(), ForceAttemptHTTP2: true, MaxIdleConnsPerHost: callerCount},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}}, nil
	})
	if report.Total.Duplicated == 0 || report.Err() == nil {
		t.Error("no duplicated write was found")
	}
}

func TestLedgerDetectsWriteLabelledAsRead(t *testing.T) {
	report := runShortSoak(t, 1000, func(target endpoint, timeout time.Duration) (client, error) {
		s := newSettings(target, timeout)
		s.Reads = []string{"POST " + pathPrefix + "{id}"}
		a, err := newAdapter(target, s)
		return unsafeClient{a, func(ctx context.Context, o order) error {
			_, err := outguard.Read(ctx, a.sys, func(ctx outguard.ReadContext) (struct{}, error) {
				return struct{}{}, postOrder(ctx, a.http, a.url, o)
			})
			return err
		}}, err
	})
	if total := report.Total; total.Duplicated == 0 || total.Misreported == 0 || report.Err() == nil {
		t.Errorf("found %d doubled and %d misreported, expected at least one of each", total.Duplicated, total.Misreported)
	}
}

func TestLedgerDetectsWriteAppliedAfterCallReturned(t *testing.T) {
	report := runShortSoak(t, 1000, func(target endpoint, timeout time.Duration) (client, error) {
		c, err := newGuardedClient(target, timeout)
		return unsafeClient{c, func(ctx context.Context, o order) error {
			err := c.sendPayment(ctx, o)
			if err != nil && o.getFault(1).name == "during: 504, then 409" {
				return fault.New(fault.Domain, "misclassified as a rejection")
			}
			return err
		}}, err
	})
	if report.Total.Misreported == 0 || report.Err() == nil {
		t.Error("no misreported call was found")
	}
}

func TestLeakFailsTheRun(t *testing.T) {
	for _, leaked := range []Usage{{Heap: heapTolerance + 1}, {Goroutines: 1}} {
		if report := (Report{Config: Config{HeapTimeout: time.Second}, After: leaked}); report.Err() == nil {
			t.Errorf("a run that leaked %+v passed", leaked)
		}
	}
}
