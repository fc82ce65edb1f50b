package status_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/status"
)

func TestPageShowsThrottlesAndTenants(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := httptest.NewTestServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/orders/") {
				w.Header().Set("Retry-After", "30")
			}
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		sys := newSystem(t, "bank", outguard.Settings{Reads: []string{"GET /orders/{id}"}, Dial: server.Client().Transport.(*http.Transport).DialContext})
		page := status.New(sys)
		for _, path := range []string{"/secret", "/secret", "/secret", "/secret", "/secret", "/orders/7"} {
			_, _ = outguard.Read(outguard.WithTenant(t.Context(), "<a>"), sys, func(ctx outguard.ReadContext) (bool, error) {
				req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1"+path, nil)
				resp, err := sys.HTTPClient().Do(req)
				if err != nil {
					return false, err
				}
				return false, errors.Join(errors.New(resp.Status), resp.Body.Close())
			})
		}
		for range 10 {
			_, _ = outguard.Read(outguard.WithTenant(t.Context(), "failing"), sys, func(outguard.ReadContext) (bool, error) { return false, errUnavailable })
		}
		html := serveGet(page, "/").Body.String()
		for _, expected := range []string{"Throttled operations: 2", "GET /orders/{id}", "&lt;a&gt;", "<td>30 s</td>", "5 per second", "open breaker: 1", "<code>failing</code>"} {
			if !strings.Contains(html, expected) {
				t.Errorf("the page lacks %q", expected)
			}
		}
		if strings.Contains(html, "secret") {
			t.Error("the page shows the path of an unlisted route")
		}
	})
}
