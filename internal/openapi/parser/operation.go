package parser

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// operation is a model operation with its source nodes.
type operation struct {
	*model.Operation
	document.Report

	node     node
	item     pathItem
	pathKey  string // as written in the document
	template pathTemplate
	override Override

	requiredKeys    []*model.Scheme            // the API keys that are also required parameters
	declaresSuccess bool                       // it has a 2xx response
	scopes          map[*model.Scheme][]string // of the first alternative that uses each OAuth scheme
}

// pathItem is the entry of a path and, if the entry has a $ref, its target.
type pathItem struct{ entry, target node }

// getLabel returns the name by which a user can select op.
func (op *operation) getLabel() string { return cmp.Or(op.ID, op.Method+" "+op.pathKey) }

// newUsage returns the usage of a schema whose type is named op.Name + suffix.
func (op *operation) newUsage(suffix string) schema.Usage {
	return schema.Usage{Name: op.Name + suffix, Report: &op.Report}
}

// resolveUsage is like newUsage for the schema of the parameter, body or response n. If n
// is a component, the type is named after it, independent of which operation uses it first.
func (r *reader) resolveUsage(op *operation, n node, suffix, role string) schema.Usage {
	usage := op.newUsage(suffix)
	if name, ok := r.componentNames[n]; ok {
		usage.Name = strings.TrimSuffix(naming.FormatExportedName(name), role) + role
	}
	return usage
}

// findComponents records the names of the parameters, bodies and responses that operations can share.
func (r *reader) findComponents() {
	r.componentNames = map[node]string{}
	for _, section := range []string{"parameters", "requestBodies", "responses"} {
		var discardedReport document.Report // a broken reference is reported where it is used
		for name, entry := range r.doc.FollowRefs(r.doc.Root.GetChild("components").GetChild(section).FallBackTo(r.doc.Root.GetChild(section)), &discardedReport, "").IterateEntries() {
			if n := r.doc.FollowRefs(entry, &discardedReport, ""); n == entry || n.IsPresent() && r.componentNames[n] == "" {
				r.componentNames[n] = name
			}
		}
	}
}

var (
	httpMethods  = []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}
	pathItemKeys = []string{"$ref", "summary", "description", "servers", "parameters"}
)

// findOperations lists and names the operations, in the document's order.
func (r *reader) findOperations() {
	// An unreadable path is an error, or a warning if Options.Operations selects operations.
	var pathReport document.Report
	for _, section := range []string{"paths", "x-ms-paths"} {
		for key, item := range r.doc.FollowRefs(r.doc.Root.GetChild(section), &pathReport, "").IterateEntries() {
			if strings.HasPrefix(key, "x-") {
				continue
			}
			fullItem := pathItem{entry: item}
			if target := r.doc.FollowRefs(item, &pathReport, ""); target != item {
				fullItem.target = target
			}
			r.readPathItem(key, fullItem.entry, fullItem, &pathReport)
			r.readPathItem(key, fullItem.target, fullItem, &pathReport)
		}
	}
	if len(r.opts.Operations) > 0 {
		pathReport.Warnings, pathReport.Errors = append(pathReport.Warnings, pathReport.Errors...), nil
	}
	r.MergeReport(&pathReport)
	if len(r.ops) == 0 {
		r.AddWarning(r.doc.Root.GetChild("paths").FallBackTo(r.doc.Root), "the document has no callable operations", "the client has no methods")
	}

	candidates := make([][]string, len(r.ops))
	firstOpByID := map[string]*operation{}
	for i, op := range r.ops {
		candidates[i] = []string{deriveNameFromPath(op)}
		if len(naming.SplitWords(op.ID)) == 0 {
			continue
		}
		name := naming.FormatExportedName(op.ID)
		candidates[i] = []string{name, name + "Operation"}
		if other, ok := firstOpByID[op.ID]; ok {
			op.AddWarning(op.node.GetChild("operationId"), fmt.Sprintf("%s %s also has the operationId %q", other.Method, other.pathKey, op.ID), "this operation is named after its method and path")
			candidates[i] = []string{deriveNameFromPath(op)}
		} else {
			firstOpByID[op.ID] = op
		}
	}
	r.methodScope = naming.NewScope("System")
	for i, name := range r.methodScope.AllocateNames(candidates) {
		r.ops[i].Name = name
	}
}

// readPathItem adds the operations in item, which is fullItem.entry or fullItem.target.
func (r *reader) readPathItem(path string, item node, fullItem pathItem, pathReport *document.Report) {
	for _, n := range []node{item, item.GetChild("additionalOperations")} {
		switch cause := fmt.Sprintf("the operations of %s are not in an object", path); {
		case n.GetText() == "" && len(n.ListItems()) == 0:
		case strings.HasPrefix(path, "/"):
			pathReport.AddError(n, cause, "list them by method, or reference their file with $ref")
		default:
			pathReport.AddWarning(n, cause, "it is not read as a path")
		}
	}
	for key, value := range item.IterateEntries() {
		switch {
		case slices.Contains(httpMethods, strings.ToLower(key)):
			r.addOperation(strings.ToUpper(key), path, value, fullItem, pathReport)
		case key == "additionalOperations":
			for method, value := range value.IterateEntries() {
				r.addOperation(method, path, value, fullItem, pathReport)
			}
		case !slices.Contains(pathItemKeys, key) && (!strings.HasPrefix(key, "x-") || value.GetChild("responses").IsPresent()):
			pathReport.AddWarning(value, fmt.Sprintf("%q under %s is not an HTTP method", key, path), "it is ignored")
		}
	}
}

func (r *reader) addOperation(method, path string, entry node, item pathItem, pathReport *document.Report) {
	n := r.doc.FollowRefs(entry, pathReport, "")
	switch {
	case !n.IsPresent():
		return
	case !httpguts.ValidHeaderFieldName(method) || n.GetKind() != document.Object && n.GetKind() != document.Null:
		pathReport.AddError(n, fmt.Sprintf("%q under %s is not an operation", method, path), "correct it or remove it with an overlay")
		return
	}
	op := &operation{node: n, item: item, pathKey: path, template: parseTemplate(path)}
	op.Operation = &model.Operation{
		ID: n.GetChild("operationId").GetTrimmedText(), Method: method, Path: op.template.path, FixedQuery: op.template.query,
		Summary: n.GetChild("summary").GetTrimmedText(), Doc: n.GetChild("description").GetTrimmedText(),
		Deprecated: n.GetChild("deprecated").IsTrue(), Pos: n.GetPosition(),
	}
	for _, warning := range op.template.warnings {
		op.AddWarning(entry, fmt.Sprintf("the path %q %s", path, warning.cause), warning.interpretation)
	}
	r.ops = append(r.ops, op)
}

// deriveNameFromPath returns a name such as GetPetsByIDToys for GET /pets/{id}/toys.
func deriveNameFromPath(op *operation) string {
	name := naming.FormatExportedName(strings.ToLower(op.Method)) + naming.FormatSuffix(strings.ReplaceAll(op.pathKey, "{", "/by/"))
	if len(naming.SplitWords(op.pathKey)) == 0 {
		name += "Root"
	}
	return name
}
