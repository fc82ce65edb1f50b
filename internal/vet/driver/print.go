package driver

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/outguard-dev/outguard/internal/vet/rules"
)

// Formats maps each value of --format to the function that prints findings in that format.
var Formats = map[string]func(io.Writer, []Finding) error{"text": printText, "json": printJSON, "sarif": printSARIF}

// makeRelativePath returns path relative to the working directory if it is inside that directory.
func makeRelativePath(path string) string {
	wd, _ := os.Getwd()
	if rel, err := filepath.Rel(wd, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

func printText(w io.Writer, findings []Finding) error {
	for _, f := range findings {
		f.Pos.File = makeRelativePath(f.Pos.File)
		if _, err := fmt.Fprintf(w, "%s: %s\n", f.Pos, f.FormatMessage()); err != nil {
			return err
		}
	}
	return nil
}

func printJSON(w io.Writer, findings []Finding) error {
	type entry struct {
		File    string   `json:"file"`
		Line    int      `json:"line,omitzero"`
		Column  int      `json:"column,omitzero"`
		Rule    rules.ID `json:"rule"`
		Cause   string   `json:"cause"`
		Remedy  string   `json:"remedy"`
		Fixable bool     `json:"fixable"`
	}
	entries := []entry{}
	for _, f := range findings {
		entries = append(entries, entry{filepath.ToSlash(makeRelativePath(f.Pos.File)), f.Pos.Line, f.Pos.Column, f.Rule, f.Cause, f.SuggestedFix, len(f.Edits) > 0})
	}
	return writeJSON(w, entries)
}

func writeJSON(w io.Writer, v any) error {
	encoder := jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(encoder, v, json.Deterministic(true))
}
