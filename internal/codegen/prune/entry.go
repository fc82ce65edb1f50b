package prune

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// An entry has one of three forms, in which Type is a Go name:
//
//	Type.name   a property or a parameter by its wire name, or another field by its Go name
//	Type.*      the whole type, with every type that it contains
//	Type        a type that no operation returns, but that the adapter declares or decodes
const wholeTypeName = "*"

// unknownVariant is the field of a union that holds a value which matches no variant.
const unknownVariant = "Unknown"

// Usage is what an adapter's code needs from its client. Every name is a Go name.
type Usage struct {
	// Fields holds the fields that the code selects or sets, by type.
	Fields map[string]map[string]bool
	// Declared holds the types that the code names, and Decoded those that it decodes itself.
	Declared, Decoded map[string]bool
	// Whole holds the types whose fields the code can observe without naming them, with the reason.
	Whole map[string]diag.Problem
}

// ListEntries returns the sorted entries that retain usage in the client of api. It also
// returns, by reason, the types that stay whole although no entry says so.
func ListEntries(api *model.API, usage Usage) (entries []string, wholeTypes map[string][]string) {
	r := newRetention(api)
	addEntry := func(entry string) {
		entries = append(entries, entry)
		_ = r.retainEntry(entry) // it cannot fail, because entry comes from api
	}
	for _, typeName := range slices.Sorted(maps.Keys(r.fields)) {
		fields := r.fields[typeName]
		if _, isWhole := usage.Whole[typeName]; isWhole && len(fields) > 0 {
			addEntry(typeName + "." + wholeTypeName)
			continue
		}
		for _, goName := range slices.Sorted(maps.Keys(usage.Fields[typeName])) {
			if entryName, ok := fields[goName]; ok {
				addEntry(typeName + "." + entryName)
			}
		}
	}
	r.retainOperations()
	for _, t := range api.Types {
		if name := t.GetDecl().Name; usage.Declared[name] && r.roles[t] == 0 || usage.Decoded[name] && r.roles[t]&(received|whole) == 0 {
			addEntry(name)
		}
	}
	wholeTypes = map[string][]string{}
	for _, t := range api.Types {
		if name := t.GetDecl().Name; r.reasons[t] != "" && len(r.fields[name]) > 0 {
			wholeTypes[r.reasons[t]] = append(wholeTypes[r.reasons[t]], name)
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries), wholeTypes
}

// indexFields maps the name of each type that can be pruned to its fields, and each
// field's Go name to its name in an entry.
func indexFields(api *model.API) map[string]map[string]string {
	index := map[string]map[string]string{}
	for _, t := range api.Types {
		fields := map[string]string{}
		switch t := t.(type) {
		case *model.Struct:
			for _, f := range t.Fields {
				fields[f.Name] = f.WireName
			}
			for _, f := range listGroupFields(t) {
				fields[f.Name] = f.Name
			}
		case *model.Union:
			for _, v := range t.Variants {
				fields[v.Name] = v.Name
			}
			fields[unknownVariant] = unknownVariant
		}
		index[t.GetDecl().Name] = fields
	}
	for _, op := range api.Operations {
		if op.ParamsName != "" {
			index[op.ParamsName] = map[string]string{}
			for _, p := range op.Params {
				index[op.ParamsName][p.Name] = p.WireName
			}
		}
	}
	return index
}

// retainEntry retains what entry names, or returns a problem if the API does not have it.
func (r *retention) retainEntry(entry string) *diag.Problem {
	const suggestedFix = "update the code that uses it, if any, and run `outguard prune`"
	typeName, name, hasName := strings.Cut(entry, ".")
	fields, exists := r.fields[typeName]
	if !exists {
		return &diag.Problem{Cause: fmt.Sprintf("properties lists %q, but the document has no type %q", entry, typeName), SuggestedFix: suggestedFix}
	}
	t := r.typesByName[typeName] // nil for a parameter struct
	switch {
	case !hasName:
		r.retainType(t, received)
		return nil
	case name == wholeTypeName:
		r.wholeParams[typeName] = t == nil
		r.retainType(t, whole)
		return nil
	}
	isFound := false
	for goName, entryName := range fields {
		if entryName == name {
			isFound, r.used[selector{typeName, goName}] = true, true
		}
	}
	if !isFound {
		return &diag.Problem{Cause: fmt.Sprintf("properties lists %q, but in the document %s has no property %q", entry, typeName, name), SuggestedFix: suggestedFix}
	}
	r.retainType(t, declared)
	r.retainFields(t)
	return nil
}
