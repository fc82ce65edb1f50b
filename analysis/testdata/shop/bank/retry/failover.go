package retry

import (
	"context"
	"errors"

	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/bank"
	"example.com/shop/pay"
)

func FailOverCharge(ctx context.Context, cmd pay.Command, first, second pay.Gateway, adapter *bank.Adapter) (pay.Payment, error) {
	p, err := first.Charge(ctx, cmd)
	if fault.KindOf(err) == fault.Integration {
		return second.Charge(ctx, cmd) // want `R-RES-RE-X1: Gateway.Charge sends a failed write to another provider`
	}
	return p, err
}

func RefundWithEachProvider(ctx context.Context, id string, all []pay.Gateway) {
	for _, g := range all {
		if g.Refund(ctx, id) == nil { // want `R-RES-RE-X1: .* another provider`
			break
		}
	}
}

func FailOverIfNotApplied(ctx context.Context, id string, all []pay.Gateway) error {
	for _, g := range all {
		if err := g.Refund(ctx, id); err == nil || fault.OutcomeOf(err) != fault.NotApplied {
			return err
		}
	}
	return pay.ErrDeclined
}

func ReadFromEachProvider(ctx context.Context, id string, all []pay.Gateway) {
	for _, g := range all {
		if _, err := g.Get(ctx, id); err == nil {
			break
		}
	}
}

func PollUntilFound(ctx context.Context, g pay.Gateway, id string) (pay.Payment, error) {
	for {
		if p, err := g.Get(ctx, id); !errors.Is(err, pay.ErrNotFound) {
			return p, err
		}
	}
}
