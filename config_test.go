package outguard

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func loadPolicies(t *testing.T, directory, text string) (Config, error) {
	t.Helper()
	path := filepath.Join(directory, "policies.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadConfig(path)
}

// resolveBankSettings resolves the system "bank" of a policies.yaml.
func resolveBankSettings(t *testing.T, directory, text string) Settings {
	t.Helper()
	cfg, err := loadPolicies(t, directory, text)
	if err != nil {
		t.Fatal(err)
	}
	s, err := cfg.resolveSettings("bank")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestConfigDefaultsMatchDocumentation(t *testing.T) {
	page, err := os.ReadFile("docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```yaml\ndefaults:")
	defaults, _, _ := strings.Cut(rest, "systems:")
	expected := resolveBankSettings(t, t.TempDir(), "defaults:"+defaults+"systems:\n  bank:\n")
	if actual, err := (Config{}).resolveSettings("any"); err != nil || defaults == "" || !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual %+v, %v\nexpected %+v", actual, err, expected)
	}
}

func TestConfigEveryKeyReachesTheSettings(t *testing.T) {
	t.Setenv("BANK_URL", "https://bank.test/v1")
	t.Setenv("ATTEMPTS", "5")
	actual := resolveBankSettings(t, t.TempDir(), `
defaults:
  retry: {throttled: true, budget: 0.5}
  proxy: http://proxy.test:3128
systems:
  bank:
    base_url: ${BANK_URL}
    timeout: {connect: 1s, attempt: 3s, call: "${CALL:-7s}"}
    retry: {attempts: "${ATTEMPTS}", wait: 1ms, max_wait: 2ms, budget: 0, throttled: false}
    breaker: {window: 20, min_calls: 4, failure_rate: 0.3, slow_call: 2s, slow_rate: 1, open_for: 1m, probes: 2}
    bulkhead: {max_concurrent: 8, max_wait: 0}
    rate_limit: {per_second: 0.5, burst: 6}
    limits: {reply: 2 MiB, error_body: 512}
    provider: Mollie
    idempotency: {max_length: 40, replays: true, no_retry: [{status: 501}], conclusive: [{status: 402}], error_code: [{member: code}]}
    debug: true
    debug_values: [amount]
    reads: [POST /search]
    writes: ["GET /charge/{id}"]
    proxy: ${BANK_PROXY:-}
`)
	expected := Settings{
		BaseURL:   "https://bank.test/v1",
		Timeout:   TimeoutSettings{time.Second, 3 * time.Second, 7 * time.Second},
		Retry:     RetrySettings{5, time.Millisecond, 2 * time.Millisecond, new(0.0), new(false)},
		Breaker:   BreakerSettings{20, 4, 0.3, 2 * time.Second, 1, time.Minute, 2},
		Bulkhead:  BulkheadSettings{8, new(time.Duration(0))},
		RateLimit: RateLimitSettings{PerSecond: 0.5, Burst: 6},
		Limits:    LimitSettings{2 << 20, 512},
		Provider:  "mollie",
		Idempotency: Idempotency{
			Header: "Idempotency-Key", Methods: []string{"POST"}, Lifetime: time.Hour,
			MaxLength: 40, Replays: true, NoRetry: []Signal{{Status: 501}},
			Conclusive: []Signal{{Status: 402}}, ErrorCode: []Location{{Member: "code"}},
		},
		Reads:       []string{"POST /search"},
		Writes:      []string{"GET /charge/{id}"},
		Proxy:       "http://proxy.test:3128",
		Debug:       new(true),
		DebugValues: []string{"amount"},
	}
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual  %+v\nexpected %+v", actual, expected)
	}
}

func TestConfigClampsInheritedValues(t *testing.T) {
	for _, tt := range []struct{ defaults, overrides, expected string }{
		{"", "timeout: {call: 1s}", "{1s 1s 1s} 500ms 10/50 200ms/5s"},
		{"", "timeout: {attempt: 2m}", "{2s 2m0s 2m0s} 1m0s 10/50 200ms/5s"},
		{"", "timeout: {connect: 12s, call: 15s}", "{12s 12s 15s} 6s 10/50 200ms/5s"},
		{"timeout: {attempt: 20s}, breaker: {slow_call: 5s}", "timeout: {call: 4s}", "{2s 4s 4s} 2s 10/50 200ms/5s"},
		{"", "breaker: {window: 5}, retry: {wait: 8s}", "{2s 10s 30s} 5s 5/5 8s/8s"},
		{"", "breaker: {min_calls: 80}, retry: {max_wait: 9ms}", "{2s 10s 30s} 5s 80/80 9ms/9ms"},
	} {
		s := resolveBankSettings(t, t.TempDir(), fmt.Sprintf("defaults: {%s}\nsystems: {bank: {%s}}", tt.defaults, tt.overrides))
		actual := fmt.Sprintf("%v %v %d/%d %v/%v", s.Timeout, s.Breaker.SlowCall, s.Breaker.MinCalls, s.Breaker.Window, s.Retry.Wait, s.Retry.MaxWait)
		if actual != tt.expected {
			t.Errorf("%s: actual %s, expected %s", tt.overrides, actual, tt.expected)
		}
	}
}

func TestConfigFileOverridesClientProfile(t *testing.T) {
	cfg, err := loadPolicies(t, t.TempDir(), "systems:\n  inherited:\n  disabled:\n    idempotency: {replays: false, declared_only: false}")
	if err != nil {
		t.Fatal(err)
	}
	cfg.Defaults.Provider, cfg.Defaults.Idempotency = "paypal", Idempotency{Replays: true}
	for name, expected := range map[string]bool{"inherited": true, "disabled": false} {
		if s, err := cfg.resolveSettings(name); err != nil || s.Idempotency.Replays != expected || s.Idempotency.DeclaredOnly != expected {
			t.Errorf("%s: actual %+v, %v", name, s.Idempotency, err)
		}
	}
	const expected = `policies.yaml: no system is named "bank" (the file lists disabled, inherited); add "bank: {}" under systems`
	if _, err := cfg.resolveSettings("bank"); !strings.HasSuffix(fmt.Sprint(err), expected) {
		t.Errorf("actual %v", err)
	}
}

func TestConfigReportsInvalidFiles(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	t.Setenv("EMPTY", "")
	for line, expected := range map[string]string{
		"base_url: ${NOT_SET}":                   "3:15: systems.bank.base_url needs a variable that is not set: NOT_SET",
		"base_url: ${EMPTY}":                     "base_url (from ${EMPTY}) must not be empty",
		"base_url:":                              "base_url has no value",
		"base_url: ${SECRET}":                    "base_url must be an absolute http or https URL",
		"base_url: https://b.test/?k=${SECRET}":  "with no query",
		"base_url: https://b.test:99999":         "base_url must be",
		"proxy: ftp://u:${SECRET}@p.test":        "proxy must be",
		"provider: ${SECRET}":                    "provider is not one of adyen,",
		"timeout: {attempt: 9s, call: 5s}":       "3:24: systems.bank.timeout.attempt must not be above timeout.call",
		"timeout: {call: 0s}":                    "timeout.call must not be 0",
		"timeout: {call: -1s}":                   "timeout.call must be above 0",
		"timeout: 5s":                            "the keys here are attempt, call, connect",
		"retry: {attempts: 0}":                   "retry.attempts must not be 0",
		"retry: {atempts: 2}":                    `did you mean "attempts"?`,
		"retry: {budget: 20}":                    "retry.budget must be from 0 to 1",
		"breaker: {failure_rate: 50}":            "failure_rate must be above 0 and at most 1",
		"breaker: {slow_rate: NaN}":              "slow_rate must be above 0 and at most 1",
		"breaker: {window: 5, min_calls: 6}":     "min_calls must not be above breaker.window",
		"breaker: {window: 2000000}":             "window must be at most 1000000",
		"bulkhead: {max_concurrent: 0}":          "max_concurrent must not be 0",
		"rate_limit: {per_second: inf}":          "per_second must be a finite number",
		"rate_limit: {burst: 5}":                 "per_second is missing",
		"limits: {reply: 0}":                     "reply must not be 0",
		"limits: {reply: 5 bits}":                "reply must be a whole number of bytes",
		"limits: {reply: 99999999999GiB}":        "reply is too large",
		"reads: [/search]":                       "3:13: systems.bank.reads[0] must be a method and a whole path",
		"{reads: [GET /a], writes: [get /a]}":    "writes[0] is also listed under reads",
		"idempotency: {no_retry: [{header: X}]}": "no_retry[0] needs a value",
		"tls:\n      ca: ${SECRET}":              "tls.ca cannot be read",
		"tls: {ca: policies.yaml}":               "tls.ca contains no PEM certificate",
		"tls: {cert: policies.yaml}":             "tls.key is missing",
		"tls: {key: policies.yaml}":              "tls.cert is missing",
		"{}\ndefaults: {provider: stripe}":       "4:22: defaults.provider is specific to one provider",

		"tls: {cert: policies.yaml, key: policies.yaml}": "tls.cert and tls.key cannot be used",
	} {
		_, err := loadPolicies(t, t.TempDir(), "systems:\n  bank:\n    "+line)
		if actual := fmt.Sprint(err); !strings.Contains(actual, expected) || strings.Contains(actual, "\n") || strings.Contains(actual, "hunter2") {
			t.Errorf("%s:\n actual %s\nexpected %s", line, actual, expected)
		}
	}
}

func TestConfigValidatesSettingsFromCode(t *testing.T) {
	_, err := Config{
		Defaults: Settings{Retry: RetrySettings{Budget: new(math.NaN())}},
		Systems:  map[string]Settings{"bank": {Bulkhead: BulkheadSettings{MaxConcurrent: -1}}},
	}.resolveSettings("bank")
	for _, expected := range []string{"defaults.retry.budget must be from 0 to 1", "systems.bank.bulkhead.max_concurrent must be above 0"} {
		if !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("actual %v, expected %s", err, expected)
		}
	}
}

func TestConfigPrintsNoSecret(t *testing.T) {
	s := Settings{
		BaseURL: "https://hunter2@bank.test/v1?key=hunter2",
		Proxy:   "user:hunter2@proxy.test",
		TLS:     &tls.Config{Certificates: []tls.Certificate{{PrivateKey: ed25519.PrivateKey("hunter2")}}},
	}
	cfg := Config{Defaults: s, Systems: map[string]Settings{"bank": s}}
	for _, value := range []any{s, &s, cfg, &cfg} {
		var output bytes.Buffer
		slog.New(slog.NewJSONHandler(&output, nil)).Info("loaded", "config", value)
		texts := []string{output.String()}
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
			texts = append(texts, fmt.Sprintf(verb, value))
		}
		for _, text := range texts {
			if strings.Contains(text, "hunter2") || strings.Contains(text, "104 117 110") || !strings.Contains(text, "bank.test/v1") {
				t.Errorf("%T prints as %s", value, text)
			}
		}
	}
}
