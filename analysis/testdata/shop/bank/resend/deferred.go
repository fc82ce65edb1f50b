package resend

import (
	"context"

	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/bank"
	"example.com/shop/pay"
)

func ResendInDefer(ctx context.Context, b *bank.Adapter, id string) (err error) {
	defer func() {
		if err != nil {
			err = b.Refund(ctx, id) // want `R-RES-RE-X1: a deferred function repeats Adapter.Refund`
		}
	}()
	return b.Refund(ctx, id)
}

func RetryInDefer(ctx context.Context, b *bank.Adapter, cmd pay.Command) (p pay.Payment, err error) {
	defer func() {
		if fault.KindOf(err) == fault.Integration {
			p, err = b.Charge(ctx, cmd) // want `R-ERR-RETRY-1: a deferred function retries Adapter.Charge`
		}
	}()
	return b.Charge(ctx, cmd)
}

func ResendUnlessRefunded(ctx context.Context, b *bank.Adapter, id string) error {
	isRefunded := false
	defer func() {
		if !isRefunded {
			b.Refund(ctx, id) // want `a deferred function repeats`
		}
	}()
	if err := b.Refund(ctx, id); err != nil {
		return err
	}
	isRefunded = true
	return nil
}

func RefundUnlessSent(ctx context.Context, b *bank.Adapter, id string, prepare func() error) error {
	isSent := false
	defer func() {
		if !isSent {
			b.Refund(ctx, id)
		}
	}()
	if err := prepare(); err != nil {
		return err
	}
	isSent = true
	return b.Refund(ctx, id)
}

func ResendUnappliedInDefer(ctx context.Context, b *bank.Adapter, id string) (err error) {
	defer func() {
		if err != nil && fault.OutcomeOf(err) == fault.NotApplied {
			err = b.Refund(ctx, id)
		}
	}()
	return b.Refund(ctx, id)
}

func RefundAfterPanic(ctx context.Context, b *bank.Adapter, id string, prepare func()) (err error) {
	defer func() {
		if recover() != nil {
			err = b.Refund(ctx, id)
		}
	}()
	prepare()
	return b.Refund(ctx, id)
}
