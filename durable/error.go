package durable

import "github.com/outguard-dev/outguard/fault"

// Pending is the error for a write that is stored but not yet resolved. The queue
// continues to process it, so do not send it another way. Package problem responds with 202.
type Pending struct {
	// Ticket identifies the write. It is random and cannot be guessed.
	Ticket string
	// StatusURL is Spec.StatusURL followed by the ticket, or "" if the spec has none.
	StatusURL string
	// NeedsPerson reports that the write requires manual resolution with outguard-jobs.
	NeedsPerson bool

	outcome fault.Outcome
}

func (p *Pending) Error() string {
	if p.NeedsPerson {
		return "write " + p.Ticket + " requires manual resolution"
	}
	return "write " + p.Ticket + " is pending"
}

// Kind returns Integration.
func (*Pending) Kind() fault.Kind { return fault.Integration }

// Outcome returns Unknown, or Applied if only the result is missing.
func (p *Pending) Outcome() fault.Outcome { return p.outcome }

// Accepted returns the ticket and the URL that package problem puts in its 202 response.
func (p *Pending) Accepted() (ticket, statusURL string) { return p.Ticket, p.StatusURL }

// classifiedError attaches a kind and an outcome to an error.
type classifiedError struct {
	error
	kind    fault.Kind
	outcome fault.Outcome
}

func (e classifiedError) Unwrap() error          { return e.error }
func (e classifiedError) Kind() fault.Kind       { return e.kind }
func (e classifiedError) Outcome() fault.Outcome { return e.outcome }

// unstorableResultError means that a method succeeded but its result cannot be encoded.
type unstorableResultError struct{ cause error }

func (e unstorableResultError) Error() string {
	return "the result cannot be stored: " + e.cause.Error()
}
func (unstorableResultError) Kind() fault.Kind       { return fault.Technical }
func (unstorableResultError) Outcome() fault.Outcome { return fault.Applied }
