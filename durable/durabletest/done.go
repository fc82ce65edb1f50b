package durabletest

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/internal/testkit/drill"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// drillDone calls Done with a transaction that records its statements. The drill does not
// have the application's tables, so it checks only a Done that accepts a result with that transaction.
func (d *operationDrill[C, R]) drillDone(t *testing.T) {
	f := d.newFixture(t)
	result, err := f.routes[0].Method(t.Context(), d.command)
	if err != nil {
		t.Fatalf("durabletest: Method failed with no injected fault: %v", err)
	}
	callDone := func(conn *recordingConn, result R, failure error) error {
		return conn.runInTransaction(t.Context(), func(ctx context.Context, tx *sql.Tx) error { return f.spec.Done(ctx, tx, d.command, result, failure) })
	}
	success, failed := new(recordingConn), new(recordingConn)
	if err := callDone(success, result, nil); err != nil || success.hasQuery {
		t.Skipf("Done needs the application's database or other dependencies; it returned %v", err)
	}
	writeCount := f.countWrites()
	if _ = callDone(new(recordingConn), result, nil); f.countWrites() > writeCount {
		f.reportFailure(t, "a repeat of Done applied its write again", "submit the write with SubmitTx, or send it under Keyed with a key from the command")
	}
	if failing := (&recordingConn{err: errStatementFailed}); callDone(failing, result, nil) == nil && len(failing.statements) > 0 {
		f.reportFailure(t, "Done returned nil although its statements failed, so the queue would not call it again", "return the error of each statement")
	}
	// After a failed refund or cancellation an order is paid again, so that state is wrong only if a success stores it too.
	isUndo := drill.IsUndoOperation(d.routes[0].getLastOperation())
	findWrongState := func(conn *recordingConn) string {
		states := conn.listPaidStates()
		if isUndo {
			states = slices.DeleteFunc(states, func(state string) bool { return !slices.Contains(success.listPaidStates(), state) })
		}
		return strings.Join(states, " ")
	}
	var zero R
	failure := fault.WithOutcome(durable.ErrNotApplied, fault.NotApplied)
	switch err := callDone(failed, zero, failure); {
	case errors.Is(err, failure), errors.Is(err, errPanicked):
		f.reportFailure(t, fmt.Sprint("Done fails for a write that was not applied, so the queue would retry it forever: ", err), "record the failure, and return nil")
	case err == nil && findWrongState(failed) != "":
		f.reportFailure(t, "Done stored a paid state for a write that was not applied", "check the err parameter of Done before its result")
	}
	for _, unpaid := range unpaidClasses {
		if isUndo && unpaid.class != fake.FailureState {
			continue
		}
		for _, result := range d.listFinalResults(t, unpaid.class) {
			conn := new(recordingConn)
			if callDone(conn, result, nil) != nil {
				continue
			}
			if unpaid.class == fake.FailureState {
				// If no statement affects a row, a Done that relies on RowsAffected changes no balance.
				unaffected := &recordingConn{affectsNoRows: true}
				_ = callDone(unaffected, result, nil)
				if query := findBalanceAdjustment(d.command, success, unaffected, failed); query != "" {
					f.reportFailure(t, fmt.Sprintf("Done changed a balance for the declined result %+v, as for a success: %s", result, query),
						"check the result's state first: the err parameter of Done is nil for every result")
					return
				}
			}
			// Unless the write was declined, "succeeded" may describe its submission.
			if state := findWrongState(conn); state != "" && (unpaid.class == fake.FailureState || state != "succeeded") {
				f.reportFailure(t, fmt.Sprintf("Done stored a paid state for the %s result %+v", unpaid.name, result),
					"store that state only for a successful result: the err parameter of Done is nil for every result; set IsFinal if a result can still change")
				return
			}
		}
	}
}

// unpaidClasses are the classes of state in which no money has moved.
var unpaidClasses = []struct {
	name  string
	class fake.StateClass
}{{"declined", fake.FailureState}, {"canceled", fake.CanceledState}, {"incomplete", fake.IncompleteState}, {"pending", fake.PendingState}}

// listFinalResults returns the final results that the first route's Method, LookUp and PollResult return for each state of class.
func (d *operationDrill[C, R]) listFinalResults(t *testing.T, class fake.StateClass) (results []R) {
	f := d.newFixture(t)
	route, provider := f.restarted[0], f.providers[d.routes[0].providerIndex]
	timeout := readTimeout
	if class == fake.PendingState || class == fake.IncompleteState {
		timeout = 300 * time.Millisecond // a method may poll for as long as the state lasts
	}
	for _, state := range listStates(provider, d.routes[0].getLastOperation(), class) {
		provider.Reset()
		applied, err := f.routes[0].Method(t.Context(), d.command)
		if err != nil {
			break
		}
		collectResult := func(call func(context.Context) (R, error)) {
			provider.Inject(guardtest.Rule{Fault: guardtest.SetState, State: state})
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			var result R
			err := drill.RunWithNetworkGuard(ctx, func(ctx context.Context) (err error) {
				result, err = call(ctx)
				return err
			})
			if err == nil && drill.ClassifyResult(result) == class && (f.spec.IsFinal == nil || f.spec.IsFinal(result)) {
				results = append(results, result)
			}
		}
		if route.LookUp != nil {
			collectResult(func(ctx context.Context) (R, error) { return route.LookUp(ctx, d.command) })
		}
		if route.PollResult != nil {
			collectResult(func(ctx context.Context) (R, error) { return route.PollResult(ctx, applied) })
		}
		provider.Reset()
		collectResult(func(ctx context.Context) (R, error) { return route.Method(ctx, d.command) })
	}
	return results
}

var (
	errStatementFailed = errors.New("durabletest: the statement failed")
	errPanicked        = errors.New("panic")

	paidLiteralPattern = regexp.MustCompile(`(?i)'(paid|captured|settled|succeeded)'`)
	conditionPattern   = regexp.MustCompile(`(?is)\b(where|case|if|iif|on)\b.*`)
	placeholderPattern = regexp.MustCompile(`\?|\$\d+`)
)

type statement struct {
	query string
	args  []driver.NamedValue
}

// findPaidState returns a word such as "paid" that precedes the statement's first condition, as a literal or as an argument, or "".
func (s statement) findPaidState() string {
	literal := paidLiteralPattern.FindString(s.expandArguments(conditionPattern.ReplaceAllString(s.query, "")))
	return strings.ToLower(strings.Trim(literal, "'"))
}

// expandArguments replaces each placeholder in query, a prefix of s.query, with its quoted argument.
func (s statement) expandArguments(query string) string {
	index := 0
	return placeholderPattern.ReplaceAllStringFunc(query, func(placeholder string) string {
		if _, err := fmt.Sscanf(placeholder, "$%d", &index); err != nil {
			index++
		}
		if index < 1 || index > len(s.args) {
			return placeholder
		}
		return "'" + strings.ReplaceAll(fmt.Sprint(s.args[index-1].Value), "'", "") + "'"
	})
}

// recordingConn is a database/sql driver with one connection. Each statement affects one row by default, and each query fails.
type recordingConn struct {
	err           error // the result of each statement
	statements    []statement
	hasQuery      bool
	affectsNoRows bool
}

// listPaidStates returns the distinct words such as "paid" that the statements store.
func (c *recordingConn) listPaidStates() (states []string) {
	for _, s := range c.statements {
		if state := s.findPaidState(); state != "" && !slices.Contains(states, state) {
			states = append(states, state)
		}
	}
	return states
}

// runInTransaction calls run under the network guard, and returns its error or its panic.
func (c *recordingConn) runInTransaction(ctx context.Context, run func(context.Context, *sql.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	db := sql.OpenDB(c)
	tx, err := db.BeginTx(ctx, nil)
	if err == nil {
		err = drill.RunWithNetworkGuard(ctx, func(ctx context.Context) (err error) {
			defer func() {
				if p := recover(); p != nil {
					err = fmt.Errorf("%w: %v", errPanicked, p)
				}
			}()
			return run(ctx, tx)
		})
	}
	cancel() // rolls tx back
	return errors.Join(err, db.Close())
}

func (c *recordingConn) ExecContext(_ context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	c.statements = append(c.statements, statement{query, args})
	if c.affectsNoRows {
		return driver.RowsAffected(0), c.err
	}
	return driver.RowsAffected(1), c.err
}

func (c *recordingConn) Prepare(string) (driver.Stmt, error) {
	c.hasQuery = true
	return nil, errors.New("durabletest: the transaction has no tables")
}

func (c *recordingConn) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (c *recordingConn) Open(string) (driver.Conn, error)             { return c, nil }
func (c *recordingConn) Driver() driver.Driver                        { return c }
func (c *recordingConn) Begin() (driver.Tx, error)                    { return c, nil }
func (*recordingConn) Commit() error                                  { return nil }
func (*recordingConn) Rollback() error                                { return nil }
func (*recordingConn) Close() error                                   { return nil }
