package telemetry

import (
	"cmp"
	"context"
	"log/slog"
)

// LogMessage writes one record, with the system's name, to the system's logger.
func (o *Observer) LogMessage(ctx context.Context, level slog.Level, message string, attrs ...slog.Attr) {
	logger := cmp.Or(o.providers.Logger, slog.Default())
	logger.LogAttrs(ctx, level, message, append([]slog.Attr{slog.String("system", o.Name)}, attrs...)...)
}
