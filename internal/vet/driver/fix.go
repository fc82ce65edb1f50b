package driver

import (
	"cmp"
	"fmt"
	"go/format"
	"os"
	"slices"

	"github.com/outguard-dev/outguard/internal/codegen/fileset"
)

// ApplyFixes applies the edits of findings to all files or to none, and returns the
// number of findings that had edits.
func ApplyFixes(findings []Finding) (int, error) {
	fixedCount := 0
	edits := map[string][]Edit{}
	for _, f := range findings {
		if len(f.Edits) > 0 {
			edits[f.Pos.File] = append(edits[f.Pos.File], f.Edits...)
			fixedCount++
		}
	}
	var changes []fileset.Change
	for path, edits := range edits {
		source, err := os.ReadFile(path)
		if err != nil {
			return 0, err
		}
		slices.SortFunc(edits, func(a, b Edit) int { return cmp.Compare(b.Start, a.Start) })
		for _, e := range slices.Compact(edits) {
			if e.End > len(source) {
				return 0, fmt.Errorf("%s changed during the analysis; run vet again", path)
			}
			source = slices.Replace(source, e.Start, e.End, []byte(e.New)...)
		}
		if source, err = format.Source(source); err != nil {
			return 0, fmt.Errorf("%s: %w", path, err)
		}
		changes = append(changes, fileset.Change{Path: path, Content: source})
	}
	_, err := fileset.ApplyChanges(changes)
	return fixedCount, err
}
