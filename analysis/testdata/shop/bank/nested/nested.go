package nested

import (
	"context"

	"github.com/outguard-dev/outguard"
	"golang.org/x/sync/errgroup"

	"example.com/shop/bank"
	"example.com/shop/bank/internal/bankapi"
)

type Adapter struct {
	*bank.Adapter
	api *bankapi.Client
}

func (a *Adapter) RunNestedVerbs(outer context.Context, id string) {
	refund := func() error { return a.Refund(outer, id) }
	outguard.Once(outer, a.api, func(ctx outguard.OnceContext) (int, error) {
		a.Refund(outer, id)                                             // want `R-ERR-RETRY-3: Adapter.Refund runs a verb inside another`
		a.Refund(context.Background(), "2")                             // want `R-ERR-RETRY-3`
		a.refundDetached(id)                                            // want `R-ERR-RETRY-3`
		refund()                                                        // want `R-ERR-RETRY-3`
		a.api.GetCharge(outguard.Within(ctx, context.Background()), id) // want `R-RES-OAS-1: .* not derived from the verb's`

		a.Refund(ctx, "3")
		group, derived := errgroup.WithContext(ctx)
		group.Go(func() error { return a.Refund(derived, "4") })
		group.Go(func() error { return a.api.CreateRefund(outguard.Within(ctx, derived), id) })
		return 0, group.Wait()
	}, outguard.Fallback(func(ctx context.Context, _ error) (int, error) {
		a.Refund(outer, id) // want `R-ERR-RETRY-3`
		return 0, a.Refund(ctx, "5")
	}))
}

func (a *Adapter) refundDetached(id string) { a.Refund(context.TODO(), id) }
