package emit_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/shop"
	"github.com/outguard-dev/outguard/wire"
)

const paymentJSON = `{"id":"p1","amount":{"value":500,"currency":"EUR"},"method":{"type":"card","last4":"4242"}}`

func newPayment() shop.Payment {
	return shop.Payment{Amount: shop.Money{Value: 500, Currency: "EUR"}, Method: shop.Method{Transfer: &shop.Transfer{IBAN: "DE1"}}}
}

func sendPayment(t *testing.T, c *shop.Client, p shop.Payment) (*shop.Payment, error) {
	return outguard.Keyed(t.Context(), c, "k-1", func(ctx outguard.KeyedContext) (*shop.Payment, error) { return c.Pay(ctx, p) })
}

func sendKeyed(t *testing.T, c *shop.Client, fn func(outguard.KeyedContext) error) error {
	_, err := outguard.Keyed(t.Context(), c, "k-1", func(ctx outguard.KeyedContext) (bool, error) { return true, fn(ctx) })
	return err
}

// assertRetriedOnce checks that the server received the same request twice, and returns it.
func assertRetriedOnce(t *testing.T, s *server) recordedRequest {
	t.Helper()
	all := s.getRequests()
	if len(all) != 2 {
		t.Fatalf("actual %d requests, expected 2", len(all))
	}
	assertEqual(t, all[1].body, all[0].body)
	assertEqual(t, all[1].header, all[0].header)
	return all[0]
}

func TestRetryHasTheSameKeyAndBytes(t *testing.T) {
	s := startServer(t, abortConnection, serveResponse(200, paymentJSON))
	p := newPayment()
	p.Metadata = map[string]string{"d": "4", "c": "3", "b": "2", "a": "1"}
	assertEqual(t, *requireValue(sendPayment(t, s.newShopClient(shop.Credentials{}), p)).ID, "p1")
	r := assertRetriedOnce(t, s)
	assertEqual(t, r.header.Get("Idempotency-Key"), "k-1")
	assertEqual(t, r.body, `{"amount":{"value":500,"currency":"EUR"},"method":{"iban":"DE1","type":"transfer"},"metadata":{"a":"1","b":"2","c":"3","d":"4"}}`)
}

func TestBodyKeyOverridesCallerValue(t *testing.T) {
	s := startServer(t, abortConnection, noContent)
	c := s.newShopClient(shop.Credentials{})
	refund := shop.RefundRequest{Reason: new("late"), Extra: map[string]string{"idempotency_key": "mine", "by": "ann"}}
	requireNoError(t, sendKeyed(t, c, func(ctx outguard.KeyedContext) error { return c.Refund(ctx, refund) }))
	assertEqual(t, assertRetriedOnce(t, s).body, `{"idempotency_key":"k-1","reason":"late","by":"ann"}`)
	assertEqual(t, refund.Extra["idempotency_key"], "mine")
}

func TestInvalidRequestIsNotSent(t *testing.T) {
	s := startServer(t, noContent)
	c := s.newShopClient(shop.Credentials{})
	loop := &shop.Payer{Mail: &shop.PayerMail{}}
	loop.Mail.Parent = loop
	for _, test := range []struct {
		field      string
		invalidate func(*shop.Payment)
	}{
		{"method", func(p *shop.Payment) { p.Method = shop.Method{} }},
		{"method", func(p *shop.Payment) { p.Method.Card = &shop.Card{} }},
		{"method", func(p *shop.Payment) { p.Method = shop.Method{Unknown: []byte(`{"secret`)} }},
		{"method.type", func(p *shop.Payment) { p.Method = shop.Method{Card: &shop.Card{Type: "transfer"}} }},
		{"fee", func(p *shop.Payment) { p.Fee = new(json.Number(`1,"secret":2`)) }},
		{"due", func(p *shop.Payment) { p.Due = &wire.Date{Year: 2031, Month: time.February, Day: 30} }},
		{"due", func(p *shop.Payment) { p.Due = &wire.Date{} }},
		{"parts[1].currency", func(p *shop.Payment) { p.Parts = []shop.Money{{}, {Currency: "secret\xff"}} }},
		{"metadata[*]", func(p *shop.Payment) { p.Metadata = map[string]string{"secret": "\xff"} }},
		{"payer" + strings.Repeat(".parent", 31), func(p *shop.Payment) { p.Payer = loop }},
	} {
		p := newPayment()
		test.invalidate(&p)
		_, err := sendPayment(t, c, p)
		if assertInvalidField(t, err, test.field); err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%v includes a request value", err)
		}
	}
	assertInvalidField(t, sendOnce(c, func(ctx outguard.OnceContext) error { return c.AddCustomer(ctx, shop.AddCustomerRequest{}) }), "name")
	assertInvalidField(t, sendOnce(c, func(ctx outguard.OnceContext) error { return c.AddFile(ctx, shop.AddFileRequest{}) }), "file")
	_, err := callOnce(c, func(ctx outguard.OnceContext) (io.Reader, error) { return c.PutFile(ctx, nil) })
	assertInvalidField(t, err, "body")
	_, err = callSearch(c, shop.SearchParams{})
	assertInvalidField(t, err, "q")
	_, err = callSearch(c, shop.SearchParams{Q: "a", XTrace: []string{"a\r\nX-Admin: 1"}})
	assertInvalidField(t, err, "X-Trace")
	s.assertRequests()
}

func callSearch(c *shop.Client, params shop.SearchParams) (string, error) {
	return callOnce(c, func(ctx outguard.OnceContext) (string, error) {
		return c.Search(ctx, map[string]int64{"y": 2, "x": 1}, []string{"a", "b,c"}, params)
	})
}

func TestParametersOfEveryLocation(t *testing.T) {
	s := startServer(t, serveResponse(200, "two hits\n", "Content-Type", "text/plain"))
	assertEqual(t, requireValue(callSearch(s.newShopClient(shop.Credentials{Session: "s+1="}), shop.SearchParams{
		Q: "a&b", IDs: []int64{1, 2}, Price: &shop.Money{Value: 1}, XTrace: []string{"t/1", "t2"}, Theme: new("dark; x=1"),
	})), "two hits\n")
	s.assertRequests("GET /v1/search/;x=1;y=2/.a,b%2Cc?q=a%26b&ids=1%7C2&price=" + url.QueryEscape(`{"value":1,"currency":""}`))
	assertEqual(t, s.getLastRequest().header.Get("X-Trace"), "t/1,t2")
	assertEqual(t, s.getLastRequest().header.Get("Cookie"), "theme=dark%3B%20x%3D1; session=s+1=")
}

func TestFormWithBrackets(t *testing.T) {
	s := startServer(t, noContent)
	c := s.newShopClient(shop.Credentials{})
	customer := shop.AddCustomerRequest{
		Name: "Ann & Bo", Tags: []string{"a", "b"}, Limit: &shop.Money{Value: 9, Currency: "EUR"},
		Metadata: map[string]string{"order id": "7"}, Credits: []shop.Money{{Value: 1, Currency: "USD"}},
	}
	add := func(ctx outguard.OnceContext) error { return c.AddCustomer(ctx, customer) }
	requireNoError(t, sendOnce(c, add))
	assertEqual(t, s.getLastRequest().header.Get("Content-Type"), "application/x-www-form-urlencoded")
	assertEqual(t, requireValue(url.ParseQuery(s.getLastRequest().body)), url.Values{
		"name": {"Ann & Bo"}, "tags": {"a", "b"}, "limit": {`{"value":9,"currency":"EUR"}`},
		"metadata[order id]": {"7"}, "credits[0][value]": {"1"}, "credits[0][currency]": {"USD"},
	})

	customer = shop.AddCustomerRequest{Name: "Ann", Metadata: map[string]string{}, Credits: []shop.Money{}}
	requireNoError(t, sendOnce(c, add))
	assertEqual(t, s.getLastRequest().body, "name=Ann&credits=")

	customer.Metadata["a][b"] = "1"
	assertInvalidField(t, sendOnce(c, add), "metadata")
}

func TestXML(t *testing.T) {
	const document = `<invoice xmlns="urn:shop" id="7"><total><value>5</value><currency>a&lt;b</currency></total><paid>true</paid>` +
		`<lines><line>x</line><line>y</line></lines><note>n1</note><note>n2</note></invoice>`
	s := startServer(t, serveResponse(200, strings.ReplaceAll(document, "><", ">\n  <")), serveResponse(200, `<invoice id="7"><total/></invoice>`))
	c := s.newShopClient(shop.Credentials{})
	invoice := shop.Invoice{ID: 7, Total: shop.Money{Value: 5, Currency: "a<b"}, Paid: new(true), Lines: []string{"x", "y"}, Notes: []string{"n1", "n2"}}
	add := func(ctx outguard.OnceContext) (*shop.Invoice, error) { return c.AddInvoice(ctx, invoice) }
	assertEqual(t, *requireValue(callOnce(c, add)), invoice)
	assertEqual(t, s.getLastRequest().body, `<?xml version="1.0" encoding="UTF-8"?>`+"\n"+document)

	_, err := callOnce(c, add)
	assertFault(t, err, fault.Integration, fault.Applied, "total.value is required")
}

func TestRetrySendsCompleteUpload(t *testing.T) {
	for name, content := range map[string]func() io.Reader{
		"seeker": func() io.Reader { return strings.NewReader("a,b") },
		"buffer": func() io.Reader { return bytes.NewBufferString("a,b") },
	} {
		t.Run(name, func(t *testing.T) {
			s := startServer(t, abortConnection, noContent)
			c := s.newShopClient(shop.Credentials{})
			file := shop.AddFileRequest{Purpose: new("audit"), File: wire.File{Name: "a\"\r\n.csv", Content: content()}}
			requireNoError(t, sendKeyed(t, c, func(ctx outguard.KeyedContext) error { return c.AddFile(ctx, file) }))
			r := assertRetriedOnce(t, s)
			assertEqual(t, r.length, int64(len(r.body)))
			assertEqual(t, parseParts(t, r), []part{{"purpose", "", "", "audit"}, {"file", `a"%0D%0A.csv`, "application/octet-stream", "a,b"}})

			s = startServer(t, abortConnection, serveResponse(200, "stored"))
			c, body := s.newShopClient(shop.Credentials{}), content()
			requireNoError(t, sendKeyed(t, c, func(ctx outguard.KeyedContext) error {
				stored, err := c.PutFile(wire.WithHeader(ctx, "Content-Type", "text/csv"), body)
				if err == nil {
					assertEqual(t, string(requireValue(io.ReadAll(stored))), "stored")
				}
				return err
			}))
			assertEqual(t, assertRetriedOnce(t, s).body, "a,b")
			assertEqual(t, s.getLastRequest().header.Get("Content-Type"), "text/csv")
		})
	}
}

func TestFileCannotForgeParts(t *testing.T) {
	s := startServer(t, noContent)
	c := s.newShopClient(shop.Credentials{})
	upload := func(content io.Reader) error {
		return sendOnce(c, func(ctx outguard.OnceContext) error {
			return c.AddFile(ctx, shop.AddFileRequest{File: wire.File{Content: content}})
		})
	}
	requireNoError(t, upload(iotest.OneByteReader(strings.NewReader("a,b"))))
	assertEqual(t, parseParts(t, s.getLastRequest())[0].Bytes, "a,b")

	earlier := "\r\n" + s.getLastRequest().body
	for _, content := range []io.Reader{strings.NewReader(earlier), iotest.OneByteReader(strings.NewReader(earlier))} {
		if err := upload(content); err == nil || !strings.Contains(err.Error(), "boundary") {
			t.Errorf("actual %v, expected an error about the boundary", err)
		}
	}
	s.assertRequests("POST /v1/files")
}

func TestCaptureAndAddedHeaders(t *testing.T) {
	s := startServer(t, serveResponse(201, paymentJSON, "Request-Id", "r1"), serveResponse(402, `{"code":"poor"}`, "Request-Id", "r2"))
	c := s.newShopClient(shop.Credentials{Token: "t"})
	var meta wire.Meta
	call := func(ctx outguard.KeyedContext) error {
		ctx = wire.WithHeader(wire.WithHeader(ctx, "Account", "a1"), "Idempotency-Key", "mine")
		_, err := c.Pay(wire.Capture(wire.WithHeader(ctx, "Authorization", "mine"), &meta), newPayment())
		return err
	}
	requireNoError(t, sendKeyed(t, c, call))
	assertEqual(t, []any{meta.Status, meta.Header.Get("Request-Id")}, []any{201, "r1"})
	sent := s.getLastRequest().header
	assertEqual(t, []string{sent.Get("Account"), sent.Get("Idempotency-Key"), sent.Get("Authorization")}, []string{"a1", "k-1", "Bearer t"})

	assertEqual(t, requireErrorBody[shop.Decline](t, sendKeyed(t, c, call), 402).Code, "poor")
	assertEqual(t, []any{meta.Status, meta.Header.Get("Request-Id")}, []any{402, "r2"})
}
