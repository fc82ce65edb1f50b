package fake

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

// shopFixture is a provider that serves testdata/shop.yaml on loopback.
type shopFixture struct {
	*Provider
	t      *testing.T
	server *Server
}

func newShopFixture(t *testing.T, parserOpts parser.Options, opts Options) shopFixture {
	t.Helper()
	doc, err := Load("testdata/shop.yaml", parserOpts)
	if err != nil {
		t.Fatal(err)
	}
	s := shopFixture{Provider: New(doc, opts), t: t}
	if s.server, err = Listen(s.Provider, "127.0.0.1:0"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.server.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// clientResponse is the response that the client received. status is 0 if there was
// none, and negated if the body was truncated.
type clientResponse struct {
	status int
	header http.Header
	body   string
}

// sendRequest sends a request line and a body. headers alternates names and values.
func (s shopFixture) sendRequest(line, body string, headers ...string) clientResponse {
	method, target, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.server.Addr()+target, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer secret-token")
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return clientResponse{}
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		resp.StatusCode = -resp.StatusCode
	}
	return clientResponse{resp.StatusCode, resp.Header, string(data)}
}

func (s shopFixture) postOrder(key, body string) clientResponse {
	return s.sendRequest("POST /orders", cmp.Or(body, `{"amount":5}`), "Idempotency-Key", key)
}

// assertResponse checks the status of actual, a substring of its body, and the number of writes in the ledger.
func (s shopFixture) assertResponse(actual clientResponse, status int, substring string, writeCount int) {
	s.t.Helper()
	if n := s.GetLedger(0).Total; actual.status != status || !strings.Contains(actual.body, substring) || n != writeCount {
		s.t.Errorf("received %d %s with %d writes, expected %d %s with %d", actual.status, actual.body, n, status, substring, writeCount)
	}
}

func (s shopFixture) injectRules(rules ...Rule) {
	s.t.Helper()
	if err := s.Inject(rules...); err != nil {
		s.t.Fatal(err)
	}
}
