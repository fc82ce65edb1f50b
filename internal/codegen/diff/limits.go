package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// limit is one constraint on a value. Two versions of a type list their limits in the same order.
type limit struct {
	text string // as in a message; "" if the document sets none
	// allows reports whether every value that old accepts also satisfies this limit.
	allows func(old limit) bool
	value  float64
}

// compareLimits reports the changed constraints on a request value. The client checks
// no constraint, so a request that a tighter one rejects still compiles.
func (c *comparison) compareLimits(loc location, before, after []limit) {
	switch tightened, loosened := splitChangedLimits(before, after); {
	case loc.inResponse:
	case tightened != "":
		c.recordChange(loc, "limits", LimitTightened, Behavior, "%s is now limited by %s, so a request that was valid may be rejected", loc.description, tightened)
	case loosened != "":
		c.recordChange(loc, "limits", LimitChanged, None, "%s is now limited by %s", loc.description, loosened)
	}
}

func splitChangedLimits(before, after []limit) (tightened, loosened string) {
	var tighter, looser []string
	for i, l := range after {
		switch {
		case l.text == "" || l.text == before[i].text:
		case l.allows(before[i]):
			looser = append(looser, l.text)
		default:
			tighter = append(tighter, l.text)
		}
	}
	return strings.Join(tighter, ", "), strings.Join(looser, ", ")
}

func (c *comparison) compareScalars(loc location, before, after *model.Scalar) {
	from, to := getSignificantFormat(before), getSignificantFormat(after)
	switch {
	case from != to && to != "" && (from != "" || !loc.inResponse):
		c.recordChange(loc, "format", FormatChanged, Behavior, "%s had the format %s and has %q", loc.description, quoteOrNone(from), to)
	case loc.inResponse && before.Pattern != after.Pattern && before.Pattern != "" && after.Pattern != "":
		c.recordChange(loc, "format", FormatChanged, Behavior, "%s had the pattern %q and has %q", loc.description, before.Pattern, after.Pattern)
	}
	c.compareLimits(loc, listScalarLimits(before), listScalarLimits(after))
}

// getSignificantFormat returns the format of s, unless it states only a width or how to display the value.
func getSignificantFormat(s *model.Scalar) string {
	format := strings.ToLower(s.Format)
	if slices.Contains([]string{"int32", "int64", "float", "double", "password", "string"}, format) {
		return ""
	}
	return format
}

func quoteOrNone(text string) string {
	if text == "" {
		return "none"
	}
	return strconv.Quote(text)
}

func listScalarLimits(s *model.Scalar) []limit {
	isInteger := s.Kind == model.Int32 || s.Kind == model.Int64
	step, _ := s.MultipleOf.Float64()
	return []limit{
		newCountLimit("minLength", s.MinLength, lowerBound), newCountLimit("maxLength", s.MaxLength, upperBound),
		{text: formatLimit(s.Pattern != "", "pattern %q", s.Pattern), allows: func(limit) bool { return false }},
		newBound("minimum", s.Min, lowerBound, s.ExclusiveMin, isInteger), newBound("maximum", s.Max, upperBound, s.ExclusiveMax, isInteger),
		{text: formatLimit(step > 0, "multipleOf %v", step), value: step, allows: func(old limit) bool {
			if isInteger {
				old.value = cmp.Or(old.value, 1)
			}
			ratio := old.value / step
			return ratio >= 1 && math.Abs(ratio-math.Round(ratio)) < 1e-9
		}},
	}
}

func listArrayLimits(l *model.List) []limit {
	return []limit{
		newCountLimit("minItems", l.MinItems, lowerBound), newCountLimit("maxItems", l.MaxItems, upperBound),
		{text: formatLimit(l.UniqueItems, "uniqueItems %t", true), allows: func(limit) bool { return false }},
	}
}

func listMapLimits(m *model.Map) []limit {
	return []limit{newCountLimit("minProperties", m.MinProperties, lowerBound), newCountLimit("maxProperties", m.MaxProperties, upperBound)}
}

// The directions of a bound: the sign of the values that it rejects.
const (
	lowerBound = -1.0
	upperBound = 1.0
)

func newCountLimit(keyword string, count int, direction float64) limit {
	if count == 0 {
		return limit{}
	}
	return newBound(keyword, json.Number(strconv.Itoa(count)), direction, false, true)
}

func newBound(keyword string, number json.Number, direction float64, isExclusive, isInteger bool) limit {
	value, _ := number.Float64() // as floats, 1 and 1.0 are the same limit
	text := formatLimit(number != "", keyword+" %s", strconv.FormatFloat(value, 'f', -1, 64))
	if isExclusive {
		text, value = text+" (exclusive)", math.Nextafter(value, math.Inf(-int(direction)))
	}
	if value *= direction; isInteger {
		value = math.Floor(value)
	}
	return limit{text: text, value: value, allows: func(old limit) bool { return old.text != "" && value >= old.value }}
}

func formatLimit[T any](isSet bool, format string, value T) string {
	if !isSet {
		return ""
	}
	return fmt.Sprintf(format, value)
}
