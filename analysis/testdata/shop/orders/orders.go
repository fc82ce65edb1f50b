// Package orders imports only the port. Its findings are reported where an adapter is injected.
package orders

import (
	"context"
	"errors"
	"fmt"

	"example.com/shop/pay"
)

type Service struct {
	Bank  pay.Gateway
	Store pay.Store
}

func (s *Service) Refund(ctx context.Context, id string) (err error) {
	for range 3 {
		if err = s.Bank.Refund(ctx, id); err == nil {
			break
		}
	}
	return err
}

func (s *Service) Pay(ctx context.Context, cmd pay.Command) error {
	p, err := s.Bank.Charge(ctx, cmd)
	if err != nil {
		return pay.ErrDeclined
	}
	for range 3 {
		if err = s.Store.Save(ctx, p); err == nil {
			return nil
		}
	}
	return fmt.Errorf("save: %v", err)
}

func (s *Service) Get(ctx context.Context, id string) {
	for {
		//outguard:ignore R-ERR-RETRY-1 the service cannot start without it
		if _, err := s.Bank.Get(ctx, id); err == nil {
			return
		}
	}
}

func (s *Service) FailOver(ctx context.Context, cmd pay.Command, second pay.Gateway) (pay.Payment, error) {
	p, err := s.Bank.Charge(ctx, cmd)
	if pay.IsRejected(err) {
		return second.Charge(ctx, cmd)
	}
	if err != nil {
		if found, err := second.Get(ctx, cmd.Order); err == nil {
			return found, nil
		}
	}
	return p, err
}

// FailAfterLookup has findings for two ports on one line, of which only that of Charge applies.
func (s *Service) FailAfterLookup(ctx context.Context, cmd pay.Command, orders pay.Orders) error {
	_, err := s.Bank.Charge(ctx, cmd)
	if err == nil {
		return nil
	}
	if _, lookupErr := s.Bank.Get(ctx, cmd.Order); lookupErr != nil {
		return errors.Join(err, orders.SetStatus(ctx, cmd.Order, pay.Failed))
	}
	return nil
}
