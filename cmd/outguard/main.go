// Command outguard turns a vendor's OpenAPI document into a typed Go client and
// an adapter that never applies a write twice.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/vet/driver"
)

func main() {
	if args := os.Args[1:]; driver.IsVetToolInvocation(args) {
		if err := driver.RunVetTool(args); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	cmd, err := newRootCommand().ExecuteContextC(context.Background())
	if err == nil {
		return
	}
	if e, ok := errors.AsType[exitError](err); ok {
		if e.error != nil {
			fmt.Fprintln(os.Stderr, e.error)
		}
		os.Exit(e.status)
	}
	fmt.Fprintln(os.Stderr, err)
	if _, isExecutionError := errors.AsType[executionError](err); !isExecutionError {
		fmt.Fprintf(os.Stderr, "Usage: %s\nRun `%s --help` for more.\n", cmd.UseLine(), cmd.CommandPath())
		os.Exit(2)
	}
	os.Exit(1)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "outguard",
		Short: "Typed clients and guarded adapters from OpenAPI documents",
		Long: `Outguard turns a vendor's OpenAPI document into a typed Go client and an adapter
with breaker, bulkhead, retry and fallback. A write is never applied twice, and
an unknown outcome is reported to the caller.`,
		Example: `  outguard inspect bank.yaml
  outguard add bank bank.yaml --operations createPayment,getPayment
  outguard generate ./...`,
		Version:       detectOrigin().String(),
		SilenceErrors: true,
		SilenceUsage:  true, // main prints a shorter usage message
	}
	add := newAddCommand()
	add.PostRunE = wrapRunErrors(pruneAfterAdd)
	root.AddCommand(
		add,
		newDiffCommand(),
		newGenerateCommand(),
		newInspectCommand(),
		newJobsCommand(),
		newMockCommand(),
		newPruneCommand(),
		newSchemaCommand(),
		newVersionCommand(),
		newVetCommand(),
	)
	addCompletion(root)
	return root
}

// executionError is an error from running a command, as opposed to a usage error.
type executionError struct{ error }

// exitError makes the process exit with status. The error is printed if it is not nil.
type exitError struct {
	status int
	error
}

// wrapRunErrors returns a RunE function that wraps the error of work in an executionError.
func wrapRunErrors(work func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := work(cmd, args); err != nil {
			return executionError{err}
		}
		return nil
	}
}

// requireArgs requires exactly one argument for each of names.
func requireArgs(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return errors.New(names[len(args)] + " is missing")
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// reduceGCFrequency tunes the garbage collector for a command that builds one large
// tree and exits. It does nothing if GOGC or GOMEMLIMIT is set.
func reduceGCFrequency() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
	}
}

// runWithSignalContext runs work to completion. SIGINT and SIGTERM only cancel its
// context, so that work can leave the files in a consistent state.
func runWithSignalContext(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	return work(ctx)
}
