package scaffold

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

// methodRequest is one value of --operations: OPERATION or METHOD=OPERATION.
type methodRequest struct {
	method    string // "" if the method is named after the operation
	operation parser.Name
}

func (request methodRequest) getMethodName(op *model.Operation) string {
	return cmp.Or(request.method, plan.SuggestMethodName(op))
}

func parseMethodRequests(names []parser.Name) (requests []methodRequest, operations []parser.Name) {
	for _, name := range names {
		request := methodRequest{operation: name}
		method, operation, hasMethodName := strings.Cut(name.Text, "=")
		if method = strings.TrimSpace(method); hasMethodName && token.IsIdentifier(method) {
			if request.method, request.operation.Text = method, strings.TrimSpace(operation); !token.IsExported(method) {
				request.method = naming.FormatExportedName(method)
			}
		}
		requests, operations = append(requests, request), append(operations, request.operation)
	}
	return requests, operations
}

// resolveMethods returns the requested methods, in the order of requests.
func resolveMethods(requests []methodRequest, operationsByName map[string]*model.Operation) ([]plan.MethodSpec, error) {
	var specs []plan.MethodSpec
	var problems diag.List
	for _, request := range requests {
		op := operationsByName[request.operation.Text]
		spec := plan.MethodSpec{Name: request.getMethodName(op), Operation: op}
		if request.method == "" && slices.ContainsFunc(specs, func(c plan.MethodSpec) bool { return c.Name == spec.Name && c.Operation != op }) {
			spec.Name = op.Name
		}
		switch i := slices.IndexFunc(specs, func(c plan.MethodSpec) bool { return c.Name == spec.Name }); {
		case spec.Name == "System":
			problems.AddProblem(diag.Pos{}, "the method name System is reserved by the adapter", "choose another name, as in "+formatRenameExample(request))
		case i < 0:
			specs = append(specs, spec)
		case specs[i] != spec:
			problems.AddProblem(diag.Pos{}, fmt.Sprintf("two methods would be named %s", spec.Name), "rename one, as in "+formatRenameExample(request))
		}
	}
	return specs, problems.GetError()
}

func formatRenameExample(request methodRequest) string {
	return fmt.Sprintf("--operations %q", "Name="+request.operation.Text)
}

// filterUnlisted returns the names whose operations are not in listed, without duplicates.
func filterUnlisted(names, listed []parser.Name, operationsByName map[string]*model.Operation) []string {
	seen := map[*model.Operation]bool{}
	for _, name := range listed {
		seen[operationsByName[name.Text]] = true
	}
	var texts []string
	for _, name := range names {
		if op := operationsByName[name.Text]; !seen[op] {
			seen[op], texts = true, append(texts, name.Text)
		}
	}
	return texts
}
