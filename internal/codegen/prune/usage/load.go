package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// loader type-checks an adapter against its full client. Every path is absolute.
type loader struct {
	dir, clientDir, moduleDir string

	overlay       map[string][]byte // the generated files
	prunableTypes map[string]bool
	loadedFiles   map[string]bool
}

// program is the adapter's code under one build configuration.
type program struct {
	*loader
	fset         *token.FileSet
	packages     []*packages.Package // the module's packages that the adapter consists of or imports
	dependencies []*types.Package    // every other package
	isAnalyzed   map[*types.Package]bool
	clients      map[*types.Package]bool // the client, and its copy for each test that recompiles it
}

func newLoader(dir string, client *project.Output) (*loader, error) {
	clientDir, err := filepath.Rel(dir, client.Dir)
	if err != nil {
		return nil, err
	}
	absoluteDir, err := filepath.Abs(dir)
	if err == nil {
		absoluteDir, err = filepath.EvalSymlinks(absoluteDir)
	}
	if err != nil {
		return nil, err
	}
	l := &loader{
		dir: absoluteDir, clientDir: filepath.Join(absoluteDir, clientDir), moduleDir: findModuleRoot(absoluteDir),
		overlay: map[string][]byte{}, prunableTypes: map[string]bool{}, loadedFiles: map[string]bool{},
	}
	if l.moduleDir == "" {
		return nil, diag.Problem{Pos: diag.Pos{File: dir}, Cause: "the adapter is not in a Go module", SuggestedFix: "run `go mod init`"}
	}
	for _, file := range client.Sources {
		l.overlay[filepath.Join(l.clientDir, file.Name)] = file.Content
	}
	differences, err := client.CompareFiles()
	for _, d := range differences {
		if d.State == project.Obsolete {
			l.overlay[filepath.Join(l.clientDir, filepath.Base(d.Path))] = []byte("package " + filepath.Base(l.clientDir) + "\n")
		}
	}
	for _, t := range client.API.Types {
		_, isEnum := t.(*model.Enum)
		l.prunableTypes[t.GetDecl().Name] = !isEnum
	}
	for _, op := range client.API.Operations {
		l.prunableTypes[op.ParamsName] = op.ParamsName != ""
	}
	return l, err
}

// findModuleRoot returns the directory of the innermost module that contains path, or "".
func findModuleRoot(path string) string {
	for !isModuleRoot(path) {
		if path == filepath.Dir(path) {
			return ""
		}
		path = filepath.Dir(path)
	}
	return path
}

func isModuleRoot(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil
}

// loadPrograms calls analyze for the default build configuration, and then for as many
// others as it takes to include each file under the adapter's directory.
func (l *loader) loadPrograms(ctx context.Context, analyze func(*program)) error {
	files, err := listGoFiles(l.dir)
	if err != nil {
		return err
	}
	for config := new(buildConfig); config != nil; {
		p, err := l.loadProgram(ctx, config)
		if err != nil {
			return err
		}
		analyze(p)
		if config.file != "" && !l.loadedFiles[config.file] {
			return diag.Problem{Pos: diag.Pos{File: toDisplayPath(config.file)}, Cause: "the go command excludes this file " + config.String(), SuggestedFix: "set GOFLAGS=-tags=... so that it is included"}
		}
		for config = nil; config == nil && len(files) > 0; files = files[1:] {
			if l.loadedFiles[files[0]] {
				continue
			}
			if config, err = findBuildConfig(files[0], filepath.Base(l.clientDir)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) loadProgram(ctx context.Context, config *buildConfig) (*program, error) {
	p := &program{loader: l, fset: token.NewFileSet(), isAnalyzed: map[*types.Package]bool{}, clients: map[*types.Package]bool{}}
	roots, err := packages.Load(&packages.Config{
		Context: ctx, Dir: l.dir, Env: append(os.Environ(), config.env...), BuildFlags: config.listFlags(),
		Mode: packages.LoadAllSyntax | packages.NeedForTest, Tests: true, Overlay: l.overlay, Fset: p.fset, ParseFile: l.parseFile,
	}, config.getPattern())
	if err != nil {
		return nil, fmt.Errorf("%s: cannot load the adapter's packages: %w", toDisplayPath(l.dir), err)
	}
	var problems []string
	usesClient := map[*packages.Package]bool{}
	for pkg := range packages.Postorder(roots) {
		if pkg.Dir == l.clientDir {
			usesClient[pkg], p.clients[pkg.Types] = true, true
		}
		for _, imported := range pkg.Imports {
			usesClient[pkg] = usesClient[pkg] || usesClient[imported]
		}
		isTestMain := pkg.Name == "main" && strings.HasSuffix(pkg.ID, ".test")
		if !isTestMain && l.isModuleFile(pkg.Dir) && len(pkg.Errors) == 0 && !hasInvalidImport(pkg) {
			p.packages, p.isAnalyzed[pkg.Types] = append(p.packages, pkg), true
		} else if pkg.Types != nil {
			p.dependencies = append(p.dependencies, pkg.Types)
		}
		for _, file := range pkg.GoFiles {
			l.loadedFiles[file] = true
		}
		// A package that cannot be parsed may have lost its import of the client.
		isUnparsed := slices.ContainsFunc(pkg.Errors, func(e packages.Error) bool { return e.Kind != packages.TypeError })
		if !isTestMain && isUnder(l.dir, pkg.Dir) && (usesClient[pkg] || isUnparsed && config.file == "") && !p.isAnalyzed[pkg.Types] {
			problems = append(problems, formatErrors(pkg)...)
		}
	}
	if len(problems) == 0 {
		return p, nil
	}
	slices.Sort(problems)
	return nil, errors.New(strings.Join(slices.Compact(problems), "\n") + "\n" + toDisplayPath(l.dir) +
		": the adapter does not compile with the full client" + strings.TrimSuffix(" "+config.String(), " ") + "; fix these errors, and run `outguard prune` again")
}

// hasInvalidImport reports whether pkg imports a package that could not be found. The type
// checker suppresses the errors that follow from that.
func hasInvalidImport(pkg *packages.Package) bool {
	for _, imported := range pkg.Imports {
		if imported.Name == "" {
			return true
		}
	}
	return false
}

func formatErrors(pkg *packages.Package) (lines []string) {
	errs := slices.Clone(pkg.Errors)
	for _, imported := range pkg.Imports {
		if imported.Name == "" {
			errs = append(errs, imported.Errors...)
		}
	}
	for _, e := range errs {
		lines = append(lines, toDisplayPath(cmp.Or(e.Pos, pkg.Dir))+": "+e.Msg)
	}
	return lines
}

// parseFile omits the function bodies of other modules, which only take time to type-check.
func (l *loader) parseFile(fset *token.FileSet, path string, source []byte) (*ast.File, error) {
	file, err := parser.ParseFile(fset, path, source, parser.SkipObjectResolution)
	if isCgoOutput := filepath.Ext(path) != ".go"; file != nil && !isCgoOutput && !l.isModuleFile(path) {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				fn.Body = nil
			}
		}
	}
	return file, err
}

// isModuleFile reports whether path is the module's own code. A vendor directory, a module cache or
// another module, such as an archive's copy of Outguard, may be inside the module's directory.
func (l *loader) isModuleFile(path string) bool {
	relativePath := strings.TrimPrefix(path, l.moduleDir)
	return isUnder(l.moduleDir, path) && !isUnder(filepath.Join(l.moduleDir, "vendor"), path) &&
		!strings.Contains(relativePath, "@") && findModuleRoot(path) == l.moduleDir
}

func (p *program) isGenerated(pos token.Pos) bool {
	return pos.IsValid() && p.overlay[p.fset.File(pos).Name()] != nil
}

func isUnder(dir, path string) bool {
	relativePath, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relativePath)
}

// toDisplayPath returns path relative to the working directory, if that is possible.
func toDisplayPath(path string) string {
	dir, _ := os.Getwd()
	dir, _ = filepath.EvalSymlinks(dir) // after an error, dir is "" and Rel fails
	if relativePath, err := filepath.Rel(dir, path); err == nil {
		return relativePath
	}
	return path
}
