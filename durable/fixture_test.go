package durable_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/dburl"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
)

// serverURL is the PostgreSQL server that the tests run on, or "" for SQLite.
var serverURL = os.Getenv("TEST_DATABASE_URL")

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

type order struct {
	Key    string
	Amount int
}

type receipt struct{ ID string }

type (
	spec      = durable.Spec[order, receipt]
	operation = durable.Operation[order, receipt]
)

var (
	errDeclined = fault.New(fault.Domain, "the card was declined")
	testOrder   = order{"k", 100}
)

// bank is a fake provider that handles each write with the next entry of its script, and counts the charges.
type bank struct {
	address string
	now     func() time.Time

	mu      sync.Mutex
	script  []writeHandler // the last one repeats
	writes  []time.Time
	charges map[string]int // by the order's key
}

// writeHandler handles one write. Calling apply charges the order, unless a keyed write is a duplicate.
type writeHandler func(w http.ResponseWriter, apply func())

func respondPaid(w http.ResponseWriter, apply func()) {
	apply()
	_, _ = io.WriteString(w, `{"ID":"r1"}`)
}
func respondMalformed(w http.ResponseWriter, apply func()) { apply(); _, _ = io.WriteString(w, `{`) }
func dropResponse(_ http.ResponseWriter, apply func())     { apply(); panic(http.ErrAbortHandler) }
func respondWithStatus(code int) writeHandler {
	return func(w http.ResponseWriter, _ func()) { w.WriteHeader(code) }
}

func (b *bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := r.URL.Query().Get("order")
	b.mu.Lock()
	if r.Method == http.MethodGet {
		defer b.mu.Unlock()
		if b.charges[key] == 0 {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, `{"ID":"found"}`)
		return
	}
	b.writes = append(b.writes, b.now())
	next := b.script[0]
	if len(b.script) > 1 {
		b.script = b.script[1:]
	}
	b.mu.Unlock()
	next(w, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if r.URL.Path != "/keyed" || b.charges[key] == 0 {
			b.charges[key]++
		}
	})
}

func (b *bank) listWriteTimes() []time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.writes)
}

// fixture is a service under test: a queue, and an adapter for the bank.
type fixture struct {
	*testing.T
	*bank
	database string
	queue    *durable.Queue
	sys      *outguard.System
	memo     string      // a part of each request that a deployment may change
	header   http.Header // of each request
}

func newFixture(t *testing.T, script ...writeHandler) *fixture {
	t.Parallel()
	f := &fixture{T: t, bank: &bank{script: script, charges: map[string]int{}}, database: newDatabase(t)}
	provider := httptest.NewServer(f.bank)
	t.Cleanup(provider.Close)
	f.address = provider.Listener.Addr().String()
	f.openQueue(durable.Config{})
	f.configureSystem(func(*outguard.Settings) {})
	return f
}

func newDatabase(t *testing.T) string {
	address, remove, err := dburl.CreateTempDatabase(serverURL)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, remove()) })
	return address
}

// openQueue simulates a new process on the same database.
func (f *fixture) openQueue(cfg durable.Config) {
	q, err := durable.Open(f.Context(), dburl.ParseAddress(f.database), cfg)
	requireNoError(f.T, err)
	f.Cleanup(func() { _ = q.Close() })
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queue, f.now = q, q.GetStore().GetTime
}

func (f *fixture) configureSystem(change func(*outguard.Settings)) {
	s := outguard.Settings{
		Idempotency: outguard.Idempotency{Header: "Idempotency-Key", Lifetime: time.Hour},
		Retry:       outguard.RetrySettings{Attempts: 1},
		Breaker:     outguard.BreakerSettings{Window: 1000, MinCalls: 1000},
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, f.address)
		},
	}
	change(&s)
	sys, err := outguard.NewSystem("bank", outguard.Config{Defaults: s})
	requireNoError(f.T, err)
	f.Cleanup(sys.Close)
	f.sys = sys
}

func (f *fixture) sendRequest(ctx context.Context, method, path string, o order) (actual receipt, err error) {
	body := strings.NewReader(fmt.Sprint("password=hunter2&amount=", o.Amount, "&memo=", f.memo))
	req, _ := http.NewRequestWithContext(ctx, method, "http://127.0.0.1"+path+"?order="+o.Key, body) // Dial supplies the port
	maps.Copy(req.Header, f.header)
	resp, err := f.sys.HTTPClient().Do(req)
	if err != nil {
		return actual, err
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		return actual, json.NewDecoder(resp.Body).Decode(&actual)
	case http.StatusPaymentRequired:
		return actual, errDeclined
	}
	return actual, errors.New(resp.Status)
}

func (f *fixture) payKeyedWithOptions(ctx context.Context, o order, opts ...outguard.Option[receipt]) (receipt, error) {
	return outguard.Keyed(ctx, f.sys, o.Key, func(ctx outguard.KeyedContext) (receipt, error) {
		return f.sendRequest(ctx, http.MethodPost, "/keyed", o)
	}, opts...)
}

func (f *fixture) payKeyed(ctx context.Context, o order) (receipt, error) {
	return f.payKeyedWithOptions(ctx, o)
}

func (f *fixture) payUnkeyed(ctx context.Context, o order) (receipt, error) {
	return outguard.Once(ctx, f.sys, func(ctx outguard.OnceContext) (receipt, error) {
		return f.sendRequest(ctx, http.MethodPost, "/unkeyed", o)
	})
}

// findPayment returns the bank's 404 as an ordinary error.
func (f *fixture) findPayment(ctx context.Context, o order) (receipt, error) {
	return outguard.Read(ctx, f.sys, func(ctx outguard.ReadContext) (receipt, error) {
		return f.sendRequest(ctx, http.MethodGet, "/", o)
	})
}

// findPaymentOrNotApplied treats the bank's 404 as proof that the write was not applied.
func (f *fixture) findPaymentOrNotApplied(ctx context.Context, o order) (receipt, error) {
	actual, err := f.findPayment(ctx, o)
	if fault.KindOf(err) == fault.Domain {
		err = durable.ErrNotApplied
	}
	return actual, err
}

func (f *fixture) defineOperation(s spec) *operation {
	s.Name = cmp.Or(s.Name, "pay")
	return durable.Define(f.queue, s)
}

// submitPending submits testOrder, and fails the test unless the write is left pending.
func (f *fixture) submitPending(op *operation) (ticket string) {
	f.Helper()
	_, err := op.Submit(f.Context(), testOrder.Key, testOrder)
	return requirePendingTicket(f.T, err)
}

func requirePendingTicket(t *testing.T, err error) string {
	t.Helper()
	p, ok := errors.AsType[*durable.Pending](err)
	if !ok || fault.KindOf(err) != fault.Integration || fault.OutcomeOf(err) == fault.NotApplied {
		t.Fatalf("actual %v (%v, %v), expected a pending write", err, fault.KindOf(err), fault.OutcomeOf(err))
	}
	return p.Ticket
}

func (f *fixture) getRow(ticket string) store.Row {
	f.Helper()
	row, err := f.queue.GetStore().GetRow(f.Context(), ticket)
	requireNoError(f.T, err)
	return row
}

// runJobOnce runs the write's job once and reports whether it must run again.
// If so, it advances the clock to the time when the job is due.
func (f *fixture) runJobOnce(ticket string) bool {
	f.Helper()
	row := f.getRow(ticket)
	wait, runAgain, err := f.queue.ProcessJob(f.Context(), store.Job{Operation: row.Operation, Ticket: ticket, Generation: row.JobGeneration})
	requireNoError(f.T, err)
	if runAgain {
		f.queue.GetStore().AdvanceClock(max(wait, 0))
	}
	return runAgain
}

// drainWrite runs the write's job until it is finished, and checks the state and the history.
func (f *fixture) drainWrite(ticket string, expected store.State, expectedEvents ...string) {
	f.Helper()
	for steps := 0; f.runJobOnce(ticket); steps++ {
		if steps == 1000 {
			f.Fatalf("the job is not finished after 1000 steps: %v", f.getRow(ticket).History)
		}
	}
	row := f.getRow(ticket)
	history := fmt.Sprint(row.History)
	if row.State != expected || row.Open == expected.IsTerminal() {
		f.Fatalf("the write is %s (open: %v), expected %s: %s", row.State, row.Open, expected, history)
	}
	for _, text := range expectedEvents {
		if !strings.Contains(history, text) {
			f.Errorf("the history does not contain %q: %s", text, history)
		}
	}
}

// startWorkers starts the queue's River workers.
func (f *fixture) startWorkers() {
	q, stopReason := f.queue, make(chan error)
	go func() { stopReason <- q.Run(f.Context()) }()
	f.Cleanup(func() { requireNoError(f.T, <-stopReason) })
}

func (f *fixture) waitUntil(description string, done func() bool) {
	f.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			f.Fatal("timed out waiting for " + description)
		}
	}
}

func (f *fixture) expectCounts(writes, charges int) {
	f.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.writes) != writes || f.charges[testOrder.Key] != charges {
		f.Errorf("the bank received %d writes and charged %d times, expected %d and %d", len(f.writes), f.charges[testOrder.Key], writes, charges)
	}
}

// execSQL executes statement, with %s replaced by the name of the writes table.
func (f *fixture) execSQL(statement string) {
	f.Helper()
	table := "outguard_writes"
	if serverURL != "" {
		table = "outguard." + table
	}
	_, err := f.queue.DB().ExecContext(f.Context(), strings.ReplaceAll(statement, "%s", table))
	requireNoError(f.T, err)
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectFault(t *testing.T, err error, kind fault.Kind, outcome fault.Outcome, target error) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || fault.OutcomeOf(err) != outcome || target != nil && !errors.Is(err, target) {
		t.Errorf("actual %v (%v, %v), expected %v (%v, %v)", err, fault.KindOf(err), fault.OutcomeOf(err), target, kind, outcome)
	}
}

func getError[T any](_ T, err error) error { return err }
