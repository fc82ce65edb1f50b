package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/internal/diag"
)

// eventView is the representation of an inbox's event for operators.
type eventView struct {
	Inbox    string      `json:"inbox"`
	ID       string      `json:"id"`
	Type     string      `json:"type"`
	State    store.State `json:"state"`
	Attempts int         `json:"failedAttempts"`
	Received time.Time   `json:"received"`
	Note     string      `json:"note,omitzero"`
	Body     string      `json:"body,omitzero"`
}

func (f *globalFlags) newEventsCommand() *cobra.Command {
	var filter store.EventFilter
	cmd := &cobra.Command{
		Use:   "events",
		Short: "List the webhook events that are pending or dead, oldest first",
		Example: `  outguard-jobs events --state dead
  outguard-jobs events --id evt_17 --json`,
		Args: cobra.MatchAll(requireArguments(), func(*cobra.Command, []string) error {
			if !slices.Contains([]store.State{"", store.Pending, store.Dead, store.Handled, store.Discarded}, filter.State) {
				return errors.New("--state must be pending, dead, handled or discarded")
			}
			if filter.Limit < 1 {
				return errors.New("--limit must be at least 1")
			}
			return nil
		}),
		RunE: f.newStoreRunner(func(cmd *cobra.Command, _ []string, eventStore *store.Store) error {
			events, err := eventStore.ListEvents(cmd.Context(), filter)
			if err != nil {
				return err
			}
			if len(events) == filter.Limit {
				defer cmd.PrintErrf("The list may be truncated at %d events; increase --limit.\n", len(events))
			}
			return f.printEvents(cmd.OutOrStdout(), events, eventStore.GetTime())
		}),
	}
	cmd.Flags().StringVar((*string)(&filter.State), "state", "", "only events in this `state`: pending, dead, handled or discarded")
	cmd.Flags().StringVar(&filter.Inbox, "inbox", "", "only events of the inbox with this `name`")
	cmd.Flags().StringVar(&filter.ID, "id", "", "only events with this `id`, in any state; --json then includes the body")
	cmd.Flags().IntVar(&filter.Limit, "limit", 100, "maximum number of events to list")
	return cmd
}

func (f *globalFlags) newReplayCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "replay INBOX EVENT_ID",
		Short:   "Return a dead event to the workers",
		Example: "  outguard-jobs replay stripe evt_17",
		Args:    requireArguments("INBOX", "EVENT_ID"),
		RunE: f.newStoreRunner(func(cmd *cobra.Command, args []string, eventStore *store.Store) error {
			if err := eventStore.ReplayEvent(cmd.Context(), args[0], args[1]); err != nil {
				return err
			}
			return f.printEvent(cmd, eventStore, args[0], args[1])
		}),
	}
}

func (f *globalFlags) newDiscardCommand() *cobra.Command {
	var note string
	cmd := &cobra.Command{
		Use:     "discard INBOX EVENT_ID --note TEXT",
		Short:   "Close a dead event without handling it, and delete its body",
		Example: `  outguard-jobs discard stripe evt_17 --note "refunded in the dashboard"`,
		Args:    requireArguments("INBOX", "EVENT_ID"),
		RunE: f.newStoreRunner(func(cmd *cobra.Command, args []string, eventStore *store.Store) error {
			if err := eventStore.DiscardEvent(cmd.Context(), args[0], args[1], note); err != nil {
				return err
			}
			return f.printEvent(cmd, eventStore, args[0], args[1])
		}),
	}
	cmd.Flags().StringVar(&note, "note", "", "the reason, recorded with the event")
	_ = cmd.MarkFlagRequired("note") // it fails only for an unknown flag
	return cmd
}

func (f *globalFlags) printEvent(cmd *cobra.Command, eventStore *store.Store, inbox, id string) error {
	events, err := eventStore.ListEvents(cmd.Context(), store.EventFilter{Inbox: inbox, ID: id, Limit: 1})
	if err != nil {
		return err
	}
	return f.printEvents(cmd.OutOrStdout(), events, eventStore.GetTime())
}

func (f *globalFlags) printEvents(w io.Writer, events []store.InboxEvent, now time.Time) error {
	if f.json {
		views := make([]eventView, len(events))
		for i, e := range events {
			views[i] = eventView{e.Inbox, e.ID, e.Type, e.State, e.Attempts, e.Created, e.Note, string(e.Body)}
		}
		return printJSON(w, views)
	}
	if len(events) == 0 {
		_, err := fmt.Fprintln(w, "No matching events.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "INBOX\tID\tTYPE\tSTATE\tFAILURES\tAGE\tLATEST")
	for _, e := range events {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%v\t%s\n", diag.ReplaceUnprintable(e.Inbox), diag.ReplaceUnprintable(e.ID), diag.ReplaceUnprintable(e.Type),
			e.State, e.Attempts, now.Sub(e.Created).Round(time.Second), diag.ReplaceUnprintable(e.Note))
	}
	return table.Flush()
}
