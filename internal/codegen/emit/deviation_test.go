package emit_test

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/bicyclerentals"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/billing"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/cloakroom"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/dictation"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/ferrycrossings"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/grainsilos"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/menus"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/shop"
	"github.com/outguard-dev/outguard/wire"
)

// newClient returns a client of a new server that responds with handlers.
func newClient[Client, Credentials any](t *testing.T, build func(outguard.Config, Credentials) (Client, error), handlers ...http.HandlerFunc) (Client, *server) {
	s := startServer(t, handlers...)
	return requireValue(build(s.newConfig("/v1"), *new(Credentials))), s
}

func TestEmptyStringTimestampIsUnset(t *testing.T) {
	for _, property := range []string{"returnedAt", "dueOn"} {
		c, _ := newClient(t, bicyclerentals.New, serveResponse(200, `{"frame":"f-2","`+property+`":""}`))
		assertEqual(t, marshalJSON(requireValue(outguard.Read(t.Context(), c, c.GetRental))), `{"frame":"f-2"}`)
	}
}

func TestNumberInStringKeepsItsDigits(t *testing.T) {
	c, _ := newClient(t, grainsilos.New, serveResponse(200, `{"serial":"9007199254740995"}`), serveResponse(200, `{"serial":4,"tonnes":"12.50"}`), serveResponse(200, `{"serial":"4a"}`))
	assertEqual(t, requireValue(outguard.Read(t.Context(), c, c.GetSilo)).Serial, 9007199254740995)
	assertEqual(t, *requireValue(outguard.Read(t.Context(), c, c.GetSilo)).Tonnes, json.Number("12.50"))
	_, err := outguard.Read(t.Context(), c, c.GetSilo)
	assertFault(t, err, fault.Integration, fault.NotApplied, "serial is not an integer")
}

func TestTimestampWithoutOffsetNeedsTimeZone(t *testing.T) {
	c, _ := newClient(t, ferrycrossings.New, serveResponse(200, `{"route":"north","updatedAt":"2031-04-05T06:07:08"}`))
	assertEqual(t, requireValue(outguard.Read(t.Context(), c, c.GetCrossing)).UpdatedAt.Format(time.RFC3339), "2031-04-05T06:07:08+02:00")

	noZone, _ := newClient(t, bicyclerentals.New, serveResponse(200, `{"frame":"f-2","returnedAt":"2031-04-05T06:07:08"}`))
	_, err := outguard.Read(t.Context(), noZone, noZone.GetRental)
	assertFault(t, err, fault.Integration, fault.NotApplied, "returnedAt has no UTC offset; set time_zone in outguard.yaml")
}

func TestErrorBodyIsDecodedAsFarAsItMatches(t *testing.T) {
	for _, loggedAt := range []string{"2031-04-05T06:07:08", "05/04/2031 06:07"} {
		c, _ := newClient(t, cloakroom.New, serveResponse(404, `{"loggedAt":"`+loggedAt+`","code":"coat_collected"}`))
		_, err := outguard.Read(t.Context(), c, c.GetCoat)
		assertEqual(t, requireErrorBody[cloakroom.Failure](t, err, 404), cloakroom.Failure{Code: "coat_collected"})
	}
	c, _ := newClient(t, cloakroom.New, serveResponse(404, `{"message":"from a gateway"}`))
	_, err := outguard.Read(t.Context(), c, c.GetCoat)
	if body, found := outguard.ErrorBody[cloakroom.Failure](err); found {
		t.Errorf("actual %+v, expected no body because no property matches", body)
	}
}

func TestDeclaredCharsetIsConverted(t *testing.T) {
	for _, test := range []struct{ contentType, body, expected string }{
		{"application/json; charset=ISO-8859-1", "{\"name\":\"cr\xeape\"}", "crêpe"},
		{"application/json; charset=ISO-8859-1", `{"name":"crêpe"}`, "crêpe"},
		{"application/json; charset=utf8mb4", `{"name":"crêpe"}`, "crêpe"},
		{"application/json", "\xff\xfe{\x00\"\x00n\x00a\x00m\x00e\x00\"\x00:\x00\"\x00\xea\x00\"\x00}\x00", "ê"},
		{"application/x-www-form-urlencoded; charset=windows-1251", "name=%E4%E0", "да"},
		{"application/json", "{\"name\":\"cr\xeape\"}", "name is not valid UTF-8"},
		{"application/x-www-form-urlencoded", "name=%E4%E0", "name is not valid UTF-8"},
		{"application/json; charset=shift_jis", "{\"name\":\"\x81 \"}", "not valid in its declared charset"},
		{"application/json; charset=ebcdic", "{\"name\":\"\xea\"}", "declared charset is not known"},
	} {
		c, _ := newClient(t, menus.New, serveResponse(200, test.body, "Content-Type", test.contentType))
		if dish, err := outguard.Read(t.Context(), c, c.GetDish); err != nil {
			assertFault(t, err, fault.Integration, fault.NotApplied, test.expected)
		} else {
			assertEqual(t, dish.Name, test.expected)
		}
	}
	c, _ := newClient(t, menus.New, serveResponse(200, "\xe4\xe0", "Content-Type", "text/plain; charset=windows-1251"))
	assertEqual(t, requireValue(outguard.Read(t.Context(), c, c.GetGreeting)), "да")

	const invoice = "<?xml version=\"1.0\" encoding=\"KOI8-R\"?><invoice id=\"+07\"><total><value>5</value><currency>\xc4\xc1</currency></total></invoice>"
	xmlClient, _ := newClient(t, shop.New, serveResponse(200, invoice, "Content-Type", "text/xml"))
	decoded := requireValue(callOnce(xmlClient, func(ctx outguard.OnceContext) (*shop.Invoice, error) {
		return xmlClient.AddInvoice(ctx, shop.Invoice{})
	}))
	assertEqual(t, *decoded, shop.Invoice{ID: 7, Total: shop.Money{Value: 5, Currency: "да"}})

	streamClient, _ := newClient(t, shop.New, serveResponse(200, "data: {\"value\":\"5\",\"currency\":\"\xe4\xe0\"}\n\n", "Content-Type", "text/event-stream; charset=windows-1251"))
	assertEqual(t, requireValue(readBalanceEvents(streamClient))[0].Data, shop.Money{Value: 5, Currency: "да"})
}

func serveCompressed(status int, coding, body string, newWriter func(io.Writer) io.WriteCloser) http.HandlerFunc {
	var compressed bytes.Buffer
	w := newWriter(&compressed)
	_, _ = io.WriteString(w, body)
	_ = w.Close()
	return serveResponse(status, compressed.String(), "Content-Encoding", coding)
}

func newGzipWriter(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }

func TestContentEncodingIsDecodedWithExplicitAcceptEncoding(t *testing.T) {
	const dish = `{"name":"soup"}`
	c, _ := newClient(t, menus.New,
		serveCompressed(200, "gzip", dish, newGzipWriter),
		serveCompressed(200, "deflate", dish, func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) }),
		serveCompressed(200, "deflate", dish, func(w io.Writer) io.WriteCloser { return requireValue(flate.NewWriter(w, flate.BestSpeed)) }),
		serveCompressed(404, "gzip", dish, newGzipWriter),
		serveResponse(200, "\x0b", "Content-Encoding", "br"))
	getDish := func(verb outguard.ReadContext) (*menus.GetDishResponse, error) {
		return c.GetDish(wire.WithHeader(verb, "Accept-Encoding", "gzip, deflate, br"))
	}
	for range 3 {
		assertEqual(t, requireValue(outguard.Read(t.Context(), c, getDish)).Name, "soup")
	}
	_, err := outguard.Read(t.Context(), c, getDish)
	if statusErr, ok := errors.AsType[*outguard.StatusError](err); !ok || string(statusErr.Raw) != dish {
		t.Errorf("actual %v, expected a StatusError with the decompressed body", err)
	}
	_, err = outguard.Read(t.Context(), c, getDish)
	assertFault(t, err, fault.Integration, fault.NotApplied, "Content-Encoding br is not supported")
}

func TestUndecodableSuccessKeepsTheResponse(t *testing.T) {
	const body = `{"amount":{"value":"five"},"id":"p1"}`
	c, _ := newClient(t, shop.New, serveResponse(201, body, "Request-Id", "r1"))
	_, err := sendPayment(t, c, newPayment())
	assertFault(t, err, fault.Integration, fault.Applied, "amount.value is not an integer")
	decodeErr, ok := errors.AsType[*wire.DecodeError](err)
	if !ok {
		t.Fatalf("actual %v, expected a DecodeError", err)
	}
	assertEqual(t, []any{decodeErr.Status, decodeErr.Header.Get("Request-Id"), string(decodeErr.Raw), *decodeErr.Body.(*shop.Payment).ID}, []any{201, "r1", body, "p1"})

	cfg := startServer(t, serveResponse(201, paymentJSON)).newConfig("/v1")
	cfg.Defaults.Limits.Reply = 20
	_, err = sendPayment(t, requireValue(shop.New(cfg, shop.Credentials{})), newPayment())
	assertFault(t, err, fault.Integration, fault.Applied, "exceeds limits.reply")
	if decodeErr, ok = errors.AsType[*wire.DecodeError](err); !ok || !bytes.HasPrefix(decodeErr.Raw, []byte(`{"id":"p1"`)) {
		t.Errorf("actual %v, expected a DecodeError with the start of the body", err)
	}
}

func TestResponseThatReferencesSchemaIsDecoded(t *testing.T) {
	c, _ := newClient(t, billing.New, serveResponse(200, `{"id":"b1"}`))
	assertEqual(t, *requireValue(callOnce(c, func(ctx outguard.OnceContext) (*billing.Bill, error) { return c.AddBill(ctx, nil) })), billing.Bill{ID: "b1"})
}

func TestErrorInStreamIsYieldedLast(t *testing.T) {
	const reason = `{"reason":"quota_spent"}`
	for ending, expectedRaw := range map[string]string{
		"event: error\ndata: " + reason + "\n\ndata: {}\n\n": reason,
		"event: error\ndata: " + reason:                      reason,
		"event: error\n\n":                                   "",
		`data: {"error":"quota"}` + "\n\n":                   `{"error":"quota"}`,
	} {
		c, _ := newClient(t, dictation.New, serveEventStream("data: {\"word\":\"a\",\"error\":null}\n\n"+ending))
		eventCount := 0
		err := sendOnce(c, func(ctx outguard.OnceContext) error {
			events, err := collectItems(iter.Seq2[wire.Event[dictation.StreamWordsEvent], error](requireValue(c.StreamWords(ctx))))
			eventCount = len(events)
			return err
		})
		assertFault(t, err, fault.Integration, fault.NotApplied, "reported an error in the stream")
		if streamErr, ok := errors.AsType[*wire.StreamError](err); !ok || string(streamErr.Raw) != expectedRaw || eventCount != 1 {
			t.Errorf("%q: actual %d events and %v, expected 1 event and a StreamError with %q", ending, eventCount, err, expectedRaw)
		}
	}
}

func TestEmptyEventTypeAndIDWithNULAreIgnored(t *testing.T) {
	c, _ := newClient(t, shop.New, serveEventStream("id: 1\nevent: change\nevent:\nid: 2\x00\ndata: "+marshalJSON(newMoney(1))+"\n\n"))
	assertEqual(t, requireValue(readBalanceEvents(c)), []wire.Event[shop.Money]{{Type: "message", ID: "1", Data: newMoney(1)}})
}

func TestFractionalRetryAfterIsHonoured(t *testing.T) {
	c, s := newClient(t, menus.New, serveResponse(503, "", "Retry-After", "120.5"))
	_, err := outguard.Read(t.Context(), c, c.GetDish)
	if delay, _ := fault.RetryAfter(err); delay < 120500*time.Millisecond {
		t.Errorf("actual delay %v, expected at least 120.5 s", delay)
	}
	s.assertRequests("GET /v1/dish")
}

func TestUntrustedCertificateIsNotRetried(t *testing.T) {
	var handshakeCount atomic.Int32
	s := httptest.NewUnstartedServer(noContent)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		handshakeCount.Add(1)
		return nil, nil
	}}
	s.StartTLS()
	defer s.Close()
	c := requireValue(menus.New(outguard.Config{Defaults: outguard.Settings{BaseURL: s.URL}}, menus.Credentials{}))
	_, readErr := outguard.Read(t.Context(), c, c.GetDish)
	onceErr := sendOnce(c, func(ctx outguard.OnceContext) error {
		_, err := c.GetDish(ctx)
		return err
	})
	for _, err := range []error{readErr, onceErr} {
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); !ok {
			t.Errorf("actual %v, expected a CertificateVerificationError", err)
		}
	}
	assertEqual(t, handshakeCount.Load(), 2) // one for each call
}

func TestDecodedMemoryIsLimited(t *testing.T) {
	const limit = 4 << 20
	body := `{"has_more":false,"data":[` + strings.Repeat("{},", 300_000) + `{}]}`
	cfg := startServer(t, serveCompressed(200, "gzip", body, newGzipWriter)).newConfig("/v1")
	cfg.Defaults.Limits.Reply = limit
	_, err := collectItems(requireValue(shop.New(cfg, shop.Credentials{})).ListPaymentsAll(t.Context(), shop.ListPaymentsParams{}))
	assertFault(t, err, fault.Integration, fault.NotApplied, "the body needs more than "+strconv.Itoa(4*limit)+" bytes of memory")
}

func TestCancelledDecodingIsNoMalformedResponse(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	longLine := `{"value":2,"currency":"EUR","padding":[` + strings.Repeat("0,", 20_000) + "0]}\n"
	c, _ := newClient(t, shop.New, serveResponse(200, marshalJSON(newMoney(1))+"\n"+longLine))
	_, err := outguard.Read(ctx, c, func(ctx outguard.ReadContext) (bool, error) {
		for _, err := range requireValue(c.ReadLedger(ctx)) {
			if cancel(); err != nil {
				return false, err
			}
		}
		return true, nil
	})
	if !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "cannot decode") {
		t.Errorf("actual %v, expected a cancellation", err)
	}
}
