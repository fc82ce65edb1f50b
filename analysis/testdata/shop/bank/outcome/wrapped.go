package outcome

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/pay"
)

type upstreamError struct{ cause error }

func (e upstreamError) Error() string    { return "upstream error" }
func (e upstreamError) Unwrap() error    { return e.cause }
func (e upstreamError) Kind() fault.Kind { return fault.Integration }

func (r *resolver) WrapInDomainType(ctx context.Context, id string) error {
	if err := r.bank.Refund(ctx, id); err != nil {
		return &pay.CardError{Cause: err} // want `the error of Adapter.Refund becomes a rejection`
	}
	return nil
}

func (r *resolver) WrapByOutcome(ctx context.Context, id string) error {
	switch err := r.bank.Refund(ctx, id); {
	case err == nil:
		return nil
	case fault.OutcomeOf(err) == fault.NotApplied:
		return &pay.CardError{Cause: err}
	default:
		return upstreamError{err}
	}
}

func (r *resolver) CollectMessages(ctx context.Context, ids []string) error {
	var messages []string
	for _, id := range ids {
		if err := r.bank.Refund(ctx, id); err != nil {
			messages = append(messages, id+": "+err.Error())
		}
	}
	if len(messages) > 0 {
		return errors.New(strings.Join(messages, "; ")) // want `the error of Adapter.Refund is converted to text`
	}
	return nil
}

func (r *resolver) CollectWrappedErrors(ctx context.Context, ids []string) error {
	var errs []error
	for _, id := range ids {
		if err := r.bank.Refund(ctx, id); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", id, err))
		}
	}
	if len(errs) > 0 {
		return fmt.Errorf("%d refunds: %w", len(errs), errors.Join(errs...))
	}
	return nil
}

func (r *resolver) FailAfterIntegrationType(ctx context.Context, id string) error {
	err := r.bank.Refund(ctx, id)
	if _, ok := errors.AsType[upstreamError](err); ok {
		return errors.Join(err, r.orders.SetStatus(ctx, id, pay.Failed)) // want `becomes the state Failed`
	}
	return err
}
