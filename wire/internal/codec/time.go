package codec

import (
	"encoding"
	"reflect"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// The layouts also match a fraction of a second.
var (
	offsetLayouts = [...]string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00", "2006-01-02T15:04Z0700",
		"20060102T150405Z0700",
	}
	localLayouts  = [...]string{"2006-01-02T15:04:05", "2006-01-02T15:04", "20060102T150405", time.DateOnly}
	zoneShortener = strings.NewReplacer(" UTC", "Z", " GMT", "Z", " Z", "Z", " +", "+", " -", "-")
)

func normalizeTime(text string) string {
	return strings.Replace(zoneShortener.Replace(strings.ToUpper(text)), " ", "T", 1)
}

func parseWithLayouts(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

// parseTime parses RFC 3339 and the variations of it that identify an instant
// unambiguously. It rejects a time with no UTC offset.
func parseTime(text []byte, t *time.Time) (ok bool) {
	if t.UnmarshalText(text) == nil {
		return true
	}
	*t, ok = parseWithLayouts(offsetLayouts[:], normalizeTime(string(text)))
	return ok
}

// convertTime decodes a date from a date-time, or a date-time from a date or from a local time
// in zone. A date is the one that text contains, whatever its offset.
func convertTime(text string, zone *time.Location, t *plan.Type, v reflect.Value) error {
	parsed, isLocal := parseWithLayouts(localLayouts[:], normalizeTime(text))
	switch {
	case t.Kind == plan.Date && (isLocal || parseTime([]byte(text), &parsed)):
		return v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(parsed.AppendFormat(nil, time.DateOnly))
	case !isLocal:
		return NewError("is not " + kindNames[t.Kind] + overlayFix)
	case zone == nil:
		return NewError("has no UTC offset; set time_zone in outguard.yaml to the provider's zone, such as UTC or Europe/Berlin")
	}
	instants := listInstants(parsed, zone)
	if len(instants) != 1 {
		return NewError("is a local time that time_zone skips or repeats; declare it as a plain string with an overlay")
	}
	v.Set(reflect.ValueOf(instants[0]))
	return nil
}

// listInstants returns the instants at which the local time in zone equals local, which is
// expressed in UTC. A change of the zone's offset results in none or two.
func listInstants(local time.Time, zone *time.Location) (instants []time.Time) {
	for _, days := range [...]int{-1, 1} {
		_, offset := local.AddDate(0, 0, days).In(zone).Zone()
		instant := local.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actualOffset := instant.Zone(); actualOffset == offset && (instants == nil || !instants[0].Equal(instant)) {
			instants = append(instants, instant)
		}
	}
	return instants
}
