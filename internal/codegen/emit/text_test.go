package emit_test

import (
	"go/ast"
	goparser "go/parser"
	"go/token"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

var specialText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"\n", "\n\n", "\r", "\t", " ", "  ", "\x00", "\ufeff", "\u2028", "\u202e", "\xff", "é", "word", "A Title", "`", "``", "''", `"`, `\`, ",", "%", "=",
	"*/", "//", "//go:generate x", "go:build x", "+build x", "line a.go:1", "# ", "- ", "1. ", "[a]: http://x.test", "[a]", "}", "func init() {}",
	strings.Repeat("long ", 30),
}), 0, 8), func(parts []string) string { return strings.Join(parts, "") })

// newAPIWithText returns an API with text in every field that a document can set.
func newAPIWithText(text string) *model.API {
	str := &model.Scalar{}
	enum := &model.Enum{Name: "E", Doc: text, ComponentName: text, Values: []model.EnumValue{{Name: "EV", Value: text, Doc: text}}}
	object := &model.Struct{Name: "S", Doc: text, Fields: []*model.Field{
		{Name: "Named", WireName: text, Type: str},
		{Name: "Const", WireName: "c", Type: enum, Doc: text, XML: model.XMLName{Name: text}},
		{Name: "B", WireName: "b", Type: str},
	}}
	union := &model.Union{Name: "U", Discriminator: text, Variants: []*model.Variant{
		{Name: "S", Type: object, Tags: []string{text}}, {Name: "Text", Type: str},
	}}
	content := model.Content{MediaType: text, Type: union}
	return &model.API{
		Title: text, Version: text, Server: text, Types: []model.Named{enum, object, union},
		Schemes: []*model.Scheme{{Name: "Key", Doc: text, In: model.InHeader, WireName: text}},
		Operations: []*model.Operation{{
			Name: "Do", Method: text, Path: text, FixedQuery: text, Summary: text, Doc: text,
			Class: model.Keyed, Key: &model.Key{In: model.InHeader, WireName: text},
			ParamsName: "DoParams", Params: []*model.Param{{Name: "P", WireName: text, In: model.InQuery, Type: str, Doc: text}},
			Body:      &model.Body{Content: content},
			Successes: []*model.Response{{Status: "200", Content: &content}},
		}},
	}
}

func TestDocumentTextCannotInjectCode(t *testing.T) {
	inspectClient := func(t *rapid.T, text string) (declarations int, property string) {
		for _, file := range requireValue(emit.GenerateClient(newAPIWithText(text), emit.Options{Package: "p", System: text})) {
			checkFormatted(t, file)
			tree := requireValue(goparser.ParseFile(token.NewFileSet(), file.Name, file.Content, goparser.ParseComments))
			ast.Inspect(tree, func(n ast.Node) bool {
				switch n := n.(type) {
				case *ast.FuncDecl:
					if !strings.HasSuffix(n.Name.Name, "JSON") {
						declarations++
					}
				case *ast.Comment:
					if rest := n.Text[2:]; rest != "" && rest[0] != ' ' && rest[0] != '\t' || strings.HasPrefix(strings.TrimSpace(rest), "+build") {
						t.Fatalf("%q is a directive", n.Text)
					}
				case *ast.Field:
					if len(n.Names) == 1 && n.Names[0].Name == "Named" {
						tag := reflect.StructTag(requireValue(strconv.Unquote(n.Tag.Value)))
						property = strings.TrimSuffix(tag.Get("json"), ",omitzero")
						if name, found := strings.CutPrefix(tag.Get("wire"), "name="); found {
							property = requireValue(url.PathUnescape(name))
						}
					}
				}
				return true
			})
		}
		return declarations, property
	}
	rapid.Check(t, func(t *rapid.T) {
		text := specialText.Draw(t, "text")
		expected, _ := inspectClient(t, "plain")
		if actual, property := inspectClient(t, text); actual != expected || property != text {
			t.Fatalf("actual %d functions and the property %q, expected %d and %q", actual, property, expected, text)
		}
	})
}

func TestInvalidPackageNameIsRejected(t *testing.T) {
	if _, err := emit.GenerateClient(&model.API{}, emit.Options{Package: "my-api"}); err == nil {
		t.Error("expected an error for the package name my-api")
	}
}

func TestSchemeIsNotNamedAfterAMethodOfCredentials(t *testing.T) {
	document := filepath.Join(t.TempDir(), "api.yaml")
	requireNoError(t, os.WriteFile(document, []byte(`
openapi: 3.0.3
info: {title: T, version: "1"}
paths: {/a: {get: {security: [{format: []}], responses: {"204": {description: Done}}}}}
components: {securitySchemes: {format: {type: http, scheme: bearer}}}`), 0o644))
	if name := loadDocument(t, document, parser.Options{}).API.Schemes[0].Name; name == "Format" {
		t.Errorf("the field %s would not compile", name)
	}
}

func TestArgumentsShadowNothing(t *testing.T) {
	op := &model.Operation{Name: "Get", Class: model.Read}
	for _, name := range []string{"ctx", "ctxValue", "opGet", "string", "id"} {
		op.PathParams = append(op.PathParams, &model.Param{Name: name, In: model.InPath, Type: &model.Scalar{}})
	}
	assertEqual(t, new(emit.Formatter).FormatSignature(op),
		"Get(ctx outguard.ReadContext, ctxValue string, ctxValueValue string, opGetValue string, stringValue string, id string) error")
}
