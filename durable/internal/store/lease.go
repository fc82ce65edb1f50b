package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"time"
)

// Job is the argument of a River job: a row, and the job generation that may process it.
type Job struct {
	Operation  string `json:"operation"`
	Ticket     string `json:"ticket"`
	Generation int64  `json:"turn"`
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "outguard_write" }

// The conditions on a row's lease. $1 is the current time.
const (
	leaseExpired = "held_until > 0 AND held_until <= $1"
	// rowIsNew selects the rows of operation $2 and format $3 that have not been updated since they were inserted.
	// Without CASE, PostgreSQL expects a single match, and sorts the whole backlog instead of reading the index in order.
	rowIsNew = leaseExpired + " AND CASE WHEN version = 0 AND operation = $2 AND format = $3 THEN TRUE ELSE FALSE END"
)

// hasRows reports whether query, a SELECT, has a result. On SQLite it takes no write lock. The query must
// have an ORDER BY that selects its index: for EXISTS, PostgreSQL scans the table if it expects many matches.
func hasRows(ctx context.Context, db *sql.DB, query string, args ...any) (found bool, err error) {
	err = db.QueryRowContext(ctx, "SELECT count(*) > 0 FROM ("+query+" LIMIT 1) AS earliest", args...).Scan(&found)
	return found, err
}

// buildTicketQuery returns the query of the rows that match condition, by earliest lease expiry.
func (s *Store) buildTicketQuery(condition string) string {
	return "SELECT ticket FROM " + s.table + " WHERE " + condition + " ORDER BY held_until"
}

// buildLeaseUpdate returns an UPDATE of at most limit rows that match condition and are not locked.
func (s *Store) buildLeaseUpdate(condition string, limit int, assignments string) string {
	return fmt.Sprintf("WITH selected AS MATERIALIZED (%s LIMIT %d%s) UPDATE %s SET %s WHERE ticket IN (SELECT ticket FROM selected)",
		s.buildTicketQuery(condition), limit, s.LockClause, s.table, assignments)
}

// HasNewRows reports whether LeaseNewRows would find a row.
func (s *Store) HasNewRows(ctx context.Context, operation string) (bool, error) {
	return hasRows(ctx, s.DB, s.buildTicketQuery(rowIsNew), s.GetTime().UnixMilli(), operation, Format)
}

// LeaseNewRows leases and returns up to limit of the operation's rows that have version 0 and whose lease has expired.
// The commit is not durable, so it must not change the version: after a crash of the database, another update could reuse that
// version. A lost lease is harmless, because only one of the processes that hold a row can update it.
func (s *Store) LeaseNewRows(ctx context.Context, operation string, limit int, duration time.Duration) ([]Row, error) {
	if err := s.SyncClock(ctx); err != nil {
		return nil, err
	}
	now := s.GetTime()
	leased, err := s.queryRows(ctx, s.buildLeaseUpdate(rowIsNew, limit, "held_until = $4")+s.AsyncCommitCondition+" RETURNING "+columns,
		now.UnixMilli(), operation, Format, now.Add(duration).UnixMilli())
	if err != nil || len(leased) == 0 {
		return nil, err
	}
	// Checked after the read, so that the rows cannot come from a replica that was promoted after the check.
	if isPromoted, err := s.DetectPromotion(ctx); err != nil || isPromoted {
		return nil, err
	}
	return leased, nil
}

// RequeueExpiredLeases releases the rows whose lease has expired, and calls enqueue
// to give each a new job in the same transaction.
func (s *Store) RequeueExpiredLeases(ctx context.Context, enqueue func(context.Context, *sql.Tx, ...Job) error) error {
	now := s.GetTime().UnixMilli()
	found, err := hasRows(ctx, s.DB, s.buildTicketQuery(leaseExpired), now)
	for found && err == nil {
		err = RunInTx(ctx, s.DB, func(tx *sql.Tx) error {
			update := s.buildLeaseUpdate(leaseExpired, maxRowsPerTx, "held_until = 0, turn = turn + 1, version = version + 1")
			rows, err := tx.QueryContext(ctx, update+cmp.Or(s.CommitClause, " RETURNING NULL")+", operation, ticket, turn", now)
			jobs, err := collectRows(rows, err, func(job *Job) error { return rows.Scan(new(any), &job.Operation, &job.Ticket, &job.Generation) })
			if found = len(jobs) == maxRowsPerTx; err != nil || len(jobs) == 0 {
				return err
			}
			return enqueue(ctx, tx, jobs...)
		})
	}
	return err
}
