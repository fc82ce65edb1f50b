package emit

import (
	"go/doc/comment"
	"strings"
	"unicode"
	"unicode/utf8"
)

const commentWidth = 100

// writeComment writes text from the document as a comment that cannot inject code: every line
// starts with "// ", so none is a directive, and control characters are removed.
func (s *source) writeComment(indent, text string) {
	lines := wrapText(text)
	if indent == "" && len(lines) > 0 {
		lines = formatDocComment(lines)
	}
	for _, line := range lines {
		if line == "" || line[0] == '\t' {
			s.writeLine(indent, "//", line)
		} else {
			s.writeLine(indent, "// ", line)
		}
	}
}

// wrapText splits text into lines of single-spaced words, with one blank line
// between paragraphs.
func wrapText(text string) []string {
	var lines []string
	for line := range strings.Lines(strings.Map(mapToPrintable, strings.ReplaceAll(text, "\r\n", "\n"))) {
		start := len(lines)
		for line = strings.Join(strings.Fields(line), " "); line != ""; {
			end := len(line)
			if utf8.RuneCountInString(line[:min(end, 4*commentWidth+4)]) > commentWidth {
				end = findLineBreak(line)
			}
			lines = append(lines, escapeBuildConstraint(line[:end]))
			line = strings.TrimPrefix(line[end:], " ")
		}
		if len(lines) == start && start > 0 && lines[start-1] != "" {
			lines = append(lines, "")
		}
	}
	if len(lines) > 0 && lines[len(lines)-1] == "" {
		return lines[:len(lines)-1]
	}
	return lines
}

// findLineBreak returns the offset of the last space that keeps line within commentWidth,
// or else the end of its first word.
func findLineBreak(line string) int {
	last, column := 0, 0
	for i, r := range line {
		if column++; column > commentWidth+1 && last > 0 {
			return last
		}
		if r == ' ' {
			last = i
		}
	}
	return len(line)
}

func mapToPrintable(r rune) rune {
	switch {
	case r == '\n' || r == '\r':
		return '\n'
	case unicode.IsSpace(r):
		return ' '
	case unicode.IsPrint(r):
		return r
	default:
		return -1
	}
}

// escapeBuildConstraint splits "+build", the only directive that is recognized after "// ".
func escapeBuildConstraint(line string) string {
	if strings.Contains(line, "+build") {
		return strings.ReplaceAll(line, "+build", "+ build")
	}
	return line
}

// formatDocComment returns lines as gofmt would rewrite them above a declaration.
func formatDocComment(lines []string) []string {
	text := strings.Join(lines, "\n") + "\n"
	for range 4 { // one rewrite can trigger another
		rewritten := string(new(comment.Printer).Comment(new(comment.Parser).Parse(text)))
		if rewritten == text {
			break
		}
		text = rewritten
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// joinParagraphs joins the non-empty texts with blank lines.
func joinParagraphs(texts ...string) string {
	var joined string
	for _, text := range texts {
		if text = strings.TrimSpace(text); text != "" && joined != "" {
			joined += "\n\n" + text
		} else if text != "" {
			joined = text
		}
	}
	return joined
}

func formatDeprecation(deprecated bool) string {
	if deprecated {
		return "Deprecated: the OpenAPI document marks this as deprecated."
	}
	return ""
}

// FormatComment returns text as the lines of a Go comment. No text can inject code or a directive.
func FormatComment(text string) string {
	var s source
	s.writeComment("", text)
	return s.body.String()
}
