package guardtest_test

import (
	"context"
	"errors"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
)

// newPollBuilder returns an adapter that reads a pending payout once, and calls handleError if that fails.
// Its payouts succeed immediately, so a call with no fault sends no read.
func newPollBuilder(mapper payoutMapper, handleError func(pending Payment, err error) (Payment, error)) func(*guardtest.Provider) (*orderPort, error) {
	build := newOrderBuilder(func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		created, err := p.createPayout(ctx, o, mapPayout)
		if err != nil || created.Status != "pending" {
			return created, err
		}
		polled, err := outguard.Read(ctx, p.api, func(ctx outguard.ReadContext) (Payment, error) {
			payout, err := p.api.GetPayout(ctx, created.ID)
			if err != nil {
				return Payment{}, err
			}
			return mapper(payout)
		})
		if err != nil {
			return handleError(created, err)
		}
		return polled, nil
	})
	return func(p *guardtest.Provider) (*orderPort, error) {
		p.Reply("createPayout", bankapi.Payout{ID: "po_1", Status: bankapi.PayoutStatusSucceeded})
		return build(p)
	}
}

func TestPollAfterPendingState(t *testing.T) {
	returnPending := func(pending Payment, _ error) (Payment, error) { return pending, nil }
	returnError := func(_ Payment, err error) (Payment, error) { return Payment{}, err }
	returnPaid := func(Payment, error) (Payment, error) { return Payment{Status: "paid"}, nil }
	ignoreStatus := func(*bankapi.Payout) (Payment, error) { return Payment{Status: "paid"}, nil }
	guardtest.Drill(t, newPollBuilder(mapPayout, returnPending), orderCalls)
	for message, build := range map[string]func(*guardtest.Provider) (*orderPort, error){
		"the error reports that nothing was applied":      newPollBuilder(mapPayout, returnError),
		`the last state that the call read was "pending"`: newPollBuilder(mapPayout, returnPaid),
		"the response to getPayout had status":            newPollBuilder(ignoreStatus, returnPending),
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			assertFailure(t, guardtest.CollectFailures(t, build, orderCalls), message)
		})
	}
}

// newChargeWithHandler returns a keyed write that calls handle if its error satisfies match.
func newChargeWithHandler(match func(error) bool, handle orderFunc) orderFunc {
	return func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		payment, err := p.createCharge(ctx, o.Key, newCharge(o))
		if err != nil && match(err) {
			return handle(ctx, p, o)
		}
		return payment, err
	}
}

// newPayoutWithCharge returns a payout that is replaced by a charge if its error satisfies match.
func newPayoutWithCharge(match func(error) bool) orderFunc {
	return func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		payment, err := p.createPayout(ctx, o, mapPayout)
		if err != nil && match(err) {
			return p.createCharge(ctx, o.Key, newCharge(o))
		}
		return payment, err
	}
}

func returnDeclined(context.Context, *orderPort, Order) (Payment, error) {
	return Payment{Status: "declined"}, nil
}

func isRejection(err error) bool  { return fault.KindOf(err).IsRejection() }
func isNotApplied(err error) bool { return fault.OutcomeOf(err) == fault.NotApplied }

func TestCorrectErrorHandlingPasses(t *testing.T) {
	assertEachPasses(t, map[string]orderFunc{
		"a rejection as a declined result": newChargeWithHandler(isRejection, returnDeclined),
		"an optional read after a success": func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			payment, err := p.createCharge(ctx, o.Key, newCharge(o))
			if err == nil {
				payment.Status = "succeeded" // differs from the response's text, so that the drill classifies it
				_, _ = (&Adapter{p.api}).Find(ctx, payment.ID)
			}
			return payment, err
		},
		"a check of the response's amount": func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			return outguard.Keyed(ctx, p.api, o.Key, func(ctx outguard.KeyedContext) (Payment, error) {
				charge, err := p.api.CreateCharge(ctx, newCharge(o))
				if err == nil && charge.Amount != o.Amount.Minor {
					err = fault.InDoubt(errors.New("the response has another amount"))
				}
				return mapPayment(charge, err)
			})
		},
		"a payout whose fee is still pending": func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			return outguard.Once(ctx, p.api, func(ctx outguard.OnceContext) (Payment, error) {
				payment, err := p.createPayout(ctx, o, mapPayout)
				if err != nil || payment.Status == "declined" {
					return payment, err
				}
				fee, err := p.createPayout(ctx, Order{Key: o.Key + "-fee", Amount: Money{Minor: 25}}, mapPayout)
				if fee.Status == "declined" {
					err = fault.New(fault.Integration, "the fee was declined")
				}
				return payment, err
			})
		},
		"another write after NotApplied": newPayoutWithCharge(isNotApplied),
		"the same key after an unknown outcome": newChargeWithHandler(
			func(err error) bool { return fault.OutcomeOf(err) == fault.Unknown }, newSendWithKey(func(_ *orderPort, o Order) string { return o.Key })),
	})
}

func TestBrokenErrorHandling(t *testing.T) {
	assertEachFails(t, []brokenOrderCase{
		{"an outage as a declined result", newChargeWithHandler(isNotApplied, returnDeclined), "createCharge is not in the ledger"},
		{"400 as a declined result while in doubt", newChargeWithHandler(func(err error) bool { return hasStatus(err, 400) }, returnDeclined), "response_lost"},
		{"402 as a decline while in doubt", newChargeWithHandler(func(err error) bool { return hasStatus(err, 402) },
			func(context.Context, *orderPort, Order) (Payment, error) { return Payment{}, errDeclined }), "then_createCharge/status_402"},
		{"an empty lookup as a declined result", func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			lookup := lookupPolicy{filtersByReference: true, isMatch: matchAny}
			payment, err := p.createPayout(ctx, o, mapPayout)
			if hasStatus(err, 504) {
				o.Key = "payout-" + o.Key // not the reference that was sent
				if found, lookupErr := lookup.findPayout(ctx, p, o); found == nil && lookupErr == nil {
					return returnDeclined(ctx, p, o)
				}
			}
			return payment, err
		}, `the result reports "declined"`},
		{"a match by amount before the write", func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			lookup := lookupPolicy{isMatch: func(payout bankapi.Payout, o Order) bool { return payout.Amount == o.Amount.Minor }}
			if found, _ := lookup.findPayout(ctx, p, o); found != nil {
				return mapPayout(found)
			}
			return p.createPayout(ctx, o, mapPayout)
		}, "another command with the same amount"},
		{"an ignored status before the write", func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			if found, _ := (lookupPolicy{filtersByReference: true, isMatch: matchAny}).findPayout(ctx, p, o); found != nil {
				return Payment{Status: "paid"}, nil
			}
			return p.createPayout(ctx, o, mapPayout)
		}, `found an earlier write with status "failed"`},
		{"another write after a timeout", newPayoutWithCharge(func(err error) bool { return errors.Is(err, fault.ErrTimeout) }), ""},
		{"another key after 409", newChargeWithHandler(func(err error) bool { return hasStatus(err, 409) },
			newSendWithKey(func(_ *orderPort, o Order) string { return o.Key + "-2" })), "createCharge was applied 2 times"},
		{"another write after 504", newPayoutWithCharge(func(err error) bool { return hasStatus(err, 504) }), "no response to createPayout could be read"},
		{"another write that a repeated command duplicates", newChargeWithHandler(isNotApplied, newPayoutWithMapper(mapPayout)), "createCharge is not in the ledger"},
	})
}
