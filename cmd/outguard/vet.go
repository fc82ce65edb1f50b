package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/vet/driver"
)

type vetFlags struct {
	format, tags string
	fix          bool
}

func newVetCommand() *cobra.Command {
	var f vetFlags
	cmd := &cobra.Command{
		Use:   "vet [PACKAGE...]",
		Short: "Check the rules that the compiler cannot enforce",
		Long: `Vet reports code that could apply a write twice, hide its outcome, or leak a
provider's types into the core. Each finding names its rule. The default is ./...,
and the exit status is 1 if there is any finding.

A comment exempts its own line, or the next line, and must give a reason:

  //outguard:ignore R-RES-OAS-1 the health probe must not count in the breaker

The same binary works with ` + "`go vet -vettool`.",
		Example: `  outguard vet
  outguard vet --fix ./internal/...
  outguard vet --format sarif > outguard.sarif`,
		Args: f.validateArgs,
		RunE: wrapRunErrors(f.runVet),
	}
	cmd.Flags().StringVar(&f.format, "format", "text", "print as `text`, json or sarif")
	cmd.Flags().BoolVar(&f.fix, "fix", false, "apply the suggested fixes that are safe, and report the other findings")
	cmd.Flags().StringVar(&f.tags, "tags", "", "build `tags`, as for the go command")
	return cmd
}

func (f *vetFlags) validateArgs(*cobra.Command, []string) error {
	if driver.Formats[f.format] == nil {
		return fmt.Errorf("--format is %q; use text, json or sarif", f.format)
	}
	return nil
}

func (f *vetFlags) runVet(cmd *cobra.Command, packages []string) error {
	reduceGCFrequency()
	if len(packages) == 0 {
		packages = []string{"./..."}
	}
	done := startProgress("checking the packages")
	findings, runErr := driver.CheckPackages(cmd.Context(), f.tags, packages...)
	done()
	if f.fix {
		var fixedCount int
		err := runWithSignalContext(cmd.Context(), func(context.Context) (err error) {
			fixedCount, err = driver.ApplyFixes(findings)
			return err
		})
		if err != nil {
			return err
		}
		if fixedCount > 0 {
			cmd.PrintErrln("fixed", formatFindingCount(fixedCount))
			findings, runErr = driver.CheckPackages(cmd.Context(), f.tags, packages...)
		}
	}
	if err := driver.Formats[f.format](cmd.OutOrStdout(), findings); err != nil {
		return err
	}
	if len(findings) > 0 {
		return errors.Join(runErr, errors.New(formatFindingCount(len(findings))))
	}
	return runErr
}

func formatFindingCount(n int) string {
	if n == 1 {
		return "1 finding"
	}
	return fmt.Sprint(n, " findings")
}
