// Package manual contains the examples of docs/rules.md.
package manual

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/problem"

	"example.com/shop/bank"
	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/pay"
)

type Adapter struct {
	api  *bankapi.Client
	sys  *outguard.System
	bank *bank.Adapter
}

func (a *Adapter) getCharge(ctx context.Context, id, url string) (*bankapi.Charge, error) {
	// Bad
	http.Get(url) // want `R-RES-OAS-1`

	// Good
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (*bankapi.Charge, error) {
		return a.api.GetCharge(ctx, id)
	})
}

func convertState(charge bankapi.Charge) (pay.Status, error) {
	// Bad
	status := pay.Status(charge.State) // want `R-RES-OAS-4`

	// Good
	switch charge.State {
	case bankapi.StateOpen:
		status = pay.Pending
	case bankapi.StatePaid:
		status = pay.Paid
	default:
		return "", fmt.Errorf("undocumented state %q", charge.State)
	}
	return status, nil
}

func (a *Adapter) selectSystem(systems map[string]*outguard.System, name string, cfg outguard.Config) (err error) {
	// Bad
	a.sys = systems[name] // want `R-RES-OAS-X2`

	// Good
	a.sys, err = outguard.NewSystem("bank", cfg)
	return err
}

type Port interface {
	// Bad
	Charges(ctx context.Context) ([]bankapi.Charge, error) // want `R-RES-OAS-X3`

	// Good
	Payments(ctx context.Context) ([]pay.Payment, error)
}

func (a *Adapter) chargeOrder(ctx context.Context, cmd pay.Command) error {
	// Bad
	if _, err := a.bank.Charge(ctx, cmd); err != nil {
		return pay.ErrDeclined // want `R-ERR-RETRY-1`
	}

	// Good
	if _, err := a.bank.Charge(ctx, cmd); err != nil {
		return fmt.Errorf("order %s: %w", cmd.Order, err)
	}
	return nil
}

func (a *Adapter) sendKeyedWrite(ctx context.Context, cmd pay.Command, send func(outguard.KeyedContext) (int, error)) {
	// Bad
	outguard.Keyed(ctx, a.api, rand.Text(), send) // want `R-ERR-RETRY-3`

	// Good
	outguard.Keyed(ctx, a.api, "charge-"+cmd.Key, send)
}

func (a *Adapter) refundPayments(ctx context.Context, id string, ids []string, errs []error) {
	// Bad
	for range 3 {
		if a.bank.Refund(ctx, id) == nil { // want `R-RES-RE-X1`
			break
		}
	}

	// Good
	for _, id := range ids {
		errs = append(errs, a.bank.Refund(ctx, id))
	}
}

// Bad
func (a *Adapter) retryRefund(w http.ResponseWriter, r *http.Request, err error) {
	a.bank.Refund(r.Context(), r.PathValue("id")) // want `R-ERR-RETRY-X1`
}

// Good
func (a *Adapter) writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	problem.Write(w, r, err)
}

type router struct{ first, second pay.Gateway }

func (r *router) chargeOrder(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	// Bad
	p, err := r.first.Charge(ctx, cmd)
	if err != nil && fault.OutcomeOf(err) == fault.NotApplied {
		return r.second.Charge(ctx, cmd) // want `R-RES-RE-X1`
	}
	return p, err
}

func probeURL(url string) {
	//outguard:ignore R-RES-OAS-1 the probe must not count in the breaker
	http.Get(url)
}
