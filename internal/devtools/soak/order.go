package soak

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

type protocol int

const (
	http1 protocol = iota
	http2TLS
	protocolCount = 2
)

type bodyKind int

const (
	noBody bodyKind = iota
	bufferedBody
	streamedBody
	bodyKindCount = 3
)

// order is one call. Client and provider each derive it from the seed and its id.
type order struct {
	seed       uint64
	id         int
	keyed      bool
	thirdParty bool // sent through HTTPClient, as a third-party client would
	// ignoredKey gives an unkeyed write a key header that the provider ignores, and that
	// makes net/http treat the request as replayable.
	ignoredKey    bool
	body          bodyKind
	callerTimeout time.Duration // used if the fault is callerCancels or callerTimesOut
}

func newOrder(seed uint64, id int) order {
	random := newRandom(seed, id, 0)
	return order{
		seed:          seed,
		id:            id,
		keyed:         random.IntN(2) == 0,
		thirdParty:    random.IntN(2) == 0,
		ignoredKey:    random.IntN(2) == 0,
		body:          bodyKind(random.IntN(bodyKindCount)),
		callerTimeout: time.Duration(random.Int64N(int64(slowWriteDuration))),
	}
}

func newRandom(seed uint64, id, request int) *rand.Rand {
	const multiplier = 0x9e3779b97f4a7c15 // decorrelates the random streams of adjacent ids
	return rand.New(rand.NewPCG(seed, (uint64(id)<<8+uint64(request))*multiplier))
}

func (o order) getProtocol() protocol { return protocol(o.id % protocolCount) }

// getFault returns the fault for the order's nth request, counted from 1.
func (o order) getFault(n int) *injectedFault {
	return pickFault(newRandom(o.seed, o.id, n), o.getProtocol())
}

const pathPrefix = "/payments/"

func (o order) formatPath() string { return pathPrefix + strconv.Itoa(o.id) }
func (o order) formatKey() string  { return "order-" + strconv.Itoa(o.id) }

func parseOrderID(path string) (int, error) {
	return strconv.Atoi(strings.TrimPrefix(path, pathPrefix))
}

// formatBody returns the body of both the request, if it has one, and the successful response.
func (o order) formatBody() string { return `{"id":` + strconv.Itoa(o.id) + `}` }

// newContext returns the caller's context, which ends early if the injected fault requires it.
func (o order) newContext() (context.Context, context.CancelFunc) {
	switch o.getFault(1) {
	case callerTimesOut:
		return context.WithTimeout(context.Background(), o.callerTimeout)
	case callerCancels:
		ctx, cancel := context.WithCancel(context.Background())
		time.AfterFunc(o.callerTimeout, cancel)
		return ctx, cancel
	default:
		return context.Background(), func() {}
	}
}
