package webhook

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
)

// NewHandler returns a handler that verifies each request and calls handleEvent for
// each of its events, in order.
//
// It acknowledges a request, with status 200, only after every call has returned nil.
// Otherwise it responds with 500, so that the provider delivers the request again,
// including the events that were handled. Return nil for an event type that you ignore.
//
// A request that fails verification receives 400, or 413 if its body is too large.
// Failures are logged to [slog.Default]. NewHandler panics if an argument is nil.
func NewHandler(verifier *Verifier, handleEvent func(context.Context, Event) error) http.Handler {
	if verifier == nil || verifier.scheme == nil || handleEvent == nil {
		panic("webhook: NewHandler requires a Verifier from NewVerifier and a function")
	}
	return &handler[Event]{
		readRequest: verifier.VerifyRequest, handleItem: handleEvent, acknowledgement: verifier.scheme.Acknowledgement,
		getID: func(event Event) string { return event.ID },
	}
}

// handler serves the requests whose items, events or hints, are of type T.
type handler[T any] struct {
	readRequest     func(*http.Request) ([]T, error)
	handleItem      func(context.Context, T) error
	getID           func(T) string
	acknowledgement string
}

func (h *handler[T]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "webhook: the method must be POST", http.StatusMethodNotAllowed)
		return
	}
	// The log has the route's pattern and not the path, which may contain a token.
	ctx := r.Context()
	items, err := h.readRequest(r)
	if err != nil {
		status := http.StatusBadRequest
		if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
			status = http.StatusRequestEntityTooLarge
		}
		slog.WarnContext(ctx, "webhook rejected", "route", r.Pattern, "error", err)
		http.Error(w, err.Error(), status)
		return
	}
	// One item that always fails must not block the later items of its batch.
	hasFailed := false
	for _, item := range items {
		if err := h.handleItem(ctx, item); err != nil {
			slog.ErrorContext(ctx, "webhook not handled", "route", r.Pattern, "id", h.getID(item), "error", err)
			hasFailed = true
		}
	}
	if hasFailed {
		http.Error(w, "webhook: the event was not handled", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, h.acknowledgement) // if this fails, the provider delivers again
}
