package unmapped

import (
	"context"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

type PartialRefund struct {
	ID, Reason, Currency string
	Amount, Installments int64
}

// RefundPart only validates Reason and Amount. Currency and Installments have one permitted value.
func (a *Adapter) RefundPart(ctx context.Context, cmd PartialRefund) error { // want `no request reads PartialRefund.Reason.* PartialRefund.Amount;`
	if cmd.ID == "" || cmd.Reason == "" || cmd.Amount <= 0 || cmd.Amount > 1_000_000 {
		return fault.Invalid("refund", "is incomplete or out of range")
	}
	if cmd.Currency != "USD" || cmd.Installments > 1 {
		return fault.Invalid("refund", "is not supported")
	}
	_, err := outguard.Once(ctx, a.api, func(ctx outguard.OnceContext) (struct{}, error) {
		return struct{}{}, a.api.CreateRefund(ctx, cmd.ID)
	})
	return err
}
