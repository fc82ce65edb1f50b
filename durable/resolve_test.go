package durable_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
)

func TestResolutionOfEachState(t *testing.T) {
	type resolver func(context.Context, *operation) error
	var (
		cancel     resolver = func(ctx context.Context, op *operation) error { return op.CancelWrite(ctx, "k") }
		applied    resolver = func(ctx context.Context, op *operation) error { return op.ResolveApplied(ctx, "k", receipt{"webhook"}) }
		notApplied resolver = func(ctx context.Context, op *operation) error { return op.ResolveNotApplied(ctx, "k", errDeclined) }
	)
	for name, test := range map[string]struct {
		first    writeHandler
		resolve  resolver
		conflict string // the outcome of ErrOutcomeConflict
		expected store.State
		id       string
		failure  error
		writes   int
	}{
		"cancel unsent":          {respondWithStatus(429), cancel, "", store.Failed, "", durable.ErrCancelled, 1},
		"cancel failed":          {respondWithStatus(402), cancel, "", store.Failed, "", errDeclined, 1},
		"cancel in doubt":        {dropResponse, cancel, "unknown", store.Succeeded, "r1", nil, 2},
		"cancel succeeded":       {respondPaid, cancel, "applied", store.Succeeded, "r1", nil, 1},
		"applied, in doubt":      {dropResponse, applied, "", store.Succeeded, "webhook", nil, 1},
		"applied, no result":     {respondMalformed, applied, "", store.Succeeded, "webhook", nil, 1},
		"applied, other result":  {respondPaid, applied, "applied", store.Succeeded, "r1", nil, 1},
		"applied, failed":        {respondWithStatus(402), applied, "unknown", store.Failed, "", errDeclined, 1},
		"not applied, in doubt":  {respondWithStatus(500), notApplied, "", store.Failed, "", errDeclined, 1},
		"not applied, succeeded": {respondPaid, notApplied, "applied", store.Succeeded, "r1", nil, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, test.first, respondPaid)
			hookCount := 0
			op := f.defineOperation(spec{Method: f.payKeyed, Done: func(context.Context, *sql.Tx, order, receipt, error) error { hookCount++; return nil }})
			expectFault(t, test.resolve(t.Context(), op), fault.Domain, fault.NotApplied, fault.ErrNotFound)
			_, _ = op.Submit(t.Context(), "k", testOrder)
			for range 2 {
				if err := test.resolve(t.Context(), op); test.conflict == "" {
					requireNoError(t, err)
				} else if !errors.Is(err, durable.ErrOutcomeConflict) || fault.OutcomeOf(err).String() != test.conflict {
					t.Errorf("actual %v (%v), expected a conflict with outcome %s", err, fault.OutcomeOf(err), test.conflict)
				}
			}
			row := f.submitAndDrain(op, test.expected)
			if actual, err := op.Result(t.Context(), row.Ticket); actual.ID != test.id || !errors.Is(err, test.failure) || hookCount != 1 || len(f.listWriteTimes()) != test.writes {
				t.Errorf("the result is %v, %v after %d hook calls and %d writes", actual, err, hookCount, len(f.listWriteTimes()))
			}
		})
	}
}

func TestResolutionCommitsWithTheUsersTransaction(t *testing.T) {
	for expected, resolve := range map[string]func(context.Context, *operation, *sql.Tx) error{
		"cancelled": func(ctx context.Context, op *operation, tx *sql.Tx) error { return op.CancelWriteTx(ctx, tx, "k") },
		"resolved as applied": func(ctx context.Context, op *operation, tx *sql.Tx) error {
			return op.ResolveAppliedTx(ctx, tx, "k", receipt{})
		},
		"resolved as not applied": func(ctx context.Context, op *operation, tx *sql.Tx) error {
			return op.ResolveNotAppliedTx(ctx, tx, "k", nil)
		},
	} {
		t.Run(expected, func(t *testing.T) {
			f := newFixture(t)
			op := f.defineOperation(spec{Method: f.payKeyed})
			ticket := f.submitInTx(op)
			expectFault(t, resolve(t.Context(), op, nil), fault.Unexpected, fault.Unknown, fault.ErrMisuse)
			for i, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
				tx, err := f.queue.DB().BeginTx(t.Context(), nil)
				requireNoError(t, err)
				requireNoError(t, errors.Join(resolve(t.Context(), op, tx), end(tx)))
				if row := f.getRow(ticket); row.Open != (i == 0) || row.GetLatestEvent() != []string{"submitted", expected}[i] {
					t.Errorf("after transaction %d the row is %+v", i, row)
				}
			}
		})
	}
}

func TestResolutionWhileRequestIsInFlight(t *testing.T) {
	var op *operation
	f := newFixture(t, func(w http.ResponseWriter, apply func()) {
		expectFault(t, op.CancelWrite(t.Context(), "k"), fault.Integration, fault.Unknown, durable.ErrOutcomeConflict)
		expectFault(t, op.ResolveNotApplied(t.Context(), "k", nil), fault.Technical, fault.Unknown, nil)
		if err := op.ResolveApplied(t.Context(), "k", receipt{"webhook"}); err != nil {
			t.Error(err)
		}
		dropResponse(w, apply)
	})
	op = f.defineOperation(spec{Method: f.payUnkeyed})
	if actual, err := op.Submit(t.Context(), "k", testOrder); actual.ID != "webhook" {
		t.Errorf("Submit returned %v, %v", actual, err)
	}
}

func TestCancelledWriteIsNotSentByRunningMethod(t *testing.T) {
	for _, usesVerb := range []bool{true, false} {
		t.Run(fmt.Sprint("verb=", usesVerb), func(t *testing.T) {
			f := newFixture(t, respondPaid)
			var op *operation
			op = f.defineOperation(spec{Method: func(ctx context.Context, o order) (receipt, error) {
				if err := op.CancelWrite(t.Context(), "k"); err != nil {
					t.Error(err)
				}
				if usesVerb {
					return f.payUnkeyed(ctx, o)
				}
				req, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+f.address+"/unkeyed?order=k", nil)
				resp, err := http.DefaultClient.Do(req)
				if err == nil {
					_ = resp.Body.Close()
				}
				return receipt{}, err
			}})
			expectFault(t, getError(op.Submit(t.Context(), "k", testOrder)), fault.Domain, fault.NotApplied, durable.ErrCancelled)
			f.expectCounts(0, 0)
		})
	}
}
