package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/outguard-dev/outguard/fault"
)

// Failure is the serializable part of an error. It holds enough for errors.Is to
// match a sentinel, and for package problem to write the same response again.
type Failure struct {
	Text       string     `json:"text"`
	Kind       fault.Kind `json:"kind"`
	Conflict   bool       `json:"conflict,omitzero"`
	NotFound   bool       `json:"notFound,omitzero"`
	NotApplied bool       `json:"absent,omitzero"`
	// Matches has a hash of the type and text of each error that errors.Is would compare.
	Matches []string `json:"matches,omitzero"`
	Causes  []cause  `json:"causes,omitzero"`
}

// cause is a leaf of an error tree that has a kind.
type cause struct {
	Text       string          `json:"text"`
	Field      string          `json:"field,omitzero"`
	Type       string          `json:"type,omitzero"`
	Title      string          `json:"title,omitzero"`
	Extensions json.RawMessage `json:"members,omitzero"`
}

type kindedError interface{ Kind() fault.Kind }

// DescribeError returns the text of err that is safe to store. An error without a
// kind comes from third-party code and may contain a credential, so only its type is returned.
func DescribeError(err error) string {
	if fault.KindOf(err) == fault.Unexpected && !errors.Is(err, fault.ErrMisuse) {
		return fmt.Sprintf("an unexpected error (%T); see the service's log", err)
	}
	return err.Error()
}

func newFailure(err error) *Failure {
	f := &Failure{
		Text: DescribeError(err), Kind: fault.KindOf(err),
		Conflict: errors.Is(err, fault.ErrConflict), NotFound: errors.Is(err, fault.ErrNotFound), NotApplied: errors.Is(err, ErrNotApplied),
	}
	f.collectCauses(err)
	f.collectMatches(err)
	for _, sentinel := range matchedSentinels {
		if errors.Is(err, sentinel) {
			f.Matches = append(f.Matches, hashError(sentinel))
		}
	}
	return f
}

// matchedSentinels are matched by the Is method of a verb's error, and are not in its tree.
var matchedSentinels = []error{fault.ErrTimeout, fault.ErrThrottled, fault.ErrCredentials, context.DeadlineExceeded, context.Canceled}

const maxMatchCount = 32

func (f *Failure) collectMatches(err error) {
	if err != nil && len(f.Matches) < maxMatchCount {
		f.Matches = append(f.Matches, hashError(err))
		for _, cause := range fault.UnwrapCauses(err) {
			f.collectMatches(cause)
		}
	}
}

func hashError(err error) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%T %s", err, err.Error()))
	return hex.EncodeToString(sum[:8])
}

func (f *Failure) collectCauses(err error) {
	if causes := fault.UnwrapCauses(err); len(causes) > 0 {
		for _, cause := range causes {
			f.collectCauses(cause)
		}
		return
	}
	switch e := err.(type) { //nolint:errorlint // a leaf of the tree
	case *fault.FieldError:
		f.Causes = append(f.Causes, cause{Text: e.Reason, Field: e.Field})
	case kindedError:
		if e.Kind() != f.Kind || err == fault.ErrConflict || err == fault.ErrNotFound { //nolint:errorlint // compares with the sentinels themselves
			return
		}
		c := cause{Text: err.Error()}
		if d, ok := e.(interface {
			Problem() (string, string, map[string]any)
		}); ok {
			var extensions map[string]any
			c.Type, c.Title, extensions = d.Problem()
			c.Extensions, _ = json.Marshal(extensions) // package problem also omits values that cannot be encoded
		}
		f.Causes = append(f.Causes, c)
	}
}

// ToError returns the failure as an error. A nil f stands for a failure that cannot be decoded.
func (f *Failure) ToError() error {
	return storedError{cmp.Or(f, &Failure{Text: "the write failed, and the reason cannot be decoded", Kind: fault.Integration})}
}

type storedError struct{ failure *Failure }

func (e storedError) Error() string        { return e.failure.Text }
func (e storedError) Kind() fault.Kind     { return e.failure.Kind }
func (storedError) Outcome() fault.Outcome { return fault.NotApplied }

func (e storedError) Is(target error) bool {
	return target == fault.ErrConflict && e.failure.Conflict || target == fault.ErrNotFound && e.failure.NotFound ||
		target == ErrNotApplied && e.failure.NotApplied || slices.Contains(e.failure.Matches, hashError(target))
}

func (e storedError) Unwrap() []error {
	errs := make([]error, len(e.failure.Causes))
	for i, c := range e.failure.Causes {
		if errs[i] = (&storedCause{c, e.failure.Kind}); c.Field != "" {
			errs[i] = fault.Invalid(c.Field, c.Text)
		}
	}
	return errs
}

type storedCause struct {
	cause
	kind fault.Kind
}

func (e *storedCause) Error() string    { return e.Text }
func (e *storedCause) Kind() fault.Kind { return e.kind }

// Is matches a sentinel error by its kind and text.
func (e *storedCause) Is(target error) bool {
	t, ok := target.(kindedError)
	return ok && t.Kind() == e.kind && target.Error() == e.Text
}

func (e *storedCause) Problem() (typeURI, title string, extensions map[string]any) {
	var raw map[string]json.RawMessage
	_ = json.Unmarshal(e.Extensions, &raw) // Extensions may be empty
	extensions = make(map[string]any, len(raw))
	for name, value := range raw {
		extensions[name] = value
	}
	return e.Type, e.Title, extensions
}
