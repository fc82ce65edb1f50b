package durable_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
)

func TestStoredWriteDecidesLaterCalls(t *testing.T) {
	f := newFixture(t, respondWithStatus(429), respondPaid)
	var op *operation
	pay := func(ctx context.Context, o order) (receipt, error) {
		return outguard.Once(ctx, f.sys, func(ctx outguard.OnceContext) (receipt, error) {
			return f.sendRequest(ctx, http.MethodPost, "/unkeyed", o)
		}, op.Fallback(o.Key, o))
	}
	op = f.defineOperation(spec{Method: pay})
	ticket := requirePendingTicket(t, getError(pay(t.Context(), testOrder)))
	if repeated := requirePendingTicket(t, getError(pay(t.Context(), testOrder))); repeated != ticket {
		t.Errorf("the second ticket is %s, expected %s", repeated, ticket)
	}
	expectFault(t, getError(pay(t.Context(), order{"k", 999})), fault.Domain, fault.NotApplied, fault.ErrConflict)
	f.drainWrite(ticket, store.Succeeded)
	if actual, err := pay(t.Context(), testOrder); actual.ID != "r1" || err != nil {
		t.Errorf("the repeated call returned %v, %v", actual, err)
	}
	f.expectCounts(2, 1)
}

func TestFallbackNeverReportsSentWriteAsFailed(t *testing.T) {
	f := newFixture(t, respondWithStatus(402), dropResponse)
	op := f.defineOperation(spec{Method: f.payKeyed})
	expectFault(t, getError(op.Submit(t.Context(), "k", testOrder)), fault.Domain, fault.NotApplied, errDeclined)
	_, err := f.payKeyedWithOptions(t.Context(), testOrder, outguard.Fallback(func(ctx context.Context, _ error) (receipt, error) {
		_, err := op.Submit(ctx, "k", testOrder)
		expectFault(t, err, fault.Integration, fault.Unknown, nil)
		return receipt{}, err
	}))
	expectFault(t, err, fault.Integration, fault.Unknown, nil)
	f.expectCounts(2, 1)
}

func TestRejectionAfterSuccessIsApplied(t *testing.T) {
	for _, rejection := range []error{fault.Invalid("currency", "is not supported"), errDeclined} {
		t.Run(rejection.Error(), func(t *testing.T) {
			f := newFixture(t, respondPaid)
			op := f.defineOperation(spec{Method: func(ctx context.Context, o order) (receipt, error) {
				requireNoError(t, getError(f.payKeyed(ctx, o)))
				return receipt{}, rejection
			}})
			expectFault(t, getError(op.Submit(t.Context(), "k", testOrder)), fault.Integration, fault.Applied, nil)
			f.expectCounts(1, 1)
		})
	}
}

func TestRequestOutsideVerbIsInDoubt(t *testing.T) {
	for _, failure := range []error{fault.New(fault.Technical, "not now"), errDeclined} {
		t.Run(failure.Error(), func(t *testing.T) {
			var f *fixture
			f = newFixture(t, func(w http.ResponseWriter, apply func()) {
				// A crash at this point must leave the write in doubt.
				if rows, _ := f.queue.GetStore().ListRows(t.Context(), store.Filter{Limit: 1}); len(rows) != 1 || rows[0].Outcome != fault.Unknown {
					t.Errorf("the provider received the request while the rows were %+v", rows)
				}
				dropResponse(w, apply)
			})
			ticket := f.submitPending(f.defineOperation(spec{Method: func(ctx context.Context, _ order) (receipt, error) {
				req, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+f.address+"/unkeyed?order=k", nil)
				if resp, err := http.DefaultClient.Do(req); err == nil {
					_ = resp.Body.Close()
				}
				return receipt{}, failure
			}}))
			f.drainWrite(ticket, store.Attention, "outside a verb")
			f.expectCounts(1, 1)
		})
	}
}

func TestAppliedWriteBesideOutsideRequestNeverFails(t *testing.T) {
	f := newFixture(t, respondPaid)
	f.drainWrite(f.submitPending(f.defineOperation(spec{
		Method: func(ctx context.Context, o order) (receipt, error) {
			requireNoError(t, getError(f.payKeyed(ctx, o)))
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+f.address, nil)
			resp, err := http.DefaultClient.Do(req)
			requireNoError(t, err)
			requireNoError(t, resp.Body.Close())
			return receipt{}, fault.Refused(errDeclined)
		},
		LookUp: func(context.Context, order) (receipt, error) { return receipt{}, durable.ErrNotApplied },
	})), store.Attention)
}

func TestPlainSentinelMatchesOnRepeat(t *testing.T) {
	errNoFunds, errOther := errors.New("insufficient funds"), errors.New("expired card")
	errWrapping := fmt.Errorf("account: %w", errNoFunds)
	f := newFixture(t)
	for i, rejection := range []error{
		fault.Wrap(fault.Domain, errWrapping), fault.Refused(errWrapping), fmt.Errorf("%w: %w", errDeclined, errWrapping),
		fault.Wrap(fault.Domain, fmt.Errorf("%w: %w", durable.ErrNotApplied, errWrapping)),
	} {
		op := f.defineOperation(spec{Name: fmt.Sprint(i), Method: func(context.Context, order) (receipt, error) { return receipt{}, rejection }})
		for range 2 {
			if err := getError(op.Submit(t.Context(), "k", testOrder)); !errors.Is(err, errNoFunds) || !errors.Is(err, errWrapping) || errors.Is(err, errOther) {
				t.Errorf("rejection %d: errors.Is gives the wrong result for %v", i, err)
			}
		}
	}
}
