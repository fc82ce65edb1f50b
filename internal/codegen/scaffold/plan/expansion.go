package plan

import (
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// Expansion is a union variant that holds an object in place of the object's id.
type Expansion struct {
	Variant string   // the union's field in the client
	ID      *Binding // the object's id
}

// listExpansions returns the variants of u that have a string id, if u is a union of an id and objects.
func (p *Port) listExpansions(u *model.Union) (expansions []Expansion) {
	for _, variant := range u.Variants {
		s, ok := variant.Type.(*model.Struct)
		if !ok {
			continue
		}
		if i := slices.IndexFunc(s.Fields, isStringID); i >= 0 {
			expansions = append(expansions, Expansion{variant.Name, p.describeClientField(s.Fields[i])})
		}
	}
	return expansions
}

func isStringID(f *model.Field) bool {
	return FormatWords(f.WireName) == "id" && isString(f.Type) && !f.WriteOnly
}

// findIDVariant returns the string variant of t if t is a union of it and objects, or else nil.
// In a response, that is an id that is expanded only on request.
func findIDVariant(t model.Type) *model.Variant {
	u, ok := schema.UnwrapNullable(t).(*model.Union)
	if !ok {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(u.Variants), func(v *model.Variant) bool { _, ok := v.Type.(*model.Struct); return ok })
	if len(others) != 1 || !isString(others[0].Type) {
		return nil
	}
	return others[0]
}
