package resend

import (
	"context"
	"time"

	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/bank"
	"example.com/shop/pay"
)

type job struct {
	id           string
	attemptCount int
}

type Service struct {
	bank             *bank.Adapter
	retries, lookups chan job
}

func (s *Service) RetryInGoroutine(ctx context.Context, cmd pay.Command) {
	if err := s.bank.Refund(ctx, cmd.Order); err != nil {
		go func() { s.bank.Refund(context.WithoutCancel(ctx), cmd.Order) }() // want `R-RES-RE-X1: a goroutine repeats Adapter.Refund`
	}
}

func (s *Service) refundLater(ctx context.Context, id string) {
	time.Sleep(time.Second)
	s.bank.Refund(ctx, id)
}

func (s *Service) RetryInHelper(ctx context.Context, id string) {
	if s.bank.Refund(ctx, id) != nil {
		go s.refundLater(ctx, id) // want `R-RES-RE-X1: a goroutine repeats`
	}
}

func (s *Service) RetryFromTimer(ctx context.Context, id string, attemptCount int) {
	if s.bank.Refund(ctx, id) != nil && attemptCount < 3 {
		time.AfterFunc(time.Second, func() { s.RetryFromTimer(ctx, id, attemptCount+1) }) // want `R-RES-RE-X1: a timer repeats`
	}
}

func (s *Service) RescheduleClosure(ctx context.Context, id string) {
	var try func()
	try = func() {
		if s.bank.Refund(ctx, id) != nil {
			time.AfterFunc(time.Second, try) // want `R-RES-RE-X1: a timer repeats`
		}
	}
	try()
}

func (s *Service) HedgeAfterDelay(ctx context.Context, id string) error {
	done := make(chan error, 2)
	send := func() { done <- s.bank.Refund(ctx, id) }
	go send()
	select {
	case err := <-done:
		return err
	case <-time.After(time.Second):
		go send() // want `R-RES-RE-X1: a goroutine repeats`
	}
	return <-done
}

func (s *Service) HedgeInLoop(ctx context.Context, id string) error {
	done := make(chan error, 3)
	for range 3 {
		go func() { done <- s.bank.Refund(ctx, id) }() // want `R-RES-RE-X1: a loop repeats`
		select {
		case err := <-done:
			return err
		case <-time.After(time.Second):
		}
	}
	return <-done
}

func (s *Service) SendTwice(ctx context.Context, id string) {
	s.bank.Refund(ctx, id)
	s.bank.Refund(ctx, id) // want `R-RES-RE-X1: a second call repeats`
}

func (s *Service) RequeueItem(ctx context.Context, ids chan string) {
	for id := range ids {
		if s.bank.Refund(ctx, id) != nil {
			ids <- id // want `R-RES-RE-X1: a channel repeats`
		}
	}
}

func (s *Service) QueueRetry(ctx context.Context, id string, results chan error) {
	err := s.bank.Refund(ctx, id)
	switch {
	case err == nil:
	case fault.OutcomeOf(err) == fault.NotApplied:
		s.retries <- job{id: id}
		time.AfterFunc(time.Second, func() { s.bank.Refund(ctx, id) })
	case fault.OutcomeOf(err) == fault.Applied:
		select {
		case s.retries <- job{id: id}: // want `R-RES-RE-X1: a channel repeats`
		default:
		}
	default:
		s.lookups <- job{id: id}
		results <- err
		go s.refundIfMissing(ctx, id)
	}
}

func (s *Service) RunRetries(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case j := <-s.retries:
			s.refundLater(ctx, j.id)
		}
	}
}

func (s *Service) RunLookups(ctx context.Context) {
	for j := range s.lookups {
		s.refundIfMissing(ctx, j.id)
	}
}

func (s *Service) refundIfMissing(ctx context.Context, id string) {
	if p, err := s.bank.Get(ctx, id); err == nil && p.Status == pay.Paid {
		s.bank.Refund(ctx, id)
	}
}

func (s *Service) SendDifferentWrites(ctx context.Context, cmd pay.Command, other string) {
	go func() { s.bank.Refund(ctx, other) }()
	time.AfterFunc(time.Second, func() { s.bank.Refund(ctx, cmd.Key) })
	s.bank.Refund(ctx, cmd.Order)
	cmd.Order += "-fee"
	s.bank.Refund(ctx, cmd.Order)
}
