package sample

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

const (
	defaultLength = 10
	maxLength     = 1 << 16 // a greater minLength is not satisfied
)

func (s *sampler) generateScalar(t *model.Scalar) any {
	switch t.Kind {
	case model.Bool:
		return true // a boolean that must be constant is almost always true
	case model.Int32, model.Int64, model.Number:
		return s.generateNumber(t)
	}
	formatted := s.generateFormatted(t)
	for _, text := range formatted {
		if s.rules.CheckValue(t, text) == nil {
			return text
		}
	}
	length := min(max(t.MinLength, defaultLength), maxLength)
	if t.MaxLength > 0 {
		length = min(length, t.MaxLength)
	}
	s.valueCount += length / defaultLength
	if text, ok := s.generateMatch(t, length); ok {
		return text
	}
	if len(formatted) > 0 {
		return formatted[0]
	}
	return s.generateLetters(length)
}

func (s *sampler) generateLetters(n int) string {
	if s.readable {
		return padReadableWord(n)
	}
	text := make([]byte, max(n, 0))
	for i := range text {
		text[i] = byte('a' + s.rand.IntN(26))
	}
	return string(text)
}

// generateFormatted returns representations of a value in t.Format, the most common first.
func (s *sampler) generateFormatted(t *model.Scalar) []string {
	const year = 365 * 24 * 60 * 60
	timestamp := time.Date(2025, 1, 1, 0, 0, s.rand.IntN(year), 0, time.UTC)
	if s.readable {
		timestamp = ReadableTime
	}
	// wrapWord returns two candidates: a word padded to t.MinLength, and a one-letter word.
	wrapWord := func(prefix, suffix string) []string {
		n := max(6, min(t.MinLength, maxLength)-len(prefix)-len(suffix))
		return []string{prefix + s.generateLetters(n) + suffix, prefix + s.generateLetters(1) + suffix}
	}
	if t.Kind == model.Bytes {
		n := max(6, (min(t.MinLength, maxLength)+3)/4*3)
		return []string{base64.StdEncoding.EncodeToString([]byte(s.generateLetters(n))), "YQ=="}
	}
	switch t.Format {
	case "date-time":
		return []string{timestamp.Format(time.RFC3339), timestamp.Format("2006-01-02T15:04:05.000Z"), timestamp.Format("2006-01-02T15:04:05-07:00")}
	case "date":
		return []string{timestamp.Format(time.DateOnly)}
	case "time":
		return []string{timestamp.Format("15:04:05Z"), timestamp.Format(time.TimeOnly)}
	case "duration":
		return []string{fmt.Sprintf("P%dD", timestamp.Day())}
	case "uuid", "guid":
		r := s.rand
		return []string{fmt.Sprintf("%08x-%04x-4%03x-8%03x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<12), r.Int64N(1<<48))}
	case "email", "idn-email":
		return wrapWord("", "@example.com")
	case "hostname", "idn-hostname":
		return wrapWord("", ".example.com")
	case "uri", "url", "iri", "uri-reference", "iri-reference", "uri-template":
		return wrapWord("https://example.com/", "")
	case "json-pointer":
		return wrapWord("/", "")
	case "ipv4":
		return []string{fmt.Sprintf("192.0.2.%d", timestamp.Day())}
	case "ipv6":
		return []string{fmt.Sprintf("2001:db8::%d", timestamp.Day())}
	case "decimal", "int32", "int64", "uint64", "number":
		return []string{strconv.Itoa(timestamp.YearDay())}
	case "currency":
		return []string{"usd", "USD"}
	}
	return nil
}

// generateNumber returns a small positive multiple of t.MultipleOf or, if that is
// out of range, a multiple next to t.Min or t.Max.
func (s *sampler) generateNumber(t *model.Scalar) json.Number {
	steps := []*big.Rat{big.NewRat(1, 1)}
	low, high := validate.ParseRat(t.Min), validate.ParseRat(t.Max)
	switch step := validate.ParseRat(t.MultipleOf); {
	case step != nil && step.Sign() > 0:
		// Integers come first, because a validator that uses floats divides them exactly.
		steps = []*big.Rat{new(big.Rat).SetInt(step.Num()), step}
	case low != nil && high != nil:
		middle := new(big.Rat).Add(low, high)
		if middle.Abs(middle).Quo(middle, big.NewRat(2, 1)).Sign() > 0 {
			steps = append(steps, middle)
		}
	}
	preferredMultiplier := big.NewInt(1 + s.rand.Int64N(100))
	if t.Format == "unix-time" {
		preferredMultiplier.SetInt64(1_735_689_600 + s.rand.Int64N(1<<24))
	}
	var n json.Number
	for _, step := range steps {
		candidates := []*big.Int{preferredMultiplier}
		for _, limit := range []*big.Rat{low, high} {
			if limit != nil {
				q := new(big.Rat).Quo(limit, step)
				floor := new(big.Int).Div(q.Num(), q.Denom())
				candidates = append(candidates, new(big.Int).Add(floor, big.NewInt(1)), floor, new(big.Int).Sub(floor, big.NewInt(1)))
			}
		}
		for _, count := range candidates {
			if n = formatDecimal(new(big.Rat).Mul(new(big.Rat).SetInt(count), step)); s.rules.CheckValue(t, n) == nil {
				return n
			}
		}
	}
	return json.Number(strings.Split(string(n), ".")[0])
}

func formatDecimal(r *big.Rat) json.Number {
	digits, _ := r.FloatPrec()
	return json.Number(r.FloatString(digits))
}
