package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/prune"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

// removeUnusedChanges removes the changes that do not affect a client pruned to entries.
func (c *comparison) removeUnusedChanges(before, after *model.API, entries []parser.Name) error {
	// Entries that a version lacks are expected: the comparison reports them as removed.
	prunedBefore, _ := prune.FilterAPI(before, entries)
	prunedAfter, _ := prune.FilterAPI(after, c.addSuccessorEntries(entries))
	usedBefore, err := parseSurface(prunedBefore)
	if err != nil {
		return err
	}
	usedAfter, err := parseSurface(prunedAfter)
	if err != nil {
		return err
	}
	maps.DeleteFunc(c.changes, func(_ changeKey, change *Change) bool {
		name := change.Symbol
		switch {
		case change.Kind == DefaultChanged && !change.inResponse:
			return false // a default applies precisely when the adapter omits the value
		case change.Kind == NotComparable:
			return !usedBefore.hasSymbol(name) || usedAfter.isComparable(c.getNewName(name), map[string]bool{})
		case change.Kind == ResponseGainedVariant && !c.before.hasSymbol(name) && usedAfter.hasSymbol(c.after[name].owner):
			return false
		default:
			return (c.before.hasSymbol(name) || c.after.hasSymbol(name)) && !usedBefore.hasSymbol(name) && !usedAfter.hasSymbol(name)
		}
	})
	return nil
}

// addSuccessorEntries returns entries, and a copy of each for every type that replaces its type.
func (c *comparison) addSuccessorEntries(entries []parser.Name) []parser.Name {
	successors := map[string][]string{}
	for before, after := range c.successor {
		successors[before] = []string{after}
	}
	for p := range c.seen {
		name := p.before.GetDecl().Name
		successors[name] = append(successors[name], p.after.GetDecl().Name)
	}
	result := slices.Clone(entries)
	for _, entry := range entries {
		typeName, _, _ := strings.Cut(entry.Text, ".")
		for _, successor := range successors[typeName] {
			result = append(result, parser.Name{Text: successor + strings.TrimPrefix(entry.Text, typeName)})
		}
	}
	return result
}

func (s surface) hasSymbol(name string) bool {
	_, ok := s[name]
	return ok
}
