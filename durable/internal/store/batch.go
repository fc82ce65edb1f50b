package store

import (
	"context"
	"database/sql"
	"sync"
	"time"
)

// batcher collects the mutations that arrive during one commit into the next transaction.
type batcher struct {
	// commit executes mutations in one transaction, and sets affected[i] if mutations[i] affected a row.
	commit func(ctx context.Context, mutations []*mutation, affected []bool) error

	mu      sync.Mutex
	next    *batch
	running bool
}

type batch struct {
	mutations []*mutation
	affected  []bool
	err       error
	done      chan struct{}
}

const batchTimeout = 30 * time.Second

func (queue *batcher) applyInBatch(ctx context.Context, m *mutation) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	queue.mu.Lock()
	if queue.next == nil {
		queue.next = &batch{done: make(chan struct{})}
	}
	b, i := queue.next, len(queue.next.mutations)
	b.mutations = append(b.mutations, m)
	if !queue.running {
		queue.running = true
		go queue.commitBatches()
	}
	queue.mu.Unlock()

	select {
	case <-b.done:
		return b.err == nil && b.affected[i], b.err
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (queue *batcher) commitBatches() {
	for {
		queue.mu.Lock()
		b := queue.next
		queue.next, queue.running = nil, b != nil
		queue.mu.Unlock()
		if b == nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
		b.affected = make([]bool, len(b.mutations))
		b.err = queue.commit(ctx, b.mutations, b.affected)
		cancel()
		close(b.done)
	}
}

// commitSerially executes one statement for each mutation, on a database whose transactions lock all rows.
func (s *Store) commitSerially(ctx context.Context, mutations []*mutation, affected []bool) error {
	err := RunInTx(ctx, s.DB, func(tx *sql.Tx) (err error) {
		ctx := context.WithoutCancel(ctx) // the transaction already observes the cancellation of ctx
		for i, m := range mutations {
			if affected[i], err = m.execInTx(ctx, tx); err != nil {
				break
			}
		}
		return err
	})
	if err == nil && s.CheckExists != nil {
		return s.CheckExists()
	}
	return err
}

// commitRowUpdates executes the mutations of UpdateRow as one PostgreSQL statement. It skips
// a locked row, which would otherwise delay the other rows or deadlock with a user's transaction.
func (s *Store) commitRowUpdates(ctx context.Context, updates []*mutation, affected []bool) error {
	rows, err := s.DB.QueryContext(ctx, "UPDATE "+s.table+` AS stored SET state = input.state, outcome = input.outcome, open = input.open,
			held_until = input.held_until, turn = input.turn, updated = input.updated, progress = input.progress, format = input.format, version = input.version + 1
		FROM unnest($1::text[], $2::text[], $3::boolean[], $4::bigint[], $5::bigint[], $6::bigint[], $7::text[], $8::integer[], $9::text[], $10::bigint[])
			WITH ORDINALITY AS input (state, outcome, open, held_until, turn, updated, progress, format, ticket, version, ordinal)
		WHERE stored.ticket = input.ticket AND stored.version = input.version
			AND stored.ticket = ANY (ARRAY (SELECT ticket FROM `+s.table+" WHERE ticket = ANY ($9)"+s.LockClause+"))"+s.CommitClause+", input.ordinal - 1",
		collectArgs[string](updates, 0), collectArgs[string](updates, 1), collectArgs[bool](updates, 2), collectArgs[int64](updates, 3),
		collectArgs[int64](updates, 4), collectArgs[int64](updates, 5), collectArgs[string](updates, 6), collectArgs[int](updates, 7),
		collectArgs[string](updates, 8), collectArgs[int64](updates, 9))
	indexes, err := collectRows(rows, err, func(index *int) error { return rows.Scan(new(any), index) })
	for _, index := range indexes {
		affected[index] = true
	}
	return err
}

// collectArgs returns the argument at argIndex of each mutation.
func collectArgs[T any](mutations []*mutation, argIndex int) []T {
	values := make([]T, len(mutations))
	for i, m := range mutations {
		values[i] = m.args[argIndex].(T)
	}
	return values
}
