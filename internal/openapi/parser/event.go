package parser

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// event is a webhook or a callback with its source node.
type event struct {
	model.Event
	document.Report

	key        string // its name in the document
	node       node   // the operation object
	isSelected bool
}

// readEvents builds the types of the selected events and of Options.Schemas. It runs after
// the operations' types are named, so that it changes none of their names.
func (r *reader) readEvents(selectedOps []*operation, scope *naming.Scope) {
	events := r.findEvents(selectedOps)
	if slices.ContainsFunc(events, func(e *event) bool { return e.isSelected }) {
		// Read and name every event, so that the selection does not affect any name.
		var slots []*model.Type
		for _, e := range events {
			if r.readEventBody(e); e.Type != nil {
				slots = append(slots, &e.Type)
			}
		}
		r.namedTypes = append(r.namedTypes, r.builder.NameAddedTypes(slots, scope)...)
		r.buildEventSet(events, scope)
	}
	r.readListedSchemas(events, scope)
	r.MergeReport(&r.builder.LimitReport)
}

// findEvents lists the webhooks and then the callbacks, in the document's order.
func (r *reader) findEvents(selectedOps []*operation) (events []*event) {
	var report document.Report
	addEvents := func(key string, item node, isSelected bool) {
		isSelected = isSelected || slices.ContainsFunc(r.opts.Schemas, func(name Name) bool { return name.Text == key })
		itemReport := &document.Report{}
		if isSelected {
			itemReport = &report
		}
		for method, entry := range r.doc.FollowRefs(item, itemReport, "the event is omitted").IterateEntries() {
			if slices.Contains(httpMethods, strings.ToLower(method)) {
				events = append(events, &event{key: key, node: r.doc.FollowRefs(entry, itemReport, "the event is omitted"), isSelected: isSelected})
			}
		}
	}
	iterateEntries := func(n node, visitEntry func(string, node)) {
		for key, value := range r.doc.FollowRefs(n, &document.Report{}, "").IterateEntries() {
			if !strings.HasPrefix(key, "x-") {
				visitEntry(key, value)
			}
		}
	}
	for _, section := range []string{"webhooks", "x-webhooks"} {
		iterateEntries(r.doc.Root.GetChild(section), func(key string, item node) { addEvents(key, item, len(r.opts.Operations) == 0 || r.opts.KeepAll) })
	}
	for _, op := range r.ops {
		iterateEntries(op.node.GetChild("callbacks"), func(key string, callback node) {
			iterateEntries(callback, func(_ string, item node) { addEvents(key, item, slices.Contains(selectedOps, op)) })
		})
	}
	r.mergeAsWarnings(&report)
	return events
}

// mergeAsWarnings adds the problems of an event, which never prevent generating the client.
func (r *reader) mergeAsWarnings(report *document.Report) {
	r.Warnings = append(append(r.Warnings, report.Warnings...), report.Errors...)
}

// readEventBody sets e.Type, unless e has no JSON body.
func (r *reader) readEventBody(e *event) {
	body := r.doc.FollowRefs(e.node.GetChild("requestBody"), &e.Report, "the event is omitted")
	candidates := r.listMediaCandidates(body.GetChild("content"), false, &e.Report)
	index := slices.IndexFunc(candidates, func(c mediaCandidate) bool {
		return c.format == model.JSON && detectFormat(normalizeMediaType(c.media)) != model.URLEncoded
	})
	if index < 0 {
		e.AddWarning(e.node.FallBackTo(r.doc.Root), fmt.Sprintf("the event %q has no JSON body", e.key), "it is omitted")
		return
	}
	e.Name = naming.FormatExportedName(e.key)
	usage := schema.Usage{Name: strings.TrimSuffix(e.Name, "Event") + "Event", Report: &e.Report}
	e.Type = schema.UnwrapNullable(r.builder.BuildType(candidates[index].getSchema(), usage))
	e.Doc = cmp.Or(e.node.GetChild("description").GetTrimmedText(), e.node.GetChild("summary").GetTrimmedText())
	e.Deprecated = e.node.GetChild("deprecated").IsTrue()
}

// buildEventSet names the events and sets API.Events to the selected ones.
func (r *reader) buildEventSet(events []*event, scope *naming.Scope) {
	set := &model.EventSet{Name: scope.AllocateName("WebhookEvent", "ParsedWebhookEvent"), ParserName: scope.AllocateName("ParseWebhookEvent")}
	fieldScope := naming.NewScope()
	owners := eventOwners{}
	for _, e := range events {
		if e.Type != nil {
			e.EventTypes, e.Action = inferEventTypes(e.key, e.node.GetChild("operationId").GetTrimmedText(), e.Type)
		}
		if e.isSelected && e.Type != nil && r.claimEventTypes(owners, e) {
			e.Name = fieldScope.AllocateName(e.Name)
			set.Events = append(set.Events, &e.Event)
		}
		if e.isSelected {
			r.mergeAsWarnings(&e.Report)
		}
	}
	if len(set.Events) > 0 {
		r.api.Events = set
	}
}

// readListedSchemas builds the components that Options.Schemas lists.
func (r *reader) readListedSchemas(events []*event, scope *naming.Scope) {
	components := r.builder.GetComponents()
	for _, name := range r.opts.Schemas {
		if component, ok := components[name.Text]; ok {
			t := r.builder.BuildType(component, schema.Usage{Name: naming.FormatExportedName(name.Text), Report: &r.Report})
			if _, isNamed := schema.UnwrapNullable(t).(model.Named); !isNamed {
				r.Warnings.AddProblem(name.Pos, fmt.Sprintf("the schema %q is not an object with properties, an enum or a union", name.Text), "it has no Go type of its own")
			}
			r.api.Schemas = append(r.api.Schemas, t)
		} else if !slices.ContainsFunc(events, func(e *event) bool { return e.key == name.Text }) {
			knownNames := slices.Sorted(maps.Keys(components))
			for _, e := range events {
				knownNames = append(knownNames, e.key)
			}
			r.reportMismatch(name.Pos, fmt.Sprintf("the document has no schema, webhook or callback %q", name.Text),
				diag.SuggestName(name.Text, knownNames, "use a key of components.schemas, definitions, webhooks or callbacks"))
		}
	}
	if len(r.api.Schemas) > 0 {
		r.namedTypes = append(r.namedTypes, r.builder.NameAddedTypes(listSchemaSlots(r.api), scope)...)
	}
}

func listSchemaSlots(api *model.API) (slots []*model.Type) {
	for i := range api.Schemas {
		slots = append(slots, &api.Schemas[i])
	}
	return slots
}

// listSelectedTypes returns the named types that are reachable from operationSlots, the
// listed schemas or the selected events, and reports their problems.
func (r *reader) listSelectedTypes(operationSlots []*model.Type) []model.Named {
	slots := slices.Concat(operationSlots, listSchemaSlots(r.api))
	types := r.builder.ListReachableTypes(slots, &r.Report)
	if r.api.Events == nil {
		return types
	}
	for _, e := range r.api.Events.Events {
		slots = append(slots, &e.Type)
	}
	var report document.Report
	types = r.builder.ListReachableTypes(slots, &report)
	r.mergeAsWarnings(&report)
	return types
}
