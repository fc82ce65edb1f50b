package schema

import (
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// GetComponents returns the entry file's schema components by name. The caller must not modify the map.
func (b *Builder) GetComponents() map[string]document.Node { return b.componentsByName }

// NameAddedTypes deduplicates and names the unnamed types that are reachable from roots,
// and returns them. It does not change a type that already has a name.
func (b *Builder) NameAddedTypes(roots []*model.Type, scope *naming.Scope) []model.Named {
	listUnnamed := func() []model.Named {
		return slices.DeleteFunc(b.ListReachableTypes(roots, &document.Report{}), func(t model.Named) bool { return t.GetDecl().Name != "" })
	}
	allTypes := b.types
	b.types = listUnnamed() // the candidates of DeduplicateTypes
	b.DeduplicateTypes(roots)
	added := listUnnamed()
	b.types = allTypes
	b.AssignComponentNames(added, scope)
	b.AssignRemainingNames(added, scope)
	return added
}
