package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/routers"

	"github.com/outguard-dev/outguard/bench/corpus/driver"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

// operation is one operation, in Outguard's model and in the validator's.
type operation struct {
	*model.Operation
	source sourceOperation
	route  *routers.Route
}

func (op operation) String() string { return op.Method + " " + op.source.path }

// session is a running client, and the loopback server that it calls.
type session struct {
	*linker
	row        *row
	server     *httptest.Server
	stopDriver func()
	encoder    *json.Encoder
	decoder    *json.Decoder
	callCount  int
	driverErr  error // a failure to communicate with the driver

	mu          sync.Mutex
	response    stubResponse
	lastRequest *request
}

type stubResponse struct {
	status int
	media  string
	body   []byte
}

type request struct {
	*http.Request
	body []byte
}

// checkClient calls every method of a compiled client.
func checkClient(src *source, pkg clientPackage, r *row) error {
	loaded, err := parser.LoadDocument(src.path, parser.Options{})
	if err != nil {
		return err
	}
	s := &session{linker: newLinker(src), row: r}
	ops, err := s.matchOperations(loaded.API.Operations)
	if err != nil {
		return err
	}
	if err := s.startDriver(pkg); err != nil {
		return err
	}
	defer s.stopDriver()
	for _, op := range ops {
		s.checkRequests(op)
		s.checkExamples(op)
		if s.driverErr != nil {
			return s.driverErr
		}
	}
	return errors.Join(s.checkFake(pkg.tools, ops), s.driverErr)
}

// matchOperations pairs each operation that Outguard parsed with its definition in the source.
func (s *session) matchOperations(parsed []*model.Operation) (ops []operation, err error) {
	unmatched := slices.Clone(s.operations)
	for _, op := range parsed {
		bestIndex, bestScore := -1, 0
		for i, candidate := range unmatched {
			if candidate.method != op.Method || "/"+strings.TrimPrefix(extractPath(candidate.path), "/") != op.Path {
				continue
			}
			// Path keys that differ only in their query or fragment are distinguished by these keywords.
			score := 1
			for keyword, value := range map[string]string{"operationId": op.ID, "summary": op.Summary, "description": op.Doc} {
				if strings.TrimSpace(formatValue(candidate.node[keyword])) == value {
					score++
				}
			}
			if score > bestScore {
				bestIndex, bestScore = i, score
			}
		}
		if bestIndex < 0 {
			return nil, fmt.Errorf("the document has no operation %s %s", op.Method, op.Path)
		}
		ops = append(ops, operation{op, unmatched[bestIndex], s.buildRoute(unmatched[bestIndex])})
		unmatched = slices.Delete(unmatched, bestIndex, bestIndex+1)
	}
	return ops, nil
}

// extractPath returns a path key without its query or fragment.
func extractPath(key string) string {
	if end := strings.IndexAny(key, "?#"); end >= 0 {
		key = strings.TrimSuffix(key[:end], "{")
	}
	return strings.ReplaceAll(strings.TrimSpace(key), "{+", "{")
}

func (s *session) startDriver(pkg clientPackage) error {
	program, err := pkg.linkDriver()
	if err != nil {
		return err
	}
	cmd := exec.Command(program)
	stderr := new(strings.Builder)
	cmd.Stderr = stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	s.encoder, s.decoder, s.server = json.NewEncoder(stdin), json.NewDecoder(stdout), httptest.NewServer(s)
	s.stopDriver = func() {
		stdin.Close()
		if err := cmd.Wait(); err != nil {
			s.row.addResult(stageBuild, "", newDefect("the driver process failed", stderr.String()))
		}
		s.server.Close()
	}
	return nil
}

func (s *session) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a truncated body fails its check
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastRequest = &request{r, body}
	w.Header().Set("Content-Type", s.response.media)
	w.WriteHeader(s.response.status)
	_, _ = w.Write(s.response.body)
}

// callMethod makes the driver call a method with a new idempotency key.
func (s *session) callMethod(baseURL string, c driver.Call) (result driver.Result) {
	s.callCount++
	c.BaseURL, c.Key = baseURL, formatSampleKey(s.callCount)
	if s.driverErr == nil {
		s.driverErr = errors.Join(s.encoder.Encode(c), s.decoder.Decode(&result))
	}
	return result
}

// captureRequest calls a method against the loopback server, and returns the received request, or nil.
func (s *session) captureRequest(c driver.Call, r stubResponse) (driver.Result, *request) {
	s.mu.Lock()
	s.response, s.lastRequest = r, nil
	s.mu.Unlock()
	callResult := s.callMethod(s.server.URL, c)
	s.mu.Lock()
	defer s.mu.Unlock()
	return callResult, s.lastRequest
}
