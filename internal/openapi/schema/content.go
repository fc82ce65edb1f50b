package schema

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strconv"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// Summary describes a schema without building its type.
type Summary struct {
	Structured bool // an object, an array or a union
	List       bool
	Scalar     bool
	Binary     bool
	Component  string
	XML        model.XMLName // of the root element
}

// SummarizeSchema returns the summary of schema.
func (b *Builder) SummarizeSchema(schema node) Summary {
	s := b.resolveSchemas(schema)
	summary := Summary{Binary: s.isBinary(), List: s.inferType() == typeArray, Component: b.componentNames[s.component], XML: readXMLName(s.getKeyword("xml"))}
	summary.Structured = summary.List || s.inferType() == typeObject || s.inferType() == "" && len(s.choices) > 0
	summary.Scalar = !summary.Structured && !summary.Binary && s.inferType() != ""
	summary.XML.Name = cmp.Or(summary.XML.Name, summary.Component)
	return summary
}

// HasFileProperty reports whether schema is raw bytes or has a property that is.
func (b *Builder) HasFileProperty(schema node) bool {
	return b.containsFiles(b.flattenSchemas([]node{schema}), 2)
}

// GetSampleValue returns the example of schema, or else its default, as a value of type t.
func (b *Builder) GetSampleValue(schema node, t model.Type, usage Usage) jsontext.Value {
	b.report = usage.Report
	return b.selectSampleValue(b.flattenSchemas([]node{schema}), t)
}

// GetDefaultValue returns the default of schema as a value of type t, or nil.
func (b *Builder) GetDefaultValue(schema node, t model.Type) jsontext.Value {
	return ConvertValue(b.flattenSchemas([]node{schema}).getKeyword("default"), t)
}

// BuildStreamItemType returns the type of one line or event of a stream. If describesStream
// is true, schema may be a list of items. If isEventStream is true, an item may be a
// whole event or only its data.
func (b *Builder) BuildStreamItemType(schema node, describesStream, isEventStream bool, usage Usage) model.Type {
	return b.buildAndPopulate(usage, func() model.Type {
		s := b.resolveSchemas(schema)
		if describesStream && s.inferType() == typeArray {
			s = b.resolveSchemas(s.items...)
		}
		if !isEventStream {
			return b.resolveType(s, usage.getLocation())
		}
		envelopes := []variant{{flatSchema: s}}
		if sets := b.collectVariantSets(s); len(sets) == 1 {
			envelopes = b.distributeOverVariants(s, sets).variants
		}
		var data variantSet
		for _, v := range envelopes {
			if !isEventEnvelope(v.flatSchema) {
				return b.resolveType(s, usage.getLocation())
			}
			schemas := v.getPropertySchemas("data")
			if contentSchema := b.flattenSchemas(schemas).getKeyword("contentSchema"); contentSchema.IsPresent() {
				schemas = []node{contentSchema}
			}
			data.variants = append(data.variants, variant{flatSchema: b.resolveSchemas(schemas...), entry: schemas[len(schemas)-1]})
		}
		key := "data" + strconv.Itoa(b.getNodeID(s.getReportNode()))
		return b.buildUnion(&flatSchema{roots: s.roots, key: key}, data, usage.getLocation(), key)
	})
}

// isEventEnvelope reports whether s describes a whole server-sent event rather than its data.
func isEventEnvelope(s *flatSchema) bool {
	return s.getPropertySchemas("data") != nil && !slices.ContainsFunc(s.properties, func(prop property) bool {
		return !slices.Contains([]string{"data", "event", "id", "retry"}, prop.name)
	})
}
