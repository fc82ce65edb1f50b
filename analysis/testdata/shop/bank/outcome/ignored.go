package outcome

import (
	"context"
	"errors"

	"example.com/shop/bank"
	"example.com/shop/pay"
)

func ignoreError(err, ignored error) error {
	if errors.Is(err, ignored) {
		return nil
	}
	return err
}

func ignoreTimeout(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

func DropInHelper(ctx context.Context, gateway *bank.Adapter, id string) error {
	return ignoreTimeout(gateway.Refund(ctx, id)) // want `R-ERR-RETRY-1: .* is dropped or only logged`
}

func IgnoreRejectionInHelper(ctx context.Context, gateway *bank.Adapter, id string) error {
	return ignoreError(gateway.Refund(ctx, id), pay.ErrNotFound)
}
