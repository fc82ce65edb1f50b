// Command outguard-jobs lists, shows and resolves the durable writes in a service's
// database. It is a separate binary so that the generator links no database driver.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release archive.
var version string

func main() {
	cmd, err := newRootCommand().ExecuteContextC(context.Background())
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, err)
	if _, ok := errors.AsType[executionError](err); ok {
		os.Exit(1)
	}
	fmt.Fprintf(os.Stderr, "Usage: %s\nRun `%s --help` for details.\n", cmd.UseLine(), cmd.CommandPath())
	os.Exit(2)
}

// executionError is an error from running a command, as opposed to a usage error.
type executionError struct{ error }

func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, info.Main.Version)
	}
	return version
}

// requireArguments requires exactly one positional argument for each of names.
func requireArguments(names ...string) cobra.PositionalArgs {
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
