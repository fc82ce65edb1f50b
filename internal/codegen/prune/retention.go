package prune

import (
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// role is a set of reasons to retain a type. A type with no role is removed.
type role uint8

const (
	declared role = 1 << iota
	sent          // a request contains it
	received      // a response or an event contains it
	untyped       // it is received as XML, a form or text, where the Go type determines how a value is parsed
	whole         // none of its fields is removed
	merged        // a request merges its properties with another object's, where a read-only one suppresses its duplicate
	matched       // a union selects it by its structure; its fields do not inherit this role

	// Code that copies a value from a response into a request names none of its fields, and compiles
	// with any list of entries. So this role depends on the type, and not on the adapter's code.
	copied = sent | received
)

const copyReason = "both a request and a response contain them (read-only properties are still pruned)"

// selector identifies a field by Go names.
type selector struct{ typeName, fieldName string }

// retention computes the fixed point of the rules that retain types and fields.
type retention struct {
	api         *model.API
	typesByName map[string]model.Named
	fields      map[string]map[string]string // see indexFields

	used        map[selector]bool // the fields that the adapter or the runtime reads or sets
	wholeParams map[string]bool

	mapValues map[*model.Struct]bool // the structs that are the values of a received map

	roles    map[model.Named]role
	retained map[selector]bool
	reasons  map[model.Named]string // why a rule made a type whole
}

func newRetention(api *model.API) *retention {
	r := &retention{
		api: api, typesByName: map[string]model.Named{}, fields: indexFields(api),
		used: map[selector]bool{}, wholeParams: map[string]bool{}, roles: map[model.Named]role{}, retained: map[selector]bool{},
		reasons: map[model.Named]string{}, mapValues: map[*model.Struct]bool{},
	}
	for _, t := range api.Types {
		r.typesByName[t.GetDecl().Name] = t
	}
	return r
}

// retainType adds roles to the named type in t, if there is one.
func (r *retention) retainType(t model.Type, roles role) {
	switch t := t.(type) {
	case *model.Nullable:
		r.retainType(t.Elem, roles)
	case *model.List:
		r.retainType(t.Elem, roles&^matched)
	case *model.Map:
		if s, isStruct := t.Elem.(*model.Struct); isStruct && roles&received != 0 {
			r.mapValues[s] = true
		}
		r.retainType(t.Elem, roles&^matched)
	case model.Named:
		combined := roles | r.roles[t] | declared
		if combined == r.roles[t] {
			return
		}
		if combined&(copied|whole) == copied {
			if roles&copied != copied { // otherwise the type that contains t has the reason
				r.reasons[t] = copyReason
			}
			// In a union or a field that holds several properties, even a read-only property determines where the others are stored.
			if s, isStruct := t.(*model.Struct); !isStruct || len(listGroupFields(s)) > 0 {
				combined |= whole
			}
		}
		r.roles[t] = combined
		r.retainFields(t)
	}
}

// recordReason records why t is about to become whole, unless it already is.
func (r *retention) recordReason(t model.Type, reason string) {
	if named, ok := schema.UnwrapNullable(t).(model.Named); ok && r.roles[named]&whole == 0 {
		r.reasons[named] = reason
	}
}

// retainFields retains the fields that t's roles and used fields require.
func (r *retention) retainFields(t model.Named) {
	if r.roles[t] == 0 {
		return
	}
	switch t := t.(type) {
	case *model.Struct:
		r.retainProperties(t)
	case *model.Union:
		r.retainVariants(t)
	}
}

func (r *retention) retainField(owner, name string, t model.Type, roles role) {
	r.retained[selector{owner, name}] = true
	r.retainType(t, roles)
}

// useField records that the runtime reads a field of t.
func (r *retention) useField(t model.Named, name string) {
	if key := (selector{t.GetDecl().Name, name}); !r.used[key] {
		r.used[key] = true
		r.retainFields(t)
	}
}

// useProperty records that the runtime looks up wireName in t, including its variants and
// choices. It reports whether t declares that property.
func (r *retention) useProperty(t model.Type, wireName string, ancestors ...model.Type) (isDeclared bool) {
	if t = schema.UnwrapNullable(t); slices.Contains(ancestors, t) {
		return false
	}
	useIfDeclared := func(owner model.Named, name string, part model.Type) {
		if r.useProperty(part, wireName, append(ancestors, t)...) {
			isDeclared = true
			r.useField(owner, name)
		}
	}
	switch t := t.(type) {
	case *model.Struct:
		if f := findProperty(t, wireName); f != nil {
			r.useField(t, f.Name)
			return true
		}
		for _, f := range t.Choices {
			useIfDeclared(t, f.Name, f.Type)
		}
	case *model.Union:
		for _, v := range t.Variants {
			useIfDeclared(t, v.Name, v.Type)
		}
	}
	return isDeclared
}
