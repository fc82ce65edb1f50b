package diff

import (
	"cmp"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	identifierPattern  = regexp.MustCompile(`[\pL\pN_.]+`) // including its package qualifier, if any
	verbContextPattern = regexp.MustCompile(`outguard\.\w+Context`)
)

// recordSuccessor records that the type after replaces the type before. This counts as
// a rename only if before no longer exists.
func (c *comparison) recordSuccessor(before, after string) {
	if before != "" && after != "" && c.after[before].token != token.TYPE && c.successor[before] == "" {
		c.successor[before] = after
	}
}

// applyRenames replaces each renamed type in the type expression typ with its new name.
func (c *comparison) applyRenames(typ string) string {
	return identifierPattern.ReplaceAllStringFunc(typ, c.getNewName)
}

func (c *comparison) getNewName(typ string) string { return cmp.Or(c.successor[typ], typ) }

// selectOwnerName returns the type name under which the fields of two types are reported:
// the old name, which the user's code has, unless it now denotes a different type.
func (c *comparison) selectOwnerName(before, after string) string {
	if after == "" || c.getNewName(before) == after {
		return before
	}
	return after
}

// compareDeclarations compares the two packages, symbol by symbol.
func (c *comparison) compareDeclarations() {
	oldCache, newCache := map[string]bool{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(c.before)) {
		before, owner := c.before[name], c.getNewName(c.before[name].owner)
		newSymbol := name
		if before.token != token.CONST && before.owner != "" {
			newSymbol = owner + strings.TrimPrefix(name, before.owner)
		}
		after, exists := c.after[newSymbol]
		switch to := c.successor[name]; {
		case to != "":
			c.recordDeclarationChange(Change{Symbol: name, Kind: Renamed, Effect: Compile, Message: "is now " + to})
		case exists:
			c.compareSymbols(name, before, after)
		case before.owner != "" && (c.after[owner].typ != c.before[before.owner].typ || before.token == token.CONST && owner != before.owner):
			c.mergeIntoWireChange(Change{Symbol: name, Effect: Compile}) // reported as part of its type's change
		default:
			c.recordDeclarationChange(Change{Symbol: name, Kind: Removed, Effect: Compile, Message: "was removed"})
		}
		if to := c.getNewName(name); before.typ == structType && c.before.isComparable(name, oldCache) && !c.after.isComparable(to, newCache) {
			c.recordChange(location{symbol: name}, "==", NotComparable, Compile, "can no longer be compared with == or used as a map key")
		}
	}
	for name, after := range c.after {
		// A new type is not listed; the method or field that uses it is.
		if _, old := c.before[name]; !old && c.before[after.owner].token == token.TYPE && !c.renameTargets[name] && (after.token != token.FUNC || after.owner == clientType) {
			c.recordDeclarationChange(Change{Symbol: name, Kind: Added, Effect: None, Message: "is new", New: after.typ})
		}
	}
}

func (c *comparison) compareSymbols(name string, before, after symbol) {
	change := Change{Symbol: name, Kind: TypeChanged, Effect: Compile, Message: "has a different type", Old: before.typ, New: after.typ}
	switch typ := c.applyRenames(before.typ); {
	case before.token != after.token:
		change.Message = "is a different kind of declaration"
	case typ != after.typ:
		if context := c.compatibleContexts[name]; context != "" && typ == verbContextPattern.ReplaceAllLiteralString(after.typ, context) {
			change.Effect = Behavior
		}
	case before.value != after.value:
		change = Change{Symbol: name, Kind: EncodingChanged, Effect: Behavior, Message: "has a different value", Old: before.value, New: after.value}
	default:
		return
	}
	c.recordDeclarationChange(change)
}

// recordDeclarationChange records change, unless it merges into a wire change of the same symbol.
func (c *comparison) recordDeclarationChange(change Change) {
	if !c.mergeIntoWireChange(change) {
		c.changes[changeKey{change.Symbol, declarationAspect}] = &change
	}
}

// mergeIntoWireChange adds the Go types and the effect of change to the wire change of
// the same symbol, and reports whether there is one.
func (c *comparison) mergeIntoWireChange(change Change) bool {
	wireChange := c.changes[changeKey{change.Symbol, declarationAspect}]
	if wireChange == nil {
		return false
	}
	if wireChange.Old, wireChange.New = change.Old, change.New; change.Effect.getSeverity() > wireChange.Effect.getSeverity() {
		wireChange.Effect = change.Effect
	}
	return true
}
