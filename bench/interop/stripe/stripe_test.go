package stripe_test

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/bench/corpus/driver"
	"github.com/outguard-dev/outguard/bench/interop/internal/server"
	"github.com/outguard-dev/outguard/bench/interop/stripe/internal/stripeapi"
	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/internal/openapi/sample"
)

func startStripeMock(t *testing.T) *stripeapi.Client {
	address := server.FindFreeAddress(t)
	// Without -https-addr it would also listen on every interface.
	server.StartProcess(t, address, requireValue(filepath.Abs("../downloads/stripe-mock")),
		"-http-addr", address, "-https-addr", "127.0.0.1:0", "-strict-version-check")
	cfg := driver.NewConfig("http://" + address)
	cfg.Defaults.Sign = func(r *http.Request, _ []byte) error {
		if r.Header.Get("Stripe-Version") == "" { // the server checks only a version that is sent
			t.Error("the request has no Stripe-Version")
		}
		return nil
	}
	return requireValue(stripeapi.New(cfg, stripeapi.Credentials{BearerAuth: "sk_test_interop"}))
}

func requireValue[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// buildCall returns a call of op with its required arguments, or with all of them if isFull is true.
func buildCall(op *model.Operation, isFull bool) driver.Call {
	options := sample.Options{First: true, Full: isFull, Form: true}
	call := driver.Call{Method: op.Name, Key: rand.Text(), Params: map[string]json.RawMessage{}}
	for range op.PathParams {
		call.Path = append(call.Path, json.RawMessage(`"id_1"`))
	}
	for _, p := range op.Params {
		if p.Required || isFull && p.WireName != "expand" { // its valid values are not in the document
			call.Params[p.Name] = sample.GenerateJSON(p.Type, sample.Options{First: true, Full: true, Form: true})
		}
	}
	if op.Body != nil && (op.Body.Required || isFull) {
		body := sample.GenerateValue(op.Body.Type, options).(map[string]any)
		delete(body, "expand")
		call.Body = requireValue(json.Marshal(body))
	}
	return call
}

func TestStripeMock(t *testing.T) {
	client := startStripeMock(t)
	settings := requireValue(project.LoadClient("."))
	operations := requireValue(parser.LoadDocument(settings.Document, settings.Options)).API.Operations
	for name, isFull := range map[string]bool{"required arguments": false, "all arguments": true} {
		t.Run(name, func(t *testing.T) {
			passedCount := 0
			for _, op := range operations {
				result := buildCall(op, isFull).InvokeMethod(client)
				if result.Err == "" {
					passedCount++
				} else {
					t.Errorf("%s: %s %s", op.Name, result.Err, result.ErrorBody)
				}
			}
			t.Logf("%d of %d operations are accepted and decoded", passedCount, len(operations))
		})
	}

	t.Run("paging", func(t *testing.T) {
		var pagedCount int
		for _, op := range operations {
			if op.Paging != nil {
				pagedCount++
			} else if slices.ContainsFunc(op.Params, func(p *model.Param) bool { return p.WireName == "starting_after" }) {
				t.Logf("%s has no iterator", op.Name)
			}
		}
		t.Logf("%d operations have an iterator", pagedCount)
		chargeCount := 0
		for _, err := range client.GetChargesAll(t.Context(), stripeapi.GetChargesParams{}, nil) {
			chargeCount = requireValue(chargeCount+1, err)
		}
		page := requireValue(outguard.Read(t.Context(), client, func(ctx outguard.ReadContext) (*stripeapi.GetChargesResponse, error) {
			return client.GetCharges(ctx, stripeapi.GetChargesParams{}, nil)
		}))
		if chargeCount == 0 || chargeCount != len(page.Data) {
			t.Errorf("actual %d charges, expected the %d of the only page", chargeCount, len(page.Data))
		}
	})
}
