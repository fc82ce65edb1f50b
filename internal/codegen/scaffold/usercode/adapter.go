package usercode

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/diag"
)

// Location identifies an adapter in a module.
type Location struct {
	Root, Module string // the module's directory and path
	Dir          string // the adapter's directory
	APIPath      string // the import path of the generated client
	Port         string // the port's package, if the user named it
}

// Adapter is the parsed source of an existing adapter.
type Adapter struct {
	*Package
	Type, Receiver, Field string // its methods call Receiver.Field
	DeclFile              *File  // declares Type
	Port                  Port

	location Location
}

// Port is the interface that an adapter implements.
type Port struct {
	*Package
	Path, Interface string
	DeclFile        *File // declares Interface

	methods *ast.FieldList
}

// AddMethods adds signatures to the interface.
func (p Port) AddMethods(signatures string) {
	p.DeclFile.insertCode(p.DeclFile.getOffset(p.methods.Closing), "\n"+signatures+"\n")
}

// ReadAdapter finds the struct that holds the generated client, and the port that it implements.
func ReadAdapter(location Location) (*Adapter, error) {
	pkg, err := readPackage(location.Dir)
	if err != nil {
		return nil, err
	}
	a := &Adapter{Package: pkg, location: location}
	problem := diag.Problem{Pos: diag.Pos{File: location.Dir}}
	for f, spec := range iterateDecls[*ast.TypeSpec](pkg.Files) {
		s, ok := spec.Type.(*ast.StructType)
		if !ok {
			continue
		}
		for _, field := range s.Fields.List {
			if a.resolveSelector(f, stripPointer(field.Type), location.APIPath) != "Client" || len(field.Names) == 0 {
				continue
			}
			if a.Type == "" || spec.Name.Name == "Adapter" {
				a.Type, a.Field, a.DeclFile = spec.Name.Name, field.Names[0].Name, f
			}
		}
	}
	if a.Type == "" {
		problem.Cause = fmt.Sprintf("no struct has a field of type *%s.Client, so there is no adapter to add a method to", path.Base(location.APIPath))
		problem.SuggestedFix = "list the operation in outguard.yaml, run `outguard generate` and write the method manually"
		return nil, problem
	}
	a.Receiver = "a"
	for _, fn := range a.listMethods() {
		if names := fn.Recv.List[0].Names; len(names) > 0 && names[0].Name != "_" {
			a.Receiver = names[0].Name
		}
	}

	ports, err := a.findPorts()
	switch {
	case err != nil:
		return nil, err
	case len(ports) == 1:
		a.Port = ports[0]
		return a, nil
	case len(ports) == 0:
		problem.Cause = a.Type + " implements no interface from the packages that it imports from this module"
	default:
		problem.Cause = fmt.Sprintf("%s implements both %s.%s and %s.%s", a.Type, ports[0].Name, ports[0].Interface, ports[1].Name, ports[1].Interface)
	}
	problem.SuggestedFix = fmt.Sprintf("identify its port with a declaration such as `var _ payment.Gateway = (*%s)(nil)`, or with --port", a.Type)
	return nil, problem
}

// findPorts returns the interfaces that a `var _ I = ...` declaration asserts for the
// adapter or, if there are none, the interfaces whose methods the adapter has.
func (a *Adapter) findPorts() ([]Port, error) {
	imported := map[string]bool{}
	for _, f := range a.Files {
		for _, importPath := range f.listImports(nil) {
			imported[importPath] = true
		}
	}
	var asserted, implemented []Port
	for _, importPath := range slices.Sorted(maps.Keys(imported)) {
		dir, ok := strings.CutPrefix(importPath+"/", a.location.Module+"/")
		if !ok || importPath == a.location.APIPath || a.location.Port != "" && path.Base(importPath) != a.location.Port {
			continue
		}
		pkg, err := readPackage(filepath.Join(a.location.Root, filepath.FromSlash(dir)))
		if errors.Is(err, fs.ErrNotExist) { // the package is in another module, or is not generated yet
			continue
		} else if err != nil {
			return nil, err
		}
		for f, spec := range iterateDecls[*ast.TypeSpec](pkg.Files) {
			if methods, ok := spec.Type.(*ast.InterfaceType); ok && spec.Name.IsExported() {
				port := Port{Package: pkg, Path: importPath, Interface: spec.Name.Name, DeclFile: f, methods: methods.Methods}
				if a.assertsPort(port) {
					asserted = append(asserted, port)
				} else if names := listFieldNames(port.methods); len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !a.HasMethod(name) }) {
					implemented = append(implemented, port)
				}
			}
		}
	}
	if len(asserted) > 0 {
		return asserted, nil
	}
	return implemented, nil
}

func (a *Adapter) assertsPort(port Port) bool {
	for f, spec := range iterateDecls[*ast.ValueSpec](a.Files) {
		if len(spec.Values) == 1 && strings.Contains(types.ExprString(spec.Values[0]), a.Type) && port.resolveSelector(f, spec.Type) == port.Interface {
			return true
		}
	}
	return false
}

func listFieldNames(list *ast.FieldList) []string {
	var names []string
	for _, field := range list.List {
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

// resolveSelector returns y if expr is x.y, and x is f's name for the package at importPath.
func (a *Adapter) resolveSelector(f *File, expr ast.Expr, importPath string) string {
	return resolveQualifiedName(f, expr, path.Base(importPath), importPath)
}

func (p Port) resolveSelector(f *File, expr ast.Expr) string {
	return resolveQualifiedName(f, expr, p.Name, p.Path)
}

func resolveQualifiedName(f *File, expr ast.Expr, name, importPath string) string {
	if selector, ok := expr.(*ast.SelectorExpr); ok && f.listImports(map[string]string{name: importPath})[types.ExprString(selector.X)] == importPath {
		return selector.Sel.Name
	}
	return ""
}

func (a *Adapter) listMethods() []*ast.FuncDecl {
	var methods []*ast.FuncDecl
	for _, fn := range iterateDecls[*ast.FuncDecl](a.Files) {
		if receiver := listFieldTypes(fn.Recv); len(receiver) == 1 && types.ExprString(stripPointer(receiver[0])) == a.Type {
			methods = append(methods, fn)
		}
	}
	return methods
}

// findUnsupportedMethod returns the named method if its only statement reports that it has no operation.
func (a *Adapter) findUnsupportedMethod(name string) *ast.FuncDecl {
	for _, fn := range a.listMethods() {
		if fn.Name.Name != name || fn.Body == nil || len(fn.Body.List) != 1 {
			continue
		}
		if s, ok := fn.Body.List[0].(*ast.ReturnStmt); ok && len(s.Results) > 0 && strings.HasPrefix(types.ExprString(s.Results[len(s.Results)-1]), plan.UnsupportedHelper) {
			return fn
		}
	}
	return nil
}

// IsImplemented reports whether the adapter has the named method, and it is not the placeholder for a missing operation.
func (a *Adapter) IsImplemented(name string) bool {
	return a.HasMethod(name) && a.findUnsupportedMethod(name) == nil
}

// RemoveUnsupportedMethod removes the placeholder for the named method, if there is one.
func (a *Adapter) RemoveUnsupportedMethod(name string) {
	placeholder := a.findUnsupportedMethod(name)
	for f, fn := range iterateDecls[*ast.FuncDecl](a.Files) {
		if start := fn.Pos(); fn == placeholder {
			if fn.Doc != nil {
				start = fn.Doc.Pos()
			}
			f.removeCode(f.getOffset(start), f.getOffset(fn.End()))
		}
	}
}

// HasMethod reports whether the adapter has a method with that name.
func (a *Adapter) HasMethod(name string) bool {
	return slices.ContainsFunc(a.listMethods(), func(fn *ast.FuncDecl) bool { return fn.Name.Name == name })
}

// FindCaller returns the name of an adapter method that calls the client method operation, or "".
func (a *Adapter) FindCaller(operation string) string {
	for _, fn := range a.listMethods() {
		for n := range ast.Preorder(fn) {
			if call, ok := n.(*ast.SelectorExpr); ok && call.Sel.Name == operation && strings.HasSuffix(types.ExprString(call.X), "."+a.Field) {
				return fn.Name.Name
			}
		}
	}
	return ""
}

// DescribeCode returns the existing domain types and mapper functions.
func (a *Adapter) DescribeCode() plan.ExistingCode {
	existing := plan.ExistingCode{Names: a.Port.ListNames(), Types: a.Port.describeTypes()}
	for f, fn := range iterateDecls[*ast.FuncDecl](a.Files) {
		params, results := listFieldTypes(fn.Type.Params), listFieldTypes(fn.Type.Results)
		returnsError := len(results) == 2 && types.ExprString(results[1]) == "error"
		if fn.Recv != nil || len(params) != 1 || len(results) != 1 && !returnsError {
			continue
		}
		api, domain := stripPointer(params[0]), results[0]
		isRequest := a.Port.resolveSelector(f, api) != ""
		if isRequest {
			api, domain = domain, api
		}
		if apiName, domainName := a.resolveSelector(f, api, a.location.APIPath), a.Port.resolveSelector(f, domain); apiName != "" && domainName != "" {
			existing.Functions = append(existing.Functions, plan.Function{
				Name: fn.Name.Name, API: path.Base(a.location.APIPath) + "." + apiName, Domain: domainName,
				IsRequest: isRequest, ReturnsError: returnsError, ByPointer: stripPointer(params[0]) != params[0],
			})
		}
	}
	return existing
}

// ListSignatures returns the signature of each function by name, as in "(string) *string".
func (a *Adapter) ListSignatures() map[string]string {
	formatTypes := func(list *ast.FieldList) string {
		var typeNames []string
		for _, typ := range listFieldTypes(list) {
			typeNames = append(typeNames, types.ExprString(typ))
		}
		return strings.Join(typeNames, ", ")
	}
	signatures := map[string]string{}
	for _, fn := range iterateDecls[*ast.FuncDecl](a.Files) {
		if fn.Recv == nil {
			signatures[fn.Name.Name] = "(" + formatTypes(fn.Type.Params) + ") " + formatTypes(fn.Type.Results)
		}
	}
	return signatures
}

// ListImportNames returns the names under which the package's files import packages.
func (a *Adapter) ListImportNames() []string {
	var names []string
	for _, f := range a.Files {
		names = slices.AppendSeq(names, maps.Keys(f.listImports(nil)))
	}
	return names
}

// PassesCredential reports whether the adapter passes credential to the client. It
// returns true if the adapter has no composite literal of the client's Credentials.
func (a *Adapter) PassesCredential(credential string) bool {
	typeNames, passed := false, false
	for _, f := range a.Files {
		for n := range ast.Preorder(f.syntax) {
			switch n := n.(type) {
			case *ast.CompositeLit:
				typeNames = typeNames || a.resolveSelector(f, n.Type, a.location.APIPath) == "Credentials"
			case *ast.Ident:
				passed = passed || n.Name == credential
			}
		}
	}
	return passed || !typeNames
}
