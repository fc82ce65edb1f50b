package resend

import (
	"context"

	"github.com/outguard-dev/outguard/durable"

	"example.com/shop/pay"
)

type chargeFunc func(context.Context, pay.Command) (pay.Payment, error)

func (r *Router) FailOverFunctions(ctx context.Context, cmd pay.Command) (p pay.Payment, err error) {
	for _, charge := range []chargeFunc{r.first.Charge, r.second.Charge} {
		if p, err = charge(ctx, cmd); err == nil { // want `R-RES-RE-X1: .* another provider`
			break
		}
	}
	return p, err
}

type chain struct{ charges []chargeFunc }

func (c *chain) addGateway(g pay.Gateway) { c.charges = append(c.charges, g.Charge) }

func (c *chain) FailOverStoredFunctions(ctx context.Context, cmd pay.Command) (p pay.Payment, err error) {
	for i := range c.charges {
		if p, err = c.charges[i](ctx, cmd); err == nil { // want `another provider`
			break
		}
	}
	return p, err
}

func (r *Router) RunEachStep(ctx context.Context, id string) error {
	for _, step := range []func(context.Context, string) error{r.first.Refund, r.second.Refund} {
		if err := step(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

type queued struct {
	first, second *durable.Operation[pay.Command, pay.Payment]
	notify        *durable.Operation[string, pay.Payment]
	direct        pay.Gateway
}

func (q *queued) FailOverBetweenOperations(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := q.first.Submit(ctx, cmd.Key, cmd)
	if err != nil {
		return q.second.Submit(ctx, cmd.Key, cmd) // want `R-RES-RE-X1: Operation.Submit sends a failed write to another provider`
	}
	return p, nil
}

func (q *queued) BypassQueue(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := q.first.Submit(ctx, cmd.Key, cmd)
	if err != nil {
		return q.direct.Charge(ctx, cmd) // want `another provider`
	}
	return p, nil
}

func (q *queued) SubmitAfterStoredRejection(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := q.first.Submit(ctx, cmd.Key, cmd)
	if pay.IsRejected(err) {
		return q.second.Submit(ctx, cmd.Key, cmd)
	}
	return p, err
}

func (q *queued) SubmitOtherAction(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := q.first.Submit(ctx, cmd.Key, cmd)
	if err != nil {
		return q.notify.Submit(ctx, cmd.Key, cmd.Order)
	}
	return p, nil
}

func (q *queued) SubmitAgain(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := q.first.Submit(ctx, cmd.Key, cmd)
	if err != nil {
		return q.first.Submit(ctx, cmd.Key, cmd)
	}
	return p, nil
}
