// Package parser reads an OpenAPI or Swagger document into the plain model.
package parser

import (
	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/profile"
)

// Options configure how a document is read. The zero value reads every operation,
// without overlays or overrides.
type Options struct {
	// Root is the directory that must contain every $ref target. It defaults to the root of
	// the Go module that contains the document, or else to the document's directory.
	Root string
	// Overlays are the Overlay files to apply, in order.
	Overlays []string
	// Operations are the operations to select. An empty list selects all.
	Operations []Name
	// KeepAll selects every operation; Operations are then only looked up.
	KeepAll   bool
	Overrides []Override
	// Schemas are the further components, webhooks and callbacks to select.
	Schemas []Name
	// Optional are required properties, as "Schema.property", that a response may omit.
	Optional []Name
	// ServerVariables replace the defaults of the servers' variables.
	ServerVariables map[string]string

	// TimeZone is the IANA name of the zone of a date-time that has no UTC offset.
	TimeZone string

	Provider    string
	Idempotency profile.Profile

	// OpenFile, if set, replaces the file system.
	OpenFile document.Opener
	// Lenient skips the options that do not match the document, and lists them
	// in [Result.Mismatches].
	Lenient bool
}

// Name is a name that the user wrote, with its position. An operation is
// identified by its operationId or as "POST /path".
type Name struct {
	Text string
	Pos  diag.Pos
}

// Override changes the class or the paging of one operation.
type Override struct {
	Operation Name
	Class     model.Class // "" keeps the class, unless Key or Idempotent is set
	Key       *model.Key
	// Idempotent makes the operation Keyed without sending a key.
	Idempotent bool
	Paging     *Paging
}

// Paging declares how a read is paged.
type Paging = profile.Paging

// Result is a loaded document.
type Result struct {
	API        *model.API
	Warnings   diag.List
	Files      []string // every file of the document, the entry first
	Mismatches []OptionMismatch
	// OperationsByName maps the Text of each of Options.Operations to its operation.
	OperationsByName map[string]*model.Operation
}

// OptionMismatch is an option that does not match the document.
type OptionMismatch struct {
	diag.Problem
	MissingOperation string // the operation that the option names, if the document does not have it
}
