package fake

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// resource is one version of what a write created or changed.
type resource struct {
	source     *route // the write that created it or, if none did, the read that returns it
	id         string
	pathValues []string // of the collection
	value      []byte   // a JSON object; nil if the resource is deleted
	attributes attributes
	// hiddenReadCount is the number of further reads, before hiddenUntil, that do not see this version.
	hiddenReadCount int
	hiddenUntil     time.Time
}

// attributes maps the normalized names of scalar properties to their text.
type attributes map[string]string

// addProperties adds the scalars in value, outermost first. It replaces no attribute.
func (a attributes) addProperties(value map[string]any) attributes {
	const maxLength = 512
	var nested []map[string]any
	for _, name := range slices.Sorted(maps.Keys(value)) {
		switch v := value[name].(type) {
		case map[string]any:
			nested = append(nested, v)
		case string, json.Number, bool:
			if name, text := diag.NormalizeName(name), formatText(v); a[name] == "" && len(text) <= maxLength {
				a[name] = text
			}
		}
	}
	for _, inner := range nested {
		a.addProperties(inner)
	}
	return a
}

func (a attributes) hasIdentifier(text string) bool {
	for name, value := range a {
		if value == text && text != "" && IdentifierPattern.MatchString(name) {
			return true
		}
	}
	return false
}

type resourceStore struct {
	versions     boundedLog[*resource]
	createCounts map[*model.Struct]int
	// lastAttempts holds the values of the latest request to each create operation, applied or not.
	lastAttempts map[*route]attributes
}

func newResourceStore(sizeBudget int64) resourceStore {
	return resourceStore{boundedLog[*resource]{freeBytes: sizeBudget}, map[*model.Struct]int{}, map[*route]attributes{}}
}

// collectValues returns the body's properties, the query parameters and the idempotency key of exchange.
func (exchange *Exchange) collectValues() map[string]any {
	body, _ := validate.ParseJSON(exchange.redactedBody)
	values, ok := body.(map[string]any)
	if !ok {
		values = map[string]any{}
	}
	for _, param := range exchange.Op.Params {
		if param.In == model.InQuery && exchange.Query.Has(param.WireName) {
			values[param.WireName] = strings.Join(exchange.Query[param.WireName], ",")
		}
	}
	if exchange.Key != "" {
		values[exchange.Op.Key.WireName], values["idempotency_key"] = exchange.Key, exchange.Key
	}
	return values
}

// recordAttempt remembers the values of a create request, so that a lookup by one of them finds nothing until it is applied.
func (p *Provider) recordAttempt(exchange *Exchange) {
	if links := exchange.route.getRelations(); links.isCreate && links.hasReader {
		values := attributes{}.addProperties(exchange.collectValues())
		p.mu.Lock()
		defer p.mu.Unlock()
		p.resources.lastAttempts[exchange.route] = values
	}
}

// storeResources records the effect of a write with a success response, and returns the
// response to send. If isDefault is set, that contains the request's values.
func (p *Provider) storeResources(exchange *Exchange, response *encodedResponse, isDefault bool) *encodedResponse {
	links := exchange.route.getRelations()
	if links.parent != nil {
		if updated := p.updateParent(exchange, links.parent); updated != nil && isDefault && exchange.route.hasSameType(links.parent) {
			response = response.withBody(replaceContent(response.parseBody(), exchange.route.getShape().path, updated))
		}
	}
	if links.isCreate && (isDefault || links.hasReader) {
		return p.createResource(exchange, response, isDefault)
	}
	return response
}

func (p *Provider) createResource(exchange *Exchange, response *encodedResponse, isDefault bool) *encodedResponse {
	request, s := exchange.collectValues(), exchange.route.getShape()
	created := &resource{source: exchange.route, pathValues: exchange.PathValues}
	value := request
	if body := response.parseBody(); s != nil && !s.isList && len(s.listItems(body)) == 1 {
		value = s.listItems(body)[0]
		if isDefault {
			p.assignID(s, value)
		}
		value = copyProperties(s.typ, copyProperties(s.typ, value, exchange.collectParentIDs()), request)
		if isDefault {
			response = response.withBody(replaceContent(body, s.path, value))
		}
		if s.idField != nil && value[s.idField.WireName] != nil {
			created.id = formatText(value[s.idField.WireName])
		}
		if s.state != nil {
			s.state.completePendingState(value)
		}
	}
	if exchange.route.getRelations().hasReader {
		created.value, created.attributes = encodeJSON(value), attributes{}.addProperties(request).addProperties(value)
		p.appendVersion(exchange, created)
	}
	return response
}

// collectParentIDs returns the path parameters of exchange, under the names that a resource
// may have for them: for /charges/{id}/refunds, "charge" and "chargeid".
func (exchange *Exchange) collectParentIDs() map[string]any {
	ids := map[string]any{}
	segments := strings.Split(exchange.route.template, "{}")
	for i, value := range exchange.PathValues {
		name := strings.TrimSuffix(path.Base(segments[i]), "s")
		ids[name], ids[name+"id"] = value, value
	}
	return ids
}

// assignID makes the id of value unique. The first resource of each type keeps the id of the document's example.
func (p *Provider) assignID(s *shape, value map[string]any) {
	p.mu.Lock()
	p.resources.createCounts[s.typ]++
	count := p.resources.createCounts[s.typ]
	p.mu.Unlock()
	if s.idField == nil || count == 1 {
		return
	}
	var candidates []any
	switch id := value[s.idField.WireName].(type) {
	case json.Number:
		first, _ := id.Int64()
		candidates = []any{json.Number(fmt.Sprint(first + int64(count) - 1))}
	case string:
		suffix := fmt.Sprintf("%06d", count)
		candidates = []any{id + suffix, id[:max(len(id)-len(suffix), 0)] + suffix}
	}
	for _, id := range candidates {
		if (validate.Rules{}).CheckValue(s.idField.Type, id) == nil {
			value[s.idField.WireName] = id
			return
		}
	}
}

// updateParent applies a write to the item that its path names. It returns the new value
// if an earlier write stored the item, and nil otherwise.
func (p *Provider) updateParent(exchange *Exchange, parent *route) (updated map[string]any) {
	s, pathValues := parent.getShape(), exchange.PathValues
	version := &resource{source: parent, id: pathValues[len(pathValues)-1], pathValues: pathValues[:len(pathValues)-1]}
	var value map[string]any
	found := p.findResources(&lookup{route: parent, pathValues: pathValues, includesHidden: true})
	isStored := len(found) > 0 && found[0].value != nil
	if isStored {
		version.source, version.id, version.pathValues = found[0].source, found[0].id, found[0].pathValues
		value = p.renderResource(parent, found[0])
	} else {
		value = p.getSampleItem(parent)
		if s.idField != nil {
			value = copyProperties(s.typ, value, map[string]any{s.idField.WireName: (&formNode{texts: []string{version.id}}).decodeValue(s.idField.Type, model.Encoding{})})
		}
	}
	isItem := exchange.route.template == parent.template
	if isItem {
		value = copyProperties(s.typ, value, exchange.collectValues())
	} else if s.state != nil && exchange.Method != http.MethodDelete {
		if state := s.state.findActionState(path.Base(exchange.route.template)); state != "" {
			value[s.state.Name] = s.state.parseValue(state)
		}
	}
	if !isItem || exchange.Method != http.MethodDelete {
		version.value = encodeJSON(value)
	}
	if version.attributes = (attributes{}).addProperties(value); isStored {
		for name, text := range found[0].attributes {
			version.attributes.addProperties(map[string]any{name: text})
		}
		updated = value
	}
	p.appendVersion(exchange, version)
	return updated
}

// A write with the fault StillRunning becomes visible after this many reads, or after this duration.
const (
	stillRunningReadCount = 3
	stillRunningDuration  = time.Second
)

func (p *Provider) appendVersion(exchange *Exchange, version *resource) {
	if exchange.Fault == StillRunning {
		version.hiddenReadCount, version.hiddenUntil = stillRunningReadCount, exchange.Time.Add(stillRunningDuration)
	}
	size := 320 + len(version.value)
	for name, text := range version.attributes {
		size += 64 + len(name) + len(text)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.resources.versions.appendEntry(version, size, nil)
}

func unescapeValues(escaped []string) []string {
	values := make([]string, len(escaped))
	for i, text := range escaped {
		values[i], _ = url.PathUnescape(text) // cannot fail: canonicalizePath escaped it
	}
	return values
}
