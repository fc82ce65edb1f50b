package emit

import (
	"maps"
	"path"
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

const (
	runtimePath = "github.com/outguard-dev/outguard"
	wirePath    = runtimePath + "/wire"
	jsonPath    = "encoding/json"
)

// Formatter formats the model's types and methods as the generated client declares
// them, and records the packages that they reference. The zero value is ready to use.
type Formatter struct {
	// Package qualifies the generated names. It is "" within the generated package.
	Package string

	imports map[string]bool
}

// ListImports returns the sorted paths of the packages referenced so far,
// excluding the generated package.
func (s *Formatter) ListImports() []string { return slices.Sorted(maps.Keys(s.imports)) }

// FormatType formats t as the type of a list item. A nullable type is a pointer.
func (s *Formatter) FormatType(t model.Type) string {
	switch t := t.(type) {
	case *model.Scalar:
		return s.formatScalar(t.Kind)
	case *model.List:
		return "[]" + s.FormatType(t.Elem)
	case *model.Map:
		return "map[string]" + s.FormatType(t.Elem)
	case *model.Nullable:
		return "*" + s.FormatType(t.Elem)
	case model.Named:
		return s.qualifyGeneratedName(t.GetDecl().Name)
	default:
		return s.qualifyImportedName(jsonPath, "RawMessage")
	}
}

// FormatOptional formats the type of an optional value or a union's variant: a pointer,
// unless the type can already be nil.
func (s *Formatter) FormatOptional(t model.Type) string {
	t = schema.UnwrapNullable(t)
	if canBeNil(t) {
		return s.FormatType(t)
	}
	return "*" + s.FormatType(t)
}

// FormatField formats the type of one of a struct's Fields. A Key field is never
// declared; a struct's Extra and Choices use [Formatter.FormatType].
func (s *Formatter) FormatField(f *model.Field) string {
	null, nullable := f.Type.(*model.Nullable)
	switch {
	case nullable && !isAlwaysPresent(f):
		return s.qualifyImportedName(wirePath, "Nullable") + "[" + s.FormatType(null.Elem) + "]"
	case nullable || f.Indirect || !isAlwaysPresent(f):
		return s.FormatOptional(f.Type)
	default:
		return s.FormatType(f.Type)
	}
}

// FormatParam formats the type of a path argument, or of a field of the parameter struct.
func (s *Formatter) FormatParam(p *model.Param) string {
	if p.Required || p.In == model.InPath {
		return s.FormatType(schema.UnwrapNullable(p.Type))
	}
	return s.FormatOptional(p.Type)
}

// FormatBody formats the type of the body argument. The type of an optional body can be nil.
func (s *Formatter) FormatBody(b *model.Body) string {
	switch {
	case isRawRequest(&b.Content):
		return s.qualifyImportedName("io", "Reader")
	case b.Required && !isNullable(b.Type):
		return s.FormatType(b.Type)
	default:
		return s.FormatOptional(b.Type)
	}
}

// FormatResponse formats the type in which a method returns a response body: a pointer for a struct, a
// union or a nullable scalar.
func (s *Formatter) FormatResponse(c *model.Content) string {
	if stream := s.formatStream(c); stream != "" {
		return stream
	}
	switch c.Type.(type) {
	case *model.Struct, *model.Union, *model.Nullable:
		return s.FormatOptional(c.Type)
	default:
		return s.FormatType(c.Type)
	}
}

// FormatResultField formats the type of a response body as a field of the operation's result struct.
func (s *Formatter) FormatResultField(c *model.Content) string {
	if stream := s.formatStream(c); stream != "" {
		return stream
	}
	return s.FormatOptional(c.Type)
}

// FormatCredential formats the type of a scheme's field in Credentials. It returns ""
// for mutual TLS, which has no field: the certificate is a setting.
func (s *Formatter) FormatCredential(scheme *model.Scheme) string {
	switch scheme.Kind {
	case model.Basic:
		return s.qualifyImportedName(wirePath, "Basic")
	case model.OAuth2:
		return s.qualifyImportedName(wirePath, "OAuth2")
	case model.MutualTLS:
		return ""
	default:
		return "string"
	}
}

// formatStream formats the type of a streamed response. It returns "" for any other response.
func (s *Formatter) formatStream(c *model.Content) string {
	switch {
	case c.Format == model.Events:
		return s.qualifyImportedName(wirePath, "Events") + "[" + s.FormatType(c.Type) + "]"
	case c.Format == model.JSONLines:
		return s.qualifyImportedName(wirePath, "Lines") + "[" + s.FormatType(c.Type) + "]"
	case isRawResponse(c):
		return s.qualifyImportedName("io", "Reader")
	default:
		return ""
	}
}

func (s *Formatter) formatScalar(kind model.ScalarKind) string {
	switch kind {
	case model.Bool:
		return "bool"
	case model.Int32:
		return "int32"
	case model.Int64:
		return "int64"
	case model.Number:
		return s.qualifyImportedName(jsonPath, "Number")
	case model.DateTime:
		return s.qualifyImportedName("time", "Time")
	case model.Date:
		return s.qualifyImportedName(wirePath, "Date")
	case model.Bytes:
		return "[]byte"
	case model.File:
		return s.qualifyImportedName(wirePath, "File")
	default:
		return "string"
	}
}

func (s *Formatter) qualifyGeneratedName(name string) string {
	if s.Package == "" {
		return name
	}
	return s.Package + "." + name
}

func (s *Formatter) qualifyImportedName(pkg, name string) string {
	if s.imports == nil {
		s.imports = map[string]bool{}
	}
	s.imports[pkg] = true
	return path.Base(pkg) + "." + name
}

// isAlwaysPresent reports whether the property f is required in both requests and responses.
func isAlwaysPresent(f *model.Field) bool { return f.Required && !f.ReadOnly && !f.WriteOnly }

func isNullable(t model.Type) bool {
	_, ok := t.(*model.Nullable)
	return ok
}

func isScalar(t model.Type, kind model.ScalarKind) bool {
	scalar, ok := schema.UnwrapNullable(t).(*model.Scalar)
	return ok && scalar.Kind == kind
}

func canBeNil(t model.Type) bool {
	switch t.(type) {
	case *model.List, *model.Map, *model.Any:
		return true
	default:
		return isScalar(t, model.Bytes)
	}
}

// isRawRequest reports whether the caller supplies the body's bytes.
func isRawRequest(c *model.Content) bool {
	return c.Format == model.Binary || c.Format == model.Events || c.Format == model.JSONLines ||
		isScalar(c.Type, model.File)
}

// isRawResponse reports whether the caller reads the body's bytes.
func isRawResponse(c *model.Content) bool {
	return c.Format == model.Binary || c.Format == model.Multipart || isScalar(c.Type, model.File)
}
