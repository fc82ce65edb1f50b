// Package model represents an API as plain data. Package parser builds it from a
// document; emit, the scaffold and the fake provider consume it. References are
// resolved, allOf is merged, vendors' errors are corrected, and every Name is a
// final, unique Go identifier. All other strings come from the document, unescaped.
package model

import (
	"encoding/json/jsontext"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/profile"
)

// API is the selected operations of one document and the types reachable from them.
type API struct {
	Title, Version string
	Server         string // the document's first server, with its variables substituted
	Schemes        []*Scheme
	Operations     []*Operation // in the document's order
	Events         *EventSet    // nil if no webhook or callback is selected
	Schemas        []Type       // the components that the user listed
	Types          []Named      // in the same order on every run

	Provider    string          // the name of a built-in profile, or ""
	Idempotency profile.Profile // the user's settings, which override that profile

	TimeZone      string // the IANA name of the zone of a date-time that has no UTC offset, or ""
	VersionHeader string // the request header that carries Version, or ""
}

// Operation is one method of the client.
type Operation struct {
	Name       string // the Go method
	ID         string // the document's operationId, or ""
	Method     string
	Path       string // as written in the document, without a query or fragment
	FixedQuery string // the escaped, constant query from the path key, or ""
	Server     string // set if it differs from API.Server
	Summary    string
	Doc        string
	Deprecated bool
	Pos        diag.Pos

	Class        Class
	ClassReason  string // why the operation has Class
	Key          *Key   // the key location of a Keyed operation; nil if it is naturally idempotent
	SuggestedKey *Key   // a parameter or property that may be an idempotency key
	// KeyDeclared is true if the document declares the parameter or property of Key.
	KeyDeclared bool
	// KeyDeclaration holds the type, description and deprecation of that parameter or property.
	KeyDeclaration *Param

	PathParams []*Param // in path order; Name is the Go argument
	Params     []*Param // the other parameters, except the key; Name is the Go field
	ParamsName string   // the struct that holds Params, if there are any
	Body       *Body

	Successes  []*Response // 2xx, exact codes first; then 304, if a parameter makes the request conditional
	ResultName string      // the struct that holds Successes, if their bodies differ
	Failures   []*Response // exact codes, then ranges, then the default
	// SuccessRedirects are the 3xx statuses that a client returns as a success with no value.
	SuccessRedirects []int

	// Security lists alternatives; a request needs all schemes of one alternative.
	// An empty alternative or an empty list allows anonymous calls.
	Security [][]*Scheme
	// Scopes holds the required scopes by scheme ID, for each requirement in the document.
	Scopes []map[string][]string
	Paging *Paging
}

// Class is the weakest verb under which an operation is safe.
type Class string

// The classes, as written in outguard.yaml and printed by inspect.
const (
	Read  Class = "read"
	Keyed Class = "keyed"
	Once  Class = "once"
)

// Location is the part of a request that holds a value.
type Location string

// The locations.
const (
	InPath        Location = "path"
	InQuery       Location = "query"
	InQueryString Location = "querystring"
	InHeader      Location = "header"
	InCookie      Location = "cookie"
	InBody        Location = "body"
)

// Key is the location of an idempotency key in a request.
type Key struct {
	In        Location // header, query or body (a top-level property)
	WireName  string
	MaxLength int // 0 if unknown
}

// Style is an OpenAPI parameter serialization style.
type Style string

// The styles. TabDelimited is Swagger 2.0's tsv.
const (
	Simple         Style = "simple"
	Label          Style = "label"
	Matrix         Style = "matrix"
	Form           Style = "form"
	Cookie         Style = "cookie"
	SpaceDelimited Style = "spaceDelimited"
	PipeDelimited  Style = "pipeDelimited"
	TabDelimited   Style = "tabDelimited"
	DeepObject     Style = "deepObject"
)

// Encoding describes how a parameter or a form property is serialized: as MediaType
// if that is set, otherwise in Style. Defaults are already applied.
type Encoding struct {
	Style         Style
	Explode       bool
	AllowReserved bool
	MediaType     string
	PartHeaders   string // the fixed header lines of a multipart part, each ending in CRLF
}

// Param is a parameter of an operation.
type Param struct {
	Name, WireName string
	In             Location
	Type           Type
	Required       bool
	Deprecated     bool
	Doc            string
	Example        jsontext.Value
	Default        jsontext.Value
	Encoding
}

// Format is the encoding of a body.
type Format uint8

// The formats.
const (
	JSON Format = iota
	URLEncoded
	Multipart
	XML
	Text
	Binary
	Events    // server-sent events; Content.Type is that of one event's data
	JSONLines // Content.Type is that of one line
)

// Content is the media type selected for a body.
type Content struct {
	MediaType string // as written in the document, including wildcards
	Format    Format
	Type      Type
	XMLRoot   XMLName
	Examples  []jsontext.Value
}

// Body is a request's body.
type Body struct {
	Content
	Required          bool
	Doc               string
	PropertyEncodings map[string]Encoding // the declared encodings of a form or multipart body, by wire name
}

// Response is one entry of an operation's responses.
type Response struct {
	Status  string // "200", "4XX" or "default"
	Name    string // the field in the operation's result struct, if it has one
	Doc     string
	Content *Content // nil if there is no body
	Stream  *Content // an event stream or JSON Lines alternative to Content
}

// SchemeKind is a kind of credential.
type SchemeKind uint8

// The kinds of credential. OpenID Connect is OAuth2.
const (
	APIKey SchemeKind = iota
	Basic
	Bearer
	OAuth2
	MutualTLS
	OtherHTTP // an Authorization scheme whose whole value the user supplies
)

// Scheme is a security scheme; Name is its field in Credentials.
type Scheme struct {
	Name, ID string
	Kind     SchemeKind
	Doc      string
	In       Location // of an API key
	WireName string   // an API key's name, or the name of an OtherHTTP scheme
	TokenURL string   // of the client credentials flow; it may be relative to the server
	Scopes   []string // the OAuth scopes that the API's operations declare, sorted
}

// Paging describes how to request the next page of a read. Exactly one of Cursor,
// Offset and Link is set. A path is the sequence of fields from the response to a value.
type Paging struct {
	Name    string   // the Go method that iterates
	Items   []*Field // the path to the page's list; empty if the response is the list
	HasMore []*Field // the path to a boolean that is false on the last page, if any

	Cursor     *Param
	NextCursor []*Field // the path to the next cursor
	NextInItem bool     // the NextCursor path starts at the page's last item

	Offset *Param
	Link   bool
}
