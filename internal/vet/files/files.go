// Package files checks an adapter's files: which of them git tracks, and whether
// the generated client matches the OpenAPI document.
//
// Analysis caches do not track these inputs, so a driver with a cache must add
// [ComputeDigest] to its cache key.
package files

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

type findingList []rules.Finding

func (f *findingList) addFinding(id rules.ID, file, cause, suggestedFix string) {
	*f = append(*f, rules.Finding{Rule: id, Pos: diag.Pos{File: file}, Cause: cause, SuggestedFix: suggestedFix})
}

// addError converts a client generation error to findings.
func (f *findingList) addError(configPath string, err error) {
	problems, ok := errors.AsType[diag.List](err)
	if !ok {
		problem, ok := errors.AsType[diag.Problem](err)
		if !ok {
			problem = diag.Problem{Cause: err.Error()}
		}
		problems = diag.List{problem}
	}
	for _, p := range problems {
		if p.Pos.File == "" {
			p.Pos.File = configPath
		}
		if p.SuggestedFix == "" {
			p.Cause, p.SuggestedFix, _ = strings.Cut(p.Cause, "; ")
		}
		p.SuggestedFix = cmp.Or(p.SuggestedFix, "fix the error, then run `outguard generate`")
		*f = append(*f, rules.Finding{Rule: rules.CommittedDocument, Problem: p})
	}
}

// CheckAdapter returns the findings on the adapter in dir.
func CheckAdapter(dir string) []rules.Finding {
	var f findingList
	configPath := filepath.Join(dir, project.FileName)
	client, err := project.LoadClient(dir)
	var out *project.Output
	if err == nil {
		out, err = client.BuildOutput()
	}
	if err != nil {
		f.addError(configPath, err)
	} else {
		inputs := slices.Concat([]string{configPath}, out.Files, client.Options.Overlays)
		f.checkClient(out, inputs)
		f.checkGit(dir, out.Dir, inputs)
	}
	return f.applyExemptions(configPath)
}

func (f *findingList) checkClient(out *project.Output, inputs []string) {
	diffs, err := out.CompareFiles()
	if conflicts, ok := errors.AsType[diag.List](err); ok {
		for _, p := range conflicts {
			f.addFinding(rules.UneditedCode, p.Pos.File, "a generated file was replaced, or its header was removed", "move your code to the adapter, delete the file and run `outguard generate`")
		}
	} else if err != nil {
		f.addError(inputs[0], err)
	}
	for _, d := range diffs {
		switch {
		case d.State == project.Differs && isNewerThanAll(d.Path, inputs):
			f.addFinding(rules.UneditedCode, d.Path, "generated code was edited, or another version of outguard wrote it",
				"move the change to the adapter or to "+project.FileName+", and run `outguard generate`")
		default:
			f.addFinding(rules.CommittedDocument, d.Path, "the generated client is stale: this file "+stateDescriptions[d.State], "run `outguard generate`")
		}
	}
}

var stateDescriptions = map[project.State]string{
	project.Missing:  "is missing",
	project.Differs:  "does not match the document",
	project.Obsolete: "is no longer generated",
}

func isNewerThanAll(path string, others []string) bool {
	info, err := os.Stat(path)
	return err == nil && !slices.ContainsFunc(others, func(other string) bool {
		otherInfo, err := os.Stat(other)
		return err != nil || !info.ModTime().After(otherInfo.ModTime())
	})
}

// applyExemptions applies the exemption comments in configPath, the adapter's outguard.yaml.
func (f findingList) applyExemptions(configPath string) findingList {
	text, _ := os.ReadFile(configPath) // a read error is already among the findings
	for i, line := range strings.Split(string(text), "\n") {
		_, comment, _ := strings.Cut(line, "#")
		ids, invalid := rules.ParseExemption(comment)
		if invalid != nil {
			invalid.Pos = diag.Pos{File: configPath, Line: i + 1}
			f = append(f, *invalid)
		}
		f = slices.DeleteFunc(f, func(found rules.Finding) bool { return slices.Contains(ids, found.Rule) })
	}
	return f
}

// findAdapterDirs returns the adapter directories of the module that contains the
// working directory. Outside a module, it searches the working directory.
func findAdapterDirs() []string {
	root, _ := os.Getwd()
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			root = dir
			break
		}
	}
	dirs, _ := project.FindAdapters(filepath.Join(root, "...")) // an error means that there are no adapters
	return dirs
}

// ComputeDigest returns a hash of the findings on all adapters of the module, or "" if there are none.
func ComputeDigest() string {
	var findings []rules.Finding
	for _, dir := range findAdapterDirs() {
		findings = append(findings, CheckAdapter(dir)...)
	}
	if len(findings) == 0 {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, findings)))
}

// IsAdapter reports whether dir contains an outguard.yaml.
func IsAdapter(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, project.FileName))
	return err == nil
}
