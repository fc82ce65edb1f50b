package drill

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime/pprof"
	"strings"
	"testing"
	"time"
)

func waitUntil(isDone func() bool) bool {
	for deadline := time.Now().Add(10 * time.Second); !isDone(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// This test fails if the standard library renames a goroutine in pooledConnPattern.
func TestKeepAliveConnectionIsNotLeak(t *testing.T) {
	for name, protoMajor := range map[string]int{"HTTP1": 1, "HTTP2": 2} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
			server.EnableHTTP2 = protoMajor == 2
			server.StartTLS()
			defer server.Close()
			pprof.Do(t.Context(), pprof.Labels("drill", name+" keep-alive"), func(ctx context.Context) {
				req, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
				if err != nil {
					t.Fatal(err)
				}
				resp, err := server.Client().Do(req)
				if err != nil {
					t.Fatal(err)
				}
				if err := resp.Body.Close(); err != nil || resp.ProtoMajor != protoMajor {
					t.Fatalf("protocol %s and error %v, expected HTTP/%d", resp.Proto, err, protoMajor)
				}
			})

			var stack string
			if !waitUntil(func() bool { _, stack = findLeakedGoroutine(name); return stack == "" }) {
				t.Errorf("pooledConnPattern does not match this goroutine:\n%s", stack)
			}
			var profile strings.Builder
			if err := pprof.Lookup("goroutine").WriteTo(&profile, 1); err != nil || !strings.Contains(profile.String(), name+" keep-alive") {
				t.Errorf("the connection has no labeled goroutine, so the pattern was not tested (error %v)", err)
			}
		})
	}
}
