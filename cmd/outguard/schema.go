package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold"
)

func newSchemaCommand() *cobra.Command {
	var schema string
	return &cobra.Command{
		Use:   "schema policies|outguard",
		Short: "Print the JSON Schema of policies.yaml or outguard.yaml",
		Long: `Schema prints the JSON Schema that an editor uses to complete and validate a settings
file. The add command writes both schemas to the module's .outguard directory, and
starts each new settings file with a line that references its schema:

  # yaml-language-server: $schema=./.outguard/policies.schema.json`,
		Example:   "  outguard schema policies > .outguard/policies.schema.json",
		ValidArgs: []string{"outguard", "policies"},
		Args: cobra.MatchAll(requireArgs("policies or outguard"), func(_ *cobra.Command, args []string) error {
			if schema = scaffold.Schemas[strings.TrimSuffix(args[0], ".yaml")]; schema == "" {
				return fmt.Errorf("there is no schema for %q", args[0])
			}
			return nil
		}),
		RunE: wrapRunErrors(func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), schema)
			return err
		}),
	}
}
