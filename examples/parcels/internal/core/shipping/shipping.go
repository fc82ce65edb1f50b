// Package shipping defines the application's port to a courier, and its domain types.
package shipping

import (
	"context"
	"time"
)

// Gateway is the port.
type Gateway interface {
	// Book is applied at most once for each key.
	Book(ctx context.Context, key string, order Order) (Shipment, error)
}

// Order describes the parcels to send, and their destination.
type Order struct {
	Speed             Speed
	Sender, Recipient Party
	Parcels           []Parcel
	Customs           *Customs // nil within one customs area
}

// Shipment is an order that the courier has accepted.
type Shipment struct {
	Order
	TrackingNumber string
	Status         Status
	Price          Money
	DueAt          *time.Time
	Scans          []Scan
}

// Speed is the delivery speed of an order.
type Speed string

// The speeds.
const (
	SpeedEconomy  Speed = "economy"
	SpeedStandard Speed = "standard"
	SpeedExpress  Speed = "express"
)

// Status is the delivery state of a shipment.
type Status string

// The statuses.
const (
	StatusBooked    Status = "booked"
	StatusUnderWay  Status = "under way"
	StatusDelivered Status = "delivered"
	StatusReturned  Status = "returned"
)

// Party is a sender or a recipient. Only Name and Address are required.
type Party struct {
	Name, Company, Phone, Email string
	Address                     Address
}

// Address is a postal address.
type Address struct {
	Lines                             []string
	City, Region, PostalCode, Country string
}

// Parcel is one box.
type Parcel struct {
	Grams, LengthMM, WidthMM, HeightMM int64
	Fragile                            bool
	Insured                            *Money
}

// Customs is the declaration of goods that cross a border.
type Customs struct {
	Invoice, TaxID string
	Items          []Item
}

// Item is one line of a declaration.
type Item struct {
	Description, TariffCode, Origin string
	Quantity                        int64
	Value                           Money
}

// Scan is one tracking event of a shipment.
type Scan struct {
	At     time.Time
	Status Status
	Depot  string
}

// Money is an amount in one currency.
type Money struct {
	MinorUnits int64
	Currency   string
}
