package engine

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
	"github.com/outguard-dev/outguard/internal/runtime/transport"
)

// errPanicked is recorded for a function that did not return.
var errPanicked = errors.New("panic")

// getErrorType returns the error.type attribute for err.
func getErrorType(err error) string {
	if errors.Is(err, errPanicked) {
		return "panic"
	}
	kind := fault.KindOf(err)
	ev := classifyKind(kind)
	if failure, ok := errors.AsType[*callError](err); ok && failure.kind == kind {
		ev = failure.event
	}
	if ev == eventUnavailable || ev == eventUnexpected {
		return cmp.Or(telemetry.GetReason(err), ev.getErrorType())
	}
	return ev.getErrorType()
}

// completion is how a call ended.
type completion struct {
	attemptErr   error
	err          error // returned to the caller; differs from attemptErr after a fallback
	usedFallback bool
}

func (c *call) startSpan() { c.ctx, c.span = c.system.observer.StartCall(c.ctx, c.verb.String()) }

// endSpan ends the call's span, records its metrics and logs its writes in doubt.
func (c *call) endSpan(end *completion) {
	if end.attemptErr == nil && c.span == nil {
		return
	}
	report := telemetry.CallResult{Attempts: int(c.attemptCount), Outcome: c.getOutcome(), FellBack: end.usedFallback, Failed: end.err != nil}
	if end.attemptErr != nil {
		report.Kind, report.ErrorType = fault.KindOf(end.attemptErr), getErrorType(end.attemptErr)
	} else if report.Outcome == fault.Unknown {
		report.Outcome = fault.Applied // a result resolves an unknown outcome
	}
	// The owner of a nested call logs its writes, since a retry may still resolve
	// them. The queue logs those of a durable operation.
	if end.usedFallback || report.Failed && c.owner == c && GetInterceptor(c.ctx) == nil {
		for w, entry := range c.takeUnreportedWrites() {
			entry.ErrorType, entry.FellBack = cmp.Or(entry.ErrorType, report.ErrorType), end.usedFallback && !report.Failed
			w.system.observer.RecordInDoubtWrite(c.ctx, entry)
		}
	}
	if c.span != nil {
		c.span.EndCall(c.ctx, report)
	}
}

// takeUnreportedWrites returns the log entry of each write in doubt that no call
// has logged yet, and marks those writes as logged.
func (c *call) takeUnreportedWrites() map[*write]telemetry.InDoubtWrite {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.getOutcomeLocked() != fault.Unknown {
		return nil
	}
	entries := map[*write]telemetry.InDoubtWrite{}
	isAttributed := c.record.unknownReported || c.verb == VerbRead
	for _, w := range c.record.writes {
		// An Unknown that an error stated is attributed to the last write.
		if w.getOutcome() == fault.Unknown || c.record.hasUnknown && !isAttributed && w == c.record.writes[len(c.record.writes)-1] {
			if isAttributed = true; !w.reported {
				w.reported, entries[w] = true, w.buildLogEntry()
			}
		}
	}
	if c.record.hasUnknown && !isAttributed {
		// The write was not sent through the system's client.
		entries[&write{system: c.system}] = telemetry.InDoubtWrite{
			FirstSent: c.startTime, Operation: c.verb.String(), Key: c.key, Attempts: int(c.attemptCount),
		}
	}
	for a := c.outer; a != nil && c.record.hasUnknown; a = a.call.outer {
		a.call.record.unknownReported = true
	}
	return entries
}

// writeLabels are what an operator needs to find a write at the provider.
type writeLabels struct {
	pathTemplate string
	target       string // a generated client's path and query
	sentKey      string // the key of a write under Once, whose call has none
}

func (w *write) buildLogEntry() telemetry.InDoubtWrite {
	entry := telemetry.InDoubtWrite{
		FirstSent: w.firstSent, Operation: strings.TrimSpace(w.method + " " + w.pathTemplate),
		Key: cmp.Or(w.key, w.sentKey), Attempts: w.sendCount, Status: w.status,
	}
	entry.Path, _, _ = strings.Cut(w.target, "?")
	if w.failure != nil {
		entry.ErrorType = w.failure.event.getErrorType()
	}
	return entry
}

// sendWithSpan sends req once, under a client span that ends when the send's
// outcome is recorded.
func (r *request) sendWithSpan(req *http.Request) (*http.Response, transport.Delivery, error) {
	c := r.attempt.call
	r.endSpan("") // the span of a redirect
	r.status = 0
	r.span = c.system.observer.StartRequest(c.owner.span, req, r.pathTemplate, telemetry.RequestID{Method: r.Method, URL: r.url, Write: r.write})
	log := r.logRequest(req)
	resp, progress, err := c.policies.pool.SendRequest(req)
	if err != nil {
		ev, _ := r.classifyTransportError(progress, err)
		r.endSpan(ev.getErrorType())
		log.logFailure(ev)
		return nil, progress, err
	}
	r.span.SetProtocol(resp.ProtoMajor, resp.ProtoMinor)
	log.logResponse(resp)
	return resp, progress, nil
}

func (r *request) endSpan(errorType string) {
	if r.span != nil {
		r.span.EndRequest(r.status, errorType)
		r.span = nil
	}
}
