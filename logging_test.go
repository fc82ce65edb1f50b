package outguard_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

func captureLog(t *testing.T) *bytes.Buffer {
	logged, previous := new(bytes.Buffer), slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(logged, nil)))
	t.Cleanup(func() { slog.SetDefault(previous) })
	return logged
}

func TestWriteInDoubtIsLoggedOnce(t *testing.T) {
	queueFallback := outguard.Fallback(func(context.Context, error) (string, error) { return "queued", nil })
	runInOnce := func(outer client, fn func(context.Context) (string, error)) {
		_, _ = outguard.Once(t.Context(), outer, func(ctx outguard.OnceContext) (string, error) { return fn(ctx) })
	}
	newKeyedCall := func(c client, opts ...option) func(context.Context) (string, error) {
		return func(ctx context.Context) (string, error) { return c.callKeyed(ctx, "k7", opts...) }
	}
	for name, tt := range map[string]struct {
		script   []step
		call     func(c, other client)
		expected []string // empty if no log line is expected
	}{
		"resolved by a retry": {[]step{resetConnection, respondPaid}, func(c, _ client) { _, _ = c.callKeyed(t.Context(), "k7") }, nil},
		"rejected":            {[]step{respondStatus(422)}, func(c, _ client) { _, _ = c.callOnce(t.Context()) }, nil},
		"a read":              {[]step{resetConnection}, func(c, _ client) { _, _ = c.callRead(t.Context()) }, nil},
		"resumed, and not sent": {[]step{respondPaid}, func(c, _ client) {
			c.sys.ForceOpen()
			_, _ = c.callKeyed(outguard.Resumed(t.Context(), time.Now()), "k7")
		}, nil},
		"keyed": {
			[]step{respondStatus(503)}, func(c, _ client) { _, _ = c.callKeyed(t.Context(), "k7") },
			[]string{"system=bank", "POST", "key=k7", "first_sent=2", "attempts=3", "status=503", "fallback=false"},
		},
		"once":                     {[]step{resetConnection}, func(c, _ client) { _, _ = c.callOnce(t.Context()) }, []string{"attempts=1", "error_type=provider_failed"}},
		"fallback":                 {[]step{resetConnection}, func(c, _ client) { _, _ = c.callKeyed(t.Context(), "k7", queueFallback) }, []string{"key=k7", "fallback=true"}},
		"nested":                   {[]step{resetConnection}, func(c, _ client) { runInOnce(c, newKeyedCall(c)) }, []string{"key=k7"}},
		"nested, with a fallback":  {[]step{resetConnection}, func(c, _ client) { runInOnce(c, newKeyedCall(c, queueFallback)) }, []string{"fallback=true"}},
		"nested in another system": {[]step{resetConnection}, func(c, other client) { runInOnce(other, newKeyedCall(c)) }, []string{"key=k7"}},
		"outcome override": {[]step{respondPaid}, func(c, other client) {
			runInOnce(other, func(ctx context.Context) (string, error) {
				return outguard.Once(ctx, c, func(outguard.OnceContext) (string, error) { return "", fault.InDoubt(errMalformed) })
			})
		}, []string{"operation=Once", "error_type=ruled_in_doubt"}},
		"a panic": {[]step{resetConnection}, func(c, _ client) {
			defer func() { _ = recover() }()
			runInOnce(c, func(ctx context.Context) (string, error) { panic(getError(c.postRefund(ctx, "10 EUR"))) })
		}, []string{"attempts=1"}},
	} {
		t.Run(name, func(t *testing.T) {
			runWithEachClient(t, func(t *testing.T, connect func(*bank, outguard.Settings) client) {
				logged, b := captureLog(t), startBank(t, tt.script...)
				tt.call(connect(b, defaults), connect(b, defaults))
				if n := strings.Count(logged.String(), "write left in doubt"); n != min(len(tt.expected), 1) {
					t.Errorf("logged %d times:\n%s", n, logged)
				}
				for _, expected := range tt.expected {
					if !strings.Contains(logged.String(), expected) {
						t.Errorf("%s is not in %s", expected, logged)
					}
				}
			})
		})
	}
}

func TestForcedBreakerIsReportedInErrorAndLog(t *testing.T) {
	logged, b := captureLog(t), startBank(t, respondPaid)
	c := b.newClient(t, defaults)
	c.sys.ForceOpen()
	_, err := c.callOnce(t.Context())
	expectFault(t, err, fault.Integration, fault.NotApplied, fault.ErrBreakerOpen)
	if !strings.Contains(err.Error(), "forced") || !strings.Contains(logged.String(), "system=bank prev_state=closed new_state=forced_open") {
		t.Errorf("actual %v, and logged %s", err, logged)
	}
	c.sys.Unforce()
	_, _ = c.callOnce(t.Context())
	b.expectCounts(t, 1, 1)
}
