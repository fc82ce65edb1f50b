package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold"
	"github.com/outguard-dev/outguard/internal/diag"
)

const nextStepsFormat = `Next:
  1. go test ./%[1]s
  2. Check which writes may be retried: outguard inspect %[1]s
  3. Edit the port, adapter.go and mapper.go as needed; they are never regenerated.
  4. Check base_url in %[2]s, and build the adapter:
       cfg, err := outguard.LoadConfig(%[2]q)
       gateway, err := %[3]s.New(cfg, %[3]s.Credentials{...})
  5. When the mapper is final, generate only what it uses: outguard prune %[1]s
  6. Commit. Git ignores the generated client; go generate ./... regenerates it.
`

// printPlan prints what was added to the adapter name, and what the user must do next.
func printPlan(w io.Writer, plan *scaffold.Plan, name string) error {
	heading, nextSteps := "Added", fmt.Sprintf(nextStepsFormat, plan.AdapterDir, scaffold.PoliciesFile, name)
	if plan.IsExtension() {
		heading, nextSteps = "Added to", "Next: review the new code, and run go test ./"+plan.AdapterDir+"\n"
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if plan.UserPort != "" {
		fmt.Fprintf(table, "%s %s, which implements %s:\n\n", heading, plan.AdapterDir, plan.UserPort)
	} else {
		fmt.Fprintf(table, "%s %s and its port, %s:\n\n", heading, plan.AdapterDir, plan.PortDir)
	}
	var omissions []string
	for _, m := range plan.Methods {
		if m.Operation == nil {
			fmt.Fprintf(table, "  %s\tnone\treturns errors.ErrUnsupported\n", m.Name)
			continue
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", m.Name, m.Class, diag.ReplaceUnprintable(m.Method+" "+m.Path))
		if fields := plan.OmittedFields[m.Name]; len(fields) > 0 {
			omissions = append(omissions, "  "+m.Name+": "+strings.Join(fields, ", ")+"\n")
		}
	}
	if len(plan.Markers) > 0 {
		fmt.Fprint(table, "\nThe adapter does not compile until you complete these lines:\n\n")
		for _, marker := range plan.Markers {
			fmt.Fprintf(table, "  %s: %s\n", marker.Pos, diag.ReplaceUnprintable(marker.Line))
		}
		fmt.Fprint(table, "\nTo leave a field out, replace its line with `// unmapped: Field: reason`.\n")
	}
	if len(omissions) > 0 {
		fmt.Fprint(table, "\nThese optional properties are not sent:\n\n", strings.Join(omissions, ""))
	}
	fmt.Fprint(table, "\n", nextSteps)
	if len(plan.Notes) > 0 {
		fmt.Fprintf(table, "\n%s\n", strings.Join(plan.Notes, "\n\n"))
	}
	return table.Flush()
}

// printProposal prints an operation for each of the port's methods, and the command that accepts them.
func (f *addFlags) printProposal(w io.Writer, plan *scaffold.Plan, args []string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Proposed operations for %s:\n\n", plan.UserPort)
	var operations []string
	for _, m := range plan.Methods {
		if m.Operation == nil {
			fmt.Fprintf(table, "  %s\tnone found\n", m.Name)
			continue
		}
		fmt.Fprintf(table, "  %s\t%s\n", m.Name, diag.ReplaceUnprintable(m.Method+" "+m.Path))
		operations = append(operations, m.Name+"="+project.GetOperationName(m.Operation))
	}
	if len(operations) == 0 {
		operations = []string{"METHOD=OPERATION"}
	}
	words := slices.Concat([]string{"outguard", "add"}, args)
	for _, flag := range [][]string{{"--port", f.port}, {"--provider", f.provider}, {"--operations", strings.Join(operations, ",")}} {
		if flag[1] != "" {
			words = append(words, flag...)
		}
	}
	for i, word := range words {
		if shellSyntaxPattern.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(diag.ReplaceUnprintable(word), "'", `'\''`) + "'"
		}
	}
	fmt.Fprintf(table, "\nNothing was written. Check them against `outguard inspect`, and run:\n\n  %s\n", strings.Join(words, " "))
	return table.Flush()
}

var shellSyntaxPattern = regexp.MustCompile(`[^\w./=,-]`)
