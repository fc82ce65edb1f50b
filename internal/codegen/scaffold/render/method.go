package render

import (
	"fmt"
	"go/token"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// method is one method of the port, and its implementation.
type method struct {
	*plan.Method
	Body string
}

var verbs = map[model.Class]string{model.Read: "Read", model.Keyed: "Keyed", model.Once: "Once"}

func newMethod(planned *plan.Method, mp *mapper) *method {
	m := &method{Method: planned}
	result, zero := "struct{}", ""
	if m.Response != nil {
		result, zero = m.Response.FormatType(mp.port+"."), m.Response.FormatZeroValue(mp.port+".")
		if m.Response.NeedsPointer() {
			zero = "nil"
		}
	}

	b := mp.newBlock(true, zero)
	args := []string{"ctx"}
	for _, arg := range m.Args {
		args = append(args, m.renderArgument(b, arg))
	}
	client := mp.receiver + "." + mp.field
	call := fmt.Sprintf("%s.%s(%s)", client, m.Operation.Name, strings.Join(args, ", "))
	verb, key := verbs[m.Class], ""
	if m.Class == model.Keyed {
		key = "cmd.Key, "
	}
	head := fmt.Sprintf("outguard.%s(ctx, %s, %sfunc(ctx outguard.%[1]sContext) (%[4]s, error) {", verb, client, key, result)
	switch {
	case m.Response != nil:
		b.writeLine("return %s\n%s})", head, m.renderAttempt(mp.newBlock(false, zero), call))
	case b.hasErr:
		b.writeLine("_, err = %s\nreturn struct{}{}, %s\n})\nreturn err", head, call)
	default:
		b.writeLine("_, err := %s\nreturn struct{}{}, %s\n})\nreturn err", head, call)
	}
	m.Body = b.text.String()
	return m
}

// renderArgument returns one argument of the client's method, which is built before the verb is called.
func (m *method) renderArgument(b *block, arg *plan.Binding) string {
	var value string
	switch isWholeInput := arg.Kind == plan.Record && arg.Decl.InputOf != ""; {
	case !isWholeInput:
		value = b.convertOptional(arg, m.getInputName()+"."+arg.Name, arg.Wire)
	case len(arg.Bindings) == 0 && arg.Indirection == plan.Pointer:
		return "nil"
	case len(plan.FilterFields(arg.Bindings)) == 0:
		value = arg.API + "{"
		for _, fixed := range arg.Bindings {
			value += fixed.ClientField + ": " + b.convertPresent(fixed, "", "") + ", "
		}
		if value += "}"; arg.Indirection == plan.Pointer {
			value = "&" + value
		}
	default:
		value = b.convertPresent(arg, m.getInputName(), arg.Wire)
	}
	if !strings.Contains(value, "(") || token.IsIdentifier(value) {
		return value
	}
	name := b.reserveLocal(arg.Wire)
	b.writeLine("%s := %s", name, value)
	return name
}

// renderAttempt returns the body of the function that is passed to the verb.
func (m *method) renderAttempt(b *block, call string) string {
	r := m.Response
	if from, to := b.getIndirections(r); r.Kind == plan.Identical && from == to {
		return "return " + call + "\n"
	}
	b.writeLine("resp, err := %s", call)
	b.writeReturnIf("err != nil", plan.FormatCallError(m.Operation, b.requireHelper))
	// A mapper function cannot tell a read from a write, so its error may be in doubt.
	b.isRead = m.Class == model.Read && r.ContainsValue((*plan.Value).MayFailInDoubt)
	if m.Identifiers != nil {
		b.writeIdentifierChecks(m.Identifiers, "resp", m.Class == model.Read)
	}
	if (r.Kind == plan.Record || r.Kind == plan.Enum) && !r.Optional && r.IsFallible() && !b.isRead {
		b.writeLine("return %s", b.formatMapperCall(r.Value, strings.Repeat("*", int(r.Indirection))+"resp", r.Wire))
	} else {
		b.writeLine("return %s, nil", b.convertOptional(r, "resp", r.Wire))
	}
	return b.text.String()
}

func (m *method) getInputName() string {
	if m.Class == model.Read {
		return "query"
	}
	return "cmd"
}

// FormatSignature returns the method's signature, with qualifier before the port's types.
func (m *method) FormatSignature(qualifier string) string {
	params, results := "ctx context.Context", "error"
	if m.Input != nil {
		params += ", " + m.getInputName() + " " + qualifier + m.Input.Name
	}
	if m.Response != nil {
		results = "(" + m.Response.FormatType(qualifier) + ", error)"
	}
	return m.Name + "(" + params + ") " + results
}

// FormatDoc returns the method's doc comment in the port.
func (m *method) FormatDoc() string {
	doc := map[model.Class]string{
		model.Read:  "has no side effects.",
		model.Keyed: "is applied at most once for each Key, so it can be retried with the same command.",
		model.Once:  "is never retried. If its outcome is unknown, look up the write before you send it again.",
	}[m.Class]
	if summary := extractFirstSentence(m.Summary); summary != "" && naming.FormatSuffix(summary) != m.Name {
		doc += "\n" + summary
	}
	if list := m.FindTransactionList(); list != nil {
		doc += "\nCheck the status of each transaction in " + list.Name + ": one may be declined or pending, whatever the result's own status."
	} else if status := m.FindStatusPath(); status != "" && m.Class != model.Read {
		doc += "\nCheck " + status + ": a nil error does not show that the operation has succeeded."
	}
	return m.Name + " " + doc
}
