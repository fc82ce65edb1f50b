// Package driver runs the rules on a user's packages, and prints or fixes the
// findings. The go command loads the packages and caches the results, with this
// binary as its vet tool.
package driver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/vet/files"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

// Finding is a rule violation, with the edits of its suggested fix if a safe one exists.
type Finding struct {
	rules.Finding
	Edits []Edit
}

// Edit replaces the bytes from Start to End of the finding's file.
type Edit struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	New   string `json:"new"`
}

// CheckPackages checks the packages that match the go command patterns. If some do
// not compile, it returns an error together with the findings on the others.
func CheckPackages(ctx context.Context, tags string, patterns ...string) ([]Finding, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := append([]string{"-tags=" + tags}, patterns...)
	if tags == "" {
		args = patterns // an empty -tags would override the tags in GOFLAGS
	}

	var fileFindings []Finding
	var dirs []string
	dirsByPackage := map[string]string{}
	var wg sync.WaitGroup
	wg.Go(func() {
		listOutput, _ := runGoCommand(ctx, append([]string{"list", "-e", "-find", "-f={{.ImportPath}} {{.Dir}}"}, args...)) // go vet reports the same errors
		for line := range strings.Lines(string(listOutput)) {
			if importPath, dir, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); dir != "" {
				dirs, dirsByPackage[importPath] = append(dirs, dir), dir
			}
		}
		fileFindings = checkFiles(dirs)
	})
	out, vetErr := runGoCommand(ctx, append([]string{"vet", "-vettool=" + executable, "-json"}, args...))
	wg.Wait()

	findings, err := decodeFindings(out)
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return !slices.Contains(dirs, filepath.Dir(f.Pos.File)) })
	findings = append(movePortFindings(findings, dirsByPackage), fileFindings...)
	slices.SortFunc(findings, compareFindings)
	return slices.CompactFunc(findings, func(a, b Finding) bool { return compareFindings(a, b) == 0 }), errors.Join(vetErr, err)
}

// originPattern matches the import path, file name and line that start the cause of a finding on a port.
var originPattern = regexp.MustCompile(`^(\S+)/([^/]+\.go):(\d+): `)

// movePortFindings moves each finding on a port, which an analyzer can report only at
// an adapter, to its line in the core. It keeps that of the first adapter.
func movePortFindings(findings []Finding, dirsByPackage map[string]string) []Finding {
	slices.SortFunc(findings, compareFindings)
	var moved []Finding
	isReported := map[string]bool{}
	for _, f := range findings {
		if m := originPattern.FindStringSubmatch(f.Cause); m != nil && dirsByPackage[m[1]] != "" {
			violation := fmt.Sprint(m[0], f.Rule)
			if isReported[violation] {
				continue
			}
			isReported[violation] = true
			line, _ := strconv.Atoi(m[3])
			f.Pos, f.Cause = diag.Pos{File: filepath.Join(dirsByPackage[m[1]], m[2]), Line: line}, f.Cause[len(m[0]):]
		}
		moved = append(moved, f)
	}
	return moved
}

func compareFindings(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Cause, b.Cause))
}

func checkFiles(dirs []string) []Finding {
	var findings []Finding
	for _, dir := range dirs {
		if files.IsAdapter(dir) {
			for _, f := range files.CheckAdapter(dir) {
				findings = append(findings, Finding{Finding: f})
			}
		}
	}
	return findings
}

func runGoCommand(ctx context.Context, args []string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), codeOnlyEnvVar+"=1"), &stderr
	out, err := cmd.Output()
	if err != nil && stderr.Len() > 0 {
		err = errors.New(strings.TrimSpace(stderr.String()))
	}
	return out, err
}

// diagnostic is an entry of `go vet -json`.
type diagnostic struct {
	Posn    string `json:"posn"`
	Message string `json:"message"`
	Fixes   []struct {
		Edits []Edit `json:"edits"`
	} `json:"suggested_fixes"`
}

var positionPattern = regexp.MustCompile(`^(.*?):(\d+)(?::(\d+))?$`)

// decodeFindings parses the output of `go vet -json`: one object per package, which
// maps each analyzer to its diagnostics or its error.
func decodeFindings(out []byte) ([]Finding, error) {
	var findings []Finding
	decoder := jsontext.NewDecoder(bytes.NewReader(out))
	for {
		var packages map[string]map[string]jsontext.Value
		if err := json.UnmarshalDecode(decoder, &packages); errors.Is(err, io.EOF) {
			return findings, nil
		} else if err != nil {
			return findings, fmt.Errorf("reading the output of go vet: %w", err)
		}
		for pkg, analyzers := range packages {
			for name, raw := range analyzers {
				var diagnostics []diagnostic
				if json.Unmarshal(raw, &diagnostics) != nil {
					return findings, fmt.Errorf("%s: analyzer %s failed: %s", pkg, name, raw)
				}
				for _, d := range diagnostics {
					findings = append(findings, d.convertToFinding())
				}
			}
		}
	}
}

func (d diagnostic) convertToFinding() Finding {
	f := Finding{Finding: rules.ParseMessage(d.Message)}
	if m := positionPattern.FindStringSubmatch(d.Posn); m != nil {
		line, _ := strconv.Atoi(m[2])
		column, _ := strconv.Atoi(m[3]) // 0 if there is none
		f.Pos = diag.Pos{File: m[1], Line: line, Column: column}
	}
	if len(d.Fixes) > 0 {
		f.Edits = d.Fixes[0].Edits
	}
	return f
}
