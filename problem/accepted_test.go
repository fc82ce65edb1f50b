package problem_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/problem"
)

type pendingWrite struct{}

func (pendingWrite) Error() string              { return "pending" }
func (pendingWrite) Kind() fault.Kind           { return fault.Integration }
func (pendingWrite) Accepted() (string, string) { return "T", "/tickets/T" }

func TestPendingWriteIsAccepted(t *testing.T) {
	w := httptest.NewRecorder()
	problem.Write(w, httptest.NewRequest(http.MethodPost, "/", nil), fmt.Errorf("order 7: %w", pendingWrite{}))
	const expected = `{"ticket":"T","statusUrl":"/tickets/T","outcome":"unknown"}` + "\n"
	if w.Code != http.StatusAccepted || w.Header().Get("Location") != "/tickets/T" || w.Body.String() != expected {
		t.Errorf("actual %d %v %s", w.Code, w.Header(), w.Body)
	}

	w = httptest.NewRecorder()
	problem.Write(w, httptest.NewRequest(http.MethodPost, "/", nil), errors.Join(pendingWrite{}, fault.New(fault.Integration, "lost")))
	if w.Code != http.StatusBadGateway {
		t.Errorf("status for a pending write joined with a failure is %d, expected 502", w.Code)
	}
}
