package wire

import (
	"errors"
	"io"
	"reflect"
	"time"

	"github.com/outguard-dev/outguard/wire/internal/codec"
)

// Nullable is a property that may be omitted, be null, or have a value. The zero
// Nullable is omitted.
type Nullable[T any] struct {
	// Value is nil if the property is omitted or null.
	Value *T
	// Null reports that the property is null. It is ignored if Value is set.
	Null bool `wire:"null"`
}

// Some returns a Nullable that has the value v.
func Some[T any](v T) Nullable[T] { return Nullable[T]{Value: &v} }

// Null returns a Nullable that is null.
func Null[T any]() Nullable[T] { return Nullable[T]{Null: true} }

// MarshalJSON implements [encoding/json.Marshaler].
func (n Nullable[T]) MarshalJSON() ([]byte, error) { return Marshal(n.Value) }

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (n *Nullable[T]) UnmarshalJSON(data []byte) error { return Unmarshal(data, n) }

// Date is a calendar date without a time or a time zone.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// DateOf returns the date of t in t's location.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date{year, month, day}
}

// In returns the start of the day in loc.
func (d Date) In(loc *time.Location) time.Time {
	return time.Date(d.Year, d.Month, d.Day, 0, 0, 0, 0, loc)
}

// String returns the date in the layout 2006-01-02.
func (d Date) String() string {
	text, err := d.MarshalText()
	if err != nil {
		return "invalid date"
	}
	return string(text)
}

const zeroDate = "0000-00-00"

var errInvalidDate = errors.New("wire: not an RFC 3339 date")

// AppendText implements [encoding.TextAppender]. It returns an error for a date that
// does not exist, except for the zero Date, which is formatted as 0000-00-00.
func (d Date) AppendText(b []byte) ([]byte, error) {
	if d == (Date{}) {
		return append(b, zeroDate...), nil
	}
	t := d.In(time.UTC)
	if DateOf(t) != d || d.Year < 0 || d.Year > 9999 {
		return nil, errInvalidDate
	}
	return t.AppendFormat(b, time.DateOnly), nil
}

// MarshalText implements [encoding.TextMarshaler].
func (d Date) MarshalText() ([]byte, error) { return d.AppendText(nil) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Date) UnmarshalText(text []byte) error {
	if string(text) == zeroDate {
		*d = Date{}
		return nil
	}
	t, err := time.Parse(time.DateOnly, string(text))
	if err != nil {
		return errInvalidDate
	}
	*d = DateOf(t)
	return nil
}

// File is a file in a multipart body.
type File struct {
	// Name is the file name. It defaults to the name of the part.
	Name string
	// ContentType defaults to the media type in the document, or else to application/octet-stream.
	ContentType string
	// Content is read while the request is sent, and is not closed. The request can be
	// retried only if Content is an [io.Seeker].
	Content io.Reader `wire:"file"`
}

// MarshalJSON encodes Content as a string. Content must be in memory.
func (f File) MarshalJSON() ([]byte, error) { return Marshal(f) }

// UnmarshalJSON decodes a string into Content.
func (f *File) UnmarshalJSON(data []byte) error { return Unmarshal(data, f) }

// Marshal implements MarshalJSON for the generated types that need it.
func Marshal(v any) ([]byte, error) { return codec.EncodeJSON(reflect.ValueOf(v), codec.Plain, nil) }

// Unmarshal implements UnmarshalJSON for the generated types that need it. It
// overwrites all of *v.
func Unmarshal(data []byte, v any) error {
	reflect.ValueOf(v).Elem().SetZero()
	return codec.Decode(data, v, codec.Plain)
}
