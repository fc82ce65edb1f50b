package problem

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime/debug"
)

// HandlerFunc is an HTTP handler that returns an error. The error, or a panic, is
// passed to [Write]. If the response has already started, the error is reported and
// the response is aborted, so that the client cannot mistake it for a complete one.
type HandlerFunc func(http.ResponseWriter, *http.Request) error

func (h HandlerFunc) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	t := &responseTracker{ResponseWriter: w}
	_, encoded := w.Header()["Content-Encoding"]
	err := h.callWithRecover(t, r)
	if errors.Is(err, http.ErrAbortHandler) {
		panic(http.ErrAbortHandler)
	}
	if err != nil && !errors.Is(err, t.reported) {
		if !encoded { // the handler that set the header has returned and will not encode the document
			w.Header().Del("Content-Encoding")
		}
		Write(t, r, err)
	}
	if t.mustAbort {
		panic(http.ErrAbortHandler)
	}
}

// Recover is middleware that handles a panic in next as [HandlerFunc] does.
// A panic with [http.ErrAbortHandler] propagates.
func Recover(next http.Handler) http.Handler {
	return HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		next.ServeHTTP(w, r)
		return nil
	})
}

func (h HandlerFunc) callWithRecover(w http.ResponseWriter, r *http.Request) (err error) {
	defer func() {
		if v := recover(); v == http.ErrAbortHandler { //nolint:errorlint // net/http also compares with ==
			err = http.ErrAbortHandler
		} else if v != nil {
			err = &panicError{v, string(debug.Stack())}
		}
	}()
	return h(w, r)
}

// panicError does not wrap its value: a panic is a bug, whatever the value's kind.
type panicError struct {
	value any
	stack string
}

func (e *panicError) Error() string { return fmt.Sprint("panic: ", e.value) }

// responseTracker is a ResponseWriter that records the state of the response.
type responseTracker struct {
	http.ResponseWriter
	started      bool  // the status can no longer change
	wroteProblem bool  // the response is a problem document
	mustAbort    bool  // an error occurred after another response had started
	reported     error // the latest error passed to Write
}

func findTracker(w http.ResponseWriter) *responseTracker {
	switch w := w.(type) {
	case *responseTracker:
		return w
	case interface{ Unwrap() http.ResponseWriter }:
		return findTracker(w.Unwrap())
	}
	return nil
}

func (t *responseTracker) WriteHeader(status int) {
	t.ResponseWriter.WriteHeader(status)
	t.started = t.started || status >= http.StatusOK || status == http.StatusSwitchingProtocols
}

func (t *responseTracker) Write(p []byte) (int, error) {
	t.started = true
	return t.ResponseWriter.Write(p)
}

func (t *responseTracker) Flush() { _ = t.FlushError() }

func (t *responseTracker) FlushError() error {
	err := http.NewResponseController(t.ResponseWriter).Flush()
	t.started = t.started || !errors.Is(err, http.ErrNotSupported)
	return err
}

func (t *responseTracker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, rw, err := http.NewResponseController(t.ResponseWriter).Hijack()
	t.started = t.started || err == nil
	return conn, rw, err
}

func (t *responseTracker) Unwrap() http.ResponseWriter { return t.ResponseWriter }
