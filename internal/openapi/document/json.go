package document

import (
	"encoding/json"
	"encoding/json/jsontext"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var decimalPattern = regexp.MustCompile(`^(?:(-)|\+?)(0|[1-9][0-9]*)?(?:(\.[0-9]+)|\.?)([eE][-+]?[0-9]+)?$`)

// toJSONNumber converts a YAML number to JSON syntax and preserves its digits. It
// returns "" if text has no JSON equivalent, such as .inf or the code 007.
func toJSONNumber(text string) json.Number {
	match := decimalPattern.FindStringSubmatch(text)
	switch {
	case match == nil || match[2]+match[3] == "":
		return ""
	case match[2] == "":
		match[2] = "0"
	}
	return json.Number(strings.Join(match[1:], ""))
}

// GetNumber returns n as a number, quoted or not, or "" if n is not a number.
func (n Node) GetNumber() json.Number { return toJSONNumber(n.GetText()) }

// GetCount returns n as a positive 32-bit integer, such as 64 or 64.0, or 0 if n is not one.
func (n Node) GetCount() int {
	if n.GetText() == "" {
		return 0
	}
	count, err := n.GetNumber().Float64()
	if err != nil || count < 0 || count > math.MaxInt32 || count != math.Trunc(count) {
		return 0
	}
	return int(count)
}

// EncodeJSON returns n as compact JSON, or nil if n is absent.
func (n Node) EncodeJSON() jsontext.Value { return n.appendJSON(nil) }

func (n Node) appendJSON(b []byte) []byte {
	switch n.GetKind() {
	case Null:
		return append(b, "null"...)
	case Bool:
		return strconv.AppendBool(b, n.IsTrue())
	case Number:
		return append(b, n.GetNumber()...)
	case String:
		return AppendString(b, n.GetText())
	case List:
		b = append(b, '[')
		for i, item := range n.ListItems() {
			if i > 0 {
				b = append(b, ',')
			}
			b = item.appendJSON(b)
		}
		return append(b, ']')
	case Object:
		b = append(b, '{')
		start := len(b)
		for key, value := range n.IterateEntries() {
			if len(b) > start {
				b = append(b, ',')
			}
			b = value.appendJSON(append(AppendString(b, key), ':'))
		}
		return append(b, '}')
	}
	return b
}

// AppendString appends text as a JSON string.
func AppendString(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // the only error reports that invalid UTF-8 was replaced
	return b
}
