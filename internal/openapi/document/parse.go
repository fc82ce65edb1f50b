package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pb33f/go-yaml"
	"github.com/pb33f/libopenapi/datamodel"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/yamlfile/mergekey"
)

// The limits on a document, summed over all of its files.
const (
	maxBytes         = 128 << 20
	maxDepth         = 256
	maxAliasedValues = 1_000_000 // values that YAML aliases may add
	maxAliasedBytes  = 32 << 20  // text that YAML aliases may add
)

// readText returns a file's content as UTF-8 with no byte order mark.
func (d *Document) readText(r io.Reader, path string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(maxBytes-d.byteCount)+1))
	if err != nil {
		return nil, newReadProblem(path, err)
	}
	if d.byteCount += len(data); d.byteCount > maxBytes {
		return nil, diag.Problem{
			Pos:          diag.Pos{File: path},
			Cause:        fmt.Sprintf("the document is larger than %d MiB", maxBytes>>20),
			SuggestedFix: "keep only the paths that you call",
		}
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, newReadProblem(path, err)
	}
	return data, nil
}

// parseText parses data as YAML or JSON, and expands aliases and merge keys.
func (d *Document) parseText(data []byte, path string) (*yaml.Node, error) {
	tree, err := parseTree(data)
	if err != nil {
		problem := diag.Problem{Pos: diag.Pos{File: path}, Cause: err.Error(), SuggestedFix: "correct the syntax"}
		if syntaxErr, ok := errors.AsType[*yaml.LoadError](err); ok {
			problem.Pos.Line, problem.Pos.Column, problem.Cause = syntaxErr.Mark.Line, syntaxErr.Mark.Column, syntaxErr.Message
			if strings.Contains(syntaxErr.Message, "cannot start any token") {
				problem.SuggestedFix = "indent with spaces, not tabs, and quote a value that starts with @, ` or %"
			}
		}
		problem.Cause = "this is not valid YAML or JSON: " + problem.Cause
		if artifact, found := findPasteArtifact(data, path); found {
			return nil, artifact
		}
		return nil, problem
	}
	if hasArtifactKey(tree, 0) { // YAML reads an artifact as part of the key that follows it
		if artifact, found := findPasteArtifact(data, path); found {
			return nil, artifact
		}
	}
	if len(tree.Content) == 0 {
		return nil, diag.Problem{Pos: diag.Pos{File: path}, Cause: "the file is empty", SuggestedFix: "download it again"}
	}
	norm := normalizer{doc: d, path: path}
	root := tree.Content[0]
	if err := norm.checkLimits(root, 0, nil); err != nil {
		return nil, err
	}
	norm.paths = Node{yaml: root}.GetChild("paths").yaml
	return norm.normalizeNode(root, false), nil
}

// parseTree parses JSON with libopenapi's parser, which is much faster than the YAML
// parser but reports no error positions. Other input, and invalid JSON, is parsed as YAML.
func parseTree(data []byte) (*yaml.Node, error) {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		config := datamodel.DocumentConfiguration{BypassDocumentCheck: true, SkipJSONConversion: true}
		info, err := datamodel.ExtractSpecInfoWithConfig(data, &config)
		if err == nil && len(info.RootNode.Content) == 1 && info.RootNode.Content[0].Kind == yaml.MappingNode {
			return info.RootNode, nil
		}
	}
	var tree yaml.Node
	return &tree, yaml.Unmarshal(data, &tree)
}

// normalizer converts a YAML tree to the tree of the equivalent JSON document.
type normalizer struct {
	doc   *Document
	path  string
	paths *yaml.Node // the only object in which duplicate keys are kept
}

func (norm normalizer) getNodePosition(n *yaml.Node) diag.Pos {
	return diag.Pos{File: norm.path, Line: n.Line, Column: n.Column}
}

// checkLimits checks maxDepth and the limits on aliases for the tree at n. enclosingAlias
// is the outermost alias through which n was reached, or nil.
func (norm normalizer) checkLimits(n *yaml.Node, depth int, enclosingAlias *yaml.Node) error {
	norm.doc.valueCount++
	reportedNode := n
	if enclosingAlias != nil {
		reportedNode = enclosingAlias
		if norm.doc.aliasedValueCount++; norm.doc.aliasedValueCount > maxAliasedValues {
			return diag.Problem{Pos: norm.getNodePosition(reportedNode), Cause: fmt.Sprintf("YAML aliases expand to more than %d values", maxAliasedValues), SuggestedFix: "replace the aliases with $ref"}
		}
		if norm.doc.aliasedByteCount += len(n.Value); norm.doc.aliasedByteCount > maxAliasedBytes {
			return diag.Problem{Pos: norm.getNodePosition(reportedNode), Cause: fmt.Sprintf("YAML aliases expand to more than %d MiB of text", maxAliasedBytes>>20), SuggestedFix: "shorten the aliased text, or remove the aliases"}
		}
	}
	if depth > maxDepth {
		return diag.Problem{Pos: norm.getNodePosition(reportedNode), Cause: fmt.Sprintf("values are nested more than %d deep", maxDepth), SuggestedFix: "move the nested values to a component and use $ref"}
	}
	if n.Kind == yaml.AliasNode {
		return norm.checkLimits(n.Alias, depth, reportedNode)
	}
	for _, child := range n.Content {
		if err := norm.checkLimits(child, depth+1, enclosingAlias); err != nil {
			return err
		}
	}
	return nil
}

// normalizeNode normalizes n in place, or a copy of n if isAliased is true.
func (norm normalizer) normalizeNode(n *yaml.Node, isAliased bool) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return norm.normalizeNode(n.Alias, true)
	}
	n.Anchor = ""
	if isAliased {
		n = new(*n)
		n.Content = append([]*yaml.Node(nil), n.Content...)
	}
	for i, child := range n.Content {
		n.Content[i] = norm.normalizeNode(child, isAliased)
	}
	if n.Kind == yaml.MappingNode {
		norm.normalizeKeys(n)
	}
	return n
}

// normalizeKeys expands the merge keys of the mapping n. For a duplicate key it keeps the last value.
func (norm normalizer) normalizeKeys(n *yaml.Node) {
	indexByKey := map[string]int{}
	var mergeValues []*yaml.Node
	content := n.Content[:0]
	for key, value := range mergekey.IterateEntries(n.Content) {
		if value.Kind != yaml.ScalarNode {
			value.Line, value.Column = key.Line, key.Column // report a list or an object at the position of its key
		}
		j, isDuplicate := indexByKey[key.Value]
		switch {
		case key.Tag == mergekey.Tag:
			mergeValues = append(mergeValues, value)
		case isDuplicate && n != norm.paths:
			norm.doc.Warnings.AddProblem(norm.getNodePosition(key), fmt.Sprintf("the key %q is duplicated", key.Value), "the last value is used")
			content[j+1] = value
		default:
			indexByKey[key.Value] = len(content)
			content = append(content, key, value)
		}
	}
	n.Content = mergekey.ExpandMapping(content, mergeValues, mergeTree{})
}

// mergeTree implements [mergekey.Tree] for normalized nodes. It ignores a merge
// source that is not a mapping.
type mergeTree struct{}

func (mergeTree) GetKeyText(key *yaml.Node) string { return key.Value }

func (mergeTree) GetSequenceItems(n *yaml.Node) ([]*yaml.Node, bool) {
	return n.Content, n.Kind == yaml.SequenceNode
}

func (mergeTree) GetMappingContent(source *yaml.Node) []*yaml.Node {
	if source.Kind != yaml.MappingNode {
		return nil
	}
	return source.Content
}
