package implement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
)

// requireStatusCheck returns the name of a function that turns a rejection in a write's 2xx
// response into an error, or "" if none is needed: pairs give the status to the caller.
func (g *generator) requireStatusCheck(method string, response *node, pairs []pair) string {
	in := g.newClientNode(nil, "in", response.model, response.typeName, false)
	m := newResponseMatcher(in)
	status := findNode(slices.Concat(m.byName["status"], m.byName["success"], m.byName["ok"]), func(n *node) bool {
		return n.kind == kindBool || slices.ContainsFunc(n.listEnumValues(), func(v enumValue) bool {
			return failurePattern.MatchString(v.words) || canonicalizeName(v.words) == "canceled"
		})
	})
	if status == nil || slices.ContainsFunc(pairs, func(p pair) bool { return p.client.formatSelector() == status.formatSelector() }) {
		return ""
	}
	name := g.options.Names.AllocateName("check" + method + "Response")
	f := g.newFunction(name, false, g.newLocalScope())
	if nilChecks := status.listNilChecks(); len(nilChecks) > 0 {
		f.writePresenceCheck(nilChecks, status)
	}
	rejection := fmt.Sprintf("fault.Refused(errors.New(%q))", "the provider declined the request")
	if status.kind == kindBool {
		f.writeLine("if !%s {\nreturn %s\n}\nreturn nil", status.formatValue(), rejection)
	} else {
		f.writeStatusSwitch(method, status, rejection, findStatusDoubt(m))
	}
	g.code.Functions = append(g.code.Functions, fmt.Sprintf("// %s returns an error unless the provider accepted the write, since the result has no status.\nfunc %[1]s(in %s) error {\n%s}\n", name, in.typeName, f.formatBody()))
	return name
}

func (f *function) writeStatusSwitch(method string, status *node, rejection, doubt string) {
	verb := strings.TrimSuffix(strings.Fields(canonicalizeName(plan.FormatWords(method)))[0], "e")
	f.writeLine("switch %s {", status.formatValue())
	for _, v := range status.listEnumValues() {
		switch words := canonicalizeName(v.words); {
		case failurePattern.MatchString(words):
			f.writeLine("case %s:\nreturn %s", v.code, rejection)
		case doubt == "" && (successPattern.MatchString(words) || words == verb+"ed"):
			f.writeLine("case %s:\nreturn nil", v.code)
		case doubt != "":
			f.writeLine("case %s:\nreturn %s // %s", v.code, Marker, doubt)
		default:
			f.writeLine("case %s:\nreturn %s // %q may not be a success; candidates: nil, fault.Refused(err), fault.InDoubt(err)", v.code, Marker, v.text)
		}
	}
	f.writeLine("default:\nreturn %s(%s)\n}", f.options.RequireHelper("newUnlistedValueError"), status.formatValue())
}
