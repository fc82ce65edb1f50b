// Package usercode parses the Go code that a user maintains, and inserts code into it.
// It uses no type information, so it works before the client has been generated.
package usercode

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
)

// Package is the Go files of one directory.
type Package struct {
	Name         string
	Files, Tests []*File
}

func readPackage(dir string) (*Package, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	p := &Package{}
	for _, e := range entries {
		if name := e.Name(); e.IsDir() || filepath.Ext(name) != ".go" || name[0] == '.' || name[0] == '_' {
			continue
		}
		path := filepath.Join(dir, e.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		switch f, err := ParseFile(path, string(text)); {
		case err != nil:
			return nil, fmt.Errorf("%w; fix the syntax error and run the command again", err)
		case strings.HasSuffix(path, "_test.go"):
			p.Tests = append(p.Tests, f)
		case f.syntax.Name.Name != "main": // a main file is a script that the build ignores
			p.Name, p.Files = f.syntax.Name.Name, append(p.Files, f)
		}
	}
	return p, nil
}

// FindFile returns the non-generated file with that name, or fallback if there is none.
func (p *Package) FindFile(name string, fallback *File) *File {
	for _, f := range p.Files {
		if filepath.Base(f.Path) == name && !ast.IsGenerated(f.syntax) {
			return f
		}
	}
	return fallback
}

// ListNames returns every top-level name that the package and its tests declare.
func (p *Package) ListNames() []string {
	var names []string
	for _, files := range [][]*File{p.Files, p.Tests} {
		for _, fn := range iterateDecls[*ast.FuncDecl](files) {
			if fn.Recv == nil {
				names = append(names, fn.Name.Name)
			}
		}
		for _, spec := range iterateDecls[*ast.TypeSpec](files) {
			names = append(names, spec.Name.Name)
		}
		for _, spec := range iterateDecls[*ast.ValueSpec](files) {
			for _, name := range spec.Names {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

// iterateDecls yields the top-level declarations or specs of type N in files.
func iterateDecls[N ast.Node](files []*File) iter.Seq2[*File, N] {
	return func(yield func(*File, N) bool) {
		for _, f := range files {
			for _, decl := range f.syntax.Decls {
				if n, ok := decl.(N); ok && !yield(f, n) {
					return
				}
				if group, ok := decl.(*ast.GenDecl); ok {
					for _, spec := range group.Specs {
						if n, ok := spec.(N); ok && !yield(f, n) {
							return
						}
					}
				}
			}
		}
	}
}

func (p *Package) describeTypes() map[string]plan.TypeInfo {
	infos := map[string]plan.TypeInfo{}
	for _, spec := range iterateDecls[*ast.TypeSpec](p.Files) {
		info := plan.TypeInfo{Underlying: types.ExprString(spec.Type), Fields: map[string]string{}, Constants: map[string]string{}}
		if s, ok := spec.Type.(*ast.StructType); ok {
			info.Underlying = "struct"
			for _, field := range s.Fields.List {
				typ := types.ExprString(field.Type)
				if len(field.Names) == 0 {
					info.Fields["embedded "+typ] = typ
				}
				for _, name := range field.Names {
					info.Fields[name.Name] = typ
				}
			}
		}
		if spec.Name.IsExported() && spec.TypeParams == nil {
			infos[spec.Name.Name] = info
		}
	}
	for _, spec := range iterateDecls[*ast.ValueSpec](p.Files) {
		if typ, ok := spec.Type.(*ast.Ident); ok && len(spec.Values) == 1 && spec.Names[0].IsExported() {
			literal, ok := spec.Values[0].(*ast.BasicLit)
			if info, known := infos[typ.Name]; known && ok && literal.Kind == token.STRING {
				value, _ := strconv.Unquote(literal.Value)
				info.Constants[value] = spec.Names[0].Name
			}
		}
	}
	return infos
}

// listFieldTypes returns the type of each parameter or result in list.
func listFieldTypes(list *ast.FieldList) []ast.Expr {
	var fieldTypes []ast.Expr
	if list != nil {
		for _, field := range list.List {
			for range max(1, len(field.Names)) {
				fieldTypes = append(fieldTypes, field.Type)
			}
		}
	}
	return fieldTypes
}

func stripPointer(typ ast.Expr) ast.Expr {
	if star, ok := typ.(*ast.StarExpr); ok {
		return star.X
	}
	return typ
}

// DeclaresInterface reports whether the package in dir declares an exported interface.
func DeclaresInterface(dir string) bool {
	pkg, err := readPackage(dir)
	if err != nil {
		return false
	}
	for _, spec := range iterateDecls[*ast.TypeSpec](pkg.Files) {
		if _, ok := spec.Type.(*ast.InterfaceType); ok && spec.Name.IsExported() {
			return true
		}
	}
	return false
}
