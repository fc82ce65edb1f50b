package guardtest

import (
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// The types in this file, and Rule, repeat those of package fake, because go doc does
// not show the fields of an alias.

// Request is a received request and its result. Its JSON encoding and its String
// method omit Query, Header and Body, which may contain a credential.
type Request struct {
	Seq       int       `json:"seq"` // 1-based, in response order
	Time      time.Time `json:"time"`
	Operation string    `json:"operation,omitempty"` // the operation id, or "POST /path" if it has none
	Method    string    `json:"method"`
	Path      string    `json:"path"`
	Key       string    `json:"key,omitempty"` // the idempotency key

	Query  url.Values  `json:"-"`
	Header http.Header `json:"-"`
	Body   []byte      `json:"-"`

	// The following fields are final only in the result of [Provider.Requests].
	Fault    Fault  `json:"fault,omitempty"`  // the injected fault, if any
	Applied  bool   `json:"applied"`          // the request added a write to the ledger
	Repeated bool   `json:"repeated"`         // the request repeats an earlier write and added none
	Status   int    `json:"status,omitempty"` // 0 if no response was sent
	Reason   string `json:"reason,omitempty"` // why the provider itself rejected the request
	Note     string `json:"note,omitempty"`   // the Note of the handler's [Reply]

	jsonBody json.RawMessage
}

// Decode unmarshals a JSON, form or multipart body into v, such as a pointer to a
// generated type.
func (r Request) Decode(v any) error { return r.convertToFake().Decode(v) }

// String returns one line, such as
// `POST /charges (createCharge, key "k1"): applied, fault reset-after, no response`.
func (r Request) String() string { return r.convertToFake().String() }

func newRequest(r fake.Request) Request {
	return Request{
		Seq: r.Seq, Time: r.Time, Operation: r.Operation, Method: r.Method, Path: r.Path, Key: r.Key,
		Query: r.Query, Header: r.Header, Body: r.Body, jsonBody: r.JSONBody,
		Fault: r.Fault, Applied: r.Applied, Repeated: r.Repeated, Status: r.Status, Reason: r.Reason, Note: r.Note,
	}
}

func (r Request) convertToFake() fake.Request {
	return fake.Request{
		Seq: r.Seq, Time: r.Time, Operation: r.Operation, Method: r.Method, Path: r.Path, Key: r.Key,
		Query: r.Query, Header: r.Header, Body: r.Body, JSONBody: r.jsonBody,
		Fault: r.Fault, Applied: r.Applied, Repeated: r.Repeated, Status: r.Status, Reason: r.Reason, Note: r.Note,
	}
}

// Reply is the response that a handler returns.
type Reply struct {
	// Status defaults to the operation's first success status.
	Status int
	// Header is added to the response headers.
	Header http.Header
	// Body is a generated type, or any other value that encoding/json accepts; for a
	// stream, a slice of events. It is sent in the media type that the document declares
	// for Status. A []byte is sent unchanged. Nil selects the document's default body.
	Body any
	// Declined marks a write as not applied although Status is 2xx. A write is added
	// to the ledger only if Status is 2xx and Declined is false.
	Declined bool
	// Note is not sent. It is copied to Request.Note in [Provider.Requests].
	Note string
}

// convertHandler keeps a nil handler nil, which restores the default response.
func convertHandler(handler func(Request) Reply) fake.Handler {
	if handler == nil {
		return nil
	}
	return func(r fake.Request) fake.Response { return fake.Response(handler(newRequest(r))) }
}

// Write is a ledger entry: one write that the provider applied.
type Write struct {
	Seq       int       `json:"seq"` // 1-based
	Time      time.Time `json:"time"`
	Operation string    `json:"operation"` // the operation id, or "POST /path" if it has none
	Method    string    `json:"method"`
	Path      string    `json:"path"`
	Key       string    `json:"key,omitempty"` // the idempotency key
	// Digest is equal for writes with the same path, query and body, regardless
	// of their keys.
	Digest string `json:"digest"`
	// Body is a JSON or form body as JSON, with its passwords redacted. It is
	// omitted if it exceeds 64 KiB.
	Body json.RawMessage `json:"body,omitempty"`
}
