package more

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/bank"
	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

type Adapter struct {
	api     *bankapi.Client
	sys     *outguard.System
	port    pay.Gateway
	adapter *bank.Adapter
	now     func() time.Time
	db      *sql.DB
	prefix  string
	pending []string
	mu      sync.Mutex
}

func sendNothing(outguard.KeyedContext) (int, error) { return 0, nil }

func (a *Adapter) RetryWithGoto(ctx context.Context, id string) error {
	attemptCount := 0
retry:
	err := a.adapter.Refund(ctx, id) // want `R-RES-RE-X1`
	if attemptCount++; err != nil && attemptCount < 3 {
		goto retry
	}
	return err
}

func (a *Adapter) RetryWithNewKey(ctx context.Context, cmd pay.Command) (p pay.Payment, err error) {
	for n := 1; n <= 3; n++ {
		cmd.Key = fmt.Sprintf("%s-%d", cmd.Order, n)
		if p, err = a.port.Charge(ctx, cmd); fault.KindOf(err) != fault.Integration { // want `R-ERR-RETRY-1`
			return p, err
		}
		select {
		case <-ctx.Done():
			return p, err
		case <-time.After(time.Second):
		}
	}
	return p, err
}

func (a *Adapter) RetryEachItem(ctx context.Context, ids []string) {
	for _, id := range ids {
		for attempt := 0; attempt < 2; attempt++ {
			if err := a.port.Refund(ctx, id); err != nil { // want `R-RES-RE-X1`
				slog.Warn("refund", "id", id, "attempt", attempt, "err", err)
				continue
			}
			break
		}
	}
}

type policy struct{ max int }

func (p policy) runWithRetries(ctx context.Context, fn func(context.Context) error) (err error) {
	for range p.max {
		if err = fn(ctx); !isRetryable(err) {
			break
		}
	}
	return err
}

func isRetryable(err error) bool { return err != nil && fault.KindOf(err) == fault.Integration }

func (a *Adapter) RetryWithPolicy(ctx context.Context, id string) error {
	return policy{3}.runWithRetries(ctx, func(ctx context.Context) error { return a.adapter.Refund(ctx, id) }) // want `R-RES-RE-X1`
}

func (a *Adapter) HedgeRefund(ctx context.Context, id string) error {
	done := make(chan error, 2)
	for range 2 {
		go func() { done <- a.adapter.Refund(ctx, id) }() // want `R-RES-RE-X1`
	}
	return <-done
}

func (a *Adapter) FlattenErrorInDefer(ctx context.Context, id string) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("refund %s: %v", id, err) // want `R-ERR-RETRY-1`
		}
	}()
	return a.adapter.Refund(ctx, id)
}

func (a *Adapter) CollectErrorTexts(ctx context.Context, ids []string) error {
	var errs []error
	for _, id := range ids {
		if err := a.adapter.Refund(ctx, id); err != nil {
			errs = append(errs, fmt.Errorf("%s: %s", id, err)) // want `R-ERR-RETRY-1`
		}
	}
	return errors.Join(errs...)
}

type opError struct {
	op    string
	cause error
}

func (e *opError) Error() string { return e.op + ": " + e.cause.Error() }

func (a *Adapter) WrapWithoutUnwrap(ctx context.Context, cmd pay.Command) error {
	if _, err := a.adapter.Charge(ctx, cmd); err != nil {
		return &opError{"charge", err} // want `R-ERR-RETRY-1`
	}
	return nil
}

func (a *Adapter) RejectAfterTimeout(ctx context.Context, cmd pay.Command) error {
	_, err := a.adapter.Charge(ctx, cmd)
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.Refused(pay.ErrDeclined) // want `R-ERR-RETRY-1`
	}
	return err
}

func (a *Adapter) BuildKeyFromClock(ctx context.Context, cmd pay.Command) {
	var key strings.Builder
	key.WriteString(cmd.Order)
	key.WriteString(a.now().Format(time.RFC3339))
	outguard.Keyed(ctx, a.api, key.String(), sendNothing) // want `R-ERR-RETRY-3`
}

func (a *Adapter) HashTimestampedBody(ctx context.Context, cmd pay.Command) {
	body, _ := json.Marshal(bankapi.NewCharge{Amount: cmd.Amount, Note: time.Now().String()})
	outguard.Keyed(ctx, a.api, fmt.Sprintf("%x", sha256.Sum256(body)), sendNothing) // want `R-ERR-RETRY-3`
}

func (a *Adapter) BuildKeyFromReceiver(ctx context.Context, cmd pay.Command) {
	outguard.Keyed(ctx, a.api, a.prefix+"-charge", sendNothing) // want `R-ERR-RETRY-3`
}

func (a *Adapter) MutateRequestInVerb(ctx context.Context, cmd pay.Command) {
	req := &bankapi.NewCharge{Amount: cmd.Amount}
	outguard.Keyed(ctx, a.api, cmd.Key, func(ctx outguard.KeyedContext) (any, error) {
		req.Note = rand.Text()
		return a.api.CreateCharge(ctx, *req) // want `R-ERR-RETRY-3`
	})
}

func (a *Adapter) DeriveTimeoutFromOuterContext(parent context.Context, id string) {
	outguard.Read(parent, a.api, func(ctx outguard.ReadContext) (any, error) {
		timeoutCtx, cancel := context.WithTimeout(parent, time.Second)
		defer cancel()
		a.port.Refund(timeoutCtx, id) // want `R-ERR-RETRY-3`
		return a.api.GetCharge(ctx, id)
	})
}

var unguardedClient = &http.Client{Transport: &http.Transport{}}

func (a *Adapter) PostInFallback(ctx context.Context, cmd pay.Command) {
	outguard.Keyed(ctx, a.api, cmd.Key, sendNothing, outguard.Fallback(func(context.Context, error) (int, error) {
		_, err := unguardedClient.PostForm("https://other.example", nil) // want `R-RES-OAS-1`
		return 0, err
	}))
}

func (a *Adapter) InjectDefaultClient(ctx context.Context) {
	sdk := &helper.SDK{HTTP: http.DefaultClient} // want `R-RES-OAS-1`
	outguard.Read(ctx, a.sys, func(ctx outguard.ReadContext) (int, error) { return 0, sdk.Call(ctx) })
}

func castStates(all []bankapi.Charge) (out []pay.Status) {
	for _, c := range all {
		out = append(out, pay.Status(fmt.Sprintf("%s", c.State))) // want `R-RES-OAS-4`
	}
	return out
}

func (a *Adapter) StreamCharges() iter.Seq2[*bankapi.Charge, error] { return nil } // want `R-RES-OAS-X3`

var registry []*outguard.System

func FindSystemByName(name string) *outguard.System {
	for _, sys := range registry {
		if sys.String() == name { // want `R-RES-OAS-X2`
			return sys
		}
	}
	return nil
}

type webContext interface {
	Response() http.ResponseWriter
	Request() *http.Request
}

func (a *Adapter) InstallErrorHandler(set func(func(error, webContext))) {
	set(func(err error, c webContext) {
		go a.port.Refund(context.WithoutCancel(c.Request().Context()), "1") // want `R-ERR-RETRY-X1`
	})
}
