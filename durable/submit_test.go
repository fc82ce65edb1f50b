package durable_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/problem"
	"github.com/outguard-dev/outguard/wire"
)

func TestSameKeyReturnsSameResultInAnyProcess(t *testing.T) {
	f := newFixture(t, respondWithStatus(503), respondPaid)
	ticket := f.submitPending(f.defineOperation(spec{Method: f.payKeyed}))

	f.openQueue(durable.Config{})
	op := f.defineOperation(spec{Method: f.payKeyed})
	if runAgain := f.submitPending(op); runAgain != ticket {
		t.Errorf("the second ticket is %s, expected %s", runAgain, ticket)
	}
	expectFault(t, getError(op.Submit(t.Context(), "k", order{"k", 999})), fault.Domain, fault.NotApplied, fault.ErrConflict)
	f.drainWrite(ticket, store.Succeeded)
	if actual, err := op.Submit(t.Context(), "k", testOrder); actual.ID != "r1" || err != nil {
		t.Errorf("Submit of a resolved write returned %v, %v", actual, err)
	}
	f.expectCounts(2, 1)

	other := f.defineOperation(spec{Name: "other", Method: f.payUnkeyed})
	requireNoError(t, getError(other.Submit(t.Context(), "k", order{"k2", 5})))
	expectFault(t, getError(other.Result(t.Context(), ticket)), fault.Domain, fault.NotApplied, fault.ErrNotFound)
	expectFault(t, getError(other.Result(t.Context(), "\x00\xff")), fault.Domain, fault.NotApplied, fault.ErrNotFound)
}

func TestConcurrentSubmitsSendUnkeyedWriteOnce(t *testing.T) {
	f := newFixture(t, respondPaid)
	ops := []*operation{f.defineOperation(spec{Method: f.payUnkeyed})}
	f.openQueue(durable.Config{})
	ops = append(ops, f.defineOperation(spec{Method: f.payUnkeyed}))
	var submitters sync.WaitGroup
	for i := range 16 {
		submitters.Go(func() {
			_, err := ops[i%2].Submit(t.Context(), "k", testOrder)
			if _, pending := errors.AsType[*durable.Pending](err); err != nil && !pending {
				t.Error(err)
			}
		})
	}
	submitters.Wait()
	f.expectCounts(1, 1)
}

type tooLargeError struct{}

func (tooLargeError) Error() string    { return "too large" }
func (tooLargeError) Kind() fault.Kind { return fault.Domain }
func (tooLargeError) Problem() (string, string, map[string]any) {
	return "urn:large", "Large", map[string]any{"limit": int64(1<<60 + 1)}
}

func recordProblemResponse(err error) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	problem.Write(w, httptest.NewRequest(http.MethodPost, "/", nil), err)
	return w
}

func TestStoredRejectionProducesSameResponse(t *testing.T) {
	f := newFixture(t, respondWithStatus(402))
	op := f.defineOperation(spec{Method: f.payKeyed})
	for range 2 {
		expectFault(t, getError(op.Submit(t.Context(), "k", testOrder)), fault.Domain, fault.NotApplied, errDeclined)
	}
	f.expectCounts(1, 0)

	for i, rejection := range []error{
		fmt.Errorf("bank: %w", errDeclined), fault.Conflict("taken"), fault.NotFound("gone"), tooLargeError{},
		errors.Join(fault.Invalid("a", "is odd"), fault.Invalid("b", "is even")),
	} {
		op := f.defineOperation(spec{Name: fmt.Sprint(i), Method: func(context.Context, order) (receipt, error) { return receipt{}, rejection }})
		first := recordProblemResponse(getError(op.Submit(t.Context(), "k", testOrder)))
		stored := recordProblemResponse(getError(op.Submit(t.Context(), "k", testOrder)))
		if first.Body.String() != stored.Body.String() {
			t.Errorf("the first response was\n%sand the second\n%s", first.Body, stored.Body)
		}
	}
}

func TestFallbackStoresUnknownOutcome(t *testing.T) {
	f := newFixture(t, dropResponse, respondWithStatus(402), respondPaid)
	var op *operation
	register := func(ctx context.Context, o order) (receipt, error) {
		return f.payKeyedWithOptions(ctx, o, op.Fallback(o.Key, o))
	}
	op = f.defineOperation(spec{Method: register, StatusURL: "/tickets/"})
	err := getError(register(t.Context(), testOrder))
	ticket := requirePendingTicket(t, err)
	f.expectCounts(1, 1)

	w := recordProblemResponse(err)
	if expected := "/tickets/" + ticket; w.Code != http.StatusAccepted || w.Header().Get("Location") != expected || !strings.Contains(w.Body.String(), expected) {
		t.Errorf("the response is %d %v %s", w.Code, w.Header(), w.Body)
	}
	f.drainWrite(ticket, store.Succeeded, "submitted with an unknown outcome") // the intermediate rejection does not resolve the write
	f.expectCounts(3, 1)
}

func TestFallbackStoresRequestDigestAndSystem(t *testing.T) {
	f := newFixture(t, dropResponse, respondWithStatus(429))
	op := f.defineOperation(spec{Method: f.payKeyed})
	ticket := requirePendingTicket(t, getError(f.payKeyedWithOptions(t.Context(), testOrder, op.Fallback("k", testOrder))))
	f.memo = "new"
	f.drainWrite(ticket, store.Attention, "differs")

	second, err := outguard.NewSystem("second", outguard.Config{Defaults: outguard.Settings{Idempotency: outguard.Idempotency{Header: "Key"}}})
	requireNoError(t, err)
	o := order{"k2", 1}
	ticket = requirePendingTicket(t, getError(f.payKeyedWithOptions(t.Context(), o, op.Fallback(o.Key, o))))
	f.sys = second
	f.drainWrite(ticket, store.Failed, "meant for bank")
	f.expectCounts(2, 1)
}

func TestFallbackMergesUnknownOutcomeIntoStoredWrite(t *testing.T) {
	f := newFixture(t, respondWithStatus(429), dropResponse, respondWithStatus(402))
	op := f.defineOperation(spec{Method: f.payKeyed})
	ticket := f.submitPending(op)
	requirePendingTicket(t, getError(f.payKeyedWithOptions(t.Context(), testOrder, outguard.Fallback(func(ctx context.Context, _ error) (receipt, error) {
		return op.Submit(ctx, "k", testOrder)
	}))))
	f.drainWrite(ticket, store.Attention) // not failed: the bank has charged
}

func TestFallbackHonorsRetryAfter(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, _ func()) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	}, respondPaid)
	op := f.defineOperation(spec{Method: f.payKeyed})
	ticket := requirePendingTicket(t, getError(f.payKeyedWithOptions(t.Context(), testOrder, op.Fallback("k", testOrder))))
	f.configureSystem(func(*outguard.Settings) {}) // the first system is paused, on a clock that the fixture cannot advance
	f.drainWrite(ticket, store.Succeeded)
	if wait := f.listWriteTimes()[1].Sub(f.listWriteTimes()[0]); wait < 10*time.Minute {
		t.Errorf("it was sent again after %v", wait)
	}
}

func TestHugeRetryAfterDelaysAWriteByAnHour(t *testing.T) {
	f := newFixture(t, func(w http.ResponseWriter, _ func()) {
		w.Header().Set("Retry-After", "1800000000")
		w.WriteHeader(http.StatusServiceUnavailable)
	}, respondPaid)
	f.configureSystem(func(s *outguard.Settings) { s.Idempotency.Lifetime = 24 * time.Hour })
	f.drainWrite(f.submitPending(f.defineOperation(spec{Method: f.payKeyed})), store.Succeeded)
	if wait := f.listWriteTimes()[1].Sub(f.listWriteTimes()[0]); wait < time.Hour || wait >= 2*time.Hour {
		t.Errorf("actual a delay of %v, expected 1h", wait)
	}
}

func TestFallbackIgnoresCallerCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := newFixture(t, dropResponse, respondPaid)
	op := f.defineOperation(spec{Method: f.payKeyed})
	f.drainWrite(requirePendingTicket(t, getError(f.payKeyedWithOptions(ctx, testOrder, outguard.Fallback(func(ctx context.Context, _ error) (receipt, error) {
		cancel()
		return op.Submit(ctx, "k", testOrder)
	})))), store.Succeeded)
}

func TestSubmitUnderResumedStartsInDoubt(t *testing.T) {
	f := newFixture(t, respondPaid)
	op := f.defineOperation(spec{Method: f.payKeyed})
	err := getError(op.Submit(outguard.Resumed(t.Context(), time.Now().Add(-2*time.Hour)), "k", testOrder))
	f.drainWrite(requirePendingTicket(t, err), store.Attention)
	f.expectCounts(0, 0)
}

func TestSubmitIsRejectedInsideVerbOrMethod(t *testing.T) {
	f := newFixture(t, respondWithStatus(500))
	op := f.defineOperation(spec{Method: f.payKeyed})
	submit := func(ctx context.Context, o order) (receipt, error) { return op.Submit(ctx, o.Key, o) }
	_, inVerb := outguard.Read(t.Context(), f.sys, func(ctx outguard.ReadContext) (receipt, error) { return submit(ctx, testOrder) })
	_, inMethod := f.defineOperation(spec{Name: "outer", Method: submit}).Submit(t.Context(), "k", testOrder)
	expectFault(t, inVerb, fault.Unexpected, fault.NotApplied, fault.ErrMisuse)
	expectFault(t, inMethod, fault.Unexpected, fault.NotApplied, fault.ErrMisuse)
	f.expectCounts(0, 0)
}

func TestAttemptContinuesAfterCallerCancels(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	f := newFixture(t, func(w http.ResponseWriter, apply func()) {
		cancel()
		<-release
		respondPaid(w, apply)
	})
	ticket := requirePendingTicket(t, getError(f.defineOperation(spec{Method: f.payUnkeyed}).Submit(ctx, "k", testOrder)))
	close(release)
	requireNoError(t, f.queue.Close())
	f.openQueue(durable.Config{})
	if row := f.getRow(ticket); row.State != store.Succeeded {
		t.Errorf("the write is %s", row.State)
	}
}

func TestSubmitTxCommitsWithTheUsersTransaction(t *testing.T) {
	f := newFixture(t, respondPaid)
	f.openQueue(durable.Config{Wait: 10 * time.Millisecond})
	f.execSQL("CREATE TABLE orders (id TEXT, receipt TEXT)")
	op := f.defineOperation(spec{Method: f.payUnkeyed, Done: func(ctx context.Context, tx *sql.Tx, o order, actual receipt, _ error) error {
		return getError(tx.ExecContext(ctx, "UPDATE orders SET receipt = $1 WHERE id = $2", actual.ID, o.Key))
	}})
	f.startWorkers()
	for _, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
		tx, err := f.queue.DB().BeginTx(t.Context(), nil)
		requireNoError(t, err)
		requireNoError(t, getError(tx.Exec("INSERT INTO orders VALUES ('k', '')")))
		first, err := op.SubmitTx(t.Context(), tx, "k", testOrder)
		requireNoError(t, err)
		if second, err := op.SubmitTx(t.Context(), tx, "k", testOrder); second != first || err != nil {
			t.Errorf("the tickets are %s and %s, %v", first, second, err)
		}
		f.expectCounts(0, 0)
		requireNoError(t, end(tx))
	}
	f.waitUntil("the hook", func() bool {
		var id string
		requireNoError(t, f.queue.DB().QueryRow("SELECT receipt FROM orders").Scan(&id))
		return id == "r1"
	})
	f.expectCounts(1, 1)
}

func submitCommand[C any](f *fixture, cmd C) error {
	return getError(durable.Define(f.queue, durable.Spec[C, int]{
		Name:   fmt.Sprintf("%T", cmd),
		Method: func(context.Context, C) (int, error) { return 1, nil },
	}).Submit(f.Context(), "k", cmd))
}

func TestCommandMustRoundTripThroughJSON(t *testing.T) {
	f := newFixture(t)
	type hidden struct{ amount int }
	type skipped struct {
		Card string `json:"-"`
	}
	type stamped struct {
		time.Time
		Amount int
	}
	for expected, err := range map[string]error{
		"[0].amount":  submitCommand(f, []hidden{{1}}),
		".Card":       submitCommand(f, &skipped{"4242"}),
		".Amount":     submitCommand(f, stamped{time.Time{}, 5}),
		"[...]":       submitCommand(f, map[string]any{"n": 1}),
		"round-trip":  submitCommand(f, "\xff"),
		"unsupported": submitCommand(f, func() {}),
		"own JSON":    submitCommand(f, wire.Basic{Username: "u", Password: "p"}),
		"limit":       submitCommand(f, make([]byte, 1<<20)),
	} {
		expectFault(t, err, fault.Unexpected, fault.NotApplied, fault.ErrMisuse)
		if !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%v does not contain %q", err, expected)
		}
	}
	requireNoError(t, submitCommand(f, struct {
		At    time.Time
		Sum   *big.Int
		For   time.Duration
		Tags  []string `json:",omitempty"`
		Extra json.RawMessage
		Text  string
	}{time.Now(), big.NewInt(7), time.Second, []string{}, json.RawMessage(`{ "a": 1 }`), "\x00<é>"}))

	op := f.defineOperation(spec{Method: f.payKeyed})
	for _, key := range []string{"", "a\x00", "\xff", strings.Repeat("k", 256)} {
		expectFault(t, getError(op.Submit(t.Context(), key, testOrder)), fault.Validation, fault.NotApplied, nil)
	}
}
