package fake

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// shape locates the resources in the body of an operation's success response.
type shape struct {
	path    []string // the properties that enclose the resource or the list
	isList  bool
	typ     *model.Struct
	idField *model.Field   // nil if there is none
	state   *StateProperty // nil if there is none
}

// inferShape returns the shape of op's first success response, or nil if that is not a JSON object or a list of them.
func inferShape(op *model.Operation) *shape {
	content := op.Successes[0].Content
	if content == nil || content.Format != model.JSON {
		return nil
	}
	const maxEnvelopeDepth = 2
	s := findShape(content.Type, maxEnvelopeDepth)
	if s != nil {
		s.state = findStateProperty(s.typ)
	}
	return s
}

var (
	// IdentifierPattern matches the normalized name of a property that identifies something.
	IdentifierPattern = regexp.MustCompile(`(id|ref|reference|number|key)$`)
	metadataPattern   = regexp.MustCompile(`^(errors?|warnings?|links?|meta|metadata|paging|pagination|included)$`)
)

func findShape(t model.Type, maxDepth int) *shape {
	s := &shape{}
	if list, ok := schema.UnwrapNullable(t).(*model.List); ok {
		s.isList, t = true, list.Elem
	}
	if union, ok := schema.UnwrapNullable(t).(*model.Union); ok {
		t = union.Variants[0].Type
	}
	var ok bool
	if s.typ, ok = schema.UnwrapNullable(t).(*model.Struct); !ok {
		return nil
	}
	if s.idField = findScalarField(s.typ, func(name string) bool {
		return name == "id" || name == "uuid" || name == "sid" || name == diag.NormalizeName(s.typ.Name)+"id"
	}); s.idField != nil {
		return s
	}
	var enclosed []*shape
	for _, field := range s.typ.Fields {
		if s.isList || maxDepth == 0 || metadataPattern.MatchString(diag.NormalizeName(field.WireName)) {
			continue
		}
		if inner := findShape(field.Type, maxDepth-1); inner != nil && inner.idField != nil {
			inner.path = append([]string{field.WireName}, inner.path...)
			enclosed = append(enclosed, inner)
		}
	}
	s.idField = findScalarField(s.typ, IdentifierPattern.MatchString)
	// An object with its own identifier and state is a resource, whatever it contains.
	if len(enclosed) == 1 && (s.idField == nil || findStateProperty(s.typ) == nil) {
		return enclosed[0]
	}
	return s
}

func findScalarField(s *model.Struct, matchName func(normalizedName string) bool) *model.Field {
	for _, field := range s.Fields {
		if _, isScalar := schema.UnwrapNullable(field.Type).(*model.Scalar); isScalar && matchName(diag.NormalizeName(field.WireName)) {
			return field
		}
	}
	return nil
}

// listItems returns the resources in body. They alias body.
func (s *shape) listItems(body any) (items []map[string]any) {
	for _, name := range s.path {
		properties, _ := body.(map[string]any)
		body = properties[name]
	}
	values, isList := body.([]any)
	if !isList {
		values = []any{body}
	}
	for _, value := range values {
		if item, ok := value.(map[string]any); ok {
			items = append(items, item)
		}
	}
	return items
}

// replaceContent returns body with content in place of its resource or its list.
func replaceContent(body any, path []string, content any) any {
	if len(path) == 0 {
		return content
	}
	properties, ok := body.(map[string]any)
	if !ok {
		properties = map[string]any{}
	}
	properties[path[0]] = replaceContent(properties[path[0]], path[1:], content)
	return properties
}

// copyProperties returns a copy of target, a value of s, with each property of source
// that s has under the same normalized name and that is valid for it.
func copyProperties(s *model.Struct, target, source map[string]any) map[string]any {
	rules := validate.Rules{Response: true}
	result, sourceByName := map[string]any{}, map[string]any{}
	maps.Copy(result, target)
	for _, name := range slices.Sorted(maps.Keys(source)) {
		sourceByName[diag.NormalizeName(name)] = source[name]
	}
	for _, field := range s.Fields {
		value := sourceByName[diag.NormalizeName(field.WireName)]
		if value == nil || field.WriteOnly {
			continue
		}
		inner, isStruct := schema.UnwrapNullable(field.Type).(*model.Struct)
		if properties, isObject := value.(map[string]any); isStruct && isObject && inner.AdditionalProperties == nil {
			current, _ := result[field.WireName].(map[string]any)
			value = copyProperties(inner, current, properties)
		}
		if rules.CheckValue(field.Type, value) == nil {
			result[field.WireName] = value
		}
	}
	if len(s.Choices) > 0 && rules.CheckValue(s, result) != nil {
		return target
	}
	return result
}

// relations are the links from one route to the others that share its resources.
type relations struct {
	parent    *route   // of a write: the read of the item that its path names, or nil
	isCreate  bool     // the write creates a resource
	hasReader bool     // a read can return what the write creates
	creators  []*route // of a read: the writes whose resources it can return
}

func (d *Document) inferRelations(r *route) (found relations) {
	if r.Class == model.Read {
		for _, other := range d.routes {
			if other.Class != model.Read && r.canReturn(other) && other.getRelations().isCreate {
				found.creators = append(found.creators, other)
			}
		}
		return found
	}
	itemTemplate := r.template[:strings.LastIndex(r.template, "}")+1]
	for _, other := range d.routes {
		if itemTemplate != "" && other.Method == http.MethodGet && other.template == itemTemplate && other.getShape() != nil && !other.getShape().isList {
			found.parent = other
		}
		found.hasReader = found.hasReader || other.Class == model.Read && other.canReturn(r)
	}
	returnsParent := found.parent != nil && r.hasSameType(found.parent)
	found.isCreate = r.Method == http.MethodPost && r.template != itemTemplate && !returnsParent
	return found
}

func (r *route) hasSameType(other *route) bool {
	return r.getShape() != nil && other.getShape() != nil && r.getShape().typ == other.getShape().typ
}

// isInCollection reports whether the path of r is that of writer, or of one item below it.
func (r *route) isInCollection(writer *route) bool {
	return r.template == writer.template || strings.TrimSuffix(r.template, "/{}") == writer.template
}

// canReturn reports whether the read r can return a resource that source stored.
func (r *route) canReturn(source *route) bool {
	return r.getShape() != nil && (r.isInCollection(source) || r.hasSameType(source))
}

// ReturnsOwnState reports whether the state in the response to exchange is the result of
// that request: it creates a resource, or is an action such as POST /charges/{id}/capture.
func (exchange Exchange) ReturnsOwnState() bool {
	r := exchange.route
	return r.Class != model.Read && (r.getRelations().isCreate || r.Method == http.MethodPost && !strings.HasSuffix(r.template, "s") && !strings.HasSuffix(r.template, "}"))
}
