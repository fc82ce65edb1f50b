package implement

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

var commandPattern = regexp.MustCompile(`\b(command|cmd|request|req|query|input|params|options|opts|filter|args)$`)

// methodBuilder holds the state of one method's generation.
type methodBuilder struct {
	*generator
	Method
	locals *naming.Scope
	inputs []*node // the parameters, except the context
	zeros  string  // the results that are returned with an error
	body   strings.Builder

	key          *node  // the idempotency key, or nil
	requestPairs []pair // the inputs that are sent
	sampleDepth  int    // the number of lists that enclose the current sample
}

func (g *generator) buildMethod(fn *types.Func, spec plan.MethodSpec) Method {
	signature, content := fn.Signature(), emit.FindSuccessContent(spec.Operation)
	g.formatType(signature) // imports its packages before a variable takes one of their names
	g.usesMinorUnits = content != nil && g.isInMinorUnits(content.Type) || spec.Body != nil && g.isInMinorUnits(spec.Body.Type)
	b := &methodBuilder{generator: g, MethodSpec: spec, locals: g.newLocalScope()}
	var names []string
	for param := range signature.Params().Variables() {
		if isContext(param) && !slices.Contains(names, "ctx") {
			names = append(names, "ctx")
			continue
		}
		n := g.newVariableNode(param, "")
		n.name = allocateLocal(b.locals, cmp.Or(strings.Trim(param.Name(), "_"), n.words, "value"))
		if n.kind == kindRecord && !n.isMoney() {
			n.isElidable = signature.Params().Len() == 2 || commandPattern.MatchString(n.words) || commandPattern.MatchString(n.getTypeWords())
		}
		names, b.inputs = append(names, n.name), append(b.inputs, n)
	}
	results := g.listResults(signature)
	b.zeros = formatZeros(results)

	arguments := b.writeRequest()
	call := fmt.Sprintf("%s.%s.%s(%s)", g.options.Receiver, g.options.Field, spec.Operation.Name, strings.Join(slices.Insert(arguments, 0, "ctx"), ", "))
	b.writeVerb(signature, results, call)
	b.Source = g.formatDeclaration(fn, names, "sends "+spec.Method+" "+spec.Path+".", b.body.String())
	b.TestBody = b.formatTestCall(signature, names)
	return b.Method
}

// formatVerbCall returns the verb's call up to the body of its function, which returns resultType.
func (b *methodBuilder) formatVerbCall(resultType string) string {
	verb, key := "", ""
	switch {
	case b.Class == model.Read:
		verb = "Read"
	case b.Class == model.Once, b.key == nil && b.Key == nil: // an inherently idempotent write also works under Once
		verb = "Once"
	case b.key == nil:
		candidates := rankCandidates(listLeaves(b.inputs), func(n *node) int { return scoreSimilarity(&node{words: "key id"}, n) })
		verb, key = "Keyed", b.locals.AllocateName("key")
		fmt.Fprintf(&b.body, "%s := %s // no field is named Key or IdempotencyKey, and each business action needs its own key%s\n", key, Marker, formatCandidates(candidates))
	default:
		verb, key = "Keyed", new(function).formatString(b.key)
	}
	if key != "" {
		key += ", "
	}
	return fmt.Sprintf("outguard.%s(ctx, %s.%s, %sfunc(ctx outguard.%[1]sContext) (%[5]s, error) {\n", verb, b.options.Receiver, b.options.Field, key, resultType)
}

// writeVerb writes the guarded call, and the return of its results.
func (b *methodBuilder) writeVerb(signature *types.Signature, results []*node, call string) {
	var out *node
	var fields []string
	switch len(results) {
	case 0:
	case 1:
		out = results[0]
	default:
		out = b.declareResults(signature, results)
		for _, field := range out.getChildren() {
			fields = append(fields, "out."+field.name+", ")
		}
	}
	resultType, zero := "struct{}", "struct{}{}"
	if out != nil {
		resultType, zero = out.formatType(), out.formatZero()
	}
	attempt := b.newFunction(b.Name, false, b.locals)
	attempt.zeros = zero + ", "
	b.writeAttempt(attempt, out, call)

	verb := b.formatVerbCall(resultType) + attempt.formatBody() + "})\n"
	switch {
	case len(results) == 1:
		b.body.WriteString("return " + verb)
	case len(results) > 1:
		b.body.WriteString("out, err := " + verb + "return " + strings.Join(fields, "") + "err\n")
	case strings.Contains(b.body.String(), "err :="):
		b.body.WriteString("_, err = " + verb + "return err\n")
	default:
		b.body.WriteString("_, err := " + verb + "return err\n")
	}
}

// declareResults declares a struct with a field for each result, since a verb returns one value.
func (b *methodBuilder) declareResults(signature *types.Signature, results []*node) *node {
	pkg, names := types.NewPackage("", ""), naming.NewScope()
	var fields []*types.Var
	var lines []string
	for i, result := range results {
		name := names.AllocateName(naming.FormatExportedName(cmp.Or(result.words, "value")))
		fields = append(fields, types.NewField(token.NoPos, pkg, name, signature.Results().At(i).Type(), false))
		lines = append(lines, name+" "+result.formatType())
	}
	name := b.options.Names.AllocateName(naming.FormatUnexportedName(b.Name) + "Result")
	b.code.Functions = append(b.code.Functions, fmt.Sprintf("type %s struct {\n%s\n}\n", name, strings.Join(lines, "\n")))
	return b.newDomainNode(nil, "out", types.NewNamed(types.NewTypeName(token.NoPos, pkg, name, nil), types.NewStruct(fields, nil), nil))
}

// writeAttempt writes the body of the verb's function, which returns out, or nothing if out is nil.
func (b *methodBuilder) writeAttempt(f *function, out *node, call string) {
	content := emit.FindSuccessContent(b.Operation)
	if content == nil {
		if out == nil {
			f.writeLine("return struct{}{}, %s", call)
		} else {
			f.writeLine("if err := %s; err != nil {\n%s\n}\nreturn %s, nil // the response has no body", call, f.formatReturn("err"), Marker)
		}
		return
	}
	clientType := b.formatter.FormatResponse(content)
	response := b.newClientNode(nil, "resp", content.Type, clientType, false)
	isMappable := b.ResultName == "" && response.indirection != plan.Nullable
	var check, mapper string
	var user *plan.Function
	var pairs []pair
	if isMappable && out != nil {
		if user = f.findUserFunction(response, out); user == nil {
			mapper = b.requireRecordFunction(response, out, false, plan.ListResponseExamples(content)...)
			pairs = b.responsePairs[mapper]
		} else { // the pairs only select the values of the drill's response
			in := b.newClientNode(nil, "in", content.Type, response.typeName, false)
			pairs, _ = f.matchLeaves(listLeaves([]*node{b.newRootNode("out", out)}), newResponseMatcher(in))
		}
	}
	if isMappable && b.Class != model.Read && user == nil {
		check = b.requireStatusCheck(b.Name, response, pairs)
	}
	if out == nil && check == "" {
		f.writeLine("_, err := %s\nreturn struct{}{}, err", call)
		return
	}
	f.writeLine("resp, err := %s\nif err != nil {\n%s\n}", call, f.formatReturn(plan.FormatCallError(b.Operation, b.options.RequireHelper)))
	if !isMappable {
		f.writeLine("return %s, nil // resp is a stream, or has a field for each status", Marker)
		return
	}
	f.isRead = b.Class == model.Read
	b.operationPairs[b.Operation] = append(b.operationPairs[b.Operation], pairs...)
	b.Response = b.formatSampleResponse(content, b.operationPairs[b.Operation])
	for i, earlier := range b.code.Methods {
		if earlier.Operation == b.Operation { // b.Response serves both methods
			b.code.Methods[i].Response = ""
		}
	}
	_, isNullable := content.Type.(*model.Nullable)
	if response.indirection == plan.Pointer && (isNullable || slices.ContainsFunc(b.Successes, func(r *model.Response) bool { return r.Content == nil })) {
		f.writeNilCheck(response.listNilChecks(), fmt.Sprintf("%s(\"body\")", b.options.RequireHelper("newMissingValueError")))
	}
	if check != "" && out == nil {
		f.writeLine("return struct{}{}, %s(%s)", check, response.formatValue())
		return
	} else if check != "" {
		f.writeLine("if err := %s(%s); err != nil {\n%s\n}", check, response.formatValue(), f.formatReturn("err"))
	}
	switch conversion := mapper + "(" + response.formatValue() + ")"; {
	case user != nil:
		f.writeLine("return %s, nil", wrapValue(out, f.convertValue(response, out)))
	case out.indirection == plan.Direct && f.isRead:
		f.writeLine("return %s, nil", f.writeCall("result", conversion, "err"))
	case out.indirection == plan.Direct:
		f.writeLine("return %s", conversion)
	default:
		f.writeLine("return &%s, nil", f.writeCall("result", conversion, "err"))
	}
}
