package telemetry

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
)

const (
	maxInDoubtWrites = 20
	maxTextLength    = 512 // of a key or a path, in bytes
)

// InDoubtWrite is a write whose outcome was unknown when its call ended.
type InDoubtWrite struct {
	FirstSent time.Time `json:"first_sent"`
	Operation string    `json:"operation"`      // the method, and the path template if it is known
	Path      string    `json:"path,omitempty"` // relative to the base URL; generated clients only
	Key       string    `json:"key,omitempty"`
	Attempts  int       `json:"attempts"`
	ErrorType string    `json:"error_type"`
	Status    int       `json:"status,omitempty"` // of the last response
	FellBack  bool      `json:"fallback"`
	TraceID   string    `json:"trace_id,omitempty"`
}

type inDoubtLog struct {
	mu     sync.Mutex
	total  int
	latest []InDoubtWrite // newest first
}

// RecordInDoubtWrite logs, counts and stores write.
func (o *Observer) RecordInDoubtWrite(ctx context.Context, write InDoubtWrite) {
	if id := trace.SpanContextFromContext(ctx).TraceID(); id.IsValid() {
		write.TraceID = id.String()
	}
	write.Key, write.Path = truncateText(write.Key), truncateText(write.Path)
	o.inDoubt.mu.Lock()
	o.inDoubt.total++
	o.inDoubt.latest = slices.Insert(o.inDoubt.latest[:min(len(o.inDoubt.latest), maxInDoubtWrites-1)], 0, write)
	o.inDoubt.mu.Unlock()

	o.IncrementCounter(ctx, writesInDoubt)
	o.logWarning(ctx, "write left in doubt", slices.DeleteFunc([]slog.Attr{
		slog.String("operation", write.Operation), slog.String("path", write.Path), slog.String("key", write.Key),
		slog.Time("first_sent", write.FirstSent), slog.Int("attempts", write.Attempts), slog.String("error_type", write.ErrorType),
		slog.Int("status", write.Status), slog.Bool("fallback", write.FellBack), slog.String("trace_id", write.TraceID),
	}, func(a slog.Attr) bool { return a.Value.Equal(slog.StringValue("")) || a.Value.Equal(slog.IntValue(0)) })...)
}

// truncateText returns a copy of at most maxTextLength bytes of text. It copies
// because a path shares its memory with the query string.
func truncateText(text string) string { return strings.Clone(text[:min(len(text), maxTextLength)]) }

// ListInDoubtWrites returns the latest writes in doubt, newest first, and the total count.
func (o *Observer) ListInDoubtWrites() (latest []InDoubtWrite, total int) {
	o.inDoubt.mu.Lock()
	defer o.inDoubt.mu.Unlock()
	return append([]InDoubtWrite{}, o.inDoubt.latest...), o.inDoubt.total
}
