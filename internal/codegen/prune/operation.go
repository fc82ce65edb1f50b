package prune

import (
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// retainOperations retains what the generated methods and package wire need.
func (r *retention) retainOperations() {
	for _, op := range r.api.Operations {
		r.retainRequest(op)
		for _, response := range slices.Concat(op.Successes, op.Failures) {
			r.retainResponse(response.Content)
			r.retainResponse(response.Stream)
		}
		if op.Paging != nil {
			r.retainPaging(op.Paging, emit.FindSuccessContent(op).Type)
		}
	}
	for _, t := range r.api.Schemas {
		r.retainType(t, received)
	}
	if r.api.Events != nil {
		for _, event := range r.api.Events.Events {
			r.retainType(event.Type, received)
		}
	}
	r.retainMapValues()
}

func (r *retention) retainRequest(op *model.Operation) {
	for _, p := range op.PathParams {
		r.retainType(p.Type, sent)
	}
	for _, p := range op.Params {
		switch {
		case r.wholeParams[op.ParamsName]:
			r.retainField(op.ParamsName, p.Name, p.Type, sent|whole)
		case p.Required, r.used[selector{op.ParamsName, p.Name}], op.Paging != nil && (p == op.Paging.Cursor || p == op.Paging.Offset):
			r.retainField(op.ParamsName, p.Name, p.Type, sent)
		}
	}
	if op.Body != nil {
		r.retainType(op.Body.Type, sent)
	}
}

func (r *retention) retainResponse(content *model.Content) {
	if content == nil {
		return
	}
	switch content.Format {
	case model.JSON:
		r.retainType(content.Type, received)
	case model.Events, model.JSONLines:
		// An item's property "error" ends the stream, unless the item's type stores it.
		r.retainType(content.Type, received)
		isDeclared := r.useProperty(content.Type, "error")
		if s, ok := schema.UnwrapNullable(content.Type).(*model.Struct); ok && !isDeclared && s.AdditionalProperties != nil {
			r.useField(s, s.AdditionalProperties.Name)
		}
	default:
		r.retainType(content.Type, received|untyped)
	}
}

func (r *retention) retainPaging(paging *model.Paging, page model.Type) {
	item := schema.UnwrapNullable(r.usePath(page, paging.Items)).(*model.List).Elem
	r.usePath(page, paging.HasMore)
	if paging.NextInItem {
		r.usePath(item, paging.NextCursor)
		return
	}
	r.usePath(page, paging.NextCursor)
	// The iterator detects a repeated page by comparing items, so distinct items must stay distinct.
	// With an offset, two equal pages are already an error, so an id that may be absent is not enough.
	isIdentifier := func(f *model.Field) bool {
		return strings.EqualFold(f.WireName, "id") && (paging.Offset == nil || isMandatory(f))
	}
	if s, ok := schema.UnwrapNullable(item).(*model.Struct); ok {
		if i := slices.IndexFunc(s.Fields, isIdentifier); i >= 0 {
			r.useField(s, s.Fields[i].Name)
			item = s.Fields[i].Type
		}
	}
	r.recordReason(item, "an iterator compares items that have no required id")
	r.retainType(item, received|whole)
}

// usePath records that the runtime reads each field of path, starting in t. It returns the last field's type.
func (r *retention) usePath(t model.Type, path []*model.Field) model.Type {
	for _, f := range path {
		r.useField(schema.UnwrapNullable(t).(model.Named), f.Name)
		t = f.Type
	}
	return t
}
