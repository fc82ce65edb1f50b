package main

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
)

// linker converts a source to the validator's types. The validator's own loader
// rejects a whole document for one error; linker drops only the invalid keyword,
// and never fetches a reference.
type linker struct {
	*source
	spec    *openapi3.T
	schemas map[uintptr]*openapi3.Schema
}

func newLinker(s *source) *linker {
	l := &linker{source: s, schemas: map[uintptr]*openapi3.Schema{}}
	l.spec = &openapi3.T{OpenAPI: cmp.Or(formatValue(s.root["openapi"]), "3.0.0"), Components: &openapi3.Components{SecuritySchemes: openapi3.SecuritySchemes{}}}
	for _, section := range []any{s.root["securityDefinitions"], s.resolveObject(s.root["components"])["securitySchemes"]} {
		for name, node := range s.resolveObject(section) {
			n := s.resolveObject(node)
			l.spec.Components.SecuritySchemes[name] = &openapi3.SecuritySchemeRef{Value: &openapi3.SecurityScheme{
				Type: formatValue(n["type"]), Scheme: formatValue(n["scheme"]), In: formatValue(n["in"]), Name: formatValue(n["name"]),
			}}
		}
	}
	return l
}

// danglingSchema is the target of an unresolved reference. It rejects every value,
// so that no value passes without validation.
var danglingSchema = &openapi3.Schema{Always: new(false)}

var plainKeywords = []string{
	"type", "format", "enum", "const", "nullable", "readOnly", "writeOnly", "required", "uniqueItems", "pattern", "multipleOf",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems",
	"minProperties", "maxProperties", "minContains", "maxContains", "dependentRequired", "contentMediaType", "discriminator",
}

func (l *linker) linkSchema(node any) *openapi3.SchemaRef {
	n, ok := node.(object)
	if always, isBool := node.(bool); isBool {
		return &openapi3.SchemaRef{Value: &openapi3.Schema{Always: &always}}
	} else if !ok {
		return nil
	}
	id := reflect.ValueOf(n).Pointer()
	ref, isRef := n["$ref"].(string)
	switch {
	case isRef && l.followReferences(n) == nil:
		return &openapi3.SchemaRef{Value: danglingSchema}
	case isRef && !slices.ContainsFunc(sortKeys(n), l.appliesBesideRef):
		return l.linkReference(ref)
	case l.schemas[id] != nil:
		return &openapi3.SchemaRef{Value: l.schemas[id]}
	}
	s := new(openapi3.Schema)
	l.schemas[id] = s
	l.readKeywords(s, n)
	l.linkChildren(s, n)
	if isRef {
		s.AllOf = append(s.AllOf, l.linkReference(ref))
	}
	return &openapi3.SchemaRef{Value: s}
}

// appliesBesideRef reports whether keyword takes effect as a sibling of $ref. Before
// OpenAPI 3.1 no sibling should, but the vendor's intent is unambiguous for these four.
func (l *linker) appliesBesideRef(keyword string) bool {
	if l.spec.IsOpenAPI31OrLater() {
		return keyword == "properties" || slices.Contains(plainKeywords, keyword)
	}
	return slices.Contains([]string{"nullable", "x-nullable", "readOnly", "writeOnly"}, keyword)
}

func (l *linker) linkReference(ref string) *openapi3.SchemaRef {
	return &openapi3.SchemaRef{Ref: ref, Value: cmp.Or(l.linkSchema(l.lookUpReference(ref)), &openapi3.SchemaRef{Value: danglingSchema}).Value}
}

func (l *linker) readKeywords(s *openapi3.Schema, n object) {
	plain := object{}
	for _, keyword := range plainKeywords {
		if value, ok := n[keyword]; ok && new(openapi3.Schema).UnmarshalJSON(encodeJSON(object{keyword: value})) == nil {
			plain[keyword] = value
		}
	}
	if value, ok := n["const"]; ok {
		plain["enum"] = []any{value}
	}
	if n["x-nullable"] == true {
		plain["nullable"] = true
	}
	if n["type"] == "file" {
		plain["type"], plain["format"] = "string", "binary"
	}
	_ = s.UnmarshalJSON(encodeJSON(plain)) // each keyword was unmarshalled successfully above
	s.Example = n["example"]
	if len(plain) == 0 && matchAll([]string{"$ref", "allOf", "oneOf", "anyOf", "properties"}, func(keyword string) bool { return n[keyword] == nil }) {
		s.Nullable = true // a schema with no constraints also accepts null
	}
}

func (l *linker) linkChildren(s *openapi3.Schema, n object) {
	for keyword, field := range map[string]**openapi3.SchemaRef{
		"items": &s.Items, "not": &s.Not, "if": &s.If, "then": &s.Then, "else": &s.Else, "contains": &s.Contains, "propertyNames": &s.PropertyNames,
	} {
		*field = l.linkSchema(n[keyword])
	}
	if tuple := l.resolveList(n["items"]); tuple != nil {
		union := object{"anyOf": tuple}
		n["items"], s.Items = union, l.linkSchema(union)
	}
	for keyword, field := range map[string]*openapi3.SchemaRefs{"allOf": &s.AllOf, "oneOf": &s.OneOf, "anyOf": &s.AnyOf, "prefixItems": &s.PrefixItems} {
		for _, item := range l.resolveList(n[keyword]) {
			if linked := l.linkSchema(item); linked != nil {
				*field = append(*field, linked)
			}
		}
	}
	for keyword, field := range map[string]*openapi3.Schemas{"properties": &s.Properties, "patternProperties": &s.PatternProperties, "dependentSchemas": &s.DependentSchemas} {
		*field = openapi3.Schemas{}
		for name, property := range l.resolveObject(n[keyword]) {
			if linked := l.linkSchema(property); linked != nil {
				(*field)[name] = linked
			}
		}
	}
	for keyword, field := range map[string]*openapi3.BoolSchema{
		"additionalProperties": &s.AdditionalProperties, "unevaluatedProperties": &s.UnevaluatedProperties, "unevaluatedItems": &s.UnevaluatedItems,
	} {
		if allowed, ok := n[keyword].(bool); ok {
			field.Has = &allowed
		} else {
			field.Schema = l.linkSchema(n[keyword])
		}
	}
}

// buildRoute returns the validator's model of the parameters, body and security of op.
func (l *linker) buildRoute(op sourceOperation) *routers.Route {
	linked := &openapi3.Operation{Security: new(openapi3.SecurityRequirements)}
	for _, alternative := range l.resolveList(l.getInheritedValue(op, "security")) {
		requirement := openapi3.SecurityRequirement{}
		for name := range l.resolveObject(alternative) {
			requirement[name] = nil
		}
		linked.Security.With(requirement)
	}
	var form []object
	for _, node := range slices.Concat(l.resolveList(op.node["parameters"]), l.resolveList(op.item["parameters"])) {
		switch n := l.resolveObject(node); n["in"] {
		case "body":
			linked.RequestBody = l.buildSwaggerBody(l.listMediaTypes(op, "consumes"), &openapi3.MediaType{Schema: l.linkSchema(n["schema"])}, n["required"] == true)
		case "formData":
			form = append(form, n)
		case "path", "query", "header", "cookie":
			if p := l.buildParameter(n); linked.Parameters.GetByInAndName(p.In, p.Name) == nil {
				linked.AddParameter(p)
			}
		}
	}
	if n := l.resolveObject(op.node["requestBody"]); n != nil {
		linked.RequestBody = &openapi3.RequestBodyRef{Value: &openapi3.RequestBody{Required: n["required"] == true, Content: l.buildContent(n["content"])}}
	} else if form != nil && linked.RequestBody == nil {
		linked.RequestBody = l.buildSwaggerForm(form)
	}
	return &routers.Route{Spec: l.spec, Path: op.path, Method: op.method, PathItem: &openapi3.PathItem{}, Operation: linked}
}

func (l *linker) getInheritedValue(op sourceOperation, keyword string) any {
	if own, ok := op.node[keyword]; ok {
		return own
	}
	return l.root[keyword]
}

func (l *linker) buildParameter(n object) *openapi3.Parameter {
	p := &openapi3.Parameter{
		Name: formatValue(n["name"]), In: formatValue(n["in"]), Required: n["required"] == true, AllowEmptyValue: n["allowEmptyValue"] == true,
		Schema: l.linkSchema(n["schema"]), Content: l.buildContent(n["content"]),
	}
	if l.isSwagger() {
		p.Schema = cmp.Or(p.Schema, l.linkSchema(n))
	}
	if e := l.buildEncoding(n); p.In == "query" || !l.isSwagger() {
		p.Style, p.Explode = e.Style, e.Explode
	}
	return p
}

func (l *linker) buildEncoding(n object) *openapi3.Encoding {
	e := &openapi3.Encoding{ContentType: formatValue(n["contentType"]), Style: formatValue(n["style"])}
	if explode, ok := n["explode"].(bool); ok {
		e.Explode = &explode
	}
	if l.isSwagger() && n["type"] == "array" {
		styles := map[any]string{"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
		e.Style, e.Explode = cmp.Or(styles[n["collectionFormat"]], "form"), new(n["collectionFormat"] == "multi")
	}
	return e
}

func (l *linker) buildContent(node any) (content openapi3.Content) {
	for media, entry := range l.resolveObject(node) {
		n := l.resolveObject(entry)
		linked := &openapi3.MediaType{Schema: l.linkSchema(n["schema"])}
		for name, encoding := range l.resolveObject(n["encoding"]) {
			linked.WithEncoding(name, l.buildEncoding(l.resolveObject(encoding)))
		}
		if content == nil {
			content = openapi3.Content{}
		}
		content[strings.TrimSpace(media)] = linked
	}
	return content
}

// listMediaTypes returns the "consumes" or "produces" list of a Swagger 2.0 operation.
func (l *linker) listMediaTypes(op sourceOperation, keyword string) (media []string) {
	for _, item := range l.resolveList(l.getInheritedValue(op, keyword)) {
		media = append(media, formatValue(item))
	}
	if media == nil {
		return []string{"application/json"}
	}
	return media
}

func (l *linker) buildSwaggerBody(media []string, body *openapi3.MediaType, required bool) *openapi3.RequestBodyRef {
	content := openapi3.Content{}
	for _, name := range media {
		content[name] = body
	}
	return &openapi3.RequestBodyRef{Value: &openapi3.RequestBody{Required: required, Content: content}}
}

func (l *linker) buildSwaggerForm(params []object) *openapi3.RequestBodyRef {
	form := openapi3.NewObjectSchema()
	body := openapi3.NewMediaType().WithSchema(form)
	for _, n := range params {
		name := formatValue(n["name"])
		form.Properties[name] = l.linkSchema(n)
		body.WithEncoding(name, l.buildEncoding(n))
		if n["required"] == true {
			form.Required = append(form.Required, name)
		}
	}
	return l.buildSwaggerBody([]string{mediaForm, mediaMultipart}, body, form.Required != nil)
}

// example is a body that the document gives as an example.
type example struct {
	media  string
	value  any
	schema *openapi3.SchemaRef
}

// collectExamples returns the examples of holder, a request body or a response, and of its schema.
func (l *linker) collectExamples(op sourceOperation, holder object) (examples []example) {
	content := maps.Clone(l.resolveObject(holder["content"]))
	if l.isSwagger() {
		// The schema's own example is used once, as JSON if the operation produces JSON.
		produced := l.listMediaTypes(op, "produces")
		first := max(slices.IndexFunc(produced, func(media string) bool { return strings.Contains(media, "json") }), 0)
		content = object{produced[first]: object{"schema": holder["schema"]}}
		for media, value := range l.resolveObject(holder["examples"]) {
			content[media] = object{"schema": holder["schema"], "example": value}
		}
	}
	for _, media := range sortKeys(content) {
		n := l.resolveObject(content[media])
		values := append([]any{n["example"], l.resolveObject(n["schema"])["example"]}, l.resolveList(l.resolveObject(n["schema"])["examples"])...)
		named := l.resolveObject(n["examples"])
		for _, name := range sortKeys(named) {
			values = append(values, l.resolveObject(named[name])["value"], l.resolveObject(named[name])["dataValue"])
		}
		for _, value := range values {
			if formatValue(value) != "" {
				examples = append(examples, example{media, value, l.linkSchema(n["schema"])})
			}
		}
	}
	return examples
}
