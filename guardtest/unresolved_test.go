package guardtest_test

import (
	"context"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
)

// newLimitedPollBuilder returns an adapter that reads a pending payout up to three times, and then calls handleLimit.
func newLimitedPollBuilder(handleLimit orderFunc) func(*guardtest.Provider) (*orderPort, error) {
	build := newOrderBuilder(func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		created, err := p.createPayout(ctx, o, mapPayout)
		if err != nil || created.Status != "pending" {
			return created, err
		}
		for range 3 {
			polled, err := outguard.Read(ctx, p.api, func(ctx outguard.ReadContext) (Payment, error) {
				payout, err := p.api.GetPayout(ctx, created.ID)
				if err != nil {
					return Payment{}, err
				}
				return mapPayout(payout)
			})
			if err != nil {
				return created, nil //nolint:nilerr // the write was applied, and is still pending
			}
			if polled.Status != "pending" {
				return polled, nil
			}
		}
		return handleLimit(ctx, p, o)
	})
	return func(p *guardtest.Provider) (*orderPort, error) {
		p.Reply("createPayout", bankapi.Payout{ID: "po_1", Status: bankapi.PayoutStatusSucceeded})
		return build(p)
	}
}

func newFixedResult(payment Payment, err error) orderFunc {
	return func(context.Context, *orderPort, Order) (Payment, error) { return payment, err }
}

func TestPollLimit(t *testing.T) {
	guardtest.Drill(t, newLimitedPollBuilder(newFixedResult(Payment{Status: "pending"}, nil)), orderCalls)
	for message, handleLimit := range map[string]orderFunc{
		`"pending", but the result reports "declined"`:              returnDeclined,
		`"pending", but the result reports "paid"`:                  newFixedResult(Payment{Status: "paid"}, nil),
		`"pending", but the error reports that nothing was applied`: newFixedResult(Payment{}, errDeclined),
	} {
		t.Run(message, func(t *testing.T) {
			assertFailure(t, guardtest.CollectFailures(t, newLimitedPollBuilder(handleLimit), orderCalls), message)
		})
	}
}

// newPayoutAfterLookup returns a payout that is sent unless a lookup finds it, or fails with an error that satisfies isFatal.
func newPayoutAfterLookup(isFatal func(error) bool) orderFunc {
	return func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		found, err := lookupPolicy{filtersByReference: true, isMatch: hasReference}.findPayout(ctx, p, o)
		if err != nil && isFatal(err) {
			return Payment{}, err
		}
		if found != nil {
			return mapPayout(found)
		}
		return p.createPayout(ctx, o, mapPayout)
	}
}

func TestFailedLookupBeforeWrite(t *testing.T) {
	assertEachPasses(t, map[string]orderFunc{"every error is returned": newPayoutAfterLookup(func(error) bool { return true })})
	const message = "createPayout was applied again, because the call sent it after listPayouts failed"
	assertEachFails(t, []brokenOrderCase{
		{"every error is ignored", newPayoutAfterLookup(func(error) bool { return false }), message},
		{"a rejection is ignored", newPayoutAfterLookup(func(err error) bool { return !isRejection(err) }), message},
	})
}
