package unmapped

import (
	"context"
	"encoding/json"
	"log/slog"

	"github.com/outguard-dev/outguard"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/bank/internal/mapper"
	"example.com/shop/pay"
)

type Money struct {
	Minor    int64
	Currency string
}

type Command struct {
	Key, Note, Customer string
	Amount              Money
}

func (c Command) Validate() error {
	if c.Customer == "" {
		return pay.ErrNotFound
	}
	return nil
}

type Receipt struct{ ID, Next, URL string }

type RefundCommand struct{ Key, ID string }

type Adapter struct{ api *bankapi.Client }

func (a *Adapter) Charge(ctx context.Context, cmd Command) (Receipt, error) {
	if err := cmd.Validate(); err != nil {
		return Receipt{}, err
	}
	slog.Info("charge", "cmd", cmd, "customer", cmd.Customer)
	req := convertCommand(cmd)
	return outguard.Keyed(ctx, a.api, cmd.Key, func(ctx outguard.KeyedContext) (Receipt, error) {
		return convertCharge(a.api.CreateCharge(ctx, req))
	})
}

func convertCommand(cmd Command) bankapi.NewCharge { // want `R-RES-OAS-4: unmapped: no request reads Money.Currency, and no request reads Command.Customer;`
	return bankapi.NewCharge{Amount: cmd.Amount.Minor, Note: cmd.Note}
}

// unmapped: URL:
func convertCharge(c *bankapi.Charge, err error) (r Receipt, _ error) { // want `R-RES-OAS-4: unmapped: no response sets Receipt.URL;`
	if err == nil {
		r.ID, r.Next = c.ID, c.Next
	}
	return r, err
}

// GetPayment uses a mapper in another package.
func (a *Adapter) GetPayment(ctx context.Context, id string) (pay.Payment, error) { // want `no response sets Payment.Status;`
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (pay.Payment, error) {
		return mapper.ConvertPayment(a.api.GetCharge(ctx, id))
	})
}

// ChargeWithReasons gives a reason for each field.
//
// unmapped: Customer, Amount.Currency: the account determines both
func (a *Adapter) ChargeWithReasons(ctx context.Context, cmd *Command) (*Receipt, error) {
	req := bankapi.NewCharge{Amount: cmd.Amount.Minor, Note: cmd.Note}
	return outguard.Keyed(ctx, a.api, cmd.Key, func(ctx outguard.KeyedContext) (*Receipt, error) {
		c, err := a.api.CreateCharge(ctx, req)
		if err != nil {
			return nil, err
		}
		// unmapped: URL: the bank has no receipt page
		return &Receipt{ID: c.ID, Next: c.Next}, nil
	})
}

func (a *Adapter) ChargeAsJSON(ctx context.Context, cmd Command) (r Receipt, err error) {
	note, _ := json.Marshal(cmd)
	c, err := outguard.Keyed(ctx, a.api, cmd.Key, func(ctx outguard.KeyedContext) (*bankapi.Charge, error) {
		return a.api.CreateCharge(ctx, bankapi.NewCharge{Note: string(note)})
	})
	if err != nil {
		return r, err
	}
	r.ID = c.ID
	return r, json.Unmarshal([]byte(c.Next), &r)
}

func (a *Adapter) LookUp(ctx context.Context, cmd Command, earlier Receipt) (Receipt, error) {
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (Receipt, error) {
		_, err := a.api.GetCharge(ctx, cmd.Key+earlier.ID)
		return earlier, err
	})
}

func (a *Adapter) Refund(ctx context.Context, cmd RefundCommand) error {
	_, err := outguard.Once(ctx, a.api, func(ctx outguard.OnceContext) (struct{}, error) {
		return struct{}{}, a.api.CreateRefund(ctx, cmd.ID)
	})
	return err
}
