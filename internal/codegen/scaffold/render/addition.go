package render

import (
	"errors"
	"maps"
	"slices"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/usercode"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// Addition is the result of adding methods to the user's files.
type Addition struct {
	Files    map[string]string // the new text of each changed file, by path
	Reused   []string          // the user's functions that the new code calls
	HasDrill bool              // the adapter has a drill, which now calls the new methods
	Report
}

// ExtendAdapter adds methods to an existing adapter and, unless layout has a UserPort, to its port.
func ExtendAdapter(layout Layout, api *model.API, specs []plan.MethodSpec, existingAdapter *usercode.Adapter) (Addition, error) {
	a := newAdapter(layout, api, existingAdapter.Port.Name)
	a.Type = existingAdapter.Type
	m := a.Mapper
	m.receiver, m.field, m.signatures = existingAdapter.Receiver, existingAdapter.Field, existingAdapter.ListSignatures()
	m.reserved = slices.Concat(m.reserved, existingAdapter.ListNames(), existingAdapter.ListImportNames(), []string{existingAdapter.Receiver})
	m.names = naming.NewScope(slices.Concat(existingAdapter.ListNames(), existingAdapter.ListImportNames())...)
	if err := a.addMethods(layout, specs, existingAdapter.DescribeCode(), existingAdapter.ListNames()); err != nil {
		return Addition{}, err
	}

	var errs []error
	renderBlock := func(name string) string {
		text, err := a.executeTemplate(name)
		errs = append(errs, err)
		return text
	}
	if port := existingAdapter.Port; layout.UserPort == nil {
		port.AddMethods(renderBlock("signatures"))
		port.DeclFile.AppendCode(renderBlock("commands"))
		port.FindFile("types.go", port.DeclFile).AppendCode(renderBlock("types"))
	}
	for _, spec := range specs {
		existingAdapter.RemoveUnsupportedMethod(spec.Name)
	}
	existingAdapter.AddProviderSetup(runtimePath+"/guardtest", a.FormatReplies)
	existingAdapter.DeclFile.AppendCode(renderBlock("methods"))
	existingAdapter.FindFile("mapper.go", existingAdapter.DeclFile).AppendCode(renderBlock("functions"))
	drills := existingAdapter.FindDrills(runtimePath + "/guardtest")
	for _, drill := range drills {
		a.DrillType = drill.Port
		for _, spec := range specs {
			drill.RemoveExclusion(spec.Name)
		}
		drill.AddEntries(renderBlock("calls"))
	}

	added := Addition{Files: map[string]string{}, Reused: slices.Sorted(maps.Keys(m.reused)), HasDrill: len(drills) > 0, Report: a.buildReport()}
	for _, pkg := range []*usercode.Package{existingAdapter.Port.Package, existingAdapter.Package} {
		imports := a.listImports(layout)
		imports.DeclaredNames = pkg.ListNames()
		for _, f := range slices.Concat(pkg.Files, pkg.Tests) {
			if f.IsChanged() {
				text, err := f.FormatSource(imports)
				added.Files[f.Path], errs = text, append(errs, err)
			}
		}
	}
	return added, errors.Join(errs...)
}
