package webhook_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/webhook"
)

func ExampleNewHandler_tenants() {
	secrets := map[string]string{"acme": secret, "globex": otherSecret}
	storeEvent := func(ctx context.Context, event webhook.Event) error {
		fmt.Println(event.ID, "belongs to", outguard.GetTenant(ctx))
		return nil
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhooks/stripe/{tenant}", func(w http.ResponseWriter, r *http.Request) {
		tenant := r.PathValue("tenant")
		verifier, err := webhook.NewVerifier("stripe", secrets[tenant])
		if err != nil { // the tenant has no secret
			http.NotFound(w, r)
			return
		}
		webhook.NewHandler(verifier, storeEvent).ServeHTTP(w, r.WithContext(outguard.WithTenant(r.Context(), tenant)))
	})

	for _, tenant := range []string{"acme", "globex", "unknown"} {
		w, r := httptest.NewRecorder(), newRequest(signers["stripe"](secret, formatTimestamp(0), eventBody), eventBody)
		r.URL.Path = "/webhooks/stripe/" + tenant
		mux.ServeHTTP(w, r)
		fmt.Println(tenant, w.Code)
	}
	// Output:
	// evt_1 belongs to acme
	// acme 200
	// globex 400
	// unknown 404
}
