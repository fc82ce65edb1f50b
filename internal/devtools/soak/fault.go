package soak

import (
	"math/rand/v2"
	"net/http"
	"time"

	"golang.org/x/net/http2"
)

const (
	// faultRate is the fraction of requests that get a fault, including retries.
	faultRate = 0.3
	// slowWriteDuration is how long a slow write runs: longer than a retry delay or a caller's timeout.
	slowWriteDuration = 20 * time.Millisecond
)

// injectedFault is one way in which the provider handles a request.
type injectedFault struct {
	name string
	// weights are indexed by protocol. A fault that costs a new connection or a timeout has a lower weight.
	weights [protocolCount]int
	// onHeaders runs the fault when the request's headers arrive, before any later stream is accepted.
	onHeaders bool
	handle    func(*serverRequest)
}

type weights = [protocolCount]int

var (
	noFault        = &injectedFault{name: "none", handle: chainSteps(applyWrite, respondSuccess)}
	callerCancels  = &injectedFault{name: "caller cancels", weights: weights{4, 4}, handle: chainSteps(applyAfterDelay, respondSuccess)}
	callerTimesOut = &injectedFault{name: "caller's deadline", weights: weights{4, 4}, handle: chainSteps(applyAfterDelay, respondSuccess)}
)

var injectedFaults = []*injectedFault{
	noFault,

	{name: "before: connection reset", weights: weights{8, 1}, onHeaders: true, handle: resetConnection},
	{name: "before: 503", weights: weights{10, 10}, handle: respondWithStatus(http.StatusServiceUnavailable)},
	{name: "before: 429", weights: weights{10, 10}, handle: respondWithStatus(http.StatusTooManyRequests)},
	{name: "before: 401", weights: weights{5, 5}, handle: respondWithStatus(http.StatusUnauthorized)},
	{name: "before: 422", weights: weights{10, 10}, handle: respondWithStatus(http.StatusUnprocessableEntity)},
	{name: "before: 307", weights: weights{5, 5}, handle: respondWithStatus(http.StatusTemporaryRedirect)},
	{name: "before: hang", weights: weights{2, 2}, handle: chainSteps(sleepUntilTimeout, respondWithStatus(http.StatusGatewayTimeout))},
	{name: "before: REFUSED_STREAM", weights: weights{0, 10}, onHeaders: true, handle: resetStream(http2.ErrCodeRefusedStream)},
	{name: "before: GOAWAY below the stream", weights: weights{0, 1}, onHeaders: true, handle: sendGoAwayBelow},

	{name: "during: connection reset", weights: weights{8, 1}, handle: chainSteps(beginWrite, resetConnection, applyAfterDelay)},
	{name: "during: 504, then 409", weights: weights{10, 10}, handle: chainSteps(beginWrite, respondWithStatus(http.StatusGatewayTimeout), applyAfterDelay)},
	{name: "during: hang", weights: weights{2, 2}, handle: chainSteps(beginWrite, sleepUntilTimeout, applyAfterDelay, respondSuccess)},
	callerCancels,
	callerTimesOut,

	{name: "after: connection reset", weights: weights{8, 1}, handle: chainSteps(applyWrite, resetConnection)},
	{name: "after: connection closed", weights: weights{8, 1}, handle: chainSteps(applyWrite, closeConnection)},
	{name: "after: 500", weights: weights{10, 10}, handle: chainSteps(applyWrite, respondWithStatus(http.StatusInternalServerError))},
	{name: "after: 303", weights: weights{5, 5}, handle: chainSteps(applyWrite, respondWithStatus(http.StatusSeeOther))},
	{name: "after: 307", weights: weights{5, 5}, handle: chainSteps(applyWrite, respondWithStatus(http.StatusTemporaryRedirect))},
	{name: "after: 200 truncated", weights: weights{8, 10}, handle: chainSteps(applyWrite, respondTruncated)},
	{name: "after: 200 malformed", weights: weights{10, 10}, handle: chainSteps(applyWrite, respondMalformed)},
	{name: "after: hang", weights: weights{2, 2}, handle: chainSteps(applyWrite, sleepUntilTimeout, respondSuccess)},
	{name: "after: idle connection closed", weights: weights{8, 1}, handle: chainSteps(applyWrite, respondSuccess, closeConnection)},
	{name: "after: PROTOCOL_ERROR", weights: weights{0, 2}, handle: chainSteps(applyWrite, resetStream(http2.ErrCodeProtocol))},
	{name: "after: INTERNAL_ERROR", weights: weights{0, 10}, handle: chainSteps(applyWrite, resetStream(http2.ErrCodeInternal))},
	{name: "after: GOAWAY above the stream", weights: weights{0, 1}, handle: chainSteps(applyWrite, sendGoAwayAbove, closeConnection)},
}

// weightedFaults lists, for each protocol, each fault as many times as its weight.
var weightedFaults = func() (byProtocol [protocolCount][]*injectedFault) {
	for _, injected := range injectedFaults {
		for proto, weight := range injected.weights {
			for range weight {
				byProtocol[proto] = append(byProtocol[proto], injected)
			}
		}
	}
	return byProtocol
}()

func pickFault(random *rand.Rand, proto protocol) *injectedFault {
	if random.Float64() >= faultRate {
		return noFault
	}
	return weightedFaults[proto][random.IntN(len(weightedFaults[proto]))]
}

func chainSteps(steps ...func(*serverRequest)) func(*serverRequest) {
	return func(req *serverRequest) {
		for _, step := range steps {
			step(req)
		}
	}
}

func beginWrite(req *serverRequest)        { req.provider.ledger.beginWrite(req.id, req.key) }
func applyWrite(req *serverRequest)        { req.provider.ledger.applyWrite(req.id, req.key) }
func sleepUntilTimeout(req *serverRequest) { time.Sleep(req.provider.Timeout) }

func applyAfterDelay(req *serverRequest) {
	time.Sleep(slowWriteDuration)
	applyWrite(req)
}

func respondWithStatus(status int) func(*serverRequest) {
	return func(req *serverRequest) {
		req.peer.writeResponse(response{status: status, location: req.formatPath(), body: `{"error":"no"}`})
	}
}

func respondSuccess(req *serverRequest) {
	req.peer.writeResponse(response{status: http.StatusOK, body: req.formatBody()})
}
func respondMalformed(req *serverRequest) {
	req.peer.writeResponse(response{status: http.StatusOK, body: "<html>"})
}
func respondTruncated(req *serverRequest) {
	req.peer.writeResponse(response{status: http.StatusOK, body: req.formatBody(), truncated: true})
}
func resetConnection(req *serverRequest) { req.peer.closeConnection(true) }
func closeConnection(req *serverRequest) { req.peer.closeConnection(false) }

func resetStream(code http2.ErrCode) func(*serverRequest) {
	return func(req *serverRequest) { req.peer.(*stream).sendReset(code) }
}

func sendGoAwayBelow(req *serverRequest) { req.peer.(*stream).sendGoAway(false) }
func sendGoAwayAbove(req *serverRequest) { req.peer.(*stream).sendGoAway(true) }
