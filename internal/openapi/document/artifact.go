package document

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/pb33f/go-yaml"

	"github.com/outguard-dev/outguard/internal/diag"
)

// pasteArtifacts are what a web page, a chat or an editor adds to a document. Each pattern's
// first group is the artifact, in a position where it cannot be part of a description.
var pasteArtifacts = []struct {
	pattern             *regexp.Regexp
	onlyInJSON          bool
	cause, suggestedFix string
}{
	{regexp.MustCompile("(?m)^(```)"), false, "the document is inside a Markdown code fence", "remove the ``` lines"},
	{regexp.MustCompile(`(?m)^ *(?:-|"?[\w$/{}.-]+"?:)?(\x{a0})`), false, "the document is indented or spaced with a no-break space (U+00A0)", "replace the no-break spaces with ASCII spaces"},
	{regexp.MustCompile(`(?m)^(?:[^"\n]|"(?:[^"\\\n]|\\.)*")*?(//|/\*)`), true, "the document has a comment, which JSON does not allow", "remove the comments"},
}

var jsonStartPattern = regexp.MustCompile(`^\s*[{/]`)

// findPasteArtifact returns the problem of the first kind of artifact that data contains.
func findPasteArtifact(data []byte, path string) (diag.Problem, bool) {
	for _, artifact := range pasteArtifacts {
		if artifact.onlyInJSON && !jsonStartPattern.Match(data) {
			continue
		}
		if match := artifact.pattern.FindSubmatchIndex(data); match != nil {
			before := data[:match[2]]
			pos := diag.Pos{File: path, Line: 1 + bytes.Count(before, []byte("\n")), Column: 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])}
			return diag.Problem{Pos: pos, Cause: artifact.cause, SuggestedFix: artifact.suggestedFix}, true
		}
	}
	return diag.Problem{}, false
}

// hasArtifactKey reports whether an unquoted key in the tree at n starts with a no-break space or a comment.
func hasArtifactKey(n *yaml.Node, depth int) bool {
	for i, child := range n.Content {
		isUnquotedKey := n.Kind == yaml.MappingNode && i%2 == 0 && child.Style == 0
		if isUnquotedKey && (strings.HasPrefix(child.Value, "\u00a0") || strings.HasPrefix(child.Value, "//") || strings.HasPrefix(child.Value, "/*")) {
			return true
		}
		if depth < maxDepth && hasArtifactKey(child, depth+1) {
			return true
		}
	}
	return false
}
