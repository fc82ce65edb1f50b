package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// The number of occurrences from which an inline type is deduplicated. Below it, a name
// qualified by the owner is more informative, and no other schema can change that name.
const (
	minSharedCount           = 3  // if the type is named after its title or its variants
	minSharedCountByProperty = 10 // if the type is named only after its property
)

// DeduplicateTypes merges the inline types that have the same structure and either
// the same title or the same property name.
func (b *Builder) DeduplicateTypes(roots []*model.Type) {
	type groupKey struct {
		signature int
		name      string
	}
	groups := map[groupKey][]model.Named{}
	groupKeys := map[model.Named]groupKey{}
	for _, t := range b.types {
		if o := b.origins[t]; o.isNested && o.componentName == "" {
			groupKeys[t] = groupKey{b.computeSignature(t), cmp.Or(joinVariantNames(t), o.getTitleName(), o.suffix)}
			groups[groupKeys[t]] = append(groups[groupKeys[t]], t)
		}
	}
	for key, group := range groups {
		if len(group) < minSharedCount || len(group) < minSharedCountByProperty && joinVariantNames(group[0]) == "" && b.origins[group[0]].getTitleName() == "" {
			delete(groups, key)
			continue
		}
		b.sortByName(group)
		first := group[0].GetDecl()
		b.origins[group[0]].copyCount = len(group)
		for _, t := range group[1:] {
			if t.GetDecl().Doc != first.Doc {
				first.Doc = ""
			}
			first.Deprecated = first.Deprecated && t.GetDecl().Deprecated
		}
	}
	walkTypes(roots, func(slot *model.Type) {
		if named, ok := (*slot).(model.Named); ok {
			if group := groups[groupKeys[named]]; group != nil {
				*slot = group[0]
			}
		}
	})
}

// sortByName sorts types by qualified name, shortest first, independent of document order.
func (b *Builder) sortByName(types []model.Named) {
	names := make(map[model.Named]string, len(types))
	for _, t := range types {
		names[t] = b.getQualifiedName(t)
	}
	slices.SortStableFunc(types, func(x, y model.Named) int { return compareByLength(names[x], names[y]) })
}

// HaveSameStructure reports whether x and y are structurally equal.
func (b *Builder) HaveSameStructure(x, y model.Type) bool {
	return b.computeSignature(x) == b.computeSignature(y)
}

// computeSignature returns an ID that is equal for structurally equal inline types.
// A component, or a recursive reference to a type, has a unique ID.
func (b *Builder) computeSignature(t model.Type) int {
	named, isNamed := t.(model.Named)
	if isNamed {
		if id, ok := b.signatures[named]; ok {
			return id
		}
		if b.signatures[named] = -len(b.signatures) - 1; named.GetDecl().ComponentName != "" {
			return b.signatures[named]
		}
	}
	encoded, childSlots := fmt.Appendf(nil, "%T", t), listTypeSlots(t)
	switch t := t.(type) {
	case *model.Scalar:
		encoded = fmt.Append(encoded, *t)
	case *model.List:
		encoded = fmt.Append(encoded, t.MinItems, t.MaxItems, t.XMLItem)
	case *model.Enum:
		encoded = fmt.Appendf(encoded, "%d%q", t.Kind, t.Values)
	case *model.Struct:
		encoded = fmt.Append(encoded, t.Closed, len(t.Fields), len(t.Choices))
		fields := listAllFields(t)
		slices.SortStableFunc(fields, func(x, y *model.Field) int { return cmp.Compare(x.WireName, y.WireName) })
		childSlots = childSlots[:0]
		for _, f := range fields {
			childSlots = append(childSlots, &f.Type)
			encoded = fmt.Appendf(encoded, "%q%d%s", f.WireName, len(f.Doc), f.Doc)
			encoded = fmt.Append(encoded, f.Required, f.ReadOnly, f.WriteOnly, f.IsKey, f.Deprecated, f.XML)
		}
	case *model.Union:
		encoded = fmt.Append(encoded, t.AnyOf, t.Discriminator)
		for _, v := range t.Variants {
			encoded = fmt.Appendf(encoded, " %s%q%t", v.Name, v.Tags, v.Default)
		}
	}
	for _, slot := range childSlots {
		encoded = strconv.AppendInt(append(encoded, ' '), int64(b.computeSignature(*slot)), 10)
	}
	id, ok := b.signatureIDs[string(encoded)]
	if !ok {
		id = len(b.signatureIDs) + 1
		b.signatureIDs[string(encoded)] = id
	}
	if isNamed {
		b.signatures[named] = id
	}
	return id
}
