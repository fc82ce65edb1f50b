package main

import (
	"errors"

	"github.com/spf13/cobra"
)

// newJobsCommand returns a hidden command that only names the binary that replaced it.
func newJobsCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "jobs",
		Example:            "  outguard-jobs list  # replaces: outguard jobs list",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error {
			return executionError{errors.New("`outguard jobs` is now the separate binary outguard-jobs; install it with: " +
				"go install github.com/outguard-dev/outguard/durable/cmd/outguard-jobs@latest")}
		},
	}
}
