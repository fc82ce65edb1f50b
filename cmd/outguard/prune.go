package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/codegen/prune"
	"github.com/outguard-dev/outguard/internal/codegen/prune/usage"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

type pruneFlags struct{ check, reset bool }

func newPruneCommand() *cobra.Command {
	var f pruneFlags
	cmd := &cobra.Command{
		Use:   "prune [DIRECTORY...]",
		Short: "Remove from the clients the properties that their adapters do not use",
		Long: `Prune type-checks each adapter, with its tests, against its full client. It lists the
properties in use under "properties" in outguard.yaml, and regenerates the client
without the others. A vendor's change to one of those can no longer fail a call.
Requests do not change.

To use another property, write the code and run prune again. DIRECTORY is an
adapter's directory, or ends in /... for all adapters under it. The default is ./...`,
		Example: `  outguard prune
  outguard prune --check
  outguard prune --reset internal/adapter/bank`,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE:              wrapRunErrors(f.runPrune),
	}
	cmd.Flags().BoolVar(&f.check, "check", false, "write nothing, and fail if the list of a pruned adapter is out of date")
	cmd.Flags().BoolVar(&f.reset, "reset", false, "remove the list, and regenerate the full client")
	cmd.Args = func(*cobra.Command, []string) error {
		if f.check && f.reset {
			return errors.New("--check and --reset cannot be used together")
		}
		return nil
	}
	return cmd
}

func (f *pruneFlags) runPrune(cmd *cobra.Command, args []string) error {
	reduceGCFrequency()
	return forEachAdapter(args, func(dir string, client project.Client) error {
		switch {
		case f.reset:
			return resetAdapter(cmd, dir, client)
		case f.check:
			return checkProperties(cmd, dir, client)
		default:
			return pruneAdapter(cmd, dir, client)
		}
	})
}

// analyzeAdapter returns the full client of the adapter in dir, and what the adapter uses of it.
func analyzeAdapter(ctx context.Context, dir string, client project.Client) (*project.Output, prune.Usage, error) {
	defer startProgress("analyzing " + dir)()
	client.IsPruned = false
	full, err := client.BuildOutput()
	if err != nil {
		return nil, prune.Usage{}, err
	}
	used, err := usage.FindUsage(ctx, dir, full)
	return full, used, err
}

func pruneAdapter(cmd *cobra.Command, dir string, client project.Client) error {
	full, used, err := analyzeAdapter(cmd.Context(), dir, client)
	if err != nil {
		return err
	}
	entries, wholeTypes := prune.ListEntries(full.API, used)
	client.IsPruned, client.Properties = true, nil
	for _, entry := range entries {
		client.Properties = append(client.Properties, parser.Name{Text: entry})
	}
	out, err := client.GenerateOutput(full.Result)
	if err != nil {
		return err
	}
	settings, err := project.SetProperties(dir, entries)
	if err == nil {
		err = writeClient(cmd.Context(), out, settings)
	}
	if err == nil {
		printPruneSummary(cmd.OutOrStdout(), dir, full, out, used, wholeTypes, len(client.Options.Operations) > 0)
	}
	return err
}

func printPruneSummary(w io.Writer, dir string, full, pruned *project.Output, used prune.Usage, wholeTypes map[string][]string, hasOperationList bool) {
	fmt.Fprintf(w, "%s: the client has %d of %d properties, in %d of %d lines\n",
		dir, prune.CountProperties(pruned.Declared), prune.CountProperties(full.Declared), pruned.CountLines(), full.CountLines())
	for _, name := range slices.Sorted(maps.Keys(used.Whole)) {
		fmt.Fprintf(w, "%s: %s stays whole, because it %s\n", used.Whole[name].Pos, name, used.Whole[name].Cause)
	}
	const maxNames = 5
	for _, reason := range slices.Sorted(maps.Keys(wholeTypes)) {
		names := wholeTypes[reason]
		list := strings.Join(names[:min(len(names), maxNames)], ", ")
		if len(names) > maxNames {
			list += fmt.Sprintf(" and %d more", len(names)-maxNames)
		}
		fmt.Fprintf(w, "%s: these types stay whole, because %s: %s\n", dir, reason, list)
	}
	if len(wholeTypes) > 0 && !hasOperationList {
		fmt.Fprintf(w, "%s: an operation keeps types whole even if the adapter never calls it; to prune more, list the called ones under `operations` in %s\n", dir, project.FileName)
	}
}

func checkProperties(cmd *cobra.Command, dir string, client project.Client) error {
	if !client.IsPruned {
		fmt.Fprintf(cmd.OutOrStdout(), "%s: not pruned\n", dir)
		return nil
	}
	full, used, err := analyzeAdapter(cmd.Context(), dir, client)
	if err != nil {
		return err
	}
	const suggestedFix = "run `outguard prune` without --check"
	var stale diag.List
	entries, _ := prune.ListEntries(full.API, used)
	for _, entry := range entries {
		if !slices.ContainsFunc(client.Properties, func(listed parser.Name) bool { return listed.Text == entry }) {
			stale.AddProblem(diag.Pos{File: filepath.Join(dir, project.FileName)}, fmt.Sprintf("the adapter needs %q, which properties does not list", entry), suggestedFix)
		}
	}
	for _, listed := range client.Properties {
		if !slices.Contains(entries, listed.Text) {
			stale.AddProblem(listed.Pos, fmt.Sprintf("properties lists %q, which the adapter does not need", listed.Text), suggestedFix)
		}
	}
	return stale.GetError()
}

func resetAdapter(cmd *cobra.Command, dir string, client project.Client) error {
	client.IsPruned = false
	out, err := client.BuildOutput()
	if err != nil {
		return err
	}
	settings, err := project.RemoveProperties(dir)
	if err != nil {
		return err
	}
	return writeClient(cmd.Context(), out, settings)
}

// pruneAfterAdd updates the list of a pruned adapter for the methods that `outguard add` wrote.
func pruneAfterAdd(cmd *cobra.Command, args []string) error {
	dir, err := scaffold.FindAdapter(".", args[0])
	if err != nil {
		return nil //nolint:nilerr // add has only proposed operations, or written an adapter that is not pruned
	}
	if workingDir, err := filepath.Abs("."); err == nil {
		if relativeDir, err := filepath.Rel(workingDir, dir); err == nil {
			dir = relativeDir
		}
	}
	client, err := project.LoadClient(dir)
	if err != nil || !client.IsPruned {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout())
	if err := pruneAdapter(cmd, dir, client); err != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: the methods were added, but the pruned client may lack properties that they use:\n%v\n", err)
	}
	return nil
}
