package problem_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
)

func TestWriteHandlesVerbErrors(t *testing.T) {
	for _, tt := range []struct {
		statuses []int  // the last one is repeated
		expected string // status, outcome and Retry-After
	}{
		{[]int{402}, "422 not_applied "},
		{[]int{401}, "502 not_applied "},
		{[]int{429}, "503 not_applied 7"},
		{[]int{409}, "502 unknown "},
		{[]int{500}, "502 unknown "},
		{[]int{500, 429}, "502 unknown "},
		{[]int{500, 400}, "502 unknown "},
		{[]int{500, 402}, "422 not_applied "},
		{[]int{422}, "409 unknown "},
	} {
		var requestCount atomic.Int32
		bank := httptest.NewTestServer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			status := tt.statuses[min(int(requestCount.Add(1)), len(tt.statuses))-1]
			if status == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "7")
			}
			http.Error(w, secret, status)
		}))
		sys, err := outguard.NewSystem("bank", outguard.Config{Defaults: outguard.Settings{
			Provider:    "stripe",
			Idempotency: outguard.Idempotency{Duplicate: []outguard.Signal{{Status: 422}}},
			Dial:        bank.Client().Transport.(*http.Transport).DialContext,
			Retry:       outguard.RetrySettings{Wait: time.Millisecond},
		}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(sys.Close)

		_, err = outguard.Keyed(t.Context(), sys, "order-1", func(ctx outguard.KeyedContext) (bool, error) {
			req, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1", nil)
			resp, err := sys.HTTPClient().Do(req)
			if err != nil {
				return false, err
			}
			defer resp.Body.Close()
			body, _ := io.ReadAll(resp.Body)
			return false, errors.New(string(body)) // as an SDK would
		})
		logged := captureLogs(t)
		w, doc := writeProblem(t.Context(), t, err)
		if actual := fmt.Sprint(w.Code, " ", doc.Outcome, " ", w.Header().Get("Retry-After")); actual != tt.expected {
			t.Errorf("%v: actual %q, expected %q (%v)", tt.statuses, actual, tt.expected, err)
		}
		if strings.Contains(logged.String(), secret) {
			t.Errorf("%v: logged %s", tt.statuses, logged)
		}
	}
}
