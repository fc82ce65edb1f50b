// Package sber implements the payment port for a Sber-style acquirer. Every response
// has status 200, so the adapter must classify each response by its body.
package sber

//go:generate go tool outguard generate

import (
	"context"
	"errors"
	"fmt"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/fault"

	"example.com/checkout/internal/adapter/lastknown"
	"example.com/checkout/internal/adapter/sber/internal/sberapi"
	"example.com/checkout/internal/core/payment"
)

// Login is the merchant's credentials, which are sent in the body of each request.
type Login struct{ User, Password string }

// Adapter is the [payment.Gateway] to the bank.
type Adapter struct {
	api   *sberapi.Client
	login Login
	cache lastknown.Payments
}

// New returns the adapter, with the policies of the system "sber" in cfg.
func New(cfg outguard.Config, login Login) (*Adapter, error) {
	api, err := sberapi.New(cfg, sberapi.Credentials{})
	if err != nil {
		return nil, err
	}
	return &Adapter{api: api, login: login}, nil
}

// System returns the bank's System, for the status page and the readiness check.
func (a *Adapter) System() *outguard.System { return a.api.System() }

// Register sends the command's key as the order number, which the bank accepts
// only once. That makes the charge safe to retry.
func (a *Adapter) Register(ctx context.Context, cmd payment.RegisterCommand) (payment.Payment, error) {
	req, err := toRegisterRequest(a.login, cmd) // outside the verb: every attempt sends the same bytes
	if err != nil {
		return payment.Payment{}, err
	}
	p, err := outguard.Keyed(ctx, a.api, cmd.Key, func(ctx outguard.KeyedContext) (payment.Payment, error) {
		resp, err := a.api.Register(ctx, req)
		if err != nil {
			return payment.Payment{}, err
		}
		switch err := classifyWriteCode(resp.ErrorCode); {
		case errors.Is(err, errBadOrderNumber):
			return a.resolveDuplicate(ctx, cmd)
		case err != nil:
			return payment.Payment{}, err
		}
		return toPayment(resp.Order)
	})
	// Only a successful result resolves an unknown outcome, so resolveDuplicate returns a decline as a payment.
	if err == nil && p.Status == payment.Declined {
		return payment.Payment{}, fault.Refused(payment.ErrDeclined)
	}
	return p, err
}

// resolveDuplicate looks up the order with the command's key. The bank responds to a
// repeated key with an error that does not include the first request's result.
func (a *Adapter) resolveDuplicate(ctx outguard.ReadContext, cmd payment.RegisterCommand) (payment.Payment, error) {
	p, err := a.findPayment(ctx, newStatusRequestByNumber(a.login, cmd.Key))
	if err != nil {
		// Even "no such order" proves nothing: the first request may still be in flight.
		return payment.Payment{}, fault.InDoubt(fmt.Errorf("sber: look up a rejected order number: %w", err))
	}
	if p.OrderID != cmd.OrderID || p.Amount != cmd.Amount {
		return payment.Payment{}, fault.Refused(payment.ErrKeyReused)
	}
	return p, nil
}

// LookUp resolves a stored charge that is in doubt. The bank does not document how long
// it keeps an order number, so the queue does not resend the charge.
func (a *Adapter) LookUp(ctx context.Context, cmd payment.RegisterCommand) (payment.Payment, error) {
	p, err := outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (payment.Payment, error) {
		return a.findPayment(ctx, newStatusRequestByNumber(a.login, cmd.Key))
	})
	switch {
	case errors.Is(err, payment.ErrNotFound):
		return p, durable.ErrNotApplied // the queue accepts this only when no request can still be in flight
	case err != nil:
		return p, err
	case p.OrderID != cmd.OrderID || p.Amount != cmd.Amount:
		return p, fmt.Errorf("%w: %w", durable.ErrNotApplied, payment.ErrKeyReused)
	case p.Status == payment.Declined:
		return p, fmt.Errorf("%w: %w", durable.ErrNotApplied, payment.ErrDeclined)
	}
	return p, nil
}

// GetStatus falls back to the last status that it read.
func (a *Adapter) GetStatus(ctx context.Context, id payment.ID) (payment.Payment, error) {
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (payment.Payment, error) {
		p, err := a.findPayment(ctx, newStatusRequestByID(a.login, id))
		if err == nil {
			a.cache.StorePayment(p)
		}
		return p, err
	}, a.cache.NewFallback(id))
}

func (a *Adapter) findPayment(ctx outguard.ReadContext, req sberapi.StatusRequest) (payment.Payment, error) {
	resp, err := a.api.GetOrderStatus(ctx, req)
	if err != nil {
		return payment.Payment{}, err
	}
	if err := toError(resp.ErrorCode); err != nil {
		return payment.Payment{}, err
	}
	return toPayment(resp.Order)
}

// Refund is sent once: the bank cannot distinguish a retry from a second refund.
func (a *Adapter) Refund(ctx context.Context, cmd payment.RefundCommand) error {
	req, err := toRefundRequest(a.login, cmd)
	if err != nil {
		return err
	}
	defer a.cache.EvictPayment(cmd.PaymentID)
	_, err = outguard.Once(ctx, a.api, func(ctx outguard.OnceContext) (struct{}, error) {
		resp, err := a.api.Refund(ctx, req)
		if err != nil {
			return struct{}{}, err
		}
		return struct{}{}, classifyWriteCode(resp.ErrorCode)
	})
	return err
}

// classifyWriteCode converts the code in a write's response to an error with an outcome
// override. Without the override, the verb would treat the 200 as an applied write.
func classifyWriteCode(code *sberapi.ErrorCode) error {
	err := toError(code)
	if fault.KindOf(err) == fault.Domain || errors.Is(err, errAccessDenied) {
		return fault.Refused(err)
	}
	return fault.InDoubt(err) // nil stays nil
}
