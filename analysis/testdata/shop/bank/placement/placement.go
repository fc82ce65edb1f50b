package placement

import (
	"context"
	"net/http"

	"github.com/outguard-dev/outguard"

	"example.com/shop/bank"
	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

type Service struct {
	*bank.Adapter
	sys  *outguard.System
	api  *bankapi.Client
	bank pay.Gateway
}

func (s *Service) WrapPortInVerb(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	return outguard.Keyed(ctx, s.sys, cmd.Key, func(ctx outguard.KeyedContext) (pay.Payment, error) { // want `R-RES-OAS-1: a verb wraps an adapter`
		return s.bank.Charge(ctx, cmd)
	})
}

func (s *Service) WrapAdapterThroughHelper(ctx context.Context, cmd pay.Command) (pay.Payment, error) {
	return helper.WriteKeyed(ctx, s.sys, cmd.Key, func(ctx outguard.KeyedContext) (pay.Payment, error) { // want `R-RES-OAS-1: a verb wraps an adapter`
		return s.Charge(ctx, cmd)
	})
}

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	outguard.Read(r.Context(), s.api, func(ctx outguard.ReadContext) (any, error) { // want `R-RES-OAS-1: a verb is called in an HTTP handler`
		return s.api.GetCharge(ctx, "1")
	})
}
