package app

import (
	"example.com/shop/bank" // want `R-RES-RE-X1: example.com/shop/orders/orders.go:19: with bank.Adapter implementing the port, a loop repeats Gateway.Refund` `R-ERR-RETRY-1: .*orders.go:29: .* is replaced` `orders.go:51: .* not under outguard.Fresh` `orders.go:68: .* becomes the state Failed`
	"example.com/shop/orders"
)

func New() *orders.Service { return &orders.Service{Bank: new(bank.Adapter)} }
