package durable

import (
	"context"
	"encoding/json"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"

	"github.com/outguard-dev/outguard/durable/internal/store"
)

// databaseClock makes River schedule jobs by the database's clock, by which it also fetches them.
type databaseClock struct{ store *store.Store }

func (c databaseClock) Now() time.Time { return time.Now().Add(c.store.GetClockOffset()) }

// NowOrNil returns nil, so that River's queries read the database's clock.
func (databaseClock) NowOrNil() *time.Time { return nil }

// rescueStuckJobs releases the jobs that killed processes had fetched. River's own rescuer compares
// the database's timestamps with the local clock. Releasing a job that still runs is harmless,
// because only one process can update its row.
func (q *Queue) rescueStuckJobs(ctx context.Context) error {
	const maxJobCount = 1000
	executor, now := q.store.Driver.GetExecutor(), databaseClock{q.store}.Now().UTC()
	params := riverdriver.JobRescueManyParams{Schema: q.store.Schema, StuckHorizon: now.Add(-q.cfg.getLeaseDuration())}
	jobs, err := executor.JobGetStuck(ctx, &riverdriver.JobGetStuckParams{Max: maxJobCount, Schema: params.Schema, StuckHorizon: params.StuckHorizon})
	if err != nil || len(jobs) == 0 {
		return err
	}
	reason, err := json.Marshal(rivertype.AttemptError{At: now, Error: "the job's process has stopped"})
	if err != nil {
		return err
	}
	for _, job := range jobs {
		params.ID, params.Error, params.FinalizedAt = append(params.ID, job.ID), append(params.Error, reason), append(params.FinalizedAt, nil)
		params.ScheduledAt, params.State = append(params.ScheduledAt, now), append(params.State, string(rivertype.JobStateAvailable))
	}
	_, err = executor.JobRescueMany(ctx, &params)
	return err
}
