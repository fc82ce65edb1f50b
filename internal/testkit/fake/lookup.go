package fake

import (
	"net/http"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/sample"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// lookup is the criteria of a read.
type lookup struct {
	route      *route
	pathValues []string
	filters    attributes // query parameters and body properties that are named like a property
	references []string   // other values that a create request used as an identifier
	// isExact reports that a criterion is a value that clients choose, which no example has.
	isExact        bool
	includesHidden bool
	isStoredID     bool // the path parameter is a resource's id, so it is not another one's reference
}

func (p *Provider) newLookup(exchange *Exchange) *lookup {
	r := exchange.route
	l := &lookup{route: r, pathValues: exchange.PathValues, filters: attributes{}}
	creators := r.getRelations().creators
	l.isExact = p.opts.NoExampleResources && len(creators) > 0
	var attempts []attributes
	p.mu.Lock()
	for _, creator := range creators {
		attempts = append(attempts, p.resources.lastAttempts[creator])
	}
	p.mu.Unlock()
	isReference := func(text string) bool {
		return slices.ContainsFunc(attempts, func(a attributes) bool { return a.hasIdentifier(text) })
	}
	for name, text := range (attributes{}).addProperties(exchange.collectValues()) {
		isProperty := slices.ContainsFunc(r.getShape().typ.Fields, func(f *model.Field) bool { return diag.NormalizeName(f.WireName) == name })
		switch {
		case text == "" || text == "all" || text == "any":
		case slices.ContainsFunc(attempts, func(a attributes) bool { return a[name] != "" }):
			l.filters[name], l.isExact = text, true
		case isReference(text):
			l.references, l.isExact = append(l.references, text), true
		case isProperty:
			l.filters[name] = text
		}
	}
	l.isExact = l.isExact || l.getID() != "" && isReference(l.getID())
	return l
}

// getID returns the path parameter that selects one resource, or "".
func (l *lookup) getID() string {
	if len(l.pathValues) == 0 || l.route.getShape().isList && !strings.HasSuffix(l.route.template, "}") {
		return ""
	}
	return l.pathValues[len(l.pathValues)-1]
}

func (l *lookup) matchesResource(candidate *resource) bool {
	if l.route.isInCollection(candidate.source) && !slices.Equal(l.pathValues[:len(candidate.pathValues)], candidate.pathValues) {
		return false
	}
	id := l.getID()
	isSingleton := l.route.template == candidate.source.template && !strings.HasSuffix(l.route.template, "}")
	if id != "" && id != candidate.id && !isSingleton && (l.isStoredID || !candidate.attributes.hasIdentifier(id)) {
		return false
	}
	for name, text := range l.filters {
		if actual := candidate.attributes[name]; !strings.EqualFold(actual, text) && !slices.Contains(strings.Split(text, ","), actual) {
			return false
		}
	}
	return !slices.ContainsFunc(l.references, func(text string) bool { return !candidate.attributes.hasIdentifier(text) })
}

// findResources returns the latest versions of the resources that match l, newest first, including deleted ones.
func (p *Provider) findResources(l *lookup) (found []*resource) {
	const maxListLength = 1000
	limit := 1
	if l.route.getShape().isList {
		limit = maxListLength
	}
	type identity struct {
		source *route
		id     string
	}
	seen, now := map[identity]bool{}, p.readClock()
	p.mu.Lock()
	defer p.mu.Unlock()
	l.isStoredID = l.getID() != "" && slices.ContainsFunc(p.resources.versions.entries, func(entry logEntry[*resource]) bool {
		return entry.value.id == l.getID() && l.route.canReturn(entry.value.source)
	})
	for _, entry := range slices.Backward(p.resources.versions.entries) {
		version := entry.value
		if !l.route.canReturn(version.source) || seen[identity{version.source, version.id}] {
			continue
		}
		isMatch := l.matchesResource(version)
		if version.hiddenReadCount > 0 && now.Before(version.hiddenUntil) && !l.includesHidden {
			if isMatch {
				version.hiddenReadCount--
			}
			continue
		}
		if version.id != "" && (isMatch || len(l.filters) > 0) {
			seen[identity{version.source, version.id}] = true
		}
		if isMatch {
			if found = append(found, version); len(found) == limit {
				break
			}
		}
	}
	return found
}

// readResources returns response, the default for a read, with the stored resources that the read selects.
func (p *Provider) readResources(exchange *Exchange, response *encodedResponse) *encodedResponse {
	r := exchange.route
	s := r.getShape()
	if s == nil || response.content != r.Successes[0].Content || requestsLaterPage(exchange) {
		return response
	}
	l := p.newLookup(exchange)
	if !s.isList && l.getID() == "" && len(l.filters)+len(l.references) == 0 {
		return response
	}
	found := p.findResources(l)
	switch {
	case len(found) == 0 && !l.isExact:
		return response
	case s.isList:
		body := response.parseBody()
		return response.withBody(replaceContent(body, s.path, p.buildList(l, found, s.listItems(body))))
	case len(found) == 0 || found[0].value == nil:
		return r.newErrorResponse(http.StatusNotFound, "no applied write created a resource that matches the request, or it was deleted")
	}
	return response.withBody(replaceContent(response.parseBody(), s.path, p.renderResource(r, found[0])))
}

// buildList returns the stored resources, and then the examples, which represent resources that existed before.
func (p *Provider) buildList(l *lookup, found []*resource, examples []map[string]any) []any {
	items := []any{}
	for _, version := range found {
		if version.value != nil {
			items = append(items, p.renderResource(l.route, version))
		}
	}
	idField := l.route.getShape().idField
	for _, example := range examples {
		isReplaced := idField != nil && slices.ContainsFunc(found, func(version *resource) bool { return version.id == formatText(example[idField.WireName]) })
		if !l.isExact && !isReplaced {
			items = append(items, example)
		}
	}
	return items
}

// renderResource returns version as a value of the type that reader returns.
func (p *Provider) renderResource(reader *route, version *resource) map[string]any {
	parsed, _ := validate.ParseJSON(version.value)
	value, _ := parsed.(map[string]any)
	s := reader.getShape()
	if reader.hasSameType(version.source) && (validate.Rules{Response: true}).CheckValue(s.typ, value) == nil {
		return value
	}
	requestValues := map[string]any{}
	for name, text := range version.attributes {
		requestValues[name] = text
	}
	return copyProperties(s.typ, copyProperties(s.typ, p.getSampleItem(reader), requestValues), value)
}

// getSampleItem returns a new copy of the resource in the default response of reader.
func (p *Provider) getSampleItem(reader *route) map[string]any {
	s := reader.getShape()
	response := p.getDefaultResponse(&Exchange{Op: reader.Operation, route: reader}, reader.Successes[0])
	if items := s.listItems(response.parseBody()); len(items) > 0 {
		return items[0]
	}
	if item, ok := sample.GenerateValue(s.typ, sample.Options{Response: true, Full: true, First: true}).(map[string]any); ok {
		return item
	}
	return map[string]any{}
}
