package durable_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/webhook"
)

func newPostgresFixture(t *testing.T, script ...writeHandler) *fixture {
	if serverURL == "" {
		t.Skip("requires TEST_DATABASE_URL")
	}
	return newFixture(t, script...)
}

// setDatabaseParameter changes a parameter for the connections that are opened later.
func (f *fixture) setDatabaseParameter(assignment string) {
	f.execSQL("DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET " + assignment + "', current_database()); END $$")
}

func TestPostgresCommitsAreSynchronous(t *testing.T) {
	for name, poolerAddress := range map[string]string{"direct": "", "PgBouncer": os.Getenv("TEST_PGBOUNCER_ADDRESS")} {
		t.Run(name, func(t *testing.T) {
			if name != "direct" && poolerAddress == "" {
				t.Skip("requires TEST_PGBOUNCER_ADDRESS")
			}
			f := newPostgresFixture(t, respondPaid)
			f.setDatabaseParameter("synchronous_commit = off")
			// A deferred trigger runs at the commit. An update that keeps the version need not be durable.
			f.execSQL(`CREATE TABLE commits (setting TEXT);
				CREATE FUNCTION record_commit() RETURNS trigger LANGUAGE plpgsql AS
					$$ BEGIN INSERT INTO commits SELECT current_setting('synchronous_commit') WHERE NEW.version IS DISTINCT FROM OLD.version; RETURN NULL; END $$;
				CREATE CONSTRAINT TRIGGER record_commit AFTER INSERT OR UPDATE ON %s INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION record_commit()`)
			if poolerAddress != "" {
				address, err := url.Parse(f.database)
				requireNoError(t, err)
				address.Host = poolerAddress
				f.database = address.String()
			}
			f.openQueue(durable.Config{Wait: 10 * time.Millisecond})
			op := f.defineOperation(spec{Method: f.payUnkeyed})
			f.startWorkers()
			var submitters sync.WaitGroup
			for i := range 20 {
				submitters.Go(func() {
					if _, err := op.Submit(t.Context(), fmt.Sprint(i), order{Key: fmt.Sprint(i)}); err != nil {
						t.Error(err)
					}
				})
			}
			submitters.Wait()
			ticket := f.submitInTx(op)
			f.waitUntil("the worker", func() bool { return f.getRow(ticket).State == store.Succeeded })
			f.expectCounts(21, 1)
			var total, asynchronous int
			requireNoError(t, f.queue.DB().QueryRow("SELECT count(*), count(*) FILTER (WHERE setting = 'off') FROM commits").Scan(&total, &asynchronous))
			if total < 63 || asynchronous != 0 { // a maintenance may have requeued the last write
				t.Errorf("%d of %d commits were asynchronous, expected 0 of at least 63", asynchronous, total)
			}
		})
	}
}

func TestRetryIsDueByDatabaseClock(t *testing.T) {
	for _, offset := range []string{"-10 minutes", "10 minutes"} {
		t.Run(offset, func(t *testing.T) {
			f := newPostgresFixture(t, respondWithStatus(429), respondWithStatus(429), respondPaid)
			for _, name := range []string{"now", "clock_timestamp"} {
				f.execSQL("CREATE FUNCTION public." + name + "() RETURNS timestamptz LANGUAGE sql AS $$ SELECT pg_catalog." + name + "() + interval '" + offset + "' $$")
			}
			f.setDatabaseParameter("search_path = public, pg_catalog")
			f.openQueue(durable.Config{Wait: 50 * time.Millisecond, Timeout: 4 * time.Second})
			ticket := f.submitPending(f.defineOperation(spec{Method: f.payKeyed}))
			// As if a process had been killed after it fetched the job.
			f.execSQL("UPDATE outguard.river_job SET state = 'running', attempt = 1, attempted_at = now() - interval '1 minute', scheduled_at = now()")
			f.startWorkers()
			f.waitUntil("the retries", func() bool { return f.getRow(ticket).State == store.Succeeded })
			f.expectCounts(3, 1)
		})
	}
}

func TestPromotionIsDetectedWhileRunning(t *testing.T) {
	f := newPostgresFixture(t, respondPaid)
	f.execSQL(`CREATE TABLE public.timeline AS SELECT pg_walfile_name(pg_current_wal_lsn()) AS name;
		CREATE FUNCTION public.pg_walfile_name(pg_lsn) RETURNS text LANGUAGE sql AS 'SELECT name FROM timeline'`)
	f.setDatabaseParameter("search_path = public, pg_catalog")
	f.openQueue(durable.Config{})
	ticket := f.submitInTx(f.defineOperation(spec{Method: f.payUnkeyed}))
	requireNoError(t, store.RunInTx(t.Context(), f.queue.DB(), func(tx *sql.Tx) error {
		return getError(tx.Exec("UPDATE timeline SET name = '000000FF' || substr(name, 9)"))
	}))
	f.drainWrite(ticket, store.Attention, "restored")
	f.expectCounts(0, 0)
}

func TestHandlerTxBlocksNoDuplicateAndHasIdleTimeout(t *testing.T) {
	f := newPostgresFixture(t)
	var inbox *durable.Inbox
	var idleTimeout string
	inbox = durable.DefineInbox(f.queue, durable.InboxSpec{Name: "bank", HandleEvent: func(ctx context.Context, tx *sql.Tx, event webhook.Event) error {
		requireNoError(t, tx.QueryRowContext(ctx, "SHOW idle_in_transaction_session_timeout").Scan(&idleTimeout))
		return inbox.StoreEvent(t.Context(), event) // on another connection
	}})
	requireNoError(t, inbox.StoreEvent(t.Context(), testEvent))
	if event := f.drainInbox(inbox); event.State != store.Handled || event.Attempts != 0 || idleTimeout != "90s" {
		t.Errorf("the event is %+v, and the idle timeout is %s; expected a handled event and 90s", event, idleTimeout)
	}
}

func TestLockedRowDelaysNoOtherWrite(t *testing.T) {
	f := newPostgresFixture(t, respondPaid)
	op := f.defineOperation(spec{Method: f.payUnkeyed})
	row := f.getRow(f.submitInTx(op))
	updated := make(chan error)
	requireNoError(t, store.RunInTx(t.Context(), f.queue.DB(), func(tx *sql.Tx) error {
		requireNoError(t, op.CancelWriteTx(t.Context(), tx, testOrder.Key))
		go func() { updated <- f.queue.GetStore().UpdateRow(t.Context(), nil, &row, nil) }()
		f.waitUntil("the lock wait", func() (isWaiting bool) {
			const query = "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
			requireNoError(t, f.queue.DB().QueryRow(query).Scan(&isWaiting))
			return isWaiting
		})
		return getError(op.Submit(t.Context(), "other", order{Key: "other"}))
	}))
	if err := <-updated; !errors.Is(err, store.ErrStale) {
		t.Errorf("the update of the cancelled write returned %v, expected ErrStale", err)
	}
	f.expectCounts(1, 0)
}
