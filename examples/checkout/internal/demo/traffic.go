package demo

import (
	"context"
	"crypto/rand"
	mathrand "math/rand/v2"
	"time"

	"example.com/checkout/internal/banksim"
)

// GenerateTraffic simulates customers of the service at url until ctx is done, so that the
// status page and the metrics have data. Every two minutes Orbit drops the response
// to a refund, and then has a 15-second outage.
func GenerateTraffic(ctx context.Context, url string, banks banksim.Banks) {
	go simulateCustomers(ctx, url, banks.Sber, nil)
	dropRefundResponse := make(chan struct{}, 1)
	go simulateCustomers(ctx, url, banks.Orbit, dropRefundResponse)
	for sleepContext(ctx, 15*time.Second) {
		dropRefundResponse <- struct{}{}
		sleepContext(ctx, 15*time.Second)
		banks.Orbit.SetOutage(true)
		sleepContext(ctx, 15*time.Second)
		banks.Orbit.SetOutage(false)
		sleepContext(ctx, 75*time.Second)
	}
}

func simulateCustomers(ctx context.Context, url string, bank *banksim.Bank, dropRefundResponse <-chan struct{}) {
	var lastPaymentID string
	for sleepContext(ctx, mathrand.N(600*time.Millisecond)) {
		s := &session{url: url + "/" + bank.Name + "/payments", bank: bank, async: mathrand.N(4) == 0}
		if id := s.payOrder(rand.Text()[:8], 100_00+mathrand.Int64N(900_00)).getProperty("id"); id != "" {
			lastPaymentID = id
		}
		s.getStatus(lastPaymentID)
		select {
		case <-dropRefundResponse:
			s.async = false // the caller, not the queue, gets the unknown outcome
			bank.DropNextResponse()
			s.refundPayment(lastPaymentID, 50_00)
		default:
		}
	}
}

// sleepContext waits for d, and returns false if ctx is done first.
func sleepContext(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
