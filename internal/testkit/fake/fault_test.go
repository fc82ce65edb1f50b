package fake

import (
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

func TestEachFault(t *testing.T) {
	expectedByFault := map[Fault]struct {
		status int
		body   string
		writes int
	}{
		ResetBefore: {0, "", 0}, ErrorBefore: {500, "api_error", 0}, Outage: {503, "", 0}, Throttle: {429, "", 0},
		Redirect: {307, "", 0}, Unauthorized: {401, "", 0}, Reject: {400, "", 0}, Decline: {400, "", 0},
		ResetAfter: {0, "", 1}, ErrorAfter: {500, "", 1}, StillRunning: {0, "", 1}, Hang: {0, "", 1},
		SlowBody: {201, `{"id":"ord_1","state":"open"}`, 1}, CutBody: {-201, `{"id"`, 1}, Malformed: {201, "malformed", 1},
		HTMLPage: {502, "<html>", 1}, UnlistedEnum: {201, `{"id":"ord_1","state":"unlisted_9999"}`, 1},
		MinimalBody: {201, `{"id":"ord_1","state":"open"}`, 1}, Accepted: {202, "ord_1", 1},
	}
	for _, fault := range Faults[1:] {
		t.Run(string(fault), func(t *testing.T) {
			s, expected := newShopFixture(t, parser.Options{}, Options{}), expectedByFault[fault]
			s.injectRules(Rule{Fault: fault, Delay: time.Millisecond})
			actual := s.postOrder("a", "")
			s.assertResponse(actual, expected.status, expected.body, expected.writes)
			if fault == Throttle && actual.header.Get("Retry-After") != "1" {
				t.Errorf("headers: %v", actual.header)
			}
		})
	}
}

func TestRulesCountTheirOwnOperation(t *testing.T) {
	s := newShopFixture(t, parser.Options{}, Options{})
	s.assertResponse(s.sendRequest("POST /_outguard/faults", "\ufeffOutage, operation=createOrder,after=1,times=2\r\n\r\n"), 204, "", 0)
	var statuses []int
	for range 4 {
		statuses = append(statuses, s.postOrder("", "").status, s.sendRequest("GET /orders?limit=1", "").status)
	}
	if expected := []int{201, 200, 503, 200, 503, 200, 201, 200}; !slices.Equal(statuses, expected) {
		t.Errorf("statuses = %v, expected %v", statuses, expected)
	}
	s.injectRules(Rule{Fault: Outage, For: time.Hour})
	s.assertResponse(s.postOrder("", ""), 503, "", 2)
	s.AdvanceClock(time.Hour)
	s.assertResponse(s.postOrder("", ""), 201, "", 3)
}

func TestRateIsDeterministicForSeed(t *testing.T) {
	collectMatches := func(seed uint64) (matches []int) {
		s := newShopFixture(t, parser.Options{}, Options{Seed: seed})
		s.injectRules(Rule{Fault: Outage, Rate: 0.3})
		for i := range 60 {
			if s.postOrder("", "").status == 503 {
				matches = append(matches, i)
			}
		}
		return matches
	}
	if a, b, other := collectMatches(1), collectMatches(1), collectMatches(2); !slices.Equal(a, b) || slices.Equal(a, other) || len(a) < 8 || len(a) > 28 {
		t.Errorf("seed 1 matched %v and %v, seed 2 %v", a, b, other)
	}
}

func TestInvalidRulesAreRejected(t *testing.T) {
	s := newShopFixture(t, parser.Options{}, Options{})
	for text, expected := range map[string]string{
		"":                           "is not a fault",
		"rest-after":                 "use one of refuse",
		"hang,count=1":               "not a setting",
		"hang,times=0":               "times cannot be",
		"hang,rate=10":               "from 0 to 1",
		"hang,rate=NaN":              "from 0 to 1",
		"hang,status=504":            "only the faults error-before",
		"error-after,status=200":     "from 300 to 599",
		"set-state":                  "requires the setting state",
		"hang,for=5":                 "for cannot be",
		"refuse":                     "refuse,for=10s",
		"outage\nhang,operation=pay": "no operation is named",
	} {
		s.assertResponse(s.sendRequest("POST /_outguard/faults", text), 400, expected, 0)
	}
	s.assertResponse(s.sendRequest("POST /_outguard/faults", "outage", "Sec-Fetch-Site", "cross-site"), 403, "", 0)
	s.assertResponse(s.postOrder("", ""), 201, "", 1)
}

func TestRefuseClosesPortTemporarily(t *testing.T) {
	s := newShopFixture(t, parser.Options{}, Options{})
	s.assertResponse(s.sendRequest("POST /_outguard/faults", "refuse,for=500ms"), 204, "", 0)
	for _, refused := range []bool{true, false} {
		for start := time.Now(); ; time.Sleep(time.Millisecond) {
			conn, err := net.Dial("tcp", s.server.Addr())
			if err == nil {
				conn.Close()
			}
			if refused && errors.Is(err, syscall.ECONNREFUSED) || !refused && err == nil {
				break
			}
			if time.Since(start) > 10*time.Second {
				t.Fatalf("waiting for refused=%v: %v", refused, err)
			}
		}
	}
}

func TestCloseEndsAHang(t *testing.T) {
	arrived := make(chan string, 1)
	s := newShopFixture(t, parser.Options{}, Options{Observe: func(exchange Exchange) { arrived <- exchange.String() }})
	s.injectRules(Rule{Fault: Hang})
	var client sync.WaitGroup
	client.Go(func() { s.assertResponse(s.postOrder("a", ""), 0, "", 1) })
	if line := <-arrived; !strings.Contains(line, `POST /orders (createOrder, key "a"): applied, fault hang, no response`) {
		t.Error(line)
	}
	if err := s.server.Close(); err != nil {
		t.Error(err)
	}
	client.Wait()
}
