package style

import (
	"slices"

	"github.com/outguard-dev/outguard/wire/internal/codec"
)

// checkEmptyObjects returns an error for the first object in n that is required or is an item of
// a list, and has no name-value pairs. The provider would receive no trace of it. isDeep is false
// if n is in an exploded form, where a list's items are JSON.
func checkEmptyObjects(n *codec.Node, isDeep bool) error {
	if n.Field != nil && n.Field.Required && isEmptyObject(*n) {
		return codec.NewError("is required, but " + emptyObjectReason)
	}
	if n.Kind == codec.Array && !isDeep {
		return nil
	}
	for i := range n.Children {
		child := &n.Children[i]
		if n.Kind == codec.Array && isEmptyObject(*child) {
			return codec.NewError("has an empty item, and " + emptyObjectReason)
		}
		if err := checkEmptyObjects(child, isDeep || child.Kind == codec.Object); err != nil {
			return wrapPropertyError(child, err)
		}
	}
	return nil
}

const emptyObjectReason = "an empty object cannot be sent in a form or a query; set one of its properties"

// isEmptyObject reports whether n is an object that contains only empty objects.
func isEmptyObject(n codec.Node) bool {
	return n.Kind == codec.Object && !slices.ContainsFunc(n.Children, func(child codec.Node) bool { return !isEmptyObject(child) })
}
