package usercode

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// File is a Go file, and the code that is to be inserted in it.
type File struct {
	Path string

	text       string // with no BOM and no CR
	syntax     *ast.File
	insertions []insertion
}

type insertion struct {
	offset        int
	code          string
	removedLength int // the number of bytes at offset that are dropped
}

// ParseFile parses the text of a Go file.
func ParseFile(path, text string) (*File, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	syntax, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ParseComments|parser.SkipObjectResolution)
	return &File{Path: path, text: text, syntax: syntax}, err
}

// FormatNewFile formats text, a Go file without imports, and adds the imports that it needs.
func FormatNewFile(path, text string, imports Imports) (string, error) {
	f := &File{Path: path, syntax: &ast.File{}}
	f.insertCode(0, text)
	return f.FormatSource(imports)
}

func (f *File) getOffset(pos token.Pos) int { return int(pos - f.syntax.FileStart) }

func (f *File) insertCode(offset int, code string) {
	if strings.TrimSpace(code) != "" {
		f.insertions = append(f.insertions, insertion{offset: offset, code: code})
	}
}

// removeCode drops the text from start up to end.
func (f *File) removeCode(start, end int) {
	f.insertions = append(f.insertions, insertion{offset: start, removedLength: end - start})
}

func (f *File) isRemoved(offset int) bool {
	return slices.ContainsFunc(f.insertions, func(in insertion) bool { return in.offset <= offset && offset < in.offset+in.removedLength })
}

// AppendCode adds declarations at the end of the file.
func (f *File) AppendCode(code string) { f.insertCode(len(f.text), "\n"+code) }

// IsChanged reports whether any code was inserted.
func (f *File) IsChanged() bool { return len(f.insertions) > 0 }

// Imports are the packages that added code may use.
type Imports struct {
	Paths         map[string]string // import paths, by the package name that the code uses
	Module        string            // the module whose packages form the last import group
	DeclaredNames []string          // the names that the file's package declares
}

// FormatSource returns the formatted file with the inserted code and the imports that it
// needs. If the file imports a package under an alias, the inserted code uses that alias.
func (f *File) FormatSource(imports Imports) (string, error) {
	local, names := map[string]string{}, naming.NewScope(imports.DeclaredNames...)
	for name, imported := range f.listImports(imports.Paths) {
		local[imported] = names.AllocateName(name)
	}
	missing := map[string]string{}
	rename := func(name string) string {
		imported, ok := imports.Paths[name]
		if ok && local[imported] == "" {
			local[imported] = names.AllocateName(name, name+"pkg")
			missing[imported] = local[imported]
		}
		return cmp.Or(local[imported], name)
	}

	var b strings.Builder
	copiedLength := 0
	slices.SortStableFunc(f.insertions, func(a, b insertion) int { return a.offset - b.offset })
	for _, in := range f.insertions {
		b.WriteString(f.text[copiedLength:in.offset] + renameQualifiers(in.code, rename))
		copiedLength = in.offset + in.removedLength
	}
	text := b.String() + f.text[copiedLength:]
	for _, imported := range slices.Sorted(maps.Keys(missing)) {
		file, err := ParseFile(f.Path, text)
		if err != nil {
			break // format.Source reports the error
		}
		text = file.insertImport(missing[imported], imported, imports.Module)
	}
	formatted, err := format.Source([]byte(text))
	if err != nil {
		return "", fmt.Errorf("%s: the scaffold is not valid Go, which is a bug in outguard: %w", f.Path, err)
	}
	return string(formatted), nil
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// listImports returns the file's import paths by package name. known maps some package
// names to their paths; any other package is assumed to be named after its directory.
func (f *File) listImports(known map[string]string) map[string]string {
	paths := map[string]string{}
	for _, spec := range f.syntax.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(majorVersion.ReplaceAllString(imported, ""))
		for knownName, knownPath := range known {
			if knownPath == imported {
				name = knownName
			}
		}
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name != "_" && name != "." {
			paths[name] = imported
		}
	}
	return paths
}

// insertImport returns the file's text with one more import, in the matching import group.
func (f *File) insertImport(name, imported, module string) string {
	line := strconv.Quote(imported) + "\n"
	if name != path.Base(imported) {
		line = name + " " + line
	}
	getImportGroup := func(imported string) int {
		switch host, _, _ := strings.Cut(imported, "/"); {
		case strings.HasPrefix(imported+"/", module+"/"):
			return 2
		case strings.Contains(host, "."):
			return 1
		default:
			return 0
		}
	}
	insertBefore := func(pos token.Pos, code string) string {
		return f.text[:f.getOffset(pos)] + code + f.text[f.getOffset(pos):]
	}

	if len(f.syntax.Imports) == 0 {
		clause := f.getOffset(f.syntax.Name.End())
		end := clause + strings.Index(f.text[clause:], "\n")
		return f.text[:end] + "\n\nimport (\n" + line + ")\n" + f.text[end:]
	}
	decl := f.syntax.Decls[0].(*ast.GenDecl)
	if !decl.Lparen.IsValid() {
		return insertBefore(decl.Pos(), "import "+line)
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ImportSpec)
		pos := spec.Pos()
		if spec.Doc != nil {
			pos = spec.Doc.Pos()
		}
		switch other := getImportGroup(strings.Trim(spec.Path.Value, "\"`")); {
		case other == getImportGroup(imported):
			return insertBefore(pos, line)
		case other > getImportGroup(imported):
			return insertBefore(pos, line+"\n")
		}
	}
	return insertBefore(decl.Rparen, "\n"+line)
}

// renameQualifiers replaces each x of a selector x.y in code with rename(x).
func renameQualifiers(code string, rename func(string) string) string {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(code))
	s.Init(file, []byte(code), nil, 0)
	var b strings.Builder
	copiedLength, previous := 0, token.ILLEGAL
	for {
		pos, tok, name := s.Scan()
		if tok == token.EOF {
			return b.String() + code[copiedLength:]
		}
		if offset := file.Offset(pos); tok == token.IDENT && previous != token.PERIOD && strings.HasPrefix(code[offset+len(name):], ".") {
			b.WriteString(code[copiedLength:offset] + rename(name))
			copiedLength = offset + len(name)
		}
		previous = tok
	}
}
