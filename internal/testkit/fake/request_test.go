package fake

import (
	"net/http"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

const formType = "application/x-www-form-urlencoded"

func TestInvalidRequestsReceiveReason(t *testing.T) {
	s := newShopFixture(t, parser.Options{}, Options{MaxBody: 300})
	for _, c := range []struct {
		line, body string
		headers    []string
		status     int
		expected   string
	}{
		{"GET /nothing", "", nil, 404, "no operation"},
		{"PATCH /orders", "", nil, 405, "POST, GET"},
		{"GET /orders?limit=1", "", []string{"Authorization", "Bearer"}, 401, "Authorization: Bearer, or the query parameter ticket"},
		{"GET /orders", "", nil, 400, "the query parameter limit is missing"},
		{"GET /orders?limit=101", "", nil, 400, "limit must be at most 100"},
		{"GET /orders?limit=1&ids=1,x", "", nil, 400, "ids.1 must be a number"},
		{"DELETE /orders/x", "", nil, 400, "the path parameter id must be a number"},
		{"POST /orders", "", nil, 400, `{"error":{"message":"the body is missing","type":"invalid_request_error"}}`},
		{"POST /orders", `{"amount":`, nil, 400, "not well-formed"},
		{"POST /orders", `{"amount":1,"lines":[{}]}`, nil, 400, "lines.0.count is missing"},
		{"POST /orders", `{"amount":1}`, []string{"Content-Type", formType}, 415, "must be application/json"},
		{"POST /orders", `{"amount":1}`, []string{"Idempotency-Key", strings.Repeat("k", 21)}, 400, "longer than 20 bytes"},
		{"POST /orders", strings.Repeat(" ", 301), nil, 413, "longer than 300 bytes"},
		{"POST /orders", strings.Repeat("[", 102) + strings.Repeat("]", 102), nil, 400, "deeper than 100 levels"},
		{"PUT /orders/1", "amount=1&lines[0][count]=1&lines[0][gift]=maybe", []string{"Content-Type", formType}, 400, "lines.0.gift must be true or false"},
	} {
		s.assertResponse(s.sendRequest(c.line, c.body, c.headers...), c.status, c.expected, 0)
	}
}

func TestDefaultResponses(t *testing.T) {
	paging := &parser.Paging{Items: "data", Cursor: "cursor", Next: "next_cursor"}
	s := newShopFixture(t, parser.Options{Overrides: []parser.Override{{Operation: parser.Name{Text: "listOrders"}, Paging: paging}}}, Options{})
	s.assertResponse(s.sendRequest("GET /orders?limit=1&ticket=t", "", "Authorization", ""), 200, `{"data":[{"id":"ord_2","state":"open"}]}`, 0)
	s.assertResponse(s.sendRequest("GET /v1/orders?limit=1&cursor=c", ""), 200, `{"data":[]}`, 0)
	s.assertResponse(s.sendRequest("GET /orders/1.xml", ""), 200, `<order id="ord_2"><state>open</state></order>`, 0)
	s.assertResponse(s.sendRequest("GET /orders/events", ""), 200, "data: {\"id\":\"ord_2\",\"state\":\"open\"}\n\n", 0)
	for _, path := range []string{"/oauth/token", "/v1/oauth/token", TokenPath} {
		s.assertResponse(s.sendRequest("POST "+path, "grant_type=client_credentials&client_id=me"), 200, "access_token", 0)
		s.assertResponse(s.sendRequest("POST "+path, "grant_type=client_credentials"), 401, "invalid_client", 0)
	}
	s.assertResponse(s.postOrder("", ""), 201, `{"id":"ord_1","state":"open"}`, 1) // the example that matches the schema
}

func TestAListEndsWithNoPagingDeclared(t *testing.T) {
	s := newShopFixture(t, parser.Options{}, Options{})
	s.assertResponse(s.sendRequest("GET /orders?limit=1", ""), 200, `{"data":[{"id":"ord_2","state":"open"}]}`, 0)
}

func TestSeedSelectsResponse(t *testing.T) {
	bodies := map[string]bool{}
	for seed := range uint64(8) {
		getBody := func() string {
			return newShopFixture(t, parser.Options{}, Options{Seed: seed}).sendRequest("GET /orders/events", "").body
		}
		first := getBody()
		if bodies[first] = true; getBody() != first {
			t.Errorf("seed %d produced two different responses", seed)
		}
	}
	if len(bodies) < 2 {
		t.Errorf("every seed produced %v", bodies)
	}
}

func TestHandlersDecodeAndEncodeTypedBodies(t *testing.T) {
	s := newShopFixture(t, parser.Options{}, Options{})
	type line struct {
		Count int  `json:"count"`
		Gift  bool `json:"gift"`
	}
	err := s.Handle("PUT /orders/{id}", OnRequest, func(r Request) Response {
		var order struct{ Lines []line }
		if err := r.Decode(&order); err != nil || len(order.Lines) == 0 {
			return Response{Status: http.StatusNotFound}
		}
		return Response{Status: http.StatusOK, Body: order.Lines, Declined: order.Lines[0].Count == 0}
	})
	if err != nil {
		t.Fatal(err)
	}
	put := func(form string) clientResponse {
		return s.sendRequest("PUT /orders/1", form, "Content-Type", formType)
	}
	s.assertResponse(put("amount=1"), 404, "the test set this status", 0)
	s.assertResponse(put("amount=1&lines[0][count]=0"), 200, `"count":0`, 0)
	s.assertResponse(put("amount=1&lines[10][count]=3&lines[2][count]=2&lines[2][gift]=true"), 200, `[{"count":2,"gift":true},{"count":3,"gift":false}]`, 1)
}

func TestCredentialsAreRedacted(t *testing.T) {
	s := newShopFixture(t, parser.Options{}, Options{})
	s.sendRequest("POST /orders?ticket=secret-ticket", `{"amount":1,"pin":"secret-pin"}`)
	output := s.sendRequest("GET /_outguard/ledger", "").body + s.sendRequest("GET /_outguard/requests", "").body + s.ListExchanges(0)[0].String()
	if strings.Contains(output, "secret") || !strings.Contains(output, `{"amount":1,"pin":"[redacted]"}`) {
		t.Error(output)
	}
}
