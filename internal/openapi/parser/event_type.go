package parser

import (
	"fmt"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// eventTypeProperties are the conventional names of the property that has an event's
// type, most specific first.
var eventTypeProperties = []string{"event_type", "eventType", "eventCode", "event_name", "eventName", "event", "topic", "type"}

// foldEventName makes the names of an event that differ in case or separators equal.
func foldEventName(name string) string {
	return strings.ToLower(separatorReplacer.Replace(name))
}

var separatorReplacer = strings.NewReplacer("-", "_", ".", "_", "/", "_", " ", "_")

// inferEventTypes returns the event types and the action that select the event called
// key, whose body has the type body. OpenAPI has no keyword for either.
func inferEventTypes(key, operationID string, body model.Type) (eventTypes []string, action string) {
	var firstValues []string
	for _, property := range eventTypeProperties {
		values := listEnumValues(body, property, 0)
		// Events that share a schema each take the value that is their name.
		if i := indexEventName(values, key); i >= 0 {
			return values[i : i+1], ""
		}
		if firstValues == nil {
			firstValues = values
		}
	}
	// An operationId such as issues/opened names a type that is sent in a header, and an action.
	actions := listEnumValues(body, model.ActionProperty, 0)
	bodyStruct, _ := body.(*model.Struct)
	if name, suffix, ok := strings.Cut(operationID, "/"); ok && (actions != nil || findField(bodyStruct, model.ActionProperty) != nil) {
		if i := indexEventName(actions, suffix); i >= 0 {
			suffix = actions[i]
		}
		return listSpellings(name), suffix
	}
	if firstValues != nil {
		return firstValues, ""
	}
	for _, value := range actions {
		if start := len(key) - len(value) - 1; start > 0 && foldEventName(key[start:]) == "_"+foldEventName(value) {
			return listSpellings(key[:start]), value
		}
	}
	return listSpellings(key), ""
}

func indexEventName(values []string, name string) int {
	return slices.IndexFunc(values, func(value string) bool { return foldEventName(value) == foldEventName(name) })
}

// listSpellings returns name and, if it has hyphens, its form with underscores.
func listSpellings(name string) []string {
	return slices.Compact([]string{name, strings.ReplaceAll(name, "-", "_")})
}

// listEnumValues returns the values that the top-level string enum property of t can have.
func listEnumValues(t model.Type, property string, depth int) (values []string) {
	const maxUnionDepth = 3
	switch t := t.(type) {
	case *model.Struct:
		if f := findField(t, property); f != nil {
			if enum, ok := schema.UnwrapNullable(f.Type).(*model.Enum); ok && enum.Kind == model.String {
				for _, v := range enum.Values {
					values = append(values, v.Value)
				}
			}
		}
	case *model.Union:
		for _, variant := range t.Variants {
			if t.Discriminator == property {
				values = append(values, variant.Tags...)
			} else if depth < maxUnionDepth {
				values = append(values, listEnumValues(variant.Type, property, depth+1)...)
			}
		}
		values = slices.Compact(slices.Sorted(slices.Values(values)))
	}
	return values
}

// eventOwners maps an event type and an action, or "", to the event that they select.
type eventOwners map[[2]string]*event

// claimEventTypes removes from e the event types that select an earlier event, and
// reports whether any remain.
func (r *reader) claimEventTypes(owners eventOwners, e *event) bool {
	e.EventTypes = slices.DeleteFunc(e.EventTypes, func(eventType string) bool {
		key := [2]string{eventType, e.Action}
		owner := owners[key]
		if owner == nil {
			owners[key] = e
		} else if !r.builder.HaveSameStructure(owner.Type, e.Type) {
			e.AddWarning(e.node, fmt.Sprintf("the events %q and %q both have the event type %q", owner.key, e.key, eventType),
				"the parser returns the first; rename one with an overlay")
		}
		return owner != nil
	})
	return len(e.EventTypes) > 0
}
