package emit_test

import (
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/billing"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/birdsightings"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/campusdoors"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/carparks"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/shop"
	"github.com/outguard-dev/outguard/wire"
)

func TestEmptyPageWithUnchangedCursorIsTheLast(t *testing.T) {
	c, _ := newClient(t, birdsightings.New,
		serveResponse(200, `{"birds":["wren"],"next":"c1"}`), serveResponse(200, `{"birds":["kite"],"next":"c2"}`), serveResponse(200, `{"birds":[],"next":"c2"}`))
	assertEqual(t, requireValue(collectItems(c.ListSightingsAll(t.Context(), birdsightings.ListSightingsParams{}))), []string{"wren", "kite"})
}

func TestNextLinkWithoutResultsOrWithAnchorIsNotFollowed(t *testing.T) {
	for _, params := range []string{`rel="next"; results="false"`, `rel=next; anchor="/v1/countries"`, `rel=last; rel=next`} {
		c, s := newClient(t, shop.New, serveResponse(200, `["a"]`, "Link", "<?cursor=1>; "+params))
		assertEqual(t, requireValue(collectItems(c.ListCitiesAll(t.Context()))), []string{"a"})
		s.assertRequests("GET /v1/cities")
	}
}

func TestPagingWithoutProgressEnds(t *testing.T) {
	for page, expectedRequestCount := range map[string]int{`[]`: 100, `["a"]`: 101} {
		var cursor atomic.Int64
		c, s := newClient(t, shop.New, func(w http.ResponseWriter, r *http.Request) {
			serveResponse(200, page, "Link", "<?cursor="+strconv.FormatInt(cursor.Add(1), 10)+">; rel=next")(w, r)
		})
		_, err := collectItems(c.ListCitiesAll(t.Context()))
		assertFault(t, err, fault.Integration, fault.NotApplied, "100 consecutive pages with no new items")
		assertEqual(t, len(s.getRequests()), expectedRequestCount)
	}
}

func TestProfileSuppliesPagingAndVersion(t *testing.T) {
	c, s := newClient(t, billing.New, serveResponse(200, `{"data":[{"id":"b1"}],"has_more":true}`), serveResponse(200, `{"data":[{"id":"b2"}],"has_more":false}`))
	assertEqual(t, requireValue(collectItems(c.ListBillsAll(t.Context(), billing.ListBillsParams{}))), []billing.Bill{{ID: "b1"}, {ID: "b2"}})
	s.assertRequests("GET /v1/bills", "GET /v1/bills?starting_after=b1")
	assertEqual(t, s.getLastRequest().header.Values("Stripe-Version"), []string{"2031-04-05.acacia"})

	requireValue(callOnce(c, func(ctx outguard.OnceContext) (*billing.ListBillsResponse, error) {
		return c.ListBills(wire.WithHeader(ctx, "Stripe-Version", "2020-08-27"), billing.ListBillsParams{Filter: new("a[0]:/b")})
	}))
	assertEqual(t, s.getLastRequest().header.Values("Stripe-Version"), []string{"2020-08-27"})
	assertEqual(t, s.getLastRequest().line, "GET /v1/bills?filter=a%5B0%5D:/b")
}

func TestMultiSegmentPathKeepsItsSlashes(t *testing.T) {
	c, s := newClient(t, campusdoors.New, noContent)
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error { return c.ListDoors(ctx, "sites/s1/floors/f2") }))
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error { return c.CheckPlan(ctx, "west/ground floor.svg") }))
	assertInvalidField(t, sendOnce(c, func(ctx outguard.OnceContext) error { return c.CheckPlan(ctx, "west/../../admin") }), "file")
	s.assertRequests("GET /v1/sites/s1/floors/f2/doors", "GET /v1/plans/west/ground%20floor.svg")
}

func TestEmptyFormHasContentTypeAndEmptyRequiredObjectIsRejected(t *testing.T) {
	c, s := newClient(t, billing.New, serveResponse(200, `{"id":"b1"}`))
	addBill := func(body *billing.AddBillRequest) error {
		_, err := callOnce(c, func(ctx outguard.OnceContext) (*billing.Bill, error) { return c.AddBill(ctx, body) })
		return err
	}
	requireNoError(t, addBill(nil))
	assertEqual(t, []string{s.getLastRequest().header.Get("Content-Type"), s.getLastRequest().body}, []string{"application/x-www-form-urlencoded", ""})
	assertInvalidField(t, addBill(&billing.AddBillRequest{}), "terms")
	terms := billing.AddBillRequestTerms{Days: new(int64(30))}
	assertInvalidField(t, addBill(&billing.AddBillRequest{Terms: terms, Lines: make([]billing.AddBillRequestLinesItem, 1)}), "lines")
	s.assertRequests("POST /v1/bills")
}

func TestMultipartInOpenAPI30HasPartHeadersAndNoStyle(t *testing.T) {
	c, s := newClient(t, billing.New, noContent)
	scan := billing.AddScanRequest{Pages: []string{"a", "b"}, Link: &billing.AddScanRequestLink{Public: new(true)}}
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error { return c.AddScan(ctx, scan) }))
	assertEqual(t, parseParts(t, s.getLastRequest()), []part{{"pages", "", "text/csv", "a"}, {"pages", "", "text/csv", "b"}, {"link[public]", "", "", "true"}})
	assertEqual(t, strings.Count(s.getLastRequest().body, "\r\nContent-Language: de\r\n\r\n"), 2)
}

func newCarParkClient(s *server) *carparks.Client {
	return requireValue(carparks.New(s.newConfig("/v1"), carparks.Credentials{Oauth: wire.OAuth2{ClientID: "id", ClientSecret: "secret"}}))
}

func TestNonstandardTokenTypeIsSentAsBearer(t *testing.T) {
	s := startServer(t, serveResponse(200, `{"access_token":"t1","token_type":"BearerToken","expires_in":"1800"}`), serveResponse(200, `{"name":"east"}`))
	c := newCarParkClient(s)
	requireValue(outguard.Read(t.Context(), c, c.GetBarrier))
	assertEqual(t, s.getLastRequest().header.Get("Authorization"), "Bearer t1")
}

func TestRevokedTokenIsReplacedWithinTheCall(t *testing.T) {
	barrier := serveResponse(200, `{"name":"east"}`)
	s := startServer(t,
		serveResponse(200, `{"access_token":"t1","expires_in":1800}`), barrier,
		serveResponse(401, "", "WWW-Authenticate", `Bearer error="invalid_token"`),
		serveResponse(200, `{"access_token":"t2","expires_in":1800}`), barrier)
	c := newCarParkClient(s)
	for range 2 {
		_, err := outguard.Read(t.Context(), c, c.GetBarrier)
		requireNoError(t, err)
	}
	s.assertRequests("POST /v1/token", "GET /v1/barrier", "GET /v1/barrier", "POST /v1/token", "GET /v1/barrier")
	assertEqual(t, s.getLastRequest().header.Get("Authorization"), "Bearer t2")
}
