package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// Interface is the name of the port's interface.
const Interface = "Gateway"

// UnsupportedHelper is the function whose error a method returns if it has no operation.
const UnsupportedHelper = "newUnsupportedError"

// Port is the methods and the domain types of one adapter.
type Port struct {
	Methods []*Method
	// Decls are the types that the methods share, each after its dependencies.
	Decls []*Decl

	pkg        string
	formatter  emit.Formatter
	names      *naming.Scope
	values     map[valueKey]*Value
	inProgress map[model.Type]bool  // the types that are being built
	examples   map[exampleKey][]any // from all methods, since they share the domain types

	existing ExistingCode
	reused   map[string]*Decl
}

// BuildPort plans a port in package pkg that has the methods in specs, for the client in package apiPkg.
func BuildPort(pkg, apiPkg string, existing ExistingCode, specs []MethodSpec) *Port {
	p := &Port{
		pkg: pkg, formatter: emit.Formatter{Package: apiPkg},
		existing: existing, reused: map[string]*Decl{}, examples: map[exampleKey][]any{},
		names: naming.NewScope(append(slices.Clip(existing.Names), Interface)...), values: map[valueKey]*Value{}, inProgress: map[model.Type]bool{},
	}
	for _, spec := range specs {
		p.collectOperationExamples(spec.Operation)
	}
	for _, spec := range specs {
		p.Methods = append(p.Methods, p.buildMethod(spec))
	}
	return p
}

// MethodSpec is an operation that gets a method in the port.
type MethodSpec struct {
	Name string // the port method's name; the client method's is Operation.Name
	*model.Operation
}

// Method is one method of the port.
type Method struct {
	MethodSpec
	Input *Decl // the command or query; nil if the method has no input
	// Args are the client method's arguments. A Record whose Decl is Input is built
	// from the whole command; any other argument is one field of the command.
	Args     []*Binding
	Response *Binding // nil if the response has no body
	// Identifiers is nil if the response has no resource with an id.
	Identifiers *Identifiers
}

// buildMethod plans the method for spec, and adds the domain types that it needs to p.Decls.
func (p *Port) buildMethod(spec MethodSpec) *Method {
	op := spec.Operation
	m := &Method{MethodSpec: spec, Input: &Decl{Kind: Record, InputOf: spec.Name}}
	requestWalker := walker{Port: p, isRequest: true, owner: spec.Name}
	for _, param := range op.PathParams {
		m.Args = append(m.Args, requestWalker.buildParam(param))
	}
	if len(op.Params) > 0 {
		params := &Value{Kind: Record, API: p.formatter.Package + "." + op.ParamsName, Decl: m.Input, Bindings: requestWalker.buildParams(op.Params)}
		m.Args = append(m.Args, &Binding{Value: params, Wire: "params", Required: true})
	}
	if op.Body != nil {
		m.Args = append(m.Args, requestWalker.buildBody(op.Body, m.Input))
	}
	p.buildInput(m)
	m.Response = walker{Port: p, owner: spec.Name}.buildResponse(op, spec.Name)
	m.Identifiers = p.findIdentifiers(op, m.Response)
	return m
}

// buildInput combines the arguments of m into one command or query type.
func (p *Port) buildInput(m *Method) {
	names := naming.NewScope()
	if m.Class == model.Keyed {
		m.Input.Fields = []*Binding{{
			Value: &Value{API: "string"}, Name: names.AllocateName("Key"), Required: true,
			Doc: "Key is the idempotency key, which makes the command safe to retry. Generate it once, store it with the order, and pass the same value whenever the command is sent again.",
		}}
	}
	for _, arg := range m.Args {
		fields := []*Binding{arg}
		if arg.Decl == m.Input {
			fields = FilterFields(arg.Bindings)
		}
		for _, f := range fields {
			f.Name = names.AllocateName(f.Name, f.Name+"Value")
		}
		m.Input.Fields = append(m.Input.Fields, fields...)
	}
	switch {
	case len(m.Input.Fields) == 0:
		m.Input = nil
	case m.Class == model.Read:
		m.Input.Name = p.reserveTypeName(m.Name + "Query")
	default:
		m.Input.Name = p.reserveTypeName(m.Name + "Command")
	}
}

func (w walker) buildParam(param *model.Param) *Binding {
	required := param.Required || param.In == model.InPath
	w.property = param.WireName
	m := w.buildBinding(schema.UnwrapNullable(param.Type), w.formatter.FormatParam(param), required, DecodeExamples(param.Example))
	w.protectSecret(m, &model.Struct{})
	m.Name, m.ClientField, m.Wire, m.Doc = param.Name, param.Name, param.WireName, param.Doc
	if param.In == model.InPath {
		m.Name = naming.FormatExportedName(param.WireName)
	}
	return m
}

func (w walker) buildParams(params []*model.Param) []*Binding {
	candidates := make([]candidate, len(params))
	hasClientID := slices.ContainsFunc(params, func(param *model.Param) bool { return isClientID(param.WireName) })
	for i, param := range params {
		candidates[i] = candidate{wire: param.WireName, typ: param.Type, mandatory: param.Required || SelectsFullResponse(param), excluded: param.Deprecated || isCardData(param.WireName, &model.Struct{}) || param.In != model.InQuery}
		candidates[i].excluded = candidates[i].excluded || isClientSecret(param.WireName) && !hasClientID || isFieldSelector(param.WireName)
	}
	var bindings []*Binding
	for _, i := range selectParams(candidates) {
		switch param := params[i]; {
		case isConstant(param.Type):
			m := w.buildConstant(param.Type, w.formatter.FormatParam(param))
			m.ClientField = param.Name
			bindings = append(bindings, m)
		case SelectsFullResponse(param):
			m := w.buildParam(param)
			m.FixedValue = strconv.Quote(FullResponsePreference)
			bindings = append(bindings, m)
		default:
			bindings = append(bindings, w.buildParam(param))
		}
	}
	return bindings
}

func (w walker) buildBody(body *model.Body, command *Decl) *Binding {
	clientType, examples := w.formatter.FormatBody(body), listExamples(body.Type, body.Examples)
	w.property = "body"
	m := &Binding{Value: &Value{API: clientType}, Required: true}
	if s, ok := schema.UnwrapNullable(body.Type).(*model.Struct); ok && clientType != "io.Reader" {
		m.Value = &Value{Kind: Record, Model: s, API: w.formatter.FormatType(s), Decl: command, Bindings: w.buildFields(s, examples)}
		m.Indirection, m.Wire = DetectIndirection(clientType, m.API), "req"
		return m
	}
	if clientType != "io.Reader" {
		m = w.buildBinding(body.Type, clientType, body.Required, examples)
	}
	m.Name, m.Wire, m.Doc = "Body", "body", body.Doc
	return m
}

func (w walker) buildResponse(op *model.Operation, method string) *Binding {
	content := emit.FindSuccessContent(op)
	if content == nil {
		return nil
	}
	alwaysPresent := !slices.ContainsFunc(op.Successes, func(r *model.Response) bool { return r.Content == nil })
	if op.ResultName == "" {
		return w.buildContent(content, w.formatter.FormatResponse(content), alwaysPresent)
	}
	v := &Value{Kind: Record, API: w.formatter.Package + "." + op.ResultName}
	for _, r := range op.Successes {
		if r.Content != nil {
			m := w.buildContent(r.Content, w.formatter.FormatResultField(r.Content), false)
			m.Name, m.ClientField, m.Wire, m.Doc = r.Name, r.Name, r.Status, r.Doc
			v.Bindings = append(v.Bindings, m)
		}
	}
	v.Decl = &Decl{Kind: Record, Name: w.reserveTypeName(method + "Result"), Union: true, Fields: v.Bindings}
	w.Decls = append(w.Decls, v.Decl)
	return &Binding{Value: v, Wire: "result", Indirection: Pointer, Required: alwaysPresent, Optional: !alwaysPresent}
}

func (w walker) buildContent(c *model.Content, clientType string, alwaysPresent bool) *Binding {
	examples := DecodeExamples(c.Examples...)
	m := &Binding{Value: &Value{Kind: Stream, API: clientType}, Required: alwaysPresent, Optional: !alwaysPresent}
	switch {
	case c.Format == model.Events:
		m.Kind, m.Elem = Events, w.buildItem(c.Type, examples)
	case c.Format == model.JSONLines:
		m.Kind, m.Elem = Lines, w.buildItem(c.Type, examples)
	case clientType != "io.Reader":
		m = w.buildBinding(c.Type, clientType, alwaysPresent, examples)
	}
	m.Wire = "result"
	return m
}

// reserveTypeName reserves the first free candidate as the name of a domain type.
func (p *Port) reserveTypeName(candidates ...string) string {
	for i, name := range candidates {
		candidates[i] = p.trimPackagePrefix(name)
	}
	return p.names.AllocateName(candidates...)
}

// trimPackagePrefix removes the package's name from the start of a type name.
func (p *Port) trimPackagePrefix(name string) string {
	if len(name) > len(p.pkg) && strings.EqualFold(name[:len(p.pkg)], p.pkg) {
		if rest := name[len(p.pkg):]; 'A' <= rest[0] && rest[0] <= 'Z' {
			return rest
		}
	}
	return name
}
