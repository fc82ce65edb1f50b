package parser

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// inForm is the Swagger 2.0 location of form properties.
const inForm model.Location = "formdata"

// clientHeaders are set by the client, even if a document declares them as parameters.
var clientHeaders = []string{"accept", "accept-encoding", "connection", "content-length", "content-type", "host", "transfer-encoding"}

// declaration is a parameter as the document declares it.
type declaration struct {
	node
	name string
	in   model.Location
}

func isSameName(in model.Location, a, b string) bool {
	return a == b || in == model.InHeader && strings.EqualFold(a, b)
}

// listDeclarations returns the parameters of op and of its path item, without duplicates.
func (r *reader) listDeclarations(op *operation) []declaration {
	const parameterOmitted = "the parameter is omitted"
	var declarations []declaration
	indexByID := map[declaration]int{}
	for _, parent := range []node{op.item.target, op.item.entry, op.node} {
		seenInParent := map[declaration]bool{}
		for _, entry := range r.doc.FollowRefs(parent.GetChild("parameters"), &op.Report, parameterOmitted).ListItems() {
			n := r.doc.FollowRefs(entry, &op.Report, parameterOmitted)
			d := declaration{n, n.GetChild("name").GetTrimmedText(), model.Location(strings.ToLower(n.GetChild("in").GetText()))}
			if d.in == "" || d.name == "" && d.in != model.InBody {
				if n.IsPresent() {
					op.AddWarning(n, `the parameter lacks "name" or "in"`, parameterOmitted)
				}
				continue
			}
			id := declaration{name: d.name, in: d.in}
			if d.in == model.InHeader {
				id.name = strings.ToLower(id.name)
			}
			i, isInherited := indexByID[id]
			switch {
			case seenInParent[id]:
				op.AddWarning(entry, fmt.Sprintf("the %s parameter %q is declared twice", d.in, d.name), "the first is used")
			case isInherited:
				declarations[i] = d
			default:
				indexByID[id], declarations = len(declarations), append(declarations, d)
			}
			seenInParent[id] = true
		}
	}
	return declarations
}

// readParams reads op's parameters, and returns those that make up its body.
func (r *reader) readParams(op *operation) (body []declaration) {
	declarations := r.listDeclarations(op)
	extractDeclaration := func(in model.Location, name string) declaration {
		i := slices.IndexFunc(declarations, func(d declaration) bool { return d.in == in && d.name == name })
		if i < 0 && in == model.InPath {
			i = slices.IndexFunc(declarations, func(d declaration) bool {
				return d.in == in && diag.NormalizeName(d.name) == diag.NormalizeName(name) && !slices.Contains(op.template.pathVariables, d.name)
			})
		}
		if i < 0 {
			return declaration{}
		}
		d := declarations[i]
		declarations = slices.Delete(declarations, i, i+1)
		return d
	}

	for _, name := range op.template.pathVariables {
		d := extractDeclaration(model.InPath, name)
		if !d.IsPresent() {
			op.AddWarning(op.node, fmt.Sprintf("the path parameter %q is not declared", name), "it is read as a string")
		}
		p := r.buildParam(op, declaration{d.node, name, model.InPath})
		p.Required, p.AllowReserved = true, p.AllowReserved || slices.Contains(op.template.reservedVariables, name)
		op.PathParams = append(op.PathParams, p)
	}
	for _, name := range op.template.queryVariables {
		wireName := cmp.Or(op.template.paramsByVariable[name], name)
		d := cmp.Or(extractDeclaration(model.InQuery, wireName), extractDeclaration(model.InPath, name), extractDeclaration(model.InQuery, name))
		p := r.buildParam(op, declaration{d.node, wireName, model.InQuery})
		p.Required = p.Required || !d.IsPresent() && op.template.paramsByVariable[name] != ""
		op.Params = append(op.Params, p)
	}
	for _, d := range declarations {
		if d.in == model.InBody || d.in == inForm {
			body = append(body, d)
		} else if r.isCallerSupplied(op, d) {
			op.Params = append(op.Params, r.buildParam(op, d))
		}
	}
	return body
}

// isCallerSupplied reports whether the caller supplies the value of the parameter d.
func (r *reader) isCallerSupplied(op *operation, d declaration) bool {
	warnOmitted := func(cause string) bool {
		op.AddWarning(d.node, fmt.Sprintf("the %s parameter %q %s", d.in, d.name, cause), "it is omitted")
		return false
	}
	switch d.in {
	case model.InPath:
		return warnOmitted("is not in the path")
	case model.InHeader, model.InCookie:
		if !httpguts.ValidHeaderFieldName(d.name) {
			return warnOmitted("has a name that HTTP does not allow")
		}
		if d.in == model.InHeader && slices.Contains(clientHeaders, strings.ToLower(d.name)) {
			return false
		}
	case model.InQuery:
		if slices.Contains(op.template.fixedQueryNames, d.name) {
			return warnOmitted("is fixed by the path")
		}
	case model.InQueryString:
	default:
		return warnOmitted("has an unknown location")
	}
	return !r.isCredential(op, d)
}

func (r *reader) buildParam(op *operation, d declaration) *model.Param {
	p := &model.Param{
		WireName: d.name, In: d.in, Required: d.GetChild("required").IsTrue(),
		Deprecated: d.GetChild("deprecated").IsTrue(), Doc: d.GetChild("description").GetTrimmedText(),
	}
	schemaNode := d.GetChild("schema")
	for media, content := range d.GetChild("content").IterateEntries() {
		p.MediaType, schemaNode = media, content.GetChild("schema")
		break
	}
	if !schemaNode.IsPresent() && d.GetChild("type").IsPresent() {
		schemaNode = d.node // as in Swagger 2.0
	}
	usage := r.resolveUsage(op, d.node, "", "Param")
	if _, isShared := r.componentNames[d.node]; !isShared {
		usage.Suffix = cmp.Or(naming.FormatSuffix(d.name), "Param")
	}
	p.Type = schema.UnwrapNullable(r.builder.BuildType(schemaNode, usage))
	if p.MediaType == "" {
		p.Encoding = readEncoding(d.node, d.in, &op.Report)
		if _, isFreeForm := p.Type.(*model.Any); isFreeForm && p.Style != model.DeepObject {
			p.Type = &model.Scalar{Kind: model.String}
		}
	}
	p.Example, p.Default = r.builder.GetSampleValue(schemaNode, p.Type, usage), r.builder.GetDefaultValue(schemaNode, p.Type)
	for _, example := range r.listExamples(d.node) {
		if value := schema.ConvertValue(example, p.Type); value != nil {
			p.Example = value
			break
		}
	}
	return p
}

// listExamples returns the examples of a parameter or a media type.
func (r *reader) listExamples(n node) []node {
	var examples []node
	if example := n.GetChild("example").FallBackTo(n.GetChild("x-example")); example.IsPresent() {
		examples = append(examples, example)
	}
	for _, entry := range n.GetChild("examples").IterateEntries() {
		example := r.doc.FollowRefs(entry, &document.Report{}, "")
		if value := example.GetChild("dataValue").FallBackTo(example.GetChild("value")); value.IsPresent() {
			examples = append(examples, value)
		}
	}
	return examples
}

// reservedArgumentNames are the identifiers that a generated method already uses.
var reservedArgumentNames = []string{
	"ctx", "params", "body", "c", "opts",
	"wire", "outguard", "json", "time", "io", "iter", "http", "context", "oauth2",
}

func assignParamNames(op *operation) {
	arguments := naming.NewLocalScope(reservedArgumentNames...)
	for _, p := range op.PathParams {
		name := naming.FormatUnexportedName(p.WireName)
		p.Name = arguments.AllocateName(name, name+"Param")
	}
	wireNames := make([]string, len(op.Params))
	for i, p := range op.Params {
		wireNames[i] = p.WireName
	}
	candidates := naming.ListCandidates(wireNames)
	for i, p := range op.Params {
		if p.In != model.InQuery {
			candidates[i] = append(candidates[i], candidates[i][0]+naming.FormatSuffix(string(p.In)))
		}
	}
	for i, name := range naming.NewScope().AllocateNames(candidates) {
		op.Params[i].Name = name
	}
}
