package fixes

import (
	"context"
	"fmt"

	"example.com/shop/bank"
	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/pay"
)

func convertStatus(s bankapi.State) (pay.Status, error) {
	switch s { // want `R-RES-OAS-4: .* has no default`
	case bankapi.StateOpen:
		return pay.Pending, nil
	case bankapi.StatePaid:
		return pay.Paid, nil
	}
	return "", fmt.Errorf("undocumented state %q", s)
}

func RefundPayment(ctx context.Context, a *bank.Adapter, id string) error {
	if err := a.Refund(ctx, id); err != nil {
		return fmt.Errorf("100%% of %v: %v", id, err) // want `R-ERR-RETRY-1: .* is converted to text`
	}
	return nil
}
