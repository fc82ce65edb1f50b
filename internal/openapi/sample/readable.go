package sample

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// ReadableWord is the text of a readable string, and the content of readable bytes.
const ReadableWord = "sample"

// ReadableTime is the value of a readable date or date-time.
var ReadableTime = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

const readableAmount = "19.90"

// GenerateReadableScalar returns a value of t for source code that people read, such
// as a scaffolded test. It prefers example, and then a value that suits fieldName. If
// isRequest is set, it replaces a string or number that t rejects with a valid one.
func GenerateReadableScalar(t *model.Scalar, fieldName string, example any, isRequest bool) any {
	s := newSampler(Options{})
	s.readable = true
	var value any
	switch t.Kind {
	case model.Bool:
		return s.generateScalar(t)
	case model.DateTime:
		return s.generateInFormat("date-time")
	case model.Date:
		return s.generateInFormat("date")
	case model.Bytes, model.File:
		return s.generateFormatted(&model.Scalar{Kind: model.Bytes})[0]
	case model.Int32, model.Int64:
		value = selectReadableInteger(t, example)
	case model.Number:
		n, _ := example.(json.Number)
		value = cmp.Or(n, readableAmount)
	default:
		value = s.selectReadableString(t, strings.ToLower(fieldName), example)
	}
	if isRequest && (validate.Rules{}).CheckValue(t, value) != nil {
		return GenerateValue(t, Options{})
	}
	return value
}

// selectReadableInteger returns the first positive 32-bit integer among example, t.Min and 1.
func selectReadableInteger(t *model.Scalar, example any) json.Number {
	for _, text := range []string{fmt.Sprint(example), string(t.Min)} {
		if n, err := strconv.ParseInt(text, 10, 32); err == nil && n > 0 {
			return json.Number(strconv.FormatInt(n, 10))
		}
	}
	return "1"
}

func (s *sampler) selectReadableString(t *model.Scalar, fieldName string, example any) string {
	if text, _ := example.(string); isSafeInRequest(text) {
		return text
	}
	switch formatted := s.generateInFormat(t.Format); {
	case formatted != "":
		return formatted
	case strings.HasPrefix(fieldName, "currency"):
		return "EUR"
	case fieldName == "amount" || fieldName == "value":
		return readableAmount
	case strings.HasSuffix(fieldName, "time"):
		return s.generateInFormat("date-time")
	case strings.HasSuffix(fieldName, "url"), fieldName == "href":
		return s.generateInFormat("url")
	}
	const maxPadding = 256
	length := min(max(t.MinLength, len(ReadableWord)), len(ReadableWord)+maxPadding)
	if t.MaxLength > 0 {
		length = min(length, t.MaxLength)
	}
	return padReadableWord(length)
}

// generateInFormat returns a string in format, or "" if format is unknown.
func (s *sampler) generateInFormat(format string) string {
	if candidates := s.generateFormatted(&model.Scalar{Format: format}); len(candidates) > 0 {
		return candidates[0]
	}
	return ""
}

// isSafeInRequest reports whether text is short, and is valid in a path, a query, a header and a cookie.
func isSafeInRequest(text string) bool {
	return strings.Trim(text, ".") != "" && len(text) <= 60 && text == strings.TrimSpace(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\;,`, r) })
}

// padReadableWord returns ReadableWord, padded or truncated to length.
func padReadableWord(length int) string {
	length = max(length, 0)
	return (ReadableWord + strings.Repeat("x", length))[:length]
}
