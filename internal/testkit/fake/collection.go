package fake

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// getNoun returns the normalized singular name of the collection of r: "refund" for /charges/{}/refunds/{}.
func (r *route) getNoun() string {
	return strings.TrimSuffix(diag.NormalizeName(path.Base(strings.TrimSuffix(r.template, "/{}"))), "s")
}

// refersTo reports whether t is an object with a property that holds a resource named noun, or its id.
func refersTo(t model.Type, noun string) bool {
	s, isStruct := schema.UnwrapNullable(t).(*model.Struct)
	return isStruct && slices.ContainsFunc(s.Fields, func(field *model.Field) bool {
		return slices.Contains([]string{noun, noun + "id", noun + "ids", "latest" + noun}, diag.NormalizeName(field.WireName))
	})
}

// findCreator returns the write that adds to the collection of the read r, or nil.
func (r *route) findCreator() *route {
	creators := r.getRelations().creators
	if i := slices.IndexFunc(creators, r.isInCollection); i >= 0 {
		return creators[i]
	}
	return nil
}

// ReadsCollectionOf reports whether exchange is a read of the collection that write adds to.
func (exchange Exchange) ReadsCollectionOf(write Exchange) bool {
	return exchange.Op.Class == model.Read && write.route.getRelations().isCreate &&
		(exchange.route.isInCollection(write.route) || exchange.route.getNoun() == write.route.getNoun())
}

// FindOwnList returns the operation that lists what write creates, if read is instead of
// a collection that has its own create operation and no link to write. Otherwise it returns "".
func (d *Document) FindOwnList(read, write Exchange) string {
	reader, writer := read.route, write.route
	if reader.getShape() == nil || writer.getShape() == nil || !writer.getRelations().isCreate || read.ReadsCollectionOf(write) || reader.findCreator() == nil {
		return ""
	}
	createdType, readNoun := writer.getShape().typ, reader.getNoun()
	createsBoth := strings.HasSuffix(diag.NormalizeName(createdType.Name), readNoun) ||
		refersTo(createdType, readNoun) && (writer.Body == nil || !refersTo(writer.Body.Type, readNoun)) && !strings.HasPrefix(writer.template, reader.findCreator().template+"/")
	if createsBoth || refersTo(reader.getShape().typ, writer.getNoun()) {
		return ""
	}
	for _, r := range d.routes {
		if r.Class == model.Read && r.isInCollection(writer) && r.getShape() != nil && r.getShape().isList {
			return r.name
		}
	}
	return ""
}

// StoreSimilarResource adds a successful resource with the values of write to the collection of read, for which
// [Document.FindOwnList] returned an operation. It reports whether it could build one that shows no effect of write.
func (p *Provider) StoreSimilarResource(read, write Exchange) bool {
	s, creator, request := read.route.getShape(), read.route.findCreator(), write.collectValues()
	value := copyProperties(s.typ, p.getSampleItem(read.route), request)
	if s.state != nil {
		i := slices.IndexFunc(s.state.Values, func(state string) bool { return ClassifyState(state) == SuccessState })
		if i < 0 {
			return false
		}
		value[s.state.Name] = s.state.parseValue(s.state.Values[i])
	}
	for name, property := range value {
		if !strings.Contains(diag.NormalizeName(name), write.route.getNoun()) {
			continue
		}
		switch property.(type) { // such as amount_refunded, refunded or refunds
		case json.Number:
			value[name] = json.Number("0")
		case bool:
			value[name] = false
		case []any:
			value[name] = []any{}
		default:
			return false
		}
	}
	p.appendVersion(&Exchange{}, &resource{
		source: creator, pathValues: read.PathValues[:strings.Count(creator.template, "{}")],
		value: encodeJSON(value), attributes: attributes{}.addProperties(request).addProperties(value),
	})
	return true
}

// FindConflictingFilter returns a parameter by which exchange, a read that found an empty list, filters
// an identifier for which write has another value. name is empty if there is none.
func (exchange Exchange) FindConflictingFilter(write Exchange) (name, filter, sent string) {
	s := exchange.route.getShape()
	if s == nil || !s.isList || !exchange.SentValidSuccess || exchange.response == nil || len(s.listItems(exchange.response.parseBody())) > 0 {
		return "", "", ""
	}
	filters, values := attributes{}.addProperties(exchange.collectValues()), attributes{}.addProperties(write.collectValues())
	for _, name := range slices.Sorted(maps.Keys(filters)) {
		if IdentifierPattern.MatchString(name) && values[name] != "" && !slices.Contains(strings.Split(filters[name], ","), values[name]) {
			return name, filters[name], values[name]
		}
	}
	return "", "", ""
}
