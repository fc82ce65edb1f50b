package durable

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// Route is one provider of an operation. See [Spec.Routes].
type Route[C, R any] struct {
	// Name is stored with each write that is sent on the route. Do not change it, or
	// remove the route, while such a write is open.
	Name string
	// Method, LookUp and PollResult are the provider's. They follow the rules of the fields of [Spec].
	Method, LookUp func(ctx context.Context, cmd C) (R, error)
	PollResult     func(ctx context.Context, latest R) (R, error)
}

// bindPoll returns PollResult as a function of JSON results, or nil.
func (route Route[C, R]) bindPoll() func(context.Context, []byte) ([]byte, error) {
	if route.PollResult == nil {
		return nil
	}
	return func(ctx context.Context, data []byte) ([]byte, error) {
		latest, err := decodeResult[R](data)
		if err != nil {
			return nil, err
		}
		return encodeResult(route.PollResult(ctx, latest))
	}
}

// boundRoute holds a route's functions, bound to one command. Results are JSON.
type boundRoute struct {
	name        string
	run, lookUp func(context.Context) ([]byte, error)
	poll        func(ctx context.Context, latest []byte) ([]byte, error)
}

// listRoutes returns the spec's routes. Spec.Method, Spec.LookUp and Spec.PollResult form one route without a name.
func (s Spec[C, R]) listRoutes() ([]Route[C, R], error) {
	if s.Name == "" || s.Method == nil && len(s.Routes) == 0 {
		return nil, errors.New("an operation needs a Name, and a Method or Routes")
	}
	if len(s.Routes) == 0 {
		return []Route[C, R]{{Method: s.Method, LookUp: s.LookUp, PollResult: s.PollResult}}, nil
	}
	if s.Method != nil || s.LookUp != nil || s.PollResult != nil {
		return nil, fmt.Errorf("operation %s has Routes, so its Method, LookUp and PollResult must be set in each route", s.Name)
	}
	for i, route := range s.Routes {
		if route.Name == "" || route.Method == nil {
			return nil, fmt.Errorf("operation %s needs a Name and a Method in Routes[%d]", s.Name, i)
		}
		if slices.ContainsFunc(s.Routes[:i], func(other Route[C, R]) bool { return other.Name == route.Name }) {
			return nil, fmt.Errorf("operation %s has two routes named %s", s.Name, route.Name)
		}
	}
	return slices.Clone(s.Routes), nil
}

// listCandidateRoutes returns the routes on which the write may be sent, or may have been applied.
// This is the pinning rule: a write that may have reached a provider has only that provider's route.
// If the route is not recorded, as after a restore, every route is a candidate.
func (t *task) listCandidateRoutes(r *store.Row) []boundRoute {
	routes := t.bound.routes
	if r.Route == "" || r.Outcome == fault.NotApplied && r.System == "" {
		return routes
	}
	if i := slices.IndexFunc(routes, func(route boundRoute) bool { return route.name == r.Route }); i >= 0 {
		return routes[i : i+1]
	}
	return nil
}

// listDueRoutes omits the routes whose provider's Retry-After has not elapsed, unless that leaves none.
func (t *task) listDueRoutes(routes []boundRoute) []boundRoute {
	now := t.getTime()
	due := slices.DeleteFunc(slices.Clone(routes), func(route boundRoute) bool { return t.row.RouteDue[route.name].After(now) })
	if len(due) == 0 {
		return routes
	}
	return due
}

// computeRetryAfter records the Retry-After of err for the current route of r, and returns how
// long it is until any route may be tried.
func (t *task) computeRetryAfter(r *store.Row, err error) time.Duration {
	retryAfter, _ := fault.RetryAfter(err)
	retryAfter = min(retryAfter, engine.MaxPause)
	routes := t.listCandidateRoutes(r)
	if len(routes) < 2 || r.State.IsTerminal() || r.Outcome != fault.NotApplied {
		return retryAfter
	}
	now := t.getTime()
	if retryAfter > 0 && !isLocalRejection(err) {
		due := map[string]time.Time{} // copies of the row share the old map
		maps.Copy(due, r.RouteDue)
		due[r.Route], r.RouteDue = now.Add(retryAfter), due
	}
	earliest := slices.MinFunc(routes, func(a, b boundRoute) int { return r.RouteDue[a.name].Compare(r.RouteDue[b.name]) })
	return max(r.RouteDue[earliest.name].Sub(now), 0)
}

// canFailOver reports whether the next route may be tried, given that the attempt returned err and left the row as r.
func (s *sender) canFailOver(r *store.Row, err error) bool {
	if s.isWrongSystem {
		return r.Outcome == fault.NotApplied
	}
	return r.Outcome == fault.NotApplied && r.System == "" && s.stopReason == "" && s.storeErr == nil && fault.KindOf(err) == fault.Integration
}
