package durable

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// readOnlyInterceptor is the write interceptor of a lookup or a poll. It rejects every write.
type readOnlyInterceptor struct{}

func (readOnlyInterceptor) RecordFailure() {}

func (readOnlyInterceptor) InterceptWrite(context.Context, *engine.WriteInfo) error {
	return fmt.Errorf("%w: Spec.LookUp and Spec.PollResult must not send a write", fault.ErrMisuse)
}

var errNoLookUp = fault.New(fault.Domain, "a route on which the write may have been sent has no LookUp or PollResult")

// canLookUp reports whether a route on which r may have been applied has a lookup.
func (t *task) canLookUp(r *store.Row) bool {
	return slices.ContainsFunc(t.listCandidateRoutes(r), func(route boundRoute) bool { return route.lookUp != nil })
}

func (t *task) lookUpWrite(ctx context.Context) error {
	r := t.row
	if !t.canLookUp(&r) {
		t.stopSending(&r)
		return t.saveRow(ctx, r)
	}
	// Until inFlightDeadline, a request that the provider has not seen may still be in flight.
	inFlightDeadline := r.Last.Add(2 * t.queue.cfg.Timeout)
	mayBeInFlight := t.getTime().Before(inFlightDeadline)
	route, result, err := t.queryRoutes(ctx, t.listCandidateRoutes(&r), func(route boundRoute) queryFunc { return route.lookUp })
	if err == nil {
		t.row.AddEvent(t.getTime(), "found by lookup")
		return t.recordSuccess(ctx, route, result)
	}
	if isLocalRejection(err) {
		delay := t.computeAdmissionDelay(err)
		if !t.needsJob {
			t.admissionDelay = delay
			return nil
		}
		r.Due = t.getTime().Add(delay)
		return t.saveRow(ctx, r)
	}

	r.Attempts++
	r.AddEvent(t.getTime(), "lookup: "+store.DescribeError(err))
	switch {
	case isTransientLookupError(err) && r.Attempts < maxRecoveryAttempts:
		t.scheduleRetry(&r, err)
	case mayBeInFlight:
		r.Due = inFlightDeadline
	case errors.Is(err, ErrNotApplied) && r.Outcome != fault.Applied && r.UnsafeReason != reasonApplied:
		r.MarkFailed(err)
	default:
		t.requireManualResolution(&r, "Spec.LookUp cannot determine the outcome")
	}
	return t.saveRow(ctx, r)
}

func isTransientLookupError(err error) bool {
	kind := fault.KindOf(err)
	return !errors.Is(err, ErrNotApplied) && (kind == fault.Integration || kind == fault.Technical)
}

// queryFunc is a lookup or a poll.
type queryFunc = func(context.Context) ([]byte, error)

// queryRoutes returns the first result that a route's query finds. Its error is [ErrNotApplied] only if every route's is.
func (t *task) queryRoutes(ctx context.Context, routes []boundRoute, getQuery func(boundRoute) queryFunc) (routeName string, result []byte, failure error) {
	for _, route := range routes {
		err := errNoLookUp
		if query := getQuery(route); query != nil {
			lookupCtx, cancel := context.WithTimeout(engine.WithInterceptor(ctx, readOnlyInterceptor{}), t.queue.cfg.Timeout)
			result, err = t.callUserCode(lookupCtx, query)
			cancel()
		}
		if err == nil {
			return route.name, result, nil
		}
		if failure == nil || errors.Is(failure, ErrNotApplied) || isTransientLookupError(err) {
			failure = err
		}
	}
	return "", nil, failure
}
