package resend

import (
	"context"

	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/pay"
)

func (r *Router) RequeueAfterAnyError(ctx context.Context, queue []string) {
	for len(queue) > 0 {
		id := queue[0]
		queue = queue[1:]
		if r.first.Refund(ctx, id) != nil {
			queue = append(queue, id) // want `R-RES-RE-X1: a work list repeats Gateway.Refund`
		}
	}
}

func (r *Router) RefundInTwoPasses(ctx context.Context, ids []string) {
	var remaining []string
	for _, id := range ids {
		if r.first.Refund(ctx, id) != nil {
			remaining = append(remaining, id) // want `a work list repeats`
		}
	}
	for _, id := range remaining {
		r.first.Refund(ctx, id)
	}
}

func (r *Router) RequeueIfNotApplied(ctx context.Context, queue []string) (unresolved []string) {
	for len(queue) > 0 {
		id := queue[0]
		queue = queue[1:]
		if err := r.first.Refund(ctx, id); err != nil && fault.OutcomeOf(err) == fault.NotApplied {
			queue = append(queue, id)
		} else if err != nil {
			unresolved = append(unresolved, id)
		}
	}
	return unresolved
}

func (r *Router) RecurseAtOneProvider(ctx context.Context, cmd pay.Command, retryCount int) (pay.Payment, error) {
	p, err := r.first.Charge(ctx, cmd)
	if err != nil && retryCount > 0 {
		return r.RecurseAtOneProvider(ctx, cmd, retryCount-1) // want `R-ERR-RETRY-1: a second call retries`
	}
	return p, err
}
