package main

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
)

type changeType int

const (
	dropped changeType = iota
	added
	modified
)

// difference is one JSON path at which the actual value differs from the expected value.
type difference struct {
	changeType
	path             []string
	expected, actual any
}

func (d difference) String() string {
	return fmt.Sprintf("/%s: %.80s became %.80s", strings.Join(d.path, "/"), encodeJSON(d.expected), encodeJSON(d.actual))
}

func findDifferences(expected, actual any, path ...string) (differences []difference) {
	appendStep := func(step string) []string { return append(slices.Clip(path), step) }
	expectedObject, isObject := expected.(object)
	actualObject, bothObjects := actual.(object)
	expectedList, isList := expected.([]any)
	actualList, bothLists := actual.([]any)
	switch {
	case isObject && bothObjects:
		for _, name := range sortKeys(expectedObject) {
			if property, isPresent := actualObject[name]; isPresent {
				differences = append(differences, findDifferences(expectedObject[name], property, appendStep(name)...)...)
			} else {
				differences = append(differences, difference{dropped, appendStep(name), expectedObject[name], nil})
			}
		}
		for _, name := range sortKeys(actualObject) {
			if _, known := expectedObject[name]; !known {
				differences = append(differences, difference{added, appendStep(name), nil, actualObject[name]})
			}
		}
	case isList && bothLists && len(expectedList) == len(actualList):
		for i := range expectedList {
			differences = append(differences, findDifferences(expectedList[i], actualList[i], appendStep(strconv.Itoa(i))...)...)
		}
	case isObject || isList || !isSameScalar(expected, actual):
		differences = append(differences, difference{modified, path, expected, actual})
	}
	return differences
}

// isSameScalar allows two changes of format: a whole number written as an integer, and a
// timestamp that keeps its instant and its offset.
func isSameScalar(expected, actual any) bool {
	switch actual := actual.(type) {
	case json.Number:
		digits, isNumber := expected.(json.Number)
		exact, ok := new(big.Rat).SetString(string(digits))
		return isNumber && (digits == actual || ok && exact.IsInt() && exact.RatString() == string(actual))
	case string:
		expectedText, isText := expected.(string)
		return isText && isSameText(expectedText, actual)
	case object, []any:
		return false
	default:
		return expected == actual
	}
}

func isSameText(expected, actual string) bool {
	if expected == actual {
		return true
	}
	t, err := time.Parse(time.RFC3339, expected)
	return err == nil && t.Format(time.RFC3339Nano) == actual
}

// checkRoundTrip compares an example with actual, the client's encoding of it. A difference
// is a vendor error only if the example violates its schema at the same JSON path.
func (in instance) checkRoundTrip(actual any) (result checkResult) {
	for _, d := range findDifferences(in.value, actual) {
		result = result.mergeResult(in.classifyDifference(d))
	}
	return result
}

func (in instance) classifyDifference(d difference) checkResult {
	_, schemas := in.resolvePath(d.path)
	var parentSchemas []*openapi3.Schema // the schemas of the nearest enclosing value that has any
	for i := len(d.path) - 1; i >= 0 && len(parentSchemas) == 0; i-- {
		_, parentSchemas = in.resolvePath(d.path[:i])
	}
	rejectsValue := func(s *openapi3.Schema) bool { return in.validateValue(s.NewRef(), d.expected) != nil }
	requiresProperty := func(s *openapi3.Schema) bool { return slices.Contains(s.Required, d.path[len(d.path)-1]) }
	switch {
	case d.changeType == added && slices.ContainsFunc(parentSchemas, requiresProperty):
		return newVendorError("a required property is missing", d.String())
	case d.changeType == added && slices.ContainsFunc(parentSchemas, func(s *openapi3.Schema) bool {
		return s.Discriminator != nil && s.Discriminator.PropertyName == d.path[len(d.path)-1]
	}):
		return newVendorError("the discriminator is missing", d.String())
	case d.changeType == added:
		return newDefect("a property is added", d.String())
	case d.changeType == dropped && len(schemas) == 0 && slices.ContainsFunc(parentSchemas, func(s *openapi3.Schema) bool { return len(s.Properties) > 0 || forbidsAdditionalProperties(s) }):
		return newVendorError("a property is not declared in its schema", d.String())
	case d.expected == nil && slices.ContainsFunc(schemas, rejectsValue):
		return newVendorError("a value is null, but its schema is not nullable", d.String())
	case d.changeType == modified && slices.ContainsFunc(schemas, rejectsValue):
		return newVendorError("a value has a different representation than its schema declares", d.String())
	case d.changeType == dropped && in.isInInvalidUnion(d.path):
		return newVendorError("a value matches no variant of a union, or several variants of a oneOf", d.String())
	case d.changeType == dropped:
		return newDefect("a property is dropped", d.String())
	default:
		return newDefect("a value is changed", d.String())
	}
}

// forbidsAdditionalProperties reports whether s has additionalProperties: false.
func forbidsAdditionalProperties(s *openapi3.Schema) bool {
	return s.AdditionalProperties.Has != nil && !*s.AdditionalProperties.Has
}

// isInInvalidUnion reports whether a value that encloses path is rejected by its union schema.
func (in instance) isInInvalidUnion(path []string) bool {
	for i := range path {
		value, schemas := in.resolvePath(path[:i])
		for _, s := range schemas {
			union := &openapi3.Schema{OneOf: s.OneOf, AnyOf: s.AnyOf, Discriminator: s.Discriminator}
			if len(s.OneOf)+len(s.AnyOf) > 0 && in.validateValue(union.NewRef(), value) != nil {
				return true
			}
		}
	}
	return false
}
