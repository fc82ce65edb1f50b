package main

import (
	"bufio"
	"context"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/webhook"
)

func TestMockSendsWebhooks(t *testing.T) {
	t.Setenv(webhookSecretVariable, "whsec_test")
	verifier, err := webhook.NewVerifier("stripe", "whsec_test")
	if err != nil {
		t.Fatal(err)
	}
	eventTypes := make(chan string, 4)
	receiver := httptest.NewServer(webhook.NewHandler(verifier, func(_ context.Context, event webhook.Event) error {
		eventTypes <- event.Type
		return nil
	}))
	defer receiver.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	args := []string{"mock", "../../guardtest", "--listen", ":0", "--webhook-url", receiver.URL, "--webhook-provider", "stripe"}

	for flag, expected := range map[string]string{
		"--webhook=createCharge": "is not OPERATION=TYPE", "--webhook=getCharge=paid": "is a read", "--webhook-url=/path": "must be absolute",
		"--webhook-fault=late": "is not duplicate", "--webhook-fault=drop,rate=2": "from 0 to 1", "--webhook-provider=bank": "is not one of",
	} {
		if output, err := exec.CommandContext(ctx, "outguard", append(args, flag)...).CombinedOutput(); err == nil || !strings.Contains(string(output), expected) {
			t.Errorf("%s: error %v, output %q; expected %q", flag, err, output, expected)
		}
	}

	cmd := exec.CommandContext(ctx, "outguard", append(args, "--webhook", "createCharge=paid", "--webhook-fault", "duplicate")...)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { cancel(); _ = cmd.Wait() }()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	_, baseURL, _ := strings.Cut(strings.TrimSpace(line), " at ")
	for _, path := range []string{"/charges", "/_outguard/webhooks?type=refunded"} {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, baseURL+path, strings.NewReader(`{"amount":5}`))
		request.Header = http.Header{"Authorization": {"Bearer secret"}, "Content-Type": {"application/json"}, "Idempotency-Key": {"k1"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	for _, expected := range []string{"paid", "paid", "refunded", "refunded"} {
		select {
		case actual := <-eventTypes:
			if actual != expected {
				t.Errorf("received %q, expected %q", actual, expected)
			}
		case <-ctx.Done():
			t.Fatalf("no %q event arrived", expected)
		}
	}
}
