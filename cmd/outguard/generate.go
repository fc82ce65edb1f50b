package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/codegen/fileset"
	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/diag"
)

type generateFlags struct {
	documentFlags
	spec, out string
	check     bool
}

func newGenerateCommand() *cobra.Command {
	var f generateFlags
	cmd := &cobra.Command{
		Use:   "generate [DIRECTORY...]",
		Short: "Regenerate the clients",
		Long: `Generate regenerates the client of each adapter from its outguard.yaml. DIRECTORY
is an adapter's directory, or ends in /... for all adapters under it. The default
is ./...

With --spec and --out it generates one client and needs no outguard.yaml. The
package and the system are named after the --out directory.

It replaces or removes only files that outguard generated.`,
		Example: `  outguard generate ./...
  outguard generate --check
  outguard generate --spec bank.yaml --out internal/bankapi --operations "createPayment,GET /payments/{id}"`,
		Args: f.validateArgs,
		RunE: wrapRunErrors(f.runGenerate),
	}
	cmd.Flags().BoolVar(&f.check, "check", false, "write nothing, and fail if a client is missing or out of date")
	cmd.Flags().StringVar(&f.spec, "spec", "", "generate one client from this `document`")
	cmd.Flags().StringVar(&f.out, "out", "", "the output `directory` for --spec")
	f.registerFlags(cmd)
	return cmd
}

func (f *generateFlags) validateArgs(_ *cobra.Command, args []string) error {
	switch {
	case (f.spec == "") != (f.out == ""):
		return errors.New("--spec and --out must be used together")
	case f.spec != "" && len(args) > 0:
		return fmt.Errorf("unexpected argument %q: with --spec, set the directory with --out", args[0])
	case f.spec == "" && (len(f.operations) > 0 || f.provider != ""):
		return errors.New("--operations and --provider need --spec; an adapter sets both in its " + project.FileName)
	}
	return nil
}

func (f *generateFlags) runGenerate(cmd *cobra.Command, args []string) error {
	reduceGCFrequency()
	if f.spec != "" {
		client, err := project.NewStandaloneClient(f.spec, f.out, f.toParserOptions())
		if err != nil {
			return err
		}
		return f.generateClient(cmd, client)
	}
	return forEachAdapter(args, func(_ string, client project.Client) error { return f.generateClient(cmd, client) })
}

// forEachAdapter calls work for each adapter that matches patterns, or ./... if there are none.
func forEachAdapter(patterns []string, work func(dir string, client project.Client) error) error {
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	dirs, err := project.FindAdapters(patterns...)
	if err != nil {
		return err
	}
	var errs []error
	for _, dir := range dirs {
		client, err := project.LoadClient(dir)
		if err == nil {
			err = work(dir, client)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (f *generateFlags) generateClient(cmd *cobra.Command, client project.Client) error {
	done := startProgress("generating " + client.Package)
	out, err := client.BuildOutput()
	done()
	if err != nil {
		return err
	}
	f.printWarnings(cmd, out.Warnings)
	if !f.check {
		return writeClient(cmd.Context(), out)
	}
	diffs, err := out.CompareFiles()
	if err != nil {
		return err
	}
	var stale diag.List
	for _, d := range diffs {
		stale.AddProblem(diag.Pos{File: d.Path}, string(d.State), "run `outguard generate` without --check")
	}
	return stale.GetError()
}

// writeClient applies otherChanges and updates the generated files, all or none of them.
func writeClient(ctx context.Context, out *project.Output, otherChanges ...fileset.Change) error {
	diffs, err := out.CompareFiles()
	if err != nil {
		return err
	}
	return runWithSignalContext(ctx, func(context.Context) error {
		_, err := fileset.ApplyChanges(append(otherChanges, project.CollectChanges(diffs)...))
		return err
	})
}
