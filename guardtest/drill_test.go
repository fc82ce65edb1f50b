package guardtest_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
	"github.com/outguard-dev/outguard/wire"
)

func TestDrill(t *testing.T) {
	build := func(p *guardtest.Provider) (Gateway, error) {
		return New(p.Config(), "secret-7f3a")
	}
	guardtest.Drill(t, build, guardtest.Calls[Gateway]{
		"Pay": func(ctx context.Context, g Gateway) (any, error) {
			return g.Pay(ctx, PayCommand{Key: "order-1", Amount: 1999})
		},
		"Find":   func(ctx context.Context, g Gateway) (any, error) { return g.Find(ctx, "ch_1") },
		"Refund": func(ctx context.Context, g Gateway) (any, error) { return nil, g.Refund(ctx, "ch_1") },
	})
}

// fixture is a port with no methods: each call in a test implements a complete method.
type fixture struct {
	adapter  *Adapter
	provider *guardtest.Provider
	worker   *sync.Once
}

type methodFunc = func(context.Context, fixture) (any, error)

const token = "secret-7f3a"

var cmd = PayCommand{Key: "order-1", Amount: 1999}

func newFixture(p *guardtest.Provider) (fixture, error) {
	p.HandleDecline("createCharge", newStateHandler(bankapi.ChargeStateDeclined))
	a, err := New(p.Config(), token)
	return fixture{a, p, new(sync.Once)}, err
}

func newStateHandler(s bankapi.ChargeState) func(guardtest.Request) guardtest.Reply {
	return func(guardtest.Request) guardtest.Reply { return guardtest.Reply{Body: bankapi.Charge{State: s}} }
}

func newFallback(p Payment) outguard.Option[Payment] {
	return outguard.Fallback(func(context.Context, error) (Payment, error) { return p, nil })
}

// refundOrLookUp resolves a refund with an unknown outcome by reading the charge's state.
func refundOrLookUp(ctx context.Context, f fixture) (any, error) {
	err := f.adapter.Refund(ctx, "ch_1")
	if err != nil && fault.OutcomeOf(err) == fault.Unknown {
		if p, _ := f.adapter.Find(ctx, "ch_1"); p.Status != "" {
			return nil, nil
		}
	}
	return nil, err
}

func TestCorrectAdaptersPass(t *testing.T) {
	build := func(p *guardtest.Provider) (fixture, error) {
		p.Handle("getCharge", func(r guardtest.Request) guardtest.Reply {
			if r.Path == "/charges/ch_1" && len(p.Ledger()) == 0 {
				return guardtest.Reply{Status: 404}
			}
			return guardtest.Reply{}
		})
		f, err := newFixture(p)
		oauth := wire.OAuth2{ClientID: "shop", ClientSecret: "secret-91bc", TokenURL: p.TokenURL}
		api, apiErr := bankapi.New(p.Config(), bankapi.Credentials{Oauth: oauth})
		f.adapter = &Adapter{api}
		return f, errors.Join(err, apiErr)
	}
	queued := guardtest.Marked(func(p Payment) bool { return p.Status == "queued" })
	guardtest.Drill(t, build, guardtest.Calls[fixture]{
		"a queue as the fallback": func(ctx context.Context, f fixture) (any, error) {
			return outguard.Keyed(ctx, f.adapter.api, cmd.Key, f.adapter.newChargeFunc(cmd), newFallback(Payment{Status: "queued"}))
		},
		"a cache as the fallback": func(ctx context.Context, f fixture) (any, error) {
			return outguard.Read(ctx, f.adapter.api, f.adapter.newGetFunc("ch_2"), newFallback(Payment{Status: "paid"}))
		},
		"a keyed operation under Once": func(ctx context.Context, f fixture) (any, error) {
			return outguard.Once(ctx, f.adapter.api, func(ctx outguard.OnceContext) (Payment, error) { return f.adapter.newChargeFunc(cmd)(ctx) })
		},
		"a naturally idempotent write": func(ctx context.Context, f fixture) (any, error) {
			return outguard.Keyed(ctx, f.adapter.api, cmd.Key, func(ctx outguard.KeyedContext) (any, error) {
				return nil, f.adapter.api.FlagCharge(ctx, "ch_1")
			})
		},
		"a read and two writes": func(ctx context.Context, f fixture) (any, error) {
			return outguard.Once(ctx, f.adapter.api, func(ctx outguard.OnceContext) (Payment, error) {
				if _, err := f.adapter.Find(ctx, "ch_2"); err != nil {
					return Payment{}, err
				}
				p, err := f.adapter.Pay(ctx, cmd)
				if err != nil {
					return Payment{}, err
				}
				return p, f.adapter.Refund(ctx, p.ID)
			})
		},
		"concurrent reads": func(ctx context.Context, f fixture) (any, error) {
			var found [2]Payment
			group, ctx := errgroup.WithContext(ctx)
			for i, id := range []string{"ch_2", "ch_3"} {
				group.Go(func() (err error) { found[i], err = f.adapter.Find(ctx, id); return err })
			}
			err := group.Wait()
			return found, err
		},
		"a lookup after Once": refundOrLookUp,
		"a lazily started worker": func(ctx context.Context, f fixture) (any, error) {
			f.worker.Do(func() { go func() { <-t.Context().Done() }() })
			return f.adapter.Find(ctx, "ch_2")
		},
	}, queued)
}

func TestAPortWithNoMethodsYetIsSkipped(t *testing.T) {
	var drill *testing.T
	t.Run("drill", func(t *testing.T) { drill = t; guardtest.Drill(t, newFixture, nil) })
	if !drill.Skipped() {
		t.Error("a drill with no calls passed, expected it to be skipped")
	}
}
