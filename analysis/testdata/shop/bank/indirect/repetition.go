package indirect

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/bank"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

func chargeAt(ctx context.Context, gateway *bank.Adapter, cmd pay.Command) error {
	_, err := gateway.Charge(ctx, cmd)
	return err
}

func (a *Adapter) RetryInHelper(ctx context.Context, cmd pay.Command) error {
	if _, err := a.first.Charge(ctx, cmd); err != nil {
		return chargeAt(ctx, a.first, cmd) // want `R-ERR-RETRY-1: a second call retries`
	}
	return nil
}

func (a *Adapter) FailOverInHelper(ctx context.Context, cmd pay.Command) error {
	if _, err := a.first.Charge(ctx, cmd); err != nil {
		return chargeAt(ctx, a.second, cmd) // want `R-RES-RE-X1: .* to another provider`
	}
	return nil
}

func (a *Adapter) FailOverByArguments(ctx context.Context, id string) error {
	return helper.CallUntilSuccess( // want `R-RES-RE-X1: .* to another provider`
		func() error { return a.first.Refund(ctx, id) },
		func() error { return a.second.Refund(ctx, id) },
	)
}

func (a *Adapter) refundIfNotApplied(ctx context.Context, id string, cause error) error {
	if fault.OutcomeOf(cause) != fault.NotApplied {
		return cause
	}
	return a.second.Refund(ctx, id)
}

func (a *Adapter) FailOverAfterCheck(ctx context.Context, id string) error {
	if err := a.first.Refund(ctx, id); err != nil {
		return a.refundIfNotApplied(ctx, id, err)
	}
	return nil
}

func (a *Adapter) FailOverFreshCharge(ctx context.Context, cmd pay.Command) error {
	_, err := a.first.Charge(helper.MarkFresh(ctx), cmd)
	if err != nil && fault.OutcomeOf(err) == fault.NotApplied {
		_, err = a.second.Charge(ctx, cmd)
	}
	return err
}

func (a *Adapter) RepeatComputedArgument(ctx context.Context, id string) error {
	if a.first.Refund(ctx, strings.TrimSpace(id)) == nil {
		return nil
	}
	return a.first.Refund(ctx, strings.TrimSpace(id)) // want `R-RES-RE-X1: a second call repeats`
}

func (a *Adapter) RetryWithNewKey(ctx context.Context, cmd pay.Command) (err error) {
	for range 3 {
		cmd.Key = helper.NewID()
		if _, err = a.first.Charge(ctx, cmd); err == nil { // want `R-ERR-RETRY-1: a loop retries` `R-ERR-RETRY-3: the key is regenerated`
			break
		}
	}
	return err
}

func (a *Adapter) RepeatFailedItem(ctx context.Context, ids []string) {
	for i := 0; i < len(ids); i++ {
		if a.first.Refund(ctx, ids[i]) != nil { // want `R-RES-RE-X1: a loop repeats`
			i--
		}
	}
}

func retryByID(ctx context.Context, id string, send func(context.Context, string) error) error {
	return helper.RetryOperation(func() error { return send(ctx, id) })
}

func (a *Adapter) RetryMethodValue(ctx context.Context, id string) error {
	return retryByID(ctx, id, a.port.Refund) // want `R-RES-RE-X1: .* repeats its callback`
}

func (a *Adapter) resumeCharge(ctx context.Context, cmd pay.Command) error {
	_, err := a.first.Charge(outguard.Resumed(ctx, cmd.At), cmd)
	return err
}

func (a *Adapter) ResumeInHelper(ctx context.Context, cmd pay.Command) (err error) {
	for range 3 {
		if err = a.resumeCharge(ctx, cmd); err == nil {
			break
		}
	}
	return err
}

func (a *Adapter) ChargeAnotherOrderAfterDecline(ctx context.Context, cmd pay.Command, order string) error {
	_, err := a.first.Charge(ctx, cmd)
	if errors.Is(err, pay.ErrDeclined) {
		cmd.Key, cmd.Order = order, order
		_, err = a.first.Charge(ctx, cmd)
	}
	return err
}

func (a *Adapter) PollRecursively(ctx context.Context, id string, remaining int) error {
	_, err := a.first.Get(ctx, id)
	if errors.Is(err, pay.ErrNotFound) && remaining > 0 {
		return a.PollRecursively(ctx, id, remaining-1)
	}
	return err
}

func waitForTick(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Second):
		return true
	}
}

func (a *Adapter) SendHeartbeats(ctx context.Context, id string) {
	for waitForTick(ctx) {
		a.first.Refund(ctx, id)
	}
}

func ServeAgain(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		recorder := httptest.NewRecorder()
		next.ServeHTTP(recorder, r)
		if recorder.Code >= 500 {
			next.ServeHTTP(w, r.Clone(r.Context())) // want `R-ERR-RETRY-X1: the handler runs again`
		}
	}
}

func (a *Adapter) WriteCardError(w http.ResponseWriter, r *http.Request, err *pay.CardError) {
	a.first.Get(r.Context(), "1") // want `R-ERR-RETRY-X1`
}
