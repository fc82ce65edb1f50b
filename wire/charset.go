package wire

import (
	"bytes"
	"errors"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
)

var (
	xmlEncodingPattern = regexp.MustCompile(`^<\?xml[^>]{0,64}\sencoding\s*=\s*["']([^"'>]{1,40})["']`)

	errUnknownCharset = errors.New("the body is not UTF-8, and its declared charset is not known")
	errInvalidText    = errors.New("the body is not valid in its declared charset")
)

// getCharset returns the charset parameter of contentType in lower case, or "".
func getCharset(contentType string) string {
	switch {
	case !strings.Contains(contentType, ";"):
		return ""
	case strings.HasSuffix(contentType, "charset=utf-8"), strings.HasSuffix(contentType, "charset=UTF-8"):
		return "utf-8" // avoids the allocations of parsing
	}
	_, params, _ := mime.ParseMediaType(contentType)
	return strings.ToLower(params["charset"])
}

// detectCharset returns the charset of a complete body: that of its byte order mark, of
// contentType or of its XML declaration, in this order, or else "".
func detectCharset(contentType string, body []byte) string {
	switch {
	case bytes.HasPrefix(body, []byte("\xef\xbb\xbf")):
		return "utf-8"
	case bytes.HasPrefix(body, []byte("\xff\xfe")):
		return "utf-16le"
	case bytes.HasPrefix(body, []byte("\xfe\xff")):
		return "utf-16be"
	}
	charset := getCharset(contentType)
	if charset == "" && bytes.HasPrefix(body, []byte("<?xml")) {
		if match := xmlEncodingPattern.FindSubmatch(body); match != nil {
			return strings.ToLower(string(match[1]))
		}
	}
	return charset
}

// convertToUTF8 converts text from charset, which may be "" for UTF-8.
func convertToUTF8(text []byte, charset string) ([]byte, error) {
	if charset == "" || charset == "utf-8" {
		return text, nil
	}
	encoding, err := htmlindex.Get(charset)
	isUTF16 := strings.HasPrefix(charset, "utf-16")
	// Frameworks label UTF-8 with their default, ISO-8859-1 or UTF-16. Text in those
	// charsets is practically never valid UTF-8, unless it is ASCII.
	isUnreliable := err != nil || encoding == charmap.Windows1252 || isUTF16 && bytes.HasPrefix(text, []byte("<?xml"))
	switch {
	case isUnreliable && utf8.Valid(text):
		return text, nil
	case err != nil:
		return nil, errUnknownCharset
	}
	converted, err := encoding.NewDecoder().Bytes(text)
	const replacement = string(utf8.RuneError) // what the decoder substitutes for invalid input
	if err != nil || bytes.Contains(converted, []byte(replacement)) && !bytes.Equal(converted, text) {
		return nil, errInvalidText
	}
	return bytes.TrimPrefix(converted, []byte("\ufeff")), nil
}
