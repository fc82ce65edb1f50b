package implement

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

var scalarKinds = map[model.ScalarKind]struct {
	kind  kind
	basic string
}{
	model.String: {kindString, "string"}, model.Bool: {kindBool, "bool"}, model.Int32: {kindInteger, "int32"}, model.Int64: {kindInteger, "int64"},
	model.Number: {kindNumber, "string"}, model.DateTime: {kindTime, ""}, model.Date: {kindDate, ""},
}

// newClientNode returns the node for a value of the schema t, which the client declares as clientType.
func (g *generator) newClientNode(parent *node, name string, t model.Type, clientType string, isRequest bool) *node {
	t = schema.UnwrapNullable(t)
	n := &node{parent: parent, name: name, model: t, typeName: g.formatter.FormatType(t), isRequired: true}
	n.indirection = plan.DetectIndirection(clientType, n.typeName)
	newElement := func(element model.Type) func(string) *node {
		return func(name string) *node {
			return g.newClientNode(nil, name, element, g.formatter.FormatType(element), isRequest)
		}
	}
	switch t := t.(type) {
	case *model.Scalar:
		n.kind, n.basic = scalarKinds[t.Kind].kind, scalarKinds[t.Kind].basic
	case *model.Enum:
		n.kind, n.basic = kindEnum, scalarKinds[t.Kind].basic
		for _, v := range t.Values {
			n.values = append(n.values, enumValue{code: g.formatter.Package + "." + v.Name, text: v.Value, words: plan.FormatWords(v.Value)})
		}
	case *model.List:
		n.kind, n.newElement = kindList, newElement(t.Elem)
	case *model.Map:
		n.kind, n.newElement = kindMap, newElement(t.Elem)
	case *model.Struct:
		n.kind, n.listChildren = kindRecord, sync.OnceValue(func() []*node { return g.listProperties(n, t, isRequest) })
	case *model.Union:
		n.kind, n.listChildren = kindUnion, sync.OnceValue(func() []*node { return g.listVariants(n, t, isRequest) })
	}
	return n
}

func (g *generator) listProperties(parent *node, s *model.Struct, isRequest bool) (children []*node) {
	tag := ""
	if variant := parent.findVariant(); isRequest && variant != nil && len(variant.Tags) == 1 {
		tag = parent.parent.model.(*model.Union).Discriminator // the client sets it
	}
	for _, f := range s.Fields {
		if f.IsKey || isRequest && (f.ReadOnly || f.WireName == tag) || !isRequest && f.WriteOnly {
			continue
		}
		child := g.newClientNode(parent, f.Name, f.Type, g.formatter.FormatField(f), isRequest)
		child.wireName, child.words, child.doc, child.isRequired = f.WireName, plan.FormatWords(f.WireName), f.Doc, f.Required
		child.example, _ = validate.ParseJSON(f.Example)
		children = append(children, child)
	}
	for _, f := range s.Choices {
		children = append(children, g.newClientNode(parent, f.Name, f.Type, g.formatter.FormatType(f.Type), isRequest))
	}
	if parent.parent == nil {
		markEnvelopeContent(children, isRequest)
	}
	return children
}

// markEnvelopeContent makes the name of a body's only object optional in a path, if the
// body has no id of its own: the id of {"payment": {"id": 1}} is 1.
func markEnvelopeContent(properties []*node, isRequest bool) {
	objects := filterNodes(properties, func(n *node) bool {
		return n.kind == kindRecord && !n.isMoney() && !auxiliaryPattern.MatchString(n.words)
	})
	if len(objects) != 1 || slices.ContainsFunc(properties, func(n *node) bool { return canonicalizeName(n.words) == "id" }) {
		return
	}
	objects[0].isElidable = len(properties) == 1 || !isRequest && len(properties) <= 4
}

var auxiliaryPattern = regexp.MustCompile(`^(errors?|meta|metadata|links|pagination|paging)$`)

func (g *generator) listVariants(parent *node, u *model.Union, isRequest bool) (children []*node) {
	for _, v := range u.Variants {
		if e, ok := v.Type.(*model.Enum); ok && len(e.Values) == 1 && e.Values[0].Value == "" { // it only clears the property
			continue
		}
		child := g.newClientNode(parent, v.Name, v.Type, g.formatter.FormatOptional(v.Type), isRequest)
		child.isVariant, child.isElidable, child.isRequired, child.doc = true, true, false, parent.doc
		switch name := plan.FormatWords(v.Name); {
		case child.kind != kindRecord:
			child.aliases = []string{name}
		case len(v.Tags) == 1:
			child.words, child.aliases = plan.FormatWords(v.Tags[0]), []string{name}
		default:
			child.words = name
		}
		children = append(children, child)
	}
	// In a response, a union of a string and objects is an id that is expanded only on request.
	if others := filterNodes(children, func(n *node) bool { return n.kind != kindRecord }); !isRequest && len(others) == 1 && others[0].kind == kindString {
		for _, object := range children {
			if id := findNode(object.getChildren(), func(n *node) bool { return n.words == "id" && n.kind == kindString }); id != nil {
				others[0].expandedIDs = append(others[0].expandedIDs, id)
			}
		}
		return others
	}
	return children
}

// findVariant returns the union variant that n is, or nil.
func (n *node) findVariant() *model.Variant {
	if !n.isVariant {
		return nil
	}
	variants := n.parent.model.(*model.Union).Variants
	return variants[slices.IndexFunc(variants, func(v *model.Variant) bool { return v.Name == n.name })]
}

func (g *generator) newParamNode(parent *node, name string, param *model.Param) *node {
	n := g.newClientNode(parent, name, param.Type, g.formatter.FormatParam(param), true)
	n.wireName, n.words, n.doc, n.isRequired = param.WireName, plan.FormatWords(param.WireName), param.Doc, param.Required || param.In == model.InPath
	n.selectsFullResponse = plan.SelectsFullResponse(param)
	n.example, _ = validate.ParseJSON(param.Example)
	return n
}

// listPathAliases returns the further names of a path parameter: {intent} in
// /payment_intents/{intent} is also the "payment intent id", and the "id".
func listPathAliases(op *model.Operation, param *model.Param) (aliases []string) {
	before, after, _ := strings.Cut(op.Path, "/{"+param.WireName+"}")
	resource := plan.ToSingular(plan.FormatWords(before[strings.LastIndex(before, "/")+1:]))
	if name := canonicalizeName(plan.FormatWords(param.WireName)); strings.HasSuffix(" "+name, " id") || strings.HasSuffix(resource, name) {
		if aliases = append(aliases, resource+" id"); after == "" || len(op.PathParams) == 1 && !strings.HasSuffix(after, "s") {
			aliases = append(aliases, "id")
		}
	}
	return aliases
}

// listEnumValues returns the values of an enum or, for a string, those that its description lists.
func (n *node) listEnumValues() []enumValue {
	if n.kind != kindString || n.goType != nil {
		return n.values
	}
	var values []enumValue
	for _, text := range plan.ListDocumentedValues(n.doc) {
		values = append(values, enumValue{code: strconv.Quote(text), text: text, words: plan.FormatWords(text)})
	}
	return values
}

func (n *node) getScalar() *model.Scalar {
	scalar, _ := n.model.(*model.Scalar)
	return cmp.Or(scalar, &model.Scalar{})
}
