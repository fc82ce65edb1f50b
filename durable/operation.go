package durable

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// Spec describes an operation with commands of type C and results of type R.
// Both are stored as JSON, so neither may contain a credential.
type Spec[C, R any] struct {
	// Name is stored with each write, and keys are unique per Name. Do not change it
	// when you rename the code.
	Name string

	// Method is the port's method. It must send its write under outguard.Keyed or
	// outguard.Once, with the context that it is given, and build the same request
	// from the same command. No fallback runs inside it.
	Method func(ctx context.Context, cmd C) (R, error)

	// LookUp, if set, queries the provider for a write that must not be sent again.
	// A result resolves the write as applied, and an error that wraps [ErrNotApplied] as
	// not applied. After any other error the write stays in doubt. LookUp cannot send writes.
	LookUp func(ctx context.Context, cmd C) (R, error)

	// IsFinal, if set, reports whether a result can no longer change. A result that is not final is
	// stored and returned, and PollResult or [Operation.ResolveApplied] updates it. Done runs for the final one.
	IsFinal func(result R) bool

	// PollResult, if set, reads the current form of a result that is not final. It is called with
	// backoff until the result is final. An error that wraps [ErrNotApplied] fails the write; after any
	// other, polling continues. It requires IsFinal, and cannot send writes.
	PollResult func(ctx context.Context, latest R) (R, error)

	// FinalResultTimeout is how long after the first result a write that has no final result
	// requires manual resolution. The default is 24 hours.
	FinalResultTimeout time.Duration

	// IsSameResult reports whether two final results of one write agree, such as its response and its
	// webhook. A disagreement raises an alert. By default their JSON must be equal.
	IsSameResult func(stored, reported R) bool

	// Routes replaces Method, LookUp and PollResult for an operation with several providers, in order of
	// preference. The next route is tried only after an Integration error that is proven not
	// applied. A write that may have reached a provider stays on that route, in every process.
	Routes []Route[C, R]

	// Done, if set, is called when the write is resolved, with the result or with the
	// reason that nothing was applied. It is retried until it returns nil. Its changes
	// in tx are committed exactly once; any other side effect may be repeated.
	Done func(ctx context.Context, tx *sql.Tx, cmd C, result R, err error) error

	// StatusURL, followed by a ticket, is the URL at which clients poll for the result.
	// Serve it with [Operation.Result].
	StatusURL string
}

// ErrNotApplied is returned by Spec.LookUp if the provider has not applied a write
// and never will. To give a reason, wrap both: fmt.Errorf("%w: %w", ErrNotApplied, ErrDeclined).
var ErrNotApplied = store.ErrNotApplied

// Operation is a port's method whose writes are stored and survive a process restart.
type Operation[C, R any] struct {
	queue  *Queue
	method *method
}

// method is an Operation with its type parameters erased.
type method struct {
	name, statusURL string
	hasHook         bool
	permits         workerPermits
	wakeUp          wakeSignal // of the dispatcher

	finalResultTimeout time.Duration
	isFinal            func(result []byte) bool
	isSameResult       func(stored, reported []byte) bool
	// bindCommand decodes a stored command and binds the spec's functions to it.
	bindCommand func(command []byte) (*boundMethod, error)
}

// boundMethod holds an operation's functions, bound to one command. Results are JSON.
type boundMethod struct {
	routes []boundRoute
	done   func(ctx context.Context, tx *sql.Tx, result []byte, err error) error
}

// Define adds an operation to q. It panics if spec lacks a Name, or a Method or valid Routes,
// if it has a PollResult without IsFinal, if spec.Name is already defined, or if [Queue.Run] has been called.
func Define[C, R any](q *Queue, spec Spec[C, R]) *Operation[C, R] {
	q.mu.Lock()
	defer q.mu.Unlock()
	var err error
	switch spec.Routes, err = spec.listRoutes(); {
	case err != nil:
		panic("durable: " + err.Error())
	case spec.IsFinal == nil && slices.ContainsFunc(spec.Routes, func(route Route[C, R]) bool { return route.PollResult != nil }):
		panic("durable: operation " + spec.Name + " has a PollResult, so it needs IsFinal")
	case spec.FinalResultTimeout < 0:
		panic("durable: operation " + spec.Name + " has a negative FinalResultTimeout; use zero for the default")
	case q.methods[spec.Name] != nil:
		panic("durable: operation " + spec.Name + " is defined twice")
	case q.running:
		panic("durable: operation " + spec.Name + " is defined after Run")
	}
	m := &method{
		name: spec.Name, statusURL: spec.StatusURL, hasHook: spec.Done != nil, bindCommand: spec.bindCommand,
		finalResultTimeout: cmp.Or(spec.FinalResultTimeout, defaultFinalResultTimeout), isFinal: spec.isFinalResult, isSameResult: spec.isSameResult,
		permits: make(workerPermits, q.cfg.Workers), wakeUp: make(wakeSignal, 1),
	}
	q.methods[spec.Name] = m
	q.addContradictions(context.Background(), spec.Name, 0)
	return &Operation[C, R]{q, m}
}

func (s Spec[C, R]) bindCommand(command []byte) (*boundMethod, error) {
	if _, err := decodeCommand[C](command); err != nil {
		return nil, err
	}
	bindFunc := func(fn func(context.Context, C) (R, error)) func(context.Context) ([]byte, error) {
		if fn == nil {
			return nil
		}
		return func(ctx context.Context) ([]byte, error) {
			cmd, err := decodeCommand[C](command) // another route may have modified values that cmd points to
			if err != nil {
				return nil, err
			}
			return encodeResult(fn(ctx, cmd))
		}
	}
	b := new(boundMethod)
	for _, route := range s.Routes {
		b.routes = append(b.routes, boundRoute{route.Name, bindFunc(route.Method), bindFunc(route.LookUp), route.bindPoll()})
	}
	if s.Done != nil {
		b.done = func(ctx context.Context, tx *sql.Tx, data []byte, failure error) (err error) {
			var result R
			if failure == nil {
				if result, err = decodeResult[R](data); err != nil {
					return err
				}
			}
			cmd, err := decodeCommand[C](command)
			if err != nil {
				return err
			}
			return s.Done(ctx, tx, cmd, result, failure)
		}
	}
	return b, nil
}

// Submit stores cmd under key and makes the first attempt immediately. It returns the
// result, the reason that nothing was applied, or a [*Pending]. The attempt continues
// if ctx is cancelled. After a database error nothing has been sent, but cmd may have
// been stored, so submit it again under the same key.
//
// If any process has already submitted key to this operation, Submit sends nothing and
// returns that write's latest result or error. With a different cmd or tenant it returns [fault.ErrConflict].
//
// In a verb's fallback, Submit stores the failed call's outcome and makes no immediate attempt.
func (o *Operation[C, R]) Submit(ctx context.Context, key string, cmd C) (R, error) {
	return o.convertRowToResult(o.submitCommand(ctx, nil, key, cmd))
}

// SubmitTx stores cmd in tx, a transaction on the queue's database, and returns the
// write's ticket. Nothing is sent unless tx commits. A repeated key is handled as in
// [Operation.Submit].
func (o *Operation[C, R]) SubmitTx(ctx context.Context, tx *sql.Tx, key string, cmd C) (ticket string, err error) {
	if tx == nil {
		return "", o.method.newMisuseError("the tx argument of SubmitTx is nil")
	}
	r, err := o.submitCommand(ctx, tx, key, cmd)
	return r.Ticket, err
}

// Result returns what [Operation.Submit] would return for the write with the given
// ticket, or [fault.ErrNotFound].
func (o *Operation[C, R]) Result(ctx context.Context, ticket string) (R, error) {
	r, err := o.queue.store.GetRowInTx(ctx, o.queue.getEventTx(ctx), ticket)
	if err == nil && (r.Operation != o.method.name || !r.AllowsTenant(engine.GetTenant(ctx))) {
		err = store.ErrNoTicket
	} else if err != nil && !errors.Is(err, store.ErrNoTicket) {
		err = o.method.newDatabaseError(err)
	}
	return o.convertRowToResult(r, err)
}

func (o *Operation[C, R]) submitCommand(ctx context.Context, tx *sql.Tx, key string, cmd C) (store.Row, error) {
	s, err := o.newSubmission(ctx, key, cmd)
	if err != nil {
		return store.Row{}, err
	}
	return s.submitWrite(ctx, tx)
}

func (o *Operation[C, R]) newSubmission(ctx context.Context, key string, cmd C) (*submission, error) {
	command, err := encodeLossless(cmd)
	if err != nil {
		return nil, o.method.newMisuseError("the command cannot be stored: " + err.Error())
	}
	return &submission{
		queue: o.queue, method: o.method, ticket: rand.Text(), key: key,
		tenant: engine.GetTenant(ctx), command: command, isSameCommand: isSameCommand[C],
	}, nil
}

func (o *Operation[C, R]) convertRowToResult(r store.Row, err error) (result R, _ error) {
	switch err = cmp.Or(err, r.CheckFormat()); {
	case err != nil:
		return result, err
	case r.State == store.Failed:
		return result, r.Failure.ToError()
	case r.State == store.Succeeded || r.Result != nil:
		return decodeResult[R](r.Result)
	}
	p := &Pending{Ticket: r.Ticket, NeedsPerson: r.State == store.Attention, outcome: fault.Unknown}
	if r.Outcome == fault.Applied {
		p.outcome = fault.Applied
	}
	if o.method.statusURL != "" {
		p.StatusURL = o.method.statusURL + r.Ticket
	}
	return result, p
}

func (m *method) newMisuseError(text string) error {
	return classifiedError{fmt.Errorf("durable: %s: %w: %s", m.name, fault.ErrMisuse, text), fault.Unexpected, fault.NotApplied}
}

// newDatabaseError wraps err with outcome Unknown: a commit can succeed although its connection fails.
func (m *method) newDatabaseError(err error) error {
	return fault.Wrap(fault.Technical, fmt.Errorf("durable: %s: %w", m.name, err))
}
