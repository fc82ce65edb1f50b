//go:build node

package webhook

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/webhook"
)

// signedRequest is the input of testdata/validate.cjs.
type signedRequest struct {
	Provider string      `json:"provider"`
	Secret   string      `json:"secret"`
	URL      string      `json:"url"`
	Header   http.Header `json:"header"`
	Body     string      `json:"body"`
}

// TestNodeSDKsAgree gives the same requests to Outguard and to Adyen's and Square's SDKs:
// each valid request, with a wrong secret, and with each of its ASCII bytes changed.
func TestNodeSDKsAgree(t *testing.T) {
	const hexSecret, otherHexSecret = "00112233445566778899aabbccddeeff", "ffeeddccbbaa99887766554433221100"
	objects := []string{
		`{"pspReference":"P1","merchantAccountCode":"Shop","merchantReference":"order-1","amount":{"value":1999,"currency":"EUR"},"reason":"unsigned"}`,
		`{"pspReference":"P2","originalReference":"P1","merchantAccountCode":"Shop","merchantReference":"a:b\\c ü€","amount":{"value":0,"currency":"JPY"},"success":"false"}`,
	}
	var requests []signedRequest
	for _, provider := range []string{"adyen", "adyen-header", "square"} {
		for _, object := range objects {
			url, header, body := captureWebhook(t, provider, hexSecret, guardtest.WebhookEvent{ID: "evt_1", Type: "REFUND", Object: []byte(object)})
			requests = append(requests, signedRequest{provider, hexSecret, url, header, string(body)}, signedRequest{provider, otherHexSecret, url, header, string(body)})
			for i, c := range body {
				if c < 0x80 {
					requests = append(requests, signedRequest{provider, hexSecret, url, header, string(changeByte(body, i))})
				}
			}
		}
	}

	directory := t.TempDir()
	if err := os.CopyFS(directory, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	runCommand := func(input []byte, name string, args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Stdin, cmd.Stderr = directory, bytes.NewReader(input), os.Stderr
		return requireValue(cmd.Output())
	}
	runCommand(nil, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
	var results []bool
	if err := json.Unmarshal(runCommand(requireValue(json.Marshal(requests)), "node", "validate.cjs"), &results); err != nil || len(results) != len(requests) {
		t.Fatalf("%d results for %d requests: %v", len(results), len(requests), err)
	}

	acceptedCounts := map[string]int{}
	for i, r := range requests {
		_, err := requireValue(webhook.NewVerifier(r.Provider, r.Secret)).VerifyRequest(newRequest(r.URL, r.Header, []byte(r.Body)))
		if (err == nil) != results[i] {
			t.Errorf("%s: the SDK returned %t and Outguard %v for %s", r.Provider, results[i], err, r.Body)
		}
		if results[i] {
			acceptedCounts[r.Provider]++
		}
	}
	// Adyen's item form also accepts a change to an unsigned property.
	if acceptedCounts["adyen"] < len(objects) || acceptedCounts["adyen-header"] != len(objects) || acceptedCounts["square"] != len(objects) {
		t.Errorf("the SDKs accepted %v, expected the %d valid requests of each", acceptedCounts, len(objects))
	}
	t.Logf("compared %d requests; the SDKs accepted %v", len(requests), acceptedCounts)
}
