package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/durable/internal/dburl"
	"github.com/outguard-dev/outguard/durable/internal/store"
)

type globalFlags struct {
	database string
	json     bool
}

func newRootCommand() *cobra.Command {
	var f globalFlags
	cmd := &cobra.Command{
		Use:   "outguard-jobs",
		Short: "Inspect and resolve the durable writes and webhook events of a service",
		Long: `outguard-jobs reads the database of a service that uses package durable. It is
safe to use while the service runs.`,
		Example: `  outguard-jobs list --db checkout.db
  outguard-jobs show TICKET
  outguard-jobs resolve TICKET --not-applied --note "not on the statement"`,
		Version:       getVersion(),
		SilenceErrors: true,
		SilenceUsage:  true, // main prints a shorter usage message
		Args:          cobra.NoArgs,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&f.database, "db", "", "a SQLite `file` or a PostgreSQL URL (default $DATABASE_URL)")
	cmd.PersistentFlags().BoolVar(&f.json, "json", false, "print JSON")
	cmd.AddCommand(f.newListCommand(), f.newShowCommand(), f.newResolveCommand(), f.newCancelCommand(),
		f.newEventsCommand(), f.newReplayCommand(), f.newDiscardCommand())
	return cmd
}

// newStoreRunner returns a RunE function that opens the database and calls action.
func (f *globalFlags) newStoreRunner(action func(*cobra.Command, []string, *store.Store) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		address := cmp.Or(f.database, os.Getenv("DATABASE_URL"))
		if address == "" {
			return errors.New("no database is specified; set --db or DATABASE_URL to the service's database")
		}
		writeStore, err := store.Open(cmd.Context(), dburl.ParseAddress(address), false)
		if err == nil {
			err = errors.Join(action(cmd, args, writeStore), writeStore.Close())
		}
		if err != nil {
			return executionError{err}
		}
		return nil
	}
}

func (f *globalFlags) newListCommand() *cobra.Command {
	var filter store.Filter
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the writes that are pending, waiting or need attention, oldest first",
		Example: `  outguard-jobs list --state attention
  outguard-jobs list --key order-7`,
		Args: cobra.MatchAll(requireArguments(), func(*cobra.Command, []string) error {
			if !slices.Contains([]store.State{"", store.Pending, store.Waiting, store.Attention, store.Succeeded, store.Failed}, filter.State) {
				return errors.New("--state must be pending, waiting, attention, succeeded or failed")
			}
			if filter.Limit < 1 {
				return errors.New("--limit must be at least 1")
			}
			return nil
		}),
		RunE: f.newStoreRunner(func(cmd *cobra.Command, _ []string, writeStore *store.Store) error {
			rows, err := writeStore.ListRows(cmd.Context(), filter)
			if err != nil {
				return err
			}
			if len(rows) == filter.Limit {
				defer cmd.PrintErrf("The list may be truncated at %d writes; increase --limit.\n", len(rows))
			}
			if !f.json {
				return printJobs(cmd.OutOrStdout(), rows, writeStore.GetTime())
			}
			views := make([]jobView, len(rows))
			for i := range rows {
				views[i] = newJobView(&rows[i])
			}
			return printJSON(cmd.OutOrStdout(), views)
		}),
	}
	cmd.Flags().StringVar((*string)(&filter.State), "state", "", "only writes in this `state`: pending, waiting, attention, succeeded or failed")
	cmd.Flags().StringVar(&filter.Operation, "operation", "", "only writes of the operation with this `name`")
	cmd.Flags().StringVar(&filter.Key, "key", "", "only writes with this `key`, including resolved ones")
	cmd.Flags().IntVar(&filter.Limit, "limit", 100, "maximum number of writes to list")
	return cmd
}

func (f *globalFlags) newShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show TICKET",
		Short:   "Show a write with its command and history",
		Example: "  outguard-jobs show TICKET",
		Args:    requireArguments("TICKET"),
		RunE: f.newStoreRunner(func(cmd *cobra.Command, args []string, writeStore *store.Store) error {
			row, err := writeStore.GetRow(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return f.printRow(cmd.OutOrStdout(), &row)
		}),
	}
}

func (f *globalFlags) newResolveCommand() *cobra.Command {
	var resolution store.Resolution
	var result string
	cmd := &cobra.Command{
		Use:   "resolve TICKET (--applied RESULT | --not-applied | --retry) --note TEXT",
		Short: "Record the outcome of an open write",
		Long: `Resolve records the outcome that you confirmed with the provider. The service
then runs the operation's completion hook. --not-applied is refused while the
workers still retry a write in doubt.

--retry returns a write in state attention to the workers, after you have fixed a
deployment or a setting. A write that is unsafe to send is only looked up again.`,
		Example: `  outguard-jobs resolve TICKET --applied '{"ID":"pay_17"}' --note "in the dashboard"
  outguard-jobs resolve TICKET --not-applied --note "not on the statement"
  outguard-jobs resolve TICKET --retry --note "deploy rolled back"`,
		Args: cobra.MatchAll(requireArguments("TICKET"), func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("applied") {
				if resolution.Result = []byte(result); !json.Valid(resolution.Result) {
					return errors.New("--applied takes the method's result as JSON, or {} if it has none")
				}
			}
			return nil
		}),
		RunE: f.newStoreRunner(func(cmd *cobra.Command, args []string, writeStore *store.Store) error {
			return f.resolveWrite(cmd, writeStore, args[0], resolution)
		}),
	}
	cmd.Flags().StringVar(&result, "applied", "", "the provider applied the write, and this is the method's `result` as JSON")
	cmd.Flags().BoolVar(&resolution.NotApplied, "not-applied", false, "the provider did not apply the write, and never will")
	cmd.Flags().Bool("retry", false, "let the workers retry the write")
	cmd.Flags().StringVar(&resolution.Note, "note", "", "the evidence for the resolution, recorded in the write's history")
	cmd.MarkFlagsOneRequired("applied", "not-applied", "retry")
	cmd.MarkFlagsMutuallyExclusive("applied", "not-applied", "retry")
	_ = cmd.MarkFlagRequired("note") // it fails only for an unknown flag
	return cmd
}

func (f *globalFlags) newCancelCommand() *cobra.Command {
	resolution := store.Resolution{Cancel: true}
	cmd := &cobra.Command{
		Use:     "cancel TICKET --note TEXT",
		Short:   "End a write that is proven not applied, so that it is never sent",
		Example: `  outguard-jobs cancel TICKET --note "the customer withdrew the order"`,
		Args:    requireArguments("TICKET"),
		RunE: f.newStoreRunner(func(cmd *cobra.Command, args []string, writeStore *store.Store) error {
			return f.resolveWrite(cmd, writeStore, args[0], resolution)
		}),
	}
	cmd.Flags().StringVar(&resolution.Note, "note", "", "the reason, recorded in the write's history")
	_ = cmd.MarkFlagRequired("note") // it fails only for an unknown flag
	return cmd
}

func (f *globalFlags) resolveWrite(cmd *cobra.Command, writeStore *store.Store, ticket string, resolution store.Resolution) error {
	if _, err := writeStore.DetectRestore(cmd.Context()); err != nil {
		return err
	}
	row, err := writeStore.ResolveWrite(cmd.Context(), ticket, resolution)
	if err != nil {
		return err
	}
	return f.printRow(cmd.OutOrStdout(), &row)
}

func (f *globalFlags) printRow(w io.Writer, row *store.Row) error {
	if f.json {
		return printJSON(w, newJobView(row))
	}
	return printJob(w, row)
}
