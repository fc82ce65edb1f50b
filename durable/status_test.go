package durable_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	page "github.com/outguard-dev/outguard/status"
)

func TestOpenWritesAreOnTheStatusPage(t *testing.T) {
	f := newFixture(t, dropResponse, respondWithStatus(429), respondPaid)
	inDoubt := f.submitPending(f.defineOperation(spec{Name: "refund", Method: f.payUnkeyed}))
	waiting := f.submitPending(f.defineOperation(spec{Name: "pay", Method: f.payKeyed}))

	p, w := page.New(f.sys), httptest.NewRecorder()
	p.AddSection("Durable writes", f.queue.Status)
	p.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	for _, text := range []string{inDoubt, waiting, "1 pending, 1 awaiting manual resolution", "requires manual resolution: the provider does not deduplicate the write"} {
		if strings.Count(w.Body.String(), text) != 1 {
			t.Errorf("the page does not show %q once", text)
		}
	}

	w = httptest.NewRecorder()
	p.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/?format=json", nil))
	if !strings.Contains(w.Body.String(), `"writes_in_doubt":{"total":0`) {
		t.Error("a write that the queue manages is also reported as left in doubt")
	}
}
