// Package mergekey implements the YAML merge key, "<<".
//
// It is generic over the node type N, because settings files and OpenAPI documents
// are parsed by different YAML libraries. As in both libraries, the content of a
// mapping is a slice of alternating keys and values.
package mergekey

import "iter"

// Tag is the YAML tag of a merge key.
const Tag = "!!merge"

// Tree gives access to the nodes of a YAML library.
type Tree[N any] interface {
	// GetKeyText returns the text of a scalar key.
	GetKeyText(key N) string
	// GetSequenceItems returns the items of n, and whether n is a sequence.
	GetSequenceItems(n N) (items []N, isSequence bool)
	// GetMappingContent returns the content of source with its merge keys expanded,
	// or nil if source is not a mapping.
	GetMappingContent(source N) []N
}

// ExpandMapping appends to content, the explicit entries of a mapping, the entries
// that its merge keys add. Each of mergeValues is a mapping or a sequence of mappings.
// An explicit key overrides a merged key, and an earlier source overrides a later one.
func ExpandMapping[N any](content, mergeValues []N, tree Tree[N]) []N {
	if len(mergeValues) == 0 {
		return content
	}
	seenKeys := map[string]bool{}
	for key := range IterateEntries(content) {
		seenKeys[tree.GetKeyText(key)] = true
	}
	for _, mergeValue := range mergeValues {
		sources, isSequence := tree.GetSequenceItems(mergeValue)
		if !isSequence {
			sources = []N{mergeValue}
		}
		for _, source := range sources {
			for key, value := range IterateEntries(tree.GetMappingContent(source)) {
				if text := tree.GetKeyText(key); !seenKeys[text] {
					seenKeys[text] = true
					content = append(content, key, value)
				}
			}
		}
	}
	return content
}

// IterateEntries yields each key of a mapping's content with its value.
func IterateEntries[N any](content []N) iter.Seq2[N, N] {
	return func(yield func(key, value N) bool) {
		for i := 0; i+1 < len(content); i += 2 {
			if !yield(content[i], content[i+1]) {
				return
			}
		}
	}
}
