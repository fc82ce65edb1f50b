// Package durable stores a write so that it is resolved even if its request or process ends.
//
// An [Operation] wraps a method of a port. [Operation.Submit] stores the command
// before anything is sent, makes the first attempt, and returns the result or a [*Pending].
// [Queue.Run] then retries the write for as long as that is safe. A write that cannot
// be retried is looked up at the provider, or requires manual resolution.
package durable

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"go.opentelemetry.io/otel/metric"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

// Database selects where writes are stored. Create one with sqlite.File or
// postgres.URL, from the subpackages of this package.
type Database = store.Opener

// Config holds a queue's settings. A zero field means its default.
type Config struct {
	// Workers is the number of writes per operation that a process handles concurrently,
	// not counting the first attempts of Submit. The default is 32.
	Workers int
	// Timeout limits one call of a function of a Spec or an InboxSpec. Keep it above
	// timeout.call. It also determines how long other processes wait before they
	// resume the writes of a killed process. The default is 45 seconds.
	Timeout time.Duration
	// Wait is the delay after the first attempt. It doubles with each attempt up to
	// MaxWait. The defaults are one second and five minutes.
	Wait, MaxWait time.Duration
	// GiveUpAfter is how long after Submit a write may still be sent. The default
	// is 24 hours.
	GiveUpAfter time.Duration
	// ForgetAfter is how long a resolved write is retained. After that, a Submit with
	// the same key is sent as a new write. The default is to retain writes indefinitely.
	ForgetAfter time.Duration
}

func (c Config) applyDefaults() (Config, error) {
	if c.Workers < 0 || min(c.Timeout, c.Wait, c.MaxWait, c.GiveUpAfter, c.ForgetAfter) < 0 {
		return c, errors.New("a field of Config is negative; use zero for its default")
	}
	c.Workers = cmp.Or(c.Workers, 32)
	c.Timeout = cmp.Or(c.Timeout, 45*time.Second)
	c.Wait = cmp.Or(c.Wait, time.Second)
	c.MaxWait = cmp.Or(c.MaxWait, max(5*time.Minute, c.Wait))
	c.GiveUpAfter = cmp.Or(c.GiveUpAfter, 24*time.Hour)
	return c, nil
}

// getLeaseDuration returns how long a process leases a row: one attempt, plus time to store its result.
func (c Config) getLeaseDuration() time.Duration { return c.Timeout + c.Timeout/8 }

func (c Config) computeBackoff(attempts int) time.Duration {
	return policy.ComputeBackoff(max(attempts, 1), c.Wait, c.MaxWait)
}

// Queue holds the durable writes of one database. It is safe for concurrent use.
type Queue struct {
	cfg      Config
	store    *store.Store
	inserter *river.Client[*sql.Tx]
	gauges   metric.Registration
	// contradictionCount counts the reports that contradict a resolved write.
	contradictionCount metric.Int64Counter

	mu              sync.Mutex
	methods         map[string]*method
	inboxes         map[string]*Inbox
	running, closed bool
	active          sync.WaitGroup // counts Run and the attempts of Submit
	closing         context.Context
	beginClosing    context.CancelFunc
}

// Open connects to the database and migrates its tables. Several processes may
// call it concurrently.
func Open(ctx context.Context, db Database, cfg Config) (*Queue, error) {
	cfg, err := cfg.applyDefaults()
	if err != nil {
		return nil, fmt.Errorf("durable: %w", err)
	}
	writeStore, err := store.Open(ctx, db, true)
	if err != nil {
		return nil, fmt.Errorf("durable: %w", err)
	}
	q := &Queue{cfg: cfg, store: writeStore, methods: map[string]*method{}, inboxes: map[string]*Inbox{}}
	if q.inserter, err = river.NewClient(writeStore.Driver, q.newRiverConfig()); err == nil {
		q.gauges, err = q.registerMetrics()
	}
	if err != nil {
		return nil, fmt.Errorf("durable: %w", errors.Join(err, writeStore.Close()))
	}
	q.closing, q.beginClosing = context.WithCancel(context.Background())
	return q, nil
}

// DB returns a pool on the queue's database, for tables of your own and for the
// transactions of [Operation.SubmitTx]. [Queue.Close] closes it.
func (q *Queue) DB() *sql.DB { return q.store.Shared }

// Close stops [Queue.Run], waits for the attempts in flight, and closes the database.
func (q *Queue) Close() error {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.beginClosing()
	q.active.Wait()
	return errors.Join(q.gauges.Unregister(), q.store.Close())
}

var errClosed = errors.New("the queue is closed")

// acquireReference makes Close wait until active.Done is called. It returns errClosed after Close.
func (q *Queue) acquireReference() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return errClosed
	}
	q.active.Add(1)
	return nil
}
