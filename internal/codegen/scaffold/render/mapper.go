package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// mapper collects the functions of mapper.go, each before those that it calls.
type mapper struct {
	Functions []string
	Helpers   map[string]string // the name of each helper function to write, by its default name

	port, api       string
	receiver, field string // the client is receiver.field
	names           *naming.Scope
	reserved        []string // the names that no variable may have
	functionNames   map[conversionKey]string
	signatures      map[string]string // the signatures of the user's functions, by name
	reused          map[string]bool
}

type conversionKey struct {
	api       string
	domain    *plan.Decl
	isRequest bool
}

func newMapper(port, api string) *mapper {
	return &mapper{
		Helpers: map[string]string{}, port: port, api: api, receiver: "a", field: "api",
		names: naming.NewScope(), reserved: append(listReservedNames(), port, api), functionNames: map[conversionKey]string{}, reused: map[string]bool{},
	}
}

// helpers describes the helper functions in mapper.go.tmpl, by default name.
// legacyName is the function's name in an adapter that an earlier release wrote.
var helpers = map[string]struct{ signature, legacyName string }{
	"newUnlistedValueError": {"(any) error", "unlisted"},
	"omitEmptyString":       {"(string) *string", "optional"},
	"getValueOrZero":        {"(*T) T", "orZero"},
	"newMissingValueError":  {signature: "(string) error"},
	"classifyWriteError":    {signature: "(error) error"},
	"newInvalidValueError":  {signature: "(string, error) error"},
	plan.UnsupportedHelper:  {signature: "(string) error"},
	"checkCurrencyScale":    {signature: "(string) error"},
	"parseEnum":             {signature: "(string) T, error"},
	"parseText":             {signature: "(string) T, error"},
	"convertInteger":        {signature: "(S) T, error"},
}

// requireHelper returns the name of a helper function. If the adapter does not
// declare the function yet, requireHelper adds it to m.Helpers.
func (m *mapper) requireHelper(defaultName string) string {
	helper, names := helpers[defaultName], []string{defaultName, defaultName + "Value"}
	legacyName := cmp.Or(helper.legacyName, defaultName)
	for _, name := range append(names, legacyName, legacyName+"Value") {
		if m.signatures[name] == helper.signature {
			return name
		}
	}
	if m.Helpers[defaultName] == "" {
		m.Helpers[defaultName] = m.names.AllocateName(names...)
	}
	return m.Helpers[defaultName]
}

// requireFunction returns the name of the function that converts v, an enum or a record,
// and writes the function if it is new. field is the value's name in error messages.
func (m *mapper) requireFunction(v *plan.Value, isRequest bool, field string) string {
	if v.Mapper != nil {
		m.reused[v.Mapper.Name] = true
		return v.Mapper.Name
	}
	key := conversionKey{v.API, v.Decl, isRequest}
	if name, ok := m.functionNames[key]; ok {
		return name
	}
	apiName := strings.TrimPrefix(v.API, m.api+".")
	from, to, zero := v.API, v.FormatDomainType(m.port+"."), v.FormatZeroValue(m.port+".")
	candidates := []string{"to" + v.Decl.Name, "to" + v.Decl.Name + "From" + apiName}
	if isRequest {
		from, to, zero = to, from, v.API+"{}"
		candidates = []string{"toAPI" + apiName, "toAPI" + apiName + "From" + v.Decl.Name}
	}
	name, index := m.names.AllocateName(candidates...), len(m.Functions)
	m.functionNames[key], m.Functions = name, append(m.Functions, "")

	b, param, results := m.newBlock(isRequest, zero), "in", to
	switch {
	case v.Kind == plan.Enum:
		b.writeEnumSwitch(v, field)
	case len(plan.FilterFields(v.Bindings)) == 0:
		b.writeRecord(v, to, "")
		param = "_"
	default:
		if !isRequest && v.FindStatus() != nil {
			b.id = v.FindID()
		}
		if v.Identifiers != nil {
			b.writeIdentifierChecks(v.Identifiers, param, false)
		}
		b.writeRecord(v, to, param)
	}
	if v.IsFallible() {
		results = "(" + to + ", error)"
	}
	m.Functions[index] = fmt.Sprintf("func %s(%s %s) %s {\n%s}\n", name, param, from, results, &b.text)
	return name
}

func (b *block) writeEnumSwitch(v *plan.Value, field string) {
	b.writeLine("switch in {")
	for _, c := range v.Decl.Constants {
		domain := b.port + "." + c.Name
		b.writeLine("case %s:\nreturn %s, nil", b.selectTarget(domain, c.API), b.selectTarget(c.API, domain))
	}
	switch {
	case !b.isRequest:
		b.writeLine("default:\nreturn \"\", %s(in)", b.requireHelper("newUnlistedValueError"))
	case v.IsIntegerEnum():
		b.writeLine("default:\nreturn 0, fault.Invalid(%q, \"is not one of the listed values\")", field)
	default:
		b.writeLine("default:\nreturn \"\", fault.Invalid(%q, \"is not one of the listed values\")", field)
	}
	b.writeLine("}")
}

// writeRecord writes a composite literal with the fields that are always present,
// and then an if statement for each optional field.
func (b *block) writeRecord(v *plan.Value, typ, in string) {
	var elements []string
	var optionalBindings []*plan.Binding
	for _, m := range v.Bindings {
		if src := b.formatSource(m, in); b.formatCondition(m, src) == "" {
			elements = append(elements, b.selectTarget(m.ClientField, m.Name)+": "+b.convertPresent(m, src, cmp.Or(m.Wire, m.Name)))
		} else {
			optionalBindings = append(optionalBindings, m)
		}
	}
	out := typ + "{}"
	if len(elements) > 0 {
		out = typ + "{\n" + strings.Join(elements, ",\n") + ",\n}"
	}
	if len(optionalBindings) > 0 {
		if len(elements) == 0 {
			b.writeLine("var out %s", typ)
		} else {
			b.writeLine("out := %s", out)
		}
		out = "out"
	}
	for _, m := range optionalBindings {
		src := b.formatSource(m, in)
		b.writeCompound("if "+b.formatCondition(m, src), func() {
			b.writeLine("out.%s = %s", b.selectTarget(m.ClientField, m.Name), b.convertPresent(m, src, cmp.Or(m.Wire, m.Name)))
		})
	}
	if v.IsFallible() {
		out += ", nil"
	}
	b.writeLine("return %s", out)
}
