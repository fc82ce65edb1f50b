package diff

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/diag"
)

type section struct {
	title   string
	changes []Change
}

// groupSections groups sorted changes by their section title.
func groupSections(changes []Change) []section {
	var result []section
	for _, c := range changes {
		title := "Not breaking"
		if c.Safety {
			title = "Affects safety"
		} else if c.Breaking {
			title = "Breaking: " + c.Effect.describeEffect()
		}
		if len(result) == 0 || result[len(result)-1].title != title {
			result = append(result, section{title: title})
		}
		last := &result[len(result)-1]
		last.changes = append(last.changes, c)
	}
	return result
}

func (e Effect) describeEffect() string {
	if e == Compile {
		return "no longer compiles"
	}
	return "compiles, but behaves differently"
}

type counts struct {
	Safety   int `json:"safety"`
	Compile  int `json:"compile"`
	Behavior int `json:"behavior"`
	None     int `json:"none"`
}

func countChanges(changes []Change) (totals counts) {
	for _, c := range changes {
		if c.Safety {
			totals.Safety++
		}
		switch c.Effect {
		case Compile:
			totals.Compile++
		case Behavior:
			totals.Behavior++
		case None:
			totals.None++
		}
	}
	return totals
}

func formatSummary(changes []Change) string {
	totals := countChanges(changes)
	switch {
	case len(changes) == 0:
		return "No changes."
	case !HasBreakingChange(changes):
		return fmt.Sprintf("No breaking changes. Other changes: %d.", totals.None)
	}
	return fmt.Sprintf("Breaking: %d (compile: %d, behavior: %d), %d of them affecting safety. Not breaking: %d.",
		totals.Compile+totals.Behavior, totals.Compile, totals.Behavior, totals.Safety, totals.None)
}

// outputStyle specifies how an output format renders the parts of a change.
type outputStyle struct {
	formatCode, formatMessage func(string) string
	itemPrefix, detailPrefix  string // line prefixes
}

func (s outputStyle) writeChanges(b *strings.Builder, changes []Change) {
	for _, c := range changes {
		b.WriteString(s.itemPrefix + s.formatCode(c.Symbol) + ": " + s.formatMessage(c.Message))
		if c.Operation != "" {
			b.WriteString(" (in " + s.formatCode(c.Operation) + ")")
		}
		if c.Safety {
			b.WriteString(s.detailPrefix + "breaking: " + c.Effect.describeEffect())
		}
		if c.Old != "" {
			b.WriteString(s.detailPrefix + "old: " + s.formatCode(c.Old) + s.detailPrefix + "new: " + s.formatCode(c.New))
		}
		if c.Problem != "" {
			b.WriteString(s.detailPrefix + s.formatCode(c.Problem))
		}
		b.WriteString("\n")
	}
}

// WriteText writes the changes for a terminal.
func WriteText(w io.Writer, changes []Change) error {
	var b strings.Builder
	for _, s := range groupSections(changes) {
		b.WriteString(s.title + "\n")
		outputStyle{diag.ReplaceUnprintable, diag.ReplaceUnprintable, "  ", "\n      "}.writeChanges(&b, s.changes)
		b.WriteString("\n")
	}
	_, err := fmt.Fprintln(w, b.String()+formatSummary(changes))
	return err
}

// WriteMarkdown writes the changes for a pull request.
func WriteMarkdown(w io.Writer, changes []Change) error {
	var b strings.Builder
	b.WriteString("**" + formatSummary(changes) + "**\n")
	for _, s := range groupSections(changes) {
		b.WriteString("\n### " + s.title + "\n\n")
		outputStyle{formatCodeSpan, formatMarkdownMessage, "- ", "\n  - "}.writeChanges(&b, s.changes)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteJSON writes the changes for a program.
func WriteJSON(w io.Writer, changes []Change) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(struct {
		Breaking bool     `json:"breaking"`
		Counts   counts   `json:"counts"`
		Changes  []Change `json:"changes"`
	}{HasBreakingChange(changes), countChanges(changes), append([]Change{}, changes...)})
}

// formatCodeSpan formats text as a Markdown code span, which cannot contain a tag, a link or a mention.
func formatCodeSpan(text string) string {
	longest := 0
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	if text = diag.ReplaceUnprintable(text); longest > 0 {
		text = " " + text + " "
	}
	delimiter := strings.Repeat("`", longest+1)
	return delimiter + text + delimiter
}

var quotedOrMarkup = regexp.MustCompile(`"(\\.|[^"\\])*"|[*_\[\]]`)

// formatMarkdownMessage formats each quoted string in message as code. The rest is only
// Outguard's own text and Go types, in which it escapes markup characters.
func formatMarkdownMessage(message string) string {
	return quotedOrMarkup.ReplaceAllStringFunc(message, func(found string) string {
		if _, err := strconv.Unquote(found); err != nil {
			return `\` + found
		}
		return formatCodeSpan(found)
	})
}
