package post

import (
	"context"

	"github.com/outguard-dev/outguard"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/bank/post/internal/postapi"
)

type Adapter struct {
	api  *postapi.Client
	bank *bankapi.Client
}

func (a *Adapter) CallOtherSystem(ctx context.Context) {
	outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (any, error) {
		return a.bank.GetCharge(ctx, "1") // want `R-RES-OAS-1: bankapi is called under a verb on postapi`
	})
}
