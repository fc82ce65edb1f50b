package durabletest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/internal/testkit/drill"
)

// fixture is a set of providers, and two instances of the operation's routes that use them.
type fixture[C, R any] struct {
	providers []*guardtest.Provider
	options   [][]guardtest.Option // of each provider
	spec      durable.Spec[C, R]
	routes    []durable.Route[C, R]
	restarted []durable.Route[C, R] // as a second process has them
}

func (d *operationDrill[C, R]) newFixture(t *testing.T) *fixture[C, R] {
	t.Helper()
	f := new(fixture[C, R])
	spec, err := d.build(func(opts ...guardtest.Option) *guardtest.Provider {
		f.providers, f.options = append(f.providers, guardtest.Serve(t, opts...)), append(f.options, opts)
		return f.providers[len(f.providers)-1]
	})
	if err == nil {
		f.spec, f.routes = spec, listRoutes(spec)
		f.restarted, err = d.buildRoutes(f.providers)
	}
	if err != nil {
		t.Fatalf("durabletest: cannot build the operation: %v", err)
	}
	return f
}

// buildRoutes builds the operation with providers that are already running.
func (d *operationDrill[C, R]) buildRoutes(providers []*guardtest.Provider) ([]durable.Route[C, R], error) {
	serveCount := 0
	spec, err := d.build(func(...guardtest.Option) *guardtest.Provider {
		serveCount++
		return providers[(serveCount-1)%len(providers)]
	})
	if err == nil && serveCount != len(providers) {
		err = fmt.Errorf("the build function called serve %d times, and earlier %d times", serveCount, len(providers))
	}
	return listRoutes(spec), err
}

func listRoutes[C, R any](spec durable.Spec[C, R]) []durable.Route[C, R] {
	if len(spec.Routes) > 0 {
		return spec.Routes
	}
	return []durable.Route[C, R]{{Name: cmp.Or(spec.Name, "route"), Method: spec.Method, LookUp: spec.LookUp, PollResult: spec.PollResult}}
}

// listWritingProviders returns the indexes of the providers whose ledger is not empty.
func (f *fixture[C, R]) listWritingProviders() (indexes []int) {
	for i, p := range f.providers {
		if len(p.Ledger()) > 0 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (f *fixture[C, R]) countWrites() (writeCount int) {
	for _, p := range f.providers {
		writeCount += len(p.Ledger())
	}
	return writeCount
}

// formatRequests lists the latest requests of each provider.
func (f *fixture[C, R]) formatRequests() string {
	const maxRequests = 8
	var b strings.Builder
	for i, p := range f.providers {
		requests := p.Requests()
		for _, request := range requests[max(len(requests)-maxRequests, 0):] {
			fmt.Fprintf(&b, "    provider %d: %v\n", i+1, request)
		}
	}
	return b.String()
}

func (f *fixture[C, R]) reportFailure(t *testing.T, description, suggestedFix string) {
	fmt.Fprintf(t.Output(), "%s\n%ssuggested fix: %s\n", description, f.formatRequests(), suggestedFix)
	t.Fail()
}

// routeInfo is what a route does when no fault is injected.
type routeInfo struct {
	name          string
	providerIndex int
	writes        []guardtest.Write
}

func (r routeInfo) getLastOperation() string { return r.writes[len(r.writes)-1].Operation }

func (d *operationDrill[C, R]) discoverRoutes(t *testing.T) {
	t.Helper()
	d.declaredSpec = d.newFixture(t).spec
	for i := range listRoutes(d.declaredSpec) {
		f := d.newFixture(t)
		route := f.routes[i]
		if route.Method == nil {
			t.Fatalf("durabletest: the route %s has no Method", route.Name)
		}
		err := drill.RunWithNetworkGuard(t.Context(), func(ctx context.Context) error { _, err := route.Method(ctx, d.command); return err })
		indexes := f.listWritingProviders()
		if err != nil || len(indexes) != 1 {
			f.reportFailure(t, fmt.Sprintf("with no injected fault, the Method of %s wrote to %d providers and returned the error %v; expected one provider and no error", route.Name, len(indexes), err),
				"build each adapter from the Config of a provider that serve returned, and set the responses that it needs with Provider.Reply")
			continue
		}
		info := routeInfo{route.Name, indexes[0], f.providers[indexes[0]].Ledger()}
		d.routes = append(d.routes, info)
		if route.LookUp == nil {
			continue
		}
		p := f.providers[info.providerIndex]
		requestCount := len(p.Requests())
		err = drill.RunWithNetworkGuard(t.Context(), func(ctx context.Context) error { _, err := f.restarted[i].LookUp(ctx, d.command); return err })
		isRepeat := func(r guardtest.Request) bool { return r.Repeated }
		if len(p.Ledger()) > len(info.writes) || slices.ContainsFunc(p.Requests(), isRepeat) {
			err = errors.New("it sent a write")
		} else if err == nil && len(p.Requests()) == requestCount {
			err = errors.New("it sent no request to the provider that Method wrote to")
		}
		if err != nil {
			f.reportFailure(t, fmt.Sprintf("the LookUp of %s did not find the applied write on a new adapter: %v", route.Name, err),
				"read from the route's own provider, by a key or reference that comes from the command alone")
		}
	}
}
