package engine

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
)

// AddedHeader is a header from wire.WithHeader. It may select an account, so it is
// sent only to the first system that uses its context.
type AddedHeader struct {
	Name, Value string
	outer       *AddedHeader
	system      atomic.Pointer[System]
	wasLogged   atomic.Bool
}

type addedHeaderKey struct{}

// WithAddedHeader returns a context that carries the header.
func WithAddedHeader(ctx context.Context, name, value string) context.Context {
	return context.WithValue(ctx, addedHeaderKey{}, &AddedHeader{Name: name, Value: value, outer: getAddedHeader(ctx)})
}

func getAddedHeader(ctx context.Context) *AddedHeader {
	header, _ := ctx.Value(addedHeaderKey{}).(*AddedHeader)
	return header
}

// ListAddedHeaders returns the headers of ctx that belong to s, outermost first.
func (s *System) ListAddedHeaders(ctx context.Context) []*AddedHeader {
	header := getAddedHeader(ctx)
	if header == nil {
		return nil
	}
	innermost := getAttempt(ctx)
	if innermost != nil {
		innermost.call.bindAddedHeaders()
	}
	var headers []*AddedHeader
	for ; header != nil; header = header.outer {
		header.system.CompareAndSwap(nil, s)
		if owner := header.system.Load(); owner == s {
			headers = append(headers, header)
		} else if !innermost.isInsideCallOn(owner) && !header.wasLogged.Swap(true) {
			s.observer.LogMessage(ctx, slog.LevelWarn, "header was not sent, because it belongs to another system; call wire.WithHeader inside the verb",
				slog.String("header", header.Name), slog.String("owner", owner.name))
		}
	}
	slices.Reverse(headers)
	return headers
}

// bindAddedHeaders binds each unbound header of the caller's context to the system of
// the outermost call that has it, even if that call has sent nothing.
func (c *call) bindAddedHeaders() {
	if c.outer != nil {
		c.outer.call.bindAddedHeaders()
	}
	for header := getAddedHeader(c.ctx); header != nil; header = header.outer {
		header.system.CompareAndSwap(nil, c.system)
	}
}

func (a *Attempt) isInsideCallOn(system *System) bool {
	for a != nil && a.call.system != system {
		a = a.call.outer
	}
	return a != nil
}
