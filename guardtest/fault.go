package guardtest

import (
	"time"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// Fault is a failure that a [Provider] can inject into a request. Its underlying
// type is string, and its values are the constants of this package.
type Fault = fake.Fault

// With these faults, the write is not applied.
const (
	Refuse       Fault = fake.Refuse       // the connection is refused
	ResetBefore  Fault = fake.ResetBefore  // the request arrives, and the connection is reset
	ErrorBefore  Fault = fake.ErrorBefore  // 500
	Outage       Fault = fake.Outage       // 503
	Throttle     Fault = fake.Throttle     // 429 with Retry-After
	Redirect     Fault = fake.Redirect     // 307
	Unauthorized Fault = fake.Unauthorized // 401
	Reject       Fault = fake.Reject       // 400
	Decline      Fault = fake.Decline      // the response of [Provider.HandleDecline], or 400
)

// These faults occur after the write is applied.
const (
	ResetAfter   Fault = fake.ResetAfter   // the connection is reset
	ErrorAfter   Fault = fake.ErrorAfter   // 500
	StillRunning Fault = fake.StillRunning // a reset; the next repeat receives "key in use", and reads briefly miss the write
	Hang         Fault = fake.Hang         // no response is sent
	SlowBody     Fault = fake.SlowBody     // the body is sent in delayed chunks
	CutBody      Fault = fake.CutBody      // the body is truncated to half its length
	Malformed    Fault = fake.Malformed    // a 2xx whose body cannot be parsed
	HTMLPage     Fault = fake.HTMLPage     // a gateway's 502 page
	UnlistedEnum Fault = fake.UnlistedEnum // each enum in the response has an undeclared value
	MinimalBody  Fault = fake.MinimalBody  // the response has only its required properties
	Accepted     Fault = fake.Accepted     // 202, with the document's body for it
)

// SetState responds with Rule.State as the resource's state. A write is applied
// unless that state means a failure, such as "declined".
const SetState Fault = fake.SetState

// Rule selects the requests that receive a fault. With only Fault set, it matches
// every request. If several rules match, the one injected first applies.
type Rule struct {
	// Fault is the fault to inject. It is required.
	Fault Fault
	// Operation is an id, a Go method name or "POST /path"; empty matches every
	// operation. It must be empty for [Refuse], because a connection is refused
	// before its operation is known.
	Operation string
	// After is the number of requests to skip: 1 matches the second attempt.
	After int
	// Times is the maximum number of matches. Zero means no limit.
	Times int
	// Rate is the fraction of requests that match, drawn from the [Seed]. Zero means all.
	Rate float64
	// For is the duration after which the rule expires. Zero means never.
	For time.Duration
	// Delay is the duration of [Hang] (default 1h) and of [SlowBody] (5s), and the
	// Retry-After of [Throttle] (1s).
	Delay time.Duration
	// Status replaces the status of [ErrorBefore], [ErrorAfter] (500) and [HTMLPage] (502).
	Status int
	// State is the value that [SetState] puts in the response's state property.
	State string
}
