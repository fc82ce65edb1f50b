package emit_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/shop"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("NO_PROXY", "*") // one test dials loopback under other host names
	m.Run()
}

// recordedRequest is a request as the server received it.
type recordedRequest struct {
	line   string // the method and the target
	header http.Header
	length int64
	body   string
}

// server is a loopback provider that records its requests.
type server struct {
	*httptest.Server
	t        *testing.T
	mu       sync.Mutex
	requests []recordedRequest
	handlers []http.HandlerFunc
}

// startServer starts a server that handles each request with the next of handlers; the last one repeats.
func startServer(t *testing.T, handlers ...http.HandlerFunc) *server {
	s := &server{t: t, handlers: handlers}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // a provider processes only complete requests
		}
		s.mu.Lock()
		s.requests = append(s.requests, recordedRequest{r.Method + " " + r.RequestURI, r.Header, r.ContentLength, string(body)})
		handler := s.handlers[min(len(s.requests), len(s.handlers))-1]
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

// serveResponse returns a handler that sends status and body. header holds name-value pairs;
// Content-Type defaults to application/json.
func serveResponse(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

var noContent = serveResponse(http.StatusNoContent, "")

func abortConnection(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func (s *server) newConfig(path string) outguard.Config {
	return outguard.Config{Defaults: outguard.Settings{BaseURL: s.URL + path, Retry: outguard.RetrySettings{Wait: time.Millisecond}}}
}

func (s *server) newShopClient(creds shop.Credentials) *shop.Client {
	return requireValue(shop.New(s.newConfig("/v1"), creds))
}

func (s *server) getRequests() []recordedRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *server) getLastRequest() recordedRequest {
	s.t.Helper()
	all := s.getRequests()
	if len(all) == 0 {
		s.t.Fatal("the server received no request")
	}
	return all[len(all)-1]
}

// assertRequests checks the request lines of all requests so far.
func (s *server) assertRequests(lines ...string) {
	s.t.Helper()
	var actual []string
	for _, r := range s.getRequests() {
		actual = append(actual, r.line)
	}
	assertEqual(s.t, actual, lines)
}

func requireValue[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func callOnce[T any](target outguard.Target, fn func(outguard.OnceContext) (T, error)) (T, error) {
	return outguard.Once(context.Background(), target, fn)
}

func sendOnce(target outguard.Target, fn func(outguard.OnceContext) error) error {
	_, err := callOnce(target, func(ctx outguard.OnceContext) (bool, error) { return true, fn(ctx) })
	return err
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T any](t *testing.T, actual, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func marshalJSON(v any) string { return string(requireValue(json.Marshal(v))) }

func assertFault(t *testing.T, err error, kind fault.Kind, outcome fault.Outcome, text string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || fault.OutcomeOf(err) != outcome || !strings.Contains(err.Error(), text) {
		t.Errorf("actual %v (%v, %v), expected %q (%v, %v)", err, fault.KindOf(err), fault.OutcomeOf(err), text, kind, outcome)
	}
}

func assertInvalidField(t *testing.T, err error, field string) {
	t.Helper()
	assertFault(t, err, fault.Validation, fault.NotApplied, field)
	if e, ok := errors.AsType[*fault.FieldError](err); !ok || e.Field != field {
		t.Errorf("actual %v, expected an error about %s", err, field)
	}
}
