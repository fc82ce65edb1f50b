package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/dburl"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/webhook"
)

func TestListShowAndResolve(t *testing.T) {
	address, remove, err := dburl.CreateTempDatabase(os.Getenv("TEST_DATABASE_URL"))
	if err != nil {
		t.Fatal(err)
	}
	defer remove() //nolint:errcheck // the database is temporary
	t.Setenv("DATABASE_URL", address)
	expectOutput := func(expected string, args ...string) string {
		t.Helper()
		var out strings.Builder
		root := newRootCommand()
		root.SetOut(&out)
		root.SetArgs(args)
		if err := root.ExecuteContext(t.Context()); err != nil {
			out.WriteString(err.Error())
		}
		if !strings.Contains(out.String(), expected) || strings.Contains(out.String(), "\x1b") {
			t.Errorf("the output of outguard-jobs %v does not contain %q:\n%s", args, expected, &out)
		}
		return out.String()
	}
	expectOutput(" no ", "list") // no file, or no tables: the command creates neither

	q, err := durable.Open(t.Context(), dburl.ParseAddress(address), durable.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer q.Close()
	op := durable.Define(q, durable.Spec[int, string]{Name: "refund", Method: func(context.Context, int) (string, error) {
		return "", fault.InDoubt(errors.New("no \x1b[31mresponse"))
	}})
	expectOutput("No matching writes", "list")
	_, err = op.Submit(t.Context(), "order-7", 1999)
	pending, ok := errors.AsType[*durable.Pending](err)
	if !ok {
		t.Fatal(err)
	}
	ticket := pending.Ticket

	expectOutput(ticket+"  refund     order-7  attention  unknown", "list")
	expectOutput("No matching writes", "list", "--state", "pending")
	expectOutput("--state must be", "list", "--state", "lost")
	expectOutput("command    1999", "show", ticket)
	expectOutput("no such ticket", "show", "X")
	expectOutput("cannot be cancelled", "cancel", ticket, "--note", "n")
	expectOutput("is required", "resolve", ticket, "--note", "n")
	expectOutput("as JSON", "resolve", ticket, "--applied", "r1", "--note", "n")
	expectOutput("resolved as applied: on the statement", "resolve", ticket, "--applied", `17`, "--note", "on the statement")
	expectOutput("cannot be resolved as not applied", "resolve", ticket, "--not-applied", "--note", "n")
	expectOutput("only a write in state attention", "resolve", ticket, "--retry", "--note", "n")
	expectOutput("succeeded, hook pending", "resolve", ticket, "--applied", `"r1"`, "--note", "it is a string")
	if actual, err := op.Result(t.Context(), ticket); actual != "r1" {
		t.Errorf("the result is %q, %v", actual, err)
	}

	unsent := durable.Define(q, durable.Spec[int, string]{Name: "pay", Routes: []durable.Route[int, string]{{
		Name: "orbit", Method: func(context.Context, int) (string, error) { return "", fault.New(fault.Technical, "not now") },
	}}})
	_, err = unsent.Submit(t.Context(), "order-8", 1)
	if pending, ok = errors.AsType[*durable.Pending](err); !ok {
		t.Fatal(err)
	}
	expectOutput(`"route": "orbit"`, "show", pending.Ticket, "--json")
	expectOutput("cancelled: withdrawn", "cancel", pending.Ticket, "--note", "withdrawn")
	if _, err := unsent.Result(t.Context(), pending.Ticket); !errors.Is(err, durable.ErrCancelled) {
		t.Errorf("the cancelled write's error is %v", err)
	}

	inbox := durable.DefineInbox(q, durable.InboxSpec{Name: "bank", MaxAttempts: 1, HandleEvent: func(context.Context, *sql.Tx, webhook.Event) error { return nil }})
	expectOutput("No matching events", "events")
	for _, id := range []string{"e1", "e2"} {
		if err := inbox.StoreEvent(t.Context(), webhook.Event{ID: id, Type: "\x1b[31mpaid", Body: []byte(`{"amount":1}`)}); err != nil {
			t.Fatal(err)
		}
	}
	expectOutput("has no dead event", "replay", "bank", "e1")
	table := "outguard_events"
	if os.Getenv("TEST_DATABASE_URL") != "" {
		table = "outguard." + table
	}
	if _, err := q.DB().ExecContext(t.Context(), "UPDATE "+table+" SET state = 'dead', attempts = 1"); err != nil {
		t.Fatal(err)
	}
	expectOutput("dead   1", "events", "--state", "dead")
	expectOutput("--state must be", "events", "--state", "lost")
	expectOutput("amount", "events", "--id", "e1", "--json")
	expectOutput("pending  0", "replay", "bank", "e1")
	expectOutput("discarded", "discard", "bank", "e2", "--note", "refunded")
	expectOutput("No matching events", "events", "--inbox", "bank", "--state", "dead")

	var views []jobView
	if err := json.Unmarshal([]byte(expectOutput(ticket, "list", "--key", "order-7", "--json")), &views); err != nil || len(views[0].History) < 4 {
		t.Errorf("the JSON output decodes to %+v, %v", views, err)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	root := newRootCommand()
	for _, cmd := range append(root.Commands(), root) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of %s has no example", cmd.CommandPath())
		}
	}
}
