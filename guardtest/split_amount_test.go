package guardtest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
)

// splitPort pays an amount above its limit in two parts.
type splitPort struct {
	adapter        *Adapter
	mapSecondError func(error) error
}

func (p splitPort) Pay(ctx context.Context, cmd PayCommand) (Payment, error) {
	const limit = 1_000_000
	first, err := p.adapter.Pay(ctx, PayCommand{cmd.Key, min(cmd.Amount, limit)})
	if err != nil || cmd.Amount <= limit {
		return first, err
	}
	if _, err := p.adapter.Pay(ctx, PayCommand{fmt.Sprint(cmd.Key, "-rest"), cmd.Amount - limit}); err != nil {
		return Payment{}, p.mapSecondError(err)
	}
	first.Amount = cmd.Amount
	return first, nil
}

func TestSplitAmount(t *testing.T) {
	t.Parallel()
	collectFailures := func(mapSecondError func(error) error) string {
		build := func(p *guardtest.Provider) (splitPort, error) {
			adapter, err := New(p.Config(), "secret-7f3a")
			return splitPort{adapter, mapSecondError}, err
		}
		return guardtest.CollectFailures(t, build, guardtest.Calls[splitPort]{"Pay": func(ctx context.Context, p splitPort) (any, error) {
			return p.Pay(ctx, PayCommand{"order-1", 1999})
		}}, guardtest.SkipScenario("Pay/createCharge"), guardtest.SkipScenario("retry in the next second"))
	}
	assertFailure(t, collectFailures(func(err error) error { return err }), "10000001 was split into several writes")
	if actual := collectFailures(func(error) error { return fault.InDoubt(errors.New("only the first part was paid")) }); actual != "" {
		t.Error(actual)
	}
}
