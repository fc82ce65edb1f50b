package wire

import (
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// Operation describes one operation of the document. It is constant data, which
// adds almost no compile time.
type Operation struct {
	Method, Path string
	Query        string // a fixed query, escaped
	Server       string // set only if it differs from API.Server
	Class        Class
	Key          Key
	Security     [][]string // alternatives, each a list of schemes by name
	Encodings    []Encoding // the non-default encodings of path parameters and form properties
	Body         Content
	Accept       string
	Successes    []Response // exact codes first
	Failures     []Response
	Redirects    []int // the 3xx statuses that are successes
}

// Class determines which verb an operation requires.
type Class = engine.Class

// The operation classes.
const (
	Once       = engine.ClassOnce
	Keyed      = engine.ClassKeyed
	Idempotent = engine.ClassIdempotent
	Read       = engine.ClassRead
)

// Key is the location, name and maximum length of an idempotency key.
type Key struct {
	In, Name  string
	MaxLength int
}

// Encoding describes how a path parameter or a form property is serialized.
type Encoding struct {
	In, Name          string
	Style             string
	Explode, Reserved bool
	Media             string
	PartHeaders       string // header lines, each ending in CRLF
}

// Format is the encoding of a body.
type Format uint8

// The body formats.
const (
	JSON Format = iota
	Form
	Multipart
	XML
	Text
	Binary
	EventStream
	JSONLines
	NoBody
)

// Content describes a request's body.
type Content struct {
	Media    string // set only if it differs from the format's default media type
	Format   Format
	Required bool // set only for an io.Reader body, because any other required body cannot be nil
	// The names of an XML body's root element, and of its items if it is a list.
	Root, Namespace, Prefix, Item string
}

// Response describes the responses with the given statuses.
type Response struct {
	Status   string // space-separated status codes, ranges such as 4XX, or default
	Format   Format
	Field    string // the field of the result struct, if the operation has one
	Nullable bool
	Body     any // a nil pointer to the type of an error response's body
}

// Input holds a method's arguments.
type Input struct {
	Path   []any // in order of first occurrence in the path template
	Params any   // a pointer to the parameter struct
	Body   any   // a pointer to the body, or its reader
}

func (op *Operation) getEncoding(in, name string) plan.Encoding {
	for _, e := range op.Encodings {
		if e.In == in && e.Name == name {
			return plan.Encoding{Style: e.Style, Explode: e.Explode, Reserved: e.Reserved, Media: e.Media, PartHeaders: e.PartHeaders}
		}
	}
	return plan.Encoding{}
}

func (op *Operation) getPropertyEncoding(name string) plan.Encoding {
	return op.getEncoding("body", name)
}

// findResponse returns the first of responses that matches status, or nil.
func findResponse(responses []Response, status int) *Response {
	var buffer [8]byte
	code := strconv.AppendInt(buffer[:0], int64(status), 10)
	for i := range responses {
		for pattern := range strings.SplitSeq(responses[i].Status, " ") {
			if pattern == string(code) || pattern == "default" || len(pattern) == 3 && pattern[0] == code[0] && pattern[1] == 'X' {
				return &responses[i]
			}
		}
	}
	return nil
}
