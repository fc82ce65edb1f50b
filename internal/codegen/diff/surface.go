package diff

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// The names that every generated package has.
const (
	clientType      = "Client"
	credentialsType = "Credentials"
	constructorName = "New"
)

const structType = "struct"

// surface holds a generated package's exported symbols. The key of a field or a
// method is "Type.Name".
type surface map[string]symbol

type symbol struct {
	token  token.Token // TYPE, CONST, FUNC, or VAR for a field
	owner  string      // the type of a constant, or the type that declares a field or a method
	typ    string
	value  string   // of a constant
	fields []string // the types of a struct's fields
}

// parseSurface generates the client of api and parses it, so that the result always matches the generated code.
func parseSurface(api *model.API) (surface, error) {
	files, err := emit.GenerateClient(api, emit.Options{Package: "api"})
	if err != nil {
		return nil, err
	}
	s := surface{}
	for _, f := range files {
		tree, err := parser.ParseFile(token.NewFileSet(), f.Name, f.Content, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, decl := range tree.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				s.addFunc(decl)
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					s.addSpec(spec)
				}
			}
		}
	}
	return s, nil
}

func (s surface) addFunc(decl *ast.FuncDecl) {
	name, owner := decl.Name.Name, ""
	if decl.Recv != nil {
		owner = strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*")
		name = owner + "." + name
	}
	for _, param := range decl.Type.Params.List {
		param.Names = nil // parameter names do not affect callers
	}
	if decl.Name.IsExported() {
		s[name] = symbol{token: token.FUNC, owner: owner, typ: types.ExprString(decl.Type)}
	}
}

func (s surface) addSpec(spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		if spec.Names[0].IsExported() {
			typ := types.ExprString(spec.Type)
			s[spec.Names[0].Name] = symbol{token: token.CONST, owner: typ, typ: typ, value: types.ExprString(spec.Values[0])}
		}
	case *ast.TypeSpec:
		name := spec.Name.Name
		structure, ok := spec.Type.(*ast.StructType)
		if !ok {
			s[name] = symbol{token: token.TYPE, typ: types.ExprString(spec.Type)}
			return
		}
		var fields []string
		for _, f := range structure.Fields.List {
			typ := types.ExprString(f.Type)
			if fields = append(fields, typ); f.Names[0].IsExported() {
				s[name+"."+f.Names[0].Name] = symbol{token: token.VAR, owner: name, typ: typ}
			}
		}
		s[name] = symbol{token: token.TYPE, typ: structType, fields: fields}
	}
}

// incomparablePrefixes are the prefixes of the non-struct types that do not support ==.
var incomparablePrefixes = []string{"[]", "map[", "json.RawMessage", "wire.OAuth2", "wire.Events[", "wire.Lines["}

// isComparable reports whether typ supports ==. It memoizes its results in cache.
func (s surface) isComparable(typ string, cache map[string]bool) bool {
	result, ok := cache[typ]
	if !ok {
		result = !slices.ContainsFunc(incomparablePrefixes, func(prefix string) bool { return strings.HasPrefix(typ, prefix) }) &&
			!slices.ContainsFunc(s[typ].fields, func(field string) bool { return !s.isComparable(field, cache) })
		cache[typ] = result
	}
	return result
}
