package durabletest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/durabletest"
	"github.com/outguard-dev/outguard/durable/durabletest/internal/bankapi"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
)

//go:generate go run ../../cmd/outguard generate

type Command struct {
	Key    string
	Amount int64
}

type Payout struct{ ID, Status string }

type Adapter struct{ api *bankapi.Client }

func New(cfg outguard.Config) (*Adapter, error) {
	api, err := bankapi.New(cfg, bankapi.Credentials{Token: "secret-7f3a"})
	return &Adapter{api}, err
}

func (a *Adapter) Pay(ctx context.Context, cmd Command) (Payout, error) {
	return outguard.Once(ctx, a.api, func(ctx outguard.OnceContext) (Payout, error) {
		payout, err := a.api.CreatePayout(ctx, bankapi.CreatePayoutRequest{Reference: cmd.Key, Amount: cmd.Amount})
		if err != nil {
			return Payout{}, err
		}
		return Payout{payout.ID, string(payout.Status)}, nil
	})
}

func (a *Adapter) FindPayout(ctx context.Context, cmd Command) (Payout, error) {
	page, err := outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (*bankapi.ListPayoutsResponse, error) {
		return a.api.ListPayouts(ctx, bankapi.ListPayoutsParams{Reference: &cmd.Key})
	})
	if err != nil {
		return Payout{}, err
	}
	if len(page.Data) == 0 {
		return Payout{}, durable.ErrNotApplied
	}
	return Payout{page.Data[0].ID, string(page.Data[0].Status)}, nil
}

func (a *Adapter) RefreshPayout(ctx context.Context, latest Payout) (Payout, error) {
	payout, err := outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (*bankapi.Payout, error) { return a.api.GetPayout(ctx, latest.ID) })
	if err != nil {
		return Payout{}, err
	}
	return Payout{payout.ID, string(payout.Status)}, nil
}

func buildOperation(serve durabletest.ServeFunc) (durable.Spec[Command, Payout], error) {
	primary, primaryErr := New(serve(guardtest.From(".")).Config())
	backup, backupErr := New(serve(guardtest.From(".")).Config())
	return durable.Spec[Command, Payout]{Name: "pay", Routes: []durable.Route[Command, Payout]{
		{Name: "primary", Method: primary.Pay, LookUp: primary.FindPayout},
		{Name: "backup", Method: backup.Pay},
	}}, errors.Join(primaryErr, backupErr)
}

func TestDrill(t *testing.T) {
	durabletest.Drill(t, buildOperation, Command{Key: "order-1", Amount: 1999})
}

type route = durable.Route[Command, Payout]

// brokenOperations each modify the primary route of a correct operation.
var brokenOperations = map[string]struct {
	modify   func(primary *route, original, backup route)
	expected string
}{
	"any error as not applied": {func(primary *route, original, _ route) {
		primary.LookUp = func(ctx context.Context, cmd Command) (Payout, error) {
			payout, err := original.LookUp(ctx, cmd)
			if err != nil {
				err = fmt.Errorf("%w: %w", durable.ErrNotApplied, err)
			}
			return payout, err
		}
	}, "LookUp returned ErrNotApplied, but the ledger contains createPayout"},

	"an empty list as found": {func(primary *route, original, _ route) {
		primary.LookUp = func(ctx context.Context, cmd Command) (Payout, error) {
			payout, err := original.LookUp(ctx, cmd)
			if errors.Is(err, durable.ErrNotApplied) {
				err = nil
			}
			return payout, err
		}
	}, "succeeded based on the response to listPayouts"},

	"a reference from the instance": {func(primary *route, original, _ route) {
		instanceID := rand.Text()
		primary.Method = func(ctx context.Context, cmd Command) (Payout, error) {
			return original.Method(ctx, Command{instanceID + cmd.Key, cmd.Amount})
		}
		primary.LookUp = func(ctx context.Context, cmd Command) (Payout, error) {
			return original.LookUp(ctx, Command{instanceID + cmd.Key, cmd.Amount})
		}
	}, "did not find the applied write on a new adapter"},

	"the lookup of another provider": {func(primary *route, _, backup route) { primary.Method = backup.Method }, "did not find the applied write"},

	"a failover inside Method": {func(primary *route, original, backup route) {
		primary.Method = func(ctx context.Context, cmd Command) (Payout, error) {
			if payout, err := original.Method(ctx, cmd); fault.KindOf(err) != fault.Integration {
				return payout, err
			}
			return backup.Method(ctx, cmd)
		}
	}, "createPayout is not in the ledger"},
}

func TestBrokenOperations(t *testing.T) {
	for name, c := range brokenOperations {
		t.Run(name, func(t *testing.T) {
			assertDrillFails(t, func(serve durabletest.ServeFunc) (spec, error) {
				s, err := buildOperation(serve)
				c.modify(&s.Routes[0], s.Routes[0], s.Routes[1])
				return s, err
			}, "", c.expected)
		})
	}
}

// assertDrillFails runs t again in a child process, because a drill fails its test. subtest selects a part of the drill.
func assertDrillFails(t *testing.T, build func(durabletest.ServeFunc) (spec, error), subtest, expected string) {
	const variable = "DURABLETEST_IS_CHILD"
	if os.Getenv(variable) != "" {
		durabletest.Drill(t, build, Command{Key: "order-1", Amount: 1999})
		return
	}
	t.Parallel()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name()+"$/"+subtest, "-test.failfast")
	child.Env = append(os.Environ(), variable+"=1")
	if output, err := child.CombinedOutput(); err == nil || !strings.Contains(string(output), expected) {
		t.Errorf("the drill returned %v, expected a failure that contains %q:\n%s", err, expected, output)
	}
}
