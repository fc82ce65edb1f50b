package wire

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// enumIndex maps a normalized property name to the enum types of the properties with that name.
type enumIndex map[string][]reflect.Type

var enumIndexes sync.Map // by the reflect.Type of a body or of a parameter struct

// IsEnumValue implements engine.Schema. Only the debug log calls it.
func (r *request) IsEnumValue(name, value string) bool {
	roots := []any{r.input.Params, r.input.Body, r.output}
	for _, response := range r.op.Failures {
		roots = append(roots, response.Body)
	}
	return slices.ContainsFunc(roots, func(root any) bool {
		return root != nil && slices.ContainsFunc(getEnumIndex(reflect.TypeOf(root))[normalizeName(name)], func(enumType reflect.Type) bool {
			return reflect.ValueOf(value).Convert(enumType).Interface().(plan.Enum).Known()
		})
	})
}

func getEnumIndex(root reflect.Type) enumIndex {
	if index, ok := enumIndexes.Load(root); ok {
		return index.(enumIndex)
	}
	index := enumIndex{}
	index.addType("", root, map[reflect.Type]bool{})
	enumIndexes.Store(root, index)
	return index
}

// addType adds the enums that are reachable from t, the type of the property called name.
func (index enumIndex) addType(name string, t reflect.Type, visited map[reflect.Type]bool) {
	if t.Kind() == reflect.String && t.Implements(reflect.TypeFor[plan.Enum]()) {
		index[name] = append(index[name], t)
	}
	if t.Name() != "" && visited[t] {
		return
	}
	switch visited[t] = true; t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		index.addType(name, t.Elem(), visited)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag == "" || !field.IsExported() { // a nullable's value
				index.addType(name, field.Type, visited)
			} else {
				index.addType(normalizeName(field.Name), field.Type, visited)
			}
		}
	}
}

var nameSeparators = strings.NewReplacer("_", "", "-", "")

// normalizeName gives a property and its generated field the same name.
func normalizeName(name string) string { return strings.ToLower(nameSeparators.Replace(name)) }
