package guardtest_test

import (
	"context"
	"fmt"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
)

// The port and the adapter under test.

type Gateway interface {
	Pay(ctx context.Context, cmd PayCommand) (Payment, error)
	Find(ctx context.Context, id string) (Payment, error)
	Refund(ctx context.Context, id string) error
}

type PayCommand struct {
	Key    string
	Amount int64
}

type Payment struct {
	ID, Status string
	Amount     int64
}

var errDeclined = fault.New(fault.Domain, "declined")

type Adapter struct{ api *bankapi.Client }

func New(cfg outguard.Config, token string) (*Adapter, error) {
	api, err := bankapi.New(cfg, bankapi.Credentials{Token: token})
	return &Adapter{api}, err
}

func (a *Adapter) Pay(ctx context.Context, cmd PayCommand) (Payment, error) {
	return outguard.Keyed(ctx, a.api, cmd.Key, a.newChargeFunc(cmd))
}

func (a *Adapter) newChargeFunc(cmd PayCommand) func(outguard.KeyedContext) (Payment, error) {
	return func(ctx outguard.KeyedContext) (Payment, error) {
		return mapPayment(a.api.CreateCharge(ctx, bankapi.NewCharge{Amount: cmd.Amount}))
	}
}

func (a *Adapter) Find(ctx context.Context, id string) (Payment, error) {
	return outguard.Read(ctx, a.api, a.newGetFunc(id))
}

func (a *Adapter) newGetFunc(id string) func(outguard.ReadContext) (Payment, error) {
	return func(ctx outguard.ReadContext) (Payment, error) { return mapPayment(a.api.GetCharge(ctx, id)) }
}

func (a *Adapter) Refund(ctx context.Context, id string) error {
	_, err := outguard.Once(ctx, a.api, func(ctx outguard.OnceContext) (*bankapi.Charge, error) {
		return a.api.CreateRefund(ctx, id)
	})
	return err
}

func mapPayment(c *bankapi.Charge, err error) (Payment, error) {
	if err != nil {
		return Payment{}, err
	}
	switch c.State {
	case bankapi.ChargeStatePaid, bankapi.ChargeStateRefunded:
		return Payment{c.ID, string(c.State), c.Amount}, nil
	case bankapi.ChargeStateDeclined:
		return Payment{}, fault.Refused(errDeclined)
	}
	return Payment{}, fault.InDoubt(fmt.Errorf("a charge in the state %q", c.State))
}
