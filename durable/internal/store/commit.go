package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"time"
)

// txBeginner is a *sql.DB or a *sql.Conn.
type txBeginner interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

// RunInTx runs fn in a transaction, and commits it unless fn returns an error or panics.
func RunInTx(ctx context.Context, db txBeginner, fn func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit, and adds nothing to fn's error
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// RunUserTx is RunInTx on the user's pool, for a function that has up to timeout. If the process's
// machine fails, the server releases the locks after twice that time, and not after its TCP keepalive.
func (s *Store) RunUserTx(ctx context.Context, timeout time.Duration, fn func(*sql.Tx) error) error {
	conn, err := s.Shared.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if s.GuardTx != nil {
		defer s.GuardTx(conn)()
	}
	return RunInTx(ctx, conn, func(tx *sql.Tx) error {
		if s.IdleTimeoutStatement != "" {
			if _, err := tx.ExecContext(ctx, fmt.Sprintf(s.IdleTimeoutStatement, 2*min(timeout.Milliseconds(), math.MaxInt32/2))); err != nil {
				return err
			}
		}
		return fn(tx)
	})
}

// TxFunc runs in the transaction of a statement that affected a row.
type TxFunc func(context.Context, *sql.Tx) error

// mutation is a conditional statement: it takes effect only if it affects a row.
type mutation struct {
	query     string
	args      []any
	onSuccess TxFunc
}

func (m *mutation) execInTx(ctx context.Context, tx *sql.Tx) (bool, error) {
	affected, err := hasAffectedRows(tx.ExecContext(ctx, m.query, m.args...))
	if affected && m.onSuccess != nil {
		err = m.onSuccess(ctx, tx)
	}
	return affected, err
}

func hasAffectedRows(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// applyMutation executes m in tx or, if tx is nil, commits it on its own.
// If it returns an error, m may have been committed nevertheless.
func (s *Store) applyMutation(ctx context.Context, tx *sql.Tx, m *mutation) (affected bool, err error) {
	switch {
	case tx != nil:
		if affected, err = m.execInTx(ctx, tx); err == nil && s.CheckExists != nil {
			err = s.CheckExists()
		}
		return affected, err
	case s.BatchCommits:
		return s.serialBatcher.applyInBatch(ctx, m)
	case m.onSuccess == nil:
		return hasAffectedRows(s.DB.ExecContext(ctx, m.query, m.args...))
	}
	err = RunInTx(ctx, s.DB, func(tx *sql.Tx) error {
		affected, err = m.execInTx(ctx, tx)
		return err
	})
	return affected, err
}
