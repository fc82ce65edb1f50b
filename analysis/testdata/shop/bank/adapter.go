// Package bank is a correct adapter.
package bank

import (
	"context"

	"github.com/outguard-dev/outguard"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/bank/internal/mapper"
	"example.com/shop/pay"
)

type Adapter struct{ api *bankapi.Client }

func (a *Adapter) Charge(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	req := bankapi.NewCharge{Amount: cmd.Amount}
	return outguard.Keyed(ctx, a.api, cmd.Key, func(ctx outguard.KeyedContext) (pay.Payment, error) {
		return mapper.ConvertPayment(a.api.CreateCharge(ctx, req))
	})
}

func (a *Adapter) Get(ctx context.Context, id string) (pay.Payment, error) {
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (pay.Payment, error) {
		return mapper.ConvertPayment(a.api.GetCharge(ctx, id))
	})
}

func (a *Adapter) Refund(ctx context.Context, id string) error {
	_, err := outguard.Once(ctx, a.api, func(ctx outguard.OnceContext) (struct{}, error) {
		return struct{}{}, a.api.CreateRefund(ctx, id)
	})
	return err
}
