package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

var placeholderPattern = regexp.MustCompile(`\{[^{}]*\}`)

func locateMethod(op *model.Operation) location {
	return location{symbol: clientType + "." + op.Name, operation: op.Name}
}

// normalizeRoute returns the method and path of op without the names of its path parameters.
func normalizeRoute(op *model.Operation) string {
	return placeholderPattern.ReplaceAllString(formatRoute(op), "{}")
}

func formatRoute(op *model.Operation) string {
	return strings.TrimSuffix(op.Method+" "+op.Path+"?"+op.FixedQuery, "?")
}

// arePathParamsReordered reports whether a path parameter changed its position, so that
// an existing call would pass its arguments in the wrong order.
func arePathParamsReordered(before, after *model.Operation) bool {
	for i, p := range before.PathParams {
		if j := slices.IndexFunc(after.PathParams, func(q *model.Param) bool { return q.WireName == p.WireName }); j >= 0 && j != i {
			return true
		}
	}
	return false
}

func (c *comparison) compareOperations(before, after *model.Operation) {
	loc := locateMethod(before)
	c.recordRename(loc, locateMethod(after).symbol)
	if before.Class != after.Class {
		c.reportClassChange(loc, before, after)
	} else {
		c.compareKeys(loc, before, after)
	}
	sameRoute := normalizeRoute(before) == normalizeRoute(after) && !arePathParamsReordered(before, after)
	if !sameRoute {
		c.recordChange(loc, c.selectAspect(loc, "route"), RouteChanged, Behavior, "sent %q and now sends %q", formatRoute(before), formatRoute(after))
	}
	if after.Deprecated && !before.Deprecated {
		c.recordChange(loc, "deprecated", Deprecated, None, "is deprecated")
	}

	if sameRoute && len(before.PathParams) == len(after.PathParams) {
		for i, p := range before.PathParams {
			c.compareProperty(loc.withPart(describeWireName(model.InPath, p.WireName)), convertPathParam(p), convertPathParam(after.PathParams[i]))
		}
	}
	c.recordSuccessor(before.ParamsName, after.ParamsName)
	owner := loc
	owner.symbol = c.selectOwnerName(before.ParamsName, after.ParamsName)
	c.compareProperties(owner, listParams(before, after.Key), listParams(after, before.Key))
	c.compareVersionParams(loc, before, after)
	c.compareScopes(loc, before.Scopes, after.Scopes)
	c.compareBodies(loc, before.Body, after.Body)
	c.compareSuccesses(loc, before, after)
	c.compareFailures(loc, before.Failures, after.Failures)
}

// selectAspect returns declarationAspect if no change of the symbol uses it yet, and otherwise fallback.
func (c *comparison) selectAspect(loc location, fallback string) string {
	if c.changes[changeKey{loc.symbol, declarationAspect}] == nil {
		return declarationAspect
	}
	return fallback
}

// withPart returns the location of a part of a method.
func (loc location) withPart(description string) location {
	loc.part, loc.description = description, description
	return loc
}

var classOrder = []model.Class{model.Read, model.Keyed, model.Once} // each class's context is also accepted by the classes before it

func (c *comparison) reportClassChange(loc location, before, after *model.Operation) {
	if slices.Index(classOrder, after.Class) < slices.Index(classOrder, before.Class) {
		c.compatibleContexts[loc.symbol] = new(emit.Formatter).FormatContext(before)
	}
	reason := ""
	switch {
	case after.Key != nil:
		reason = ": its key is sent in " + describeKey(after.Key)
	case before.Key != nil:
		reason = ": its key, " + describeKey(before.Key) + ", was removed"
	}
	c.recordChange(loc, c.selectAspect(loc, "class"), ClassChanged, Behavior, "was %s and is %s%s", before.Class, after.Class, reason)
}

func (c *comparison) compareKeys(loc location, before, after *model.Operation) {
	const aspect = "key"
	switch from, to := before.Key, after.Key; {
	case from == nil && to == nil:
	case to == nil:
		c.recordChange(loc, aspect, KeyRemoved, Behavior, "no longer sends a key in %s, and is still retried", describeKey(from))
	case from == nil:
		c.recordChange(loc, aspect, KeyMoved, Behavior, "sent no key, and now sends one in %s", describeKey(to))
	case !isSameKey(*from, *to):
		c.recordChange(loc, aspect, KeyMoved, Behavior, "its key moved from %s to %s, so a retry of an earlier call may not be recognized", describeKey(from), describeKey(to))
	case before.KeyDeclared && !after.KeyDeclared:
		c.recordChange(loc, aspect, KeyRemoved, Behavior, "the document no longer declares %s; outguard.yaml still uses it as the key, so the write is still retried", describeKey(to))
	case to.MaxLength > 0 && from.MaxLength == 0:
		c.recordChange(loc, aspect, KeyShortened, Behavior, "its key had no known maximum length, which is now %d", to.MaxLength)
	case to.MaxLength > 0 && to.MaxLength < from.MaxLength:
		c.recordChange(loc, aspect, KeyShortened, Behavior, "its key's maximum length was %d and is %d", from.MaxLength, to.MaxLength)
	}
	if before.KeyDeclaration != nil && after.KeyDeclaration != nil {
		c.compareKeyDeclarations(loc, before.KeyDeclaration, after.KeyDeclaration)
	}
}

func isSameKey(a, b model.Key) bool {
	return a.In == b.In && normalizeName(a.In, a.WireName) == normalizeName(b.In, b.WireName)
}

func describeKey(key *model.Key) string { return describeWireName(key.In, key.WireName) }

func describeWireName(in model.Location, name string) string {
	switch in {
	case model.InBody:
		return fmt.Sprintf("the property %q", name)
	case model.InHeader, model.InCookie:
		return fmt.Sprintf("the %s %q", in, name)
	default:
		return fmt.Sprintf("the %s parameter %q", in, name)
	}
}

// normalizeName lower-cases a header name, because HTTP compares those case-insensitively.
func normalizeName(in model.Location, name string) string {
	if in == model.InHeader {
		return strings.ToLower(name)
	}
	return name
}
