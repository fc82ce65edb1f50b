package outguard_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

func TestDebugLogIsReloadableAndContainsNoSecret(t *testing.T) {
	const secret, card = "hunter2", "4242424242424242"
	body := `{"status":"declined","amount":10,"token":"` + secret + `","card":{"number":` + card + `},"note":"` + card + `","email":"` + secret + `@example.com"}`
	b := startBank(t, resetConnection, respondWith(402, body, "Set-Cookie", secret, "X-Session", secret, "Request-Id", "req_7", "Location", "/"+secret))
	path := filepath.Join(t.TempDir(), "policies.yaml")
	writePolicies := func(debug string) {
		text := "systems:\n  bank: {base_url: " + strings.Replace(b.url, "//", "//user:"+secret+"@", 1) + ", debug: " + debug + ", debug_values: [amount, note, Authorization]}"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	writePolicies("true")
	cfg, err := outguard.LoadConfig(path)
	if err != nil {
		t.Fatal(err)
	}
	var logged bytes.Buffer
	cfg.Telemetry.Logger = slog.New(slog.NewJSONHandler(&logged, nil))
	cfg.Defaults.Sign = func(req *http.Request, _ []byte) error {
		req.Header.Set("Authorization", secret)
		req.Header.Set("X-Card", card)
		return nil
	}
	sys, err := outguard.NewSystem("bank", cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer sys.Close()
	sendPayment := func() {
		_, _ = outguard.Once(t.Context(), sys, func(ctx outguard.OnceContext) (string, error) {
			return client{sys: sys, url: b.url, sdk: true}.sendRequest(ctx, engine.ClassOnce, http.MethodPost, "/cards/"+card+"/"+secret+"?key="+secret+"&"+card, body)
		})
	}
	sendPayment()
	sendPayment()

	text := logged.String()
	if strings.Contains(text, secret) || strings.Contains(text, card[:8]) {
		t.Errorf("the log contains a secret:\n%s", text)
	}
	const redactedBody = `{\"status\":\"declined\",\"amount\":10,\"token\":\"<string>\",\"card\":{\"number\":<number>}`
	for expected, expectedCount := range map[string]int{`"HTTP request"`: 2, `"no HTTP response"`: 1, `"status":402`: 1, `"req_7"`: 1, redactedBody: 3} {
		if count := strings.Count(text, expected); count != expectedCount {
			t.Errorf("the log has %s %d times, expected %d:\n%s", expected, count, expectedCount, text)
		}
	}

	writePolicies("false")
	if err := cfg.Reload(); err != nil {
		t.Fatal(err)
	}
	if sendPayment(); logged.Len() != len(text) {
		t.Errorf("after the reload, the log has %s", logged.String()[len(text):])
	}
}

func TestGetBreakerStateFollowsTheBreaker(t *testing.T) {
	c := startBank(t, respondStatus(500)).newClient(t, outguard.Settings{Retry: noRetry.Retry, Breaker: outguard.BreakerSettings{MinCalls: 1}})
	for _, test := range []struct {
		change   func()
		expected outguard.BreakerState
	}{
		{func() {}, outguard.BreakerClosed},
		{func() { _, _ = c.callRead(t.Context()) }, outguard.BreakerOpen},
		{c.sys.ForceOpen, outguard.BreakerForcedOpen},
		{c.sys.ForceClosed, outguard.BreakerForcedClosed},
	} {
		if test.change(); c.sys.GetBreakerState() != test.expected {
			t.Errorf("actual %s, expected %s", c.sys.GetBreakerState(), test.expected)
		}
	}
}
