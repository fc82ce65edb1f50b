package more

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/problem"
	"github.com/outguard-dev/outguard/wire"
	"golang.org/x/sync/errgroup"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/bank/internal/mapper"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

func (a *Adapter) RefundEachRow(ctx context.Context, rows *sql.Rows) error {
	var id string
	for rows.Next() {
		if err := rows.Scan(&id); err != nil {
			return fmt.Errorf("scan: %v", err)
		}
		if err := a.adapter.Refund(ctx, id); err != nil {
			slog.Warn("refund", "err", err)
		}
	}
	return nil
}

func (a *Adapter) RefundEachLine(ctx context.Context, in io.Reader) {
	for s := bufio.NewScanner(in); s.Scan(); {
		a.adapter.Refund(ctx, strings.TrimSpace(s.Text()))
	}
}

func (a *Adapter) RefundEachDecodedCommand(ctx context.Context, d *json.Decoder) {
	var cmd pay.Command
	for d.Decode(&cmd) == nil {
		a.adapter.Refund(ctx, cmd.Order)
	}
}

func (a *Adapter) DrainQueue(ctx context.Context) {
	for len(a.pending) > 0 {
		id := a.pending[0]
		a.pending = a.pending[1:]
		a.adapter.Refund(ctx, id)
	}
}

type node struct {
	id   string
	next *node
}

func (a *Adapter) FindFirstPayment(ctx context.Context, head *node) (p pay.Payment, err error) {
	for n := head; n != nil; n = n.next {
		if p, err = a.adapter.Get(ctx, n.id); err == nil {
			break
		}
	}
	return p, err
}

func (a *Adapter) RefundInParallel(ctx context.Context, cmds []pay.Command) error {
	g, ctx := errgroup.WithContext(ctx)
	for i := 0; i < len(cmds); i++ {
		g.Go(func() error { return a.adapter.Refund(ctx, cmds[i].Order) })
		func() { a.adapter.Refund(ctx, cmds[i].Key) }()
	}
	return g.Wait()
}

func (a *Adapter) AdvanceCursorInVerb(ctx context.Context) error {
	cursor := "first"
	for cursor != "" {
		_, err := outguard.Once(ctx, a.api, func(ctx outguard.OnceContext) (int, error) {
			page, err := a.api.GetCharge(ctx, cursor)
			if err != nil {
				return 0, err
			}
			cursor = page.Next
			return 0, a.api.CreateRefund(ctx, page.ID)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Adapter) PollPayment(ctx context.Context, id string) (pay.Payment, error) {
	tick := time.NewTicker(time.Second)
	for {
		p, err := a.port.Get(ctx, id)
		switch {
		case fault.KindOf(err) == fault.Integration:
		case err != nil:
			return p, err
		case p.Status != pay.Pending:
			return p, nil
		}
		select {
		case <-ctx.Done():
			return p, fmt.Errorf("waiting for %s: %w", id, ctx.Err())
		case <-tick.C:
		}
	}
}

func (a *Adapter) refundNextCommand(ctx context.Context, store pay.Store, limit int) error {
	cmd, err := store.Next(ctx)
	if err != nil {
		return err
	}
	return a.adapter.Refund(ctx, cmd.Order)
}

func (a *Adapter) RunWorker(ctx context.Context, store pay.Store) {
	for ctx.Err() == nil {
		if err := a.refundNextCommand(ctx, store, 10); err != nil {
			time.Sleep(time.Second)
		}
	}
}

func (a *Adapter) SaveAfterCharge(ctx context.Context, cmd pay.Command) error {
	p, err := a.adapter.Charge(ctx, cmd)
	if err != nil {
		return err
	}
	return helper.RetryOperation(func() error {
		_, err := a.db.ExecContext(ctx, "insert", p.ID)
		return err
	})
}

func (a *Adapter) GetOrCreate(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := a.adapter.Get(ctx, cmd.Order)
	if errors.Is(err, pay.ErrNotFound) {
		if cmd.Amount == 0 {
			return p, fault.Invalid("amount", "is required")
		}
		return a.adapter.Charge(ctx, cmd)
	}
	return p, err
}

var errPending = fault.New(fault.Integration, "the payment is being confirmed")

func (a *Adapter) MapErrorByOutcome(ctx context.Context, cmd pay.Command) error {
	_, err := a.adapter.Charge(ctx, cmd)
	if err == nil {
		return nil
	}
	switch fault.OutcomeOf(err) {
	case fault.NotApplied:
		return pay.ErrDeclined
	default:
		return errPending
	}
}

func (a *Adapter) CompensateCharge(ctx context.Context, cmd pay.Command, store pay.Store) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("order %s: %w", cmd.Order, err)
		}
	}()
	p, err := a.adapter.Charge(ctx, cmd)
	if err != nil {
		return err
	}
	if err = store.Save(ctx, p); err != nil {
		if refundErr := a.adapter.Refund(ctx, p.ID); refundErr != nil {
			return errors.Join(err, refundErr)
		}
		return errors.New("the order was not saved")
	}
	return nil
}

func (a *Adapter) DeriveKeyFromCommand(ctx context.Context, cmd pay.Command) {
	started := time.Now()
	body, _ := json.Marshal(cmd)
	slog.Info("charge", "cmd", cmd, "at", started)
	outguard.Keyed(ctx, a.api, fmt.Sprintf("%s-%s-%x", a.prefix, cmd.At.Format(time.DateOnly), sha256.Sum256(body)), sendNothing)
}

func (a *Adapter) UseStoredKey(ctx context.Context, order string) {
	key := rand.Text()
	if a.db.QueryRowContext(ctx, "insert or keep, returning the key", order, key).Scan(&key) == nil {
		outguard.Keyed(ctx, a.api, key, sendNothing)
	}
}

func (a *Adapter) ChargeInstalments(ctx context.Context, cmd pay.Command) {
	for n := range 3 {
		outguard.Keyed(ctx, a.api, cmd.Key+"/"+strconv.Itoa(n), sendNothing)
	}
}

func (a *Adapter) AddDateHeader(ctx context.Context, cmd pay.Command) {
	attempts := 0
	outguard.Keyed(ctx, a.api, cmd.Key, func(ctx outguard.KeyedContext) (any, error) {
		attempts++
		total := int64(0)
		for range 2 {
			total += cmd.Amount
		}
		return a.api.CreateCharge(wire.WithHeader(ctx, "Date", time.Now().String()), bankapi.NewCharge{Amount: total})
	})
}

func startSpan(ctx context.Context, name string) (context.Context, func()) { return ctx, func() {} }

func (a *Adapter) FallBackToSecondProvider(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	return outguard.Keyed(outguard.Fresh(ctx), a.api, cmd.Key, func(ctx outguard.KeyedContext) (pay.Payment, error) {
		traced, end := startSpan(ctx, "charge")
		defer end()
		return mapper.ConvertPayment(a.api.CreateCharge(outguard.Within(ctx, traced), bankapi.NewCharge{}))
	}, outguard.Fallback(func(ctx context.Context, cause error) (pay.Payment, error) {
		if fault.OutcomeOf(cause) != fault.NotApplied {
			return pay.Payment{Status: pay.Pending}, nil
		}
		return a.port.Charge(context.WithoutCancel(ctx), cmd)
	}))
}

var statuses = map[bankapi.State]pay.Status{bankapi.StateOpen: pay.Pending, bankapi.StatePaid: pay.Paid}

func (a *Adapter) LookUpInMaps(c string, clients map[string]pay.Gateway) (pay.Status, pay.Gateway, bool) {
	status, ok := statuses[bankapi.State(c)]
	return status, clients[c], ok
}

func (a *Adapter) RefundBatch(w http.ResponseWriter, r *http.Request) {
	for _, id := range r.URL.Query()["id"] {
		if err := a.port.Refund(r.Context(), id); err != nil {
			writeProblem(w, r, err)
			return
		}
	}
}

func writeProblem(w http.ResponseWriter, r *http.Request, err error) {
	for e := err; e != nil; e = errors.Unwrap(e) {
		slog.DebugContext(r.Context(), e.Error())
	}
	problem.Write(w, r, err)
}
