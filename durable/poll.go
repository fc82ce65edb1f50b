package durable

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
)

const defaultFinalResultTimeout = 24 * time.Hour

// isFinalResult calls Spec.IsFinal with the stored form of a result.
func (s Spec[C, R]) isFinalResult(data []byte) bool {
	if s.IsFinal == nil {
		return true
	}
	result, err := decodeResult[R](data)
	return err == nil && s.IsFinal(result)
}

// isSameResult reports whether two stored final results agree. Without Spec.IsSameResult it
// compares them after re-encoding, because an operator or an older R may have encoded one.
func (s Spec[C, R]) isSameResult(storedData, reportedData []byte) bool {
	stored, storedErr := decodeResult[R](storedData)
	reported, reportedErr := decodeResult[R](reportedData)
	if storedErr != nil || reportedErr != nil {
		return false
	}
	if s.IsSameResult != nil {
		return s.IsSameResult(stored, reported)
	}
	storedData, storedErr = json.Marshal(&stored)
	reportedData, reportedErr = json.Marshal(&reported)
	return storedErr == nil && reportedErr == nil && bytes.Equal(storedData, reportedData)
}

// storeInterimResult sets the result of r, a write of m, to one that is not final.
func (q *Queue) storeInterimResult(m *method, r *store.Row, result []byte) {
	now := q.store.GetTime()
	r.MarkWaiting(result, now.Add(min(q.cfg.computeBackoff(1), m.finalResultTimeout)), now.Add(m.finalResultTimeout))
}

// callPredicate returns the value of a predicate of the spec, or false if it panics.
func (t *task) callPredicate(ctx context.Context, predicate func() bool) (value bool) {
	_, _ = t.callUserCode(ctx, func(context.Context) ([]byte, error) { value = predicate(); return nil, nil })
	return value
}

// pollResult refreshes a result that is not final. After the row's deadline it requires manual resolution.
func (t *task) pollResult(ctx context.Context, routes []boundRoute) error {
	r := t.row
	r.Due = r.Deadline // without a PollResult, only a resolution changes the result
	if slices.ContainsFunc(routes, func(route boundRoute) bool { return route.poll != nil }) {
		route, result, err := t.queryRoutes(ctx, routes, func(route boundRoute) queryFunc {
			if route.poll == nil {
				return nil
			}
			return func(ctx context.Context) ([]byte, error) { return route.poll(ctx, r.Result) }
		})
		switch {
		case err == nil && t.callPredicate(ctx, func() bool { return t.method.isFinal(result) }):
			t.row.AddEvent(t.getTime(), "poll: the result is final")
			return t.recordResult(ctx, route, result, true)
		case err == nil && !bytes.Equal(result, r.Result):
			r.Route, r.Result = route, result
			r.AddEvent(t.getTime(), "poll: the result has changed")
		case err != nil:
			r.AddEvent(t.getTime(), "poll: "+store.DescribeError(err))
			if errors.Is(err, ErrNotApplied) {
				r.MarkFailed(err)
				return t.saveRow(ctx, r)
			}
		}
		r.Attempts++
		retryAfter, _ := fault.RetryAfter(err)
		r.Due = pickEarliest(r.Deadline, t.getTime().Add(max(retryAfter, t.queue.cfg.computeBackoff(r.Attempts+1))))
	}
	if !t.getTime().Before(r.Deadline) {
		r.State = store.Attention
		r.AddEvent(t.getTime(), "requires manual resolution: the result is not final after Spec.FinalResultTimeout")
	}
	return t.saveRow(ctx, r)
}
