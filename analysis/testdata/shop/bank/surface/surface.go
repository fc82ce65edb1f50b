package surface

import (
	"github.com/outguard-dev/outguard"

	"example.com/shop/bank/internal/bankapi"
	"example.com/shop/bank/internal/mapper"
	"example.com/shop/helper"
	"example.com/shop/pay"
)

type Port interface {
	GetCharge() (*bankapi.Charge, error) // want `R-RES-OAS-X3: GetCharge exposes the generated type bankapi.Charge`
	GetPayment() pay.Payment
}

type Alias = bankapi.Charge // want `R-RES-OAS-X3: Alias exposes`

type Defined bankapi.NewCharge // want `R-RES-OAS-X3: Defined exposes`

type Embeds struct {
	*bankapi.Client // want `R-RES-OAS-X3: Client exposes`
}

type inner struct {
	Deep       map[string][]chan *bankapi.State // want `R-RES-OAS-X3: Deep exposes`
	unexported bankapi.Charge
}

type Outer struct{ inner }

const Open = bankapi.StateOpen // want `R-RES-OAS-X3`

type Adapter struct{ api *bankapi.Client }

func (*Adapter) GetBox() helper.Box[bankapi.Charge]      { panic(0) }                 // want `R-RES-OAS-X3: GetBox exposes`
func (*Adapter) ForEachCharge(func(bankapi.Charge) bool) {}                           // want `R-RES-OAS-X3: ForEachCharge exposes`
func (*Adapter) GetPage() mapper.Page                    { panic(0) }                 // want `R-RES-OAS-X3: GetPage exposes`
func (*Adapter) GetAny() any                             { return &bankapi.Charge{} } // want `R-RES-OAS-X3: GetAny exposes`
func (a *Adapter) System() *outguard.System              { return a.api.System() }
func (*Adapter) getCharge() bankapi.Charge               { panic(0) }

type private interface{ GetCharge() bankapi.Charge }
