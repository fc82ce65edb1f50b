package emit_test

import (
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/shop"
	"github.com/outguard-dev/outguard/wire"
)

func collectItems[T any](seq iter.Seq2[T, error]) (items []T, last error) {
	for item, err := range seq {
		if last = err; err == nil {
			items = append(items, item)
		}
	}
	return items, last
}

func newMoney(value int64) shop.Money { return shop.Money{Value: value, Currency: "EUR"} }

func readBalanceEvents(c *shop.Client) (events []wire.Event[shop.Money], err error) {
	err = sendOnce(c, func(ctx outguard.OnceContext) error {
		stream, err := c.ReadBalanceStream(ctx)
		if err == nil {
			events, err = collectItems(iter.Seq2[wire.Event[shop.Money], error](stream))
		}
		return err
	})
	return events, err
}

func serveEventStream(text string) http.HandlerFunc {
	return serveResponse(200, text, "Content-Type", "text/event-stream")
}

func TestEvents(t *testing.T) {
	const text = "\ufeffid: 1\n: ping\ndata: {\"value\":1,\ndata:\"currency\":\"EUR\"}\n\nevent: idle\n\n" +
		"event: change\ndata: {\"value\":2,\"currency\":\"EUR\"}\n\ndata: [DONE]\n\n"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		s := startServer(t, serveEventStream(strings.ReplaceAll(text, "\n", end)))
		assertEqual(t, requireValue(readBalanceEvents(s.newShopClient(shop.Credentials{}))), []wire.Event[shop.Money]{
			{Type: "message", ID: "1", Data: newMoney(1)}, {Type: "change", ID: "1", Data: newMoney(2)},
		})
		assertEqual(t, s.getLastRequest().header.Get("Accept"), "text/event-stream")
	}
}

func TestMalformedEventStreamYieldsError(t *testing.T) {
	for expected, handler := range map[string]http.HandlerFunc{
		"is not an event stream":    serveResponse(200, `{"value":1,"currency":"EUR"}`),
		"currency is required":      serveEventStream("data: {\"value\":1}\n\n"),
		"in the middle of an event": serveEventStream("data: {\"value\":1,\"currency\":\"EUR\"}\n"),
		"longer than limits.reply":  serveEventStream(strings.Repeat("data: 1\n", 600)),
		"limits.reply, 1000 bytes":  serveEventStream(": " + strings.Repeat("x", 2000)),
		"/balance":                  serveResponse(200, "data: {", "Content-Type", "text/event-stream", "Content-Length", "99"),
	} {
		cfg := startServer(t, handler).newConfig("/v1")
		cfg.Defaults.Limits.Reply = 1000
		events, err := readBalanceEvents(requireValue(shop.New(cfg, shop.Credentials{})))
		assertFault(t, err, fault.Integration, fault.NotApplied, expected)
		assertEqual(t, len(events), 0)
	}
}

func TestLinesArriveBeforeTheResponseEnds(t *testing.T) {
	first := make(chan struct{})
	s := startServer(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, marshalJSON(newMoney(1))+"\r\n\n")
		w.(http.Flusher).Flush()
		<-first
		_, _ = io.WriteString(w, marshalJSON(newMoney(2)))
	})
	c := s.newShopClient(shop.Credentials{})
	var actual []shop.Money
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error {
		lines := requireValue(c.ReadLedger(ctx))
		for line, err := range lines {
			if actual = append(actual, requireValue(line, err)); len(actual) == 1 {
				close(first)
			}
		}
		if _, err := collectItems(iter.Seq2[shop.Money, error](lines)); err == nil {
			t.Error("expected an error from a second range over the stream")
		}
		return nil
	}))
	assertEqual(t, actual, []shop.Money{newMoney(1), newMoney(2)})
}

type zeroReader struct{}

func (zeroReader) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func TestFilesStreamInConstantMemory(t *testing.T) {
	const size = 32 << 20
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		_, _ = io.CopyN(w, zeroReader{}, n)
	}))
	defer s.Close()
	c := requireValue(shop.New(outguard.Config{Defaults: outguard.Settings{BaseURL: s.URL}}, shop.Credentials{}))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	assertEqual(t, requireValue(callOnce(c, func(ctx outguard.OnceContext) (int64, error) {
		return io.Copy(io.Discard, requireValue(c.PutFile(ctx, io.LimitReader(zeroReader{}, size))))
	})), size)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > size/8 {
		t.Errorf("%d bytes were allocated", used)
	}
}

func TestPagingByLastItem(t *testing.T) {
	page := func(id string, more bool) http.HandlerFunc {
		return serveResponse(200, `{"data":[`+strings.Replace(paymentJSON, "p1", id, 1)+`],"has_more":`+strconv.FormatBool(more)+`}`)
	}
	s := startServer(t, page("p1", true), serveResponse(503, ""), page("p2", false))
	params := shop.ListPaymentsParams{Limit: new(int64(1))}
	payments := requireValue(collectItems(s.newShopClient(shop.Credentials{}).ListPaymentsAll(t.Context(), params)))
	assertEqual(t, []any{len(payments), *payments[0].ID, *payments[1].ID}, []any{2, "p1", "p2"})
	s.assertRequests("GET /v1/payments?limit=1", "GET /v1/payments?after=p1&limit=1", "GET /v1/payments?after=p1&limit=1")

	s = startServer(t, serveResponse(200, `{"data":[],"has_more":true}`))
	_, err := collectItems(s.newShopClient(shop.Credentials{}).ListPaymentsAll(t.Context(), params))
	assertFault(t, err, fault.Integration, fault.NotApplied, "reports more pages but has no cursor")
}

func TestPagingByCursor(t *testing.T) {
	first := serveResponse(200, `{"names":["a","b"],"page":{"next":"c/1"}}`)
	s := startServer(t, first, serveResponse(200, `{"page":{"next":"c2"}}`), serveResponse(200, `{"names":["c"],"page":{"next":null}}`))
	assertEqual(t, requireValue(collectItems(s.newShopClient(shop.Credentials{}).ListCustomersAll(t.Context(), shop.ListCustomersParams{}))), []string{"a", "b", "c"})
	s.assertRequests("GET /v1/customers", "GET /v1/customers?cursor=c%2F1", "GET /v1/customers?cursor=c2")

	s = startServer(t, first)
	all := s.newShopClient(shop.Credentials{}).ListCustomersAll(t.Context(), shop.ListCustomersParams{})
	for _, err := range all {
		requireNoError(t, err)
		break
	}
	s.assertRequests("GET /v1/customers")
	names, err := collectItems(all)
	assertFault(t, err, fault.Integration, fault.NotApplied, "the provider repeated a page, cursor or link")
	assertEqual(t, names, []string{"a", "b"})
}

func TestPagingByOffset(t *testing.T) {
	s := startServer(t, serveResponse(200, `["a","b"]`), serveResponse(200, `["c"]`), serveResponse(200, `[]`))
	from := int32(10)
	assertEqual(t, requireValue(collectItems(s.newShopClient(shop.Credentials{}).ListTagsAll(t.Context(), shop.ListTagsParams{Offset: &from}))), []string{"a", "b", "c"})
	s.assertRequests("GET /v1/tags?offset=10", "GET /v1/tags?offset=12", "GET /v1/tags?offset=13")
	assertEqual(t, from, 10)

	tags, err := collectItems(startServer(t, serveResponse(200, `["a"]`)).newShopClient(shop.Credentials{}).ListTagsAll(t.Context(), shop.ListTagsParams{}))
	assertFault(t, err, fault.Integration, fault.NotApplied, "the provider repeated a page, cursor or link")
	assertEqual(t, tags, []string{"a"})
}

func TestPagingByLink(t *testing.T) {
	s := startServer(t,
		serveResponse(200, `["a"]`, "Link", `</v1/cities?page=9>; title="a, b; rel=next"; rel=last, <?page=2,3&ticket=T>; rel="prefetch next"`),
		func(w http.ResponseWriter, r *http.Request) {
			serveResponse(200, `["b"]`, "Link", "<http://"+r.Host+"/v1/a%2Fb>;rel=next")(w, r)
		},
		serveResponse(200, `["c"]`))
	assertEqual(t, requireValue(collectItems(s.newShopClient(shop.Credentials{Ticket: "T"}).ListCitiesAll(t.Context()))), []string{"a", "b", "c"})
	s.assertRequests("GET /v1/cities?ticket=T", "GET /v1/cities?page=2,3&ticket=T", "GET /v1/a%2Fb?ticket=T")

	other := startServer(t, serveResponse(200, `[]`))
	for _, link := range []string{other.URL + "/v1/cities", "/v10/cities", "../admin"} {
		s = startServer(t, serveResponse(200, `["a"]`, "Link", "<"+link+">; rel=next"))
		cities, err := collectItems(s.newShopClient(shop.Credentials{}).ListCitiesAll(t.Context()))
		assertFault(t, err, fault.Integration, fault.NotApplied, "outside the base URL")
		assertEqual(t, cities, []string{"a"})
		s.assertRequests("GET /v1/cities")
	}
	other.assertRequests()
}
