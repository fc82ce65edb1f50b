package errs

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

func (a *Adapter) WaitForGroup(ctx context.Context, id string) error {
	var g errgroup.Group
	g.Go(func() error { return a.Refund(ctx, id) })
	if err := g.Wait(); err != nil {
		return fmt.Errorf("refunds: %v", err) // want `R-ERR-RETRY-1`
	}
	return nil
}
