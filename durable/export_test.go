package durable

import (
	"context"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
)

// GetStore lets a test read rows and advance the queue's clock.
func (q *Queue) GetStore() *store.Store { return q.store }

// ProcessJob runs a job once, as a worker would, without waiting for River.
func (q *Queue) ProcessJob(ctx context.Context, job store.Job) (time.Duration, bool, error) {
	return q.processJob(ctx, job)
}

var (
	ComputeDigest          = computeDigest
	WithEarliestLostCommit = withEarliestLostCommit
)

// HandleDueEvent makes one attempt, as a worker would, and reports whether an event was due.
func (in *Inbox) HandleDueEvent(ctx context.Context) (bool, error) { return in.handleDueEvent(ctx) }
