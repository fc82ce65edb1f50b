package durable_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
)

type method = func(context.Context, order) (receipt, error)

func TestFinalStateOfWrite(t *testing.T) {
	var (
		keyed            = func(f *fixture) method { return f.payKeyed }
		unkeyed          = func(f *fixture) method { return f.payUnkeyed }
		none             = func(*fixture) method { return nil }
		find             = func(f *fixture) method { return f.findPayment }
		findOrNotApplied = func(f *fixture) method { return f.findPaymentOrNotApplied }
		afterKeyedWrite  = func(nextCall func(*fixture) method) func(*fixture) method {
			return func(f *fixture) method {
				return func(ctx context.Context, o order) (receipt, error) {
					if _, err := f.payKeyed(ctx, o); err != nil {
						return receipt{}, err
					}
					return nextCall(f)(ctx, order{Key: "second"})
				}
			}
		}
		panics = func(*fixture) method { return func(context.Context, order) (receipt, error) { panic("bug") } }
	)
	for name, test := range map[string]struct {
		method, lookUp  func(*fixture) method
		script          []writeHandler
		expected        store.State
		history         string
		writes, charges int
	}{
		"keyed, in doubt":                          {keyed, none, []writeHandler{dropResponse, respondWithStatus(500), respondWithStatus(429), respondPaid}, store.Succeeded, "applied", 4, 1},
		"keyed, rejected on retry":                 {keyed, none, []writeHandler{respondWithStatus(429), respondWithStatus(402)}, store.Failed, "declined", 2, 0},
		"rejected while in doubt":                  {keyed, none, []writeHandler{dropResponse, respondWithStatus(402)}, store.Attention, "rejected the retries", 4, 1},
		"rejected while in doubt, found by lookup": {keyed, find, []writeHandler{dropResponse, respondWithStatus(402)}, store.Succeeded, "found by", 4, 1},
		"applied, undecodable":                     {keyed, none, []writeHandler{respondMalformed, respondPaid}, store.Attention, "the write was applied", 1, 1},
		"unkeyed, throttled and unauthorized":      {unkeyed, none, []writeHandler{respondWithStatus(429), respondWithStatus(401), respondPaid}, store.Succeeded, "applied", 3, 1},
		"unkeyed, in doubt":                        {unkeyed, none, []writeHandler{dropResponse, respondPaid}, store.Attention, "does not deduplicate", 1, 1},
		"unkeyed, found":                           {unkeyed, findOrNotApplied, []writeHandler{dropResponse, respondPaid}, store.Succeeded, "found by", 1, 1},
		"unkeyed, lookup returns ErrNotApplied":    {unkeyed, findOrNotApplied, []writeHandler{respondWithStatus(500), respondPaid}, store.Failed, "did not apply", 1, 0},
		"a plain 404 is inconclusive":              {unkeyed, find, []writeHandler{respondWithStatus(500), respondPaid}, store.Attention, "cannot determine the outcome", 1, 0},
		"a lookup cannot write":                    {unkeyed, unkeyed, []writeHandler{dropResponse, respondPaid}, store.Attention, "must not send a write", 1, 1},
		"a lookup panics":                          {unkeyed, panics, []writeHandler{dropResponse}, store.Attention, "unexpected", 1, 1},
		"second write in doubt":                    {afterKeyedWrite(keyed), none, []writeHandler{respondPaid, respondWithStatus(500), respondPaid}, store.Attention, "not retried", 2, 1},
		"second write not found by lookup": {afterKeyedWrite(keyed), func(*fixture) method {
			return func(context.Context, order) (receipt, error) { return receipt{}, durable.ErrNotApplied }
		}, []writeHandler{respondPaid, respondWithStatus(500)}, store.Attention, "cannot determine the outcome", 2, 1},
		"second write rejected":    {afterKeyedWrite(unkeyed), none, []writeHandler{respondPaid, respondWithStatus(402)}, store.Attention, "the write was applied", 2, 1},
		"a later read is rejected": {afterKeyedWrite(find), none, []writeHandler{respondPaid}, store.Attention, "the write was applied", 1, 1},
		"a panic after the write":  {afterKeyedWrite(panics), none, []writeHandler{respondPaid}, store.Attention, "the write was applied", 1, 1},
		"applied, but lookup returns ErrNotApplied": {
			unkeyed, func(*fixture) method {
				return func(context.Context, order) (receipt, error) { return receipt{}, durable.ErrNotApplied }
			}, []writeHandler{respondMalformed}, store.Attention, "cannot determine the outcome", 1, 1,
		},
		"a fallback's result is not the provider's": {
			func(f *fixture) method {
				return func(ctx context.Context, o order) (receipt, error) {
					return f.payKeyedWithOptions(ctx, o, outguard.Fallback(func(context.Context, error) (receipt, error) { return receipt{"fake"}, nil }))
				}
			}, none, []writeHandler{respondWithStatus(500), respondPaid}, store.Succeeded, "applied", 2, 1,
		},
		"sent without the context": {
			func(f *fixture) method {
				return func(_ context.Context, o order) (receipt, error) { return f.payUnkeyed(f.Context(), o) }
			}, none, []writeHandler{dropResponse}, store.Attention, "without the context of Spec.Method", 1, 1,
		},
		"unknown outcome reported as a rejection": {
			func(f *fixture) method {
				return func(ctx context.Context, o order) (receipt, error) {
					_, _ = f.payUnkeyed(ctx, o)
					return receipt{}, errDeclined
				}
			}, none, []writeHandler{dropResponse}, store.Attention, "does not deduplicate", 1, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, test.script...)
			f.drainWrite(f.submitPending(f.defineOperation(spec{Method: test.method(f), LookUp: test.lookUp(f)})), test.expected, test.history)
			f.expectCounts(test.writes, test.charges)
		})
	}
}

func TestReplayedRejectionResolvesInDoubtWrite(t *testing.T) {
	f := newFixture(t, respondWithStatus(500), respondWithStatus(402))
	f.configureSystem(func(s *outguard.Settings) { s.Idempotency.Replays = true })
	op := f.defineOperation(spec{Method: f.payKeyed})
	ticket := f.submitPending(op)
	f.drainWrite(ticket, store.Failed)
	expectFault(t, getError(op.Result(t.Context(), ticket)), fault.Domain, fault.NotApplied, errDeclined)
}

func TestMethodMayReportVerbResultAsRejection(t *testing.T) {
	f := newFixture(t, respondWithStatus(500), respondPaid)
	f.drainWrite(f.submitPending(f.defineOperation(spec{Method: func(ctx context.Context, o order) (receipt, error) {
		if _, err := f.payKeyed(ctx, o); err != nil {
			return receipt{}, err
		}
		return receipt{}, fault.Refused(errDeclined)
	}})), store.Failed)
}

func TestNothingIsSentAfterKeyExpires(t *testing.T) {
	for _, lifetime := range []time.Duration{time.Minute, time.Hour, 6 * time.Hour} {
		t.Run(lifetime.String(), func(t *testing.T) {
			f := newFixture(t, respondWithStatus(500))
			f.configureSystem(func(s *outguard.Settings) { s.Idempotency.Lifetime = lifetime })
			f.drainWrite(f.submitPending(f.defineOperation(spec{Method: f.payKeyed})), store.Attention, "may have expired")
			n := len(f.listWriteTimes())
			if span := f.listWriteTimes()[n-1].Sub(f.listWriteTimes()[0]); span >= lifetime-lifetime/20 || span < lifetime/5 {
				t.Errorf("the %d writes span %v", n, span)
			}
			if first, last := f.listWriteTimes()[1].Sub(f.listWriteTimes()[0]), f.listWriteTimes()[n-1].Sub(f.listWriteTimes()[n-2]); lifetime >= time.Hour && last < 10*first {
				t.Errorf("the delays changed from %v to %v", first, last)
			}
		})
	}
}

func TestStopReasonsOfInDoubtKeyedWrite(t *testing.T) {
	lifetime := func(d time.Duration) func(*fixture) {
		return func(f *fixture) {
			f.configureSystem(func(s *outguard.Settings) { s.Idempotency.Lifetime = d })
			f.queue.GetStore().AdvanceClock(d)
		}
	}
	for history, event := range map[string]func(*fixture){
		"differs":                 func(f *fixture) { f.memo = "new" },
		"expired at the provider": func(f *fixture) { f.queue.GetStore().AdvanceClock(58 * time.Minute) },
		"key may have expired":    lifetime(time.Minute),
		"key is unknown":          lifetime(0),
		"GiveUpAfter has elapsed": func(f *fixture) { f.queue.GetStore().AdvanceClock(25 * time.Hour) },
		"row cannot be decod":     func(f *fixture) { f.execSQL("UPDATE %s SET progress = '{'") },
		"command cannot be":       func(f *fixture) { f.execSQL(`UPDATE %s SET command = '{"Key":"k","Cents":100}'`) },
	} {
		t.Run(history, func(t *testing.T) {
			f := newFixture(t, dropResponse, respondPaid)
			ticket := f.submitPending(f.defineOperation(spec{Method: f.payKeyed}))
			event(f)
			f.drainWrite(ticket, store.Attention, history)
			f.expectCounts(1, 1)
		})
	}
}

func TestDialErrorIsNotAppliedAndOpenBreakerCountsNoAttempt(t *testing.T) {
	f := newFixture(t, respondPaid)
	f.configureSystem(func(s *outguard.Settings) {
		s.Breaker = outguard.BreakerSettings{Window: 1, MinCalls: 1, OpenFor: time.Hour}
		s.Dial = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("refused") }
	})
	op := f.defineOperation(spec{Method: f.payUnkeyed})
	ticket := f.submitPending(op)
	f.runJobOnce(ticket)
	f.runJobOnce(ticket)
	if row := f.getRow(ticket); row.Attempts != 1 || row.Outcome != fault.NotApplied {
		t.Errorf("the write is %v after %d attempts", row.Outcome, row.Attempts)
	}
	f.configureSystem(func(*outguard.Settings) {})
	f.drainWrite(ticket, store.Succeeded)
	f.expectCounts(1, 1)
}

func TestUnappliedWriteFailsAfterDeadline(t *testing.T) {
	f := newFixture(t, respondWithStatus(429), respondPaid)
	op := f.defineOperation(spec{Method: f.payKeyed})
	ticket := f.submitPending(op)
	f.queue.GetStore().AdvanceClock(24 * time.Hour)
	f.drainWrite(ticket, store.Failed)
	expectFault(t, getError(op.Result(t.Context(), ticket)), fault.Integration, fault.NotApplied, durable.ErrNotApplied)
	f.expectCounts(1, 0)
}

func TestErrNotAppliedIsIgnoredWhileRequestMayBeInFlight(t *testing.T) {
	var applyLate func()
	f := newFixture(t, func(w http.ResponseWriter, apply func()) {
		applyLate = apply
		w.WriteHeader(http.StatusGatewayTimeout)
	})
	ticket := f.submitPending(f.defineOperation(spec{Method: f.payUnkeyed, LookUp: f.findPaymentOrNotApplied}))
	f.runJobOnce(ticket)
	applyLate()
	f.drainWrite(ticket, store.Succeeded, "did not apply", "found by")
}

// submitSuspended starts a Submit whose method blocks at its breakpoint until resume
// is called, as if its process were suspended.
func (f *fixture) submitSuspended(build func(breakpoint func()) method) (ticket string, resume func() error) {
	reached, resumed, ended := make(chan struct{}), make(chan struct{}), make(chan error)
	op := f.defineOperation(spec{Method: build(func() { close(reached); <-resumed })})
	go func() { ended <- getError(op.Submit(f.Context(), "k", testOrder)) }()
	<-reached
	f.openQueue(durable.Config{Wait: 10 * time.Millisecond})
	f.queue.GetStore().AdvanceClock(time.Minute)
	rows, err := f.queue.GetStore().ListRows(f.Context(), store.Filter{Limit: 1})
	requireNoError(f.T, err)
	return rows[0].Ticket, func() error { close(resumed); return <-ended }
}

func (f *fixture) newSuspendingMethod(breakpoint func()) method {
	return func(ctx context.Context, o order) (receipt, error) {
		defer breakpoint()
		return f.payUnkeyed(ctx, o)
	}
}

func TestSuspendedProcessDoesNotSendAfterLosingLease(t *testing.T) {
	f := newFixture(t, respondPaid)
	ticket, resume := f.submitSuspended(func(breakpoint func()) method {
		return func(ctx context.Context, o order) (receipt, error) { breakpoint(); return f.payUnkeyed(ctx, o) }
	})
	f.defineOperation(spec{Method: f.payUnkeyed})
	f.startWorkers()
	f.waitUntil("the expired lease to be requeued", func() bool { return !f.getRow(ticket).Open })
	requireNoError(t, resume())
	f.expectCounts(1, 1)
}

func TestLateResultResolvesWriteInStateAttention(t *testing.T) {
	f := newFixture(t, respondPaid)
	ticket, resume := f.submitSuspended(f.newSuspendingMethod)
	f.defineOperation(spec{Method: f.payUnkeyed})
	f.drainWrite(ticket, store.Attention, "no response was recorded")
	requireNoError(t, resume())
	f.drainWrite(ticket, store.Succeeded)
	f.expectCounts(1, 1)
}

func TestLateResultDoesNotOverwriteTerminalState(t *testing.T) {
	f := newFixture(t, respondPaid)
	ticket, resume := f.submitSuspended(f.newSuspendingMethod)
	op := f.defineOperation(spec{Method: f.payUnkeyed, LookUp: f.findPayment})
	f.drainWrite(ticket, store.Succeeded)
	requireNoError(t, resume())
	if actual, err := op.Result(t.Context(), ticket); actual.ID != "found" {
		t.Errorf("the result is %v, %v", actual, err)
	}
}

func TestTheHookCommitsExactlyOnce(t *testing.T) {
	f := newFixture(t, respondWithStatus(402), respondPaid)
	f.execSQL("CREATE TABLE ends (line TEXT)")
	calls := 0
	op := f.defineOperation(spec{Method: f.payKeyed, Done: func(ctx context.Context, tx *sql.Tx, o order, actual receipt, err error) error {
		requireNoError(t, getError(tx.ExecContext(ctx, "INSERT INTO ends VALUES ($1)", fmt.Sprintf("%s:%s:%v", o.Key, actual.ID, errors.Is(err, errDeclined)))))
		switch calls++; calls {
		case 2:
			return errors.New("not now")
		case 3:
			panic("not now")
		}
		return nil
	}})
	expectFault(t, getError(op.Submit(t.Context(), "a", order{Key: "a"})), fault.Domain, fault.NotApplied, errDeclined)
	requireNoError(t, getError(op.Submit(t.Context(), "k", testOrder)))
	rows, err := f.queue.GetStore().ListRows(t.Context(), store.Filter{Limit: 2})
	requireNoError(t, err)
	f.drainWrite(rows[0].Ticket, store.Succeeded, "completion hook")

	var count int
	var first, last string
	requireNoError(t, f.queue.DB().QueryRow("SELECT count(*), min(line), max(line) FROM ends").Scan(&count, &first, &last))
	if count != 2 || first != "a::true" || last != "k:r1:false" || calls != 4 {
		t.Errorf("%d hook calls inserted %d rows, from %s to %s", calls, count, first, last)
	}
}

func TestManualResolution(t *testing.T) {
	for name, test := range map[string]struct {
		resolution store.Resolution
		expected   store.State
		hook       string
		writes     int
	}{
		"applied":     {store.Resolution{Result: []byte(`{"ID":"manual"}`)}, store.Succeeded, "{manual} <nil>", 1},
		"not applied": {store.Resolution{NotApplied: true}, store.Failed, "{} the provider did not apply", 1},
		"retry":       {store.Resolution{}, store.Succeeded, "{r1} <nil>", 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, dropResponse, respondPaid)
			var hook string
			ticket := f.submitPending(f.defineOperation(spec{Method: f.payKeyed, Done: func(_ context.Context, _ *sql.Tx, _ order, actual receipt, err error) error {
				hook = fmt.Sprint(actual, " ", err)
				return nil
			}}))
			writeStore := f.queue.GetStore()
			if test.resolution.Result == nil && getError(writeStore.ResolveWrite(t.Context(), ticket, test.resolution)) == nil {
				t.Error("a write that is being retried was resolved")
			}
			f.memo = "new"
			f.drainWrite(ticket, store.Attention)
			f.memo = ""
			requireNoError(t, getError(writeStore.ResolveWrite(t.Context(), ticket, test.resolution)))
			f.drainWrite(ticket, test.expected)
			if f.expectCounts(test.writes, 1); !strings.HasPrefix(hook, test.hook) {
				t.Errorf("the hook received %s, expected %s", hook, test.hook)
			}
		})
	}
}

func TestResolvingClosesAWriteWhoseCommandCannotBeDecoded(t *testing.T) {
	f := newFixture(t, dropResponse)
	ticket := f.submitPending(f.defineOperation(spec{Method: f.payKeyed}))
	f.execSQL(`UPDATE %s SET command = '{"Key":"k","Cents":100}'`)
	f.drainWrite(ticket, store.Attention)
	requireNoError(t, getError(f.queue.GetStore().ResolveWrite(t.Context(), ticket, store.Resolution{Result: []byte(`{}`)})))
	f.drainWrite(ticket, store.Succeeded)
}

func TestManualRetryNeverResendsUnkeyedWrite(t *testing.T) {
	f := newFixture(t, dropResponse, respondPaid)
	ticket := f.submitPending(f.defineOperation(spec{Method: f.payUnkeyed}))
	requireNoError(t, getError(f.queue.GetStore().ResolveWrite(t.Context(), ticket, store.Resolution{})))
	f.drainWrite(ticket, store.Attention)
	f.expectCounts(1, 1)
}
