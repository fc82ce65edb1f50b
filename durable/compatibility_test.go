package durable_test

import (
	"compress/gzip"
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
)

var newFixtureName = flag.String("fixture", "", "write testdata/`NAME`.*.gz; never replace one that has been released")

// fixtureWrites are the writes in the database fixtures, with their expected final states.
// The keys are stored in the fixtures. The fixture v1 has only the first six.
var fixtureWrites = []struct {
	operation, key string
	first          writeHandler
	expected       store.State
	sends, hooks   int
}{
	{"keyed", "succeeded", respondPaid, store.Succeeded, 0, 0},
	{"keyed", "failed", respondWithStatus(402), store.Failed, 0, 0},
	{"keyed", "hook-owed", respondPaid, store.Succeeded, 0, 1},
	{"keyed", "in-doubt", dropResponse, store.Succeeded, 1, 1},
	{"unkeyed", "turned-away", respondWithStatus(429), store.Succeeded, 1, 1},
	{"unkeyed", "needs-person", dropResponse, store.Attention, 0, 0},
	{"keyed", "failed-hook-pending", respondWithStatus(402), store.Failed, 0, 1},
	{"unkeyed", "applied-without-result", respondMalformed, store.Attention, 0, 0},
	{"lookup", "lookup-pending", respondWithStatus(500), store.Failed, 0, 1},
	{"unkeyed", "never-sent", nil, store.Succeeded, 1, 1},
	{"keyed", "from-fallback", dropResponse, store.Succeeded, 1, 1},
	{"unkeyed", "resolved-manually", dropResponse, store.Succeeded, 0, 1},
	{"keyed", "keyed-in-flight", dropResponse, store.Succeeded, 1, 1},
	{"unkeyed", "unkeyed-in-flight", dropResponse, store.Attention, 0, 0},
}

func getFixtureSuffix() string {
	if serverURL == "" {
		return ".sqlite.gz"
	}
	return ".postgres.gz"
}

func (f *fixture) defineFixtureOperations(hook func(order) error) map[string]*operation {
	done := func(_ context.Context, _ *sql.Tx, o order, _ receipt, _ error) error { return hook(o) }
	return map[string]*operation{
		"keyed":   f.defineOperation(spec{Name: "keyed", Method: f.payKeyed, Done: done}),
		"unkeyed": f.defineOperation(spec{Name: "unkeyed", Method: f.payUnkeyed, Done: done}),
		"lookup":  f.defineOperation(spec{Name: "lookup", Method: f.payUnkeyed, LookUp: f.findPaymentOrNotApplied, Done: done}),
	}
}

func TestDatabasesOfEarlierVersionsAreCompatible(t *testing.T) {
	if *newFixtureName != "" {
		t.Run("write", writeFixture)
		return
	}
	for name, writeCount := range map[string]int{"v1": 6, "v1-all-states": 14} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, respondPaid)
			f.database = loadDatabase(t, readFixture(t, name))
			f.openQueue(durable.Config{})
			hooks := map[string]int{}
			ops := f.defineFixtureOperations(func(o order) error { hooks[o.Key]++; return nil })
			writeStore := f.queue.GetStore()
			for _, w := range fixtureWrites[:writeCount] {
				rows, err := writeStore.ListRows(t.Context(), store.Filter{Key: w.key, Limit: 1})
				requireNoError(t, err)
				writeStore.AdvanceClock(rows[0].Updated.Sub(writeStore.GetTime()))
				before := len(f.listWriteTimes())
				if f.drainWrite(rows[0].Ticket, w.expected, "submitted"); len(f.listWriteTimes())-before != w.sends || hooks[w.key] != w.hooks {
					t.Errorf("%s had %d sends and %d hook calls, expected %d and %d", w.key, len(f.listWriteTimes())-before, hooks[w.key], w.sends, w.hooks)
				}
			}
			if actual, err := ops["keyed"].Submit(t.Context(), "succeeded", order{"succeeded", 100}); actual.ID != "r1" {
				t.Errorf("Submit returned %v, %v", actual, err)
			}
			expectFault(t, getError(ops["keyed"].Submit(t.Context(), "failed", order{"failed", 100})), fault.Domain, fault.NotApplied, errDeclined)
		})
	}
}

func readFixture(t *testing.T, name string) []byte {
	file, err := os.Open(filepath.Join("testdata", name+getFixtureSuffix()))
	requireNoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	requireNoError(t, err)
	data, err := io.ReadAll(unzipped)
	requireNoError(t, err)
	return data
}

// loadDatabase creates a database from the result of dumpDatabase.
func loadDatabase(t *testing.T, data []byte) (address string) {
	if address = newDatabase(t); serverURL == "" {
		requireNoError(t, os.WriteFile(address, data, 0o600))
		return address
	}
	db, err := sql.Open("pgx", address)
	requireNoError(t, err)
	requireNoError(t, errors.Join(getError(db.Exec(string(data))), db.Close()))
	return address
}

func dumpDatabase(t *testing.T, address string) []byte {
	if serverURL != "" {
		data, err := exec.Command("pg_dump", "--no-owner", "--inserts", address).Output()
		requireNoError(t, err)
		return regexp.MustCompile(`(?m)^\\.*$`).ReplaceAll(data, nil) // psql meta-commands
	}
	db, err := sql.Open("sqlite", address)
	requireNoError(t, err)
	path := filepath.Join(t.TempDir(), "copy.db")
	requireNoError(t, errors.Join(getError(db.Exec("VACUUM INTO $1", path)), db.Close()))
	data, err := os.ReadFile(path)
	requireNoError(t, err)
	return data
}

func writeFixture(t *testing.T) {
	f := newFixture(t)
	ops := f.defineFixtureOperations(func(o order) error {
		if o.Key == "hook-owed" || o.Key == "failed-hook-pending" {
			return fault.New(fault.Technical, "injected hook failure")
		}
		return nil
	})
	ctx := t.Context()
	for _, w := range fixtureWrites {
		f.script = []writeHandler{w.first}
		switch op, o := ops[w.operation], (order{w.key, 100}); w.key {
		case "never-sent":
			requireNoError(t, store.RunInTx(ctx, f.queue.DB(), func(tx *sql.Tx) error { return getError(op.SubmitTx(ctx, tx, w.key, o)) }))
		case "from-fallback":
			_, _ = f.payKeyedWithOptions(ctx, o, op.Fallback(w.key, o))
		case "resolved-manually":
			ticket := requirePendingTicket(t, getError(op.Submit(ctx, w.key, o)))
			requireNoError(t, getError(f.queue.GetStore().ResolveWrite(ctx, ticket, store.Resolution{Result: []byte("{}")})))
		case "keyed-in-flight", "unkeyed-in-flight":
			received := make(chan struct{})
			f.script = []writeHandler{func(http.ResponseWriter, func()) { close(received); <-ctx.Done() }}
			go op.Submit(ctx, w.key, o) //nolint:errcheck // the database is copied before it returns
			<-received
		default:
			_, _ = op.Submit(ctx, w.key, o)
		}
	}
	file, err := os.Create(fmt.Sprint("testdata/", *newFixtureName, getFixtureSuffix()))
	requireNoError(t, err)
	zipped := gzip.NewWriter(file)
	requireNoError(t, errors.Join(getError(zipped.Write(dumpDatabase(t, f.database))), zipped.Close(), file.Close()))
}
