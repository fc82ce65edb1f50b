package fake

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

const stateDocument = `
openapi: 3.1.0
info: {title: Bank, version: "1"}
paths:
  /charges:
    post:
      operationId: createCharge
      responses:
        "200": {description: "", content: {application/json: {schema: {$ref: "#/components/schemas/Charge"}}}}
  /payments:
    post:
      responses:
        "200":
          description: ""
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Charge"}
              examples: {a: {value: {id: a, status: requires_action}}, b: {value: {id: b, status: succeeded}}}
  /payouts:
    post:
      responses:
        "200":
          description: ""
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Charge"}
              examples: {a: {value: {id: a, status: processing}}, b: {value: {id: b, status: succeeded}}}
components:
  schemas:
    Charge:
      required: [id, status]
      properties: {id: {type: string}, status: {enum: [canceled, processing, requires_action, succeeded]}}
`

func newStateProvider(t *testing.T) *Provider {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bank.yaml")
	if err := os.WriteFile(path, []byte(stateDocument), 0o600); err != nil {
		t.Fatal(err)
	}
	doc, err := Load(path, parser.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return New(doc, Options{PreferSuccess: true})
}

func expectCreatedState(t *testing.T, provider *Provider, path, expected string) {
	t.Helper()
	recorder := httptest.NewRecorder()
	provider.ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, path, nil))
	if actual := recorder.Body.String(); !strings.Contains(actual, `"status":"`+expected+`"`) {
		t.Errorf("%s: the response is %s, expected the state %s", path, actual, expected)
	}
}

func TestPreferSuccess(t *testing.T) {
	provider := newStateProvider(t)
	for path, expected := range map[string]string{"/charges": "succeeded", "/payments": "succeeded", "/payouts": "processing"} {
		expectCreatedState(t, provider, path, expected)
	}
}

func TestEventHasTheStateThatItsTypeNames(t *testing.T) {
	bodies := make(chan string, 2)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
	}))
	defer receiver.Close()
	provider := newStateProvider(t)
	defer provider.stopWebhooks()
	sender, err := provider.StartWebhooks(WebhookConfig{URL: receiver.URL, Provider: "stripe", Secret: "whsec_test"}, nil)
	if err == nil {
		err = sender.SendAfterWrite("POST /payouts", "payout.created", "payout.succeeded")
	}
	if err != nil {
		t.Fatal(err)
	}
	expectCreatedState(t, provider, "/payouts", "processing")
	sender.WaitForDeliveries()
	if len(bodies) != 2 {
		t.Fatalf("received %d events, expected 2", len(bodies))
	}
	for _, expected := range []string{"processing", "succeeded"} {
		if actual := <-bodies; !strings.Contains(actual, `"status":"`+expected+`"`) {
			t.Errorf("the event is %s, expected the state %s", actual, expected)
		}
	}
}
