package implement

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/sample"
)

// The sample amount, in a currency with two decimal places.
const (
	sampleMinorUnits = "1900"
	sampleDecimal    = "19.00"
	sampleCurrency   = "EUR"
)

// formatTestCall returns the statements that call the method with sample arguments. names are its parameters' names.
func (b *methodBuilder) formatTestCall(signature *types.Signature, names []string) string {
	var arguments []string
	for _, name := range names {
		argument := name
		if n := findNode(b.inputs, func(n *node) bool { return n.name == name }); n != nil {
			argument = cmp.Or(b.formatSample(n, b.requestPairs), n.formatZero())
		}
		arguments = append(arguments, argument)
	}
	if signature.Variadic() {
		arguments[len(arguments)-1] += "..."
	}
	call := fmt.Sprintf("g.%s(%s)", b.Name, strings.Join(arguments, ", "))
	switch resultCount := signature.Results().Len() - 1; resultCount {
	case 0:
		return "return nil, " + call
	case 1:
		return "return " + call
	default:
		return "result, " + strings.Repeat("_, ", resultCount-1) + "err := " + call + "\nreturn result, err"
	}
}

// formatSample returns a value of the domain node n that the provider accepts, or "" for its zero value.
func (b *methodBuilder) formatSample(n *node, pairs []pair) string {
	client := &node{}
	if i := slices.IndexFunc(pairs, func(p pair) bool { return p.domain == n }); i >= 0 {
		client = pairs[i].client
	}
	var code string
	switch n.kind {
	case kindRecord:
		code = b.formatRecordSample(n, client, pairs)
	case kindList:
		if client.kind == kindList {
			element, clientElement := newElements(n, client, "item")
			if b.sampleDepth++; b.sampleDepth <= 2 {
				code = n.typeName + "{" + cmp.Or(b.formatSample(element, []pair{{element, clientElement}}), element.formatZero()) + "}"
			}
			b.sampleDepth--
		}
	case kindTime:
		code = fmt.Sprintf("time.Unix(%d, 0).UTC()", sample.ReadableTime.Unix())
	case kindEnum:
		clientValues := listClientValues(n, client)
		code = n.values[max(0, slices.IndexFunc(n.values, func(v enumValue) bool { _, ok := matchEnumValue(v, clientValues); return ok }))].code
	case kindOpaque:
		code = map[string]string{"io.Reader": `strings.NewReader("sample")`, "[]byte": `[]byte("sample")`}[n.typeName]
	case kindMap, kindText:
	default:
		if code = fmt.Sprint(selectSampleScalar(n, client, true)); n == b.key {
			code = "key-1"
		}
		if n.kind == kindString {
			code = strconv.Quote(code)
		}
		if n.indirection == plan.Pointer && n.typeName != "string" && n.typeName != "bool" {
			code = n.typeName + "(" + code + ")"
		}
	}
	switch {
	case code == "" || n.indirection == plan.Direct:
		return code
	case strings.HasSuffix(code, "}"):
		return "&" + code
	default:
		return "new(" + code + ")"
	}
}

func (b *methodBuilder) formatRecordSample(n, client *node, pairs []pair) string {
	if n.isRecursive() || n.getDepth() > maxSearchDepth {
		return ""
	}
	if client.model != nil { // it has its own mapper function
		n, client = b.newRootNode("in", n), b.newClientNode(nil, "out", client.model, client.typeName, true)
		pairs, _ = b.newFunction("", true, nil).matchLeaves(listLeaves([]*node{n}), newMatcher([]*node{client}, true))
	}
	var elements []string
	variants := map[*node]*node{} // the variant that the sample sets, by union
	for _, child := range n.getChildren() {
		if code := b.formatSample(child, pairs); code != "" && selectVariants(child, pairs, variants) {
			elements = append(elements, child.name+": "+code+",\n")
		}
	}
	return n.typeName + "{\n" + strings.Join(elements, "") + "}"
}

// selectVariants records the variants to which the domain node n is sent. It returns
// false if a union already has another variant.
func selectVariants(n *node, pairs []pair, variants map[*node]*node) bool {
	for _, p := range pairs {
		if !slices.Contains(p.domain.listPath(), n) {
			continue
		}
		for _, variant := range filterNodes(p.client.listPath(), func(step *node) bool { return step.isVariant }) {
			if selected := variants[variant.parent]; selected != nil && selected != variant {
				return slices.ContainsFunc(pairs, func(other pair) bool {
					return slices.Contains(other.domain.listPath(), n) && slices.Contains(other.client.listPath(), selected)
				})
			}
			variants[variant.parent] = variant
		}
	}
	return true
}

// selectSampleScalar returns a value for n, a domain value in a request or a client value
// in a response. client is its property, whose constraints the value satisfies.
func selectSampleScalar(n, client *node, isRequest bool) any {
	values := client.listEnumValues()
	switch {
	case n.isCurrency():
		code := sampleCurrency
		if client.kind == kindEnum && !slices.ContainsFunc(values, func(v enumValue) bool { return strings.EqualFold(v.text, code) }) {
			code = strings.ToUpper(values[0].text)
		}
		if n.isLowerCase() {
			return strings.ToLower(code)
		}
		return code
	case n.isAmount() && n.kind == kindInteger:
		return json.Number(sampleMinorUnits)
	case n.isAmount() && n.kind == kindString:
		return sampleDecimal
	case n.isAmount():
		return json.Number(sampleDecimal)
	case n.kind == kindBool:
		return true
	case client.kind == kindEnum && client.basic != "string":
		return json.Number(values[0].text)
	case client.kind == kindEnum, len(values) > 0 && client.decidesResult():
		return values[max(0, slices.IndexFunc(values, func(v enumValue) bool {
			return successPattern.MatchString(v.words) || canonicalizeName(v.words) == "authorized"
		}))].text
	}
	scalar := client.getScalar()
	if client.model == nil && n.kind != kindString {
		scalar = &model.Scalar{Kind: model.Int32}
	}
	return sample.GenerateReadableScalar(scalar, n.name, client.example, isRequest)
}

// formatSampleResponse returns a successful response as JSON, with valid values for the client
// values of pairs, and for those that any mapper may require. It returns "" for another format.
func (g *generator) formatSampleResponse(content *model.Content, pairs []pair) string {
	options := sample.Options{Response: true, First: true}
	root, isObject := sample.GenerateValue(content.Type, options).(map[string]any)
	if content.Format != model.JSON || !isObject {
		return ""
	}
	m := newResponseMatcher(g.newClientNode(nil, "in", content.Type, g.formatter.FormatType(content.Type), false))
	var essentialPairs []pair
	for _, name := range []string{"id", "status", "success", "ok", "amount", "currency"} {
		for _, n := range m.byName[name] {
			essentialPairs = append(essentialPairs, pair{&node{}, n})
		}
	}
	for _, p := range append(essentialPairs, pairs...) {
		path := filterNodes(p.client.listPath(), func(n *node) bool { return n.wireName != "" })
		isInVariant := slices.ContainsFunc(p.client.parent.listPath(), func(n *node) bool { return n.isVariant })
		if len(path) == 0 || isInVariant || p.client.basic == "" {
			continue
		}
		object := root
		for _, step := range path[:len(path)-1] {
			inner, ok := object[step.wireName].(map[string]any)
			if !ok {
				inner, _ = sample.GenerateValue(step.model, options).(map[string]any)
			}
			object[step.wireName], object = inner, inner
		}
		value := selectSampleScalar(p.client, p.client, false)
		switch {
		case p.client.isAmount(), p.client.kind != kindString:
		case p.domain.kind == kindTime:
			value = sample.ReadableTime.Format(time.RFC3339)
		case p.domain.kind == kindText && strings.Contains(p.domain.getTypeWords(), "uuid"):
			value = sample.GenerateReadableScalar(&model.Scalar{Format: "uuid"}, "", nil, false)
		case p.domain.kind == kindEnum && len(p.client.listEnumValues()) == 0 && !p.domain.isCurrency():
			value = cmp.Or(listTexts(listClientValues(p.domain, p.client))...)
		}
		if object != nil {
			object[path[len(path)-1].wireName] = value
		}
	}
	text, _ := json.MarshalIndent(root, "\t", "\t") // a sample contains only encodable values
	return string(text)
}

func listTexts(values []enumValue) (texts []string) {
	for _, v := range values {
		texts = append(texts, v.text)
	}
	return texts
}
