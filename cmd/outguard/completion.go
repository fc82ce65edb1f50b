package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

// addCompletion adds cobra's completion command, with examples.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	for _, shell := range completion.Commands() {
		shell.Example = map[string]string{
			"bash":       "  source <(outguard completion bash)",
			"zsh":        "  source <(outguard completion zsh)",
			"fish":       "  outguard completion fish | source",
			"powershell": "  outguard completion powershell | Out-String | Invoke-Expression",
		}[shell.Name()]
		completion.Example = strings.TrimPrefix(completion.Example+"\n"+shell.Example, "\n")
	}
}

// completeOperations suggests operations of the document on the command line, for
// the last item of a list such as "pay,Refund=ref".
func completeOperations(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	reduceGCFrequency()
	client, err := resolveClient(cmd, args)
	if err != nil {
		return nil, directive
	}
	client.Options.Operations = nil
	result, err := parser.LoadDocument(client.Document, client.Options)
	if err != nil {
		return nil, directive
	}
	completedItems := prefix[:strings.LastIndexAny(prefix, ",=")+1]
	var completions []cobra.Completion
	for _, op := range result.API.Operations {
		// Skip a name with unprintable characters: its escaped form matches no operation.
		if name := project.GetOperationName(op); strings.HasPrefix(completedItems+name, prefix) && name == diag.ReplaceUnprintable(name) {
			completions = append(completions, cobra.CompletionWithDesc(completedItems+name, diag.ReplaceUnprintable(op.Method+" "+op.Path)))
		}
	}
	return completions, directive
}

// resolveClient returns the client of the document or adapter on an incomplete command line.
func resolveClient(cmd *cobra.Command, args []string) (project.Client, error) {
	document, _ := cmd.Flags().GetString("spec")
	if document == "" && len(args) > 0 {
		document = args[len(args)-1]
		if dir, err := scaffold.FindAdapter(".", document); err == nil {
			return project.LoadClient(dir)
		}
	}
	return project.Client{Document: document}, nil
}

// completeAdd suggests the module's adapters for NAME, and files for DOCUMENT.
func completeAdd(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
	}
	dirs, _ := scaffold.ListAdapters(".")
	for i, dir := range dirs {
		dirs[i] = filepath.Base(dir)
	}
	return dirs, cobra.ShellCompDirectiveNoFileComp
}
