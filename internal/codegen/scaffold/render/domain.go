package render

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
)

// renderDeclaration returns the declaration of a domain type, with its doc comment.
func renderDeclaration(d *plan.Decl) string {
	var b strings.Builder
	switch d.Kind {
	case plan.Decimal:
		b.WriteString(formatComment(d.Name, `is an exact decimal number, such as "19.90". It is never converted to a float.`))
		fmt.Fprintf(&b, "type %s string\n", d.Name)
	case plan.Secret:
		b.WriteString(formatComment(d.Name, "is a card's number or security code. It is redacted when printed, and cannot be encoded, so a durable queue cannot store it. Prefer the provider's token."))
		fmt.Fprintf(&b, secretFormat, d.Name)
	case plan.ClientSecret:
		b.WriteString(formatComment(d.Name, "is a secret with which the payer's device completes a payment. It is redacted when printed and is null in JSON, so a result from a durable queue does not have it: read the resource again."))
		fmt.Fprintf(&b, clientSecretFormat, d.Name)
	case plan.File:
		b.WriteString(formatComment(d.Name, "is a file to upload. A request can be retried only if Content is an io.Seeker."))
		fmt.Fprintf(&b, "type %s struct {\nName, ContentType string\nContent io.Reader\n}\n", d.Name)
	case plan.Enum:
		b.WriteString(formatComment(d.Name, describeType(d, "is one of the values below.")))
		fmt.Fprintf(&b, "type %s string\n\n// The values of %[1]s.\nconst (\n", d.Name)
		for _, c := range d.Constants {
			fmt.Fprintf(&b, "%s %s = %q\n", c.Name, d.Name, c.Text)
		}
		b.WriteString(")\n")
	default:
		b.WriteString(formatComment(d.Name, describeRecord(d)))
		b.WriteString(renderStruct(d))
	}
	return b.String()
}

const secretFormat = `type %s string

// Format implements fmt.Formatter.
func (%[1]s) Format(f fmt.State, _ rune) { fmt.Fprint(f, "[redacted]") }

// MarshalText fails unless the value is empty.
func (s %[1]s) MarshalText() ([]byte, error) {
	if s != "" {
		return nil, errors.New("card data must not be stored or logged")
	}
	return nil, nil
}
`

const clientSecretFormat = `type %s struct{ value *string }

// New%[1]s returns value as a secret.
func New%[1]s(value string) %[1]s { return %[1]s{&value} }

// GetValue returns the secret. It reports false if the provider sent none, or if s was decoded from JSON.
func (s %[1]s) GetValue() (string, bool) {
	if s.value == nil {
		return "", false
	}
	return *s.value, *s.value != ""
}

// Format implements fmt.Formatter.
func (%[1]s) Format(f fmt.State, _ rune) { fmt.Fprint(f, "[redacted]") }

// MarshalJSON omits the secret.
func (%[1]s) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

// UnmarshalJSON ignores its input, since JSON never holds the secret.
func (*%[1]s) UnmarshalJSON([]byte) error { return nil }
`

func describeRecord(d *plan.Decl) string {
	switch {
	case d.Union:
		return "has a field for each variant that the adapter maps. At most one is set."
	case d.InputOf != "":
		return "is the input of " + d.InputOf + "."
	default:
		return describeType(d, "has the main properties of the provider's schema.")
	}
}

// describeType returns the doc comment of d without its name: the vendor's description
// if that starts with an article, and otherwise fallback followed by the description.
func describeType(d *plan.Decl, fallback string) string {
	doc := extractFirstSentence(d.Doc)
	if article, rest, _ := strings.Cut(doc, " "); article == "A" || article == "An" || article == "The" {
		return "is " + strings.ToLower(article) + " " + rest
	}
	return fallback + " " + doc
}

func renderStruct(d *plan.Decl) string {
	if len(d.Fields) == 0 {
		return "type " + d.Name + " struct{}\n"
	}
	var b strings.Builder
	b.WriteString("type " + d.Name + " struct {\n")
	for _, f := range d.Fields {
		doc := f.Doc
		if f.Wire != "" || f.ClientField != "" { // doc is the vendor's description
			doc = extractFirstSentence(doc)
			if f.API == "int64" && minorUnitPattern.MatchString(f.Doc) && !minorUnitPattern.MatchString(doc) {
				doc += " It is in the provider's minor units."
			}
		}
		b.WriteString(formatComment(doc) + f.Name + " " + f.FormatType(""))
		if f.Optional && !d.Union {
			b.WriteString(" // optional")
		}
		b.WriteString("\n")
	}
	return b.String() + "}\n"
}

// formatComment joins texts into one Go comment.
func formatComment(texts ...string) string { return emit.FormatComment(strings.Join(texts, " ")) }

var (
	markdownLink     = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
	markup           = regexp.MustCompile("</?[a-zA-Z][^>]*>|\\*\\*|`")
	minorUnitPattern = regexp.MustCompile(`(?i)\b(smallest (currency unit|denomination)|minor units?|in cents)\b`)
	sentenceEnd      = regexp.MustCompile(`[^.\s]{2}[.!?](\s|$)|\S\s*\n\s*(\n|[*-] )`)
)

// extractFirstSentence returns the first sentence of a vendor's description as plain
// text, or "" if it is longer than 200 characters.
func extractFirstSentence(text string) string {
	text = markup.ReplaceAllString(markdownLink.ReplaceAllString(strings.ReplaceAll(text, "<br", "\n\n<br"), "$1"), "")
	if end := sentenceEnd.FindStringIndex(text); end != nil {
		text = text[:end[1]]
	}
	text = strings.TrimRight(strings.Join(strings.Fields(text), " "), " .:;,*-")
	if text == "" || utf8.RuneCountInString(text) > 200 {
		return ""
	}
	return strings.Replace(text+".", "?.", "?", 1)
}
