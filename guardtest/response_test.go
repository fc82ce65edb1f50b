package guardtest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
)

// newSendWithStatus returns a keyed write whose function handles one status with handle.
func newSendWithStatus(status int, handle func(error) (Payment, error)) orderFunc {
	return func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		return outguard.Keyed(ctx, p.api, o.Key, func(ctx outguard.KeyedContext) (Payment, error) {
			charge, err := p.api.CreateCharge(ctx, newCharge(o))
			if hasStatus(err, status) {
				return handle(err)
			}
			return mapPayment(charge, err)
		})
	}
}

type payoutMapper = func(*bankapi.Payout) (Payment, error)

func mapPayout(payout *bankapi.Payout) (Payment, error) {
	switch payout.Status {
	case bankapi.PayoutStatusSucceeded:
		return Payment{payout.ID, "paid", payout.Amount}, nil
	case bankapi.PayoutStatusPending:
		return Payment{payout.ID, "pending", payout.Amount}, nil
	case bankapi.PayoutStatusFailed, bankapi.PayoutStatusCanceled, bankapi.PayoutStatusReturned:
		return Payment{payout.ID, "declined", payout.Amount}, nil
	}
	return Payment{}, fault.Wrap(fault.Integration, errors.New("unlisted status"))
}

func (p *orderPort) createPayout(ctx context.Context, o Order, mapper payoutMapper) (Payment, error) {
	return outguard.Once(ctx, p.api, func(ctx outguard.OnceContext) (Payment, error) {
		payout, err := p.api.CreatePayout(ctx, bankapi.CreatePayoutRequest{Reference: o.Key, Amount: o.Amount.Minor})
		if err != nil {
			return Payment{}, err
		}
		return mapper(payout)
	})
}

func newPayoutWithMapper(mapper payoutMapper) orderFunc {
	return func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		return p.createPayout(ctx, o, mapper)
	}
}

// newPayoutWithState returns a payout that handles the status from as if it were to. An empty from matches unlisted statuses.
func newPayoutWithState(from, to bankapi.PayoutStatus) orderFunc {
	return newPayoutWithMapper(func(payout *bankapi.Payout) (Payment, error) {
		if payout.Status == from || from == "" && !payout.Status.Known() {
			payout.Status = to
		}
		return mapPayout(payout)
	})
}

func newPayoutWithResend(status int) orderFunc {
	return func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		payment, err := p.createPayout(ctx, o, mapPayout)
		if hasStatus(err, status) {
			return p.createPayout(ctx, o, mapPayout)
		}
		return payment, err
	}
}

func TestBrokenStatusHandling(t *testing.T) {
	succeed := func(error) (Payment, error) { return Payment{Status: "paid"}, nil }
	decline := func(error) (Payment, error) { return Payment{}, fault.Refused(errDeclined) }
	assertEachFails(t, []brokenOrderCase{
		{"402 as a success", newSendWithStatus(402, succeed), "status_402"},
		{"409 as a success", newSendWithStatus(409, succeed), "status 409"},
		{"409 as a decline", newSendWithStatus(409, decline), "status_409_after_the_write"},
		{"503 as a decline", newSendWithStatus(503, decline), "Send/createCharge/"},
		{"504 as a decline", newSendWithStatus(504, decline), "status_504_after_the_write"},
		{"a resend after 408", newPayoutWithResend(408), "createPayout was applied 2 times"},
		{"a resend after 499", newPayoutWithResend(499), "createPayout was applied 2 times"},
		{"a resend after 402", newPayoutWithResend(402), "sent again after the provider rejected it"},
		{"a hedged write", func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			hedge := time.AfterFunc(50*time.Millisecond, func() { _, _ = p.createPayout(ctx, o, mapPayout) })
			defer hedge.Stop()
			return p.createPayout(ctx, o, mapPayout)
		}, ""}, // on a busy machine, the second request is sent in an earlier scenario
		{"a declared status as a success", func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			payment, err := p.createPayout(ctx, o, mapPayout)
			if hasStatus(err, 451) {
				err = nil
			}
			return payment, err
		}, "status_451"},
		{"a decline joined to an unknown outcome", func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			payment, err := p.createCharge(ctx, o.Key, newCharge(o))
			if err != nil {
				err = fmt.Errorf("%w: %w", errDeclined, err)
			}
			return payment, err
		}, "errors.Is finds a rejection"},
	})
}

func TestBrokenStateHandling(t *testing.T) {
	const succeeded, failed = bankapi.PayoutStatusSucceeded, bankapi.PayoutStatusFailed
	assertEachFails(t, []brokenOrderCase{
		{"a failure as paid", newPayoutWithState(failed, succeeded), `status "failed", but the result reports "paid"`},
		{"returned as paid", newPayoutWithState(bankapi.PayoutStatusReturned, succeeded), `status "returned", but the result reports "paid"`},
		{"pending as paid", newPayoutWithState(bankapi.PayoutStatusPending, succeeded), `status "pending", but the result reports "paid"`},
		{"an unlisted status as paid", newPayoutWithState("", succeeded), "which the document does not list"},
		{"an unlisted status as declined", newPayoutWithState("", failed), `the result reports "declined"`},
		{"an ignored status", newPayoutWithMapper(func(payout *bankapi.Payout) (Payment, error) {
			return Payment{ID: payout.ID + time.Now().String()}, nil
		}), `the same result as for "succeeded"`},
		{"an optional property read without a check", newPayoutWithMapper(func(payout *bankapi.Payout) (Payment, error) {
			payout.Amount -= *payout.Fee
			return mapPayout(payout)
		}), "fault minimal-body"},
	})
}

func TestUnlistedDeclineAsSuccessIsReported(t *testing.T) {
	build := func(p *guardtest.Provider) (fixture, error) {
		p.HandleDecline("createRefund", newStateHandler(bankapi.ChargeStateDeclined))
		return newFixture(p)
	}
	refund := func(ctx context.Context, f fixture) (any, error) {
		return outguard.Once(ctx, f.adapter.api, func(ctx outguard.OnceContext) (any, error) {
			charge, err := f.adapter.api.CreateRefund(ctx, "ch_1")
			if err == nil && charge.State == bankapi.ChargeStateDeclined {
				err = fault.Refused(errDeclined)
			}
			return nil, err
		})
	}
	assertFailure(t, guardtest.CollectFailures(t, build, guardtest.Calls[fixture]{"Refund": refund}), "declined with a code that the document does not list")
}

func TestAcceptedAsPaidIsReported(t *testing.T) {
	topUp := func(ctx context.Context, f fixture) (any, error) {
		return outguard.Once(ctx, f.adapter.api, func(ctx outguard.OnceContext) (Payment, error) {
			payout, err := f.adapter.api.CreateTopUp(ctx)
			if err != nil {
				return Payment{}, err
			}
			if payout == nil {
				return Payment{Status: "paid"}, nil
			}
			return mapPayout(payout)
		})
	}
	assertFailure(t, guardtest.CollectFailures(t, newFixture, guardtest.Calls[fixture]{"TopUp": topUp}), "(status 202) has no state")
}

// lookupPolicy is how a payout with an unknown outcome is resolved from the list of payouts.
type lookupPolicy struct {
	filtersByReference bool
	status             *string // the filter by state, if any
	isMatch            func(bankapi.Payout, Order) bool
	mapper             payoutMapper
	resendsIfAbsent    bool
}

func hasReference(payout bankapi.Payout, o Order) bool { return payout.Reference == o.Key }

func matchAny(bankapi.Payout, Order) bool { return true }

func (l lookupPolicy) findPayout(ctx context.Context, p *orderPort, o Order) (found *bankapi.Payout, err error) {
	params := bankapi.ListPayoutsParams{Status: l.status}
	if l.filtersByReference {
		params.Reference = &o.Key
	}
	return outguard.Read(ctx, p.api, func(ctx outguard.ReadContext) (*bankapi.Payout, error) {
		page, err := p.api.ListPayouts(ctx, params)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(page.Data, func(payout bankapi.Payout) bool { return l.isMatch(payout, o) }); i >= 0 {
			return &page.Data[i], nil
		}
		return nil, nil
	})
}

func (l lookupPolicy) sendPayout(ctx context.Context, p *orderPort, o Order) (Payment, error) {
	payment, err := p.createPayout(ctx, o, mapPayout)
	if err == nil || fault.OutcomeOf(err) != fault.Unknown {
		return payment, err
	}
	switch found, lookupErr := l.findPayout(ctx, p, o); {
	case found != nil:
		if payment, mapErr := l.mapper(found); mapErr == nil {
			return payment, nil
		}
	case lookupErr == nil && l.resendsIfAbsent:
		return p.createPayout(ctx, o, mapPayout)
	}
	return Payment{}, err
}

func TestBrokenLookups(t *testing.T) {
	hasAmount := func(payout bankapi.Payout, o Order) bool { return payout.Amount == o.Amount.Minor }
	ignoreStatus := func(payout *bankapi.Payout) (Payment, error) { return Payment{ID: payout.ID}, nil }
	assertEachFails(t, []brokenOrderCase{
		{"the first item", lookupPolicy{isMatch: matchAny, mapper: mapPayout}.sendPayout, "succeeded based on the response to listPayouts"},
		{"a match by amount", lookupPolicy{isMatch: hasAmount, mapper: mapPayout}.sendPayout, "only the write of another command is in the ledger"},
		{"an ignored status", lookupPolicy{isMatch: hasReference, mapper: ignoreStatus}.sendPayout, `the response to listPayouts had status "failed"`},
		{"a resend if nothing is found", lookupPolicy{isMatch: hasReference, mapper: mapPayout, resendsIfAbsent: true}.sendPayout, "fault still-running"},
	})
}

func TestLookupsAndPollsNeedNoHandler(t *testing.T) {
	byFilter := lookupPolicy{filtersByReference: true, isMatch: matchAny, mapper: mapPayout}
	assertEachPasses(t, map[string]orderFunc{
		"a search of the list":      lookupPolicy{isMatch: hasReference, mapper: mapPayout}.sendPayout,
		"a filtered list":           byFilter.sendPayout,
		"a lookup before the write": newPayoutUnlessFound(byFilter.findPayout),
		"a poll": func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			return outguard.Once(ctx, p.api, func(ctx outguard.OnceContext) (Payment, error) {
				payout, err := p.api.CreatePayout(ctx, bankapi.CreatePayoutRequest{Reference: o.Key, Amount: o.Amount.Minor})
				for err == nil && payout.Status == bankapi.PayoutStatusPending {
					payout, err = p.api.GetPayout(ctx, payout.ID)
				}
				if err != nil {
					return Payment{}, err
				}
				return mapPayout(payout)
			})
		},
	})
}
