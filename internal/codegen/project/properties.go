package project

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/outguard-dev/outguard/internal/codegen/fileset"
	"github.com/outguard-dev/outguard/internal/diag"
)

const (
	propertiesKey     = "properties"
	propertiesComment = " # written by `outguard prune`"
)

// SetProperties returns the change that makes entries the properties of the adapter in dir.
// Comments, line endings and the other keys are preserved.
func SetProperties(dir string, entries []string) (fileset.Change, error) {
	return editSettings(dir, func(block *propertiesBlock) []string { return block.formatLines(entries) }, append([]string{}, entries...))
}

// RemoveProperties returns the change that removes the properties of the adapter in dir.
func RemoveProperties(dir string) (fileset.Change, error) {
	return editSettings(dir, (*propertiesBlock).listComments, nil)
}

// editSettings replaces the lines of the key properties with the result of formatBlock, and
// verifies that the key then has the value expected, which is nil if it must be absent.
func editSettings(dir string, formatBlock func(*propertiesBlock) []string, expected []string) (fileset.Change, error) {
	path := filepath.Join(dir, FileName)
	data, err := os.ReadFile(path)
	if err != nil {
		return fileset.Change{}, err
	}
	text, hasBOM := strings.CutPrefix(string(data), string(bom))
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	problem := diag.Problem{
		Pos: diag.Pos{File: path}, Cause: "cannot edit " + propertiesKey + " with the file's current formatting",
		SuggestedFix: "write one top-level key per line, and use no anchor in " + propertiesKey,
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return fileset.Change{}, problem
	}
	lines := slices.Collect(strings.Lines(text))
	block := parsePropertiesBlock(document.Content[0], lines)
	replacement := formatBlock(block)
	switch isNew := block.start == block.end; {
	case isNew && len(replacement) > 0:
		if last := &lines[block.start-1]; !strings.HasSuffix(*last, "\n") {
			*last += newline
		}
		replacement = slices.Insert(replacement, 0, "")
	case !isNew && len(replacement) == 0 && block.start > 0 && strings.TrimSpace(lines[block.start-1]) == "":
		block.start--
	}
	for i := range replacement {
		replacement[i] += newline
	}
	edited := strings.Join(slices.Replace(lines, block.start, block.end, replacement...), "")
	if !hasOnlyPropertiesChanged(text, edited, expected) {
		return fileset.Change{}, problem
	}
	if hasBOM {
		edited = string(bom) + edited
	}
	return fileset.Change{Path: path, Content: []byte(edited)}, nil
}

func hasOnlyPropertiesChanged(original, edited string, expected []string) bool {
	var before, after struct {
		Properties []string       `yaml:"properties"`
		Others     map[string]any `yaml:",inline"`
	}
	if yaml.Unmarshal([]byte(original), &before) != nil || yaml.Unmarshal([]byte(edited), &after) != nil {
		return false
	}
	before.Properties = expected
	return reflect.DeepEqual(before, after)
}

// propertiesBlock is the lines of the key properties, and the user's comments in them.
type propertiesBlock struct {
	start, end         int // line indexes; they are equal if the key is absent
	indent, itemIndent string
	keyComment         string
	items              []propertiesItem
}

type propertiesItem struct {
	entry    string
	comments []string // the lines above the entry
	comment  string   // at the end of the entry's line, with its leading spaces
}

// commentPattern matches a line, and captures the comment that follows its last token.
var commentPattern = regexp.MustCompile(`^(?:"(?:\\.|[^"\\])*"|'[^']*'|[^"'])*?((?:^|\s+)#.*)$`)

func parsePropertiesBlock(root *yaml.Node, lines []string) *propertiesBlock {
	indent := strings.Repeat(" ", root.Column-1)
	block := &propertiesBlock{start: len(lines), end: len(lines), indent: indent, itemIndent: indent + "  ", keyComment: propertiesComment}
	var list *yaml.Node
	for i := 0; i < len(root.Content); i += 2 {
		if key := root.Content[i]; list != nil {
			block.end = min(block.end, key.Line-1)
		} else if key.Value == propertiesKey {
			block.start, list = key.Line-1, root.Content[i+1]
		}
	}
	if list == nil {
		return block
	}
	getComment := func(index int) string {
		if match := commentPattern.FindStringSubmatch(strings.TrimRight(lines[index], "\r\n")); match != nil {
			return match[1]
		}
		return ""
	}
	hasToken := func(index int) bool { return strings.TrimSpace(lines[index]) != strings.TrimSpace(getComment(index)) }
	for block.end > block.start+1 && !hasToken(block.end-1) {
		block.end--
	}
	if list.Style != yaml.FlowStyle && len(list.Content) > 0 {
		block.itemIndent = strings.Repeat(" ", list.Column-1)
	}
	entriesByLine := map[int]string{}
	for _, item := range list.Content {
		entriesByLine[item.Line-1] = item.Value
	}
	block.keyComment = getComment(block.start)
	var comments []string
	for index := block.start + 1; index < block.end; index++ {
		if hasToken(index) {
			block.items, comments = append(block.items, propertiesItem{entriesByLine[index], comments, getComment(index)}), nil
		} else {
			comments = append(comments, getComment(index))
		}
	}
	return block
}

// formatLines returns the block with entries as its list. The comments of a removed entry move to the next one.
func (b *propertiesBlock) formatLines(entries []string) []string {
	lines := []string{b.indent + propertiesKey + ":" + b.keyComment}
	if len(entries) == 0 {
		lines[0] = b.indent + propertiesKey + ": []" + b.keyComment
	}
	items := map[string]propertiesItem{}
	var comments []string
	for _, item := range b.items {
		comments = append(comments, item.comments...)
		if _, isDuplicate := items[item.entry]; !isDuplicate && slices.Contains(entries, item.entry) {
			items[item.entry], comments = propertiesItem{comments: comments, comment: item.comment}, nil
		} else if item.comment != "" {
			comments = append(comments, b.itemIndent+strings.TrimSpace(item.comment))
		}
	}
	for _, entry := range entries {
		text := FormatYAMLScalar(entry)
		if typeName, isWhole := strings.CutSuffix(entry, ".*"); isWhole && FormatYAMLScalar(typeName) == typeName {
			text = entry
		}
		lines = append(append(lines, items[entry].comments...), b.itemIndent+"- "+text+items[entry].comment)
	}
	return append(lines, comments...)
}

// listComments returns the user's comments in the block.
func (b *propertiesBlock) listComments() []string {
	comments := b.formatLines(nil)[1:]
	if cmp.Or(b.keyComment, propertiesComment) != propertiesComment {
		return slices.Insert(comments, 0, b.indent+strings.TrimSpace(b.keyComment))
	}
	return comments
}
