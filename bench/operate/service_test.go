//go:build operate

package operate

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const exampleDir = "../../examples/checkout"

// service is the example, running as a process with its simulated banks.
type service struct {
	*process
	policiesPath          string
	url, opsURL, orbitURL string
	orderCount            int
}

type process struct {
	*os.Process
	t       *testing.T
	logPath string
}

func startProcess(t *testing.T, name string, args ...string) *process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	requireNoError(t, err)
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stderr = log
	requireNoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Wait(), log.Close() })
	return &process{cmd.Process, t, log.Name()}
}

// waitForLog waits until the log matches pattern, and returns the last capture group.
func (p *process) waitForLog(pattern string) string {
	p.t.Helper()
	var match []string
	waitUntil(p.t, func() error {
		text, _ := os.ReadFile(p.logPath)
		if match = regexp.MustCompile(pattern).FindStringSubmatch(string(text)); match == nil {
			return fmt.Errorf("the log does not match %s:\n%s", pattern, text)
		}
		return nil
	})
	return match[len(match)-1]
}

func startService(t *testing.T) *service {
	t.Helper()
	dir := t.TempDir()
	s := &service{policiesPath: filepath.Join(dir, "policies.yaml")}
	binary := filepath.Join(dir, "checkout")
	if out, err := exec.Command("go", "-C", exampleDir, "build", "-o", binary, "./cmd/checkout").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	s.writePolicies(t, "1h")
	s.process = startProcess(t, binary, "-simulate", "-listen", "127.0.0.1:0", "-ops", "127.0.0.1:0", "-policies", s.policiesPath)
	s.orbitURL, s.url, s.opsURL = s.waitForLog(`orbit=(\S+)`), s.waitForLog(` url=(\S+) `), s.waitForLog(`status=(\S+)/status`)
	return s
}

// writePolicies writes the example's policies.yaml with breaker.open_for set to openFor.
func (s *service) writePolicies(t *testing.T, openFor string) {
	t.Helper()
	text, err := os.ReadFile(exampleDir + "/policies.yaml")
	requireNoError(t, err)
	requireNoError(t, os.WriteFile(s.policiesPath, regexp.MustCompile(`open_for: \w+`).ReplaceAll(text, []byte("open_for: "+openFor)), 0o600))
}

func (s *service) sendRequest(method, url, key, body string) int {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), method, url, strings.NewReader(body))
	requireNoError(s.t, err)
	req.Header.Set("Idempotency-Key", key)
	resp, err := http.DefaultClient.Do(req)
	requireNoError(s.t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func (s *service) sendPayment(key string) int {
	s.t.Helper()
	s.orderCount++
	return s.sendRequest(http.MethodPost, s.url+"/orbit/payments", fmt.Sprint(key, s.orderCount),
		fmt.Sprintf(`{"orderId":"A%d","amount":10000,"currency":"RUB"}`, s.orderCount))
}

// causeOutage injects an outage into Orbit, and sends payments until the breaker is open.
func (s *service) causeOutage(key string) {
	s.t.Helper()
	requireNoError(s.t, checkEqual(s.sendRequest(http.MethodPost, s.orbitURL+"/_outguard/faults", "", "outage")/100, 2))
	waitUntil(s.t, func() error { return checkEqual(s.sendPayment(key), http.StatusServiceUnavailable) })
}

func checkEqual[T comparable](actual, expected T) error {
	if actual != expected {
		return fmt.Errorf("actual %v, expected %v", actual, expected)
	}
	return nil
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func waitUntil(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
