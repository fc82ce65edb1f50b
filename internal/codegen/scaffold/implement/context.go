package implement

import (
	"fmt"
	"slices"
	"strings"
)

// needsContext reports whether the request mapper f, or a mapper that it calls, has a required
// property with no source. Such a value is often a setting of the adapter or of the tenant, such as
// a merchant account. visited has the conversions that were already examined.
func (f *function) needsContext(visited map[[2]string]bool) bool {
	var visit func(source, target *node) bool
	visit = func(source, target *node) bool {
		key := [2]string{source.typeName, target.typeName}
		if visited[key] || source.typeName == target.typeName || f.findUserFunction(source, target) != nil {
			return false
		}
		visited[key] = true
		switch source.kind {
		case kindList, kindMap:
			return visit(newElements(source, target, "item"))
		case kindRecord:
			nested := f.newFunction("", true, f.newLocalScope())
			in, out := nested.newRecordVariables(source, target)
			nested.planRecordRequest(in, out)
			return nested.needsContext(visited)
		default:
			return false
		}
	}
	return f.hasRequiredMarker || slices.ContainsFunc(f.sentPairs, func(p pair) bool { return visit(p.domain, p.client) })
}

// declareMapper returns the declaration of f up to its results. A mapper that needs the context
// is a method of the adapter, and has ctx before params.
func (f *function) declareMapper(params ...string) string {
	receiver := ""
	if f.needsContext(map[[2]string]bool{}) {
		f.takesContext[f.name] = true
		receiver, params = fmt.Sprintf("(%s *%s) ", f.options.Receiver, f.options.Type), slices.Insert(params, 0, "ctx context.Context")
	}
	return fmt.Sprintf("func %s%s(%s)", receiver, f.name, strings.Join(params, ", "))
}

// formatMapperCall returns the call of the declared mapper name.
func (g *generator) formatMapperCall(name string, arguments ...string) string {
	if g.takesContext[name] {
		name, arguments = g.options.Receiver+"."+name, slices.Insert(arguments, 0, "ctx")
	}
	return name + "(" + strings.Join(arguments, ", ") + ")"
}
