package main

import (
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// recordingTest is added to each scaffold. It prints a line for each method of the port.
//
//go:embed testdata/record_test.go.txt
var recordingTest []byte

var recordPattern = regexp.MustCompile(`(?m)^record (\w+): (.*)$`)

// checkPrunedScaffold scaffolds an adapter for document in a new module and prunes it. Each
// method must send the same bytes and return the same result as before, and the tests must pass.
func checkPrunedScaffold(tools *toolchain, document string, r *row) error {
	moduleDir, err := os.MkdirTemp(tools.binDir, "module")
	if err != nil {
		return err
	}
	defer os.RemoveAll(moduleDir)
	if document, err = filepath.Abs(document); err != nil {
		return err
	}
	if _, err := runCommand(moduleDir, "go", "mod", "init", "example.com/corpus"); err != nil {
		return err
	}
	if _, err := runCommand(moduleDir, tools.getOutguardPath(), "add", "provider", document); err != nil {
		return err
	}
	dir := filepath.Join(moduleDir, "internal", "adapter", "provider")
	if err := os.WriteFile(filepath.Join(dir, "record_test.go"), recordingTest, 0o644); err != nil {
		return err
	}
	expected, err := runScaffoldTests(dir, "TestRecordCalls")
	if err != nil {
		return fmt.Errorf("before prune: %w", err)
	}
	if _, err := runCommand(dir, tools.getOutguardPath(), "prune"); err != nil {
		return err
	}
	actual, err := runScaffoldTests(dir, ".")
	if err != nil {
		return fmt.Errorf("after prune: %w", err)
	}
	for _, method := range slices.Sorted(maps.Keys(expected)) {
		var result checkResult
		if actual[method] != expected[method] {
			result = newDefect("prune changes a request or a result", formatDifference(expected[method], actual[method]))
		}
		r.addResult(stagePrune, method, result)
	}
	return nil
}

// formatDifference quotes both records around the first byte in which they differ.
func formatDifference(before, after string) string {
	const contextSize = 80
	index := 0
	for index < min(len(before), len(after)) && before[index] == after[index] {
		index++
	}
	getExcerpt := func(record string) string {
		return record[max(0, index-contextSize):min(len(record), index+contextSize)]
	}
	return "before: " + getExcerpt(before) + " after: " + getExcerpt(after)
}

// runScaffoldTests runs the tests that match pattern, and returns the record of each method.
func runScaffoldTests(dir, pattern string) (map[string]string, error) {
	output, err := runCommand(dir, "go", "test", "-vet=off", "-run", pattern)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, recordPattern.ReplaceAllString(output, ""))
	}
	records := map[string]string{}
	for _, match := range recordPattern.FindAllStringSubmatch(output, -1) {
		records[match[1]] = match[2]
	}
	return records, nil
}
