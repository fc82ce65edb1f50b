package diff

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// typePair is the old and new type of one location in a request or a response.
type typePair struct {
	pair[model.Named]
	inResponse bool
}

type visit struct {
	typePair
	operation string
}

// asPair returns both types as T, and reports whether both are a T.
func asPair[T model.Type](before, after model.Type) (pair[T], bool) {
	oldType, oldOK := before.(T)
	newType, newOK := after.(T)
	return pair[T]{oldType, newType}, oldOK && newOK
}

// compareTypes compares the old and new type of one location, and queues named types.
func (c *comparison) compareTypes(loc location, before, after model.Type) {
	_, isAny := before.(*model.Any)
	switch wasNull, isNull := schema.UnwrapNullable(before) != before, schema.UnwrapNullable(after) != after; {
	case loc.inResponse && isNull && !wasNull && !isAny:
		c.recordChange(loc, declarationAspect, ResponseLostRequired, Behavior, "%s may now be null", loc.description)
	case !loc.inResponse && wasNull && !isNull && reflect.TypeOf(schema.UnwrapNullable(before)) == reflect.TypeOf(after):
		c.recordChange(loc, declarationAspect, PresenceChanged, Behavior, "%s may no longer be null in a request", loc.description)
	}
	if before, after = schema.UnwrapNullable(before), schema.UnwrapNullable(after); reflect.TypeOf(before) != reflect.TypeOf(after) {
		c.compareTypeKinds(loc, before, after)
		return
	}
	if scalars, ok := asPair[*model.Scalar](before, after); ok {
		c.compareScalars(loc, scalars.before, scalars.after)
	} else if lists, ok := asPair[*model.List](before, after); ok {
		c.compareLimits(loc, listArrayLimits(lists.before), listArrayLimits(lists.after))
		if lists.before.XMLItem != lists.after.XMLItem {
			c.recordChange(loc, "wire", EncodingChanged, Behavior, "the encoding of %s changed", loc.description)
		}
		loc.description = "an item of " + loc.description
		c.compareTypes(loc, lists.before.Elem, lists.after.Elem)
	} else if mapTypes, ok := asPair[*model.Map](before, after); ok {
		c.compareLimits(loc, listMapLimits(mapTypes.before), listMapLimits(mapTypes.after))
		loc.description = "a value in " + loc.description
		c.compareTypes(loc, mapTypes.before.Elem, mapTypes.after.Elem)
	} else if named, ok := asPair[model.Named](before, after); ok {
		if p := (typePair{named, loc.inResponse}); !c.seen[p] {
			c.seen[p], c.queue = true, append(c.queue, visit{p, loc.operation})
			c.recordSuccessor(p.before.GetDecl().Name, p.after.GetDecl().Name)
		}
	}
}

// compareTypeKinds handles a value whose kind of type changed. The declaration pass
// reports the type change; this adds whether a response may contain new values.
func (c *comparison) compareTypeKinds(loc location, before, after model.Type) {
	_, wasEnum := before.(*model.Enum)
	_, wasAny := before.(*model.Any)
	_, isUnion := after.(*model.Union)
	switch {
	case !loc.inResponse || wasAny:
	case isUnion:
		c.recordChange(loc, declarationAspect, ResponseGainedVariant, Behavior, "%s is now one of several variants", loc.description)
	case wasEnum:
		c.recordChange(loc, declarationAspect, ResponseGainedValue, Behavior, "%s is no longer restricted to its enum values", loc.description)
	}
}

// compareQueuedTypes compares the queued types, and every type that they reference.
func (c *comparison) compareQueuedTypes() {
	for ; len(c.queue) > 0 && c.remainingSteps >= 0; c.queue = c.queue[1:] {
		v := c.queue[0]
		loc := location{symbol: c.selectOwnerName(v.before.GetDecl().Name, v.after.GetDecl().Name), operation: v.operation, inResponse: v.inResponse}
		if structs, ok := asPair[*model.Struct](v.before, v.after); ok {
			c.compareProperties(loc, listProperties(structs.before, loc.inResponse), listProperties(structs.after, loc.inResponse))
		} else if enums, ok := asPair[*model.Enum](v.before, v.after); ok {
			c.compareEnums(loc, enums.before, enums.after)
		} else if unions, ok := asPair[*model.Union](v.before, v.after); ok {
			c.compareUnions(loc, unions.before, unions.after)
		}
	}
}

func (c *comparison) compareEnums(loc location, before, after *model.Enum) {
	c.remainingSteps -= len(before.Values) + len(after.Values)
	_, removed, added := matchItems(before.Values, after.Values, func(v model.EnumValue) string { return "=" + v.Value })
	for _, v := range added {
		if loc.symbol = v.Name; loc.inResponse {
			c.recordChange(loc, declarationAspect, ResponseGainedValue, Behavior, "%s may now be %q in a response", after.Name, v.Value)
		} else {
			c.recordChange(loc, declarationAspect, Added, None, "%s may now be %q in a request", after.Name, v.Value)
		}
	}
	for _, v := range removed {
		loc.symbol, loc.part = v.Name, ""
		if c.getNewName(before.Name) != after.Name { // the constant remains for the old type's other uses
			loc.symbol, loc.part = after.Name, "="+v.Value
		}
		c.recordChange(loc, declarationAspect, Removed, Behavior, "%s no longer lists the value %q", after.Name, v.Value)
	}
}

func (c *comparison) compareUnions(loc location, before, after *model.Union) {
	c.remainingSteps -= len(before.Variants) + len(after.Variants)
	switch {
	case before.Discriminator != after.Discriminator:
		c.recordChange(loc, "choice", EncodingChanged, Behavior, "its discriminator was %q and is %q", before.Discriminator, after.Discriminator)
	case before.AnyOf != after.AnyOf:
		c.recordChange(loc, "choice", EncodingChanged, Behavior, "changed between oneOf and anyOf")
	}
	locateVariant := func(v *model.Variant) location {
		return location{symbol: loc.symbol + "." + v.Name, description: "the variant " + v.Name, operation: loc.operation, inResponse: loc.inResponse}
	}
	pairs, removed, added := matchItems(before.Variants, after.Variants, getVariantSource, formatTags, func(v *model.Variant) string { return v.Name })
	for _, p := range pairs {
		loc := locateVariant(p.before)
		if from, to := formatTags(p.before), formatTags(p.after); before.Discriminator == after.Discriminator && (from != to || p.before.Default != p.after.Default) {
			kind := EncodingChanged
			if loc.inResponse && slices.ContainsFunc(p.after.Tags, func(tag string) bool { return !slices.Contains(p.before.Tags, tag) }) {
				kind = ResponseGainedValue
			}
			c.recordChange(loc, "tags", kind, Behavior, "was selected by %q and is selected by %q", describeSelector(p.before), describeSelector(p.after))
		}
		c.compareTypes(loc, p.before.Type, p.after.Type)
		c.recordRename(loc, locateVariant(p.after).symbol)
	}
	for _, v := range removed {
		c.recordChange(locateVariant(v), declarationAspect, Removed, Behavior, "is no longer a variant")
	}
	for _, v := range added {
		if loc.inResponse {
			c.recordChange(locateVariant(v), declarationAspect, ResponseGainedVariant, Behavior, "is a new variant that a response may contain")
		} else {
			c.recordChange(locateVariant(v), declarationAspect, Added, None, "is a new variant that a request may contain")
		}
	}
}

// getVariantSource returns the schema component that defines v, or "".
func getVariantSource(v *model.Variant) string {
	if named, ok := v.Type.(model.Named); ok {
		return named.GetDecl().ComponentName
	}
	return ""
}

func formatTags(v *model.Variant) string {
	return strings.Join(slices.Sorted(slices.Values(v.Tags)), ", ")
}

func describeSelector(v *model.Variant) string {
	if v.Default {
		return strings.TrimPrefix(formatTags(v)+", any other", ", ")
	}
	return cmp.Or(formatTags(v), "its structure")
}
