package diff

import (
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// compareEvents compares the events and the listed schemas, which are decoded like responses.
func (c *comparison) compareEvents(before, after *model.API) {
	getComponentName := func(t model.Type) string { return getVariantSource(&model.Variant{Type: schema.UnwrapNullable(t)}) }
	schemas, _, _ := matchItems(before.Schemas, after.Schemas, getComponentName)
	for _, p := range schemas {
		c.compareTypes(location{symbol: getComponentName(p.before), description: "the schema", inResponse: true}, schema.UnwrapNullable(p.before), schema.UnwrapNullable(p.after))
	}
	if before.Events == nil || after.Events == nil {
		return
	}
	events, _, _ := matchItems(before.Events.Events, after.Events.Events, func(e *model.Event) string { return e.Name })
	for _, p := range events {
		loc := location{symbol: before.Events.Name + "." + p.before.Name, description: "the event", inResponse: true}
		if !slices.Equal(p.before.EventTypes, p.after.EventTypes) || p.before.Action != p.after.Action {
			c.recordChange(loc, "types", EncodingChanged, Behavior, "was set for the event types %q, action %q, and is set for %q, action %q",
				p.before.EventTypes, p.before.Action, p.after.EventTypes, p.after.Action)
		}
		c.compareTypes(loc, p.before.Type, p.after.Type)
	}
}
