package profile

import (
	"net/http"
	"regexp"
)

// Location names a value in a response. Set either Header or Member, not both.
type Location struct {
	// Header is the name of a response header.
	Header string `yaml:"header"`
	// Member is the dot-separated path of a JSON body property.
	Member string `yaml:"member"`
}

// defaultRequestID applies to a profile with no RequestID.
var defaultRequestID = []Location{{Header: "Request-Id"}, {Header: "X-Request-Id"}}

var (
	identifierPattern = regexp.MustCompile(`^[\w.:=/+-]{1,128}$`)
	longNumberPattern = regexp.MustCompile(`(\d\W?){12}`)
)

// FindErrorCode returns the provider's error code, or "". The result is safe to log:
// it is an identifier, and cannot be a card number.
func (p Profile) FindErrorCode(header http.Header, body []byte) string {
	if code := findIdentifier(p.ErrorCode, header, body); !longNumberPattern.MatchString(code) {
		return code
	}
	return ""
}

// FindRequestID returns the provider's identifier for the request, or "".
func (p Profile) FindRequestID(header http.Header, body []byte) string {
	if p.RequestID == nil {
		return findIdentifier(defaultRequestID, header, body)
	}
	return findIdentifier(p.RequestID, header, body)
}

func findIdentifier(locations []Location, header http.Header, body []byte) string {
	for _, location := range locations {
		if values := location.findValues(header, body); len(values) > 0 && identifierPattern.MatchString(values[0]) {
			return values[0]
		}
	}
	return ""
}

func (l Location) findValues(header http.Header, body []byte) []string {
	switch {
	case l.Header != "":
		return header.Values(l.Header)
	case l.Member != "":
		return findValues(body, l.Member)
	}
	return nil
}
