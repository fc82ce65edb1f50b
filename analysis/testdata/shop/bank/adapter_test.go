package bank

import (
	"net/http"
	"testing"

	"github.com/outguard-dev/outguard"
)

// The rules do not apply to test files.
func TestRulesSkipTestFiles(t *testing.T) {
	a := new(Adapter)
	for range 3 {
		if a.Refund(t.Context(), "1") == nil {
			break
		}
	}
	http.Get("http://127.0.0.1")
	outguard.Keyed(t.Context(), a.api, "key", func(outguard.KeyedContext) (int, error) { return 0, nil })
}
