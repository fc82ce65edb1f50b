package codec

import (
	"bytes"
	"math"
	"sync"
	"time"
	"unicode/utf8"

	"encoding/json/jsontext"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// tape is a JSON text as a flat, ordered list of its values and names. It lets the
// decoder skip, count or revisit a value without parsing it again, which keeps the
// selection of a union's variant linear in the input size.
type tape struct {
	budget
	zone         *time.Location // see Options.Zone; in the decoder it would make the arena escape to the heap
	validUTF8    bool           // all of data is valid UTF-8
	data         []byte
	tokens       []token
	chargedCount int    // the number of tokens that fit in the capacity which is charged to budget
	buffer       []byte // the most recently unescaped string
}

type token struct {
	start, end  uint32 // offsets in data
	next        uint32 // the index of the token after this value
	kind        byte   // its first character, or '0' for any number
	plain       bool   // it is a string whose content needs no decoding
	fieldNumber uint16 // of a name whose field the scanner has found: its Position + 1
}

const tokenSize = 16 // in bytes

var tapes = sync.Pool{New: func() any { return new(tape) }}

// parseTape returns the tape of data. Token 0 is the top-level value. If root is not nil,
// the tape is valid only for decoding data as root.
func parseTape(data []byte, root *plan.Type, opts *Options) (*tape, error) {
	if len(data) > math.MaxInt32 {
		return nil, NewError("is larger than 2 GiB")
	}
	t := tapes.Get().(*tape)
	t.data, t.tokens, t.chargedCount = bytes.TrimPrefix(data, []byte("\ufeff")), t.tokens[:0], 0
	t.budget, t.zone, t.validUTF8 = newBudget(opts), opts.Zone, utf8.Valid(t.data)
	if err := t.scanTokens(root); err != nil {
		t.returnToPool()
		return nil, err
	}
	return t, nil
}

func (t *tape) returnToPool() {
	if t.data, t.ctx = nil, nil; ShouldPool(t.tokens) && ShouldPool(t.buffer) {
		tapes.Put(t)
	}
}

// ShouldPool reports whether a buffer should be returned to its pool. A large, mostly
// unused buffer should not, because small calls would retain it indefinitely.
func ShouldPool[T any](used []T) bool { return cap(used) <= max(64<<10, 8*len(used)) }

func (t *tape) getKind(index uint32) byte { return t.tokens[index].kind }

// getNextIndex returns the index of the token after the value at index. An array's items run
// from index+1 up to that token; so do an object's names, each followed by its value.
func (t *tape) getNextIndex(index uint32) uint32 { return t.tokens[index].next }

func (t *tape) getRawJSON(index uint32) []byte {
	return t.data[t.tokens[index].start:t.tokens[index].end]
}

// getText returns the unescaped content of a string, or the source text of any other value.
// The result is valid until the next call.
func (t *tape) getText(index uint32) []byte {
	if tok := &t.tokens[index]; tok.plain {
		return t.data[tok.start+1 : tok.end-1]
	}
	return t.unescapeText(index)
}

func (t *tape) unescapeText(index uint32) []byte {
	raw := t.getRawJSON(index)
	if t.getKind(index) != '"' {
		return raw
	}
	return t.unquoteString(raw)
}

// unquoteString returns the content of the JSON string raw. The result is valid until the next call.
func (t *tape) unquoteString(raw []byte) []byte {
	// The only possible error is invalid UTF-8, which is replaced with U+FFFD.
	t.buffer, _ = jsontext.AppendUnquote(t.buffer[:0], raw)
	return t.buffer
}

// countChildren returns the number of an array's items, or twice the number of an object's properties.
func (t *tape) countChildren(index uint32) int {
	n := 0
	for i, end := index+1, t.getNextIndex(index); i < end; i = t.getNextIndex(i) {
		n++
	}
	return n
}

// findProperty returns the token index of the value of an object's last property called name.
func (t *tape) findProperty(index uint32, name string) (value uint32, found bool) {
	for i, end := index+1, t.getNextIndex(index); i < end; i = t.getNextIndex(i + 1) {
		if string(t.getText(i)) == name {
			value, found = i+1, true
		}
	}
	return value, found
}
