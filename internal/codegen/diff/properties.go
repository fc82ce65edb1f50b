package diff

import (
	"encoding/json/jsontext"
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// property is a parameter, or an object property as it appears in a request or a response.
type property struct {
	id           string // identifies it on the wire
	name         string // its Go field
	description  string
	typ          model.Type
	required     bool
	deprecated   bool
	doc          string
	defaultValue jsontext.Value
	encoding     model.Encoding
	xml          model.XMLName
}

func convertParam(p *model.Param) property {
	prop := property{
		id: string(p.In) + " " + normalizeName(p.In, p.WireName), name: p.Name, description: describeWireName(p.In, p.WireName),
		typ: p.Type, required: p.Required, deprecated: p.Deprecated, encoding: p.Encoding, doc: p.Doc, defaultValue: p.Default,
	}
	switch p.Type.(type) {
	case *model.Scalar, *model.Enum:
		prop.encoding.Explode = false // Explode has no effect on a scalar
	}
	return prop
}

// convertPathParam is convertParam for a parameter that is identified by its position.
func convertPathParam(p *model.Param) property {
	prop := convertParam(p)
	prop.id = ""
	return prop
}

// listParams lists the parameters of op, except key, which is the other version's idempotency key.
func listParams(op *model.Operation, key *model.Key) []property {
	var result []property
	for _, p := range op.Params {
		if key == nil || !isSameKey(*key, model.Key{In: p.In, WireName: p.WireName}) {
			result = append(result, convertParam(p))
		}
	}
	return result
}

// listProperties lists the properties of s that appear in a response or, if inResponse is false, in a request.
func listProperties(s *model.Struct, inResponse bool) []property {
	var result []property
	for _, f := range s.Fields {
		if !f.IsKey && (inResponse && !f.WriteOnly || !inResponse && !f.ReadOnly) {
			result = append(result, property{
				id: "property " + f.WireName, name: f.Name, description: describeWireName(model.InBody, f.WireName),
				typ: f.Type, required: f.Required, deprecated: f.Deprecated, xml: f.XML, doc: f.Doc, defaultValue: f.Default,
			})
		}
	}
	for _, f := range slices.Concat(s.Choices, []*model.Field{s.AdditionalProperties}) {
		if f != nil {
			result = append(result, property{id: "group " + f.Name, name: f.Name, description: "the properties in " + f.Name, typ: f.Type, required: f.Required})
		}
	}
	return result
}

// compareProperties compares the properties of the struct at owner.
func (c *comparison) compareProperties(owner location, before, after []property) {
	c.remainingSteps -= len(before) + len(after)
	locateField := func(prop property) location {
		return location{symbol: owner.symbol + "." + prop.name, description: prop.description, operation: owner.operation, inResponse: owner.inResponse}
	}
	pairs, removed, added := matchItems(before, after, func(prop property) string { return prop.id }, func(prop property) string { return prop.name })
	for _, p := range pairs {
		c.compareProperty(locateField(p.before), p.before, p.after)
		c.recordRename(locateField(p.before), locateField(p.after).symbol)
	}
	for _, prop := range removed {
		if loc := locateField(prop); loc.inResponse && prop.required {
			c.recordChange(loc, declarationAspect, ResponseLostRequired, Behavior, "a response no longer has %s, which was required", prop.description)
		} else {
			c.recordChange(loc, declarationAspect, Removed, Behavior, "%s no longer has %s", loc.describeDirection(), prop.description)
		}
	}
	for _, prop := range added {
		if loc := locateField(prop); !loc.inResponse && prop.required {
			c.recordChange(loc, declarationAspect, RequestGainedRequired, Behavior, "a request must now have %s, which is new", prop.description)
		} else {
			c.recordChange(loc, declarationAspect, Added, None, "%s is new", prop.description)
		}
	}
}

func (c *comparison) compareProperty(loc location, before, after property) {
	switch {
	case before.required == after.required:
	case loc.inResponse && before.required:
		c.recordChange(loc, declarationAspect, ResponseLostRequired, Behavior, "a response may now lack %s", loc.description)
	case loc.inResponse:
		c.recordChange(loc, declarationAspect, PresenceChanged, None, "a response now always has %s", loc.description)
	case after.required:
		c.recordChange(loc, declarationAspect, RequestGainedRequired, Behavior, "a request must now have %s", loc.description)
	default:
		c.recordChange(loc, declarationAspect, PresenceChanged, None, "a request may now omit %s", loc.description)
	}
	switch {
	case before.id != after.id:
		c.recordChange(loc, "wire", EncodingChanged, Behavior, "was %s and is %s", before.description, after.description)
	case before.encoding != after.encoding || before.xml != after.xml:
		c.recordChange(loc, "wire", EncodingChanged, Behavior, "the encoding of %s changed", loc.description)
	}
	if after.deprecated && !before.deprecated {
		c.recordChange(loc, "deprecated", Deprecated, None, "%s is deprecated", loc.description)
	}
	c.compareDefaults(loc, before, after)
	c.compareUnits(loc, before.doc, after.doc)
	c.compareTypes(loc, before.typ, after.typ)
}

func (loc location) describeDirection() string {
	if loc.inResponse {
		return "a response"
	}
	return "a request"
}
