package outcome

import (
	"context"
	"errors"
	"fmt"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/bank"
	"example.com/shop/pay"
)

type resolver struct {
	bank   *bank.Adapter
	queued *durable.Operation[pay.Command, pay.Payment]
	orders pay.Orders
}

func (r *resolver) FailAfterAnySubmitError(ctx context.Context, cmd pay.Command) error {
	if _, err := r.queued.Submit(ctx, cmd.Key, cmd); err != nil {
		return errors.Join(err, r.orders.SetStatus(ctx, cmd.Order, pay.Failed)) // want `the error of Operation.Submit becomes the state Failed`
	}
	return nil
}

func (r *resolver) FailAfterRejectedSubmit(ctx context.Context, cmd pay.Command) error {
	_, err := r.queued.Submit(ctx, cmd.Key, cmd)
	if _, isPending := errors.AsType[*durable.Pending](err); isPending {
		return nil
	}
	if err != nil && fault.OutcomeOf(err) == fault.NotApplied {
		return errors.Join(err, r.orders.SetStatus(ctx, cmd.Order, pay.Failed))
	}
	return err
}

func (r *resolver) ReturnWriteErrorAfterFailedLookup(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := r.bank.Charge(ctx, cmd)
	if err == nil {
		return p, nil
	}
	p, lookupErr := r.bank.Get(ctx, cmd.Order)
	if lookupErr != nil {
		return p, fmt.Errorf("order %s: %w", cmd.Order, err)
	}
	return p, nil
}

func (r *resolver) FailAfterFailedLookup(ctx context.Context, cmd pay.Command) error {
	_, err := r.bank.Charge(ctx, cmd)
	if err == nil {
		return nil
	}
	if _, lookupErr := r.bank.Get(ctx, cmd.Order); lookupErr != nil {
		return errors.Join(err, r.orders.SetStatus(ctx, cmd.Order, pay.Failed)) // want `the error of Adapter.Charge becomes the state Failed`
	}
	return nil
}
