package wire

import (
	"context"
	"net/http"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// Meta holds the status and headers of a response.
type Meta struct {
	Status int
	Header http.Header
}

type captureKey struct{}

// Capture returns a context that makes a generated method store the response's status and
// headers in meta, including those of an error response. If no response arrives, meta is zero.
// Concurrent requests each need a separate Meta.
func Capture[C context.Context](ctx C, meta *Meta) C {
	return preserveContextType(ctx, context.WithValue(ctx, captureKey{}, meta))
}

// WithHeader returns a context that adds the header to each request. The header overrides a
// header parameter or the Content-Type, but never the idempotency key or a credential.
// It is sent only to the first system that uses the context, and never to a fallback's.
func WithHeader[C context.Context](ctx C, name, value string) C {
	return preserveContextType(ctx, engine.WithAddedHeader(ctx, name, value))
}

// preserveContextType gives derived the type of ctx: a verb's context, or the plain
// context.Context that a paging method takes.
func preserveContextType[C context.Context](ctx C, derived context.Context) C { //nolint:revive // both are contexts
	if verb, ok := any(ctx).(outguard.ReadContext); ok {
		derived = outguard.Within(verb, derived)
	}
	return derived.(C)
}
