package durabletest_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/durabletest"
	"github.com/outguard-dev/outguard/durable/durabletest/internal/bankapi"
	"github.com/outguard-dev/outguard/fault"
)

type spec = durable.Spec[Command, Payout]

func storeStatus(ctx context.Context, tx *sql.Tx, cmd Command, p Payout, failure error) error {
	status := "paid"
	if failure != nil || p.Status != "succeeded" {
		status = "failed"
	}
	_, err := tx.ExecContext(ctx, "UPDATE orders SET status = $2 WHERE key = $1 AND status <> 'paid'", cmd.Key, status)
	return err
}

// newHookWithPaidState returns a hook that also stores "paid" for a result with the given status.
func newHookWithPaidState(status string) func(context.Context, *sql.Tx, Command, Payout, error) error {
	return func(ctx context.Context, tx *sql.Tx, cmd Command, p Payout, failure error) error {
		if p.Status == status {
			p.Status = "succeeded"
		}
		return storeStatus(ctx, tx, cmd, p, failure)
	}
}

// newPolledOperation returns the build function of a correct operation, to which it applies modify.
func newPolledOperation(modify func(*spec, *Adapter)) func(durabletest.ServeFunc) (spec, error) {
	return func(serve durabletest.ServeFunc) (spec, error) {
		a, err := New(serve().Config())
		s := spec{Name: "pay", Method: a.Pay, PollResult: a.RefreshPayout, Done: storeStatus, IsFinal: func(p Payout) bool { return p.Status != "pending" }}
		modify(&s, a)
		return s, err
	}
}

func TestPolledOperationPasses(t *testing.T) {
	durabletest.Drill(t, newPolledOperation(func(*spec, *Adapter) {}), Command{Key: "order-1", Amount: 1999})
}

func TestRefundHookMayRestorePaidState(t *testing.T) {
	durabletest.Drill(t, func(serve durabletest.ServeFunc) (durable.Spec[string, bool], error) {
		a, err := New(serve().Config())
		return durable.Spec[string, bool]{
			Name: "refund",
			Method: func(ctx context.Context, id string) (bool, error) {
				return outguard.Once(ctx, a.api, func(ctx outguard.OnceContext) (bool, error) {
					err := a.api.DeletePayout(ctx, id)
					return err == nil, err
				})
			},
			Done: func(ctx context.Context, tx *sql.Tx, id string, _ bool, failure error) error {
				status := "refunded"
				if failure != nil {
					status = "paid"
				}
				_, err := tx.ExecContext(ctx, "UPDATE orders SET status = $2 WHERE payout_id = $1", id, status)
				return err
			},
		}, err
	}, "po_1")
}

// mapPoll returns a modification that applies mapper to the results of PollResult.
func mapPoll(mapper func(Payout, error) (Payout, error)) func(*spec, *Adapter) {
	return func(s *spec, a *Adapter) {
		s.PollResult = func(ctx context.Context, latest Payout) (Payout, error) { return mapper(a.RefreshPayout(ctx, latest)) }
	}
}

// replacePolledState returns a modification with which PollResult returns result and replacementErr for status.
func replacePolledState(status string, result Payout, replacementErr error) func(*spec, *Adapter) {
	return mapPoll(func(p Payout, err error) (Payout, error) {
		if p.Status == status {
			return result, replacementErr
		}
		return p, err
	})
}

func setDone(done func(context.Context, *sql.Tx, Command, Payout, error) error) func(*spec, *Adapter) {
	return func(s *spec, _ *Adapter) { s.Done = done }
}

func TestBrokenPollsAndHooks(t *testing.T) {
	for name, c := range map[string]struct {
		modify            func(*spec, *Adapter)
		subtest, expected string
	}{
		"pending as final":              {func(s *spec, _ *Adapter) { s.IsFinal = func(p Payout) bool { return p.Status != "processing" } }, "pay/poll", "IsFinal accepts"},
		"a decline that is never final": {replacePolledState("failed", Payout{}, fault.Refused(errors.New("declined"))), "pay/poll", "polling never ends"},
		"a decline as a success":        {replacePolledState("failed", Payout{Status: "paid"}, nil), "pay/poll", "which is a success"},
		"pending as not applied": {mapPoll(func(p Payout, err error) (Payout, error) {
			if err == nil && p.Status != "succeeded" {
				err = durable.ErrNotApplied
			}
			return p, err
		}), "pay/poll", "which resolves the write"},
		"a pending result with no id":    {replacePolledState("pending", Payout{Status: "pending"}, nil), "pay/poll", "the next poll does not read"},
		"an unlisted state as a decline": {replacePolledState("9999", Payout{}, durable.ErrNotApplied), "pay/poll", "does not list that state"},
		"an ignored poll error":          {mapPoll(func(p Payout, _ error) (Payout, error) { return p, nil }), "pay/poll", "its read had the fault refuse"},
		"a lookup of one page": {func(s *spec, a *Adapter) {
			s.LookUp = func(ctx context.Context, cmd Command) (Payout, error) {
				page, err := outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (*bankapi.ListPayoutsResponse, error) {
					return a.api.ListPayouts(ctx, bankapi.ListPayoutsParams{})
				})
				if err != nil {
					return Payout{}, err
				}
				if page.Data[0].Reference != cmd.Key {
					return Payout{}, durable.ErrNotApplied
				}
				return Payout{page.Data[0].ID, string(page.Data[0].Status)}, nil
			}
		}, "pay/lookup", "after the first page"},
		"a hook that ignores the failure": {setDone(func(ctx context.Context, tx *sql.Tx, cmd Command, _ Payout, _ error) error {
			return storeStatus(ctx, tx, cmd, Payout{Status: "succeeded"}, nil)
		}), "done", "stored a paid state for a write that was not applied"},
		"a hook that ignores a declined result": {setDone(func(ctx context.Context, tx *sql.Tx, cmd Command, _ Payout, failure error) error {
			return storeStatus(ctx, tx, cmd, Payout{Status: "succeeded"}, failure)
		}), "done", "stored a paid state for the declined result"},
		"a hook that receives a pending result": {func(s *spec, _ *Adapter) {
			s.IsFinal, s.PollResult, s.Done = nil, nil, newHookWithPaidState("pending")
		}, "done", "stored a paid state for the pending result"},
		"a hook that ignores a canceled result": {setDone(newHookWithPaidState("returned")), "done", "stored a paid state for the canceled result"},
		"a hook that returns the failure":       {setDone(func(_ context.Context, _ *sql.Tx, _ Command, _ Payout, failure error) error { return failure }), "done", "retry it forever"},
		"a hook that ignores its statement's error": {setDone(func(ctx context.Context, tx *sql.Tx, cmd Command, p Payout, failure error) error {
			_ = storeStatus(ctx, tx, cmd, p, failure)
			return nil
		}), "done", "its statements failed"},
		"a hook that sends an unkeyed write": {func(s *spec, a *Adapter) {
			s.Done = func(ctx context.Context, _ *sql.Tx, cmd Command, _ Payout, _ error) error {
				_, err := a.Pay(ctx, cmd)
				return err
			}
		}, "done", "applied its write again"},
	} {
		t.Run(name, func(t *testing.T) { assertDrillFails(t, newPolledOperation(c.modify), c.subtest, c.expected) })
	}
}
