package main

import (
	"bufio"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

func TestMockServesUntilASignal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send os.Interrupt to a process")
	}
	// testscript has put the test binary on the PATH as outguard.
	cmd := exec.CommandContext(t.Context(), "outguard", "mock", "../../guardtest", "--listen", ":0", "--fault", "error-after,times=1")
	var log strings.Builder
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	_, port, ok := strings.Cut(strings.TrimSpace(line), " operations at http://127.0.0.1:")
	if !ok {
		t.Fatalf("mock printed %q, expected its listen address", line)
	}
	sendRequest := func(method, path, body string, out any) int {
		req, _ := http.NewRequestWithContext(t.Context(), method, "http://127.0.0.1:"+port+path, strings.NewReader(body))
		req.Header = http.Header{"Authorization": {"Bearer secret"}, "Content-Type": {"application/json"}, "Idempotency-Key": {"k1"}}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		if err := json.NewDecoder(resp.Body).Decode(out); err != nil {
			t.Fatal(err)
		}
		return resp.StatusCode
	}

	var ledger fake.Ledger
	first, second := sendRequest("POST", "/charges", `{"amount":5}`, new(any)), sendRequest("POST", "/charges", `{"amount":5}`, new(any))
	sendRequest("GET", "/_outguard/ledger", "", &ledger)
	if first != 500 || second != 201 || len(ledger.Writes) != 1 || ledger.Writes[0].Key != "k1" {
		t.Errorf("statuses %d and %d, ledger %+v; expected 500, 201 and one write with key k1", first, second, ledger)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil || strings.Count(log.String(), "\n") != 2 || strings.Contains(log.String(), "secret") {
		t.Errorf("mock exited with %v; expected success and 2 log lines without the token:\n%s", err, &log)
	}
}
