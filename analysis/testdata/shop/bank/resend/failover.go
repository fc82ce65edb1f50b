package resend

import (
	"context"
	"errors"
	"log/slog"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/bank"
	"example.com/shop/pay"
)

type wallet struct{ *bank.Adapter }

func (w wallet) Pay(ctx context.Context, key string, amount int64) (pay.Payment, error) {
	return w.Charge(ctx, pay.Command{Key: key, Amount: amount})
}

type Router struct {
	first, second pay.Gateway
	wallet        wallet
	store         pay.Store
}

func (r *Router) FailOverIfNotApplied(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := r.first.Charge(ctx, cmd)
	if err != nil && fault.OutcomeOf(err) == fault.NotApplied {
		return r.second.Charge(ctx, cmd) // want `R-RES-RE-X1: Gateway.Charge fails over a keyed write that is not under outguard.Fresh, .* use durable.Spec.Routes`
	}
	return p, err
}

func (r *Router) FailOverToOtherMethod(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := r.first.Charge(ctx, cmd)
	if err == nil || fault.OutcomeOf(err) != fault.NotApplied {
		return p, err
	}
	return r.wallet.Pay(ctx, cmd.Key+"-wallet", cmd.Amount) // want `not under outguard.Fresh`
}

func chargeWith(ctx context.Context, g pay.Gateway, cmd pay.Command) (pay.Payment, error) {
	return g.Charge(ctx, cmd)
}

func (r *Router) FailOverThroughHelper(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := chargeWith(ctx, r.first, cmd)
	if pay.IsRejected(err) {
		return chargeWith(ctx, r.second, cmd) // want `not under outguard.Fresh`
	}
	return p, err
}

func ChargeEachProvider(ctx context.Context, all []pay.Gateway, cmd pay.Command) (p pay.Payment, err error) {
	for _, g := range all {
		if p, err = g.Charge(ctx, cmd); err == nil || fault.OutcomeOf(err) != fault.NotApplied { // want `not under outguard.Fresh`
			break
		}
	}
	return p, err
}

func (r *Router) FailOverInFallback(ctx context.Context, sys *outguard.System, cmd pay.Command, send func(outguard.KeyedContext) (pay.Payment, error)) (pay.Payment, error) {
	return outguard.Keyed(ctx, sys, cmd.Key, send, outguard.Fallback(func(ctx context.Context, _ error) (pay.Payment, error) {
		return r.second.Charge(ctx, cmd) // want `not under outguard.Fresh`
	}))
}

func (r *Router) FailOverUnknownOutcome(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := r.first.Charge(outguard.Fresh(ctx), cmd)
	if pay.IsTransient(err) {
		return r.second.Charge(ctx, cmd) // want `although the first may have applied it`
	}
	return p, err
}

func (r *Router) FailOverFreshKey(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	return r.chargeEither(outguard.Fresh(ctx), cmd)
}

func (r *Router) chargeEither(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := r.first.Charge(ctx, cmd)
	if err != nil && fault.OutcomeOf(err) == fault.NotApplied {
		return r.second.Charge(ctx, cmd)
	}
	return p, err
}

func (r *Router) CompensateOrLookUp(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := r.first.Charge(ctx, cmd)
	if pay.IsRejected(err) {
		return p, r.second.Refund(ctx, cmd.Order)
	}
	if err != nil {
		if found, err := r.wallet.Get(ctx, cmd.Order); err == nil {
			return found, nil
		}
	}
	return p, err
}

func (r *Router) RouteByAmount(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	if cmd.Amount > 100 {
		return r.first.Charge(ctx, cmd)
	}
	return r.second.Charge(ctx, cmd)
}

func (r *Router) RouteByBreaker(ctx context.Context, sys *outguard.System, cmd pay.Command) (pay.Payment, error) {
	if sys.GetBreakerState() == outguard.BreakerOpen {
		return r.second.Charge(ctx, cmd)
	}
	return r.first.Charge(ctx, cmd) // want `not under outguard.Fresh`
}

func (r *Router) SelectByBreaker(ctx context.Context, sys *outguard.System, cmd pay.Command) (pay.Payment, error) {
	g := r.first
	if sys.GetBreakerState() == outguard.BreakerOpen {
		g = r.second
	}
	if _, err := g.Get(ctx, cmd.Order); err != nil {
		return pay.Payment{}, err
	}
	return g.Charge(ctx, cmd) // want `not under outguard.Fresh`
}

func FailOverBetweenVerbs(ctx context.Context, first, second *outguard.System, key string, send func(outguard.KeyedContext) (string, error)) (string, error) {
	id, err := outguard.Keyed(outguard.WithTenant(ctx, "shop"), first, key, send)
	if errors.Is(err, fault.ErrBreakerOpen) {
		return outguard.Keyed(ctx, second, key, send) // want `another provider`
	}
	return id, err
}

func (r *Router) FailOverWithNewKey(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := r.first.Charge(ctx, cmd)
	if err == nil {
		return p, nil
	}
	slog.Warn("failing over", "err", err)
	cmd.Key += "-second"
	return r.second.Charge(ctx, cmd) // want `another provider`
}
