package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/naming"
)

// buildStruct declares the struct for s, with a choice field for each element of sets.
func (b *Builder) buildStruct(s *flatSchema, sets []variantSet, location typeLocation, key string) *model.Struct {
	t := &model.Struct{Closed: s.closed && s.patternSchemas == nil}
	b.typesByKey[key] = t
	b.declareType(t, s, location, func() {
		structLocation := typeLocation{owner: t, isNested: true, allowsFiles: location.allowsFiles}
		required := map[string]bool{}
		for _, name := range s.required {
			required[name] = true
		}
		for _, prop := range s.properties {
			fieldLocation := structLocation
			if prop.component.IsPresent() && prop.component != s.component {
				fieldLocation.owner, fieldLocation.prefix = nil, b.getComponentLocation(prop.component, false).prefix // the property is inherited
			}
			if f := b.buildField(prop, fieldLocation.appendSuffix(cmp.Or(naming.FormatSuffix(prop.name), naming.FormatWithSymbolNames(prop.name)))); f != nil {
				f.Required = required[prop.name]
				t.Fields = append(t.Fields, f)
			}
		}
		if s.open || s.patternSchemas != nil {
			t.AdditionalProperties = &model.Field{Type: b.buildMap(s, structLocation.appendSuffix("Extra"))}
		}
		for i, set := range sets {
			name := "Choice"
			if i > 0 {
				name += strconv.Itoa(i + 1)
			}
			t.Choices = append(t.Choices, b.buildChoiceField(set, structLocation.appendSuffix(name), key+name))
		}
		if t.AdditionalProperties == nil && !t.Closed && sets == nil {
			b.addUndeclaredFields(t, s)
		}
	})
	return t
}

// buildField returns the field for prop, or nil if a false schema forbids prop.
func (b *Builder) buildField(prop property, location typeLocation) *model.Field {
	if slices.ContainsFunc(prop.schemas, func(n node) bool { return n.GetKind() == document.Bool && !n.IsTrue() }) {
		return nil
	}
	s := b.resolveSchemas(prop.schemas...)
	f := &model.Field{
		WireName: prop.name, Type: b.resolveType(s, location),
		ReadOnly: s.getKeyword("readOnly").IsTrue(), WriteOnly: s.getKeyword("writeOnly").IsTrue(),
		Deprecated: s.getKeywordInComponent(node{}, "deprecated").IsTrue(),
		Doc:        s.getKeywordInComponent(node{}, "description").GetTrimmedText(),
		XML:        readXMLName(s.getKeyword("xml")),
	}
	f.Example, f.Default = b.selectSampleValue(s, f.Type), ConvertValue(s.getKeyword("default"), f.Type)
	if _, isNamed := UnwrapNullable(f.Type).(model.Named); !isNamed && f.Doc == "" {
		f.Doc = s.getKeyword("description").GetTrimmedText()
	}
	if b.propertyTextSize += len(f.Doc) + len(f.Example); b.propertyTextSize > maxPropertyTextSize {
		b.reportLimitExceeded(s.getReportNode(), fmt.Sprintf("the properties' descriptions and examples expand to more than %d MiB", maxPropertyTextSize>>20))
	}
	if _, isList := UnwrapNullable(f.Type).(*model.List); isList && s.getKeyword("xml").GetChild("nodeType").GetText() == "element" {
		f.XML.Wrapped = true
	}
	if f.ReadOnly && f.WriteOnly {
		b.report.AddWarning(s.getReportNode(), fmt.Sprintf("the property %q is both readOnly and writeOnly", prop.name), "it is read as neither")
		f.ReadOnly, f.WriteOnly = false, false
	}
	return f
}

// addUndeclaredFields adds a field to t for each property that s requires but does not declare.
func (b *Builder) addUndeclaredFields(t *model.Struct, s *flatSchema) {
	added := map[string]bool{}
	for _, name := range s.required {
		if s.getPropertySchemas(name) == nil && !added[name] {
			added[name] = true
			b.report.AddWarning(s.getReportNode(), fmt.Sprintf("the required property %q is not declared", name), "it is read as optional and free-form")
			t.Fields = append(t.Fields, &model.Field{WireName: name, Type: &model.Any{}})
		}
	}
}

func (b *Builder) buildChoiceField(set variantSet, location typeLocation, key string) *model.Field {
	choiceSchema := &flatSchema{roots: []node{set.list}, key: key}
	if name, ok := b.componentNames[set.parent]; ok && !set.parent.GetChild("properties").IsPresent() && name != location.owner.GetDecl().ComponentName {
		// The choice is a separate component, included through allOf.
		if t, ok := b.resolveType(b.resolveSchemas(set.parent), location).(*model.Union); ok {
			return &model.Field{Name: naming.FormatExportedName(name), Type: t, Required: !set.optional}
		}
	}
	return &model.Field{Name: location.suffix, Type: UnwrapNullable(b.buildUnion(choiceSchema, set, location, key)), Required: !set.optional}
}

// BuildFormType returns the type of a Swagger 2.0 form, whose properties are params.
func (b *Builder) BuildFormType(params []node, usage Usage) model.Type {
	s := &flatSchema{roots: params[:1], types: []string{typeObject}}
	for _, p := range params {
		s.key += "form" + strconv.Itoa(b.getNodeID(p))
		s.addProperty(p.GetChild("name").GetText(), p.GetChild("schema").FallBackTo(p), node{})
		if p.GetChild("required").IsTrue() {
			s.required = append(s.required, p.GetChild("name").GetText())
		}
	}
	return b.buildAndPopulate(usage, func() model.Type { return b.resolveExactType(s, usage.getLocation()) })
}

// CopyStruct declares a struct called name that has the same fields as t.
func (b *Builder) CopyStruct(t *model.Struct, name string) *model.Struct {
	structCopy, originCopy := new(*t), new(*b.origins[t])
	originCopy.typeLocation = typeLocation{prefix: name}
	cloneFields := func(fields []*model.Field) (clones []*model.Field) {
		for _, f := range fields {
			clones = append(clones, new(*f))
		}
		return clones
	}
	structCopy.Fields, structCopy.Choices = cloneFields(t.Fields), cloneFields(t.Choices)
	if t.AdditionalProperties != nil {
		structCopy.AdditionalProperties = new(*t.AdditionalProperties)
	}
	b.types, b.origins[structCopy] = append(b.types, structCopy), originCopy
	return structCopy
}

// GetBaseNames returns the names of the components that t is or extends.
func (b *Builder) GetBaseNames(t model.Named) []string { return b.origins[t].baseNames }
