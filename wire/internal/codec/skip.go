package codec

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// The functions of this file validate JSON against RFC 8259, and allocate nothing. They accept
// duplicate names and invalid UTF-8. Each skip function takes the offset at which a token or
// value starts, and returns the offset after it, or scanFailed.

// scanFailed is out of range, so it matches no byte, and the next rule fails too.
const scanFailed = -1

// Masks with the lowest and the highest bit set in each byte of a word.
const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

// getByte returns data[i], or 0 if i is out of range.
func getByte(data []byte, i int) byte {
	if uint(i) < uint(len(data)) {
		return data[i]
	}
	return 0
}

func hasByte(data []byte, i int, c byte) bool { return uint(i) < uint(len(data)) && data[i] == c }

// skipValue skips a value that is inside depth arrays and objects. Its loop handles the common
// tokens without a call, because most of a pruned type's response passes through it.
func (t *tape) skipValue(i, depth int) int {
	data := slices.Clip(t.data) // makes the bounds checks against the capacity redundant
	opening := getByte(data, i)
	if opening != '{' && opening != '[' {
		return skipScalar(data, i)
	}
	if depth == maxDepth {
		return scanFailed
	}
	if i = skipWhitespace(data, i+1); hasByte(data, i, getClosing(opening)) {
		return i + 1
	}
	for {
		t.chargeStep(0)
		if opening == '{' {
			if !hasByte(data, i, '"') {
				return scanFailed
			}
			if i = skipPlainWords(data, i+1); hasByte(data, i, '"') {
				i++
			} else {
				i = skipStringRest(data, i)
			}
			if hasPrefixAt(data, i, ": ") {
				i += len(": ")
			} else if i = skipWhitespace(data, i); hasByte(data, i, ':') {
				i++
			} else {
				return scanFailed
			}
		}
		switch {
		case hasByte(data, i, '"'):
			if i = skipPlainWords(data, i+1); hasByte(data, i, '"') {
				i++
			} else {
				i = skipStringRest(data, i)
			}
		case hasPrefixAt(data, i, "null"):
			i += len("null")
		default:
			i = t.skipValue(skipWhitespace(data, i), depth+1)
		}
		if !hasByte(data, i, ',') {
			if i = skipWhitespace(data, i); !hasByte(data, i, ',') {
				break
			}
		}
		i = skipWhitespace(data, i+1)
	}
	if !hasByte(data, i, getClosing(opening)) {
		return scanFailed
	}
	return i + 1
}

// getClosing returns the bracket that closes opening, which is '{' or '['.
func getClosing(opening byte) byte { return opening + (']' - '[') }

// skipWhitespace skips any whitespace. It skips indentation four spaces at a time.
func skipWhitespace(data []byte, i int) int {
	for uint(i) < uint(len(data)) && isWhitespace[data[i]] {
		for i++; i < len(data)-3 && string(data[i:i+4]) == "    "; {
			i += 4
		}
	}
	return i
}

var isWhitespace = [256]bool{' ': true, '\t': true, '\n': true, '\r': true}

func skipScalar(data []byte, i int) int {
	switch {
	case hasByte(data, i, '"'):
		return skipStringRest(data, i+1)
	case hasPrefixAt(data, i, "null"), hasPrefixAt(data, i, "true"):
		return i + len("null")
	case hasPrefixAt(data, i, "false"):
		return i + len("false")
	default:
		return skipNumber(data, i)
	}
}

func hasPrefixAt(data []byte, i int, prefix string) bool {
	return 0 <= i && i <= len(data)-len(prefix) && string(data[i:i+len(prefix)]) == prefix
}

// skipStringRest skips from inside a string to after its closing quote.
func skipStringRest(data []byte, i int) int {
	for {
		switch i = skipPlainWords(data, i); {
		case hasByte(data, i, '"'):
			return i + 1
		case getByte(data, i) < ' ':
			return scanFailed
		case data[i] != '\\':
			i++
		case strings.IndexByte(`"\/bfnrt`, getByte(data, i+1)) >= 0:
			i += len(`\n`)
		case len(data)-i > 5 && data[i+1] == 'u' && isHex(data[i+2]) && isHex(data[i+3]) && isHex(data[i+4]) && isHex(data[i+5]):
			i += len(`\u0000`)
		default:
			return scanFailed
		}
	}
}

// skipPlainWords returns the offset of the first special byte from i on, or an offset before
// it from which fewer than eight bytes remain.
func skipPlainWords(data []byte, i int) int {
	for ; i < len(data)-7; i += 8 {
		if found := findSpecialBytes(binary.LittleEndian.Uint64(data[i : i+8])); found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	return i
}

// findSpecialBytes tests eight bytes at once. The lowest set bit of the result is in the
// first byte that is a quote, a backslash or a control character.
func findSpecialBytes(word uint64) uint64 {
	// Flipping bit 1 maps the quote to 0x20, so it and the control characters are the bytes below 0x21.
	return (((word ^ 2*lowBits) - 0x21*lowBits) | ((word ^ '\\'*lowBits) - lowBits)) &^ word & highBits
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isHex(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

func skipNumber(data []byte, i int) int {
	if hasByte(data, i, '-') {
		i++
	}
	if hasByte(data, i, '0') {
		i++
	} else {
		i = skipDigits(data, i)
	}
	if hasByte(data, i, '.') {
		i = skipDigits(data, i+1)
	}
	if getByte(data, i)|0x20 == 'e' {
		if i++; hasByte(data, i, '+') || hasByte(data, i, '-') {
			i++
		}
		i = skipDigits(data, i)
	}
	return i
}

// skipDigits skips one or more digits.
func skipDigits(data []byte, start int) int {
	i := start
	for isDigit(getByte(data, i)) {
		i++
	}
	if i == start {
		return scanFailed
	}
	return i
}
