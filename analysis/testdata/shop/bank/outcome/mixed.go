package outcome

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/pay"
)

func (s *Service) OverrideOutcome(ctx context.Context, id string, variant int) error {
	switch err := s.bank.Refund(ctx, id); {
	case err == nil:
		return nil
	case variant == 0:
		return fault.WithOutcome(err, fault.NotApplied) // want `becomes a rejection`
	case variant == 1:
		return fault.WithOutcome(errPending, fault.NotApplied) // want `is replaced`
	case variant == 2:
		return fault.WithOutcome(errPending, fault.Unknown)
	case errors.Is(err, fault.ErrDuplicate):
		return pay.ErrDeclined // want `is replaced`
	default:
		return fault.WithOutcome(errPending, fault.OutcomeOf(err))
	}
}

func markDeclined(err error) error { return fmt.Errorf("%w: %w", pay.ErrDeclined, err) }

func (s *Service) JoinInHelper(ctx context.Context, id string) error {
	if err := s.bank.Refund(ctx, id); err != nil {
		return markDeclined(err) // want `is passed to outcome.markDeclined`
	}
	return nil
}

func (s *Service) JoinInsideVerb(ctx context.Context, id string) error {
	_, err := outguard.Once(ctx, s.api, func(ctx outguard.OnceContext) (int, error) {
		err := s.api.CreateRefund(ctx, id)
		if _, ok := outguard.ErrorBody[bankapi.Rejection](err); ok {
			return 0, markDeclined(err)
		}
		return 0, err
	})
	return err
}

func (s *Service) DropInsideVerb(ctx context.Context, id string) error {
	_, err := outguard.Once(ctx, s.api, func(ctx outguard.OnceContext) (int, error) {
		if err := s.api.CreateRefund(ctx, id); err != nil { // want `is dropped`
			slog.ErrorContext(ctx, "refund", slog.Any("err", err))
		}
		return 0, nil
	})
	return err
}

func (s *Service) AcceptResponseInsideVerb(ctx context.Context, id string) error {
	_, err := outguard.Once(ctx, s.api, func(ctx outguard.OnceContext) (int, error) {
		err := s.api.CreateRefund(ctx, id)
		if r, ok := outguard.ErrorBody[bankapi.Rejection](err); ok && r.Code == "already_refunded" {
			return 0, nil
		}
		return 0, err
	})
	return err
}

func (s *Service) AcceptDuplicate(ctx context.Context, id string) error {
	if err := s.bank.Refund(ctx, id); !errors.Is(err, fault.ErrDuplicate) {
		return err
	}
	return nil
}

func (s *Service) OverwriteError(ctx context.Context, id string) error {
	err := s.bank.Refund(ctx, id) // want `is dropped`
	err = s.orders.SetStatus(ctx, id, pay.Paid)
	return err
}

func (s *Service) ContinueAfterLog(ctx context.Context, id string) error {
	if err := s.bank.Refund(ctx, id); err != nil { // want `is dropped`
		slog.With("id", id).Error("refund: " + err.Error())
	}
	return s.orders.SetStatus(ctx, id, pay.Paid)
}

func (s *Service) LogInGoroutine(ctx context.Context, id string) {
	go func() {
		if err := s.port.Refund(ctx, id); err != nil { // want `is dropped`
			logError(err)
		}
	}()
}

func (s *Service) RespondWithSuccess(w http.ResponseWriter, r *http.Request) {
	if err := s.port.Refund(r.Context(), "1"); err != nil { // want `is dropped`
		slog.ErrorContext(r.Context(), "refund", "path", r.URL.String(), "id", r.PathValue("id"), "err", err)
	}
	w.WriteHeader(http.StatusNoContent)
}

func (s *Service) LogInIterator(ctx context.Context, ids []string) error {
	for id := range slices.Values(ids) {
		if err := s.bank.Refund(ctx, id); err != nil { // want `is dropped`
			logError(err)
		}
	}
	for id := range slices.Values(ids) {
		if err := s.bank.Refund(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) ClearErrorInDefer(ctx context.Context, id string) (err error) {
	defer func() {
		if err != nil {
			logError(err)
			err = nil // want `is replaced by nil`
		}
	}()
	return s.bank.Refund(ctx, id)
}

type result struct {
	id  string
	err error
}

func (s *Service) ReportEachResult(ctx context.Context, ids []string, onError func(error)) (results []result, byID map[string]error) {
	var mu sync.Mutex
	for _, id := range ids {
		err := s.bank.Refund(ctx, id)
		mu.Lock()
		results = append(results, result{id, err})
		mu.Unlock()
	}
	for _, id := range ids {
		byID[id] = s.bank.Refund(ctx, id)
	}
	for _, id := range ids {
		if err := s.bank.Refund(ctx, id); err != nil {
			onError(err)
		}
	}
	return results, byID
}

func selectState(err error) pay.Status {
	switch {
	case err == nil:
		return pay.Paid
	case fault.OutcomeOf(err) == fault.NotApplied:
		return pay.Failed
	}
	return pay.Pending
}

func selectStateByNil(err error) pay.Status {
	if err != nil {
		return pay.Failed
	}
	return pay.Paid
}

func (s *Service) StoreSelectedState(ctx context.Context, id, other string) error {
	return errors.Join(
		s.orders.SetStatus(ctx, id, selectState(s.bank.Refund(ctx, id))),
		s.orders.SetStatus(ctx, other, selectStateByNil(s.bank.Refund(ctx, other))), // want `becomes a definite failure in outcome.selectStateByNil`
	)
}

func (s *Service) BranchOnSelectedState(ctx context.Context, id string, o *order) error {
	err := s.bank.Refund(ctx, id)
	if selectState(err) == pay.Failed {
		o.decline()
	}
	return err
}

func storeOutcome(o *order, outcome fault.Outcome) {
	if outcome == fault.NotApplied {
		o.decline()
	}
}

func (s *Service) PassOutcome(ctx context.Context, id string, o *order) {
	if err := s.bank.Refund(ctx, id); err != nil {
		storeOutcome(o, fault.OutcomeOf(err))
	}
}

func (s *Service) FailBeforeWrite(ctx context.Context, cmd pay.Command, o *order) error {
	_, err := s.bank.Get(ctx, cmd.Order)
	if err == nil {
		_, err = s.bank.Charge(ctx, cmd)
	} else {
		o.decline()
	}
	return err
}

func (s *Service) FailAfterMissingLookup(ctx context.Context, cmd pay.Command, o *order) error {
	_, err := s.bank.Charge(ctx, cmd)
	if err != nil {
		if _, lookupErr := s.bank.Get(ctx, cmd.Order); lookupErr != nil {
			o.decline() // want `becomes a definite failure`
		}
	}
	return err
}

func (s *Service) TestForUnknown(ctx context.Context, id string, o *order) error {
	err := s.bank.Refund(ctx, id)
	if err != nil {
		if fault.OutcomeOf(err) == fault.Unknown {
			o.state = stateInDoubt
		} else {
			o.decline() // want `becomes a definite failure`
		}
	}
	return err
}

func (s *Service) ChargeThenRefund(ctx context.Context, cmd pay.Command) error {
	p, err := s.bank.Charge(ctx, cmd)
	if err == nil {
		err = s.bank.Refund(ctx, p.ID)
	}
	if err != nil {
		return fmt.Errorf("order %s: %w", cmd.Order, err)
	}
	return nil
}

func runInTransaction(fn func() error) error { return fn() }

func (s *Service) CaptureError(ctx context.Context, id string) error {
	var refundErr error
	if err := runInTransaction(func() error {
		refundErr = s.bank.Refund(ctx, id)
		return nil
	}); err != nil {
		logError(err)
	}
	return refundErr
}

func (s *Service) ReturnLastError(ctx context.Context, ids []string) (err error) {
	for _, id := range ids {
		err = s.bank.Refund(ctx, id) // want `is dropped`
	}
	return err
}

func writeError(w http.ResponseWriter, err error) {
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge || errors.Is(err, sql.ErrNoRows) {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	switch fault.KindOf(err) {
	case fault.Integration:
		w.WriteHeader(http.StatusBadGateway)
	case fault.Technical, fault.Unexpected:
		w.WriteHeader(http.StatusInternalServerError)
	default:
		w.WriteHeader(http.StatusUnprocessableEntity)
	}
}

func (s *Service) UseSharedErrorHandler(w http.ResponseWriter, r *http.Request) {
	if err := s.port.Refund(r.Context(), "1"); err != nil {
		writeError(w, err)
	}
}

func (s *Service) WaitForResult(ctx context.Context, id string) error {
	_, err := outguard.WaitUntil(ctx, s.api, func(ctx outguard.ReadContext) (*bankapi.Charge, error) {
		return s.api.GetCharge(ctx, id)
	}, func(c *bankapi.Charge) bool { return c.State != bankapi.StateOpen })
	if err != nil {
		return fmt.Errorf("wait: %v", err) // want `the error of outguard.WaitUntil is converted to text`
	}
	return nil
}
