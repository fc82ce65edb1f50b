package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// ErrStale means that a row has changed since it was read.
var ErrStale = errors.New("the write was changed by another process")

// InsertRow inserts r, in tx unless tx is nil, and reports true. If a row with the
// same operation and key exists, it replaces *r with that row and reports false.
func (s *Store) InsertRow(ctx context.Context, tx *sql.Tx, r *Row, onSuccess TxFunc) (bool, error) {
	progress, err := json.Marshal(&r.Progress)
	if err != nil {
		return false, err
	}
	inserted, err := s.applyMutation(ctx, tx, &mutation{
		"INSERT INTO " + s.table + " (" + columns + `) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $12, $13)
			ON CONFLICT (key, operation) DO NOTHING` + s.CommitClause,
		[]any{
			r.Ticket, r.Operation, r.Key, string(r.Command), r.Format, string(r.State), r.Outcome.String(),
			r.Open, r.getLeaseExpiryMillis(), r.JobGeneration, r.Version, r.Created.UnixMilli(), string(progress),
		},
		onSuccess,
	})
	if inserted || err != nil {
		return inserted, err
	}
	*r, err = s.GetRowByKey(ctx, tx, r.Operation, r.Key)
	return false, err
}

// UpdateRow stores r, in tx unless tx is nil. It returns ErrStale if the row has changed since r was read.
func (s *Store) UpdateRow(ctx context.Context, tx *sql.Tx, r *Row, onSuccess TxFunc) error {
	if err := r.CheckFormat(); err != nil {
		return err
	}
	progress, err := json.Marshal(&r.Progress)
	if err != nil {
		return err
	}
	now := s.GetTime()
	update := &mutation{ // commitRowUpdates depends on the order of the arguments
		"UPDATE " + s.table + ` SET state = $1, outcome = $2, open = $3, held_until = $4, turn = $5, updated = $6, progress = $7,
			format = $8, version = version + 1 WHERE ticket = $9 AND version = $10` + s.CommitClause,
		[]any{string(r.State), r.Outcome.String(), r.Open, r.getLeaseExpiryMillis(), r.JobGeneration, now.UnixMilli(), string(progress), Format, r.Ticket, r.Version},
		onSuccess,
	}
	var updated bool
	if s.IsServer && tx == nil && onSuccess == nil {
		updated, _ = s.updateBatcher.applyInBatch(ctx, update) // the error may be caused by another row
	}
	if !updated {
		updated, err = s.applyMutation(ctx, tx, update)
	}
	switch {
	case err != nil:
		return err
	case !updated:
		return ErrStale
	}
	r.Version++
	r.Updated, r.Format = now, Format
	return nil
}

// maxRowsPerTx is the maximum number of rows that one maintenance transaction changes.
const maxRowsPerTx = 500

// DeleteClosedRows deletes the writes that were closed before the given time.
func (s *Store) DeleteClosedRows(ctx context.Context, before time.Time) error {
	if err := s.SendMarker.clearBefore(before); err != nil {
		return err
	}
	for {
		deleted, err := hasAffectedRows(s.DB.ExecContext(ctx, fmt.Sprintf(
			"DELETE FROM %[1]s WHERE ticket IN (SELECT ticket FROM %[1]s WHERE open = FALSE AND created < $1 AND updated < $1 ORDER BY created LIMIT %d)",
			s.table, maxRowsPerTx), before.UnixMilli()))
		if !deleted {
			return err
		}
	}
}
