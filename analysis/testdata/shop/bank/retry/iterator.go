package retry

import (
	"context"
	"iter"
	"strconv"

	"example.com/shop/bank"
	"example.com/shop/pay"
)

func FindFirstPayment(ctx context.Context, b *bank.Adapter, ids iter.Seq[int]) (p pay.Payment, err error) {
	for id := range ids {
		if p, err = b.Get(ctx, strconv.Itoa(id)); err == nil {
			break
		}
	}
	return p, err
}

func RetryWithNumberedKey(ctx context.Context, b *bank.Adapter, key string, schedule iter.Seq[int]) (p pay.Payment, err error) {
	for attempt := range schedule {
		if p, err = b.Charge(ctx, pay.Command{Key: key + strconv.Itoa(attempt)}); err == nil { // want `R-ERR-RETRY-1: a loop retries`
			break
		}
	}
	return p, err
}
