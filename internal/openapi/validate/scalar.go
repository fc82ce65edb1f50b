package validate

import (
	"encoding/base64"
	"encoding/json"
	"math/big"
	"net/mail"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

func checkScalar(t *model.Scalar, v any) *Mismatch {
	switch t.Kind {
	case model.Bool:
		if _, ok := v.(bool); !ok {
			return newMismatch("must be true or false")
		}
		return nil
	case model.Int32, model.Int64, model.Number:
		if n, ok := v.(json.Number); ok {
			return checkNumber(t, n)
		}
		return newMismatch("must be a number")
	}
	if s, ok := v.(string); ok {
		return checkString(t, s)
	}
	return newMismatch("must be a string")
}

func checkEnum(t *model.Enum, v any) *Mismatch {
	if m := checkScalar(&model.Scalar{Kind: t.Kind}, v); m != nil {
		return m
	}
	value, isText := v.(string)
	if !isText {
		value = string(v.(json.Number))
	}
	if slices.ContainsFunc(t.Values, func(e model.EnumValue) bool { return e.Value == value }) {
		return nil
	}
	const maxListed = 8
	var listed []string
	for _, e := range t.Values[:min(len(t.Values), maxListed)] {
		listed = append(listed, strconv.Quote(e.Value))
	}
	if len(t.Values) > maxListed {
		listed = append(listed, "...")
	}
	return newMismatch("must be one of %s", strings.Join(listed, ", "))
}

// ParseRat returns the exact value of n, or nil if n is empty or has too many digits.
func ParseRat(n json.Number) *big.Rat {
	const maxDigits, maxExponent = 400, len("-999")
	if e := strings.IndexAny(string(n), "eE"); len(n) > maxDigits || e >= 0 && len(n)-e-1 > maxExponent {
		return nil
	}
	r, _ := new(big.Rat).SetString(string(n))
	return r
}

func checkNumber(t *model.Scalar, n json.Number) *Mismatch {
	if bits := map[model.ScalarKind]int{model.Int32: 32, model.Int64: 64}[t.Kind]; bits > 0 {
		if _, err := strconv.ParseInt(string(n), 10, bits); err != nil {
			return newMismatch("must be a %d-bit integer", bits)
		}
	}
	if t.Min == "" && t.Max == "" && t.MultipleOf == "" {
		return nil
	}
	value, low, high, segment := ParseRat(n), ParseRat(t.Min), ParseRat(t.Max), ParseRat(t.MultipleOf)
	switch {
	case value == nil:
		return newMismatch("has too many digits")
	case low != nil && t.ExclusiveMin && value.Cmp(low) <= 0:
		return newMismatch("must be above %s", t.Min)
	case low != nil && value.Cmp(low) < 0:
		return newMismatch("must be at least %s", t.Min)
	case high != nil && t.ExclusiveMax && value.Cmp(high) >= 0:
		return newMismatch("must be below %s", t.Max)
	case high != nil && value.Cmp(high) > 0:
		return newMismatch("must be at most %s", t.Max)
	case segment != nil && segment.Sign() > 0 && !value.Quo(value, segment).IsInt():
		return newMismatch("must be a multiple of %s", t.MultipleOf)
	}
	return nil
}

func checkString(t *model.Scalar, s string) *Mismatch {
	if t.Kind == model.File {
		return nil
	}
	switch length := utf8.RuneCountInString(s); {
	case length < t.MinLength:
		return newMismatch("must have at least %d characters", t.MinLength)
	case t.MaxLength > 0 && length > t.MaxLength:
		return newMismatch("must have at most %d characters", t.MaxLength)
	case !matchesFormat(t, s):
		return newMismatch("must be in the format %s", t.Format)
	}
	if re := CompilePattern(t.Pattern); re != nil && !re.MatchString(s) {
		return newMismatch("must match %s", t.Pattern)
	}
	return nil
}

var uuidPattern = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

func matchesFormat(t *model.Scalar, s string) bool {
	var err error
	switch {
	case t.Kind == model.DateTime:
		_, err = time.Parse(time.RFC3339, s)
	case t.Kind == model.Date:
		_, err = time.Parse(time.DateOnly, s)
	case t.Kind == model.Bytes:
		_, err = base64.StdEncoding.DecodeString(s)
	case t.Format == "uuid":
		return uuidPattern.MatchString(s)
	case t.Format == "email":
		_, err = mail.ParseAddress(s)
	case t.Format == "uri":
		u, err := url.Parse(s)
		return err == nil && u.IsAbs() && !strings.ContainsAny(s, " {}<>")
	case t.Format == "ipv4", t.Format == "ipv6":
		addr, err := netip.ParseAddr(s)
		return err == nil && addr.Is4() == (t.Format == "ipv4")
	}
	return err == nil
}

var (
	patternCache sync.Map // string to *regexp.Regexp

	// ECMA-262 syntax that package regexp writes differently or does not support.
	codeUnit   = regexp.MustCompile(`\\u([0-9a-fA-F]{4})`)
	longRepeat = regexp.MustCompile(`\{(\d{1,3}),\d{4,}\}`)
	lookaround = regexp.MustCompile(`\(\?<?[=!](?:\\.|\[(?:\\.|[^\]\\])*\]|\((?:\\.|[^()\\])*\)|[^()\\\[])*\)`)
)

// CompilePattern compiles a schema's pattern, without lookarounds and without repeat
// limits too large for package regexp. It returns nil if source is empty or still invalid.
func CompilePattern(source string) *regexp.Regexp {
	if source == "" {
		return nil
	}
	if re, ok := patternCache.Load(source); ok {
		return re.(*regexp.Regexp)
	}
	re, err := regexp.Compile(source)
	if err != nil {
		translated := codeUnit.ReplaceAllString(source, `\x{$1}`)
		translated = longRepeat.ReplaceAllString(translated, `{$1,}`)
		re, _ = regexp.Compile(lookaround.ReplaceAllString(translated, ""))
	}
	patternCache.Store(source, re)
	return re
}
