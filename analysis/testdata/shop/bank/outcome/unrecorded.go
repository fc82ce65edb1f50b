package outcome

import (
	"context"
	"fmt"

	"example.com/shop/pay"
)

type transaction interface {
	Commit() error
	Rollback() error
}

func (s *Service) RollBackAndLog(ctx context.Context, tx transaction, id string) error {
	if err := s.bank.Refund(ctx, id); err != nil { // want `is dropped`
		tx.Rollback()
		logError(err)
		return nil
	}
	return tx.Commit()
}

func (s *Service) ReturnRollbackError(ctx context.Context, tx transaction, id string) error {
	if err := s.bank.Refund(ctx, id); err != nil { // want `is dropped`
		logError(err)
		return tx.Rollback()
	}
	return tx.Commit()
}

func (s *Service) RollBackAndReturn(ctx context.Context, tx transaction, id string) error {
	if err := s.bank.Refund(ctx, id); err != nil {
		tx.Rollback()
		return fmt.Errorf("refund %s: %w", id, err)
	}
	return tx.Commit()
}

func (s *Service) RollBackAndStorePending(ctx context.Context, tx transaction, id string) error {
	if err := s.bank.Refund(ctx, id); err != nil {
		tx.Rollback()
		return s.orders.SetStatus(ctx, id, pay.Pending)
	}
	return tx.Commit()
}

type batchRow struct {
	ID          string
	OK, Pending bool
	Err         error
}

func (s *Service) StoreSuccessFlag(ctx context.Context, id string, rows chan<- batchRow) {
	err := s.bank.Refund(ctx, id) // want `is dropped`
	rows <- batchRow{ID: id, OK: err == nil}
}

func (s *Service) StorePendingFlag(ctx context.Context, id string, rows chan<- batchRow) {
	err := s.bank.Refund(ctx, id)
	rows <- batchRow{ID: id, OK: err == nil, Pending: err != nil}
}

func (s *Service) StoreFlagAndError(ctx context.Context, id string, rows chan<- batchRow) {
	err := s.bank.Refund(ctx, id)
	rows <- batchRow{ID: id, OK: err == nil, Err: err}
}
