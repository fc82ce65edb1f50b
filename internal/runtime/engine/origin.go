package engine

import (
	"cmp"
	"net/url"
	"strings"
)

// IsSameOrigin reports whether a and b have the same scheme, host and port, so that a
// credential for one may be sent to the other.
func IsSameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && getPort(a) == getPort(b)
}

func getPort(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}
