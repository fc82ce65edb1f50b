package codec

import (
	"bytes"
	"encoding/binary"
	"io"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"encoding/json/jsontext"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// EncodeJSON returns v as JSON. key may be nil.
func EncodeJSON(v reflect.Value, mode Mode, key *Key) ([]byte, error) {
	out := jsonSinks.Get().(*jsonSink)
	defer func() {
		if ShouldPool(out.data) {
			jsonSinks.Put(out)
		}
	}()
	out.data = out.data[:0]
	e := encoder{sink: out, mode: mode}
	if err := e.encodeRoot(plan.ForType(v.Type()), v, key); err != nil {
		return nil, err
	}
	return bytes.Clone(out.getText()), nil
}

var jsonSinks = sync.Pool{New: func() any { return new(jsonSink) }}

// jsonSink writes a comma after every value, and removes it at the end of an array, an object or the text.
type jsonSink struct{ data []byte }

// getText returns the text of a complete value.
func (s *jsonSink) getText() []byte { return bytes.TrimSuffix(s.data, []byte(",")) }

func (s *jsonSink) beginComposite(kind NodeKind) {
	if cap(s.data)-len(s.data) < len(s.data)/8 {
		s.data = slices.Grow(s.data, len(s.data)) // doubles the capacity; append would copy a large text about five times
	}
	s.data = append(s.data, "{["[kind-Object])
}

func (s *jsonSink) endComposite(kind NodeKind) {
	if last := len(s.data) - 1; s.data[last] == ',' {
		s.data = s.data[:last]
	}
	s.data = append(s.data, "}]"[kind-Object], ',')
}

func (s *jsonSink) writeName(name string, field *plan.Field) error {
	if field != nil && field.QuotedName != "" {
		s.data = append(s.data, field.QuotedName...)
		return nil
	}
	err := s.writeString(name)
	s.data[len(s.data)-1] = ':'
	return err
}

func (s *jsonSink) writeString(text string) (err error) {
	if isPlainASCII(text) {
		s.data = append(s.data, '"')
		s.data = append(s.data, text...)
		s.data = append(s.data, '"', ',')
		return nil
	}
	s.data, err = jsontext.AppendQuote(s.data, text)
	if s.data = append(s.data, ','); err != nil {
		return NewError("is not valid UTF-8")
	}
	return nil
}

// isPlainASCII reports whether text is ASCII that needs no escaping.
func isPlainASCII(text string) bool {
	word := uint64('a' * lowBits) // pads a short text
	if data := []byte(text); len(data) < 8 {
		for _, c := range data {
			word = word<<8 | uint64(c)
		}
	} else {
		for i := 0; i < len(data)-8; i += 8 {
			if !isPlainWord(binary.LittleEndian.Uint64(data[i : i+8])) {
				return false
			}
		}
		word = binary.LittleEndian.Uint64(data[len(data)-8:]) // it may overlap the previous word
	}
	return isPlainWord(word)
}

func isPlainWord(word uint64) bool { return findSpecialBytes(word)|word&highBits == 0 }

func (s *jsonSink) writeTimestamp(text []byte) {
	s.data = append(s.data, '"')
	s.data = append(s.data, text...)
	s.data = append(s.data, '"', ',')
}

func (s *jsonSink) writeLiteral(_ NodeKind, text string) error {
	s.data = append(s.data, text...)
	s.data = append(s.data, ',')
	return nil
}

func (s *jsonSink) writeInteger(n int64) {
	s.data = append(strconv.AppendInt(s.data, n, 10), ',')
}

func (s *jsonSink) writeRawJSON(data []byte) (err error) {
	s.data, err = jsontext.AppendFormat(s.data, data, jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))
	if s.data = append(s.data, ','); err != nil {
		return NewError("is not valid JSON")
	}
	return nil
}

func (s *jsonSink) writeFile(f plan.Upload) error {
	text, err := readFileText(f)
	if err != nil {
		return err
	}
	return s.writeString(text)
}

// readFileText returns the content of f as a string, without advancing its reader.
func readFileText(f plan.Upload) (string, error) {
	if f.Content == nil {
		return "", nil
	}
	content, ok := f.Content.(interface {
		io.ReaderAt
		Size() int64
	})
	if !ok {
		return "", NewError("is sent as text here, so its content must be a bytes.Reader or a strings.Reader")
	}
	data, err := io.ReadAll(io.NewSectionReader(content, 0, content.Size()))
	return string(data), err
}
