package document

import (
	"errors"
	"fmt"
	"maps"

	"github.com/pb33f/go-yaml"
	"github.com/pb33f/libopenapi"
	highoverlay "github.com/pb33f/libopenapi/datamodel/high/overlay"
	"github.com/pb33f/libopenapi/overlay"

	"github.com/outguard-dev/outguard/internal/diag"
)

// applyOverlay applies the overlay file at path to tree, the content of the file at entryPath.
func (d *Document) applyOverlay(tree *yaml.Node, entryPath, path string) (*yaml.Node, error) {
	overlayTree, err := d.parseFile(path)
	if err != nil {
		return nil, err
	}
	overlayRoot := Node{overlayTree, &file{path: path}}
	newInvalidProblem := func(err error) error {
		return diag.Problem{Pos: overlayRoot.GetPosition(), Cause: "this is not a valid overlay: " + err.Error(),
			SuggestedFix: "give it overlay: 1.0.0, an info with title and version, and a list of actions"}
	}
	parsed, err := libopenapi.NewOverlayDocument(overlayRoot.EncodeJSON())
	if err != nil {
		return nil, newInvalidProblem(err)
	}
	actionPositions := map[*highoverlay.Action]diag.Pos{}
	for i, action := range overlayRoot.GetChild("actions").ListItems() {
		if i < len(parsed.Actions) {
			actionPositions[parsed.Actions[i]] = action.GetPosition()
		}
	}

	result, err := overlay.Apply(Node{yaml: tree}.EncodeJSON(), parsed)
	if overlayErr, ok := errors.AsType[*overlay.OverlayError](err); ok && overlayErr.Action != nil {
		return nil, diag.Problem{Pos: actionPositions[overlayErr.Action], Cause: fmt.Sprintf("the action on %q fails: %v", overlayErr.Action.Target, overlayErr.Cause),
			SuggestedFix: "its target must be a JSONPath that selects values of the same kind as its update"}
	} else if err != nil {
		return nil, newInvalidProblem(err)
	}
	for _, warning := range result.Warnings {
		d.Warnings.AddProblem(actionPositions[warning.Action], fmt.Sprintf("the action on %q changes nothing: %s", warning.Target, warning.Message), "it is skipped")
	}
	overlaidTree, err := d.parseText(result.Bytes, entryPath)
	if err != nil {
		return nil, err
	}
	restorePositions(Node{yaml: overlaidTree}, Node{yaml: tree}, tree)
	return overlaidTree, nil
}

// restorePositions copies positions from the original tree to the overlaid tree n.
// A value that the overlay added gets the position of its nearest original ancestor.
func restorePositions(n, original Node, positionSource *yaml.Node) {
	if original.IsPresent() {
		positionSource = original.yaml
	}
	n.yaml.Line, n.yaml.Column = positionSource.Line, positionSource.Column

	originalChildren := maps.Collect(original.IterateEntries())
	for key, value := range n.IterateEntries() {
		restorePositions(value, originalChildren[key], positionSource)
	}

	items, originalItems := n.ListItems(), original.ListItems()
	for i, item := range items {
		for len(originalItems) > len(items)-i && getItemIdentity(originalItems[0]) != getItemIdentity(item) {
			originalItems = originalItems[1:] // the overlay removed this item
		}
		var originalItem Node
		if len(originalItems) > 0 {
			originalItem, originalItems = originalItems[0], originalItems[1:]
		}
		restorePositions(item, originalItem, positionSource)
	}
}

// getItemIdentity returns a string that distinguishes item from its siblings in a list.
func getItemIdentity(item Node) string {
	return item.GetChild("name").FallBackTo(item.GetChild("$ref")).FallBackTo(item).GetText()
}
