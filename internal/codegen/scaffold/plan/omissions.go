package plan

import (
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// ListOmittedFields returns the paths of the optional properties and the union variants of
// the request's body that the command lacks. It lists those of each type once.
func (m *Method) ListOmittedFields() (paths []string) {
	visited := map[*Value]bool{}
	var visitValue func(v *Value, prefix, discriminator string)
	visitValue = func(v *Value, prefix, discriminator string) {
		if v.Kind == List {
			v = v.Elem.Value
		}
		if v.Kind != Record || v.Mapper != nil || visited[v] {
			return
		}
		visited[v] = true
		visitField := func(name, discriminator string, isReported bool) {
			if i := slices.IndexFunc(v.Bindings, func(b *Binding) bool { return b.ClientField == name }); i >= 0 {
				visitValue(v.Bindings[i].Value, prefix+name+".", discriminator)
			} else if isReported {
				paths = append(paths, prefix+name)
			}
		}
		switch t := v.Model.(type) {
		case *model.Struct:
			for _, f := range t.Fields {
				visitField(f.Name, "", !f.IsKey && !f.ReadOnly && !f.Deprecated && f.WireName != discriminator)
			}
		case *model.Union:
			for _, variant := range t.Variants {
				visitField(variant.Name, t.Discriminator, !isConstant(variant.Type))
			}
		}
	}
	for _, arg := range m.Args {
		visitValue(arg.Value, "", "")
	}
	return paths
}
