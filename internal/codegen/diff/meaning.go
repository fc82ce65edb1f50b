package diff

import (
	"encoding/json/jsontext"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// compareDefaults reports a changed default of a value that may be omitted.
func (c *comparison) compareDefaults(loc location, before, after property) {
	from, to := formatValue(before.defaultValue), formatValue(after.defaultValue)
	if from != to && !before.required && !after.required {
		c.recordChange(loc, "default", DefaultChanged, Behavior, "the default of %s was %s and is %s", loc.description, quoteOrNone(from), quoteOrNone(to))
	}
}

// formatValue returns the text of a JSON string, or else the canonical form of v.
func formatValue(v jsontext.Value) string {
	if text, err := jsontext.AppendUnquote(nil, v); err == nil {
		return string(text)
	}
	if canonical := v.Clone(); canonical.Canonicalize(jsontext.CanonicalizeRawInts(false)) == nil {
		return string(canonical)
	}
	return string(v)
}

// unitPatterns holds, for each quantity, the phrases by which a description states a unit.
var unitPatterns = []map[string]*regexp.Regexp{
	{
		"minor units": regexp.MustCompile(`(?i)\bin (cents|pence|kopecks)\b|\b(minor|smallest|lowest) (\w+ )?(unit|denomination)`),
		"major units": regexp.MustCompile(`(?i)\bin (whole )?(dollars|euros|pounds|ro?ubles)\b|\b(major|whole) (\w+ )?unit`),
	},
	{
		"milliseconds": regexp.MustCompile(`(?i)\bin milliseconds\b|\bmilliseconds since\b`),
		"seconds":      regexp.MustCompile(`(?i)\bin seconds\b|\bseconds since\b`),
		"minutes":      regexp.MustCompile(`(?i)\bin minutes\b`),
		"hours":        regexp.MustCompile(`(?i)\bin hours\b`),
		"days":         regexp.MustCompile(`(?i)\bin days\b`),
	},
}

// compareUnits reports descriptions that each state one unit, if the units differ.
func (c *comparison) compareUnits(loc location, before, after string) {
	if before == after {
		return
	}
	for _, patterns := range unitPatterns {
		listUnits := func(doc string) []string {
			return slices.DeleteFunc(slices.Collect(maps.Keys(patterns)), func(unit string) bool { return !patterns[unit].MatchString(doc) })
		}
		if from, to := listUnits(before), listUnits(after); len(from) == 1 && len(to) == 1 && from[0] != to[0] {
			c.recordChange(loc, "unit", FormatChanged, Behavior, "%s was described in %s and is in %s", loc.description, from[0], to[0])
		}
	}
}

func (c *comparison) compareKeyDeclarations(loc location, before, after *model.Param) {
	if after.Deprecated && !before.Deprecated {
		c.recordChange(loc, "key deprecated", KeyChanged, Behavior, "its key is deprecated, so the provider may stop deduplicating by it")
	}
	if from, to := parseLifetime(before.Doc), parseLifetime(after.Doc); to > 0 && to < from {
		c.recordChange(loc, "key lifetime", KeyChanged, Behavior, "its key's description stated a period of %v and states %v", from, to)
	}
	to, ok := after.Type.(*model.Scalar)
	if !ok {
		return
	}
	from, ok := before.Type.(*model.Scalar)
	if !ok {
		from = new(model.Scalar)
	}
	if format := getSignificantFormat(to); format != "" && format != getSignificantFormat(from) {
		c.recordChange(loc, "key format", KeyChanged, Behavior, "its key must now have the format %q", format)
	}
	withoutMaxLength := *to // compareKeys reports that limit
	withoutMaxLength.MaxLength = 0
	if tightened, _ := splitChangedLimits(listScalarLimits(from), listScalarLimits(&withoutMaxLength)); tightened != "" {
		c.recordChange(loc, "key limits", KeyChanged, Behavior, "its key is now limited by %s", tightened)
	}
}

var (
	periodPattern = regexp.MustCompile(`(?i)\b(\d{1,4})[ -](minute|hour|day)s?\b`)
	periodUnits   = map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}
)

// parseLifetime returns the period that doc states, or 0 unless it states exactly one.
func parseLifetime(doc string) time.Duration {
	matches := periodPattern.FindAllStringSubmatch(doc, 2)
	if len(matches) != 1 {
		return 0
	}
	count, _ := strconv.Atoi(matches[0][1])
	return time.Duration(count) * periodUnits[strings.ToLower(matches[0][2])]
}

// versionNamePattern matches the name of a header that selects the API's version. It
// excludes the versions of the caller's software and of a resource.
var (
	versionNamePattern      = regexp.MustCompile(`(?i)version$`)
	otherVersionNamePattern = regexp.MustCompile(`(?i)(client|sdk|app|os|agent|library|resource|object|entity|match)[-_]?version$`)
	apiVersionNamePattern   = regexp.MustCompile(`(?i)^api[-_]?version$`)
)

func listVersionParams(op *model.Operation) []*model.Param {
	return slices.DeleteFunc(slices.Clone(op.Params), func(p *model.Param) bool {
		isVersionHeader := p.In == model.InHeader && versionNamePattern.MatchString(p.WireName) && !otherVersionNamePattern.MatchString(p.WireName)
		return !isVersionHeader && !apiVersionNamePattern.MatchString(p.WireName)
	})
}

// compareVersionParams reports a change in the API version that the document describes.
func (c *comparison) compareVersionParams(loc location, before, after *model.Operation) {
	pairs, removed, added := matchItems(listVersionParams(before), listVersionParams(after), func(p *model.Param) string { return convertParam(p).id })
	for _, p := range removed {
		c.recordChange(loc, convertParam(p).id, VersionChanged, Behavior, "%s no longer selects the API's version", convertParam(p).description)
	}
	for _, p := range added {
		c.recordChange(loc, convertParam(p).id, VersionChanged, Behavior, "%s now selects the API's version", convertParam(p).description)
	}
	for _, p := range pairs {
		from, to := listVersions(p.before), listVersions(p.after)
		if len(to) > 0 && slices.ContainsFunc(from, func(version string) bool { return !slices.Contains(to, version) }) {
			c.recordChange(loc, convertParam(p.after).id, VersionChanged, Behavior, "the version in %s was %q and is %q",
				convertParam(p.after).description, strings.Join(from, ", "), strings.Join(to, ", "))
		}
	}
}

// listVersions returns the values of p's enum, or else its default, or else its example.
func listVersions(p *model.Param) (versions []string) {
	if enum, ok := p.Type.(*model.Enum); ok {
		for _, v := range enum.Values {
			versions = append(versions, v.Value)
		}
		return versions
	}
	for _, v := range []jsontext.Value{p.Default, p.Example} {
		if v != nil {
			return []string{formatValue(v)}
		}
	}
	return nil
}

// compareScopes reports the scopes that credentials lack if they satisfied one of the old requirements.
func (c *comparison) compareScopes(loc location, before, after []map[string][]string) {
	for _, granted := range before {
		var fewestMissing []string
		missingCount := math.MaxInt
		for _, required := range after {
			var missing []string
			hasSchemes := true // compareSecurity reports a new scheme
			for scheme, scopes := range required {
				grantedScopes, ok := granted[scheme]
				hasSchemes = hasSchemes && ok
				missing = append(missing, slices.DeleteFunc(slices.Clone(scopes), func(scope string) bool { return slices.Contains(grantedScopes, scope) })...)
			}
			if hasSchemes && len(missing) < missingCount {
				fewestMissing, missingCount = missing, len(missing)
			}
		}
		if slices.Sort(fewestMissing); len(fewestMissing) > 0 {
			c.recordChange(loc, "scopes", ScopeRequired, Behavior, "now requires the scope %q", strings.Join(fewestMissing, " "))
		}
	}
}
