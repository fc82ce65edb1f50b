package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dlclark/regexp2"
	"github.com/getkin/kin-openapi/openapi3"
)

var (
	asRequest    = openapi3.VisitAsRequest()
	asResponse   = openapi3.VisitAsResponse()
	patternCache sync.Map // pattern string to openapi3.RegexMatcher
)

type ecmaPattern struct{ *regexp2.Regexp }

func (p ecmaPattern) MatchString(s string) bool {
	matched, _ := p.Regexp.MatchString(s) // it fails only on a timeout, and no timeout is set
	return matched
}

// compilePattern also supports lookaheads and large repeat counts, which package regexp rejects.
func compilePattern(pattern string) (matcher openapi3.RegexMatcher, err error) {
	if cached, ok := patternCache.Load(pattern); ok {
		return cached.(openapi3.RegexMatcher), nil
	}
	if matcher, err = regexp.Compile(pattern); err != nil {
		ecma, err := regexp2.Compile(pattern, regexp2.ECMAScript)
		if err != nil {
			return nil, err
		}
		matcher = ecmaPattern{ecma}
	}
	patternCache.Store(pattern, matcher)
	return matcher, nil
}

// anySchema is the schema of the properties that additionalProperties: true allows.
var anySchema = &openapi3.Schema{Nullable: true}

// instance is a value with the schema that it should satisfy.
type instance struct {
	schema    *openapi3.SchemaRef // nil if there is none
	value     any
	direction openapi3.SchemaValidationOption
}

func (in instance) validateValue(schema *openapi3.SchemaRef, value any) error {
	if schema == nil {
		return nil
	}
	return schema.Value.VisitJSON(value, in.direction, openapi3.SetSchemaRegexCompiler(compilePattern))
}

func (in instance) validateInstance() error { return in.validateValue(in.schema, in.value) }

// resolvePath returns the value at path, and the schemas that describe it. For a union it
// returns the variants that accept the value, or all variants if none does.
func (in instance) resolvePath(path []string) (value any, schemas []*openapi3.Schema) {
	value, schemas = in.value, in.expandSchema(nil, in.schema, in.value)
	for _, step := range path {
		_, isList := value.([]any)
		value = getChild(value, step)
		var inner []*openapi3.Schema
		for _, s := range schemas {
			for pattern, property := range s.PatternProperties {
				if matcher, err := compilePattern(pattern); err == nil && matcher.MatchString(step) {
					inner = in.expandSchema(inner, property, value)
				}
			}
			switch {
			case isList:
				inner = in.expandSchema(inner, s.Items, value)
			case s.Properties[step] != nil:
				inner = in.expandSchema(inner, s.Properties[step], value)
			case s.AdditionalProperties.Has != nil && *s.AdditionalProperties.Has:
				inner = append(inner, anySchema)
			default:
				inner = in.expandSchema(inner, s.AdditionalProperties.Schema, value)
			}
		}
		schemas = inner
	}
	return value, schemas
}

func (in instance) expandSchema(schemas []*openapi3.Schema, ref *openapi3.SchemaRef, value any) []*openapi3.Schema {
	if ref == nil || slices.Contains(schemas, ref.Value) {
		return schemas
	}
	schemas = append(schemas, ref.Value)
	parts, mapped := slices.Clone(ref.Value.AllOf), ""
	if d := ref.Value.Discriminator; d != nil {
		mapped = d.Mapping[formatValue(getChild(value, d.PropertyName))].Ref
	}
	if _, isList := value.([]any); !isList && !ref.Value.Type.Includes("array") {
		parts = append(parts, ref.Value.Items) // "items" on a non-array schema describes the value itself
	}
	for _, variants := range []openapi3.SchemaRefs{ref.Value.OneOf, ref.Value.AnyOf} {
		accepting := slices.DeleteFunc(slices.Clone(variants), func(result *openapi3.SchemaRef) bool {
			return mapped != "" && result.Ref != mapped || in.validateValue(result, value) != nil
		})
		if len(accepting) == 0 {
			accepting = variants
		}
		parts = append(parts, accepting...)
	}
	for _, part := range parts {
		schemas = in.expandSchema(schemas, part, value)
	}
	return schemas
}

// classifySample validates a sample that was generated from Outguard's model of the schema,
// and determines the cause if the validator rejects it.
func (in instance) classifySample() checkResult { return in.diagnoseViolation(in.schema, nil, 0) }

// constraintKeywords are the keywords that a generated client does not enforce.
var constraintKeywords = []string{
	"pattern", "minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties", "not",
}

func (in instance) diagnoseViolation(schema *openapi3.SchemaRef, path []string, depth int) checkResult {
	value := in.value
	for _, step := range path {
		value = getChild(value, step)
	}
	err := in.validateValue(schema, value)
	if err == nil {
		return checkResult{}
	}
	e, ok := errors.AsType[*openapi3.SchemaError](err)
	if !ok || depth > 32 {
		return newUncheckedResult("the validator cannot apply the schema", err.Error())
	}
	path = slices.Concat(path, e.JSONPointer())
	s, detail := e.Schema, fmt.Sprintf("/%s: %s: %.100s", strings.Join(path, "/"), e.Reason, encodeJSON(e.Value))
	_, siblings := in.resolvePath(path)
	switch field := e.SchemaField; {
	case s == danglingSchema:
		return newVendorError("a reference cannot be resolved", detail)
	case (field == "oneOf" || field == "anyOf") && matchAll(slices.Concat(s.OneOf, s.AnyOf), hasOnlyRequired):
		return newUncheckedResult("no sample satisfies a union of required property lists", detail)
	case errors.Is(e.Origin, openapi3.ErrOneOfConflict) && strings.Contains(e.Reason, "more than one"):
		return newVendorError("several variants of a oneOf accept the same values", detail)
	case field == "allOf":
		var result checkResult
		for _, part := range s.AllOf {
			result = result.mergeResult(in.diagnoseViolation(part, path, depth+1))
		}
		return result
	case field == "oneOf" || field == "anyOf":
		return in.diagnoseUnion(slices.Concat(s.OneOf, s.AnyOf), path, depth, detail)
	case strings.HasPrefix(e.Reason, "cannot compile"):
		return newVendorError("a pattern is not a regular expression", detail)
	case slices.Contains(constraintKeywords, field):
		return newUncheckedResult("no sample satisfies the schema's "+field, detail)
	case field == "required" && matchAll(siblings, func(s *openapi3.Schema) bool { return s == anySchema }):
		return newVendorError("a required property is not declared", detail)
	case field == "required" && slices.ContainsFunc(siblings, func(s *openapi3.Schema) bool { return s.ReadOnly }):
		return newUncheckedResult("the validator requires a read-only property", detail)
	case field == "properties" && len(siblings) > 1:
		return newVendorError("one part of a schema forbids a property that another declares", detail)
	case field == "format" && s.Example != nil && in.validateValue(s.NewRef(), s.Example) != nil:
		return newVendorError("a schema's own example contradicts its format", detail)
	case field == "enum" && slices.ContainsFunc(s.Enum, func(listed any) bool { return formatValue(listed) == formatValue(e.Value) }):
		return newVendorError("an enum value does not match its schema's type", detail)
	case field == "enum" && !s.Type.Permits("string") && !s.Type.Permits("integer") && in.findContradiction(s, nil) == "":
		return newUncheckedResult("no sample satisfies an enum of values that are not strings or integers", detail)
	case field == "discriminator":
		return in.diagnoseDiscriminator(s, path, detail)
	}
	if reason := in.findContradiction(s, siblings); reason != "" && e.SchemaField != "required" {
		return newVendorError(reason, detail)
	}
	return newDefect("the sample violates the schema's "+e.SchemaField, detail)
}

// hasOnlyRequired reports whether variant lists required properties and declares none.
func hasOnlyRequired(variant *openapi3.SchemaRef) bool {
	return len(variant.Value.Required) > 0 && len(variant.Value.Properties) == 0
}

// diagnoseUnion returns the least severe result among the variants.
func (in instance) diagnoseUnion(variants openapi3.SchemaRefs, path []string, depth int, detail string) checkResult {
	leastSevere := newDefect("the sample matches no variant", detail)
	for _, variant := range variants {
		switch result := in.diagnoseViolation(variant, path, depth+1); {
		case result.category == passed:
			return newVendorError("a discriminator's mapping contradicts its variants", detail)
		case result.category < leastSevere.category:
			leastSevere = result
		case leastSevere.category == defect:
			leastSevere.detail += "; " + result.detail
		}
	}
	return leastSevere
}

func (in instance) diagnoseDiscriminator(union *openapi3.Schema, path []string, detail string) checkResult {
	value, _ := in.resolvePath(path)
	tag := getChild(value, union.Discriminator.PropertyName)
	_, declared := in.resolvePath(append(slices.Clone(path), union.Discriminator.PropertyName))
	switch _, isText := tag.(string); {
	case tag != nil && !isText:
		return newUncheckedResult("the validator accepts only a string as a discriminator", detail)
	case tag != nil:
		return newUncheckedResult("the validator accepts only the discriminator values in the mapping", detail)
	case len(declared) == 0:
		return newVendorError("a variant does not declare its discriminator", detail)
	default:
		return newDefect("the sample lacks its discriminator", detail)
	}
}

var jsonTypes = []string{"string", "number", "integer", "boolean", "array", "object", "null"}

// findContradiction describes how s contradicts itself or a sibling schema of the same value, or returns "".
func (in instance) findContradiction(s *openapi3.Schema, siblings []*openapi3.Schema) string {
	for _, other := range append(siblings, s) {
		isRejected := func(value any) bool { return in.validateValue(s.NewRef(), value) != nil }
		switch typed := s.Type != nil; {
		case slices.ContainsFunc(s.Type.Slice(), func(t string) bool { return !slices.Contains(jsonTypes, t) }):
			return "a type is not a JSON type"
		case len(other.Enum) > 0 && !slices.ContainsFunc(other.Enum, func(result any) bool { return result != nil && !isRejected(result) }):
			return "a schema accepts none of its enum values"
		case typed && len(other.Properties) > 0 && !s.Type.Permits("object"), typed && other.Items != nil && !s.Type.Permits("array"),
			typed && other.Type != nil && !slices.ContainsFunc(other.Type.Slice(), s.Type.Permits):
			return "a schema contradicts its own type"
		}
	}
	return ""
}
