package main

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/internal/profile"
)

// documentFlags are the flags of every command that reads a document.
type documentFlags struct {
	operations  []string
	provider    string
	allWarnings bool
}

func (f *documentFlags) registerFlags(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.operations, "operations", nil, "keep only these `operations`, each an id or \"POST /path\"")
	cmd.Flags().StringVar(&f.provider, "provider", "", "apply the built-in idempotency profile with this `name`")
	cmd.Flags().BoolVar(&f.allWarnings, "all-warnings", false, "show every warning instead of the first of each kind")
	// These calls cannot fail: both flags exist and have no completion function yet.
	_ = cmd.RegisterFlagCompletionFunc("operations", completeOperations)
	_ = cmd.RegisterFlagCompletionFunc("provider", cobra.FixedCompletions(profile.ListNames(), cobra.ShellCompDirectiveNoFileComp))
}

func (f *documentFlags) toParserOptions() parser.Options {
	opts := parser.Options{Provider: f.provider}
	for _, name := range f.operations {
		if name = strings.TrimSpace(name); name != "" {
			opts.Operations = append(opts.Operations, parser.Name{Text: name})
		}
	}
	return opts
}

func (f *documentFlags) printWarnings(cmd *cobra.Command, warnings diag.List) {
	w := cmd.ErrOrStderr()
	if f.allWarnings {
		for _, p := range warnings {
			printWarning(w, p, "")
		}
		return
	}
	var firstOfEachKind diag.List
	count := map[string]int{}
	for _, p := range warnings {
		kind := getWarningKind(p)
		if count[kind]++; count[kind] == 1 {
			firstOfEachKind = append(firstOfEachKind, p)
		}
	}
	for _, p := range firstOfEachKind {
		suffix := ""
		if n := count[getWarningKind(p)] - 1; n > 0 {
			suffix = fmt.Sprintf(" (and %d similar)", n)
		}
		printWarning(w, p, suffix)
	}
	if len(firstOfEachKind) < len(warnings) {
		fmt.Fprintf(w, "--all-warnings shows all %d warnings\n", len(warnings))
	}
}

func printWarning(w io.Writer, p diag.Problem, suffix string) {
	p.Cause = "warning: " + p.Cause
	fmt.Fprintln(w, p.Error()+suffix)
}

// variablePartPattern matches the parts that differ between warnings of one kind:
// quoted text, and words that are not lower-case prose.
var variablePartPattern = regexp.MustCompile(`"(\\.|[^"\\])*"|\S*[^a-z\s,;:']\S*`)

// getWarningKind returns the key that groups warnings: p's suggested fix, or else its
// cause, without the variable parts.
func getWarningKind(p diag.Problem) string {
	return variablePartPattern.ReplaceAllString(cmp.Or(p.SuggestedFix, p.Cause), "")
}
