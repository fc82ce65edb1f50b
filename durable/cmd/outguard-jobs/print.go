package main

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/internal/diag"
)

// jobView is the representation of a write for operators. Command is a string,
// because a corrupt command may not be valid JSON.
type jobView struct {
	Ticket      string          `json:"ticket"`
	Operation   string          `json:"operation"`
	Key         string          `json:"key"`
	Tenant      string          `json:"tenant,omitzero"`
	Route       string          `json:"route,omitzero"`
	State       store.State     `json:"state"`
	Outcome     string          `json:"outcome"`
	HookPending bool            `json:"hookOwed,omitzero"`
	Submitted   time.Time       `json:"submitted"`
	NextAttempt time.Time       `json:"nextTry,omitzero"`
	Command     string          `json:"command"`
	Result      json.RawMessage `json:"result,omitzero"`
	Error       string          `json:"error,omitzero"`
	History     []store.Event   `json:"history"`
}

func newJobView(r *store.Row) jobView {
	v := jobView{
		Ticket: r.Ticket, Operation: r.Operation, Key: r.Key, Tenant: r.Tenant, Route: r.Route, State: r.State, Outcome: r.Outcome.String(),
		HookPending: r.Open && r.State.IsTerminal(), Submitted: r.Created, Command: string(r.Command), Result: r.Result, History: r.History,
	}
	if r.State == store.Pending || r.State == store.Waiting {
		v.NextAttempt = r.Due
	}
	if r.Failure != nil {
		v.Error = r.Failure.Text
	}
	return v
}

func printJobs(w io.Writer, rows []store.Row, now time.Time) error {
	if len(rows) == 0 {
		_, err := fmt.Fprintln(w, "No matching writes.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TICKET\tOPERATION\tKEY\tSTATE\tOUTCOME\tAGE\tLATEST")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%v\t%s\n", r.Ticket, diag.ReplaceUnprintable(r.Operation), diag.ReplaceUnprintable(r.Key),
			r.FormatState(), r.Outcome, now.Sub(r.Created).Round(time.Second), diag.ReplaceUnprintable(r.GetLatestEvent()))
	}
	return table.Flush()
}

func printJob(w io.Writer, r *store.Row) error {
	v := newJobView(r)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	printField := func(name, value string) {
		if value != "" {
			fmt.Fprintf(table, "%s\t%s\n", name, diag.ReplaceUnprintable(value))
		}
	}
	printField("ticket", v.Ticket)
	printField("operation", v.Operation)
	printField("key", v.Key)
	printField("tenant", v.Tenant)
	printField("route", v.Route)
	printField("state", r.FormatState())
	printField("outcome", v.Outcome)
	if !v.NextAttempt.IsZero() {
		printField("next attempt", v.NextAttempt.Format(time.RFC3339))
	}
	printField("command", v.Command)
	printField("result", string(v.Result))
	printField("error", v.Error)
	fmt.Fprintln(table)
	for _, e := range v.History {
		printField(e.At.Format(time.RFC3339), e.Text)
	}
	return table.Flush()
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
