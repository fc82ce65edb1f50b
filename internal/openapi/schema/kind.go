package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/document"
)

// JSON Schema's types, and Swagger 2.0's file.
const (
	typeObject  = "object"
	typeArray   = "array"
	typeString  = "string"
	typeInteger = "integer"
	typeNumber  = "number"
	typeBoolean = "boolean"
	typeFile    = "file"
)

// typeNames maps each type name, and each non-standard alias that vendors use, to a type.
var typeNames = map[string]string{
	typeObject: typeObject, "dict": typeObject, "map": typeObject, "hash": typeObject,
	typeArray: typeArray, "list": typeArray,
	typeString: typeString, "str": typeString, "text": typeString, "date": typeString, "datetime": typeString, "date-time": typeString, "uuid": typeString,
	typeInteger: typeInteger, "int": typeInteger, "long": typeInteger, "int32": typeInteger, "int64": typeInteger,
	typeNumber: typeNumber, "float": typeNumber, "double": typeNumber, "decimal": typeNumber,
	typeBoolean: typeBoolean, "bool": typeBoolean,
	typeFile: typeFile,
}

func (b *Builder) mergeType(s *flatSchema, n node) {
	names := n.ListTexts()
	if n.GetKind() == document.Null {
		names = []string{"null"}
	}
	var types []string
	for _, name := range names {
		t, isKnown := typeNames[strings.ToLower(name)]
		switch {
		case name == "null" || name == "":
			s.nullable = true
			if len(names) == 1 && s.types == nil {
				s.types = []string{}
			}
		case !isKnown:
			s.AddWarning(n, fmt.Sprintf("%q is not a type", name), "it is ignored, so the value may be free-form")
		case !slices.Contains(types, t):
			if types = append(types, t); t != name {
				s.AddWarning(n, fmt.Sprintf("%q is not a type", name), "it is read as "+t)
			}
		}
	}
	if types == nil {
		return
	}
	commonTypes := slices.DeleteFunc(slices.Clone(types), func(t string) bool {
		return !slices.ContainsFunc(s.types, func(earlier string) bool { return getJSONType(t) == getJSONType(earlier) })
	})
	if len(commonTypes) == 0 && len(s.types) > 0 {
		s.AddWarning(n, fmt.Sprintf("the value must be both %s and %s", s.types[0], types[0]), "it is read as "+types[0])
		s.values, s.choices = nil, nil
	}
	if s.types = commonTypes; len(commonTypes) == 0 {
		s.types = types
	}
}

// getJSONType returns the JSON type that represents the schema type t.
func getJSONType(t string) string {
	if t == typeInteger {
		return typeNumber
	}
	return t
}

// allowsOnlyNull reports whether null is the only value that s allows.
func (s *flatSchema) allowsOnlyNull() bool {
	return s.types != nil && s.inferType() == "" && len(s.choices) == 0
}

// inferType returns the type that s declares or that its keywords imply, or "".
func (s *flatSchema) inferType() string {
	switch {
	case len(s.types) == 1 && s.types[0] == typeObject && s.properties == nil && !s.open && s.items != nil:
		return typeArray
	case len(s.types) > 0:
		return s.types[0]
	case s.properties != nil || s.open || s.patternSchemas != nil:
		return typeObject
	case s.items != nil || s.tuple != nil:
		return typeArray
	case s.values != nil:
		return inferValuesType(s.values)
	}
	switch s.getKeyword("format").GetText() {
	case "binary", "byte", "date", "date-time", "uuid", "uri", "email":
		return typeString
	case "int32", "int64":
		return typeInteger
	}
	return ""
}

// inferValuesType returns the type that is common to all values, or "".
func inferValuesType(values []enumValue) string {
	matchAll := func(predicate func(enumValue) bool) bool {
		return !slices.ContainsFunc(values, func(v enumValue) bool { return !predicate(v) })
	}
	switch {
	case matchAll(func(v enumValue) bool { return v.GetKind() == document.String }):
		return typeString
	case matchAll(func(v enumValue) bool { return v.GetKind() == document.Bool }):
		return typeBoolean
	case matchAll(func(v enumValue) bool { return v.GetKind() == document.Number && isInteger(v.GetText(), 64) }):
		return typeInteger
	case matchAll(func(v enumValue) bool { return v.GetKind() == document.Number }):
		return typeNumber
	}
	return ""
}

// isBinary reports whether s is raw bytes.
func (s *flatSchema) isBinary() bool {
	switch kind := s.inferType(); {
	case kind == typeFile:
		return true
	case kind != typeString && kind != "":
		return false
	}
	mediaType := s.getKeyword("contentMediaType").GetText()
	isRawContent := mediaType != "" && !s.getKeyword("contentEncoding").IsPresent() && !s.getKeyword("contentSchema").IsPresent() && !strings.Contains(mediaType, "json")
	return isRawContent || s.getKeyword("format").GetText() == "binary" || s.getKeyword("format").GetText() == typeFile
}

// containsFiles reports whether s, as a multipart body or a part of one, contains raw
// bytes within maxDepth levels.
func (b *Builder) containsFiles(s *flatSchema, maxDepth int) bool {
	if s.isBinary() || maxDepth == 0 {
		return s.isBinary()
	}
	childSchemas := [][]node{s.items, s.additionalSchemas}
	for _, prop := range s.properties {
		childSchemas = append(childSchemas, prop.schemas)
	}
	for _, c := range s.choices {
		for _, variant := range c.list.ListItems() {
			childSchemas = append(childSchemas, []node{variant})
		}
	}
	return slices.ContainsFunc(childSchemas, func(schemas []node) bool {
		return schemas != nil && b.containsFiles(b.flattenSchemas(schemas), maxDepth-1)
	})
}
