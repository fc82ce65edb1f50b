// Package diff reports how a new version of a document changes a generated client.
//
// It makes two passes. The first traverses both models from each operation, which
// finds the changes on the wire. The second compares the declarations of both
// generated packages, which finds what no longer compiles. A change that both
// passes find is reported once.
package diff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

// A type is compared with every type that replaces it: usually one, once for requests
// and once for responses. These constants limit the number of properties compared.
const (
	baseSteps      = 1_000_000
	stepsPerSymbol = 100
)

var errTooManyTypePairs = errors.New("the two versions have too many pairs of types to compare; compare fewer operations at a time")

// changeKey identifies a change. Each key is reported once.
type changeKey struct{ symbol, aspect string }

// declarationAspect is the aspect of a symbol that its Go declaration shows.
const declarationAspect = ""

type comparison struct {
	before, after surface
	changes       map[changeKey]*Change

	successor          map[string]string // the new name of each removed type
	renameTargets      map[string]bool   // the new symbols that are renamed old symbols
	compatibleContexts map[string]string // by method: its old context type, if the new method still accepts it

	seen           map[typePair]bool
	queue          []visit
	remainingSteps int
}

// Compare returns the changes from l.Old to l.New, most severe first.
func (l *Loaded) Compare() ([]Change, error) {
	before, after := l.Old, l.New
	c := &comparison{
		changes: map[changeKey]*Change{}, seen: map[typePair]bool{},
		successor: map[string]string{}, renameTargets: map[string]bool{}, compatibleContexts: map[string]string{},
	}
	var err error
	if c.before, err = parseSurface(before.API); err != nil {
		return nil, err
	}
	if c.after, err = parseSurface(after.API); err != nil {
		return nil, err
	}
	c.remainingSteps = baseSteps + stepsPerSymbol*(len(c.before)+len(c.after))

	mismatches, err := findNewMismatches(before.Mismatches, after.Mismatches)
	if err != nil {
		return nil, err
	}
	c.compareAPIs(before.API, after.API, mismatches)
	if c.remainingSteps < 0 {
		return nil, errTooManyTypePairs
	}
	c.compareDeclarations()
	if l.IsPruned {
		if err := c.removeUnusedChanges(before.API, after.API, l.Properties); err != nil {
			return nil, err
		}
	}

	var found []*Change
	for _, change := range c.changes {
		change.Breaking, change.Safety = change.Effect != None, slices.Contains(safetyKinds, change.Kind)
		found = append(found, change)
	}
	slices.SortFunc(found, compareChanges)
	changes := make([]Change, len(found))
	for i, change := range found {
		changes[i] = *change
	}
	return changes, nil
}

// findNewMismatches returns the settings that mismatch only the new version. A setting
// that mismatches both versions is a configuration error, and is returned as an error.
func findNewMismatches(before, after []parser.OptionMismatch) ([]parser.OptionMismatch, error) {
	oldCauses := map[string]bool{}
	for _, mismatch := range before {
		oldCauses[mismatch.Cause] = true
	}
	var problems diag.List
	for _, mismatch := range after {
		if oldCauses[mismatch.Cause] {
			problems = append(problems, mismatch.Problem)
		}
	}
	return after, problems.GetError()
}

// location identifies where a change was found.
type location struct {
	symbol      string
	part        string // distinguishes locations that share a symbol
	description string // used in messages
	operation   string
	inResponse  bool // false for a request
}

// recordChange records a change of one aspect of a symbol. Of several, it keeps the most severe.
func (c *comparison) recordChange(loc location, aspect string, kind Kind, effect Effect, format string, args ...any) *Change {
	change := &Change{Symbol: loc.symbol, Kind: kind, Effect: effect, Message: fmt.Sprintf(format, args...), inResponse: loc.inResponse}
	if !strings.HasPrefix(loc.symbol, clientType+".") {
		change.Operation = loc.operation
	}
	key := changeKey{loc.symbol, loc.part + aspect}
	if existing := c.changes[key]; existing == nil || change.getRank() < existing.getRank() {
		c.changes[key] = change
	}
	return c.changes[key]
}

// recordRename records that the symbol of loc is now called newSymbol, if the names differ.
func (c *comparison) recordRename(loc location, newSymbol string) {
	if loc.symbol != newSymbol {
		c.renameTargets[newSymbol] = true
		c.recordChange(loc, declarationAspect, Renamed, Behavior, "is now %s", newSymbol)
	}
}

type pair[T any] struct{ before, after T }

// matchItems pairs the items with equal keys, applying each key function in turn to the
// unpaired items. An empty key matches nothing. The result does not depend on the
// order of items whose last keys differ.
func matchItems[T any](before, after []T, keys ...func(T) string) (pairs []pair[T], removed, added []T) {
	last := keys[len(keys)-1]
	compareLastKeys := func(a, b T) int { return cmp.Compare(last(a), last(b)) }
	removed, added = slices.SortedStableFunc(slices.Values(before), compareLastKeys), slices.SortedStableFunc(slices.Values(after), compareLastKeys)
	for _, key := range keys {
		indexesByKey := map[string][]int{}
		for i, item := range added {
			indexesByKey[key(item)] = append(indexesByKey[key(item)], i)
		}
		delete(indexesByKey, "")
		isPaired := make([]bool, len(added))
		removed = slices.DeleteFunc(removed, func(item T) bool {
			indexes := indexesByKey[key(item)]
			if len(indexes) > 0 {
				pairs, isPaired[indexes[0]], indexesByKey[key(item)] = append(pairs, pair[T]{item, added[indexes[0]]}), true, indexes[1:]
			}
			return len(indexes) > 0
		})
		var unpaired []T
		for i, item := range added {
			if !isPaired[i] {
				unpaired = append(unpaired, item)
			}
		}
		added = unpaired
	}
	return pairs, removed, added
}
