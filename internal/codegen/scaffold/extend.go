package scaffold

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/render"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/usercode"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// PlanExtension computes the changes that add req's operations to an existing
// adapter. The changes only insert code into the user's files. It writes nothing.
func PlanExtension(ctx context.Context, req Request) (*Plan, error) {
	p, err := newPlan(req)
	if err != nil {
		return nil, err
	}
	dir, err := FindAdapter(req.Dir, req.Name)
	if err != nil {
		return nil, err
	}
	p.AdapterDir, p.isExtension = p.toRelativePath(dir), true
	client, err := project.LoadClient(dir)
	if err != nil {
		return nil, err
	}
	requests, requested := parseMethodRequests(req.Options.Operations)
	listed := client.Options.Operations
	client.Options.Operations, client.Options.KeepAll = slices.Concat(listed, requested), len(listed) == 0
	client.IsPruned = false // the list lacks the properties that the new methods use
	out, err := client.BuildOutput()
	if err != nil {
		return nil, err
	}
	if p.Methods, err = resolveMethods(requests, out.OperationsByName); err != nil {
		return nil, err
	}

	layout := p.newLayout(client.System, out)
	location := usercode.Location{Root: p.Root, Module: layout.Module, Dir: dir, APIPath: layout.APIPath}
	if pkg, _ := splitPortName(req.Port); pkg != "" {
		location.Port = path.Base(filepath.ToSlash(pkg))
	}
	existing, err := usercode.ReadAdapter(location)
	if err != nil {
		return nil, err
	}
	if err := checkMethodRequests(requests, out.OperationsByName, existing); err != nil {
		return nil, err
	}
	layout.PortPath, p.PortDir = existing.Port.Path, p.toRelativePath(filepath.Dir(existing.Port.DeclFile.Path))
	if err := p.selectExtensionPort(ctx, &layout, existing, req.Document != ""); err != nil {
		return nil, err
	}
	added, err := render.ExtendAdapter(layout, out.API, p.Methods, existing)
	if err != nil {
		return nil, err
	}
	p.addCodeReport(added.Report)
	var errs []error
	for _, file := range slices.Sorted(maps.Keys(added.Files)) {
		p.addMarkers(p.toRelativePath(file), added.Files[file])
		errs = append(errs, p.editFile(p.toRelativePath(file), func(string) (string, error) { return added.Files[file], nil }))
	}
	if len(listed) > 0 {
		settings := path.Join(p.AdapterDir, project.FileName)
		errs = append(errs, p.editFile(settings, func(text string) (string, error) {
			return insertOperations(settings, text, filterUnlisted(requested, listed, out.OperationsByName))
		}))
	}
	p.Warnings = out.Warnings
	p.addExtensionNotes(added, existing)
	return p, errors.Join(errors.Join(errs...), p.addClient(out))
}

// selectExtensionPort makes layout implement the port's own methods if the port declares a
// requested method, or one that the adapter lacks. Otherwise the methods are added to the
// port, unless isPortFixed is set.
func (p *Plan) selectExtensionPort(ctx context.Context, layout *render.Layout, existing *usercode.Adapter, isPortFixed bool) error {
	port, err := p.loadPort(ctx, existing.Port.Interface, nil)
	if port == nil {
		return err
	}
	if !isPortFixed && !slices.ContainsFunc(p.Methods, func(m plan.MethodSpec) bool { return port.FindMethod(m.Name) != nil }) &&
		!slices.ContainsFunc(port.Methods, func(m *types.Func) bool { return !existing.HasMethod(m.Name()) }) {
		return nil
	}
	if err != nil {
		return err
	}
	return p.usePort(layout, port, existing.HasMethod)
}

// FindAdapter returns the directory of the named adapter in the module that contains dir.
func FindAdapter(dir, name string) (string, error) {
	if strings.ContainsAny(name, `./\`) && pathExists(filepath.Join(dir, name, project.FileName)) {
		return filepath.Abs(filepath.Join(dir, name))
	}
	dirs, err := ListAdapters(dir)
	if err != nil {
		return "", err
	}
	switch dirs = slices.DeleteFunc(dirs, func(dir string) bool { return filepath.Base(dir) != name }); len(dirs) {
	case 0:
		return "", diag.Problem{Cause: fmt.Sprintf("the module has no adapter named %q", name), SuggestedFix: "to create it, also pass its DOCUMENT"}
	case 1:
		return dirs[0], nil
	default:
		return "", diag.Problem{Cause: fmt.Sprintf("%d adapters are named %q", len(dirs), name), SuggestedFix: "pass the adapter's directory instead of its name"}
	}
}

// ListAdapters returns the directory of each adapter in the module that contains dir.
func ListAdapters(dir string) ([]string, error) {
	module, err := findModule(dir)
	if err != nil {
		return nil, err
	}
	dirs, err := project.FindAdapters(filepath.Join(module.root, "..."))
	if _, noneFound := errors.AsType[diag.List](err); noneFound {
		return nil, nil
	}
	return dirs, err
}

func checkMethodRequests(requests []methodRequest, operationsByName map[string]*model.Operation, existing *usercode.Adapter) error {
	var problems diag.List
	for _, request := range requests {
		op := operationsByName[request.operation.Text]
		switch caller := existing.FindCaller(op.Name); {
		case request.method == "" && caller != "":
			problems.AddProblem(diag.Pos{}, fmt.Sprintf("%s.%s already sends %q", existing.Type, caller, request.operation.Text), "to add a second method, name it: "+formatRenameExample(request))
		case existing.IsImplemented(request.getMethodName(op)):
			problems.AddProblem(diag.Pos{}, fmt.Sprintf("%s already has a method %s", existing.Type, request.getMethodName(op)), "choose another name, as in "+formatRenameExample(request))
		}
	}
	return problems.GetError()
}

func (p *Plan) addExtensionNotes(added render.Addition, existing *usercode.Adapter) {
	if len(added.Reused) > 0 {
		p.Notes = append(p.Notes, "The new code calls these existing functions: "+strings.Join(added.Reused, ", ")+".")
	}
	if !added.HasDrill {
		p.Notes = append(p.Notes, "The adapter's tests have no guardtest.Calls, so the drill does not cover the new methods.")
	}
	for _, m := range p.Methods {
		if m.Operation == nil {
			continue
		}
		lacksCredential := func(schemes []*model.Scheme) bool {
			return slices.ContainsFunc(schemes, func(s *model.Scheme) bool { return s.Kind != model.MutualTLS && !existing.PassesCredential(s.Name) })
		}
		if alternatives := m.Security; len(alternatives) > 0 && !slices.ContainsFunc(alternatives, func(schemes []*model.Scheme) bool { return !lacksCredential(schemes) }) {
			var names []string
			for _, s := range alternatives[0] {
				names = append(names, s.Name)
			}
			p.Notes = append(p.Notes, fmt.Sprintf("%s needs credentials that the adapter does not pass to its client yet: %s.", m.Name, strings.Join(names, ", ")))
		}
	}
}

// insertOperations returns text, the content of an outguard.yaml, with names added
// to its operations list. The rest of the text is unchanged.
func insertOperations(file, text string, names []string) (string, error) {
	_, _, list, err := parseYAML(file, text, "operations")
	if err != nil || len(names) == 0 {
		return text, err
	}
	problem := diag.Problem{
		Pos: diag.Pos{File: file}, Cause: "cannot insert an operation with the file's current formatting",
		SuggestedFix: "add it to the operations list manually, and run the command again",
	}
	if list == nil || len(list.Content) == 0 {
		return "", problem
	}
	lines, last := slices.Collect(strings.Lines(text)), list.Content[len(list.Content)-1]
	for _, name := range slices.Backward(names) {
		if list.Style == yaml.FlowStyle {
			insertBefore(lines, list.Content[0], project.FormatYAMLScalar(name)+", ")
		} else {
			lines = slices.Insert(lines, last.Line, strings.Repeat(" ", list.Column-1)+"- "+project.FormatYAMLScalar(name)+"\n")
		}
	}
	text = strings.Join(lines, "")
	if _, _, updatedList, err := parseYAML(file, text, "operations"); err != nil || updatedList == nil || len(updatedList.Content) != len(list.Content)+len(names) {
		return "", problem
	}
	return text, nil
}
