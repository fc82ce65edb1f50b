package demo

import "time"

var scenarios = []struct {
	title, bank string
	script      func(*session)
}{
	{"A healthy bank", "sber", runHealthyBank},
	{"A 4xx is a rejection, and is not retried", "orbit", runDeclinedCharge},
	{"A decline in a 200 response is also a rejection", "sber", runDeclinedCharge},
	{"A response is lost after a charge: the key header makes the retry safe", "orbit", runLostChargeResponse},
	{"A response is lost after a charge: the retry is rejected, and a lookup resolves the charge", "sber", runLostChargeResponse},
	{"A response is lost after a refund: it has no key, so the caller gets an unknown outcome", "orbit", runLostRefundResponse},
	{"An outage opens the breaker, and the bank recovers", "orbit", runOutage},
	{"A client that accepts a 202: its charge is stored, and applied after the outage", "orbit", runStoredCharge},
	{"A stored refund in doubt is never sent again: an operator must resolve it", "orbit", runStoredRefund},
	{"Every response to a stored charge is lost: its webhook resolves it, with no operator", "orbit", runWebhookResolution},
	{"Orbit refuses connections, so nothing was applied: the charge fails over to Sber", "any", runFailover},
	{"A 503 from Orbit proves nothing: the charge stays there, although Sber is healthy", "any", runPinnedCharge},
}

func runHealthyBank(s *session) {
	id := s.payOrder("A1", 1200_00).getProperty("id")
	s.refundPayment(id, 200_00)
	s.getStatus(id)
}

func runDeclinedCharge(s *session) {
	s.payOrder("A1", 1200_51) // the simulated bank declines an amount that ends in 51
}

func runLostChargeResponse(s *session) {
	s.bank.DropNextResponse()
	s.payOrder("A1", 1200_00)
}

func runLostRefundResponse(s *session) {
	id := s.payOrder("A1", 1200_00).getProperty("id")
	s.bank.DropNextResponse()
	s.refundPayment(id, 200_00)
	s.getStatus(id) // the status shows whether the refund was applied
}

func runOutage(s *session) {
	id := s.payOrder("A1", 1200_00).getProperty("id")
	s.getStatus(id)

	s.bank.SetOutage(true)
	s.payOrder("A2", 700_00)
	s.payOrder("A2", 700_00) // half of the four calls have failed: the breaker opens
	rejection := s.payOrder("A3", 300_00)
	s.getStatus(id)

	s.bank.SetOutage(false)
	time.Sleep(rejection.retryAfter)
	s.payOrder("A2", 700_00)
	s.payOrder("A3", 300_00)
}

func runStoredCharge(s *session) {
	s.async = true
	s.bank.SetOutage(true)
	accepted := s.payOrder("A1", 1200_00)
	s.bank.SetOutage(false)
	s.pollTicket(accepted)
}

func runStoredRefund(s *session) {
	s.async = true
	id := s.payOrder("A1", 1200_00).getProperty("id")
	s.bank.DropNextResponse()
	s.refundPayment(id, 200_00)
	s.refundPayment(id, 200_00)
}

func runWebhookResolution(s *session) {
	s.async = true
	s.bank.DropResponses()
	accepted := s.payOrder("A1", 1200_00)
	s.receiveWebhooks()
	s.pollTicket(accepted)
	s.payOrder("A1", 1200_00)
}

func runFailover(s *session) {
	s.bank.RefuseConnections()
	id := s.payOrder("A1", 1200_00).getProperty("id")
	s.bank.SetOutage(false)
	s.payOrder("A1", 1200_00) // Orbit has recovered, and the repeat must not reach it
	s.refundPayment(id, 200_00)
	s.getStatus(id)
}

func runPinnedCharge(s *session) {
	s.bank.SetOutage(true)
	s.payOrder("A1", 1200_00)
	accepted := s.payOrder("A1", 1200_00)
	s.bank.SetOutage(false)
	s.pollTicket(accepted)
}
