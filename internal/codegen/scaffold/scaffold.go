// Package scaffold adds an adapter to a Go module: the vendor's document, the
// port, the adapter with its mapper and test, the generated client and the settings.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/codegen/fileset"
	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/render"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/internal/profile"
)

// Request describes the adapter to add or extend.
type Request struct {
	Dir      string // any directory of the module
	Name     string // the name of the adapter's package and of its system
	Port     string // PACKAGE or PACKAGE.INTERFACE; the default is Name+"port"
	Document string
	Options  parser.Options // only Provider and Operations are used; an operation may be METHOD=OPERATION
	Origin   Origin
}

// Plan is the set of file changes that adds or extends an adapter.
type Plan struct {
	// AdapterDir and PortDir are relative to Root, with forward slashes.
	Root, AdapterDir, PortDir string
	Document                  string            // the path of the document's copy, relative to AdapterDir
	Methods                   []plan.MethodSpec // Operation is nil if the provider has none
	Warnings                  diag.List
	Notes                     []string // messages to print for the user

	UserPort string // the qualified name of the port if the user wrote it, or ""
	// IsProposal means that Methods are only suggestions, and that there is nothing to apply.
	IsProposal bool
	Markers    []Marker
	// OmittedFields are the optional request properties that each method never sets.
	OmittedFields map[string][]string

	module      *goModule
	changes     []fileset.Change
	isExtension bool // the adapter already exists
}

// PlanAdapter computes every file of a new adapter. It writes nothing.
func PlanAdapter(ctx context.Context, req Request) (*Plan, error) {
	if err := checkPackageName(req.Name); err != nil {
		return nil, err
	}
	p, err := newPlan(req)
	if err != nil {
		return nil, err
	}
	p.AdapterDir = "internal/adapter/" + req.Name
	requests, operations := parseMethodRequests(req.Options.Operations)
	port, err := p.resolvePort(ctx, req, requests)
	if err != nil {
		return nil, err
	}
	client := project.NewAdapterClient(p.joinPath(p.AdapterDir), req.Name)
	if port != nil && len(requests) > 0 && hasSameDocument(p.joinPath(p.AdapterDir), req.Document) {
		req.Name, req.Dir, req.Port = "./"+p.AdapterDir, p.Root, path.Base(p.PortDir)
		return PlanExtension(ctx, req)
	}
	client.Document, client.Options = req.Document, req.Options
	client.Options.Operations = operations
	if port != nil && len(requests) == 0 && !pathExists(p.joinPath(p.AdapterDir, project.FileName)) {
		return p, p.proposeOperations(port, client)
	}
	out, err := p.buildClient(&client)
	if err != nil {
		return nil, err
	}
	req.Options, p.Warnings = client.Options, out.Warnings
	if len(requests) == 0 && port == nil {
		p.Methods = plan.SelectDefaultMethods(out.API.Operations)
	} else if p.Methods, err = resolveMethods(requests, out.OperationsByName); err != nil {
		return nil, err
	}
	layout := p.newLayout(req.Name, out)
	if port != nil {
		if err := p.usePort(&layout, port, func(string) bool { return false }); err != nil {
			return nil, err
		}
	}
	if err := p.addUserFiles(req, layout, out); err != nil {
		return nil, err
	}
	return p, errors.Join(p.addClient(out), p.addGitignoreEntry(p.getClientDir(out)), p.addPolicy(req.Name, out.API), p.addSchemas())
}

// newPlan returns a plan that contains only the changes that go.mod needs.
func newPlan(req Request) (*Plan, error) {
	module, err := findModule(req.Dir)
	if err != nil {
		return nil, err
	}
	p := &Plan{Root: module.root, module: module}
	p.changes, p.Notes, err = module.addRequirements(req.Origin)
	return p, err
}

// ApplyChanges writes the adapter. If a step fails, it rolls back every change.
func (p *Plan) ApplyChanges(ctx context.Context) error {
	undo, err := fileset.ApplyChanges(p.changes)
	if err != nil {
		return err
	}
	if err = p.module.resolveDependencies(ctx, "./"+p.AdapterDir); err == nil && p.isExtension && len(p.Markers) == 0 {
		err = p.module.compilePackage(ctx, "./"+p.AdapterDir)
	}
	if err != nil {
		return errors.Join(err, undo())
	}
	return nil
}

func (p *Plan) joinPath(elements ...string) string {
	return filepath.Join(p.Root, filepath.FromSlash(path.Join(elements...)))
}

func (p *Plan) getClientDir(out *project.Output) string {
	return path.Join(p.AdapterDir, "internal", filepath.Base(out.Dir))
}

func (p *Plan) toRelativePath(file string) string {
	rel, _ := filepath.Rel(p.Root, file) // both are absolute
	return filepath.ToSlash(rel)
}

func (p *Plan) newLayout(name string, out *project.Output) render.Layout {
	module := p.module.Module.Mod.Path
	return render.Layout{
		Name: name, Module: module, PortPath: path.Join(module, p.PortDir), APIPath: path.Join(module, p.getClientDir(out)),
		NonISOCurrencies: profile.ListNonISOCurrencies(out.API.Provider),
	}
}

func (p *Plan) addClient(out *project.Output) error {
	diffs, err := out.CompareFiles()
	p.changes = append(p.changes, project.CollectChanges(diffs)...)
	return err
}

// addUserFiles adds the files that the user maintains and that are never regenerated.
func (p *Plan) addUserFiles(req Request, layout render.Layout, out *project.Output) error {
	code, err := render.GenerateAdapter(layout, out.API, p.Methods)
	if err != nil {
		return err
	}
	p.addCodeReport(code.Report)
	for _, f := range code.Adapter {
		p.addMarkers(path.Join(p.AdapterDir, f.Name), string(f.Content))
	}
	documents, err := copyDocument(out.Files, req.Name, p.joinPath(p.AdapterDir))
	if err != nil {
		return err
	}
	p.Document = documents[0].Name
	settings := emit.File{Name: project.FileName, Content: renderSettings(p.Document, req.Options.Provider, filterUnlisted(req.Options.Operations, nil, out.OperationsByName), out.API)}

	var problems diag.List
	addFiles := func(dir string, files []emit.File, suggestedFix string) {
		existingPaths, _ := filepath.Glob(filepath.Join(p.joinPath(dir), "*.go"))
		for _, f := range files {
			target := p.joinPath(dir, f.Name)
			switch old, err := os.ReadFile(target); {
			case err == nil && slices.Equal(old, f.Content) && slices.ContainsFunc(documents, func(d emit.File) bool { return d.Name == f.Name }):
			case pathExists(target):
				existingPaths = append(existingPaths, target)
			default:
				p.changes = append(p.changes, fileset.Change{Path: target, Content: f.Content})
			}
		}
		if len(existingPaths) > 0 {
			problems.AddProblem(diag.Pos{File: path.Join(dir, filepath.Base(existingPaths[0]))}, "the file exists, and add never replaces your code", suggestedFix)
		}
	}
	addFiles(p.AdapterDir, slices.Concat(code.Adapter, documents, []emit.File{settings}),
		"choose another name, or omit DOCUMENT to add --operations to this adapter")
	if len(problems) == 0 && layout.UserPort == nil {
		addFiles(p.PortDir, code.Port, "name a new package with --port")
	}
	return problems.GetError()
}

// IsExtension reports whether the plan adds methods to an adapter that exists.
func (p *Plan) IsExtension() bool { return p.isExtension }

func checkPackageName(name string) error {
	if suggestion := project.ToPackageName(strings.ReplaceAll(name, "_", "")); suggestion != name {
		return diag.Problem{Cause: fmt.Sprintf("%q is not a valid Go package name", name), SuggestedFix: fmt.Sprintf("use lower-case letters and digits, such as %q", suggestion)}
	}
	if slices.Contains(reservedDirs, name) {
		return diag.Problem{Cause: fmt.Sprintf("the directory name %q is reserved by the go command", name), SuggestedFix: "choose another name"}
	}
	return nil
}

// The go command gives these directory names a special meaning.
var reservedDirs = []string{"internal", "vendor", "testdata"}

func checkNewPortName(name, port string) error {
	if render.IsReservedName(port) || types.Universe.Lookup(port) != nil || port == name+"api" {
		return diag.Problem{Cause: fmt.Sprintf("the name %q is reserved by the adapter's code", port), SuggestedFix: "choose another name for --port"}
	}
	return checkPackageName(port)
}
