package driver

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

type sarifText struct {
	Text     string `json:"text"`
	Markdown string `json:"markdown,omitempty"`
}

type sarifRule struct {
	ID               rules.ID  `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
	FullDescription  sarifText `json:"fullDescription"`
	Help             sarifText `json:"help"`
	HelpURI          string    `json:"helpUri"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

type sarifResult struct {
	RuleID       rules.ID          `json:"ruleId"`
	RuleIndex    int               `json:"ruleIndex"`
	Level        string            `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    []sarifLocation   `json:"locations"`
	Fingerprints map[string]string `json:"partialFingerprints"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name           string      `json:"name"`
			InformationURI string      `json:"informationUri"`
			Rules          []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

// printSARIF writes findings as a SARIF 2.1.0 log, with the properties that GitHub code scanning requires.
func printSARIF(w io.Writer, findings []Finding) error {
	run := sarifRun{ColumnKind: "utf16CodeUnits"}
	driver := &run.Tool.Driver
	driver.Name, driver.InformationURI = "outguard", rules.ManualURL
	for _, r := range rules.All {
		driver.Rules = append(driver.Rules, sarifRule{
			ID: r.ID, ShortDescription: sarifText{Text: r.Summary}, FullDescription: sarifText{Text: r.Description}, HelpURI: r.ID.URL(),
			Help: sarifText{r.Help + " See " + r.ID.URL(), fmt.Sprintf("%s See [%s](%s).", r.Help, r.ID, r.ID.URL())},
		})
	}
	root, err := findRepositoryRoot()
	if err != nil {
		return err
	}
	sources := map[string]*sourceFile{}
	for _, f := range findings {
		pos := f.Pos
		if sources[pos.File] == nil {
			sources[pos.File] = readSourceFile(pos.File)
		}
		var location sarifLocation
		location.Physical.Artifact.URI, location.Physical.Region = formatURI(root, pos.File), sources[pos.File].getRegion(pos)
		run.Results = append(run.Results, sarifResult{
			RuleID: f.Rule, RuleIndex: slices.IndexFunc(rules.All, func(r rules.Rule) bool { return r.ID == f.Rule }),
			Level: "error", Message: sarifText{Text: f.Cause + "; " + f.SuggestedFix}, Locations: []sarifLocation{location},
			Fingerprints: map[string]string{"primaryLocationLineHash": sources[pos.File].lineHashes[sources[pos.File].getLineIndex(pos)]},
		})
	}
	return writeJSON(w, struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

// findRepositoryRoot returns the root of the git work tree, or the working directory if it is not in one.
func findRepositoryRoot() (string, error) {
	wd, err := os.Getwd()
	for dir := wd; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return wd, err
}

// formatURI returns path relative to root, or as a file URI if it is outside root.
func formatURI(root, path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if rel, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rel) {
		return (&url.URL{Path: filepath.ToSlash(rel)}).String()
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

type sourceFile struct{ lines, lineHashes []string }

// readSourceFile treats an unreadable file as empty, because a finding may be about a missing file.
func readSourceFile(path string) *sourceFile {
	data, _ := os.ReadFile(path)
	lines := strings.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
	return &sourceFile{lines, computeLineHashes(lines)}
}

func (s *sourceFile) getLineIndex(pos diag.Pos) int { return min(max(pos.Line, 1), len(s.lines)) - 1 }

// getRegion returns the region from pos to the end of its line. A column counts bytes in
// Go source, and characters in a YAML or JSON file.
func (s *sourceFile) getRegion(pos diag.Pos) sarifRegion {
	index, offset := s.getLineIndex(pos), max(pos.Column, 1)-1
	line := s.lines[index]
	characters := []rune(line)
	prefix := characters[:min(offset, len(characters))]
	if filepath.Ext(pos.File) == ".go" {
		prefix = []rune(line[:min(offset, len(line))])
	}
	return sarifRegion{index + 1, len(utf16.Encode(prefix)) + 1, index + 1, len(utf16.Encode(characters)) + 1}
}

// computeLineHashes returns the fingerprint that GitHub's upload action computes for each line: a
// polynomial hash of the next 100 UTF-16 code units without spaces and tabs, and its occurrence count.
func computeLineHashes(lines []string) []string {
	const windowSize, multiplier, endOfFile = 100, 37, 0xFFFF
	var units []uint16
	var starts []int
	for _, line := range lines {
		starts = append(starts, len(units))
		units = append(units, slices.DeleteFunc(utf16.Encode([]rune(line+"\n")), func(u uint16) bool { return u == ' ' || u == '\t' })...)
	}
	units[len(units)-1] = endOfFile
	units = append(units, make([]uint16, windowSize)...)
	hashes, counts := make([]string, len(lines)), map[uint64]int{}
	for i, start := range starts {
		var hash uint64
		for _, u := range units[start : start+windowSize] {
			hash = hash*multiplier + uint64(u)
		}
		counts[hash]++
		hashes[i] = fmt.Sprintf("%x:%d", hash, counts[hash])
	}
	return hashes
}
