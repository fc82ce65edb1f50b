package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/codegen/diff"
	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/diag"
)

var diffFormats = map[string]func(io.Writer, []diff.Change) error{
	"text": diff.WriteText, "markdown": diff.WriteMarkdown, "json": diff.WriteJSON,
}

type diffFlags struct {
	documentFlags
	adapter, format string
}

func newDiffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what a new version of a document changes for an adapter",
		Long: `Diff shows how an update of a document changes the generated client. It lists, in
order: changes that affect safety, changes that break compilation, changes that
compile but behave differently, and non-breaking changes.

NEW is a document or an adapter's directory. OLD is either of those, a git revision,
or REVISION:PATH. An outguard.yaml next to NEW or OLD applies to both documents.
If the adapter is pruned, changes to properties that it does not use are omitted,
unless they can change the effect of its requests.

The exit status is 0 if no change is breaking, 1 if any is, and 2 if the versions
could not be compared.`,
		Example: `  outguard diff origin/main internal/adapter/bank --format markdown
  outguard diff internal/adapter/bank ~/Downloads/bank-v2.yaml
  outguard diff v1.yaml v2.yaml --operations createPayment,getPayment`,
		Args: cobra.MatchAll(requireArgs("OLD", "NEW"), f.validateArgs),
		RunE: f.runDiff,
	}
	cmd.Flags().StringVar(&f.adapter, "adapter", "", "apply the "+project.FileName+" in this `directory`")
	cmd.Flags().StringVar(&f.format, "format", "text", "the output's `format`: text, markdown or json")
	f.registerFlags(cmd)
	return cmd
}

func (f *diffFlags) validateArgs(*cobra.Command, []string) error {
	if diffFormats[f.format] == nil {
		return errors.New("--format must be text, markdown or json")
	}
	return nil
}

func (f *diffFlags) runDiff(cmd *cobra.Command, args []string) error {
	changes, err := f.compareVersions(cmd, args[0], args[1])
	if err == nil {
		err = diffFormats[f.format](cmd.OutOrStdout(), changes)
	}
	switch {
	case err != nil:
		return exitError{2, err}
	case diff.HasBreakingChange(changes):
		return exitError{status: 1}
	}
	return nil
}

func (f *diffFlags) compareVersions(cmd *cobra.Command, oldPath, newPath string) ([]diff.Change, error) {
	reduceGCFrequency()
	flags := f.toParserOptions()
	done := startProgress("reading both versions")
	loaded, err := diff.Versions{Old: oldPath, New: newPath, Adapter: f.adapter, Operations: flags.Operations, Provider: flags.Provider}.Load(cmd.Context())
	done()
	if err != nil {
		return nil, err
	}
	if loaded.Adapter != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "using", filepath.Join(loaded.Adapter, project.FileName))
	}
	oldCauses := map[string]bool{}
	for _, p := range loaded.Old.Warnings {
		oldCauses[p.Cause] = true
	}
	f.printWarnings(cmd, slices.DeleteFunc(loaded.New.Warnings, func(p diag.Problem) bool { return oldCauses[p.Cause] && !f.allWarnings }))
	return loaded.Compare()
}
