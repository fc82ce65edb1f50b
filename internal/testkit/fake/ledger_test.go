package fake

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/internal/profile"
)

func TestKeysDeduplicateWritesUntilExpiry(t *testing.T) {
	s := newShopFixture(t, parser.Options{Idempotency: profile.Profile{Lifetime: time.Hour}}, Options{})
	s.assertResponse(s.postOrder("a", `{"amount":5,"pin":"1"}`), 201, "ord_1", 1)
	s.assertResponse(s.postOrder("a", `{"pin":"1", "amount":5}`), 201, "ord_1", 1)
	s.assertResponse(s.postOrder("a", `{"amount":6}`), 422, "idempotency_error", 1)
	s.assertResponse(s.postOrder("", ""), 201, "", 2)
	s.assertResponse(s.postOrder("", ""), 201, "", 3)
	s.assertResponse(s.sendRequest("POST /_outguard/clock", "1h"), 204, "", 3)
	s.assertResponse(s.postOrder("a", `{"amount":6}`), 201, "", 4)
}

func TestRejectionsAreReplayedOnlyWithProfileReplays(t *testing.T) {
	for replays, expected := range map[bool]struct{ status, writes int }{true: {400, 0}, false: {201, 1}} {
		s := newShopFixture(t, parser.Options{Idempotency: profile.Profile{Replays: replays}}, Options{})
		s.injectRules(Rule{Fault: Reject, Times: 1})
		s.assertResponse(s.postOrder("a", ""), 400, "", 0)
		s.assertResponse(s.postOrder("a", ""), expected.status, "", expected.writes)
	}
}

func TestStillRunningResponseMatchesEachProfile(t *testing.T) {
	for _, name := range []string{"adyen", "paypal", "stripe"} {
		profile, _ := profile.ResolveProfile(name, profile.Profile{})
		profile.Header = "Idempotency-Key"
		s := newShopFixture(t, parser.Options{Idempotency: profile}, Options{})
		s.injectRules(Rule{Fault: StillRunning, Times: 1})
		s.assertResponse(s.postOrder("a", ""), 0, "", 1)
		actual := s.postOrder("a", "")
		if !profile.IsStillRunning(actual.status, actual.header, []byte(actual.body)) || profile.ForbidsRetry(actual.status, actual.header, []byte(actual.body)) {
			t.Errorf("%s: %+v", name, actual)
		}
		if profile.StillRunning != nil && !profile.IsStillRunning(http.StatusBadRequest, actual.header, []byte(actual.body)) {
			t.Errorf("%s: no signal in %s", name, actual.body)
		}
		s.assertResponse(s.postOrder("a", ""), 201, "", 1)
	}
}

func TestKeyIsLockedWhileRequestIsInFlight(t *testing.T) {
	s := newShopFixture(t, parser.Options{}, Options{})
	running, finish := make(chan bool), make(chan bool)
	if err := s.Handle("createOrder", OnRequest, func(Request) Response { running <- true; <-finish; return Response{} }); err != nil {
		t.Fatal(err)
	}
	var first sync.WaitGroup
	first.Go(func() { s.assertResponse(s.postOrder("a", ""), 201, "", 1) })
	<-running
	s.assertResponse(s.postOrder("a", ""), 409, "still running", 0)
	close(finish)
	first.Wait()
}

func TestNaturallyIdempotentWrites(t *testing.T) {
	s := newShopFixture(t, parser.Options{Overrides: []parser.Override{{Operation: parser.Name{Text: "putOrder"}, Idempotent: true}}}, Options{})
	put := func(body string) clientResponse {
		return s.sendRequest("PUT /orders/1", body, "Content-Type", "application/x-www-form-urlencoded")
	}
	s.assertResponse(put("amount=1"), 204, "", 1)
	s.assertResponse(put("amount=1"), 204, "", 1)
	s.assertResponse(put("amount=2"), 204, "", 2)
	s.assertResponse(s.sendRequest("DELETE /orders/1", ""), 204, "", 3)
	s.assertResponse(put("amount=2"), 204, "", 4)
}

func TestFormRequiresItsContentType(t *testing.T) {
	s := newShopFixture(t, parser.Options{}, Options{})
	s.assertResponse(s.sendRequest("PUT /orders/1", `{"amount":1}`), 415, "must be application/x-www-form-urlencoded", 0)
	s.assertResponse(s.sendRequest("PUT /orders/1", "", "Content-Type", ""), 415, "even if the form is empty", 0)
	s.assertResponse(s.sendRequest("PUT /orders/1", "", "Content-Type", "application/x-www-form-urlencoded"), 204, "", 1)
}

func TestMemoryIsBounded(t *testing.T) {
	s := newShopFixture(t, parser.Options{}, Options{Memory: 16 << 10})
	const n = 100
	for i := range n {
		s.postOrder(strconv.Itoa(i), "")
	}
	l := s.GetLedger(0)
	if l.Total != n || l.EvictedCount == 0 || l.EvictedCount+len(l.Writes) != n || len(s.ledger.keyRecords) > n/2 || len(s.ListExchanges(0)) > 2 {
		t.Errorf("%d of %d writes evicted; %d keys and %d requests kept", l.EvictedCount, l.Total, len(s.ledger.keyRecords), len(s.ListExchanges(0)))
	}
	s.assertResponse(s.sendRequest("GET /_outguard/ledger?after=99", ""), 200, `"writes":[{"seq":100,`, n)
	s.assertResponse(s.sendRequest("POST /_outguard/reset", ""), 204, "", 0)
	s.assertResponse(s.postOrder("99", ""), 201, "", 1)
}

func BenchmarkKeyedWrite(b *testing.B) {
	doc, err := Load("testdata/shop.yaml", parser.Options{})
	if err != nil {
		b.Fatal(err)
	}
	for _, lines := range []int{1, 1000, 10_000} {
		b.Run(strconv.Itoa(lines)+" lines", func(b *testing.B) {
			p := New(doc, Options{})
			body := `{"amount":5,"lines":[{"count":1}` + strings.Repeat(`,{"count":1}`, lines-1) + "]}"
			for i := 0; b.Loop(); i++ {
				r := httptest.NewRequest(http.MethodPost, "/orders", strings.NewReader(body))
				r.Header = http.Header{"Authorization": {"Bearer t"}, "Content-Type": {"application/json"}, "Idempotency-Key": {strconv.Itoa(i)}}
				p.ServeHTTP(httptest.NewRecorder(), r)
			}
			if n := p.GetLedger(b.N).Total; n != b.N {
				b.Errorf("%d writes in the ledger, expected %d", n, b.N)
			}
		})
	}
}
