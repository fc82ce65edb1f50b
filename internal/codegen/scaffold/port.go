package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/implement"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/render"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/usercode"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

// Marker is a line of the new code that the user must complete.
type Marker struct {
	Pos  diag.Pos // File is relative to the module's root
	Line string
}

// splitPortName splits PACKAGE.INTERFACE. The interface is "" if name has none.
func splitPortName(name string) (pkg, interfaceName string) {
	if i := strings.LastIndex(name, "."); i > 0 && token.IsIdentifier(name[i+1:]) && token.IsExported(name[i+1:]) {
		return name[:i], name[i+1:]
	}
	return name, ""
}

// resolvePort sets p.PortDir, and returns the port if its package exists. It returns nil for a new port.
func (p *Plan) resolvePort(ctx context.Context, req Request, requests []methodRequest) (*implement.Port, error) {
	pkg, interfaceName := splitPortName(cmp.Or(req.Port, req.Name+"port"))
	isPath := strings.ContainsAny(pkg, `./\`)
	p.PortDir = "internal/core/" + pkg
	switch inModule, isImportPath := strings.CutPrefix(pkg+"/", p.module.Module.Mod.Path+"/"); {
	case isPath && isImportPath:
		p.PortDir = path.Clean(inModule)
	case isPath:
		dir, err := filepath.Abs(filepath.Join(req.Dir, pkg))
		if err != nil {
			return nil, err
		}
		p.PortDir = p.toRelativePath(dir)
	case req.Port != "" && !containsGoFiles(p.joinPath(p.PortDir)):
		switch dirs := p.findPortDirs(pkg); len(dirs) {
		case 0:
		case 1:
			p.PortDir = dirs[0]
		default:
			return nil, diag.Problem{Cause: fmt.Sprintf("%d packages are named %s", len(dirs), pkg), SuggestedFix: "pass the directory, as in --port ./" + dirs[0]}
		}
	}
	switch {
	case filepath.IsLocal(p.PortDir) && containsGoFiles(p.joinPath(p.PortDir)):
		return p.loadPort(ctx, interfaceName, requests)
	case isPath || interfaceName != "":
		return nil, diag.Problem{Cause: fmt.Sprintf("the module has no package %s", pkg), SuggestedFix: "write the port first, or pass only a new package's name to --port"}
	default:
		return nil, checkNewPortName(req.Name, pkg)
	}
}

func containsGoFiles(dir string) bool {
	entries, _ := os.ReadDir(dir) // a missing directory has no files
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" })
}

// findPortDirs returns the module's directories with that name whose packages declare an interface.
func (p *Plan) findPortDirs(name string) (dirs []string) {
	_ = fs.WalkDir(os.DirFS(p.Root), ".", func(dir string, entry fs.DirEntry, _ error) error { // an unreadable directory is skipped
		switch base := path.Base(dir); {
		case dir == "." || !entry.IsDir():
		case base[0] == '.', base[0] == '_', base == "vendor", base == "testdata", base == "node_modules", pathExists(p.joinPath(dir, "go.mod")):
			return fs.SkipDir
		case base == name && dir != p.AdapterDir && usercode.DeclaresInterface(p.joinPath(dir)):
			dirs = append(dirs, dir)
		}
		return nil
	})
	return dirs
}

// loadPort type-checks the package in p.PortDir, and returns the named interface or, if
// interfaceName is "", the only one that has the requested methods. If the interface
// exists but cannot be implemented, it returns both the port and the error.
func (p *Plan) loadPort(ctx context.Context, interfaceName string, requests []methodRequest) (*implement.Port, error) {
	config := &packages.Config{
		Context: ctx, Dir: p.Root, BuildFlags: []string{"-buildvcs=false"},
		Mode: packages.NeedName | packages.NeedImports | packages.NeedTypes | packages.NeedSyntax,
	}
	// Type errors are ignored, because a port may import fault before go.mod requires it.
	loaded, err := packages.Load(config, "./"+p.PortDir)
	if err != nil {
		return nil, fmt.Errorf("cannot load the port in %s: %w", p.PortDir, err)
	}
	problem := diag.Problem{Pos: diag.Pos{File: p.PortDir}}
	if len(loaded) != 1 || loaded[0].Types == nil {
		problem.Cause, problem.SuggestedFix = "the go command cannot load the package", "make it compile, and run the command again"
		return nil, problem
	}
	pkg := loaded[0]
	for _, e := range pkg.Errors {
		if e.Kind == packages.ParseError {
			return nil, fmt.Errorf("%w; fix the syntax error and run the command again", e)
		}
	}
	var all, matching []string
	for _, name := range pkg.Types.Scope().Names() {
		object, ok := pkg.Types.Scope().Lookup(name).(*types.TypeName)
		if !ok || !object.Exported() || !types.IsInterface(object.Type()) {
			continue
		}
		lacksMethod := func(r methodRequest) bool {
			method, _, _ := types.LookupFieldOrMethod(object.Type(), false, nil, r.method)
			return r.method != "" && method == nil
		}
		if all = append(all, name); name == interfaceName || interfaceName == "" && !slices.ContainsFunc(requests, lacksMethod) {
			matching = append(matching, name)
		}
	}
	if len(matching) == 0 && interfaceName == "" {
		matching = all
	}
	switch {
	case len(matching) == 1 && pkg.Name != "main":
		return implement.NewPort(pkg.Types.Scope().Lookup(matching[0]).(*types.TypeName), pkg.Fset)
	case len(matching) > 1:
		problem.Cause = "the package has several interfaces: " + strings.Join(matching, ", ")
		problem.SuggestedFix = fmt.Sprintf("name one, as in --port %s.%s", path.Base(p.PortDir), matching[0])
	case len(all) == 0 || pkg.Name == "main":
		problem.Cause, problem.SuggestedFix = "the package has no interface that an adapter can import", "declare the port there, or name a new package with --port"
	default:
		problem.Cause, problem.SuggestedFix = "the package has no interface "+interfaceName, diag.SuggestName(interfaceName, all, "use one of "+strings.Join(all, ", "))
	}
	return nil, problem
}

// usePort makes layout implement port. p.Methods must be methods of port; it adds those
// that the adapter would otherwise lack, with no operation, and sorts them as the port does.
func (p *Plan) usePort(layout *render.Layout, port *implement.Port, hasMethod func(name string) bool) error {
	var names []string
	var methods []plan.MethodSpec
	for _, fn := range port.Methods {
		names = append(names, fn.Name())
		if i := slices.IndexFunc(p.Methods, func(m plan.MethodSpec) bool { return m.Name == fn.Name() }); i >= 0 {
			methods = append(methods, p.Methods[i])
		} else if !hasMethod(fn.Name()) {
			methods = append(methods, plan.MethodSpec{Name: fn.Name()})
		}
	}
	var problems diag.List
	for _, m := range p.Methods {
		if port.FindMethod(m.Name) == nil {
			problems.AddProblem(diag.Pos{}, fmt.Sprintf("%s has no method %s", port, m.Name),
				diag.SuggestName(m.Name, names, "declare it in the port, or write METHOD=OPERATION with one of "+strings.Join(names, ", ")))
		}
	}
	layout.UserPort, p.UserPort, p.Methods = port, port.String(), methods
	return problems.GetError()
}

func (p *Plan) proposeOperations(port *implement.Port, client project.Client) error {
	result, err := parser.LoadDocument(client.Document, client.Options)
	if err != nil {
		return err
	}
	p.UserPort, p.IsProposal, p.changes, p.Notes = port.String(), true, nil, nil
	p.Methods = implement.ProposeOperations(port, result.API.Operations)
	return nil
}

// hasSameDocument reports whether adapterDir has an adapter whose document has the content of the file document.
func hasSameDocument(adapterDir, document string) bool {
	client, err := project.LoadClient(adapterDir)
	if err != nil {
		return false
	}
	actual, err := os.ReadFile(client.Document)
	expected, _ := os.ReadFile(document) // a missing file differs, and is reported later
	return err == nil && bytes.Equal(actual, expected)
}

func (p *Plan) addCodeReport(report render.Report) {
	p.Notes, p.OmittedFields = append(p.Notes, report.Notes...), report.OmittedFields
}

var markerPattern = regexp.MustCompile(`(=|return) ` + implement.Marker + `(, nil)? +// `)

func (p *Plan) addMarkers(file, text string) {
	for i, line := range strings.Split(text, "\n") {
		if markerPattern.MatchString(line) {
			p.Markers = append(p.Markers, Marker{diag.Pos{File: file, Line: i + 1}, strings.Join(strings.Fields(line), " ")})
		}
	}
}
