package transport

import (
	"testing"
	"time"
)

func TestParseKeepAliveTimeout(t *testing.T) {
	for value, expected := range map[string]time.Duration{
		"timeout=5":                    5 * time.Second,
		`max=100, Timeout = "75"`:      75 * time.Second,
		"timeout=0":                    0,
		"":                             noTimeout,
		"max=5":                        noTimeout,
		"timeout":                      noTimeout,
		"timeout=-1":                   noTimeout,
		"timeout=99999999999999999999": noTimeout,
	} {
		actual, ok := parseKeepAliveTimeout([]string{value})
		if !ok {
			actual = noTimeout
		}
		if actual != expected {
			t.Errorf("%q: actual %v, expected %v", value, actual, expected)
		}
	}
}
