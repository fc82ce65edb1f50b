package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The states of an inbox's event, besides Pending.
const (
	Handled   State = "handled"
	Dead      State = "dead" // not attempted again until an operator replays it
	Discarded State = "discarded"
)

// InboxEvent is one stored webhook event.
type InboxEvent struct {
	Inbox, ID, Type string
	Tenant          string // the tenant that received the event, or ""
	Body            []byte // empty once the event is handled or discarded
	State           State
	Attempts        int       // that have failed, including one that has recorded no result yet
	Note            string    // the latest error, or why an operator discarded the event
	Due, Created    time.Time // during an attempt, Due is the expiry of its lease
	// WasRestored is set if the event was open when a restore was detected, so its handler may have committed before.
	WasRestored bool
}

// EventFilter selects events. If State and ID are empty, it selects the pending and the dead ones.
type EventFilter struct {
	State     State
	Inbox, ID string
	Limit     int
}

const (
	eventColumns = "inbox, id, type, body, state, attempts, note, due, created, tenant"
	eventIsOpen  = "state IN ('pending', 'dead')"
	// eventIsLeased selects the event with inbox $1 and id $2 if its latest attempt is number $3. The
	// concatenation selects the primary key. With stale statistics, PostgreSQL would scan the pending events.
	eventIsLeased = "inbox = $1 AND id = $2 AND attempts = $3 AND state || '' = 'pending'"
	// restoredPrefix starts the note of an event whose WasRestored is set.
	restoredPrefix = "[" + ReasonRestored + "] "
)

func scanEvent(source interface{ Scan(...any) error }, e *InboxEvent) error {
	var due, created int64
	err := source.Scan(&e.Inbox, &e.ID, &e.Type, &e.Body, &e.State, &e.Attempts, &e.Note, &due, &created, &e.Tenant)
	e.Due, e.Created = time.UnixMilli(due).UTC(), time.UnixMilli(created).UTC()
	e.WasRestored = strings.HasPrefix(e.Note, restoredPrefix)
	return err
}

// formatStorable returns text as valid UTF-8 without NUL, of at most maxEventLength characters.
func formatStorable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(fmt.Sprintf("%.*s", maxEventLength, text), "\x00", "\uFFFD"), "\uFFFD")
}

// InsertEvent inserts a pending event, in tx unless tx is nil, and reports false if the inbox already has its id.
func (s *Store) InsertEvent(ctx context.Context, tx *sql.Tx, e InboxEvent) (bool, error) {
	// With ON CONFLICT alone, PostgreSQL makes a duplicate wait for the transaction of the event's handler.
	return s.applyMutation(ctx, tx, &mutation{
		query: "INSERT INTO " + s.eventTable + " (" + eventColumns + ", updated) SELECT $1, $2, $3, $4, 'pending', 0, '', $5, $5, $6, $5 " +
			"WHERE NOT EXISTS (SELECT 1 FROM " + s.eventTable + " WHERE inbox = $1 AND id = $2) ON CONFLICT (inbox, id) DO NOTHING" + s.CommitClause,
		args: []any{e.Inbox, e.ID, formatStorable(e.Type), e.Body, s.GetTime().UnixMilli(), e.Tenant},
	})
}

func (s *Store) buildDueEventQuery() string {
	return "SELECT id FROM " + s.eventTable + " WHERE state = 'pending' AND inbox = $1 AND due <= $2 ORDER BY due"
}

// HasDueEvents reports whether one of the inbox's events is due, although a transaction may have locked it.
func (s *Store) HasDueEvents(ctx context.Context, inbox string) (bool, error) {
	return hasRows(ctx, s.Shared, s.buildDueEventQuery(), inbox, s.GetTime().UnixMilli())
}

// LeaseDueEvent leases and returns the inbox's earliest due event, or nil. It counts the attempt as failed in advance, because a
// crash records nothing. The commit is not durable: HandleLeasedEvent commits an event once, whichever processes have leased it.
func (s *Store) LeaseDueEvent(ctx context.Context, inbox string, duration time.Duration) (*InboxEvent, error) {
	// Detection updates the event, so it must not first occur inside the handler.
	if _, err := s.DetectPromotion(ctx); err != nil {
		return nil, err
	}
	now := s.GetTime()
	rows, err := s.AsyncDB.QueryContext(ctx, "UPDATE "+s.eventTable+" SET attempts = attempts + 1, due = $3 WHERE inbox = $1 AND id = ("+
		s.buildDueEventQuery()+" LIMIT 1"+s.LockClause+")"+s.AsyncCommitCondition+" RETURNING "+eventColumns,
		inbox, now.UnixMilli(), now.Add(duration).UnixMilli())
	events, err := collectRows(rows, err, func(e *InboxEvent) error { return scanEvent(rows, e) })
	if err != nil || len(events) == 0 {
		return nil, err
	}
	return &events[0], nil
}

// HandleLeasedEvent calls handle, which has up to timeout, in the transaction that marks e as handled.
// It does nothing if e has changed since LeaseDueEvent returned it; a restore changes its note.
func (s *Store) HandleLeasedEvent(ctx context.Context, e *InboxEvent, timeout time.Duration, handle func(*sql.Tx) error) error {
	return s.RunUserTx(ctx, timeout, func(tx *sql.Tx) error {
		ctx := context.WithoutCancel(ctx) // the transaction already observes the cancellation of ctx
		isLocked, err := s.applyMutation(ctx, tx, &mutation{
			query: "UPDATE " + s.eventTable + " SET state = 'handled', attempts = attempts - 1, body = NULL, note = '', due = $5, updated = $5 WHERE " +
				eventIsLeased + " AND note = $4" + s.CommitClause,
			args: []any{e.Inbox, e.ID, e.Attempts, e.Note, s.GetTime().UnixMilli()},
		})
		if err != nil || !isLocked {
			return err
		}
		return handle(tx)
	})
}

// RecordEventFailure ends the lease of e. It stores failureCount, and the State, Due and Note
// of e. It reports false if e has been handled or leased again.
func (s *Store) RecordEventFailure(ctx context.Context, e *InboxEvent, failureCount int) (bool, error) {
	return s.applyMutation(ctx, nil, &mutation{
		query: "UPDATE " + s.eventTable + ` SET attempts = $4, state = $5, due = $6, updated = $7,
			note = CASE WHEN note LIKE '` + restoredPrefix + `%' THEN '` + restoredPrefix + `' ELSE '' END || $8 WHERE ` + eventIsLeased,
		args: []any{e.Inbox, e.ID, e.Attempts, failureCount, string(e.State), e.Due.UnixMilli(), s.GetTime().UnixMilli(), formatStorable(e.Note)},
	})
}

func (s *Store) markOpenEventsRestored(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, "UPDATE "+s.eventTable+" SET note = '"+restoredPrefix+"' || note WHERE "+eventIsOpen)
	return err
}

// ReplayEvent makes a dead event pending, with no failed attempts.
func (s *Store) ReplayEvent(ctx context.Context, inbox, id string) error {
	return s.updateDeadEvent(ctx, inbox, id, "state = 'pending', attempts = 0, due = $3")
}

// DiscardEvent closes a dead event without handling it. Its id still deduplicates deliveries.
func (s *Store) DiscardEvent(ctx context.Context, inbox, id, note string) error {
	return s.updateDeadEvent(ctx, inbox, id, "state = 'discarded', body = NULL, note = $4", formatStorable(note))
}

// updateDeadEvent executes assignments, in which $3 is the current time and args start at $4.
func (s *Store) updateDeadEvent(ctx context.Context, inbox, id, assignments string, args ...any) error {
	updated, err := s.applyMutation(ctx, nil, &mutation{
		query: "UPDATE " + s.eventTable + " SET updated = $3, " + assignments + " WHERE inbox = $1 AND id = $2 AND state = 'dead'" + s.CommitClause,
		args:  slices.Concat([]any{inbox, id, s.GetTime().UnixMilli()}, args),
	})
	if err == nil && !updated {
		return fmt.Errorf("inbox %q has no dead event with id %q", inbox, id)
	}
	return err
}

// ListEvents returns the events that match filter, oldest first. They have a body only if filter has an ID.
func (s *Store) ListEvents(ctx context.Context, filter EventFilter) ([]InboxEvent, error) {
	where, args := buildConditions([2]string{"state", string(filter.State)}, [2]string{"inbox", filter.Inbox}, [2]string{"id", filter.ID})
	selected := eventColumns
	if filter.ID == "" {
		if selected = strings.Replace(selected, "body", "NULL", 1); filter.State == "" {
			where = append(where, eventIsOpen)
		}
	}
	rows, err := s.DB.QueryContext(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY created LIMIT %d",
		selected, s.eventTable, strings.Join(where, " AND "), filter.Limit), args...)
	return collectRows(rows, err, func(e *InboxEvent) error { return scanEvent(rows, e) })
}

// CountOpenEvents counts the pending and the dead events. StateCount.Operation is the inbox's name.
func (s *Store) CountOpenEvents(ctx context.Context) ([]StateCount, error) {
	return s.queryStateCounts(ctx, "SELECT inbox, state, count(*), min(created) FROM "+s.eventTable+" WHERE "+eventIsOpen+" GROUP BY 1, 2 ORDER BY 1, 2")
}

// DeleteClosedEvents deletes the inbox's events that were handled or discarded before the given time.
func (s *Store) DeleteClosedEvents(ctx context.Context, inbox string, before time.Time) error {
	for {
		deleted, err := hasAffectedRows(s.DB.ExecContext(ctx, fmt.Sprintf(`DELETE FROM %[1]s WHERE inbox = $1 AND id IN
			(SELECT id FROM %[1]s WHERE state IN ('handled', 'discarded') AND inbox = $1 AND due < $2 AND updated < $2 LIMIT %d)`,
			s.eventTable, maxRowsPerTx), inbox, before.UnixMilli()))
		if !deleted {
			return err
		}
	}
}
