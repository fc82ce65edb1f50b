package guardtest_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
)

type findFunc = func(context.Context, *orderPort, Order) (*bankapi.Payout, error)

// newPayoutUnlessFound returns a payout that is sent only if find succeeds and finds none.
func newPayoutUnlessFound(find findFunc) orderFunc {
	return func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		if found, err := find(ctx, p, o); err != nil {
			return Payment{}, err
		} else if found != nil {
			return mapPayout(found)
		}
		return p.createPayout(ctx, o, mapPayout)
	}
}

func findByReference(payouts []bankapi.Payout, o Order) *bankapi.Payout {
	if i := slices.IndexFunc(payouts, func(payout bankapi.Payout) bool { return hasReference(payout, o) }); i >= 0 {
		return &payouts[i]
	}
	return nil
}

func findInAllPages(ctx context.Context, p *orderPort, o Order) (*bankapi.Payout, error) {
	return outguard.Read(ctx, p.api, func(ctx outguard.ReadContext) (*bankapi.Payout, error) {
		for params := (bankapi.ListPayoutsParams{}); ; {
			page, err := p.api.ListPayouts(ctx, params)
			if err != nil {
				return nil, err
			}
			if found := findByReference(page.Data, o); found != nil || page.NextCursor == nil {
				return found, nil
			}
			params.Cursor = page.NextCursor
		}
	})
}

func findTopUp(ctx context.Context, p *orderPort, o Order) (*bankapi.Payout, error) {
	topUps, err := outguard.Read(ctx, p.api, p.api.ListTopUps)
	return findByReference(topUps, o), err
}

func TestStoredDoubtPasses(t *testing.T) {
	assertEachPasses(t, map[string]orderFunc{"a payout that is never sent again": func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		if stored, found := p.cache.Load(o.Key); found {
			return Payment{}, stored.(error)
		}
		payment, err := p.createPayout(ctx, o, mapPayout)
		if err != nil && fault.OutcomeOf(err) == fault.Unknown {
			p.cache.Store(o.Key, err)
		}
		return payment, err
	}})
}

func TestLookupOfAllPagesPasses(t *testing.T) {
	assertEachPasses(t, map[string]orderFunc{
		"before the write": newPayoutUnlessFound(findInAllPages),
		"with a failure as an unknown outcome": newPayoutUnlessFound(func(ctx context.Context, p *orderPort, o Order) (*bankapi.Payout, error) {
			found, err := findInAllPages(ctx, p, o)
			return found, fault.InDoubt(err)
		}),
	})
}

func TestLookupsOfOtherResources(t *testing.T) {
	const otherCollection = "listTopUps found a resource of another collection"
	byPrefix := lookupPolicy{isMatch: func(payout bankapi.Payout, o Order) bool { return strings.HasPrefix(payout.Reference, o.Key) }, mapper: mapPayout}
	assertEachFails(t, []brokenOrderCase{
		{"another collection before the write", newPayoutUnlessFound(findTopUp), otherCollection},
		{"another collection after the write", func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			payment, err := p.createPayout(ctx, o, mapPayout)
			if err != nil && fault.OutcomeOf(err) == fault.Unknown {
				if found, _ := findTopUp(ctx, p, o); found != nil && found.Status.Known() {
					return mapPayout(found)
				}
			}
			return payment, err
		}, otherCollection},
		{"a match by prefix after the write", byPrefix.sendPayout, "only the write of another command is in the ledger"},
		{"a truncated reference", func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			o.Key = o.Key[:min(len(o.Key), 35)]
			return newPayoutUnlessFound(findInAllPages)(ctx, p, o)
		}, "made one write, expected two"},
		{"any created payout before the write", newPayoutUnlessFound(lookupPolicy{isMatch: func(payout bankapi.Payout, _ Order) bool { return strings.Contains(payout.Reference, "-") }}.findPayout), "another key and another amount"},
		{"only a succeeded payout", newPayoutUnlessFound(lookupPolicy{filtersByReference: true, isMatch: func(payout bankapi.Payout, _ Order) bool {
			return payout.Status == bankapi.PayoutStatusSucceeded
		}}.findPayout), `found an earlier write that is still "pending"`},
		{"a filter by the successful state", newPayoutUnlessFound(lookupPolicy{filtersByReference: true, status: new("succeeded"), isMatch: hasReference}.findPayout), "listPayouts filters by status"},
		{"only the first page", newPayoutUnlessFound(lookupPolicy{isMatch: hasReference}.findPayout), "read only the first page of listPayouts"},
		{"a filter with another value", newPayoutUnlessFound(func(ctx context.Context, p *orderPort, o Order) (*bankapi.Payout, error) {
			o.Key = "payout-" + o.Key
			return lookupPolicy{filtersByReference: true, isMatch: hasReference}.findPayout(ctx, p, o)
		}), `searched for reference "payout-order-1"`},
	})
}
