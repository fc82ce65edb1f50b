package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

// ReasonRestored is the StopReason of the writes that were open when a restore was detected.
const ReasonRestored = "database restored"

// loadInstance reads the database's only row of outguard_instance, which it creates if create is set.
func (s *Store) loadInstance(ctx context.Context, create bool) error {
	if create {
		identity, err := s.ReadIdentity(ctx)
		if err != nil {
			return err
		}
		if _, err := s.DB.ExecContext(ctx, "INSERT INTO "+s.instanceTable+" VALUES (1, $1, $2) ON CONFLICT DO NOTHING"+s.CommitClause, identity, rand.Text()); err != nil {
			return err
		}
	}
	return s.DB.QueryRowContext(ctx, "SELECT hash_key FROM "+s.instanceTable).Scan(&s.HashKey)
}

// DetectRestore puts the unresolved writes in doubt if the database is a restored backup or a
// promoted replica, which may lack the records of sent requests. It reports whether it did.
func (s *Store) DetectRestore(ctx context.Context) (bool, error) {
	var stored string
	if err := s.DB.QueryRowContext(ctx, "SELECT identity FROM "+s.instanceTable).Scan(&stored); err != nil {
		return false, err
	}
	current, err := s.ReadIdentity(ctx)
	if err != nil {
		return false, fmt.Errorf("reading the database's identity: %w", err)
	}
	hasLostSend, err := s.hasLostSend(ctx)
	if err != nil || isSameIdentity(stored, current) && !hasLostSend {
		return false, err
	}
	var writeCount int
	err = RunInTx(ctx, s.DB, func(tx *sql.Tx) error {
		// If no row is affected, another process has handled the restore.
		affected, err := hasAffectedRows(tx.ExecContext(ctx, "UPDATE "+s.instanceTable+" SET identity = $1 WHERE identity = $2"+s.CommitClause, current, stored))
		if !affected {
			return err
		}
		// The events come first: this waits for their running handlers, which may submit writes.
		if err := s.markOpenEventsRestored(ctx, tx); err != nil {
			return err
		}
		writeCount, err = s.markOpenWritesInDoubt(ctx, tx)
		return err
	})
	if err != nil {
		return false, err
	}
	slog.ErrorContext(ctx, "durable database was restored, moved or promoted; its open writes are in doubt", "writes", writeCount)
	return true, s.SendMarker.clearSend()
}

// isSameIdentity compares the parts that both identities have. A part is empty if the
// process that read it lacks the permission or the system call.
func isSameIdentity(a, b string) bool {
	return slices.EqualFunc(strings.Split(a, "/"), strings.Split(b, "/"), func(a, b string) bool { return a == b || a == "" || b == "" })
}

func (s *Store) markOpenWritesInDoubt(ctx context.Context, tx *sql.Tx) (int, error) {
	rows, err := tx.QueryContext(ctx, "SELECT ticket FROM "+s.table+" WHERE open = TRUE")
	tickets, err := collectRows(rows, err, func(ticket *string) error { return rows.Scan(ticket) })
	if err != nil {
		return 0, err
	}
	for _, ticket := range tickets {
		for err = ErrStale; errors.Is(err, ErrStale); {
			var r Row
			if r, err = s.GetRowInTx(ctx, tx, ticket); err == nil && r.CheckFormat() == nil {
				r.MarkRestored(s.GetTime())
				err = s.UpdateRow(ctx, tx, &r, nil)
			}
		}
		if err != nil {
			return 0, err
		}
	}
	return len(tickets), nil
}

// MarkRestored records that r may have been sent at any time since it was submitted. It may
// also have been cancelled or reported as failed, so not even a keyed write is sent again.
func (r *Row) MarkRestored(now time.Time) {
	if r.EarliestLostCommit.IsZero() {
		r.EarliestLostCommit = r.Created
	}
	if r.State != Pending && r.State != Attention {
		return // it is not sent again
	}
	if r.Outcome == fault.NotApplied || r.InFlight {
		r.Route = "" // it may have failed over
	}
	if r.First.IsZero() {
		r.First = r.EarliestLostCommit
	}
	r.Outcome, r.Last, r.InFlight = r.Outcome.Combine(fault.Unknown), now, false
	r.StopReason, r.Attempts, r.Due = ReasonRestored, 0, time.Time{}
	r.AddEvent(now, "in doubt: the database was restored, moved or promoted")
}

// DetectPromotion calls DetectRestore if the database can be replaced while it is open, and its identity has changed.
func (s *Store) DetectPromotion(ctx context.Context) (bool, error) {
	if !s.IsServer {
		return false, nil
	}
	current, err := s.ReadIdentity(ctx)
	if err != nil {
		return false, fmt.Errorf("reading the database's identity: %w", err)
	}
	if checked := s.checkedIdentity.Load(); checked != nil && *checked == current {
		return false, nil
	}
	isPromoted, err := s.DetectRestore(ctx)
	if err == nil {
		s.checkedIdentity.Store(&current)
	}
	return isPromoted, err
}
