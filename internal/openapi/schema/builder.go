// Package schema converts a document's schemas to model types.
//
// A [Builder] builds the types of every operation before it assigns any name,
// so that names do not depend on which operations the user selects.
package schema

import (
	"fmt"
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// The limits on schema expansion. One step reads one schema or property.
const (
	maxChainLength = 256
	baseSteps      = 1_000_000
	stepsPerValue  = 20

	maxPropertyTextSize = 128 << 20 // a $ref repeats its target's description in each property

	maxFileDepth      = 4 // a union of objects with a list of files
	treatedAsFreeForm = "the value is read as free-form"
)

// Builder builds the types of one document.
type Builder struct {
	// LimitReport holds an error once schema expansion exceeds a limit.
	LimitReport document.Report

	doc                *document.Document
	componentNames     map[node]string
	declaredComponents []node // the entry file's components, in order
	componentsByName   map[string]node
	flatComponents     map[node]*flatSchema
	subtypes           map[node][]node
	mappings           map[node]map[node][]string
	nodeIDs            map[node]int
	remainingSteps     int
	propertyTextSize   int

	typesByKey map[string]model.Type // by flatSchema.key
	inProgress map[string]bool       // the keys of the unnamed types under construction
	pending    []func()
	report     *document.Report // of the type or operation under construction

	types        []model.Named
	origins      map[model.Named]*origin
	signatures   map[model.Named]int
	signatureIDs map[string]int
}

// origin is the naming and diagnostic metadata of a named type.
type origin struct {
	typeLocation
	title     string
	copyCount int      // the number of inline types that it replaces, if deduplicated
	baseNames []string // the components that it is or extends
	document.Report
}

// typeLocation describes where a type is used. It determines the name of an inline type.
type typeLocation struct {
	owner         model.Named // the containing type, or nil
	prefix        string      // if owner is nil: the name of the containing operation or component
	suffix        string      // in Go's mixed case
	componentName string      // set if the type is a component
	isNested      bool        // the type is not a whole body
	allowsFiles   bool        // the value can be raw bytes
}

// preferShorterName moves o to location if that yields a shorter name, so that the name
// of a type that several operations use does not depend on their order.
func (o *origin) preferShorterName(location typeLocation) {
	if o.owner == nil && location.owner == nil && o.componentName+location.componentName == "" && compareByLength(location.prefix+location.suffix, o.prefix+o.suffix) < 0 {
		o.typeLocation = location
	}
}

// appendSuffix returns the location of an item or a variant of the type at p.
func (p typeLocation) appendSuffix(suffix string) typeLocation {
	p.suffix, p.componentName, p.isNested = p.suffix+suffix, "", true
	return p
}

// Usage describes how an operation uses a schema.
type Usage struct {
	Name      string // the type's name, if it needs one and is not a component
	Suffix    string // appended to Name for a parameter, whose type may be shared
	Multipart bool
	Report    *document.Report
}

func (u Usage) getLocation() typeLocation {
	return typeLocation{prefix: u.Name, suffix: u.Suffix, isNested: u.Suffix != "", allowsFiles: u.Multipart}
}

// NewBuilder returns a builder for the schemas of doc.
func NewBuilder(doc *document.Document) *Builder {
	b := &Builder{
		doc: doc, componentNames: map[node]string{}, componentsByName: map[string]node{}, flatComponents: map[node]*flatSchema{}, nodeIDs: map[node]int{},
		mappings:       map[node]map[node][]string{},
		remainingSteps: baseSteps + stepsPerValue*doc.GetValueCount(),
		typesByKey:     map[string]model.Type{}, inProgress: map[string]bool{}, origins: map[model.Named]*origin{},
		signatures: map[model.Named]int{}, signatureIDs: map[string]int{},
	}
	for _, section := range []node{doc.Root.GetChild("components").GetChild("schemas"), doc.Root.GetChild("definitions")} {
		for name, schema := range doc.FollowRefs(section, &document.Report{}, treatedAsFreeForm).IterateEntries() {
			b.componentNames[schema], b.componentsByName[name] = name, schema
			b.declaredComponents = append(b.declaredComponents, schema)
		}
	}
	for _, schema := range b.declaredComponents {
		if target := b.getRefTarget(schema); target.IsPresent() && target.GetPosition().File != schema.GetPosition().File {
			b.componentNames[target] = b.componentNames[schema] // a better name than its file's
		}
	}
	return b
}

func (b *Builder) resolveRef(ref node, r *document.Report, interpretation string) node {
	target := b.doc.ResolveRef(ref, r, interpretation)
	if _, isKnown := b.componentNames[target.Node]; !isKnown && target.Name != "" {
		b.componentNames[target.Node] = target.Name
	}
	return target.Node
}

func (b *Builder) getNodeID(n node) int {
	if b.nodeIDs[n] == 0 {
		b.nodeIDs[n] = len(b.nodeIDs) + 1
	}
	return b.nodeIDs[n]
}

// consumeSteps subtracts stepCount from the step budget and reports whether the budget sufficed.
func (b *Builder) consumeSteps(n node, stepCount int) bool {
	if b.remainingSteps -= stepCount; b.remainingSteps < 0 {
		b.reportLimitExceeded(n, "allOf, oneOf and anyOf expand to too many types")
	}
	return b.remainingSteps >= 0
}

func (b *Builder) reportLimitExceeded(n node, cause string) {
	if b.remainingSteps = -1; len(b.LimitReport.Errors) == 0 {
		b.LimitReport.AddError(n, cause, "simplify these schemas with an overlay")
	}
}

// BuildType returns the type of schema. An absent schema is free-form.
func (b *Builder) BuildType(schema node, usage Usage) model.Type {
	return b.buildAndPopulate(usage, func() model.Type { return b.resolveType(b.resolveSchemas(schema), usage.getLocation()) })
}

// buildAndPopulate calls build and then populates the named types that it declared.
func (b *Builder) buildAndPopulate(usage Usage, build func() model.Type) model.Type {
	b.report = usage.Report
	t := build()
	for len(b.pending) > 0 {
		populate := b.pending[0]
		b.pending = b.pending[1:]
		populate()
	}
	return t
}

// declareType registers the named type t. populate runs later, so that t can
// reference itself.
func (b *Builder) declareType(t model.Named, s *flatSchema, location typeLocation, populate func()) {
	o := &origin{typeLocation: location, title: s.getKeywordInComponent(node{}, "title").GetText()}
	for _, p := range s.parts {
		if p.component == p.node {
			o.baseNames = append(o.baseNames, b.componentNames[p.node])
		}
	}
	*t.GetDecl() = model.Decl{
		ComponentName: location.componentName,
		Doc:           s.getKeywordInComponent(s.component, "description").GetTrimmedText(),
		Deprecated:    s.getKeywordInComponent(s.component, "deprecated").IsTrue(),
		Example:       s.getExampleInComponent(s.component).EncodeJSON(),
		Pos:           s.getReportNode().GetPosition(),
	}
	b.types, b.origins[t] = append(b.types, t), o
	b.consumeSteps(s.getReportNode(), stepsPerValue)
	b.pending = append(b.pending, func() {
		b.report = &o.Report
		populate()
	})
}

// resolveType returns the type of s. If s is the base of a hierarchy with a
// discriminator, that type is the union of its subtypes.
func (b *Builder) resolveType(s *flatSchema, location typeLocation) model.Type {
	if base := b.findHierarchyBase(s); base.IsPresent() {
		b.report.MergeReport(&s.Report)
		return wrapNullable(b.buildHierarchyUnion(s, base, location), s.nullable)
	}
	return b.resolveExactType(s, location)
}

func (b *Builder) resolveExactType(s *flatSchema, location typeLocation) model.Type {
	b.report.MergeReport(&s.Report)
	if s.component.IsPresent() {
		location = b.getComponentLocation(s.component, location.allowsFiles)
	}
	if b.findHierarchyBase(s).IsPresent() {
		s.open = true // the base also represents subtypes that the vendor adds later
		if s.component.IsPresent() {
			location.suffix = "Base"
		}
	}
	location.allowsFiles = location.allowsFiles && b.containsFiles(s, maxFileDepth)
	key := s.key + s.inferType()
	if len(s.types) > 1 {
		key += fmt.Sprint(s.types, b.getNodeID(s.getKeyword("type")))
	}
	if location.allowsFiles {
		key += "+files"
	}
	if s.closed && s.properties == nil {
		key += "+closed" // distinguishes an empty object from a free-form object
		if s.component.IsPresent() {
			key += fmt.Sprint(b.getNodeID(s.component))
		} else if s.key == "" {
			location = typeLocation{prefix: "Empty"} // all empty inline objects share one type
		}
	}
	t, ok := b.typesByKey[key]
	if !ok {
		t = b.constructType(s, location, key)
	} else if named, ok := UnwrapNullable(t).(model.Named); ok {
		b.origins[named].preferShorterName(location)
	}
	return wrapNullable(t, s.nullable)
}

func (b *Builder) constructType(s *flatSchema, location typeLocation, key string) model.Type {
	if b.inProgress[key] {
		if s.inferType() == typeObject && len(s.choices) == 0 {
			return b.buildStruct(s, nil, location, key) // a recursive map needs a named type
		}
		b.report.AddWarning(s.getReportNode(), "the schema contains itself without an intermediate object", "the nested value is read as free-form")
		return &model.Any{}
	}
	if len(b.inProgress) > maxChainLength {
		b.reportLimitExceeded(s.getReportNode(), fmt.Sprintf("lists and maps are nested more than %d deep", maxChainLength))
		return &model.Any{}
	}
	if s.key != "" {
		b.inProgress[key] = true
		defer delete(b.inProgress, key)
	}

	if sets := b.collectVariantSets(s); len(sets) > 0 {
		if canUseChoiceFields(s, sets) {
			return b.buildStruct(s, sets, location, key)
		}
		return b.buildUnion(s, b.distributeOverVariants(s, sets), location, key)
	}
	if len(s.types) > 1 {
		return b.buildUnion(s, splitByType(s), location, key)
	}
	switch s.inferType() {
	case typeObject:
		if s.properties != nil || s.closed && s.patternSchemas == nil {
			return b.buildStruct(s, nil, location, key)
		}
		mapType := b.buildMap(s, location)
		if named, ok := b.typesByKey[key]; ok {
			return named
		}
		return mapType
	case typeArray:
		if !slices.Contains(s.types, typeArray) && !s.getKeyword("prefixItems").IsPresent() {
			return b.buildListOrItem(s, location, key)
		}
		return b.buildList(s, location)
	case "":
		if location.allowsFiles {
			return &model.Scalar{Kind: model.File}
		}
		if s.values != nil {
			b.report.AddWarning(s.getReportNode(), "the enum values have different types", treatedAsFreeForm)
		}
		return &model.Any{}
	}
	return b.buildScalar(s, location, key)
}

func (b *Builder) buildList(s *flatSchema, location typeLocation) *model.List {
	return &model.List{
		UniqueItems: s.getKeyword("uniqueItems").IsTrue(),
		Elem:        b.buildElementType(s, s.items, s.tuple, location.appendSuffix("Item")),
		MinItems:    s.getKeyword("minItems").GetCount(), MaxItems: s.getKeyword("maxItems").GetCount(),
		XMLItem: readXMLName(b.flattenSchemas(s.items).getKeyword("xml")),
	}
}

func (b *Builder) buildMap(s *flatSchema, location typeLocation) *model.Map {
	return &model.Map{
		Elem:          b.buildElementType(s, s.additionalSchemas, s.patternSchemas, location.appendSuffix("Value")),
		MinProperties: s.getKeyword("minProperties").GetCount(), MaxProperties: s.getKeyword("maxProperties").GetCount(),
	}
}

// buildElementType returns the type of a list's items or a map's values. Each
// element matches either every schema in allOf or one schema in anyOf.
func (b *Builder) buildElementType(s *flatSchema, allOf, anyOf []node, location typeLocation) model.Type {
	if anyOf == nil {
		return b.resolveType(b.resolveSchemas(allOf...), location)
	}
	var set variantSet
	for _, schema := range anyOf {
		set.variants = append(set.variants, variant{flatSchema: b.resolveSchemas(schema)})
	}
	if allOf != nil {
		set.variants = append(set.variants, variant{flatSchema: b.resolveSchemas(allOf...)})
	}
	return b.buildUnion(&flatSchema{roots: slices.Clip(anyOf[:1]), key: s.key + "elem"}, set, location, s.key+"elem")
}

func wrapNullable(t model.Type, nullable bool) model.Type {
	switch t.(type) {
	case *model.Any, *model.Nullable:
		return t
	}
	if nullable {
		return &model.Nullable{Elem: t}
	}
	return t
}

// UnwrapNullable returns the element type if t is nullable, and t otherwise.
func UnwrapNullable(t model.Type) model.Type {
	if n, ok := t.(*model.Nullable); ok {
		return n.Elem
	}
	return t
}
