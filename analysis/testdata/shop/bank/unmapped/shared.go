package unmapped

import (
	"context"

	"github.com/outguard-dev/outguard"

	"example.com/shop/bank/internal/bankapi"
)

type Transfer struct {
	Amount int64
	Note   string
}

type SharedMapperAdapter struct{ api *bankapi.Client }

func convertTransfer(t Transfer) bankapi.NewCharge { return bankapi.NewCharge{Amount: t.Amount} }

func (a *SharedMapperAdapter) SendWithNote(ctx context.Context, key string, t Transfer) error {
	req := convertTransfer(t)
	req.Note = t.Note
	return a.sendRequest(ctx, key, req)
}

func (a *SharedMapperAdapter) SendWithoutNote(ctx context.Context, key string, t Transfer) error { // want `unmapped: no request reads Transfer.Note`
	return a.sendRequest(ctx, key, convertTransfer(t))
}

func (a *SharedMapperAdapter) sendRequest(ctx context.Context, key string, req bankapi.NewCharge) error {
	_, err := outguard.Keyed(ctx, a.api, key, func(ctx outguard.KeyedContext) (*bankapi.Charge, error) {
		return a.api.CreateCharge(ctx, req)
	})
	return err
}
