package codec

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"encoding/json/jsontext"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// scanTokens validates t.data and lists the tokens that decoding it as root needs. A property
// that a struct would drop is validated, but has no tokens. If root is nil, all tokens are listed.
func (t *tape) scanTokens(root *plan.Type) error {
	t.reserveTokens(0)
	if end := t.scanValue(skipWhitespace(t.data, 0), 0, root); skipWhitespace(t.data, end) != len(t.data) {
		return t.findSyntaxError()
	}
	return nil
}

// scanValue is like skipValue, and lists the tokens of a value that is decoded as target.
func (t *tape) scanValue(start, depth int, target *plan.Type) int {
	data := t.data
	switch kind := getByte(data, start); {
	case kind == '"':
		end, plain := skipPlainWords(data, start+1)+1, t.validUTF8
		if !hasByte(data, end-1, '"') {
			end, plain = t.finishString(end - 1)
		}
		t.addToken(kind, start, end).plain = plain
		return end
	case hasPrefixAt(data, start, "null"):
		t.addToken(kind, start, start+len("null"))
		return start + len("null")
	case kind == '{' || kind == '[':
		return t.scanComposite(start, depth, target)
	default:
		if kind != 't' && kind != 'f' {
			kind = '0'
		}
		end := skipScalar(data, start)
		t.addToken(kind, start, end)
		return end
	}
}

// finishString is like skipStringRest, and reports whether the string needs no decoding.
func (t *tape) finishString(i int) (end int, plain bool) {
	end = skipStringRest(t.data, i)
	return end, t.validUTF8 && end != scanFailed && bytes.IndexByte(t.data[i:end], '\\') < 0
}

func (t *tape) scanComposite(i, depth int, target *plan.Type) int {
	if depth == maxDepth {
		return scanFailed
	}
	data, opening, index := t.data, t.data[i], len(t.tokens)
	t.addToken(opening, i, i)
	owner, elem := getChildTypes(target, opening)
	if i = skipWhitespace(data, i+1); !hasByte(data, i, getClosing(opening)) {
		for {
			if t.chargedCount-len(t.tokens) < 2 { // a name and a value
				t.reserveTokens(i)
			}
			if opening == '{' {
				i = t.scanProperty(i, depth+1, owner, elem)
			} else {
				i = t.scanValue(i, depth+1, elem)
			}
			if i = skipWhitespace(data, i); !hasByte(data, i, ',') {
				break
			}
			i = skipWhitespace(data, i+1)
		}
	}
	if !hasByte(data, i, getClosing(opening)) {
		return scanFailed
	}
	t.tokens[index].end, t.tokens[index].next = uint32(i+1), uint32(len(t.tokens))
	return i + 1
}

// getChildTypes returns the struct that an object is decoded as, or the type of the values of a
// list or a map. Both are nil if that depends on a union, whose scores count every token.
func getChildTypes(target *plan.Type, opening byte) (owner, elem *plan.Type) {
	if target == nil {
		return nil, nil
	}
	switch target = target.GetValueType(); {
	case target.Kind == plan.Struct && len(target.Choices) == 0 && len(target.Fields) < math.MaxUint16:
		return target, nil
	case target.Kind == plan.List && opening == '[', target.Kind == plan.Map && opening == '{':
		return nil, target.Elem
	default:
		return nil, nil
	}
}

// scanProperty scans a name and its value, which is decoded as a field of owner, or else as target.
func (t *tape) scanProperty(start, depth int, owner, target *plan.Type) int {
	data := slices.Clip(t.data)
	if !hasByte(data, start, '"') {
		return scanFailed
	}
	end, plain := skipPlainWords(data, start+1)+1, t.validUTF8
	if !hasByte(data, end-1, '"') {
		end, plain = t.finishString(end - 1)
	}
	i := skipWhitespace(data, end)
	if !hasByte(data, i, ':') {
		return scanFailed
	}
	i = skipWhitespace(data, i+1)
	var fieldNumber uint16
	if owner != nil {
		name := data[start+1 : end-1]
		if !plain {
			name = t.unquoteString(data[start:end])
		}
		if f := owner.GetField(name); f != nil {
			fieldNumber, target = uint16(f.Position+1), f.Type
		} else if owner.Extra == nil {
			t.chargeStep(0)
			return t.skipValue(i, depth)
		}
	}
	nameToken := t.addToken('"', start, end)
	nameToken.plain, nameToken.fieldNumber = plain, fieldNumber
	return t.scanValue(i, depth, target)
}

// addToken appends a token, whose capacity must be reserved.
func (t *tape) addToken(kind byte, start, end int) *token {
	n := len(t.tokens)
	t.tokens = t.tokens[:n+1]
	last := &t.tokens[n] // assigning in place is much faster than copying a struct
	last.start, last.end, last.next, last.kind, last.plain, last.fieldNumber = uint32(start), uint32(end), uint32(n+1), kind, false, 0
	return last
}

// reserveTokens charges the next batch of tokens to the budget. If t.tokens is nearly full, it reserves
// capacity for the input after offset, extrapolated from the token density so far. The estimate is
// capped at 16 times the current token count, and at the remaining budget.
func (t *tape) reserveTokens(offset int) {
	n := int64(len(t.tokens))
	if n >= stepsPerCheck {
		t.checkLimits()
	}
	if cap(t.tokens)-len(t.tokens) < 2 {
		estimate := n * int64(len(t.data)-offset) / int64(offset+1)
		t.tokens = slices.Grow(t.tokens, int(64+min(estimate+n/8, 16*n, t.remainingBytes/tokenSize)))
	}
	t.chargedCount = min(cap(t.tokens), len(t.tokens)+stepsPerCheck)
	t.chargeStep((int64(t.chargedCount) - n) * tokenSize)
}

// findSyntaxError describes why t.data was rejected. It reads the text again, so that the
// scanner does not have to track the end of the last valid token.
func (t *tape) findSyntaxError() error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(t.data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var validEnd int64
	for validEnd == 0 || dec.StackDepth() > 0 {
		t.chargeStep(0)
		if _, err := dec.ReadToken(); err != nil {
			break
		}
		if validEnd = dec.InputOffset(); dec.StackDepth() > maxDepth {
			return newDepthError()
		}
	}
	return NewError("is not valid JSON after byte " + strconv.FormatInt(validEnd, 10))
}
