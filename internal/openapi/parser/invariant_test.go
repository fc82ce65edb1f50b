package parser

import (
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// invariantChecker collects violations of the invariants that package model documents.
type invariantChecker struct {
	violations []string
	declared   map[model.Named]bool
	used       map[model.Named]bool
}

func (c *invariantChecker) checkCondition(ok bool, format string, args ...any) {
	if !ok {
		c.violations = append(c.violations, fmt.Sprintf(format, args...))
	}
}

// newNameChecker returns a function that checks that a name is exported and unique.
func (c *invariantChecker) newNameChecker(reserved ...string) func(string) {
	usedNames := map[string]bool{}
	for _, name := range reserved {
		usedNames[name] = true
	}
	return func(name string) {
		c.checkCondition(token.IsIdentifier(name) && token.IsExported(name) && !usedNames[name], "the name %q is not a unique exported identifier", name)
		usedNames[name] = true
	}
}

func (c *invariantChecker) checkTypeUse(t model.Type, allowsFiles bool) {
	switch t := t.(type) {
	case nil:
		c.checkCondition(false, "a type is nil")
	case *model.Scalar:
		c.checkCondition(allowsFiles || t.Kind != model.File, "a file type is used outside a binary or multipart body")
	case *model.List:
		c.checkTypeUse(t.Elem, allowsFiles)
	case *model.Map:
		c.checkTypeUse(t.Elem, allowsFiles)
	case *model.Nullable:
		c.checkCondition(!hasType[*model.Nullable](t.Elem) && !hasType[*model.Any](t.Elem), "%s is nullable twice", formatType(t))
		c.checkTypeUse(t.Elem, allowsFiles)
	case model.Named:
		c.used[t] = true
		c.checkCondition(c.declared[t], "%q is missing from API.Types", t.GetDecl().Name)
	}
}

func hasType[T model.Type](t model.Type) bool {
	_, ok := t.(T)
	return ok
}

func findInvariantViolations(api *model.API) []string {
	c := &invariantChecker{declared: map[model.Named]bool{}, used: map[model.Named]bool{}}
	checkPackageName, checkMethodName := c.newNameChecker("Client", "Credentials", "New", "NewWithCredentialsFunc"), c.newNameChecker("System")
	for _, t := range api.Types {
		c.declared[t] = true
		checkPackageName(t.GetDecl().Name)
	}
	for _, t := range api.Types {
		c.checkNamedType(t, checkPackageName)
	}
	for _, t := range api.Schemas {
		c.checkTypeUse(t, false)
	}
	if set := api.Events; set != nil {
		checkPackageName(set.Name)
		checkPackageName(set.ParserName)
		checkFieldName := c.newNameChecker()
		for _, e := range set.Events {
			checkFieldName(e.Name)
			c.checkTypeUse(e.Type, false)
		}
	}
	for _, op := range api.Operations {
		checkMethodName(op.Name)
		c.checkOperation(op, checkPackageName)
	}
	for _, t := range api.Types {
		c.checkCondition(c.used[t], "%s is not used", t.GetDecl().Name)
	}
	return c.violations
}

func (c *invariantChecker) checkOperation(op *model.Operation, checkPackageName func(string)) {
	c.checkCondition(op.Class != "" && op.ClassReason != "" && len(op.Successes) > 0, "%s lacks a class, a reason or a success", op.Name)
	for _, name := range []string{op.ParamsName, op.ResultName} {
		if name != "" {
			checkPackageName(name)
		}
	}
	path, arguments := op.Path, slices.Clone(reservedArgumentNames)
	for _, p := range op.PathParams {
		c.checkCondition(token.IsIdentifier(p.Name) && !slices.Contains(arguments, p.Name), "%s has the invalid or duplicate argument %q", op.Name, p.Name)
		path, arguments = strings.ReplaceAll(path, "{"+p.WireName+"}", ""), append(arguments, p.Name)
		c.checkTypeUse(p.Type, false)
	}
	c.checkCondition(!strings.ContainsAny(path, "{}?#"), "%s has an undeclared variable, a query or a fragment in the path %q", op.Name, op.Path)
	checkFieldName := c.newNameChecker()
	for _, p := range op.Params {
		checkFieldName(p.Name)
		c.checkTypeUse(p.Type, false)
	}
	var contents []*model.Content
	if op.Body != nil {
		contents = append(contents, &op.Body.Content)
	}
	for _, r := range slices.Concat(op.Successes, op.Failures) {
		contents = append(contents, r.Content, r.Stream)
	}
	for _, content := range contents {
		if content != nil {
			c.checkTypeUse(content.Type, content.Format == model.Binary || content.Format == model.Multipart)
			c.checkCondition(!slices.ContainsFunc(content.Examples, func(e jsontext.Value) bool { return !json.Valid(e) }), "%s has an example that is not JSON", op.Name)
		}
	}
}

func (c *invariantChecker) checkNamedType(t model.Named, checkPackageName func(string)) {
	checkFieldName := c.newNameChecker("MarshalJSON", "UnmarshalJSON")
	switch t := t.(type) {
	case *model.Enum:
		for _, v := range t.Values {
			checkPackageName(v.Name)
		}
	case *model.Struct:
		for _, f := range slices.Concat(t.Fields, t.Choices, []*model.Field{t.AdditionalProperties}) {
			if f != nil {
				checkFieldName(f.Name)
				c.checkTypeUse(f.Type, true)
			}
		}
		for _, f := range t.Choices {
			u, ok := f.Type.(*model.Union)
			c.checkCondition(ok && !slices.ContainsFunc(u.Variants, func(v *model.Variant) bool {
				return !hasType[*model.Struct](v.Type) && !hasType[*model.Union](v.Type)
			}), "%s.%s is not a union of objects", t.Name, f.Name)
		}
	case *model.Union:
		checkFieldName("Unknown")
		c.checkCondition(len(t.Variants) > 1, "%s has %d variants", t.Name, len(t.Variants))
		for _, v := range t.Variants {
			checkFieldName(v.Name)
			c.checkTypeUse(v.Type, true)
			c.checkCondition(!hasType[*model.Nullable](v.Type), "%s.%s is nullable", t.Name, v.Name)
			c.checkCondition(t.Discriminator == "" || v.Default || len(v.Tags) > 0, "no tag selects %s.%s", t.Name, v.Name)
		}
	}
}
