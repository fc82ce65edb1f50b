package emit

import (
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// generateEventFiles returns events.go, or nothing if set is nil.
func generateEventFiles(api *model.API, opts Options) []File {
	set := api.Events
	if set == nil {
		return nil
	}
	var s source
	var fields []row
	for _, e := range set.Events {
		summary := e.Name + " is set for the event type " + strings.Join(quoteStrings(e.EventTypes), " or ")
		if e.Action != "" {
			summary += " with the " + model.ActionProperty + " " + quoteStrings([]string{e.Action})[0]
		}
		fields = append(fields, row{joinParagraphs(summary+".", e.Doc, formatDeprecation(e.Deprecated)), []string{e.Name, s.FormatOptional(e.Type)}})
	}
	s.writeLine()
	s.writeComment("", set.Name+" is the body of a webhook or a callback. At most one field is set.")
	s.writeStruct(set.Name, fields)

	s.writeLine()
	s.writeComment("", set.ParserName+" decodes the Type and the Body of a verified webhook.Event. For an event type that "+
		set.Name+" does not have, it sets no field and returns no error.")
	s.writeFunction("func "+set.ParserName+"(eventType string, body []byte) ("+set.Name+", error)",
		"return "+s.qualifyWireName("ParseEvent")+"["+set.Name+"](eventFields, eventType, body)")

	s.writeLine("\nvar eventFields = []wire.EventField{")
	for _, e := range set.Events {
		var l literal
		l.addString("Name", e.Name)
		l.addComposite("EventTypes", "[]string", quoteStrings(e.EventTypes))
		l.addString("TimeZone", api.TimeZone)
		if e.Action != "" {
			l.addString("Property", model.ActionProperty)
			l.addString("Value", e.Action)
		}
		s.writeLine("\t", l.String(), ",")
	}
	s.writeLine("}")
	return []File{{"events.go", s.renderFile(opts.Package, "")}}
}
