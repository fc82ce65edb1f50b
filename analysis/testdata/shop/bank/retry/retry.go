package retry

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"

	"example.com/shop/bank"
	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

type gateway = bank.Adapter

type Service struct {
	*gateway
	api   *bankapi.Client
	store pay.Store
}

func (s *Service) RetryInLoops(ctx context.Context, cmd pay.Command, id string) {
	for range 3 {
		if _, err := s.Charge(ctx, cmd); err == nil { // want `R-ERR-RETRY-1: a loop retries Adapter.Charge`
			break
		}
	}
	for _, wait := range []time.Duration{1, 2} {
		_, err := outguard.Read(ctx, s.api, func(ctx outguard.ReadContext) (any, error) { return s.api.GetCharge(ctx, id) }) // want `R-ERR-RETRY-1: a loop retries outguard.Read`
		if !errors.Is(err, fault.ErrTimeout) {
			break
		}
		time.Sleep(wait)
	}
	refund := func() error { return s.Refund(ctx, id) }
	for done := false; !done; {
		done = refund() == nil // want `R-RES-RE-X1: a loop repeats`
	}
	for range 2 {
		s.Refund(ctx, id) // want `R-RES-RE-X1: a loop repeats Adapter.Refund`
	}
	for range slices.Values([]int{1, 2}) {
		if _, err := s.Get(ctx, id); err == nil { // want `R-ERR-RETRY-1`
			break
		}
	}
}

func (s *Service) RetryInsideOnce(ctx context.Context, id string) {
	outguard.Once(ctx, s.api, func(ctx outguard.OnceContext) (n int, err error) {
		for range 3 {
			if err = s.api.CreateRefund(ctx, id); err == nil { // want `R-RES-RE-X1`
				break
			}
		}
		return 0, err
	})
}

func (s *Service) RetryWithLibraries(ctx context.Context, cmd pay.Command, id string) {
	helper.RetryOperation(func() error { return s.Refund(ctx, id) })             // want `R-RES-RE-X1: helper.RetryOperation repeats its callback`
	helper.RetryValue(func() (pay.Payment, error) { return s.Charge(ctx, cmd) }) // want `R-ERR-RETRY-1: helper.RetryValue retries`
	helper.CallOnce(func() error { return s.Refund(ctx, id) })
	helper.ForEachItem([]string{id}, func(id string) error { return s.Refund(ctx, id) })
	helper.RetryOperation(func() error { return s.store.Save(ctx, pay.Payment{}) })
	helper.RetryOperation(func() error {
		p, err := s.Get(ctx, id)
		if err == nil && p.Status == pay.Pending {
			return errors.New("not yet")
		}
		return err
	})
}

func (s *Service) CallTwice(ctx context.Context, id string) error {
	err := s.Refund(ctx, id)
	if err != nil {
		err = s.Refund(ctx, id) // want `R-RES-RE-X1: a second call repeats`
	}
	return err
}

func (s *Service) RetryRecursively(ctx context.Context, cmd pay.Command, remainingAttempts int) error {
	_, err := s.Charge(ctx, cmd)
	if err != nil && remainingAttempts > 0 {
		return s.RetryRecursively(ctx, cmd, remainingAttempts-1) // want `R-ERR-RETRY-1: a second call retries`
	}
	return err
}

func (s *Service) IterateOverItems(ctx context.Context, ids []string, byID map[string]int, queue chan string, all iter.Seq[string]) {
	for _, id := range ids {
		s.Refund(ctx, id)
	}
	for i := range ids {
		if s.Refund(ctx, ids[i]) == nil {
			break
		}
	}
	for id := range byID {
		s.Refund(ctx, id)
	}
	for id := range queue {
		s.Refund(ctx, id)
	}
	for id := range all {
		s.Refund(ctx, id)
	}
	for n := range 5 {
		s.Refund(ctx, strconv.Itoa(n))
	}
	for {
		cmd, _ := s.store.Next(ctx)
		s.Refund(ctx, cmd.Order)
	}
}

func (s *Service) PaginateAndPoll(ctx context.Context, id string) error {
	for next := id; next != ""; {
		page, err := s.Get(ctx, next)
		if err != nil {
			return err
		}
		next = page.Next
	}
	for {
		p, err := s.Get(ctx, id)
		if err == nil && p.Status == pay.Paid {
			return nil
		}
		time.Sleep(time.Second)
	}
}

func (s *Service) ResumeCharge(ctx context.Context, cmd pay.Command) {
	for {
		if _, err := s.Charge(outguard.Resumed(ctx, cmd.At), cmd); err == nil {
			return
		}
	}
}
