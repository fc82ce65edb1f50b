package drill

import (
	"cmp"
	"context"
	"encoding"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/sample"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// A test's call holds its command in a closure, where the drill can neither read nor change
// it. The drill therefore builds a command of its own by reflection, from the values in the
// call's requests and result, and uses it only if the adapter sends the same writes for it.

// input is a string or a number in a method's arguments.
type input struct {
	path        string // such as "argument 1.Amount.Minor"
	name        string // normalized: of its field or, for an argument, of its type
	parentName  string
	text        string
	isNumber    bool
	isInteger   bool
	isArgument  bool // it is not in a struct
	isNamedType bool
}

// strategy selects among the guesses for a value that no request has under the same name.
type strategy struct {
	key           string
	prefersResult bool   // a named type takes its value from the result before the request
	leavesZero    bool   // a field with no match stays zero
	isUpperCase   bool   // a named string type is upper case
	guess         string // the value of a string with no match
}

// commandBuilder fills the arguments of a method.
type commandBuilder struct {
	strategy
	requestValues map[string]any // the parameters and body properties of the call's requests
	resultValues  map[reflect.Type]reflect.Value
	overrides     map[string]string // by input path
	now           time.Time         // constant, so that the arguments do not depend on the clock

	inputs     []input
	matchCount int // of the inputs that a request had by name
}

// collectRequestValues merges the values of the requests. Those of a write take precedence.
func collectRequestValues(sent []fake.Exchange) map[string]any {
	values := map[string]any{}
	for _, exchange := range slices.Concat(sent, slices.DeleteFunc(slices.Clone(sent), isRead)) {
		for _, param := range exchange.Op.Params {
			if text := cmp.Or(exchange.Query.Get(param.WireName), exchange.Header.Get(param.WireName)); text != "" {
				values[param.WireName] = text
			}
		}
		for i, param := range exchange.Op.PathParams[:min(len(exchange.Op.PathParams), len(exchange.PathValues))] {
			values[param.WireName] = exchange.PathValues[i]
		}
		body, _ := validate.ParseJSON(exchange.JSONBody)
		if properties, isObject := body.(map[string]any); isObject {
			maps.Copy(values, properties)
		} else if body != nil {
			values["body"] = body
		}
	}
	return values
}

// collectResultValues adds to values the first non-zero value of each named type in v.
func collectResultValues(values map[reflect.Type]reflect.Value, v reflect.Value, maxDepth int) {
	if !v.IsValid() || v.IsZero() || !v.CanInterface() || maxDepth == 0 {
		return
	}
	if _, found := values[v.Type()]; !found && v.Type().PkgPath() != "" {
		values[v.Type()] = v
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		collectResultValues(values, v.Elem(), maxDepth-1)
	case reflect.Struct:
		for _, field := range v.Fields() {
			collectResultValues(values, field, maxDepth-1)
		}
	}
}

// findProperty returns the outermost property of node that has the normalized name, or nil.
func findProperty(node any, name string, maxDepth int) any {
	if items, isList := node.([]any); isList && len(items) > 0 {
		node = items[0]
	}
	properties, _ := node.(map[string]any)
	names := slices.Sorted(maps.Keys(properties))
	if i := slices.IndexFunc(names, func(other string) bool { return diag.NormalizeName(other) == name }); i >= 0 {
		return properties[names[i]]
	}
	for i := 0; i < len(names) && maxDepth > 0; i++ {
		if found := findProperty(properties[names[i]], name, maxDepth-1); found != nil {
			return found
		}
	}
	return nil
}

// buildArguments returns the arguments of a function of the type signature, after ctx.
func (b *commandBuilder) buildArguments(ctx context.Context, signature reflect.Type) []reflect.Value {
	args := []reflect.Value{reflect.ValueOf(ctx)}
	for i := 1; i < signature.NumIn() && (!signature.IsVariadic() || i < signature.NumIn()-1); i++ {
		arg := reflect.New(signature.In(i)).Elem()
		target := input{path: fmt.Sprint("argument ", i), name: diag.NormalizeName(arg.Type().Name()), isArgument: true}
		node := findProperty(b.requestValues, target.name, 2)
		if node == nil && arg.Kind() != reflect.String {
			node = b.requestValues
		}
		b.fillValue(arg, target, node)
		args = append(args, arg)
	}
	return args
}

// fillValue sets v from node, the JSON value with the same name in a request. node is nil if there is none.
func (b *commandBuilder) fillValue(v reflect.Value, target input, node any) {
	const maxDepth = 8
	_, isText := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr())
	switch kind := v.Kind(); {
	case strings.Count(target.path, ".") > maxDepth:
	case v.Type() == reflect.TypeFor[time.Time]():
		if node != nil || !b.leavesZero {
			v.Set(reflect.ValueOf(sample.ReadableTime))
		}
	case v.Type() == reflect.TypeFor[io.Reader]():
		v.Set(reflect.ValueOf(strings.NewReader(sample.ReadableWord)))
	case kind == reflect.String || v.CanInt() || v.CanUint() || v.CanFloat() || isText:
		b.fillInput(v, target, node)
	case kind == reflect.Struct:
		b.fillStruct(v, target, node)
	case node == nil:
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		b.fillValue(v.Elem(), target, node)
	case kind == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		if items, isList := node.([]any); isList && len(items) > 0 {
			node = items[0]
		}
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		target.path += ".0"
		b.fillValue(v.Index(0), target, node)
	default:
		data, _ := json.Marshal(node)
		_ = json.Unmarshal(data, v.Addr().Interface()) // a value of another type leaves v zero
	}
}

func (b *commandBuilder) fillStruct(v reflect.Value, target input, node any) {
	var unmatched []reflect.StructField // pointers to structs, which may be the variants of a union
	for field, value := range v.Fields() {
		if !value.CanSet() {
			continue
		}
		inner := input{path: target.path + "." + field.Name, name: diag.NormalizeName(field.Name), parentName: target.name}
		child := findProperty(node, inner.name, 1)
		switch _, isNumber := node.(json.Number); {
		case child != nil:
		case field.Type.Kind() == reflect.Pointer && field.Type.Elem().Kind() == reflect.Struct:
			unmatched = append(unmatched, field)
		case isNumber && value.CanInt(), field.Anonymous:
			child = node
		case field.Type.Kind() != reflect.Pointer && (field.Type.Kind() == reflect.Struct || !b.leavesZero || inner.name == "currency"):
			child = findProperty(b.requestValues, inner.name, 2)
		}
		b.fillValue(value, inner, child)
	}
	if node == nil || len(unmatched) == 0 || !v.IsZero() {
		return
	}
	fillVariant := func(b *commandBuilder, v reflect.Value, field reflect.StructField) {
		b.fillValue(v.FieldByIndex(field.Index), input{path: target.path + "." + field.Name, name: target.name}, node)
	}
	countMatches := func(field reflect.StructField) int {
		trial := commandBuilder{leavesZero: true}
		fillVariant(&trial, reflect.New(v.Type()).Elem(), field)
		return trial.matchCount
	}
	fillVariant(b, v, slices.MaxFunc(unmatched, func(a, b reflect.StructField) int { return countMatches(a) - countMatches(b) }))
}

func (b *commandBuilder) fillInput(v reflect.Value, target input, node any) {
	target.isInteger = v.CanInt() || v.CanUint()
	target.isNumber, target.isNamedType = target.isInteger || v.CanFloat(), v.Type().PkgPath() != ""
	switch node.(type) {
	case string, json.Number:
		// The test's command may contain today's date, which would hide one that the adapter adds.
		if text := fmt.Sprint(node); findDate(text, b.now) == "" {
			target.text = text
			b.matchCount++
		}
	}
	resultValue, isInResult := b.resultValues[v.Type()]
	override, isOverridden := b.overrides[target.path]
	switch {
	case isOverridden:
		target.text = override
	case target.isKey():
		target.text = b.key
	case isInResult && !target.isAmount() && (b.prefersResult || target.text == "" && !b.leavesZero):
		v.Set(resultValue)
		target.text = fmt.Sprint(v)
		b.inputs = append(b.inputs, target)
		return
	case target.text == "" && b.leavesZero && target.isNumber && target.isAmount() && !target.isArgument:
		target.text = "0"
	case target.text != "" || b.leavesZero && !target.isArgument:
	case target.isNumber && (target.isAmount() || target.isArgument):
		target.text = "1999"
	case target.isAmount() && b.guess == "":
		target.text = "25.00"
	case target.isNumber:
		target.text = "1"
	case target.name == "currency":
		target.text = cmp.Or(b.guess, "EUR")
	default:
		target.text = cmp.Or(b.guess, fmt.Sprint("sample", len(b.inputs)))
	}
	if b.isUpperCase && target.isNamedType && !target.isKey() && !isOverridden {
		target.text = strings.ToUpper(target.text)
	}
	if setText(v, target.text) {
		b.inputs = append(b.inputs, target)
	}
}

// setText parses text into v, and reports whether v accepted it.
func setText(v reflect.Value, text string) bool {
	if unmarshaler, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		return unmarshaler.UnmarshalText([]byte(text)) == nil
	}
	if v.Kind() == reflect.String {
		v.SetString(text)
		return true
	}
	return json.Unmarshal([]byte(text), v.Addr().Interface()) == nil
}
