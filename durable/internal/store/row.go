package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

// Format is the format version of the rows that this package writes. Format 2 added the route, the
// tenant, the fingerprint and the state Waiting. A row of format 1 is read without them, and is upgraded by its next update.
const Format = 2

// State is the lifecycle state of a write.
type State string

// The states. Succeeded and Failed are terminal.
const (
	Pending   State = "pending"
	Waiting   State = "waiting"   // applied, with a result that is not final
	Attention State = "attention" // requires manual resolution
	Succeeded State = "succeeded"
	Failed    State = "failed" // nothing was applied, and nothing will be
)

// IsTerminal reports whether the write's outcome is final.
func (s State) IsTerminal() bool { return s == Succeeded || s == Failed }

// Row is one durable write. An open row that is not in state Attention always has
// a lease or a River job, so a worker eventually processes it.
type Row struct {
	Ticket, Operation, Key string
	Command                []byte
	Format                 int

	State   State
	Outcome fault.Outcome // combined over all requests that were sent
	Open    bool          // State is not terminal, or the completion hook has not yet succeeded
	// LeaseExpiry ends one process's exclusive access to the row. After it, RequeueExpiredLeases
	// gives the row a new job, unless LeaseNewRows leases it first.
	LeaseExpiry      time.Time
	JobGeneration    int64 // only the job with this generation may process the row
	Version          int64 // the next update succeeds only if the stored version is equal
	Created, Updated time.Time

	Progress
}

// Progress is the part of a row that is stored as JSON. No query filters on it.
type Progress struct {
	Tenant string `json:"tenant,omitzero"`
	// Route is the route of the latest attempt. It is "" for Spec.Method, and if the route is not known.
	Route    string               `json:"route,omitzero"`
	RouteDue map[string]time.Time `json:"routeDue,omitzero"` // when each route's Retry-After elapses

	System   string    `json:"system,omitzero"`   // the only system that the write may be sent to
	Deadline time.Time `json:"deadline,omitzero"` // for sending or, once there is a Result, for the final one
	Due      time.Time `json:"due,omitzero"`
	Attempts int       `json:"attempts,omitzero"` // in the current phase: send, lookup, poll or hook
	Sent     `json:"sent,omitzero"`

	// EarliestLostCommit is set if a restore may have undone commits of the write or of its completion hook, at any time since then.
	EarliestLostCommit time.Time `json:"restored,omitzero"`

	Result      json.RawMessage `json:"result,omitzero"`
	HasWaited   bool            `json:"waited,omitzero"` // the write has had a result that was not final
	Failure     *Failure        `json:"failure,omitzero"`
	History     []Event         `json:"history,omitzero"`
	CorruptJSON string          `json:"damaged,omitzero"` // the stored JSON, if it could not be decoded
}

// Sent describes the requests that may have been applied.
type Sent struct {
	Digest         string      `json:"digest,omitzero"`
	Fingerprint    Fingerprint `json:"fingerprint,omitzero"`
	First          time.Time   `json:"first,omitzero"`
	Last           time.Time   `json:"last,omitzero"`
	Expires        time.Time   `json:"expires,omitzero"`  // when the provider may expire the idempotency key
	InFlight       bool        `json:"flying,omitzero"`   // the result of the latest request is not recorded
	RejectionCount int         `json:"declines,omitzero"` // consecutive rejections that left the outcome unknown
	UnsafeReason   string      `json:"never,omitzero"`    // why the write must never be sent again
	StopReason     string      `json:"halt,omitzero"`     // why the write is not sent until an operator requests a retry
}

// GetStopReason returns why the write is not sent again, or "".
func (s *Sent) GetStopReason() string { return cmp.Or(s.UnsafeReason, s.StopReason) }

// Fingerprint holds keyed hashes of the parts of a request that Digest omits.
type Fingerprint struct {
	Headers     string `json:"headers"`
	Credentials string `json:"credentials"`
}

// AllowsTenant reports false if the write and the caller both have a tenant, and the tenants differ.
func (r *Row) AllowsTenant(tenant string) bool {
	return r.Tenant == "" || tenant == "" || r.Tenant == tenant
}

// Event is an entry in a row's history.
type Event struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

const (
	retainedFirstEvents = 10
	maxEvents           = 40
	maxEventLength      = 500
)

// AddEvent appends an event to the history. A full history keeps its first and its latest events.
func (r *Row) AddEvent(at time.Time, text string) {
	history := slices.Clone(r.History) // copies of the row share the backing array
	if len(history) >= maxEvents {
		history = slices.Delete(history, retainedFirstEvents, retainedFirstEvents+1)
	}
	history = append(history, Event{at, fmt.Sprintf("%.*s", maxEventLength, text)})
	r.History = history
}

// GetLatestEvent returns the text of the latest event, or "" if there is none.
func (r *Row) GetLatestEvent() string {
	if len(r.History) == 0 {
		return ""
	}
	return r.History[len(r.History)-1].Text
}

// FormatState returns the state as it is displayed to operators.
func (r *Row) FormatState() string {
	if r.Open && r.State.IsTerminal() {
		return string(r.State) + ", hook pending"
	}
	return string(r.State)
}

// MarkSucceeded resolves the write as applied, with the JSON-encoded result.
func (r *Row) MarkSucceeded(result []byte) {
	r.State, r.Outcome, r.Result = Succeeded, fault.Applied, result
	r.Sent, r.Attempts, r.Due, r.RouteDue = Sent{}, 0, time.Time{}, nil
}

// MarkWaiting stores a result that is not final. The first such result ends sending,
// and sets the time of the first poll and the deadline for the final result.
func (r *Row) MarkWaiting(result []byte, due, deadline time.Time) {
	if r.Result == nil {
		r.MarkSucceeded(result)
		r.State, r.Due, r.Deadline, r.HasWaited = Waiting, due, deadline, true
	}
	r.Result = result
}

// MarkFailed resolves the write as not applied, with err as the reason.
func (r *Row) MarkFailed(err error) {
	r.State, r.Outcome, r.Result, r.Failure = Failed, fault.NotApplied, nil, newFailure(err)
	r.Sent, r.Attempts, r.Due, r.RouteDue = Sent{}, 0, time.Time{}, nil
}

const columns = "ticket, operation, key, command, format, state, outcome, open, held_until, turn, version, created, updated, progress"

func scanRow(source interface{ Scan(...any) error }) (Row, error) {
	var r Row
	var outcome string
	var leaseExpiry, created, updated int64
	var progress []byte
	err := source.Scan(&r.Ticket, &r.Operation, &r.Key, &r.Command, &r.Format, &r.State, &outcome,
		&r.Open, &leaseExpiry, &r.JobGeneration, &r.Version, &created, &updated, &progress)
	if err != nil {
		return Row{}, err
	}
	r.Created, r.Updated = time.UnixMilli(created).UTC(), time.UnixMilli(updated).UTC()
	if leaseExpiry != 0 {
		r.LeaseExpiry = time.UnixMilli(leaseExpiry).UTC()
	}
	for _, known := range []fault.Outcome{fault.NotApplied, fault.Applied} {
		if outcome == known.String() {
			r.Outcome = known
		}
	}
	if r.CheckFormat() != nil {
		r.AddEvent(r.Updated, r.CheckFormat().Error())
	} else if json.Unmarshal(progress, &r.Progress) != nil {
		const reason = "its row cannot be decoded"
		r.Progress = Progress{CorruptJSON: string(progress), UnsafeReason: reason, Last: r.Updated}
		r.AddEvent(r.Updated, reason)
		if !r.State.IsTerminal() {
			r.Outcome = fault.Unknown
		}
	}
	return r, nil
}

// CheckFormat returns an error if the row has a format version that this package cannot read.
func (r *Row) CheckFormat() error {
	if r.Format >= 1 && r.Format <= Format {
		return nil
	}
	return fmt.Errorf("write %s cannot be decoded: it has format %d, and this version of Outguard reads 1 to %d", r.Ticket, r.Format, Format)
}

func (r *Row) getLeaseExpiryMillis() int64 {
	if r.LeaseExpiry.IsZero() {
		return 0
	}
	return r.LeaseExpiry.UnixMilli()
}
