package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

const (
	maxTitleWords    = 6 // a longer title is a sentence, not a name
	maxNamedVariants = 3
	maxPrefixLength  = 120 // a longer name is not used as the prefix of nested types
)

// getComponentLocation returns the location of component.
func (b *Builder) getComponentLocation(component node, allowsFiles bool) typeLocation {
	name := b.componentNames[component]
	return typeLocation{prefix: naming.FormatExportedName(name), componentName: name, allowsFiles: allowsFiles}
}

// AssignComponentNames names the components among types. Call it before other names
// are allocated in scope, so that each component keeps its name where possible.
func (b *Builder) AssignComponentNames(types []model.Named, scope *naming.Scope) {
	var components []model.Named
	var candidates [][]string
	isFormType := func(t model.Named) bool { return b.origins[t].allowsFiles }
	regularTypes := slices.DeleteFunc(slices.Clone(types), isFormType)
	formTypes := slices.DeleteFunc(slices.Clone(types), func(t model.Named) bool { return !isFormType(t) })
	for _, t := range append(regularTypes, formTypes...) {
		if o := b.origins[t]; o.componentName != "" {
			name := o.prefix + o.suffix
			fallbackName := name + "Model"
			if o.allowsFiles {
				fallbackName = name + "Form"
			}
			components, candidates = append(components, t), append(candidates, []string{name, fallbackName})
		}
	}
	for i, name := range scope.AllocateNames(candidates) {
		components[i].GetDecl().Name = name
	}
}

// AssignRemainingNames names the inline types among types, and all fields and constants.
func (b *Builder) AssignRemainingNames(types []model.Named, scope *naming.Scope) {
	// If several types have the same short name, the type with the most copies gets it,
	// so that a type added in a later document version does not cause a rename.
	type nameUsage struct {
		shortName string
		copyCount int
	}
	typeCounts, maxCopyCounts := map[nameUsage]int{}, map[string]int{}
	for _, t := range types {
		usage := nameUsage{b.getShortName(t), b.origins[t].copyCount}
		typeCounts[usage], maxCopyCounts[usage.shortName] = typeCounts[usage]+1, max(maxCopyCounts[usage.shortName], usage.copyCount)
	}
	for _, t := range types {
		if o := b.origins[t]; o.componentName == "" {
			shortName, qualifiedName, suffix := b.getShortName(t), b.getQualifiedName(t), "Value"
			if o.copyCount < maxCopyCounts[shortName] || typeCounts[nameUsage{shortName, o.copyCount}] > 1 || !scope.IsAvailable(shortName) {
				shortName = ""
			}
			if !o.isNested {
				suffix = "Body"
			}
			t.GetDecl().Name = scope.AllocateName(shortName, qualifiedName, qualifiedName+suffix)
		}
	}
	for _, t := range types {
		switch t := t.(type) {
		case *model.Struct:
			assignFieldNames(t)
		case *model.Enum:
			assignConstantNames(t, scope)
		}
	}
}

// getShortName returns a name that does not depend on the type's owner, or "".
func (b *Builder) getShortName(t model.Named) string {
	o := b.origins[t]
	switch {
	case !o.isNested || o.componentName != "":
		return ""
	case o.copyCount == 0 && o.getTitleName() == o.suffix:
		return "" // some tools set the title of every property to its name
	case o.copyCount == 0:
		return o.getTitleName()
	}
	return cmp.Or(joinVariantNames(t), o.getTitleName(), naming.FormatExportedName(o.suffix))
}

// getTitleName returns the schema's title as an identifier, or "" if it has too few or too many words.
func (o *origin) getTitleName() string {
	if wordCount := len(naming.SplitWords(o.title)); wordCount < 2 || wordCount > maxTitleWords {
		return ""
	}
	return naming.FormatExportedName(o.title)
}

// joinVariantNames returns a name for a small union, such as StringOrCustomer, if the
// variant names identify the variant types. Otherwise it returns "".
func joinVariantNames(t model.Named) string {
	u, ok := t.(*model.Union)
	if !ok || len(u.Variants) > maxNamedVariants {
		return ""
	}
	var names []string
	for _, v := range u.Variants {
		if named, ok := v.Type.(model.Named); ok && named.GetDecl().ComponentName == "" && v.Name != "Empty" || v.Name == "List" || v.Name == "Object" {
			return ""
		}
		names = append(names, v.Name)
	}
	return strings.Join(names, "Or")
}

// getQualifiedName returns the name of t's owner followed by t's suffix.
func (b *Builder) getQualifiedName(t model.Named) string {
	o := b.origins[t]
	prefix := o.prefix
	if o.owner != nil {
		if prefix = o.owner.GetDecl().Name; prefix == "" {
			prefix = b.getQualifiedName(o.owner)
		}
		if len(prefix) > maxPrefixLength {
			prefix = naming.FormatExportedName(b.origins[o.owner].suffix)
		}
		if _, isVariant := o.owner.(*model.Union); isVariant && strings.HasPrefix(o.suffix, prefix) && o.suffix != prefix {
			return o.suffix
		}
	}
	return prefix + o.suffix
}

// compareByLength orders a and b by length, then lexically.
func compareByLength(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func assignFieldNames(t *model.Struct) {
	// If two names collide, the numeric suffix must not depend on the order of the keys.
	fields := listAllFields(t)
	propertyFields := fields[:len(t.Fields)]
	slices.SortFunc(propertyFields, func(x, y *model.Field) int { return compareByLength(x.WireName, y.WireName) })
	wireNames := make([]string, len(propertyFields))
	for i, f := range propertyFields {
		wireNames[i] = f.WireName
	}
	candidates := naming.ListCandidates(wireNames)
	for _, f := range t.Choices {
		candidates = append(candidates, []string{f.Name})
	}
	if t.AdditionalProperties != nil {
		candidates = append(candidates, []string{"Extra", "ExtraMembers"})
	}
	for i, name := range naming.NewScope("MarshalJSON", "UnmarshalJSON").AllocateNames(candidates) {
		fields[i].Name = name
	}
}

func assignConstantNames(t *model.Enum, scope *naming.Scope) {
	candidates := make([][]string, len(t.Values))
	for i, v := range t.Values {
		name := t.Name + naming.FormatWithSymbolNames(v.Value)
		candidates[i] = []string{name, name + "Value"}
	}
	for i, name := range scope.AllocateNames(candidates) {
		t.Values[i].Name = name
	}
}
