package outcome

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/pay"
)

type state int

const (
	stateNew state = iota
	stateDeclined
	stateInDoubt
)

type order struct {
	state  state
	Failed bool
}

func (o *order) decline() { o.state = stateDeclined }

var errPending = errors.New("the payment is being confirmed")

func isInDoubt(err error) bool { return err != nil && fault.OutcomeOf(err) != fault.NotApplied }

func (s *Service) StoreFailure(ctx context.Context, id string, o *order, db *sql.DB, variant int) error {
	err := s.bank.Refund(ctx, id)
	if err == nil {
		return nil
	}
	var netErr net.Error
	switch {
	case variant == 0:
		s.orders.SetStatus(ctx, id, pay.Failed) // want `R-ERR-RETRY-1: the error of Adapter.Refund becomes the state Failed, although`
	case variant == 1:
		s.orders.MarkFailed(ctx, id, err) // want `becomes a definite failure in Orders.MarkFailed`
	case variant == 2:
		db.ExecContext(ctx, "UPDATE orders SET status = 'failed' WHERE id = $1", id) // want `becomes the state 'failed'`
	case variant == 3:
		db.ExecContext(ctx, "UPDATE orders SET status = $1", "declined") // want `becomes the state "declined"`
	case errors.As(err, &netErr):
		o.decline() // want `becomes a definite failure in order.decline`
	case errors.Is(err, pay.ErrUnavailable), errors.Is(err, fault.ErrBreakerOpen):
		o.Failed = true // want `becomes the state Failed`
	case pay.IsTransient(err):
		o.state = stateDeclined // want `becomes the state stateDeclined`
	}
	return err
}

func (s *Service) TestForApplied(ctx context.Context, id string, o *order) error {
	err := s.bank.Refund(ctx, id)
	if fault.OutcomeOf(err) != fault.Applied {
		o.state = stateDeclined // want `becomes the state`
	}
	return err
}

func (s *Service) ReplaceAfterReadingOutcome(ctx context.Context, id string, variant int) error {
	err := s.bank.Refund(ctx, id)
	if err == nil {
		return nil
	}
	logError(errors.New(fault.OutcomeOf(err).String()))
	switch {
	case variant == 0:
		return pay.ErrDeclined // want `is replaced`
	case variant == 1:
		return fmt.Errorf("%w: %w", pay.ErrDeclined, err) // want `becomes a rejection`
	case variant == 2:
		return errors.Join(err, pay.ErrDeclined) // want `becomes a rejection`
	case fault.OutcomeOf(err) == fault.Unknown:
		return errPending
	}
	return pay.ErrDeclined // want `is replaced`
}

func (s *Service) SelectFailedState(ctx context.Context, id string) error {
	status := pay.Paid // want `becomes the state Failed`
	if err := s.bank.Refund(ctx, id); err != nil {
		status = pay.Failed
	}
	return s.orders.SetStatus(ctx, id, status)
}

func (s *Service) StoreFailureInDefer(ctx context.Context, id string) (err error) {
	defer func() {
		if err != nil {
			s.orders.SetStatus(ctx, id, pay.Failed) // want `becomes the state`
		}
	}()
	return s.bank.Refund(ctx, id)
}

func writeDecline(w http.ResponseWriter, err error) {
	http.Error(w, err.Error(), http.StatusPaymentRequired)
}

func selectStatus(err error) int {
	switch fault.OutcomeOf(err) {
	case fault.Unknown, fault.Applied:
		return http.StatusBadGateway
	}
	return http.StatusPaymentRequired
}

func (s *Service) WriteStatuses(w http.ResponseWriter, r *http.Request) {
	switch err := s.port.Refund(r.Context(), "1"); {
	case err == nil:
	case errors.Is(err, pay.ErrDeclined):
		writeDecline(w, err)
	case r.Method == "PUT":
		w.WriteHeader(selectStatus(err))
	case r.Method == "POST":
		writeDecline(w, err) // want `becomes a definite failure in outcome.writeDecline`
	default:
		w.WriteHeader(402) // want `becomes the status 402`
	}
}

func annotateError(err *error) {
	if *err != nil {
		*err = fmt.Errorf("refund: %v", *err)
	}
}

func wrapError(err *error) {
	if *err != nil {
		*err = fmt.Errorf("refund: %w", *err)
	}
}

func (s *Service) FlattenInDefer(ctx context.Context, id string, variant int) (err error) {
	defer annotateError(&err) // want `is passed to outcome.annotateError, which assigns a different error`
	defer wrapError(&err)
	defer func() {
		switch {
		case recover() != nil:
			err = errors.Join(err, errors.New("panic"))
		case err == nil:
		case pay.IsRejected(err):
			err = pay.ErrDeclined
		case variant == 0:
			err = errors.New("refund: " + err.Error()) // want `is converted to text`
		case variant == 1:
			err = pay.ErrDeclined // want `is replaced`
		}
	}()
	if err = s.bank.Refund(ctx, id); err != nil {
		return err
	}
	return nil
}

func (s *Service) DeclineInFallback(ctx context.Context, sys *outguard.System, key string, send func(outguard.KeyedContext) (pay.Status, error)) (pay.Status, error) {
	return outguard.Keyed(ctx, sys, key, send, outguard.Fallback(func(context.Context, error) (pay.Status, error) {
		return pay.Failed, nil // want `becomes the state Failed`
	}))
}

func (s *Service) EstablishNotApplied(ctx context.Context, id string, o *order, variant int) error {
	err := s.bank.Refund(ctx, id)
	if err == nil {
		return nil
	}
	s.metrics.Count("failed")
	isSafe := fault.OutcomeOf(err) == fault.NotApplied && variant > 0
	switch {
	case isSafe, pay.IsRejected(err), fault.KindOf(err).IsRejection():
		o.decline()
		return errors.Join(pay.ErrDeclined, err)
	case variant == 0 && !isInDoubt(err):
		return s.orders.MarkFailed(ctx, id, err)
	case variant == 1:
		return errors.Join(pay.ErrUnavailable, err)
	}
	status := pay.Failed
	o.state = stateDeclined
	if isInDoubt(err) {
		status, o.state = pay.Pending, stateInDoubt
	}
	return errors.Join(err, s.orders.SetStatus(ctx, id, status))
}

func (s *Service) FailAfterLookup(ctx context.Context, cmd pay.Command, o *order) error {
	_, err := s.bank.Charge(ctx, cmd)
	if err != nil {
		if p, lookupErr := s.bank.Get(ctx, cmd.Order); lookupErr == nil && p.Status != pay.Paid {
			o.decline()
		}
	}
	return err
}
