package problem_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/problem"
)

func TestHandlerFuncOverSocket(t *testing.T) {
	const aborted = 0
	for name, tt := range map[string]struct {
		handler      problem.HandlerFunc
		status, logs int
	}{
		"success": {func(w http.ResponseWriter, _ *http.Request) error {
			return http.NewResponseController(w).SetWriteDeadline(time.Time{})
		}, 200, 0},
		"error after headers were set": {func(w http.ResponseWriter, _ *http.Request) error {
			w.Header().Set("Content-Length", "3")
			w.Header().Set("Content-Encoding", "gzip")
			w.WriteHeader(http.StatusEarlyHints)
			return OrderTooLarge{}
		}, 422, 1},
		"written and returned": {func(w http.ResponseWriter, r *http.Request) error {
			problem.Write(w, r, OrderTooLarge{})
			return OrderTooLarge{}
		}, 422, 1},
		"panic":                     {func(http.ResponseWriter, *http.Request) error { panic(secret) }, 500, 1},
		"panic with a domain error": {func(http.ResponseWriter, *http.Request) error { panic(OrderTooLarge{}) }, 500, 1},
		"abort":                     {func(http.ResponseWriter, *http.Request) error { panic(http.ErrAbortHandler) }, aborted, 0},
		"error after a flush": {func(w http.ResponseWriter, _ *http.Request) error {
			w.(http.Flusher).Flush()
			return OrderTooLarge{}
		}, aborted, 1},
		"panic after a write": {func(w http.ResponseWriter, _ *http.Request) error {
			_, _ = io.WriteString(w, "[1,")
			panic(secret)
		}, aborted, 1},
		"Write after a status": {func(w http.ResponseWriter, r *http.Request) error {
			w.WriteHeader(http.StatusCreated)
			problem.Write(w, r, OrderTooLarge{})
			return nil
		}, aborted, 1},
		"error after a hijack": {func(w http.ResponseWriter, _ *http.Request) error {
			conn, _, _ := w.(http.Hijacker).Hijack()
			defer conn.Close()
			return OrderTooLarge{}
		}, aborted, 1},
	} {
		t.Run(name, func(t *testing.T) {
			logged, done := captureLogs(t), make(chan struct{})
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				defer close(done)
				problem.Recover(tt.handler).ServeHTTP(w, r)
			}))
			defer server.Close()

			status, body := aborted, []byte(nil)
			if resp, err := server.Client().Get(server.URL); err == nil {
				defer resp.Body.Close()
				if body, err = io.ReadAll(resp.Body); err == nil {
					status = resp.StatusCode
				}
			}
			<-done
			if status != tt.status || strings.Contains(string(body), secret) || strings.Count(string(body), "\n") > 1 {
				t.Errorf("actual %d %s, expected %d", status, body, tt.status)
			}
			lines := logged.String()
			if strings.Count(lines, "\n") != tt.logs || strings.HasPrefix(name, "panic") != strings.Contains(lines, "handler_test.go") {
				t.Errorf("logged %s", lines)
			}
		})
	}
}
