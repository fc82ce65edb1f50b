package outcome

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/problem"
	"golang.org/x/sync/errgroup"

	"example.com/shop/bank"
	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/pay"
)

type metrics interface{ Count(label string) }

type Service struct {
	api     *bankapi.Client
	bank    *bank.Adapter
	port    pay.Gateway
	orders  pay.Orders
	metrics metrics
}

func (s *Service) DiscardErrors(ctx context.Context, cmd pay.Command, a, b, c, d string) pay.Payment {
	s.bank.Refund(ctx, a)           // want `R-ERR-RETRY-1: the error of Adapter.Refund is dropped or only logged`
	_ = s.port.Refund(ctx, b)       // want `is dropped`
	go s.bank.Refund(ctx, c)        // want `is dropped`
	defer s.bank.Refund(ctx, d)     // want `is dropped`
	p, _ := s.bank.Charge(ctx, cmd) // want `is dropped`
	return p
}

func logError(err error) { slog.Error("write", "err", err) }

func (s *Service) LogAndContinue(ctx context.Context, ids []string) error {
	failureCount := 0
	for _, id := range ids {
		if err := s.bank.Refund(ctx, id); err != nil { // want `is dropped`
			failureCount++
			s.metrics.Count("failed")
			logError(fmt.Errorf("%s: %w", id, err))
			continue
		}
	}
	slog.Info("done", "failures", failureCount)
	return nil
}

func (s *Service) LogOutcome(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	p, err := s.bank.Charge(ctx, cmd) // want `is dropped`
	if err != nil {
		log.Printf("%v: %s", fault.OutcomeOf(err), err.Error())
		return pay.Payment{}, nil
	}
	return p, nil
}

func (s *Service) IgnoreTimeout(ctx context.Context, id string) error {
	err := s.bank.Refund(ctx, id) // want `is dropped`
	if errors.Is(err, fault.ErrTimeout) {
		return nil
	}
	return err
}

func (s *Service) ReturnBool(ctx context.Context, id string) bool {
	return s.bank.Refund(ctx, id) == nil // want `is dropped`
}

func (s *Service) LogCompensation(ctx context.Context, id string) error {
	err := s.orders.SetStatus(ctx, id, pay.Paid)
	if err != nil {
		if err := s.ReturnError(ctx, id); err != nil { // want `is dropped`
			slog.Warn("refund", "err", err)
		}
	}
	return err
}

func (s *Service) DiscardGroupError(ctx context.Context, id string) {
	var g errgroup.Group
	g.Go(func() error { return s.bank.Refund(ctx, id) })
	g.Wait() // want `is dropped`
}

func (s *Service) LogForever(ctx context.Context, ids chan string) {
	for {
		if err := s.bank.Refund(ctx, <-ids); err != nil { // want `is dropped`
			logError(err)
		}
	}
}

func (s *Service) ReturnError(ctx context.Context, id string) error { return s.bank.Refund(ctx, id) }

func (s *Service) IgnoreRead(ctx context.Context, id string) {
	s.bank.Get(ctx, id)
	s.orders.SetStatus(ctx, id, pay.Paid)
}

func (s *Service) IgnoreRejection(ctx context.Context, id string) error {
	if err := s.bank.Refund(ctx, id); err != nil && fault.OutcomeOf(err) != fault.NotApplied {
		return err
	}
	return nil
}

func (s *Service) storePending(ctx context.Context, id string) error {
	err := s.bank.Refund(ctx, id)
	if err != nil {
		s.orders.SetStatus(ctx, id, pay.Pending)
	}
	return err
}

func (s *Service) LogHandledError(ctx context.Context, id string) {
	if err := s.storePending(ctx, id); err != nil {
		logError(err)
	}
}

func (s *Service) ReturnPending(ctx context.Context, cmd pay.Command) pay.Payment {
	p, err := s.bank.Charge(ctx, cmd)
	if err != nil {
		return pay.Payment{Status: pay.Pending}
	}
	return p
}

func (s *Service) LeavePending(ctx context.Context, id string) {
	switch err := s.bank.Refund(ctx, id); {
	case err == nil:
		s.orders.SetStatus(ctx, id, pay.Paid)
	case fault.OutcomeOf(err) == fault.NotApplied:
		s.orders.SetStatus(ctx, id, pay.Failed)
	default:
		logError(err)
	}
}

func (s *Service) LookUpResult(ctx context.Context, id string) (pay.Payment, error) {
	if err := s.bank.Refund(ctx, id); err != nil {
		logError(err)
	}
	return s.bank.Get(ctx, id)
}

func (s *Service) CollectErrors(ctx context.Context, ids []string, results chan error) (first error) {
	errs := make([]error, len(ids))
	var wg sync.WaitGroup
	for i, id := range ids {
		wg.Go(func() { errs[i] = s.bank.Refund(ctx, id) })
	}
	for _, id := range ids {
		results <- s.bank.Refund(ctx, id)
	}
	for _, id := range ids {
		if err := s.bank.Refund(ctx, id); err != nil && first == nil {
			first = err
		}
	}
	wg.Wait()
	return errors.Join(first, errors.Join(errs...))
}

func (s *Service) JoinErrors(ctx context.Context, ids []string) error {
	var errs []error
	for _, id := range ids {
		errs = append(errs, s.bank.Refund(ctx, id))
	}
	return errors.Join(errs...)
}

func (s *Service) ReturnWithDefer(ctx context.Context, id string) (err error) {
	defer func() { slog.Info("refund", "err", err) }()
	if err = s.bank.Refund(ctx, id); err != nil {
		return
	}
	return nil
}

func (s *Service) SendHeartbeat(ctx context.Context, id string) {
	for range time.Tick(time.Minute) {
		if err := s.bank.Refund(ctx, id); err != nil {
			logError(err)
		}
	}
}

func (s *Service) ExitOnError(ctx context.Context, id string) {
	if err := s.bank.Refund(ctx, id); err != nil {
		log.Fatal(err)
	}
}

func (s *Service) WriteProblem(w http.ResponseWriter, r *http.Request) {
	if err := s.bank.Refund(r.Context(), "1"); err != nil {
		problem.Write(w, r, err)
	}
}
