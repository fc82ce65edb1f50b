package courier

import (
	"example.com/parcels/internal/adapter/courier/internal/courierapi"
	"example.com/parcels/internal/core/shipping"
)

// goverter:variables
// goverter:matchIgnoreCase
// goverter:skipCopySameType
// goverter:enum:unknown @error
// goverter:extend optional orEmpty
var (
	// goverter:map Speed Service
	toBooking func(shipping.Order) (courierapi.Booking, error)

	// goverter:map . Order
	// goverter:map State Status
	toShipment func(courierapi.Shipment) (shipping.Shipment, error)

	// goverter:map Service Speed
	toOrder func(courierapi.Shipment) (shipping.Order, error)

	// goverter:map State Status
	toScan func(courierapi.Scan) (shipping.Scan, error)

	// goverter:enum:transform regex Speed(\w+) Service$1
	// goverter:enum:map SpeedExpress ServiceNextDay
	toService func(shipping.Speed) (courierapi.Service, error)

	// goverter:enum:transform regex Service(\w+) Speed$1
	// goverter:enum:map ServiceNextDay SpeedExpress
	toSpeed func(courierapi.Service) (shipping.Speed, error)

	// goverter:enum:transform regex State(\w+) Status$1
	// goverter:enum:map StateCollected StatusUnderWay
	// goverter:enum:map StateInTransit StatusUnderWay
	// goverter:enum:map StateOutForDelivery StatusUnderWay
	toStatus func(courierapi.State) (shipping.Status, error)
)

// optional omits an empty string from a request.
func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// orEmpty converts an absent response string to "". It applies only to strings, so
// goverter still fails instead of converting an absent amount to 0.
func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
