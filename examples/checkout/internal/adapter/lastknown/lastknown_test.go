package lastknown

import (
	"strconv"
	"testing"

	"example.com/checkout/internal/core/payment"
)

func TestFullCacheKeepsCapacityAndLatestPayment(t *testing.T) {
	var c Payments
	for i := range capacity + 10 {
		c.StorePayment(payment.Payment{ID: payment.ID(strconv.Itoa(i))})
	}
	c.StorePayment(payment.Payment{ID: "latest"})
	if _, ok := c.byID["latest"]; !ok || len(c.byID) != capacity {
		t.Errorf("cache has %d payments, contains the latest: %v; expected %d, true", len(c.byID), ok, capacity)
	}
}
