package durable_test

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
)

func TestNewWritesAndRetriesShareWorkerLimit(t *testing.T) {
	const writeCount, workerCount = 30, 2
	script := []writeHandler{respondWithStatus(429), respondWithStatus(429), respondWithStatus(429), respondWithStatus(429), respondPaid}
	f := newFixture(t, script...)
	for range 2 {
		f.openQueue(durable.Config{Workers: workerCount, Wait: time.Millisecond})
		var runningCount atomic.Int64
		op := f.defineOperation(spec{Method: func(ctx context.Context, o order) (receipt, error) {
			defer runningCount.Add(-1)
			if actual := runningCount.Add(1); actual > workerCount {
				t.Errorf("a process runs %d methods, expected at most %d", actual, workerCount)
			}
			time.Sleep(5 * time.Millisecond)
			return f.payUnkeyed(ctx, o)
		}})
		f.startWorkers()
		for i := range writeCount {
			requireNoError(t, store.RunInTx(t.Context(), f.queue.DB(), func(tx *sql.Tx) error {
				return getError(op.SubmitTx(t.Context(), tx, fmt.Sprint(i), order{Key: fmt.Sprint(i)}))
			}))
		}
	}
	f.waitUntil("the writes", func() bool {
		counts, err := f.queue.GetStore().CountOpenWrites(t.Context())
		return err == nil && len(counts) == 0
	})
	f.expectCounts(writeCount+len(script)-1, 0)
	if len(f.charges) != writeCount {
		t.Errorf("%d orders were charged, expected %d", len(f.charges), writeCount)
	}
}

func TestNewWriteIsLeasedOnceAndResumedAfterKill(t *testing.T) {
	f := newFixture(t, respondPaid)
	ticket, writeStore := f.submitInTx(f.defineOperation(spec{Method: f.payUnkeyed})), f.queue.GetStore()
	for _, call := range []struct {
		operation        string
		expectedRowCount int
	}{{"other", 0}, {"pay", 1}, {"pay", 0}} {
		if rows, err := writeStore.LeaseNewRows(t.Context(), call.operation, 10, time.Minute); len(rows) != call.expectedRowCount || err != nil {
			t.Fatalf("%d rows of %s were leased, expected %d; error: %v", len(rows), call.operation, call.expectedRowCount, err)
		}
	}
	if version := f.getRow(ticket).Version; version != 0 {
		t.Errorf("the lease, which is not durable, changed the version to %d", version)
	}
	writeStore.AdvanceClock(time.Minute)
	f.startWorkers()
	f.waitUntil("the write", func() bool { return f.getRow(ticket).State == store.Succeeded })
	f.expectCounts(1, 1)
}

// The first step of a write that a restored handler submits is a lookup.
func TestRejectedFirstLookupIsRetriedBeforeLeaseExpires(t *testing.T) {
	f := newFixture(t)
	f.openQueue(durable.Config{Wait: time.Millisecond, Timeout: time.Hour})
	var lookupCount atomic.Int64
	op := f.defineOperation(spec{Method: f.payUnkeyed, LookUp: func(context.Context, order) (receipt, error) {
		if lookupCount.Add(1) == 1 {
			return receipt{}, fault.ErrBreakerOpen
		}
		return receipt{"r1"}, nil
	}})
	_, err := op.Submit(durable.WithEarliestLostCommit(t.Context(), f.now()), testOrder.Key, testOrder)
	ticket := requirePendingTicket(t, err)
	if row := f.getRow(ticket); !row.LeaseExpiry.IsZero() {
		t.Fatalf("the write is leased until %v, expected a job", row.LeaseExpiry)
	}
	f.startWorkers()
	f.waitUntil("the lookup", func() bool { return f.getRow(ticket).State == store.Succeeded })
	f.expectCounts(0, 0)
}

func TestLateCommitIsSentByProcessThatHasOperation(t *testing.T) {
	f := newFixture(t, respondPaid)
	op := f.defineOperation(spec{Method: f.payUnkeyed}) // this process runs no workers
	var ticket string
	requireNoError(t, store.RunInTx(t.Context(), f.queue.DB(), func(tx *sql.Tx) (err error) {
		f.queue.GetStore().AdvanceClock(-time.Hour) // as if the commit came one hour after the insert
		ticket, err = op.SubmitTx(t.Context(), tx, testOrder.Key, testOrder)
		return err
	}))
	f.openQueue(durable.Config{})
	f.defineOperation(spec{Name: "other", Method: f.payUnkeyed})
	f.startWorkers()
	f.waitUntil("the job", func() bool { return f.getRow(ticket).JobGeneration == 1 })
	f.expectCounts(0, 0)
	f.openQueue(durable.Config{})
	f.defineOperation(spec{Method: f.payUnkeyed})
	f.startWorkers()
	f.waitUntil("the write", func() bool { return f.getRow(ticket).State == store.Succeeded })
	f.expectCounts(1, 1)
}
