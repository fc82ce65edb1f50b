package durable

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/outguard-dev/outguard/durable/internal/store"
)

// registerMetrics registers gauges that report the open writes and events of the whole database on each collection.
func (q *Queue) registerMetrics() (metric.Registration, error) {
	meter := otel.Meter("github.com/outguard-dev/outguard/durable")
	count, countErr := meter.Int64ObservableGauge("outguard.durable.writes", metric.WithUnit("{write}"),
		metric.WithDescription("Durable writes that are pending, wait for a final result or require manual resolution."))
	age, ageErr := meter.Float64ObservableGauge("outguard.durable.oldest_age", metric.WithUnit("s"),
		metric.WithDescription("The age of the oldest open durable write."))
	var counterErr error
	q.contradictionCount, counterErr = meter.Int64Counter("outguard.durable.contradictions", metric.WithUnit("{report}"),
		metric.WithDescription("Reports that contradict the outcome of a resolved durable write."))
	eventCount, eventCountErr := meter.Int64ObservableGauge("outguard.durable.events", metric.WithUnit("{event}"),
		metric.WithDescription("Webhook events of an inbox that are pending or dead."))
	eventAge, eventAgeErr := meter.Float64ObservableGauge("outguard.durable.oldest_event_age", metric.WithUnit("s"),
		metric.WithDescription("The age of the oldest pending or dead webhook event."))
	if err := errors.Join(countErr, ageErr, counterErr, eventCountErr, eventAgeErr); err != nil {
		return nil, err
	}
	return meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		writes, events, err := q.countOpenRows(ctx)
		now := q.store.GetTime()
		observeCounts := func(stateCounts []store.StateCount, label string, count metric.Int64Observable, age metric.Float64Observable) {
			for _, t := range stateCounts {
				labels := metric.WithAttributes(attribute.String(label, t.Operation), attribute.String("state", string(t.State)))
				o.ObserveInt64(count, t.Count, labels)
				o.ObserveFloat64(age, max(now.Sub(cmp.Or(t.Oldest, now)), 0).Seconds(), labels)
			}
		}
		observeCounts(writes, "operation", count, age)
		observeCounts(events, "inbox", eventCount, eventAge)
		return err
	}, count, age, eventCount, eventAge)
}

// countOpenRows counts the open writes by operation and state, and the open events by inbox and state.
func (q *Queue) countOpenRows(ctx context.Context) (writes, events []store.StateCount, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if writes, err = q.store.CountOpenWrites(ctx); err != nil {
		return nil, nil, err
	}
	if events, err = q.store.CountOpenEvents(ctx); err != nil {
		return nil, nil, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return addZeroCounts(writes, maps.Keys(q.methods), store.Pending, store.Waiting, store.Attention),
		addZeroCounts(events, maps.Keys(q.inboxes), store.Pending, store.Dead), nil
}

// addZeroCounts adds a zero count for each of names and states that stateCounts lacks.
func addZeroCounts(stateCounts []store.StateCount, names iter.Seq[string], states ...store.State) []store.StateCount {
	for name := range names {
		for _, state := range states {
			if !slices.ContainsFunc(stateCounts, func(t store.StateCount) bool { return t.Operation == name && t.State == state }) {
				stateCounts = append(stateCounts, store.StateCount{Operation: name, State: state})
			}
		}
	}
	return stateCounts
}

// addContradictions increases the counter. Adding 0 creates the series, so that an alert sees its first increase.
func (q *Queue) addContradictions(ctx context.Context, operation string, count int64) {
	q.contradictionCount.Add(ctx, count, metric.WithAttributes(attribute.String("operation", operation)))
}

// reportContradiction logs and counts a report that contradicts the terminal state of r, and adds it
// to the history. The state does not change: its completion hook may have run.
func (q *Queue) reportContradiction(ctx context.Context, tx *sql.Tx, r store.Row, event string) {
	q.addContradictions(ctx, r.Operation, 1)
	r.AddEvent(q.store.GetTime(), event)
	attributes := []any{"operation", r.Operation, "ticket", r.Ticket, "state", r.State}
	if err := q.store.UpdateRow(ctx, tx, &r, nil); err != nil {
		attributes = append(attributes, "history_error", err)
	}
	slog.ErrorContext(ctx, "durable write was contradicted after it had been resolved", attributes...)
}
