package indirect

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/pay"
)

type record struct{ status pay.Status }

type recordStore interface {
	Load(ctx context.Context, id string) (*record, error)
	Publish(ctx context.Context, event any) error
}

type refundFailed struct{ id string }

type textError struct{ text string }

func (e *textError) Error() string { return e.text }

func newTextError(cause error) *textError { return &textError{cause.Error()} }

func newPendingError(id string) error { return fault.New(fault.Integration, id+" is pending") }

func (a *Adapter) ReplaceError(ctx context.Context, id string) error {
	err := a.first.Refund(ctx, id)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err() // want `R-ERR-RETRY-1: .* is replaced`
	case id == "constructor":
		return newPendingError(id) // want `R-ERR-RETRY-1: .* is replaced`
	case id == "text":
		return newTextError(err) // want `R-ERR-RETRY-1: .* is converted to text`
	case fault.OutcomeOf(err) != fault.NotApplied:
		return newPendingError(id)
	}
	return err
}

func (a *Adapter) ReplaceInIterator(ctx context.Context, ids string) error {
	for id := range strings.SplitSeq(ids, ",") {
		if a.first.Refund(ctx, id) != nil {
			return pay.ErrDeclined // want `R-ERR-RETRY-1: .* is replaced`
		}
	}
	return nil
}

func (a *Adapter) ReplaceReceivedError(ctx context.Context, id string) error {
	results := make(chan error, 1)
	go func() { results <- a.first.Refund(ctx, id) }()
	if <-results != nil {
		return pay.ErrDeclined // want `R-ERR-RETRY-1: .* is replaced`
	}
	return nil
}

func (a *Adapter) FailByCapturedError(ctx context.Context, id string, once *sync.Once) {
	var err error
	once.Do(func() { err = a.first.Refund(ctx, id) })
	if err != nil {
		a.orders.SetStatus(ctx, id, pay.Failed) // want `R-ERR-RETRY-1: .* the state Failed`
	}
}

func (a *Adapter) closeRecord(ctx context.Context, id string) {
	if r, err := a.records.Load(ctx, id); err == nil {
		r.status = pay.Failed
	}
}

func (a *Adapter) FailOwnRecord(ctx context.Context, id string) {
	if a.first.Refund(ctx, id) != nil {
		a.closeRecord(ctx, id)                   // want `R-ERR-RETRY-1: .* a definite failure in Adapter.closeRecord`
		a.records.Publish(ctx, refundFailed{id}) // want `R-ERR-RETRY-1: .* the event refundFailed`
	}
}

func (a *Adapter) FailByDeferredFlag(ctx context.Context, id string) error {
	isDone := false
	defer func() {
		if !isDone {
			a.orders.SetStatus(ctx, id, pay.Failed) // want `R-ERR-RETRY-1: .* the state Failed`
		}
	}()
	if err := a.first.Refund(ctx, id); err != nil {
		return err
	}
	isDone = true
	return nil
}

var isRejectionByKind = map[fault.Kind]bool{fault.Domain: true, fault.Validation: true}

func isFinal(outcome fault.Outcome) bool { return outcome == fault.NotApplied }

func findCardError(err error) *pay.CardError {
	cardError, _ := errors.AsType[*pay.CardError](err)
	return cardError
}

func (a *Adapter) EstablishIndirectly(ctx context.Context, id string) error {
	err := a.first.Refund(ctx, id)
	isRejected := func() bool { return fault.KindOf(err).IsRejection() }
	switch {
	case err == nil:
		return nil
	case isRejected(), findCardError(err) != nil, slices.Contains([]fault.Outcome{fault.NotApplied}, fault.OutcomeOf(err)):
		return pay.ErrDeclined
	case isFinal(fault.OutcomeOf(err)), isRejectionByKind[fault.KindOf(err)]:
		return pay.ErrDeclined
	}
	return err
}
