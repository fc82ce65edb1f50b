package systems

import (
	"errors"
	"os"
	"sync"

	"github.com/outguard-dev/outguard"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

type system = *outguard.System

type holder struct{ *bankapi.Client }

type Registry struct {
	byName   map[string]system
	holders  map[string]holder
	shared   sync.Map
	cache    helper.Cache[*outguard.System]
	a, b     *outguard.System
	gateways map[string]pay.Gateway
}

func (r *Registry) SelectByRuntimeName(name string) {
	_ = r.byName[name]                                    // want `R-RES-OAS-X2: a System is looked up by`
	_ = r.holders[name]                                   // want `R-RES-OAS-X2`
	_ = func() system { return r.byName[name] }           // want `R-RES-OAS-X2`
	_ = r.cache.Get(name)                                 // want `R-RES-OAS-X2`
	outguard.NewSystem(os.Getenv("S"), outguard.Config{}) // want `R-RES-OAS-X2: a System is named by`
	helper.NewSystem(os.Args[1])                          // want `R-RES-OAS-X2`
	if v, ok := r.shared.Load(name); ok {                 // want `R-RES-OAS-X2`
		_ = v.(*outguard.System)
	}
}

func (r *Registry) SwitchOnName(name string) *outguard.System {
	switch name {
	case "a": // want `R-RES-OAS-X2: a System is chosen by`
		return r.a
	case "b":
		return r.b
	}
	return nil
}

func (r *Registry) UseConstantName(name string) (*outguard.System, error) {
	_ = r.gateways[name]
	helper.NewSystem("bank")
	if name == "" {
		return nil, errors.New("no token")
	}
	return outguard.NewSystem("bank", outguard.Config{})
}
