package main

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/dburl"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

const (
	envWorker   = "OUTGUARD_CRASH_WORKER"
	envDatabase = "OUTGUARD_CRASH_DATABASE"
	envBank     = "OUTGUARD_CRASH_BANK"
)

// The kinds of payment. A reference starts with its kind.
const (
	charge   = "charge"   // keyed
	order    = "order"    // keyed, and submitted in a transaction
	transfer = "transfer" // unkeyed
	payout   = "payout"   // unkeyed, with no lookup
)

var kinds = []string{charge, charge, order, transfer, transfer, payout}

type receipt struct {
	ID string `json:"id"`
}

// service is one worker process: it submits payments and runs the queue.
type service struct {
	id, bank   string
	sys        *outguard.System
	queue      *durable.Queue
	operations map[string]*durable.Operation[payment, receipt]
}

// runWorker submits payments until it reads a line from stdin, and returns when stdin is closed.
func runWorker(ctx context.Context) (err error) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	submitCtx, stopSubmissions := context.WithCancel(ctx)
	go func() {
		in := bufio.NewReader(os.Stdin)
		_, _ = in.ReadString('\n')
		stopSubmissions()
		_, _ = io.Copy(io.Discard, in)
		cancel()
	}()

	s := &service{id: os.Getenv(envWorker), bank: os.Getenv(envBank)}
	s.sys, err = outguard.NewSystem("bank", outguard.Config{Defaults: outguard.Settings{
		Idempotency: outguard.Idempotency{Header: "Idempotency-Key", Lifetime: time.Hour},
		Retry:       outguard.RetrySettings{Attempts: 2, Wait: 10 * time.Millisecond},
		Breaker:     outguard.BreakerSettings{OpenFor: 200 * time.Millisecond},
	}})
	if err != nil {
		return err
	}
	cfg := fastConfig
	if *defaults {
		cfg = durable.Config{}
	}
	retryUntilSuccess(ctx, func() (err error) {
		s.queue, err = durable.Open(ctx, dburl.ParseAddress(os.Getenv(envDatabase)), cfg)
		return err
	})
	if s.queue == nil {
		return ctx.Err()
	}
	s.defineOperations()
	if err := s.serveWebhooks(); err != nil {
		return err
	}

	for _, reference := range flag.Args() {
		go s.submitPayment(ctx, reference)
	}
	for caller := range 3 {
		go func() {
			for n := 0; policy.SleepWithContext(submitCtx, rand.N(40*time.Millisecond)); n++ {
				s.submitPayment(ctx, fmt.Sprintf("%s-%s-%d-%d", kinds[rand.N(len(kinds))], s.id, caller, n))
			}
		}()
	}
	retryUntilSuccess(ctx, func() error { return s.queue.Run(ctx) })
	return s.queue.Close()
}

// retryUntilSuccess calls fn until it returns nil or ctx is cancelled, to outlast a database restart.
func retryUntilSuccess(ctx context.Context, fn func() error) {
	for fn() != nil {
		if !policy.SleepWithContext(ctx, 100*time.Millisecond) {
			return
		}
	}
}

func (s *service) defineOperations() {
	s.operations = map[string]*durable.Operation[payment, receipt]{}
	for kind, spec := range map[string]durable.Spec[payment, receipt]{
		charge:   {Method: s.sendCharge, LookUp: s.findPayment},
		order:    {Method: s.sendCharge, LookUp: s.findPayment},
		transfer: {Method: s.sendTransfer, LookUp: s.findPayment},
		payout:   {Method: s.sendTransfer},
	} {
		spec.Name = kind
		spec.Done = func(ctx context.Context, tx *sql.Tx, p payment, _ receipt, _ error) error {
			_, err := tx.ExecContext(ctx, "INSERT INTO hooks VALUES ($1)", p.Reference)
			return err
		}
		s.operations[kind] = durable.Define(s.queue, spec)
	}
}

func (s *service) submitPayment(ctx context.Context, reference string) {
	kind, _, _ := strings.Cut(reference, "-")
	op, reported := s.operations[kind], pending
	fmt.Println(submitting, reference)
	retryUntilSuccess(ctx, func() error {
		if kind == order {
			return store.RunInTx(ctx, s.queue.DB(), func(tx *sql.Tx) error {
				_, err := op.SubmitTx(ctx, tx, reference, payment{reference})
				return err
			})
		}
		_, err := op.Submit(ctx, reference, payment{reference})
		switch _, isPending := errors.AsType[*durable.Pending](err); {
		case err == nil:
			reported = succeeded
		case fault.OutcomeOf(err) == fault.NotApplied:
			reported = rejected
		case !isPending:
			return err
		}
		return nil
	})
	if ctx.Err() == nil {
		fmt.Println(reported, reference)
	}
}

func (s *service) sendCharge(ctx context.Context, p payment) (receipt, error) {
	time.Sleep(rand.N(20 * time.Millisecond)) // so that kills also occur between fetching a job and sending
	return outguard.Keyed(ctx, s.sys, p.Reference, func(ctx outguard.KeyedContext) (receipt, error) {
		return s.sendRequest(ctx, http.MethodPost, "/charges", p)
	})
}

func (s *service) sendTransfer(ctx context.Context, p payment) (receipt, error) {
	return outguard.Once(ctx, s.sys, func(ctx outguard.OnceContext) (receipt, error) {
		return s.sendRequest(ctx, http.MethodPost, "/transfers", p)
	})
}

func (s *service) findPayment(ctx context.Context, p payment) (receipt, error) {
	r, err := outguard.Read(ctx, s.sys, func(ctx outguard.ReadContext) (receipt, error) {
		return s.sendRequest(ctx, http.MethodGet, "/transfers?reference="+p.Reference, p)
	})
	if status, ok := errors.AsType[*outguard.StatusError](err); ok && status.Status == http.StatusNotFound {
		return r, durable.ErrNotApplied
	}
	return r, err
}

func (s *service) sendRequest(ctx context.Context, method, target string, p payment) (r receipt, err error) {
	var body []byte
	if method == http.MethodPost {
		body, _ = json.Marshal(p) // a struct of strings always encodes
	}
	req, err := http.NewRequestWithContext(ctx, method, s.bank+target, bytes.NewReader(body))
	if err != nil {
		return r, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(workerHeader, s.id)
	resp, err := s.sys.HTTPClient().Do(req)
	if err != nil {
		return r, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return r, errors.New(resp.Status)
	}
	return r, json.NewDecoder(resp.Body).Decode(&r)
}
