package errs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/bank"
	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

type Adapter struct {
	*bank.Adapter
	api *bankapi.Client
}

type textError struct{ text string }

func (f *textError) Error() string { return f.text }

type wrappingError struct{ err error }

func (w wrappingError) Error() string { return w.err.Error() }
func (w wrappingError) Unwrap() error { return w.err }

func (a *Adapter) LoseError(ctx context.Context, id string, variant int) error {
	err := a.Refund(ctx, id)
	if err == nil {
		return nil
	}
	switch variant {
	case 0:
		return errors.New(err.Error()) // want `R-ERR-RETRY-1: .* is converted to text, and loses its kind and outcome`
	case 1:
		return pay.ErrDeclined // want `R-ERR-RETRY-1: .* is replaced by another`
	case 2:
		return fmt.Errorf("%w: %v", pay.ErrDeclined, err) // want `R-ERR-RETRY-1`
	case 3:
		return helper.FlattenError("refund", err) // want `R-ERR-RETRY-1: .* is passed to helper.FlattenError`
	case 4:
		return &textError{err.Error()} // want `R-ERR-RETRY-1`
	case 5:
		_, err := a.Get(ctx, id) // want `R-ERR-RETRY-1: .* is replaced`
		return err
	case 6:
		return replaceError[int](err) // want `R-ERR-RETRY-1`
	}
	if _, ok := outguard.ErrorBody[bankapi.Rejection](err); ok {
		return pay.ErrDeclined // want `R-ERR-RETRY-1`
	}
	if errors.Is(err, fault.ErrTimeout) {
		return fault.New(fault.Technical, "try again") // want `R-ERR-RETRY-1`
	}
	return err
}

func replaceError[T any](error) error { return errors.New("failed") }

func (a *Adapter) PreserveError(ctx context.Context, id string, variant int) error {
	err := a.Refund(ctx, id)
	switch {
	case err == nil:
		return pay.ErrNotFound
	case errors.Is(err, pay.ErrDeclined):
		return pay.ErrNotFound
	case fault.KindOf(err) == fault.Domain:
		return fmt.Errorf("%w: %v", pay.ErrDeclined, err)
	case variant == 0:
		slog.Error(fmt.Sprintf("refund: %v", err))
		return helper.WrapError("refund", err)
	case variant == 1:
		return wrappingError{err}
	case variant == 2:
		return errors.Join(pay.ErrUnavailable, err)
	}
	p, lookupErr := a.Get(ctx, id)
	if lookupErr != nil {
		return fmt.Errorf("%w, and the lookup failed: %w", err, lookupErr)
	}
	if p.Status != pay.Paid {
		return pay.ErrDeclined
	}
	return nil
}

func (a *Adapter) ReplaceReadError(ctx context.Context, id string) error {
	_, err := a.Get(ctx, id)
	if status, ok := errors.AsType[*outguard.StatusError](err); ok && status.Status == 404 {
		return pay.ErrNotFound
	}
	if err != nil {
		return pay.ErrNotFound // want `R-ERR-RETRY-1: .* loses its kind;`
	}
	return nil
}

func (a *Adapter) ReplaceErrorInsideVerb(ctx context.Context, id string, variant int) {
	outguard.Once(ctx, a.api, func(ctx outguard.OnceContext) (int, error) {
		err := a.api.CreateRefund(ctx, id)
		if _, ok := outguard.ErrorBody[bankapi.Rejection](err); ok {
			return 0, pay.ErrDeclined
		}
		switch {
		case err == nil:
			return 0, fault.Refused(pay.ErrDeclined)
		case variant == 0:
			return 0, fault.InDoubt(fmt.Errorf("refund: %v", err))
		case variant == 1:
			return 0, fmt.Errorf("%w: %v", pay.ErrDeclined, err)
		}
		return 0, errors.New("refund: " + err.Error()) // want `R-ERR-RETRY-1: the error of Client.CreateRefund is converted to text`
	}, outguard.Fallback(func(context.Context, error) (int, error) { return 1, nil }))
}
