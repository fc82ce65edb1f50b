package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold"
)

// version is set by the linker in a release archive.
var version string

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  outguard version",
		Args:    requireArgs(),
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintln(cmd.OutOrStdout(), "outguard version", detectOrigin())
		},
	}
}

// detectOrigin returns the version of the running binary and the location of its source.
func detectOrigin() scaffold.Origin {
	origin := scaffold.Origin{Version: version}
	if info, ok := debug.ReadBuildInfo(); ok {
		origin.Version = cmp.Or(version, info.Main.Version)
		origin.Published = version != "" || info.Main.Sum != ""
	}
	// The path is not absolute in a build with -trimpath.
	if _, file, _, ok := runtime.Caller(0); ok && filepath.IsAbs(file) {
		origin.Checkout = filepath.Join(file, "..", "..", "..")
	}
	if binary, err := os.Executable(); err == nil && version != "" {
		if binary, err = filepath.EvalSymlinks(binary); err == nil {
			origin.Bundle = filepath.Join(binary, "..", "source")
		}
	}
	return origin
}
