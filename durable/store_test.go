package durable_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/dburl"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/durable/postgres"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

func TestConcurrentOpenSucceeds(t *testing.T) {
	t.Parallel()
	address := newDatabase(t)
	var starts sync.WaitGroup
	for range 6 {
		starts.Go(func() {
			q, err := durable.Open(t.Context(), dburl.ParseAddress(address), durable.Config{})
			if err == nil {
				err = q.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
}

func TestSQLiteCommitsAreSynchronous(t *testing.T) {
	if serverURL != "" {
		t.Skip("see TestPostgresCommitsAreSynchronous")
	}
	f := newFixture(t)
	query, expected := "PRAGMA synchronous", "2"
	var queueValue, sharedValue string
	requireNoError(t, errors.Join(f.queue.GetStore().DB.QueryRow(query).Scan(&queueValue), f.queue.DB().QueryRow(query).Scan(&sharedValue)))
	if queueValue != expected || sharedValue != expected {
		t.Errorf("%s returns %s and %s, expected %s", query, queueValue, sharedValue, expected)
	}
}

func (f *fixture) deleteDatabase() {
	if serverURL == "" {
		requireNoError(f.T, os.Remove(f.database))
	} else {
		f.execSQL("DROP SCHEMA outguard CASCADE")
	}
}

func TestDeletedDatabaseFailsSubmitBeforeSending(t *testing.T) {
	f := newFixture(t, respondPaid)
	op := f.defineOperation(spec{Method: f.payKeyed})
	f.deleteDatabase()
	expectFault(t, getError(op.Submit(t.Context(), "k", testOrder)), fault.Technical, fault.Unknown, nil)
	f.expectCounts(0, 0)
}

func TestDeletedDatabaseFailsSubmitTx(t *testing.T) {
	f := newFixture(t, respondPaid)
	op := f.defineOperation(spec{Method: f.payKeyed})
	f.execSQL("DELETE FROM %s") // the pool now has a connection to the file
	f.deleteDatabase()
	tx, err := f.queue.DB().BeginTx(t.Context(), nil)
	requireNoError(t, err)
	expectFault(t, getError(op.SubmitTx(t.Context(), tx, "k", testOrder)), fault.Technical, fault.Unknown, nil)
	requireNoError(t, tx.Rollback())
}

func TestAFullDiskFailsSubmitBeforeAnythingIsSent(t *testing.T) {
	if serverURL != "" {
		t.Skip("only SQLite supports a size limit")
	}
	f := newFixture(t, respondPaid)
	requireNoError(t, getError(f.queue.GetStore().DB.Exec("PRAGMA max_page_count = 1")))
	err := getError(f.defineOperation(spec{Method: f.payKeyed}).Submit(t.Context(), "k", order{Key: strings.Repeat("k", 100_000)}))
	if !strings.Contains(fmt.Sprint(err), "full") {
		t.Errorf("actual %v, expected a disk-full error", err)
	}
	f.expectCounts(0, 0)
}

func TestRequestThatCannotBeRecordedIsNotSent(t *testing.T) {
	f := newFixture(t, respondPaid)
	f.submitPending(f.defineOperation(spec{Method: func(ctx context.Context, o order) (receipt, error) {
		f.execSQL("DROP TABLE %s")
		return f.payUnkeyed(ctx, o)
	}}))
	f.expectCounts(0, 0)
}

func TestQueueUsesDatabaseClock(t *testing.T) {
	f := newFixture(t, dropResponse, respondPaid)
	ticket := f.submitPending(f.defineOperation(spec{Method: f.payKeyed}))

	// The second machine's local clock is two hours behind the database's, so by it the key has not expired.
	clock := fmt.Sprint("SELECT ", time.Now().Add(2*time.Hour).UnixMilli())
	q, err := durable.Open(t.Context(), func(ctx context.Context, create bool) (*store.Connection, error) {
		conn, err := dburl.ParseAddress(f.database)(ctx, create)
		requireNoError(t, err)
		conn.ClockQuery = clock
		return conn, nil
	}, durable.Config{})
	requireNoError(t, err)
	defer q.Close()
	f.queue = q
	f.defineOperation(spec{Method: f.payKeyed})
	f.drainWrite(ticket, store.Attention, "may have expired")
	f.expectCounts(1, 1)
}

func TestRowOfAnotherFormatIsNotModified(t *testing.T) {
	f := newFixture(t, respondWithStatus(429), respondPaid)
	op := f.defineOperation(spec{Method: f.payKeyed})
	ticket := f.submitPending(op)
	f.execSQL("UPDATE %s SET format = 3")
	before := f.getRow(ticket)
	_, runAgain, err := f.queue.ProcessJob(t.Context(), store.Job{Operation: "pay", Ticket: ticket, Generation: before.JobGeneration})
	if after := f.getRow(ticket); !runAgain || err == nil || after.Version != before.Version || !strings.Contains(after.GetLatestEvent(), "format 3") {
		t.Errorf("the job returned %v, %v and the row is %+v", runAgain, err, after)
	}
	expectFault(t, getError(op.Result(t.Context(), ticket)), fault.Unexpected, fault.Unknown, nil)
	f.expectCounts(1, 0)
}

func TestOnlyClosedWritesAreDeleted(t *testing.T) {
	f := newFixture(t, dropResponse, respondPaid)
	f.openQueue(durable.Config{ForgetAfter: time.Hour})
	op := f.defineOperation(spec{Method: f.payUnkeyed})
	ticket := f.submitPending(op)
	requireNoError(t, getError(op.Submit(t.Context(), "done", order{Key: "done"})))
	writeStore := f.queue.GetStore()
	writeStore.AdvanceClock(2 * time.Hour)
	f.startWorkers()
	f.waitUntil("the resolved write to be deleted", func() bool {
		rows, err := writeStore.ListRows(t.Context(), store.Filter{Key: "done", Limit: 1})
		return err == nil && len(rows) == 0
	})
	f.drainWrite(ticket, store.Attention)
}

func TestNoCredentialIsStored(t *testing.T) {
	f := newFixture(t, dropResponse)
	ticket := f.submitPending(f.defineOperation(spec{Method: f.payUnkeyed, LookUp: func(context.Context, order) (receipt, error) {
		return receipt{}, errors.New("GET /?password=hunter2 failed")
	}}))
	f.drainWrite(ticket, store.Attention)
	_, urlErr := durable.Open(t.Context(), postgres.URL("postgres://u:hunter2@127.0.0.1:x"), durable.Config{})
	if text := fmt.Sprintf("%+v %v", f.getRow(ticket), urlErr); urlErr == nil || strings.Contains(text, "hunter2") {
		t.Errorf("the password appears in %s", text)
	}

	for _, request := range []string{
		"https://user:SECRET@bank/AMOUNT", "https://bank/?api_key=SECRET&sum=AMOUNT", "auth%5Bpassword%5D=SECRET&sum=AMOUNT",
		`{"userPassword": "a\"SECRET", "sum": AMOUNT}`, `{"back": "/?pwd=SECRET", "sum": AMOUNT}`, `{"pin": SECRET, "passport": "AMOUNT"}`,
		`<a:Password type="t">SECRET</a:Password><sum>AMOUNT</sum>`, "name=\"client_secret\"\r\n\r\nSECRET\r\nAMOUNT",
		`{"pin": SECRET, "memo": "day pass -> zone 2", "sum": AMOUNT}`, `<pin>SECRET</pin>AMOUNT`,
	} {
		computeDigest := func(secret, amount string) string {
			text := strings.NewReplacer("SECRET", secret, "AMOUNT", amount).Replace(request)
			return durable.ComputeDigest(&engine.WriteInfo{URL: text, Body: []byte(text)})
		}
		if computeDigest("1", "5") != computeDigest("2", "5") || computeDigest("1", "5") == computeDigest("1", "6") {
			t.Errorf("the digest of %s must depend on the amount alone", request)
		}
	}
}

func TestAServiceLinksOnlyWhatItImports(t *testing.T) {
	t.Parallel()
	for packages, forbidden := range map[string][]string{
		".. ../fault ../problem ../wire": {"riverqueue", "modernc.org", "jackc", "database/sql\n", "/durable", "/internal/store"},
		".":                              {"modernc.org", "jackc", "lib/pq"},
		"../cmd/outguard":                {"riverqueue", "modernc.org", "jackc", "database/sql\n", "/durable"},
		"./sqlite":                       {"jackc", "lib/pq"},
		"./postgres":                     {"modernc.org"},
	} {
		deps, err := exec.Command("go", append([]string{"list", "-deps"}, strings.Fields(packages)...)...).Output()
		requireNoError(t, err)
		for _, name := range forbidden {
			if strings.Contains(string(deps), name) {
				t.Errorf("%s links %s", packages, name)
			}
		}
	}
}
