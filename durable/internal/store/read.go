package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/outguard-dev/outguard/fault"
)

// ErrNoTicket means that no write has the ticket.
var ErrNoTicket = fault.NotFound("there is no such ticket")

// ErrNoKey means that no write of the operation has the key.
var ErrNoKey = fault.NotFound("there is no write with this key")

// IsStorable reports whether both SQLite and PostgreSQL store s unchanged.
func IsStorable(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

// GetRow returns the write with the given ticket, or ErrNoTicket.
func (s *Store) GetRow(ctx context.Context, ticket string) (Row, error) {
	return s.GetRowInTx(ctx, nil, ticket)
}

// GetRowInTx is GetRow in tx, unless tx is nil.
func (s *Store) GetRowInTx(ctx context.Context, tx *sql.Tx, ticket string) (Row, error) {
	if !IsStorable(ticket) {
		return Row{}, ErrNoTicket
	}
	return s.queryRow(ctx, tx, ErrNoTicket, "ticket = $1", ticket)
}

// GetRowByKey returns the operation's write with the given key, or ErrNoKey. It reads in tx unless tx is nil.
func (s *Store) GetRowByKey(ctx context.Context, tx *sql.Tx, operation, key string) (Row, error) {
	if !IsStorable(key) {
		return Row{}, ErrNoKey
	}
	return s.queryRow(ctx, tx, ErrNoKey, "key = $1 AND operation = $2", key, operation)
}

func (s *Store) queryRow(ctx context.Context, tx *sql.Tx, errNoRow error, condition string, args ...any) (Row, error) {
	query := s.DB.QueryRowContext
	if tx != nil {
		query = tx.QueryRowContext
	}
	r, err := scanRow(query(ctx, "SELECT "+columns+" FROM "+s.table+" WHERE "+condition, args...))
	if errors.Is(err, sql.ErrNoRows) {
		err = errNoRow
	}
	return r, err
}

// Filter selects writes. If State and Key are empty, it selects the open writes.
type Filter struct {
	State          State
	Operation, Key string
	Limit          int
}

// ListRows returns the writes that match filter: oldest first or, for a terminal
// state or a key, newest first.
func (s *Store) ListRows(ctx context.Context, filter Filter) ([]Row, error) {
	where, args := buildConditions([2]string{"state", string(filter.State)}, [2]string{"operation", filter.Operation}, [2]string{"key", filter.Key})
	order := "created DESC"
	if !filter.State.IsTerminal() && filter.Key == "" {
		where, order = append(where, "open = TRUE"), "created"
	}
	return s.queryRows(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d",
		columns, s.table, strings.Join(where, " AND "), order, filter.Limit), args...)
}

func (s *Store) queryRows(ctx context.Context, query string, args ...any) ([]Row, error) {
	rows, err := s.DB.QueryContext(ctx, query, args...)
	return collectRows(rows, err, func(r *Row) (err error) {
		*r, err = scanRow(rows)
		return err
	})
}

// buildConditions returns an equality for each pair of column and value whose value is not empty.
func buildConditions(pairs ...[2]string) (conditions []string, args []any) {
	for _, pair := range pairs {
		if pair[1] != "" {
			args = append(args, pair[1])
			conditions = append(conditions, fmt.Sprintf("%s = $%d", pair[0], len(args)))
		}
	}
	return conditions, args
}

// StateCount is the number of an operation's open writes in one state. Writes
// that wait only for their completion hook count as pending.
type StateCount struct {
	Operation string
	State     State
	Count     int64
	Oldest    time.Time
}

// CountOpenWrites counts the open writes by operation and state.
func (s *Store) CountOpenWrites(ctx context.Context) ([]StateCount, error) {
	return s.queryStateCounts(ctx, `SELECT operation, CASE WHEN state IN ('attention', 'waiting') THEN state ELSE 'pending' END, count(*), min(created)
		FROM `+s.table+" WHERE open = TRUE GROUP BY 1, 2 ORDER BY 1, 2")
}

func (s *Store) queryStateCounts(ctx context.Context, query string) ([]StateCount, error) {
	rows, err := s.DB.QueryContext(ctx, query)
	return collectRows(rows, err, func(t *StateCount) error {
		var oldest int64
		err := rows.Scan(&t.Operation, &t.State, &t.Count, &oldest)
		t.Oldest = time.UnixMilli(oldest).UTC()
		return err
	})
}

// collectRows reads the result of a query by calling scanItem once for each row.
func collectRows[T any](rows *sql.Rows, err error, scanItem func(*T) error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var items []T
	for rows.Next() {
		var item T
		if err := scanItem(&item); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}
