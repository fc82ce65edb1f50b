package profile

import "net/http"

// IsSafeMethod reports whether a request with the HTTP method is a read by default.
func IsSafeMethod(method string) bool {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, "QUERY":
		return true
	}
	return false
}
