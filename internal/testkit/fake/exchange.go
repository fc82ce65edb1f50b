package fake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// Request is a received request and its result. Its JSON encoding and its String
// method omit the fields that may contain a credential.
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

	// The following six fields are not yet set when a handler receives the request.
	Fault    Fault  `json:"fault,omitempty"`
	Applied  bool   `json:"applied"`          // the request added a write to the ledger
	Repeated bool   `json:"repeated"`         // the request repeats an earlier write and added none
	Status   int    `json:"status,omitempty"` // 0 if no response was sent
	Reason   string `json:"reason,omitempty"` // why the provider itself rejected the request
	Note     string `json:"note,omitempty"`   // the Note of the handler's response

	JSONBody json.RawMessage `json:"-"` // a JSON, form or multipart body as JSON; otherwise nil
}

// Decode unmarshals a JSON, form or multipart body into v, such as a pointer to a
// generated type.
func (r Request) Decode(v any) error {
	if r.JSONBody == nil {
		return errors.New("the request has no JSON, form or multipart body")
	}
	return json.Unmarshal(r.JSONBody, v)
}

// String returns one line, such as
// `POST /charges (createCharge, key "k1"): applied, fault reset-after, no response`.
func (r Request) String() string {
	if r.Fault == Refuse {
		return "a connection was refused"
	}
	subject := cmp.Or(r.Operation, "no operation")
	if r.Key != "" {
		subject += fmt.Sprintf(", key %.80q", r.Key)
	}
	var events []string
	addEventIf := func(condition bool, text string) {
		if condition {
			events = append(events, text)
		}
	}
	addEventIf(r.Applied, "applied")
	addEventIf(r.Repeated, "repeated")
	addEventIf(r.Note != "", r.Note)
	addEventIf(r.Fault != "", "fault "+string(r.Fault))
	addEventIf(r.Status == 0, "no response")
	addEventIf(r.Status != 0, fmt.Sprint("status ", r.Status))
	addEventIf(r.Reason != "" && r.Fault == "", fmt.Sprintf("%.300q", r.Reason))
	return fmt.Sprintf("%s %.200s (%s): %s", r.Method, r.Path, subject, strings.Join(events, ", "))
}

// Exchange is a Request with the additional data that a drill checks.
type Exchange struct {
	Request
	Op               *model.Operation `json:"-"` // nil for a token request, or an unknown path
	PathValues       []string         `json:"-"` // the path parameters, unescaped
	RemoteAddr       string           `json:"-"`
	Secrets          []string         `json:"-"` // the credentials that the request carried or was issued
	Digest           string           `json:"-"` // hash of the path, query and body, excluding the key and credentials
	Invalid          bool             `json:"-"` // the request violates the document
	PayloadChanged   bool             `json:"-"` // the key was used earlier with a different digest
	SentValidSuccess bool             `json:"-"` // a complete, parsable success response was sent

	route        *route
	response     *encodedResponse // nil unless Options.KeepResponses is set
	redactedBody json.RawMessage  // the body with its passwords redacted
}

// GetResponseBody returns the body of the response, if [Options] has KeepResponses set.
func (exchange Exchange) GetResponseBody() []byte {
	if exchange.response == nil {
		return nil
	}
	return exchange.response.body
}
