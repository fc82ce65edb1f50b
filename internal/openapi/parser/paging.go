package parser

import (
	"fmt"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
	"github.com/outguard-dev/outguard/internal/profile"
)

// pagingResolver validates one operation's paging against its types. It keeps only
// the first problem, because later problems are its consequences.
type pagingResolver struct {
	op      *operation
	problem *diag.Problem
}

func (p *pagingResolver) checkCondition(ok bool, cause, suggestedFix string) bool {
	if !ok && p.problem == nil {
		p.problem = &diag.Problem{Pos: p.op.override.Operation.Pos, Cause: p.op.getLabel() + " cannot be paged: " + cause, SuggestedFix: suggestedFix}
	}
	return ok
}

// applyPaging sets op.Paging if the override declares paging, or a rule of the provider's profile matches.
func (r *reader) applyPaging(op *operation) {
	if op.override.Paging == nil {
		op.Paging = r.findProfilePaging(op)
	} else {
		p := pagingResolver{op: op}
		if paging := p.resolvePaging(*op.override.Paging); p.problem == nil {
			op.Paging = paging
		} else {
			r.mismatches = append(r.mismatches, OptionMismatch{Problem: *p.problem})
		}
	}
	if op.Paging != nil {
		op.Paging.Name = r.methodScope.AllocateName(op.Name+"All", op.Name+"Items")
	}
}

// findProfilePaging returns the paging of the first of the provider's rules that matches op, or nil.
func (r *reader) findProfilePaging(op *operation) *model.Paging {
	for _, rule := range profile.GetConventions(r.opts.Provider).PagingRules {
		hasParam := func(name string) bool {
			return name == "" || slices.ContainsFunc(op.Params, func(p *model.Param) bool { return p.WireName == name })
		}
		if op.Class != model.Read || !hasParam(rule.RequiredParam) || !hasParam(rule.Cursor) {
			continue
		}
		if rule.ErrorList != "" {
			rule.Items = findOnlyList(op, rule.ErrorList)
		}
		p := pagingResolver{op: op}
		if paging := p.resolvePaging(rule.Paging); p.problem == nil {
			return paging
		}
	}
	return nil
}

// findOnlyList returns the name of the only list in op's first response besides excludedName, or "".
func findOnlyList(op *operation, excludedName string) string {
	var names []string
	if content := op.Successes[0].Content; content != nil {
		if page, isStruct := content.Type.(*model.Struct); isStruct {
			for _, f := range page.Fields {
				if _, isList := schema.UnwrapNullable(f.Type).(*model.List); isList && f.WireName != excludedName {
					names = append(names, f.WireName)
				}
			}
		}
	}
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

func (p *pagingResolver) resolvePaging(config Paging) *model.Paging {
	strategies := slices.DeleteFunc([]bool{config.Cursor != "", config.Offset != "", config.Link}, func(set bool) bool { return !set })
	p.checkCondition(p.op.Class == model.Read, "it is not a read", "if it has no side effects, set its class to read")
	p.checkCondition(len(strategies) == 1, "it needs exactly one of a cursor, an offset and the Link header", "declare one")
	p.checkCondition(config.Cursor == "" || (config.Next == "") != (config.LastItem == ""),
		"the cursor needs exactly one source", "give its path in the response, or in the last item")
	p.checkCondition(config.Cursor != "" || config.Next+config.LastItem == "", "a path to the next cursor is given, but no cursor", "name the parameter that takes it")
	i := slices.IndexFunc(p.op.Successes, func(s *model.Response) bool { return s.Content != nil })
	if !p.checkCondition(i >= 0 && p.op.ResultName == "" && p.op.Successes[i].Content.Format < model.Text,
		"it does not have a single success response type that is an object or a list", "correct its responses with an overlay") {
		return nil
	}
	responseType := p.op.Successes[i].Content.Type

	paging := &model.Paging{Link: config.Link, NextInItem: config.LastItem != ""}
	var itemsType, leafType model.Type
	paging.Items, itemsType = p.resolvePath(responseType, config.Items)
	list, isList := itemsType.(*model.List)
	if !p.checkCondition(isList, fmt.Sprintf("%s is not a list", describePath(config.Items)), "give the path to the page's list of items") {
		return nil
	}
	if config.More != "" {
		paging.HasMore, leafType = p.resolvePath(responseType, config.More)
		p.checkCondition(hasKind(leafType, model.Bool), fmt.Sprintf("%q is not a boolean", config.More), "give the path to the property that indicates whether more pages follow")
	}
	if config.Offset != "" {
		paging.Offset = p.resolveParam(config.Offset, model.Int32, model.Int64)
	}
	if config.Cursor != "" {
		cursorKinds := []model.ScalarKind{model.String, model.Int32, model.Int64, model.Number}
		paging.Cursor = p.resolveParam(config.Cursor, cursorKinds...)
		if paging.NextInItem {
			responseType = list.Elem
		}
		paging.NextCursor, leafType = p.resolvePath(responseType, config.Next+config.LastItem)
		p.checkCondition(hasKind(leafType, cursorKinds...), fmt.Sprintf("%q is not a string or a number", config.Next+config.LastItem), "give the path to the cursor itself")
	}
	return paging
}

// resolvePath returns the fields that the dotted path selects in t, and the type of the last one.
func (p *pagingResolver) resolvePath(t model.Type, path string) ([]*model.Field, model.Type) {
	var fields []*model.Field
	for rest := path; rest != ""; {
		s, isStruct := schema.UnwrapNullable(t).(*model.Struct)
		if !p.checkCondition(isStruct, fmt.Sprintf("%q traverses a value that has no declared properties", path), "check the path, or correct the schema with an overlay") {
			return nil, nil
		}
		name := rest
		if rest = ""; findField(s, name) == nil { // a name may contain dots, as @odata.nextLink does
			name, rest, _ = strings.Cut(name, ".")
		}
		f := findField(s, name)
		if f == nil {
			p.checkCondition(false, fmt.Sprintf("%s has no property %q", s.Name, name), diag.SuggestName(name, listWireNames(s), "its properties are "+strings.Join(listWireNames(s), ", ")))
			return nil, nil
		}
		fields, t = append(fields, f), f.Type
	}
	return fields, schema.UnwrapNullable(t)
}

func (p *pagingResolver) resolveParam(name string, kinds ...model.ScalarKind) *model.Param {
	var knownNames []string
	for _, param := range p.op.Params {
		if isSameName(param.In, param.WireName, name) {
			p.checkCondition(hasKind(param.Type, kinds...), fmt.Sprintf("the parameter %q has the wrong type", name), "an offset is an integer, and a cursor a string or a number")
			return param
		}
		knownNames = append(knownNames, param.WireName)
	}
	p.checkCondition(false, fmt.Sprintf("it has no parameter %q", name), diag.SuggestName(name, knownNames, "declare it with an overlay"))
	return nil
}

func hasKind(t model.Type, kinds ...model.ScalarKind) bool {
	scalar, ok := t.(*model.Scalar)
	return ok && slices.Contains(kinds, scalar.Kind)
}

func describePath(path string) string {
	if path == "" {
		return "the response"
	}
	return fmt.Sprintf("%q", path)
}
