package outcome

import (
	"context"
	"fmt"
	"time"

	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/pay"
)

func (s *Service) DeclineOnTimeout(ctx context.Context, id string) error {
	done := make(chan error, 1)
	go func() { done <- s.bank.Refund(ctx, id) }()
	select {
	case err := <-done:
		return err
	case <-time.After(time.Second):
		return pay.ErrDeclined // want `R-ERR-RETRY-1: a select stops waiting for Adapter.Refund and reports a rejection`
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", pay.ErrDeclined, ctx.Err()) // want `reports a rejection`
	}
}

func (s *Service) sendCharge(ctx context.Context, cmd pay.Command, payments chan<- pay.Payment, errs chan<- error) {
	p, err := s.bank.Charge(ctx, cmd)
	if err != nil {
		errs <- err
		return
	}
	payments <- p
}

func (s *Service) StoreFailureOnTimeout(ctx context.Context, cmd pay.Command) error {
	payments, errs := make(chan pay.Payment, 1), make(chan error, 1)
	go s.sendCharge(ctx, cmd, payments, errs)
	select {
	case p := <-payments:
		if p.Status != pay.Paid {
			return pay.ErrDeclined
		}
		return nil
	case err := <-errs:
		return err
	case <-time.After(time.Second):
		return s.orders.SetStatus(ctx, cmd.Order, pay.Failed) // want `reports the state Failed`
	}
}

func (s *Service) StorePendingOnTimeout(ctx context.Context, id string) error {
	done := make(chan error, 1)
	go func() { done <- s.bank.Refund(ctx, id) }()
	select {
	case err := <-done:
		return err
	case <-time.After(time.Second):
		s.orders.SetStatus(ctx, id, pay.Pending)
		return pay.ErrUnavailable
	}
}

func (s *Service) WaitAfterTimeout(ctx context.Context, id string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- s.bank.Refund(ctx, id) }()
	select {
	case err := <-done:
		return err
	case <-time.After(time.Second):
		cancel()
		err := <-done
		if err != nil && fault.OutcomeOf(err) == fault.NotApplied {
			return pay.ErrDeclined
		}
		return err
	}
}

func (s *Service) DeclineOnReadTimeout(ctx context.Context, id string) error {
	done := make(chan error, 1)
	go func() { _, err := s.bank.Get(ctx, id); done <- err }()
	select {
	case err := <-done:
		return err
	case <-time.After(time.Second):
		return pay.ErrDeclined
	}
}
