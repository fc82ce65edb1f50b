// Package prune removes from a client the properties that its adapter does not use.
//
// The input is a list of entries, the `properties` of outguard.yaml. Whatever the list
// is, the pruned client sends the same bytes and selects the same variants as the full
// one: this package adds what requests, unions and the runtime need. Package usage
// finds what the adapter's code needs.
package prune

import (
	"maps"
	"slices"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// FilterAPI returns the declarations of api that entries need, and a problem for each entry
// that api does not have. It does not modify api. The result is an input for package
// emit only, because its fields still point to api's types, which have the same names.
func FilterAPI(api *model.API, entries []parser.Name) (*model.API, diag.List) {
	r := newRetention(api)
	var problems diag.List
	for _, entry := range entries {
		if problem := r.retainEntry(entry.Text); problem != nil {
			problem.Pos = entry.Pos
			problems = append(problems, *problem)
		}
	}
	r.retainOperations()

	pruned := *api
	pruned.Types, pruned.Operations = nil, nil
	for _, t := range api.Types {
		if r.roles[t] != 0 {
			pruned.Types = append(pruned.Types, r.pruneType(t))
		}
	}
	for _, op := range api.Operations {
		pruned.Operations = append(pruned.Operations, r.pruneOperation(*op))
	}
	return &pruned, problems
}

func (r *retention) pruneType(t model.Named) model.Named {
	isPruned := func(name string) bool { return !r.retained[selector{t.GetDecl().Name, name}] }
	switch t := t.(type) {
	case *model.Struct:
		pruned := *t
		pruned.Fields = slices.DeleteFunc(slices.Clone(t.Fields), func(f *model.Field) bool { return isPruned(f.Name) })
		pruned.Choices = slices.DeleteFunc(slices.Clone(t.Choices), func(f *model.Field) bool { return isPruned(f.Name) })
		if f := t.AdditionalProperties; f != nil && isPruned(f.Name) {
			pruned.AdditionalProperties = nil
		}
		return &pruned
	case *model.Union:
		pruned := *t
		pruned.Variants = slices.DeleteFunc(slices.Clone(t.Variants), func(v *model.Variant) bool { return isPruned(v.Name) })
		return &pruned
	default:
		return t
	}
}

func (r *retention) pruneOperation(op model.Operation) *model.Operation {
	op.Params = slices.DeleteFunc(slices.Clone(op.Params), func(p *model.Param) bool { return !r.retained[selector{op.ParamsName, p.Name}] })
	if op.Body == nil {
		return &op
	}
	if s, ok := schema.UnwrapNullable(op.Body.Type).(*model.Struct); ok {
		body := *op.Body
		body.PropertyEncodings = maps.Clone(body.PropertyEncodings)
		for _, f := range s.Fields {
			if !r.retained[selector{s.Name, f.Name}] {
				delete(body.PropertyEncodings, f.WireName)
			}
		}
		op.Body = &body
	}
	return &op
}

// CountProperties returns the number of properties, variants and parameters that the client of api declares.
func CountProperties(api *model.API) int {
	count := 0
	for _, fields := range indexFields(api) {
		count += len(fields)
	}
	return count
}
