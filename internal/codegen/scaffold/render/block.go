package render

import (
	"cmp"
	"fmt"
	"go/token"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// block accumulates the statements of a function that converts values in one direction.
type block struct {
	*mapper
	isRequest bool
	isRead    bool          // the error of a conversion must be given the outcome NotApplied
	zero      string        // the value that the function returns with an error, or ""
	id        *plan.Binding // the id of the response's record that is converted, or nil
	locals    *naming.Scope
	text      strings.Builder
	nesting   int
	hasErr    bool // err is declared at the top level
}

func (m *mapper) newBlock(isRequest bool, zero string) *block {
	return &block{mapper: m, isRequest: isRequest, zero: zero, locals: naming.NewLocalScope(m.reserved...)}
}

func (b *block) writeLine(format string, args ...any) { fmt.Fprintf(&b.text, format+"\n", args...) }

// writeCompound writes a compound statement: head, then body in braces.
func (b *block) writeCompound(head string, body func()) {
	b.writeLine("%s {", head)
	b.nesting++
	body()
	b.nesting--
	b.writeLine("}")
}

func (b *block) reserveLocal(nameHint string) string {
	name := naming.FormatUnexportedName(cmp.Or(nameHint, "value"))
	if strings.HasPrefix(name, "to") && token.IsExported(name[2:]) { // it could shadow a mapper function
		name = "the" + naming.FormatExportedName(name)
	}
	return b.locals.AllocateName(name, name+"Value")
}

func (b *block) writeErrorCheck() { b.writeReturnIf("err != nil", "err") }

func (b *block) writeReturnIf(condition, err string) {
	b.writeLine("if %s {\nreturn %s\n}", condition, strings.TrimPrefix(b.zero+", "+err, ", "))
}

// writeCheckedCall writes call and its error check, and returns the variable that holds the result.
func (b *block) writeCheckedCall(nameHint, call string) string {
	return b.writeCall(nameHint, call, "err")
}

// writeCall is like writeCheckedCall, but returns the expression err if the call fails.
func (b *block) writeCall(nameHint, call, err string) string {
	name := b.reserveLocal(nameHint)
	b.writeLine("%s, err := %s", name, call)
	if b.isRead {
		err = formatNotApplied(err)
	}
	b.writeReturnIf("err != nil", err)
	b.hasErr = b.hasErr || b.nesting == 0
	return name
}

// getIndirections returns the indirection of m in the source type and in the target type.
func (b *block) getIndirections(m *plan.Binding) (from, to plan.Indirection) {
	domain := plan.Direct
	if m.NeedsPointer() {
		domain = plan.Pointer
	}
	if b.isRequest {
		return domain, m.Indirection
	}
	return min(m.Indirection, plan.Pointer), domain
}

// formatTargetType returns the type to which m is converted, as Go source.
func (b *block) formatTargetType(m *plan.Binding) string {
	switch {
	case !b.isRequest:
		return m.FormatType(b.port + ".")
	case m.Indirection == plan.Pointer:
		return "*" + m.API
	default:
		return m.API
	}
}

// formatCondition returns the condition under which src is present and must be
// converted, or "" if the conversion needs no if statement.
func (b *block) formatCondition(m *plan.Binding, src string) string {
	from, to := b.getIndirections(m)
	zero := m.FormatZeroValue("")
	switch {
	case !m.Optional && !b.isRequest && m.Indirection != plan.Direct && m.ClientField != "" && m.Kind != plan.Identical:
		return src + " != nil" // required in one direction only
	case !m.Optional, m.Kind == plan.Identical && to != plan.Nullable && (from == to || !b.isRequest || zero == `""`):
		return ""
	case from == plan.Pointer:
		return src + " != nil"
	case m.Kind == plan.List && to == plan.Direct:
		return ""
	case zero == "time.Time{}":
		return "!" + src + ".IsZero()"
	default:
		return src + " != " + zero
	}
}

// formatSource returns the expression that selects m from parent.
func (b *block) formatSource(m *plan.Binding, parent string) string {
	switch {
	case b.isRequest:
		return parent + "." + m.Name
	case m.Indirection == plan.Nullable:
		return parent + "." + m.ClientField + ".Value"
	default:
		return parent + "." + m.ClientField
	}
}

// convertPresent returns the expression that converts src, which is known to be present.
func (b *block) convertPresent(m *plan.Binding, src, nameHint string) string {
	from, to := b.getIndirections(m)
	value := m.FixedValue
	switch {
	case value != "":
	case m.Kind == plan.Identical && from == to:
		return src
	case m.Kind == plan.Identical && !b.isRequest && from == plan.Pointer:
		return b.requireHelper("getValueOrZero") + "(" + src + ")"
	case m.Kind == plan.Identical && m.API == "string" && m.Optional && to == plan.Pointer:
		return b.requireHelper("omitEmptyString") + "(" + src + ")"
	case from == plan.Pointer:
		value = b.convertValue(m.Value, "*"+src, nameHint)
	default:
		value = b.convertValue(m.Value, src, nameHint)
	}
	switch {
	case to == plan.Nullable:
		return "wire.Some(" + value + ")"
	case to == plan.Direct:
		return value
	case token.IsIdentifier(value), strings.HasSuffix(value, "}"):
		return "&" + value
	default:
		return "new(" + value + ")"
	}
}

// convertOptional returns the expression that converts src, which may be absent.
func (b *block) convertOptional(m *plan.Binding, src, nameHint string) string {
	condition := b.formatCondition(m, src)
	if condition == "" {
		return b.convertPresent(m, src, nameHint)
	}
	name := b.reserveLocal(nameHint)
	b.writeLine("var %s %s", name, b.formatTargetType(m))
	b.writeCompound("if "+condition, func() { b.writeLine("%s = %s", name, b.convertPresent(m, src, nameHint)) })
	return name
}

// convertValue returns the expression that converts src, without the target's indirection.
func (b *block) convertValue(v *plan.Value, src, nameHint string) string {
	parent := strings.TrimPrefix(src, "*") // a selector dereferences a pointer implicitly
	switch v.Kind {
	case plan.Identical:
		return src
	case plan.Decimal:
		return b.selectTarget("json.Number", v.FormatDomainType(b.port+".")) + "(" + src + ")"
	case plan.Secret:
		return "string(" + src + ")"
	case plan.ClientSecret:
		return b.port + ".New" + v.Decl.Name + "(" + src + ")"
	case plan.OpenEnum:
		return v.FormatDomainType(b.port+".") + "(" + src + ")"
	case plan.Code:
		if !b.isRequest {
			return v.FormatDomainType("") + "(" + src + ")"
		}
		return b.writeCall(nameHint, fmt.Sprintf("%s[%s](%s)", b.requireHelper("parseEnum"), v.API, src), fmt.Sprintf("fault.Invalid(%q, err.Error())", nameHint))
	case plan.Date:
		return b.selectTarget("wire.DateOf("+src+")", parent+".In(time.UTC)")
	case plan.File:
		return fmt.Sprintf("%s{Name: %s.Name, ContentType: %[2]s.ContentType, Content: %[2]s.Content}", b.selectTarget(v.API, v.FormatDomainType(b.port+".")), parent)
	case plan.SingleVariant:
		if !b.isRequest {
			return b.convertStringVariant(v, parent, nameHint)
		}
		variant := *v.Elem
		variant.Optional = false
		return v.API + "{" + variant.ClientField + ": " + b.convertPresent(&variant, src, nameHint) + "}"
	case plan.Stream:
		return b.writeCheckedCall(nameHint, "io.ReadAll("+src+")")
	case plan.Enum, plan.Record:
		call := b.formatMapperCall(v, src, nameHint)
		if v.IsFallible() && b.id != nil {
			return b.writeCall(nameHint, call, plan.FormatErrorWithID(b.convertPresent(b.id, b.formatSource(b.id, "in"), ""), "err"))
		}
		if v.IsFallible() {
			return b.writeCheckedCall(nameHint, call)
		}
		return call
	default:
		return b.writeLoop(v, src, nameHint)
	}
}

// convertStringVariant returns the string variant of union, or else the id of the object that union holds.
func (b *block) convertStringVariant(v *plan.Value, union, nameHint string) string {
	value := b.convertPresent(v.Elem, b.formatSource(v.Elem, union), nameHint)
	if len(v.Expansions) == 0 {
		return value
	}
	id := b.reserveLocal(nameHint + " id")
	b.writeLine("%s := %s", id, value)
	for _, e := range v.Expansions {
		object := union + "." + e.Variant
		b.writeCompound("if "+object+" != nil", func() { b.writeLine("%s = %s", id, b.convertPresent(e.ID, b.formatSource(e.ID, object), "")) })
	}
	return id
}

// formatMapperCall returns the call of the function that converts src, an enum or a record.
func (b *block) formatMapperCall(v *plan.Value, src, nameHint string) string {
	if v.Mapper != nil && v.Mapper.ByPointer {
		src = strings.TrimPrefix("&"+src, "&*")
	}
	return b.requireFunction(v, b.isRequest, nameHint) + "(" + src + ")"
}

func (b *block) writeLoop(v *plan.Value, src, nameHint string) string {
	collection, typ, item := b.reserveLocal(nameHint), b.selectTarget(v.API, v.FormatDomainType(b.port+".")), b.reserveLocal("item")
	element := *v.Elem
	if b.isRequest && element.Kind == plan.Identical && element.API == "string" {
		element.Optional = false // an element cannot be omitted, and null differs from ""
	}
	if v.Kind == plan.Map {
		key := b.reserveLocal("key")
		b.writeLine("%s := make(%s, len(%s))", collection, typ, src)
		b.writeCompound(fmt.Sprintf("for %s, %s := range %s", key, item, src), func() {
			b.writeLine("%s[%s] = %s", collection, key, b.convertOptional(&element, item, "mapped"))
		})
		return collection
	}
	b.writeLine("var %s %s", collection, typ)
	head := fmt.Sprintf("for %s, err := range %s", item, src)
	if v.Kind == plan.List {
		head = fmt.Sprintf("for _, %s := range %s", item, src)
	}
	b.writeCompound(head, func() {
		if v.Kind != plan.List {
			b.writeErrorCheck()
		}
		if v.Kind == plan.Events {
			item += ".Data"
		}
		b.writeLine("%s = append(%[1]s, %s)", collection, b.convertOptional(&element, item, "mapped"))
	})
	return collection
}

func (b *block) selectTarget(api, domain string) string {
	if b.isRequest {
		return api
	}
	return domain
}
