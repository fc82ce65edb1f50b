package durable_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

type route = durable.Route[order, receipt]

// addBank returns an adapter for a second bank, with its own System and ledger.
func (f *fixture) addBank(script ...writeHandler) *fixture {
	second := &fixture{T: f.T, bank: &bank{script: script, charges: map[string]int{}, now: f.now}}
	provider := httptest.NewServer(second.bank)
	f.Cleanup(provider.Close)
	second.address = provider.Listener.Addr().String()
	second.configureSystem(func(*outguard.Settings) {})
	return second
}

func (f *fixture) defineRoutes(second *fixture) *operation {
	return f.defineOperation(spec{Routes: []route{
		{Name: "first", Method: f.payKeyed, LookUp: f.findPaymentOrNotApplied},
		{Name: "second", Method: second.payUnkeyed, LookUp: second.findPaymentOrNotApplied},
	}})
}

// submitAndDrain submits testOrder, and runs its job until the write is in the expected state.
func (f *fixture) submitAndDrain(op *operation, expected store.State) store.Row {
	f.Helper()
	_, _ = op.Submit(f.Context(), testOrder.Key, testOrder)
	rows, err := f.queue.GetStore().ListRows(f.Context(), store.Filter{Key: testOrder.Key, Limit: 1})
	requireNoError(f.T, err)
	f.drainWrite(rows[0].Ticket, expected)
	return f.getRow(rows[0].Ticket)
}

func (f *fixture) openBreakerOnFailure() {
	f.configureSystem(func(s *outguard.Settings) {
		s.Breaker = outguard.BreakerSettings{Window: 1, MinCalls: 1, OpenFor: time.Hour}
	})
}

func TestFailover(t *testing.T) {
	type script = []writeHandler
	throttle, decline, serverError := respondWithStatus(429), respondWithStatus(402), respondWithStatus(500)
	for name, test := range map[string]struct {
		first, second             script
		expected                  store.State
		route                     string
		firstCounts, secondCounts [2]int // writes and charges
	}{
		"the first route succeeds":     {script{respondPaid}, nil, store.Succeeded, "first", [2]int{1, 1}, [2]int{}},
		"throttled":                    {script{throttle}, script{respondPaid}, store.Succeeded, "second", [2]int{1, 0}, [2]int{1, 1}},
		"a decline is final":           {script{decline}, nil, store.Failed, "first", [2]int{1, 0}, [2]int{}},
		"in doubt, then throttled":     {script{dropResponse, throttle, throttle, respondPaid}, nil, store.Succeeded, "first", [2]int{4, 1}, [2]int{}},
		"both throttled":               {script{throttle, respondPaid}, script{throttle}, store.Succeeded, "first", [2]int{2, 1}, [2]int{1, 0}},
		"in doubt on the second route": {script{throttle, respondPaid}, script{dropResponse}, store.Succeeded, "second", [2]int{1, 0}, [2]int{1, 1}},
		"not found on its route":       {script{throttle, respondPaid}, script{serverError}, store.Failed, "second", [2]int{1, 0}, [2]int{1, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, test.first...)
			second := f.addBank(test.second...)
			op := f.defineRoutes(second)
			if row := f.submitAndDrain(op, test.expected); row.Route != test.route {
				t.Errorf("the route is %q, expected %q", row.Route, test.route)
			}
			f.submitAndDrain(op, test.expected)
			f.expectCounts(test.firstCounts[0], test.firstCounts[1])
			second.expectCounts(test.secondCounts[0], test.secondCounts[1])
		})
	}
}

func TestOpenBreakerFailsOverOnlyNewWrites(t *testing.T) {
	f := newFixture(t, dropResponse, respondPaid)
	second := f.addBank(respondPaid)
	f.openBreakerOnFailure()
	op := f.defineRoutes(second)
	ticket := f.submitPending(op)
	f.runJobOnce(ticket)
	f.runJobOnce(ticket)
	f.submitPending(op)
	requireNoError(t, getError(op.Submit(t.Context(), "new", order{Key: "new"})))

	f.openQueue(durable.Config{})
	f.configureSystem(func(*outguard.Settings) {})
	f.defineRoutes(second)
	f.drainWrite(ticket, store.Succeeded)
	f.expectCounts(2, 1)
	second.expectCounts(1, 0) // only the new order
}

func TestRememberedKeyPinsRoute(t *testing.T) {
	f := newFixture(t, dropResponse)
	second := f.addBank(respondPaid)
	f.openBreakerOnFailure()
	op := f.defineRoutes(second)
	expectFault(t, getError(f.payKeyed(t.Context(), testOrder)), fault.Integration, fault.Unknown, nil)
	ticket := f.submitInTx(op)
	f.runJobOnce(ticket)
	f.configureSystem(func(*outguard.Settings) {})
	f.drainWrite(ticket, store.Succeeded, "found by lookup")
	f.expectCounts(1, 1)
	second.expectCounts(0, 0)
}

func TestRetryAfterAppliesToOneRoute(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, _ func()) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	second := f.addBank(respondWithStatus(429), respondWithStatus(429), respondPaid)
	f.submitAndDrain(f.defineRoutes(second), store.Succeeded)
	f.expectCounts(1, 0)
	second.expectCounts(3, 1)
}

func TestUnreachableProviderFailsOver(t *testing.T) {
	f := newFixture(t)
	f.configureSystem(func(s *outguard.Settings) {
		s.Dial = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("refused") }
	})
	second := f.addBank(respondPaid)
	requireNoError(t, getError(f.defineRoutes(second).Submit(t.Context(), "k", testOrder)))
	second.expectCounts(1, 1)
}

func TestUnknownRouteIsLookedUpEverywhere(t *testing.T) {
	t.Run("after a restore", func(t *testing.T) {
		f := newFixture(t, respondWithStatus(429), respondPaid)
		second := f.addBank(respondPaid)
		ticket := f.submitInTx(f.defineRoutes(second))
		restore := f.createBackup(false)
		f.defineRoutes(second)
		f.drainWrite(ticket, store.Succeeded)
		restore()
		f.defineRoutes(second)
		f.drainWrite(ticket, store.Succeeded, "found by lookup")
		f.expectCounts(1, 0)
		second.expectCounts(1, 1)
	})
	t.Run("after Method became Routes", func(t *testing.T) {
		f := newFixture(t, respondPaid)
		second := f.addBank(dropResponse)
		ticket := f.submitPending(f.defineOperation(spec{Method: second.payKeyed}))
		f.openQueue(durable.Config{})
		f.defineOperation(spec{Routes: []route{
			{Name: "first", Method: f.payKeyed, LookUp: f.findPaymentOrNotApplied}, {Name: "second", Method: second.payKeyed},
		}})
		f.drainWrite(ticket, store.Attention, "is not recorded", "has no LookUp")
		f.expectCounts(0, 0)
	})
}

func TestRemovedRouteIsNotReplaced(t *testing.T) {
	f := newFixture(t, dropResponse)
	second := f.addBank(respondPaid)
	ticket := f.submitPending(f.defineRoutes(second))
	f.openQueue(durable.Config{})
	f.defineOperation(spec{Routes: []route{{Name: "second", Method: second.payKeyed, LookUp: second.findPaymentOrNotApplied}}})
	f.drainWrite(ticket, store.Attention, `pinned to route "first"`)
	second.expectCounts(0, 0)
}

func TestInvalidRoutesPanic(t *testing.T) {
	f := newFixture(t)
	valid := route{Name: "a", Method: f.payKeyed}
	for expected, invalid := range map[string]spec{
		"a Method or Routes": {},
		"in each route":      {Routes: []route{valid}, LookUp: f.findPayment},
		"Routes[1]":          {Routes: []route{valid, {Name: "b"}}},
		"two routes named a": {Routes: []route{valid, valid}},
	} {
		func() {
			defer func() {
				if actual := fmt.Sprint(recover()); !strings.Contains(actual, expected) {
					t.Errorf("the panic is %s, expected %q", actual, expected)
				}
			}()
			f.defineOperation(invalid)
		}()
	}
}

func TestTenantIsRestoredAndMayRotateCredential(t *testing.T) {
	f := newFixture(t, dropResponse, respondMalformed)
	var tenants []string
	recordTenant := func(next method) method {
		return func(ctx context.Context, o order) (receipt, error) {
			tenants = append(tenants, engine.GetTenant(ctx))
			return next(ctx, o)
		}
	}
	op := f.defineOperation(spec{Method: recordTenant(f.payKeyed), LookUp: recordTenant(f.findPayment)})
	f.header = http.Header{"Authorization": {"Bearer old"}}
	ticket := requirePendingTicket(t, getError(op.Submit(outguard.WithTenant(t.Context(), "acme"), "k", testOrder)))
	f.header = http.Header{"Authorization": {"Bearer new"}}
	f.drainWrite(ticket, store.Succeeded, "found by lookup")
	if f.expectCounts(2, 1); fmt.Sprint(tenants) != "[acme acme acme]" {
		t.Errorf("the tenants are %q", tenants)
	}

	other := outguard.WithTenant(t.Context(), "other")
	expectFault(t, getError(op.Submit(other, "k", testOrder)), fault.Domain, fault.NotApplied, fault.ErrConflict)
	expectFault(t, getError(op.Result(other, ticket)), fault.Domain, fault.NotApplied, fault.ErrNotFound)
	expectFault(t, op.CancelWrite(other, "k"), fault.Domain, fault.NotApplied, fault.ErrNotFound)
}

func TestFingerprintNeedsKeyOutsideRow(t *testing.T) {
	var fingerprints []store.Fingerprint
	f := newFixture(t, dropResponse)
	for range 2 {
		f.database = newDatabase(t)
		f.openQueue(durable.Config{})
		row := f.getRow(f.submitPending(f.defineOperation(spec{Method: f.payKeyed})))
		if fingerprints = append(fingerprints, row.Fingerprint); strings.Contains(fmt.Sprintf("%+v", row), string(f.queue.GetStore().HashKey)) {
			t.Error("the row contains the hash key")
		}
	}
	if fingerprints[0] == fingerprints[1] {
		t.Errorf("one request has the fingerprint %v in two databases", fingerprints[0])
	}
}
