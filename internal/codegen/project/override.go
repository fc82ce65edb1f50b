package project

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/internal/yamlfile"
)

// override is one entry under overrides.
type override struct {
	Class      class   `yaml:"class"`
	Key        *key    `yaml:"key"`
	Idempotent *bool   `yaml:"idempotent"`
	Paging     *paging `yaml:"paging"`
}

// UnmarshalText parses the short form, which is only a class.
func (o *override) UnmarshalText(text []byte) error { return o.Class.UnmarshalText(text) }

type class model.Class

func (c *class) UnmarshalText(text []byte) error {
	*c = class(strings.ToLower(strings.TrimSpace(string(text))))
	if !slices.Contains([]model.Class{model.Read, model.Keyed, model.Once}, model.Class(*c)) {
		return errors.New("is not a class; use read, keyed or once")
	}
	return nil
}

type key struct {
	Header    string `yaml:"header"`
	Query     string `yaml:"query"`
	Member    string `yaml:"member"`
	MaxLength int    `yaml:"max_length"`
}

type paging struct {
	Items    string `yaml:"items"`
	More     string `yaml:"more"`
	Cursor   string `yaml:"cursor"`
	Next     string `yaml:"next"`
	LastItem string `yaml:"last_item"`
	Offset   string `yaml:"offset"`
	Link     bool   `yaml:"link"`
}

// toParserOverride validates the entry's syntax and converts it. Package parser
// validates it against the document.
func (o override) toParserOverride(file *yamlfile.File, operation string) parser.Override {
	path := "overrides." + operation
	if o == (override{}) && file.GetError() == nil { // after an error, the entry may be empty because of a misspelled key
		file.ReportProblem(path, "is empty; set class, key, idempotent or paging")
	}
	out := parser.Override{
		Operation:  parser.Name{Text: operation, Pos: file.GetKeyPosition(path)},
		Class:      model.Class(o.Class),
		Idempotent: o.Idempotent != nil && *o.Idempotent,
		Paging:     (*parser.Paging)(o.Paging),
	}
	if o.Idempotent != nil && !*o.Idempotent {
		file.ReportProblem(path+".idempotent", "can only be true; to prevent retries of the operation, write `class: once`")
	}
	if o.Key != nil {
		out.Key = o.Key.toModelKey(file, path+".key")
	}
	return out
}

func (k key) toModelKey(file *yamlfile.File, path string) *model.Key {
	if k.MaxLength < 0 {
		file.ReportProblem(path+".max_length", "must be greater than 0; set it to the maximum key length that the provider accepts")
	}
	locations := slices.DeleteFunc([]model.Key{
		{In: model.InHeader, WireName: k.Header, MaxLength: k.MaxLength},
		{In: model.InQuery, WireName: k.Query, MaxLength: k.MaxLength},
		{In: model.InBody, WireName: k.Member, MaxLength: k.MaxLength},
	}, func(location model.Key) bool { return location.WireName == "" })
	if len(locations) != 1 {
		file.ReportProblem(path, "needs exactly one location; set header, query or member, as in {header: Idempotency-Key}")
		return nil
	}
	return &locations[0]
}

// FormatKeyOverride returns the YAML of the overrides entry that declares k.
func FormatKeyOverride(k model.Key) string {
	location := string(k.In)
	if k.In == model.InBody {
		location = "member"
	}
	return "{key: {" + location + ": " + FormatYAMLScalar(k.WireName) + "}}"
}

// FormatYAMLScalar returns text as a YAML key or value that is valid in block and flow style.
func FormatYAMLScalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

var plainScalar = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
