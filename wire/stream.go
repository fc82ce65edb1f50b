package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"reflect"
	"strings"

	"encoding/json/jsontext"
	"encoding/json/v2"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/outguard-dev/outguard/wire/internal/codec"
	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// Event is a server-sent event.
type Event[T any] struct {
	Type string // the event field; "message" by default
	ID   string // the most recent id field in the stream
	Data T
}

// Events iterates over a stream of server-sent events. Range over it once,
// inside the verb. The iteration ends after it yields an error.
type Events[T any] func(yield func(Event[T], error) bool)

// Lines iterates over a stream of JSON values, one per line. Range over it once,
// inside the verb. The iteration ends after it yields an error.
type Lines[T any] func(yield func(T, error) bool)

type stream interface {
	attachResponse(response success) error
}

func (e *Events[T]) attachResponse(response success) error {
	// Any other media type would be parsed as a stream with no events.
	if media, _, err := mime.ParseMediaType(response.Header.Get("Content-Type")); err == nil && media != "text/event-stream" && media != "text/plain" {
		return errors.New("the body is not an event stream")
	}
	r := newItemReader(response)
	*e = func(yield func(Event[T], error) bool) {
		defer r.closeStream()
		var event Event[T]
		for {
			event = Event[T]{}
			err := r.readEvent(&event.Type, &event.ID, &event.Data)
			if err != nil {
				event = Event[T]{}
			}
			if errors.Is(err, errEndOfStream) || !yield(event, err) || err != nil {
				return
			}
		}
	}
	return nil
}

func (l *Lines[T]) attachResponse(response success) error { //nolint:unparam // it implements stream
	r := newItemReader(response)
	*l = func(yield func(T, error) bool) {
		defer r.closeStream()
		var item, zero T
		for {
			item = zero
			err := r.readJSONLine(&item)
			if errors.Is(err, errEndOfStream) || !yield(item, err) || err != nil {
				return
			}
		}
	}
	return nil
}

var (
	errEndOfStream = errors.New("end of stream")
	errConsumed    = errors.New("wire: a stream can be ranged over only once")
)

// itemReader reads a stream's items and limits the size of each to limits.reply.
type itemReader struct {
	response      success
	charset       string
	lines         *bufio.Scanner
	afterCR       bool
	scannedLength int   // the number of bytes of the pending line that contain no line terminator
	readErr       error // the error from reading the response body
	closed        bool
	started       bool
	eventType, id string // the most recent event type and ID
	blocks        codec.Arena
	data          []byte
}

func newItemReader(response success) *itemReader {
	r := &itemReader{response: response, charset: getCharset(response.Header.Get("Content-Type"))}
	var source io.Reader = r
	if strings.HasPrefix(r.charset, "utf-16") { // its line terminators are not single bytes
		if encoding, err := htmlindex.Get(r.charset); err == nil {
			source, r.charset = transform.NewReader(r, unicode.BOMOverride(encoding.NewDecoder())), ""
		}
	}
	r.lines = bufio.NewScanner(source)
	maxLineLength := int(min(response.Limit, 1<<30)) + len("data: \n")
	r.lines.Buffer(make([]byte, min(16<<10, maxLineLength)), maxLineLength)
	r.lines.Split(r.splitLine)
	return r
}

func (r *itemReader) Read(p []byte) (int, error) {
	n, err := r.response.Stream.Read(p)
	if err != nil && err != io.EOF {
		r.readErr = err
	}
	return n, err
}

func (r *itemReader) closeStream() {
	r.closed = true
	_ = r.response.Stream.Close() // a close error cannot affect the items already read
}

// splitLine is a bufio.SplitFunc for lines that end in LF, CR or CRLF. It never waits for the byte after a CR.
func (r *itemReader) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if r.afterCR && len(data) > 0 && data[0] == '\n' {
		advance = 1
	}
	rest := data[advance:]
	end := bytes.IndexByte(rest[r.scannedLength:], '\n')
	if end >= 0 {
		rest = rest[:r.scannedLength+end+1]
	}
	if cr := bytes.IndexByte(rest[r.scannedLength:], '\r'); cr >= 0 {
		end = cr
	}
	switch {
	case end >= 0:
		end += r.scannedLength
		r.afterCR, r.scannedLength = rest[end] == '\r', 0
		return advance + end + 1, rest[:end], nil
	case atEOF && len(rest) > 0 && r.readErr == nil:
		r.scannedLength = 0
		return len(data), rest, nil
	default:
		r.scannedLength = len(rest)
		return 0, nil, nil
	}
}

func (r *itemReader) readLine() ([]byte, error) {
	switch {
	case r.closed:
		return nil, errConsumed
	case r.lines.Scan():
		line := r.lines.Bytes()
		if !r.started {
			r.started, line = true, bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		converted, err := convertToUTF8(line, r.charset)
		if err != nil {
			return nil, r.response.failDecoding("an item", line, nil, err)
		}
		return converted, nil
	case r.readErr != nil:
		return nil, r.readErr
	case r.lines.Err() != nil:
		return nil, r.newItemTooLongError()
	default:
		return nil, errEndOfStream
	}
}

func (r *itemReader) newItemTooLongError() error {
	return r.response.FailDecoding(fmt.Errorf("an item is longer than limits.reply, %d bytes", r.response.Limit))
}

func (r *itemReader) decodeItem(data []byte, target any) error {
	v := reflect.ValueOf(target).Elem()
	if hasUndeclaredError(data, v.Type()) {
		return r.failStream(data)
	}
	if err := r.blocks.Decode(data, target, r.response.options); err != nil {
		v.SetZero()
		return r.response.failDecoding("an item", data, nil, err)
	}
	return nil
}

func (r *itemReader) failStream(data []byte) error {
	return r.response.FailStream(&StreamError{Raw: r.response.CopyErrorBody(data)})
}

// hasUndeclaredError reports whether item is an object whose property "error" is a non-empty
// string or object, and which itemType would drop.
func hasUndeclaredError(item []byte, itemType reflect.Type) bool {
	if !bytes.Contains(item, []byte(`"error"`)) {
		return false
	}
	t := plan.ForType(itemType).GetValueType()
	if t.Kind != plan.Struct && t.Kind != plan.Union || t.Extra != nil || t.GetProperty([]byte("error")) != nil {
		return false
	}
	var object struct {
		Error jsontext.Value `json:"error"`
	}
	return json.Unmarshal(item, &object) == nil && len(object.Error) > len("{}") && (object.Error.Kind() == '"' || object.Error.Kind() == '{')
}

func (r *itemReader) readJSONLine(target any) error {
	for {
		line, err := r.readLine()
		if err != nil {
			return err
		}
		// A JSON text sequence starts each value with a record separator.
		if line = bytes.Trim(line, " \t\x1e"); len(line) > 0 {
			return r.decodeItem(line, target)
		}
	}
}

func (r *itemReader) readEvent(eventType, id *string, target any) error {
	*eventType, r.data = "message", r.data[:0]
	for {
		line, err := r.readLine()
		if errors.Is(err, errEndOfStream) && *eventType == "error" {
			return r.failStream(bytes.TrimSuffix(r.data, []byte("\n")))
		}
		if errors.Is(err, errEndOfStream) && len(r.data) > 0 && !isDoneMarker(r.data) {
			return r.response.FailDecoding(errors.New("the stream ends in the middle of an event"))
		}
		if err != nil {
			return err
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			if r.eventType != string(value) {
				r.eventType = string(value)
			}
			*eventType = cmp.Or(r.eventType, "message")
		case "id":
			if bytes.IndexByte(value, 0) < 0 {
				r.id = string(value)
			}
		case "data":
			if r.data = append(append(r.data, value...), '\n'); int64(len(r.data)) > r.response.Limit+1 {
				return r.newItemTooLongError()
			}
		}
		if len(line) > 0 {
			continue
		}
		if *eventType == "error" {
			return r.failStream(bytes.TrimSuffix(r.data, []byte("\n")))
		}
		*id = r.id
		if hasData, err := r.decodeEventData(target); hasData {
			return err
		}
		*eventType, r.data = "message", r.data[:0]
	}
}

// decodeEventData decodes the buffered data into target and reports whether the event had data.
func (r *itemReader) decodeEventData(target any) (bool, error) {
	if len(r.data) == 0 {
		return false, nil
	}
	data, v := r.data[:len(r.data)-1], reflect.ValueOf(target).Elem()
	switch {
	case v.Kind() == reflect.String && plan.ForType(v.Type()).Kind == plan.String:
		v.SetString(string(data))
		return true, nil
	case isDoneMarker(data):
		return true, errEndOfStream
	case len(bytes.TrimSpace(data)) == 0:
		return false, nil
	default:
		return true, r.decodeItem(data, target)
	}
}

// isDoneMarker reports whether data is [DONE], the conventional terminator of a stream of JSON events.
func isDoneMarker(data []byte) bool { return string(bytes.TrimSpace(data)) == "[DONE]" }
