package profile

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"encoding/json/jsontext"
	"encoding/json/v2"
)

// Signal matches a provider's response. A response matches if it meets every
// condition that is set.
type Signal struct {
	// Status is the HTTP status code to match, from 400 to 599, or a 2xx in StillRunning
	// and Throttled. Zero matches any status of 400 or above.
	Status int `yaml:"status"`
	// Header is the name of the response header to compare with Value. Set either
	// Header or Member, not both.
	Header string `yaml:"header"`
	// Member is the dot-separated path of the JSON body property to compare with
	// Value, such as "errors.code". An array on the path matches if any element does.
	Member string `yaml:"member"`
	// Value is the text that the header or property must equal, ignoring case. It
	// is required with Header or Member. "*" matches any value.
	Value string `yaml:"value"`
	// Not negates the comparison: the header or property must be absent or differ
	// from Value.
	Not bool `yaml:"not"`
	// Has is the dot-separated path of a non-null property that the JSON body must
	// contain. It distinguishes the provider's errors from those of a gateway.
	Has string `yaml:"has"`
}

// MatchesAnySignal reports whether a response matches one of signals.
func MatchesAnySignal(signals []Signal, status int, header http.Header, body []byte) bool {
	return slices.ContainsFunc(signals, func(s Signal) bool { return s.matchesResponse(status, header, body) })
}

func (s Signal) matchesResponse(status int, header http.Header, body []byte) bool {
	if s.Status != status && (s.Status != 0 || status < http.StatusBadRequest) {
		return false
	}
	values := Location{s.Header, s.Member}.findValues(header, body)
	equal := slices.ContainsFunc(values, func(text string) bool { return s.Value == "*" || strings.EqualFold(text, s.Value) })
	if s.Value != "" && equal == s.Not {
		return false
	}
	return s.Has == "" || len(findValues(body, s.Has)) > 0
}

// findValues returns the text of each non-null value at the dot-separated path. It
// parses body in one pass up to the first syntax error, because an error body may
// be truncated.
func findValues(body []byte, path string) []string {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var values []string
	var visitValue func(path []string) error
	visitValue = func(path []string) error {
		kind := decoder.PeekKind()
		if kind != '[' && len(path) == 0 {
			value, err := decoder.ReadValue()
			if err != nil || kind == 'n' {
				return err
			}
			text := string(value)
			if kind == '"' {
				err = json.Unmarshal(value, &text, jsontext.AllowInvalidUTF8(true))
			}
			values = append(values, text)
			return err
		}
		if kind != '[' && kind != '{' {
			return decoder.SkipValue()
		}
		_, err := decoder.ReadToken()
		for err == nil && decoder.PeekKind() != ']' && decoder.PeekKind() != '}' {
			if kind == '[' {
				err = visitValue(path)
				continue
			}
			var name jsontext.Token
			if name, err = decoder.ReadToken(); err == nil && name.String() == path[0] {
				err = visitValue(path[1:])
			} else if err == nil {
				err = decoder.SkipValue()
			}
		}
		if err == nil {
			_, err = decoder.ReadToken()
		}
		return err
	}
	_ = visitValue(strings.Split(path, ".")) // values found before a syntax error are still returned
	return values
}
