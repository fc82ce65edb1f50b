// Package durabletest drills a durable operation, with its routes and lookups, against
// the fake providers of package guardtest.
package durabletest

import (
	"context"
	"log"
	"log/slog"
	"slices"
	"sync"
	"testing"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
)

// ServeFunc returns a fake provider. The options select its document, as for [guardtest.Serve].
type ServeFunc func(opts ...guardtest.Option) *guardtest.Provider

// Drill fails t if the operation that build returns can apply cmd twice, on one route or on
// two, or can resolve it in a way that contradicts the providers' ledgers. For each route it
//   - runs [guardtest.Drill] on Method, followed by LookUp if the outcome is unknown;
//   - injects faults into LookUp, which must not report an applied write as not applied;
//   - checks that IsFinal and PollResult resolve a pending write only for a final state;
//   - submits cmd to a queue in a temporary SQLite file while the route fails, and
//     resolves it with new adapters, as after a restart.
//
// build is called many times. It calls serve once for each provider, in the same order each
// time, and builds the adapters from their Config. Spec.Done is called with a transaction
// that only records its statements, so give it no dependency with a real side effect.
//
// While Drill runs, the default logger of package slog discards its records.
func Drill[C, R any](t *testing.T, build func(serve ServeFunc) (durable.Spec[C, R], error), cmd C) {
	t.Helper()
	defer discardLogs()()
	d := &operationDrill[C, R]{build: build, command: cmd}
	d.discoverRoutes(t)
	for i, route := range d.routes {
		if !t.Failed() {
			t.Run(route.name, func(t *testing.T) {
				t.Run("method", func(t *testing.T) { d.drillMethod(t, i) })
				if listRoutes(d.declaredSpec)[i].LookUp != nil {
					t.Run("lookup", func(t *testing.T) { d.drillLookUp(t, i) })
				}
				if d.declaredSpec.IsFinal != nil {
					t.Run("poll", func(t *testing.T) { d.drillPoll(t, i) })
				}
			})
		}
	}
	if !t.Failed() && d.declaredSpec.Done != nil {
		t.Run("done", d.drillDone)
	}
	if !t.Failed() {
		t.Run("queue", d.drillQueue)
	}
}

type operationDrill[C, R any] struct {
	build   func(ServeFunc) (durable.Spec[C, R], error)
	command C
	routes  []routeInfo
	// declaredSpec shows which optional functions the operation has. They are never called.
	declaredSpec durable.Spec[C, R]
}

// routePort is one route as a port, so that guardtest can vary its command.
type routePort[C, R any] struct{ route durable.Route[C, R] }

// Send calls Method and, if its outcome is unknown, LookUp. It does not accept
// ErrNotApplied, which the queue does only when no request can still be in flight.
func (p routePort[C, R]) Send(ctx context.Context, cmd C) (R, error) {
	result, err := p.route.Method(ctx, cmd)
	if err != nil && fault.OutcomeOf(err) == fault.Unknown && p.route.LookUp != nil && ctx.Err() == nil {
		if found, lookupErr := p.route.LookUp(ctx, cmd); lookupErr == nil {
			return found, nil
		}
	}
	return result, err
}

func (d *operationDrill[C, R]) drillMethod(t *testing.T, routeIndex int) {
	idle, providerIndex := d.newFixture(t), d.routes[routeIndex].providerIndex
	buildPort := func(p *guardtest.Provider) (routePort[C, R], error) {
		providers := slices.Clone(idle.providers)
		providers[providerIndex] = p
		routes, err := d.buildRoutes(providers)
		if err != nil {
			return routePort[C, R]{}, err
		}
		return routePort[C, R]{routes[routeIndex]}, nil
	}
	guardtest.Drill(t, buildPort, guardtest.Calls[routePort[C, R]]{
		"Send": func(ctx context.Context, p routePort[C, R]) (any, error) { return p.Send(ctx, d.command) },
	}, idle.options[providerIndex]...)
}

// loggerMutex serializes the drills, because each replaces the default logger.
var loggerMutex sync.Mutex

// discardLogs disables the default logger until restore is called. Its warnings about
// injected faults would obscure the drill's report.
func discardLogs() (restore func()) {
	loggerMutex.Lock()
	logger, output, flags := slog.Default(), log.Writer(), log.Flags()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	restoreLog := func() { log.SetOutput(output); log.SetFlags(flags) } // SetDefault also redirects package log
	restoreLog()
	return func() {
		defer loggerMutex.Unlock()
		slog.SetDefault(logger)
		restoreLog()
	}
}
