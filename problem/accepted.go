package problem

import (
	"encoding/json"
	"net/http"

	"github.com/outguard-dev/outguard/fault"
)

// pendingWrite is the error of a durable write that is stored and will be resolved later.
type pendingWrite interface {
	Accepted() (ticket, statusURL string)
}

// findPendingWrite returns the pending write that err wraps. It ignores one that is
// joined with another error, because the request as a whole has then failed.
func findPendingWrite(err error) (pendingWrite, bool) {
	for {
		if pending, ok := err.(pendingWrite); ok {
			return pending, true
		}
		inner := fault.UnwrapCauses(err)
		if _, hasOutcome := err.(outcomeError); len(inner) == 0 || len(inner) > 1 && !hasOutcome {
			return nil, false
		}
		err = inner[0]
	}
}

// writeAccepted responds with 202 Accepted, which is not logged or counted as an error.
func (f failure) writeAccepted(w http.ResponseWriter, pending pendingWrite) {
	ticket, statusURL := pending.Accepted()
	w.Header().Set("Content-Type", "application/json")
	if statusURL != "" {
		w.Header().Set("Location", statusURL)
	}
	w.WriteHeader(http.StatusAccepted)
	_ = json.NewEncoder(w).Encode(struct { // fails only if the client has disconnected
		Ticket    string `json:"ticket"`
		StatusURL string `json:"statusUrl,omitzero"`
		Outcome   string `json:"outcome"`
	}{ticket, statusURL, f.outcome.String()})
}
