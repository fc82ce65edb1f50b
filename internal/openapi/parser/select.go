package parser

import (
	"fmt"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// applyOptions assigns the overrides to their operations. It returns the selected
// operations, and those of Options.Operations by name.
func (r *reader) applyOptions() (selectedOps []*operation, operationsByName map[string]*model.Operation) {
	opsByLabel := map[string][]*operation{}
	for _, op := range r.ops {
		opsByLabel[op.ID] = append(opsByLabel[op.ID], op)
		opsByLabel[op.Method+" "+op.pathKey] = append(opsByLabel[op.Method+" "+op.pathKey], op)
	}
	delete(opsByLabel, "")

	for _, override := range r.opts.Overrides {
		switch op := r.findOperation(opsByLabel, override.Operation); {
		case op == nil:
		case op.override.Operation.Text != "":
			r.Errors.AddProblem(override.Operation.Pos, fmt.Sprintf("%s is overridden twice", op.getLabel()), "merge the two entries")
		default:
			op.override = override
		}
	}
	selected, operationsByName := map[*operation]bool{}, map[string]*model.Operation{}
	for _, name := range r.opts.Operations {
		if op := r.findOperation(opsByLabel, name); op != nil {
			selected[op], operationsByName[name.Text] = true, op.Operation
		}
	}
	if len(r.opts.Operations) == 0 || r.opts.KeepAll {
		return r.ops, operationsByName
	}
	return slices.DeleteFunc(slices.Clone(r.ops), func(op *operation) bool { return !selected[op] }), operationsByName
}

// findOperation returns the single operation that matches name. If none or several
// match, it reports a mismatch and returns nil.
func (r *reader) findOperation(opsByLabel map[string][]*operation, name Name) *operation {
	text := strings.TrimSpace(name.Text)
	matches := opsByLabel[text]
	method, path, _ := strings.Cut(text, " ")
	if path = strings.TrimSpace(path); matches == nil && path != "" {
		matches = opsByLabel[strings.ToUpper(method)+" "+path]
	}
	var knownNames []string
	if matches == nil {
		for _, op := range r.ops {
			if strings.EqualFold(op.Method, method) && op.Path == path { // the path key has a query or a fragment
				matches = append(matches, op)
			}
			if knownNames = append(knownNames, op.getLabel()); op.ID != "" && path != "" {
				knownNames = append(knownNames, op.Method+" "+op.pathKey)
			}
		}
	}
	switch len(matches) {
	case 0:
		r.reportMismatch(name.Pos, fmt.Sprintf("the document has no operation %q", name.Text), diag.SuggestName(text, knownNames, `"outguard inspect" lists the operations`))
		r.mismatches[len(r.mismatches)-1].MissingOperation = text
	case 1:
		return matches[0]
	default:
		r.reportMismatch(name.Pos, fmt.Sprintf("%d operations are named %q", len(matches), name.Text),
			fmt.Sprintf("name one by its method and path, such as %q", matches[0].Method+" "+matches[0].pathKey))
	}
	return nil
}

// applyOptionalProperties makes each property in Options.Optional optional, in the
// named schema and in the schemas that extend it.
func (r *reader) applyOptionalProperties() {
	if len(r.opts.Optional) == 0 {
		return
	}
	fields := map[string][]*model.Field{}
	var knownNames []string
	for _, t := range r.namedTypes {
		s, ok := t.(*model.Struct)
		if !ok {
			continue
		}
		for _, owner := range append(slices.Clip(r.builder.GetBaseNames(s)), s.Name) {
			for _, f := range s.Fields {
				path := owner + "." + f.WireName
				if fields[path] == nil {
					knownNames = append(knownNames, path)
				}
				fields[path] = append(fields[path], f)
			}
		}
	}
	for _, name := range r.opts.Optional {
		matches := fields[name.Text]
		if matches == nil {
			r.reportMismatch(name.Pos, fmt.Sprintf("no schema in use has the property %q", name.Text), diag.SuggestName(name.Text, knownNames, `write it as "Schema.property"`))
		}
		for _, f := range matches {
			f.Required = false
		}
	}
}
