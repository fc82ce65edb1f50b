package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

type inspectFlags struct {
	documentFlags
	json bool
}

func newInspectCommand() *cobra.Command {
	var f inspectFlags
	cmd := &cobra.Command{
		Use:   "inspect DOCUMENT",
		Short: "Show which operations may be retried, and why",
		Long: `Inspect prints the class of each operation, and the reason for it:

  read    has no side effects; it is retried
  keyed   a write that the provider deduplicates; it is retried with the same key
  once    any other write; it is never retried

The classes depend only on what DOCUMENT declares. Pass an adapter's directory
instead to see the classes after its outguard.yaml is applied.`,
		Example: `  outguard inspect bank.yaml
  outguard inspect bank.yaml --json
  outguard inspect internal/adapter/bank`,
		Args: requireArgs("DOCUMENT"),
		RunE: wrapRunErrors(f.runInspect),
	}
	cmd.Flags().BoolVar(&f.json, "json", false, "print an array of {operation, method, path, class, reason}")
	f.registerFlags(cmd)
	return cmd
}

// operationRow is one row of inspect's output.
type operationRow struct {
	Operation string      `json:"operation"`
	Method    string      `json:"method"`
	Path      string      `json:"path"`
	Class     model.Class `json:"class"`
	Reason    string      `json:"reason"`
}

func (f *inspectFlags) runInspect(cmd *cobra.Command, args []string) error {
	reduceGCFrequency()
	result, err := f.loadDocument(args[0])
	if err != nil {
		return err
	}
	f.printWarnings(cmd, result.Warnings)
	rows := make([]operationRow, len(result.API.Operations))
	for i, op := range result.API.Operations {
		rows[i] = operationRow{project.GetOperationName(op), op.Method, op.Path, op.Class, op.ClassReason}
	}
	w := cmd.OutOrStdout()
	if f.json {
		return printJSON(w, rows)
	}
	if err := printTable(w, rows); err != nil {
		return err
	}
	printLikelyKeys(w, result.API.Operations)
	return nil
}

func (f *inspectFlags) loadDocument(path string) (*parser.Result, error) {
	if filepath.Base(path) == project.FileName {
		path = filepath.Dir(path)
	}
	flags := f.toParserOptions()
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return parser.LoadDocument(path, flags)
	}
	client, err := project.LoadClient(path)
	if err != nil {
		return nil, err
	}
	client.Options.Provider = cmp.Or(flags.Provider, client.Options.Provider)
	if len(flags.Operations) > 0 {
		client.Options.Operations = flags.Operations
	}
	return parser.LoadDocument(client.Document, client.Options)
}

func printJSON(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

func printTable(w io.Writer, rows []operationRow) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CLASS\tMETHOD\tPATH\tOPERATION\tWHY")
	count := map[model.Class]int{}
	for _, r := range rows {
		count[r.Class]++
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r.Class, diag.ReplaceUnprintable(r.Method), diag.ReplaceUnprintable(r.Path), diag.ReplaceUnprintable(r.Operation), diag.ReplaceUnprintable(r.Reason))
	}
	fmt.Fprintf(table, "\n%d read, %d keyed, %d once\n", count[model.Read], count[model.Keyed], count[model.Once])
	return table.Flush()
}

func printLikelyKeys(w io.Writer, ops []*model.Operation) {
	heading := "\nThese operations may accept an idempotency key. Only if the provider guarantees\n" +
		"deduplication by that key, declare it in " + project.FileName + ":\n\noverrides:\n"
	for _, op := range ops {
		if key := op.SuggestedKey; key != nil && op.Class == model.Once {
			fmt.Fprintf(w, "%s  %s: %s\n", heading, project.FormatYAMLScalar(project.GetOperationName(op)), project.FormatKeyOverride(*key))
			heading = ""
		}
	}
}
