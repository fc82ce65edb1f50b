// Package codec implements the encoder and the decoder for all generated types.
// Both are driven by a [plan.Type]. JSON is read and written directly; every other
// format is written from a [Node] tree and decoded by conversion to JSON.
package codec

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Mode selects the validation rules for a value.
type Mode uint8

const (
	// Wire is for a request or a response: required properties are enforced, and
	// read-only properties are not sent.
	Wire Mode = iota
	// Plain is for encoding/json: every property is kept and none is required.
	Plain
)

const (
	// maxDepth limits the nesting depth of a JSON or XML text.
	maxDepth = 1000
	// maxValueDepth limits the nesting depth of a Go value, in which a union also counts
	// as a level. It terminates the traversal of a pointer cycle.
	maxValueDepth = 4 * maxDepth
)

// Error reports the path of an invalid value and the reason. It never includes the
// value or a map key.
type Error struct {
	Reason       string
	pathSegments []string // innermost first
}

func (e *Error) Error() string { return e.FormatPath("the value") + " " + e.Reason }

// FormatPath returns the value's path, such as "lines[2].amount", or root for the top-level value.
func (e *Error) FormatPath(root string) string {
	var b strings.Builder
	for _, segment := range slices.Backward(e.pathSegments) {
		b.WriteString(segment)
	}
	if path, isProperty := strings.CutPrefix(b.String(), "."); isProperty {
		return path
	}
	return root + b.String()
}

// NewError returns an [*Error] about the top-level value.
func NewError(reason string) error { return &Error{Reason: reason} }

// WrapPropertyError prepends the property name to the path of err. It returns nil if err is nil.
func WrapPropertyError(name string, err error) error {
	if err == nil {
		return nil
	}
	return prependPathSegment("."+name, err)
}

func wrapItemError(i int, err error) error { return prependPathSegment("["+strconv.Itoa(i)+"]", err) }

func wrapEntryError(err error) error { return prependPathSegment("[*]", err) }

func prependPathSegment(segment string, err error) error {
	const maxPathSegments = 32
	if e, ok := errors.AsType[*Error](err); ok {
		if len(e.pathSegments) == maxPathSegments {
			e.pathSegments = slices.Delete(e.pathSegments, 0, 1)
		}
		e.pathSegments = append(e.pathSegments, segment)
	}
	return err
}

func newDepthError() error {
	return NewError("is nested more than " + strconv.Itoa(maxDepth) + " deep")
}

func newInvalidTextError() error {
	return NewError("is not valid UTF-8, and the response declares no other charset")
}
