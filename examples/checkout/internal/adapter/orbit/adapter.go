// Package orbit implements the payment port for Orbit, a provider that uses standard
// HTTP status codes and takes its idempotency key in a header.
package orbit

//go:generate go tool outguard generate

import (
	"context"

	"github.com/outguard-dev/outguard"

	"example.com/checkout/internal/adapter/lastknown"
	"example.com/checkout/internal/adapter/orbit/internal/orbitapi"
	"example.com/checkout/internal/core/payment"
)

// Adapter is the [payment.Gateway] to Orbit.
type Adapter struct {
	api   *orbitapi.Client
	cache lastknown.Payments
}

// New returns the adapter, with the policies of the system "orbit" in cfg.
func New(cfg outguard.Config, token string) (*Adapter, error) {
	api, err := orbitapi.New(cfg, orbitapi.Credentials{Token: token})
	if err != nil {
		return nil, err
	}
	return &Adapter{api: api}, nil
}

// System returns the bank's System, for the status page and the readiness check.
func (a *Adapter) System() *outguard.System { return a.api.System() }

// Register is retried under the command's key. It has no fallback to another bank, because
// Orbit may have a charge from an earlier call; queued.NewFailover fails over safely.
func (a *Adapter) Register(ctx context.Context, cmd payment.RegisterCommand) (payment.Payment, error) {
	req, err := toNewCharge(cmd) // outside the verb: every attempt sends the same bytes
	if err != nil {
		return payment.Payment{}, err
	}
	return outguard.Keyed(ctx, a.api, cmd.Key, func(ctx outguard.KeyedContext) (payment.Payment, error) {
		charge, err := a.api.CreateCharge(ctx, req)
		if err != nil {
			return payment.Payment{}, toError(err)
		}
		return toPayment(charge)
	})
}

// GetStatus falls back to the last status that it read.
func (a *Adapter) GetStatus(ctx context.Context, id payment.ID) (payment.Payment, error) {
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (payment.Payment, error) {
		charge, err := a.api.GetCharge(ctx, string(id))
		if err != nil {
			return payment.Payment{}, toError(err)
		}
		p, err := toPayment(charge)
		if err == nil {
			a.cache.StorePayment(p)
		}
		return p, err
	}, a.cache.NewFallback(id))
}

// Refund is sent once: Orbit cannot distinguish a retry from a second refund.
func (a *Adapter) Refund(ctx context.Context, cmd payment.RefundCommand) error {
	amount, err := toBankMoney(cmd.Amount)
	if err != nil {
		return err
	}
	defer a.cache.EvictPayment(cmd.PaymentID)
	_, err = outguard.Once(ctx, a.api, func(ctx outguard.OnceContext) (struct{}, error) {
		return struct{}{}, toError(a.api.CreateRefund(ctx, string(cmd.PaymentID), amount))
	})
	return err
}
