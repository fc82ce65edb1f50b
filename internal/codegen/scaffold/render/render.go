// Package render generates the Go files of an adapter, which the user then maintains.
//
// Each method and each type is rendered independently, by a template or a function.
// Imports are computed last.
package render

import (
	"embed"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/implement"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/usercode"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

//go:embed templates
var templateFiles embed.FS

const runtimePath = "github.com/outguard-dev/outguard"

// libraries are the packages that the files may import, besides the adapter's own.
var libraries = []string{
	"context", "encoding/json", "errors", "fmt", "io", "net/http", "reflect", "strconv",
	"strings", "testing", "time", runtimePath, runtimePath + "/fault", runtimePath + "/guardtest", runtimePath + "/wire",
}

// templateNames are the unexported names that the templates declare.
var templateNames = strings.Fields(`a actual adapter api buildAdapter calls cfg cmd creds ctx err expected f g getResult
	getValueOrZero in method newUnlistedValueError omitEmptyString out p query resp result t`)

// IsReservedName reports whether the rendered files use name, so that a user's package cannot have it.
func IsReservedName(name string) bool { return slices.Contains(listReservedNames(), name) }

func listReservedNames() []string {
	names := slices.Clone(templateNames)
	for _, library := range libraries {
		names = append(names, path.Base(library))
	}
	return names
}

// Layout names the packages of one adapter.
type Layout struct {
	Name     string // the name of the adapter's package and of its system
	Module   string
	PortPath string // the import path of the port
	APIPath  string // the import path of the generated client

	// UserPort is the interface to implement. If it is nil, the port's methods are generated too.
	UserPort *implement.Port
	// NonISOCurrencies are those for which the provider's minor unit differs from ISO 4217's.
	NonISOCurrencies []string
}

// Files are the Go files of an adapter and of its port.
type Files struct {
	Port, Adapter []emit.File
	Report
}

// Report is what the user must know about the generated methods.
type Report struct {
	Notes         []string
	OmittedFields map[string][]string // the optional request properties that each method never sets
}

// adapter is the data of the templates.
type adapter struct {
	Name, Port, API string // package names
	Title, Type     string
	DrillType       string // the type whose methods the drill calls
	Schemes         []*model.Scheme
	Methods         []*method
	Decls           []*plan.Decl
	Mapper          *mapper

	Code             *implement.Code // nil unless the port is the user's
	Implemented      []implement.Method
	NonISOCurrencies []string

	templates *template.Template
}

func newAdapter(layout Layout, api *model.API, port string) *adapter {
	a := &adapter{Name: layout.Name, Port: port, API: path.Base(layout.APIPath), Type: "Adapter", Schemes: api.Schemes, NonISOCurrencies: layout.NonISOCurrencies}
	if a.DrillType = port + "." + plan.Interface; layout.UserPort != nil {
		name := layout.UserPort.Name.Pkg().Name()
		a.Port = naming.NewLocalScope(append(listReservedNames(), a.API, "body", "params")...).AllocateName(name, name+"port")
		a.DrillType = a.Port + "." + layout.UserPort.Name.Name()
	}
	a.Title = strings.TrimSuffix(extractFirstSentence(api.Title), ".")
	a.Mapper = newMapper(a.Port, a.API)
	a.templates = template.Must(template.New("").Funcs(template.FuncMap{
		"formatComment": formatComment, "renderDeclaration": renderDeclaration, "formatCredential": new(emit.Formatter).FormatCredential,
		"buildTestCase": a.buildTestCase, "renderInput": a.renderInput,
	}).ParseFS(templateFiles, "templates/*.tmpl"))
	return a
}

// addMethods generates the methods in specs. packageNames are the names that the adapter's package already declares.
func (a *adapter) addMethods(layout Layout, specs []plan.MethodSpec, existing plan.ExistingCode, packageNames []string) (err error) {
	if m := a.Mapper; layout.UserPort != nil {
		a.Code, err = implement.GenerateCode(layout.UserPort, specs, implement.Options{
			API: a.API, Type: a.Type, Receiver: m.receiver, Field: m.field, Imports: a.listImports(layout).Paths,
			ReservedNames: slices.AppendSeq(packageNames, maps.Keys(helpers)), Names: m.names, Functions: existing.Functions,
			RequireHelper: m.requireHelper, NonISOCurrencies: layout.NonISOCurrencies,
		})
		a.Implemented, m.Functions = a.Code.Methods, a.Code.Functions
		for _, name := range a.Code.Reused {
			m.reused[name] = true
		}
		return err
	}
	for _, spec := range specs {
		if err := plan.CheckSize(spec.Operation); err != nil {
			return err
		}
	}
	port := plan.BuildPort(a.Port, a.API, existing, specs)
	for _, planned := range port.Methods {
		a.Methods = append(a.Methods, newMethod(planned, a.Mapper))
	}
	a.Decls = port.Decls
	return nil
}

func (a *adapter) buildReport() Report {
	report := Report{OmittedFields: map[string][]string{}}
	if a.Code != nil {
		report.Notes = a.Code.Notes
	}
	for _, m := range a.Implemented {
		report.OmittedFields[m.Name] = m.OmittedFields
	}
	for _, m := range a.Methods {
		report.OmittedFields[m.Name] = m.ListOmittedFields()
	}
	return report
}

func (a *adapter) executeTemplate(name string) (string, error) {
	var text strings.Builder
	err := a.templates.ExecuteTemplate(&text, name, a)
	return text.String(), err
}

func (a *adapter) listImports(layout Layout) usercode.Imports {
	paths := map[string]string{a.Port: layout.PortPath, a.API: layout.APIPath}
	for _, library := range libraries {
		paths[path.Base(library)] = library
	}
	if a.Code != nil {
		paths = a.Code.Imports
	}
	return usercode.Imports{Paths: paths, Module: layout.Module}
}

// GenerateAdapter returns the files of a new adapter that has the methods in specs.
func GenerateAdapter(layout Layout, api *model.API, specs []plan.MethodSpec) (Files, error) {
	a := newAdapter(layout, api, path.Base(layout.PortPath))
	if err := a.addMethods(layout, specs, plan.ExistingCode{}, []string{"calls", "buildAdapter"}); err != nil {
		return Files{}, err
	}
	var errs []error
	renderFiles := func(names ...string) (files []emit.File) {
		for _, name := range names {
			text, err := a.executeTemplate(name + ".tmpl")
			if err == nil && strings.TrimSpace(text) != "" {
				text, err = usercode.FormatNewFile(name, text, a.listImports(layout))
				files = append(files, emit.File{Name: name, Content: []byte(text)})
			}
			errs = append(errs, err)
		}
		return files
	}
	files := Files{Adapter: renderFiles("adapter.go", "mapper.go", "adapter_test.go"), Report: a.buildReport()}
	if layout.UserPort == nil {
		files.Port = renderFiles("port.go", "types.go")
	}
	return files, errors.Join(errs...)
}

// GetReceiver returns the receiver name of the adapter's methods.
func (a *adapter) GetReceiver() string { return a.Mapper.receiver }

// HasCredentials reports whether Credentials has a field.
func (a *adapter) HasCredentials() bool {
	return slices.ContainsFunc(a.Schemes, func(s *model.Scheme) bool { return s.Kind != model.MutualTLS })
}
