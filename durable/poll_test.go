package durable_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
)

func respondProcessing(w http.ResponseWriter, apply func()) {
	apply()
	_, _ = io.WriteString(w, `{"ID":"processing"}`)
}

func isFinalReceipt(r receipt) bool { return !strings.HasPrefix(r.ID, "processing") }

// expectLatestResult checks what a repeated Submit and Result return, and returns the ticket.
func (f *fixture) expectLatestResult(op *operation, expectedID string) (ticket string) {
	f.Helper()
	submitted, submitErr := op.Submit(f.Context(), testOrder.Key, testOrder)
	row, err := f.queue.GetStore().GetRowByKey(f.Context(), nil, "pay", testOrder.Key)
	requireNoError(f.T, errors.Join(submitErr, err))
	if actual, err := op.Result(f.Context(), row.Ticket); actual.ID != expectedID || submitted != actual {
		f.Errorf("Submit returned %v and Result %v, %v; expected %s", submitted, actual, err, expectedID)
	}
	return row.Ticket
}

func TestResultIsPolledUntilFinal(t *testing.T) {
	f := newFixture(t, respondProcessing)
	var polled, completed []string
	op := f.defineOperation(spec{
		Method: f.payUnkeyed, IsFinal: isFinalReceipt,
		PollResult: func(ctx context.Context, latest receipt) (receipt, error) {
			switch polled = append(polled, latest.ID); len(polled) {
			case 1:
				return receipt{"processing 2"}, nil
			case 2:
				return f.payUnkeyed(ctx, testOrder) // it must be blocked
			}
			return receipt{"paid"}, nil
		},
		Done: func(_ context.Context, _ *sql.Tx, _ order, r receipt, _ error) error {
			completed = append(completed, r.ID)
			return nil
		},
	})
	ticket := f.expectLatestResult(op, "processing")
	expectFault(t, op.CancelWrite(t.Context(), testOrder.Key), fault.Integration, fault.Applied, durable.ErrOutcomeConflict)
	for len(polled) == 0 {
		f.runJobOnce(ticket)
	}
	f.expectLatestResult(op, "processing 2")
	f.drainWrite(ticket, store.Succeeded, "must not send a write")
	f.expectLatestResult(op, "paid")
	if !slices.Equal(polled, []string{"processing", "processing 2", "processing 2"}) || !slices.Equal(completed, []string{"paid"}) {
		t.Errorf("PollResult received %q, and Done %q", polled, completed)
	}
	f.expectCounts(1, 1)
}

func TestWaitingEndsAfterTimeout(t *testing.T) {
	for name, poll := range map[string]func(context.Context, receipt) (receipt, error){
		"without polling": nil,
		"never final":     func(_ context.Context, latest receipt) (receipt, error) { return latest, nil },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, respondProcessing)
			op := f.defineOperation(spec{Method: f.payKeyed, IsFinal: isFinalReceipt, PollResult: poll, FinalResultTimeout: 10 * time.Minute})
			ticket := f.expectLatestResult(op, "processing")
			f.drainWrite(ticket, store.Attention, "FinalResultTimeout")
			requireNoError(t, getError(f.queue.GetStore().ResolveWrite(t.Context(), ticket, store.Resolution{})))
			f.drainWrite(ticket, store.Attention, "retry requested")
			f.expectLatestResult(op, "processing")
			requireNoError(t, op.ResolveApplied(t.Context(), testOrder.Key, receipt{"paid"}))
			f.drainWrite(ticket, store.Succeeded)
			f.expectCounts(1, 1)
		})
	}
}

func TestPollUsesStoredRouteAndCanFailWrite(t *testing.T) {
	f := newFixture(t, respondWithStatus(429), respondProcessing)
	op := f.defineOperation(spec{IsFinal: isFinalReceipt, Routes: []durable.Route[order, receipt]{
		{Name: "first", Method: f.payUnkeyed, PollResult: func(context.Context, receipt) (receipt, error) { return receipt{"wrong route"}, nil }},
		{Name: "second", Method: f.payKeyed, PollResult: func(context.Context, receipt) (receipt, error) {
			return receipt{}, fmt.Errorf("%w: %w", durable.ErrNotApplied, errDeclined)
		}},
	}})
	ticket := f.expectLatestResult(op, "processing")
	f.drainWrite(ticket, store.Failed)
	expectFault(t, getError(op.Result(t.Context(), ticket)), fault.Domain, fault.NotApplied, errDeclined)
}

// TestOrderOfEventsDoesNotChangeState delivers every prefix of the events before the write's own
// response, and then all of them, twice. An event "declined" is a ResolveNotApplied.
func TestOrderOfEventsDoesNotChangeState(t *testing.T) {
	for name, test := range map[string]struct {
		response     writeHandler
		events       []string
		expected     store.State
		contradicted bool
	}{
		"paid":                       {respondProcessing, []string{"processing 2", "r1"}, store.Succeeded, false},
		"paid, reversed":             {respondProcessing, []string{"r1", "processing 2"}, store.Succeeded, false},
		"paid, response lost":        {dropResponse, []string{"processing 2", "r1"}, store.Succeeded, false},
		"paid in the response":       {respondPaid, []string{"processing 2", "r1"}, store.Succeeded, false},
		"declined":                   {respondProcessing, []string{"processing 2", "declined"}, store.Failed, false},
		"declined, reversed":         {respondProcessing, []string{"declined", "processing 2"}, store.Failed, false},
		"declined in the response":   {respondWithStatus(402), []string{"processing 2"}, store.Failed, false},
		"another final result":       {respondPaid, []string{"r2"}, "", true},
		"paid, response is declined": {respondWithStatus(402), []string{"r1"}, "", true},
	} {
		for earlyCount := range len(test.events) + 1 {
			t.Run(fmt.Sprintf("%s, %d early", name, earlyCount), func(t *testing.T) {
				var op *operation
				deliverEvents := func(events []string) {
					for _, event := range events {
						if event == "declined" {
							_ = op.ResolveNotApplied(t.Context(), testOrder.Key, errDeclined) // the history is checked below
						} else {
							_ = op.ResolveApplied(t.Context(), testOrder.Key, receipt{event})
						}
					}
				}
				f := newFixture(t, func(w http.ResponseWriter, apply func()) {
					deliverEvents(test.events[:earlyCount])
					test.response(w, apply)
				})
				op = f.defineOperation(spec{Method: f.payUnkeyed, IsFinal: isFinalReceipt})
				_, _ = op.Submit(t.Context(), testOrder.Key, testOrder)
				if !test.contradicted || earlyCount == 0 { // the response alone must reveal a contradiction with an early event
					deliverEvents(slices.Repeat(test.events, 2))
				}
				row, err := f.queue.GetStore().GetRowByKey(t.Context(), nil, "pay", testOrder.Key)
				requireNoError(t, err)
				history := fmt.Sprint(row.History)
				contradicted := strings.Contains(history, "different final result") || strings.Contains(history, " after it ")
				if row.Open || contradicted != test.contradicted || !contradicted && row.State != test.expected || len(f.listWriteTimes()) != 1 {
					t.Errorf("the write is %s after %d requests: %s", row.State, len(f.listWriteTimes()), history)
				}
			})
		}
	}
}

func TestIsSameResultAcceptsDifferentEncoding(t *testing.T) {
	f := newFixture(t, respondPaid)
	op := f.defineOperation(spec{Method: f.payKeyed, IsSameResult: func(a, b receipt) bool { return strings.EqualFold(a.ID, b.ID) }})
	f.expectLatestResult(op, "r1")
	requireNoError(t, op.ResolveApplied(t.Context(), testOrder.Key, receipt{"R1"}))
	expectFault(t, op.ResolveApplied(t.Context(), testOrder.Key, receipt{"r2"}), fault.Integration, fault.Applied, durable.ErrOutcomeConflict)
	f.expectLatestResult(op, "r1")
}
