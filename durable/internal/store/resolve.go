package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/outguard-dev/outguard/fault"
)

var (
	// ErrNotApplied is the failure of a write that was found not to be applied.
	ErrNotApplied = errors.New("the provider did not apply the write")
	// ErrCancelled is the failure of a cancelled write. Stored failures are matched by its text.
	ErrCancelled = fault.Conflict("the write was cancelled")
	// ErrOutcomeConflict rejects a resolution that the write's recorded outcome does not allow.
	ErrOutcomeConflict = errors.New("the recorded outcome does not allow it")
	// ErrInFlight rejects a resolution until the result of a request has been recorded.
	ErrInFlight = fault.New(fault.Technical, "a request of the write is in flight; try again")
)

// ClassifyNotApplied makes an error that wraps [ErrNotApplied] and has no kind an
// Integration error. It returns any other error unchanged.
func ClassifyNotApplied(err error) error {
	if errors.Is(err, ErrNotApplied) && fault.KindOf(err) == fault.Unexpected {
		return fault.Wrap(fault.Integration, err)
	}
	return err
}

// Resolution is a decision on a write. At most one of Result, NotApplied and Cancel is set. If
// none is, the workers retry a write in state Attention, provided that sending it is safe.
type Resolution struct {
	Result     json.RawMessage
	NotApplied bool
	Cancel     bool
	Cause      error // why the write was not applied, or nil
	Note       string

	// StoreInterimResult is set if Result is not final. It stores Result in an unresolved row.
	StoreInterimResult func(*Row)
	// IsSameResult reports whether a stored final result agrees with Result. It is nil for an operator's resolution.
	IsSameResult func(stored []byte) bool

	// Schedule is called with the resolved row, to close it or to give it a job. It is nil for an
	// operator's resolution, which a running service picks up later.
	Schedule func(*Row) TxFunc
}

// ResolveWrite applies resolution to the write with the given ticket, and returns the row.
func (s *Store) ResolveWrite(ctx context.Context, ticket string, resolution Resolution) (Row, error) {
	return s.ResolveWriteInTx(ctx, nil, ticket, resolution)
}

// ResolveWriteInTx is ResolveWrite in tx, unless tx is nil.
func (s *Store) ResolveWriteInTx(ctx context.Context, tx *sql.Tx, ticket string, resolution Resolution) (Row, error) {
	if _, err := s.DetectPromotion(ctx); err != nil {
		return Row{}, err
	}
	for {
		r, err := s.GetRowInTx(ctx, tx, ticket)
		if err == nil {
			err = r.CheckFormat()
		}
		if err != nil {
			return r, err
		}
		now := s.GetTime()
		if changed, err := resolution.applyToRow(&r, now); !changed {
			return r, err
		}
		var enqueueJob TxFunc
		if resolution.Schedule != nil {
			r.LeaseExpiry = time.Time{}
			enqueueJob = resolution.Schedule(&r)
		} else {
			r.LeaseExpiry = now // the next RequeueExpiredLeases gives the row a job
		}
		if err := s.UpdateRow(ctx, tx, &r, enqueueJob); !errors.Is(err, ErrStale) {
			return r, err
		}
	}
}

// applyToRow changes r. It returns false and no error if r already has the outcome.
func (res *Resolution) applyToRow(r *Row, now time.Time) (changed bool, err error) {
	isManual := res.Schedule == nil
	newConflict := func(action string) error {
		return fmt.Errorf("write %s cannot be %s: %w (state %s, outcome %s)", r.Ticket, action, ErrOutcomeConflict, r.State, r.Outcome)
	}
	var event string
	switch {
	case res.StoreInterimResult != nil:
		if r.State.IsTerminal() || bytes.Equal(r.Result, res.Result) {
			return false, nil // the report is older than the final outcome, or is repeated
		}
		res.StoreInterimResult(r)
		event = "reported as applied, with a result that is not final"
	case res.Result != nil:
		switch {
		case r.State == Failed:
			return false, newConflict("resolved as applied")
		case r.State == Succeeded && !isManual && !res.IsSameResult(r.Result):
			return false, newConflict("resolved with a different final result")
		case r.State == Succeeded && !isManual:
			return false, nil
		case r.State == Succeeded && !r.Open: // an operator may replace a result that the hook rejects
			return false, fmt.Errorf("write %s has succeeded, and its result can no longer be replaced", r.Ticket)
		}
		r.MarkSucceeded(res.Result)
		event = "resolved as applied"
	case r.State == Failed && (res.Cancel || res.NotApplied):
		return false, nil
	case res.Cancel:
		if r.Outcome != fault.NotApplied {
			return false, newConflict("cancelled")
		}
		r.MarkFailed(ErrCancelled)
		event = "cancelled"
	case res.NotApplied:
		switch {
		case r.State == Succeeded:
			return false, newConflict("resolved as not applied")
		case r.InFlight && now.Before(r.LeaseExpiry):
			return false, ErrInFlight
		case isManual && r.State == Pending && r.Outcome != fault.NotApplied && r.GetStopReason() == "":
			return false, fmt.Errorf("write %s is still being retried, and a retry may have been applied since you checked; wait until sending stops", r.Ticket)
		}
		r.MarkFailed(wrapNotApplied(res.Cause))
		event = "resolved as not applied"
	case r.State != Attention:
		return false, fmt.Errorf("write %s is %s; only a write in state attention can be retried", r.Ticket, r.State)
	default:
		r.Deadline = now.Add(r.Deadline.Sub(r.Created))
		r.State, r.StopReason, r.Attempts, r.RejectionCount, r.Due = Pending, "", 0, 0, now
		if r.Result != nil {
			r.State = Waiting
		}
		event = "retry requested"
	}
	if res.Note != "" {
		event += ": " + res.Note
	}
	r.AddEvent(now, event)
	return true, nil
}

func wrapNotApplied(cause error) error {
	switch {
	case cause == nil:
		cause = ErrNotApplied
	case !errors.Is(cause, ErrNotApplied):
		cause = fmt.Errorf("%w: %w", ErrNotApplied, cause)
	}
	return ClassifyNotApplied(cause)
}
