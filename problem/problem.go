// Package problem responds to a failed HTTP request with an RFC 9457 document.
//
// [Write] selects the status from the error's kind, tells the client whether a
// write was applied, and logs, counts and traces the error. It never retries, and
// never exposes a provider's response body, a stack trace or an error message that
// was not written for clients. [HandlerFunc] and [Recover] call it for handlers
// that return an error or panic.
package problem

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"net/http"
	"strconv"

	"go.opentelemetry.io/otel/trace"

	"github.com/outguard-dev/outguard/fault"
)

// statusClientClosedRequest is the conventional status of a request that its client cancelled.
const statusClientClosedRequest = 499

// Describer is a Domain or Validation error that defines its own problem type.
// Implementing it needs no import of this package.
type Describer interface {
	// Problem returns the type's URI, its title, and RFC 9457 extension members to
	// add to the document. Each may be empty. An extension member cannot replace a
	// standard one.
	Problem() (typeURI, title string, members map[string]any)
}

// Write responds to r with the problem document for err, and logs, counts and
// traces err. Call it once per request, before anything else is written to w, and
// do not log err as well.
//
// A pending durable write is not a failure: the response is 202 with its status URL.
func Write(w http.ResponseWriter, r *http.Request, err error) {
	f := classifyError(r.Context(), cmp.Or(err, errNil))
	pending, isPending := findPendingWrite(f.err)
	if !isPending {
		f.recordTelemetry(r)
	}
	if t := findTracker(w); t != nil {
		t.reported = f.err
		if t.started {
			t.mustAbort = !t.wroteProblem
			return
		}
		t.wroteProblem = true
	}

	h := w.Header()
	for _, name := range []string{"Content-Disposition", "Content-Length", "Etag", "Last-Modified", "Retry-After"} {
		h.Del(name) // set for the response that the handler did not send
	}
	h.Set("Content-Type", "application/problem+json")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cache-Control", "no-store")
	if isPending {
		f.writeAccepted(w, pending)
		return
	}
	if f.status == http.StatusServiceUnavailable {
		wait, _ := fault.RetryAfter(err)
		h.Set("Retry-After", strconv.FormatFloat(max(1, math.Ceil(wait.Seconds())), 'f', 0, 64))
	}
	body := f.encodeDocument(r.Context())
	w.WriteHeader(f.status)
	_, _ = w.Write(append(body, '\n')) // fails only if the client has disconnected
}

var errNil = errors.New("problem.Write was called with a nil error")

// failure is an error with its kind, its outcome and the HTTP status for it.
type failure struct {
	err     error
	kind    fault.Kind
	outcome fault.Outcome
	status  int
}

func classifyError(ctx context.Context, err error) failure {
	f := failure{err: err, kind: fault.KindOf(err), outcome: fault.OutcomeOf(err)}
	switch {
	case f.kind == fault.Validation:
		f.status = http.StatusBadRequest
	case f.kind == fault.Domain && errors.Is(err, fault.ErrConflict), f.kind == fault.Integration && errors.Is(err, fault.ErrDuplicate):
		f.status = http.StatusConflict
	case f.kind == fault.Domain && errors.Is(err, fault.ErrNotFound):
		f.status = http.StatusNotFound
	case f.kind == fault.Domain:
		f.status = http.StatusUnprocessableEntity
	case errors.Is(err, context.Canceled) && errors.Is(ctx.Err(), context.Canceled):
		f.status = statusClientClosedRequest
	case f.kind != fault.Integration:
		f.status = http.StatusInternalServerError
	case f.outcome == fault.NotApplied && isTransientRejection(err): // a 503 tells the client to retry
		f.status = http.StatusServiceUnavailable
	case errors.Is(err, fault.ErrTimeout):
		f.status = http.StatusGatewayTimeout
	default:
		f.status = http.StatusBadGateway
	}
	return f
}

func isTransientRejection(err error) bool {
	return errors.Is(err, fault.ErrBreakerOpen) || errors.Is(err, fault.ErrBulkheadFull) ||
		errors.Is(err, fault.ErrRateLimited) || errors.Is(err, fault.ErrThrottled)
}

func (f failure) encodeDocument(ctx context.Context) []byte {
	typeURI, title, members := f.describeProblem()
	doc := map[string]any{
		"type":    cmp.Or(typeURI, "about:blank"),
		"title":   cmp.Or(title, http.StatusText(f.status), "Client Closed Request"),
		"status":  f.status,
		"detail":  f.getDetail(),
		"outcome": f.outcome.String(),
	}
	if id := trace.SpanContextFromContext(ctx).TraceID(); id.IsValid() {
		doc["traceId"] = id.String()
	}
	if fields := f.listFieldProblems(); len(fields) > 0 {
		doc["errors"] = fields
	}
	if len(members) > 0 {
		extended := maps.Clone(members)
		maps.Copy(extended, doc)
		if body, err := json.Marshal(extended); err == nil {
			return body
		} // if an extension member cannot be encoded, send the document without them
	}
	body, _ := json.Marshal(doc) // doc contains only strings and numbers
	return body
}
