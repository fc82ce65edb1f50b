package emit_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"mime"
	"mime/multipart"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/apiary"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/atlas"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/choirs"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/gatehouse"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/marina"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/parcels"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/pottery"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/scanner"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/tidegauge"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/toollibrary"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/warehouse"
	"github.com/outguard-dev/outguard/wire"
)

// Each test here and in cases_response_test.go is named after its document in
// testdata/cases, and asserts the behaviour in that document's first comment.

func TestEmptyPathValueRejected(t *testing.T) {
	s := startServer(t, noContent)
	c := requireValue(apiary.New(s.newConfig("/v1"), apiary.Credentials{}))
	remove := func(frame string) error {
		return sendOnce(c, func(ctx outguard.OnceContext) error { return c.RemoveFrame(ctx, "h7", frame) })
	}
	for _, frame := range []string{"", ".", ".."} {
		assertInvalidField(t, remove(frame), "frame")
	}
	requireNoError(t, remove("f2"))
	s.assertRequests("DELETE /v1/hives/h7/frames/f2")
}

func TestExplodedObjectDropsParameterName(t *testing.T) {
	s := startServer(t, noContent)
	c := requireValue(marina.New(s.newConfig("/v1"), marina.Credentials{}))
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error {
		return c.ListMoorings(ctx, marina.ListMooringsParams{
			Area: map[string]string{"row": "7", "dock": "north"},
			Hull: &marina.ListMooringsHull{Beam: new(int64(3)), Draft: new(int64(2))},
		})
	}))
	s.assertRequests("GET /v1/moorings?dock=north&row=7&hull=beam,3,draft,2")
}

func TestInlineUnionBodyKeepsVariant(t *testing.T) {
	s := startServer(t, noContent)
	c := requireValue(parcels.New(s.newConfig("/v1"), parcels.Credentials{}))
	parcel := parcels.SendParcelRequest{Grams: 750}
	post := func(ctx outguard.OnceContext) error { return c.SendParcel(ctx, parcel) }
	assertInvalidField(t, sendOnce(c, post), "body")

	parcel.Choice.PickupPoint = &parcels.SendParcelRequestChoicePickupPoint{PickupPoint: "p-3"}
	requireNoError(t, sendOnce(c, post))
	s.assertRequests("POST /v1/parcels")
	assertEqual(t, s.getLastRequest().body, `{"grams":750,"pickupPoint":"p-3"}`)

	var decoded parcels.SendParcelRequest
	requireNoError(t, json.Unmarshal([]byte(s.getLastRequest().body), &decoded))
	assertEqual(t, decoded, parcel)
}

type part struct{ Name, Filename, Type, Bytes string }

func parseParts(t *testing.T, r recordedRequest) (parts []part) {
	t.Helper()
	media, params, err := mime.ParseMediaType(r.header.Get("Content-Type"))
	requireNoError(t, err)
	assertEqual(t, media, "multipart/form-data")
	for reader := multipart.NewReader(strings.NewReader(r.body), params["boundary"]); ; {
		p, err := reader.NextRawPart()
		if err == io.EOF {
			return parts
		}
		requireNoError(t, err)
		parts = append(parts, part{p.FormName(), p.FileName(), p.Header.Get("Content-Type"), string(requireValue(io.ReadAll(p)))})
	}
}

func TestMultipartPartsCarryTheirTypes(t *testing.T) {
	s := startServer(t, noContent)
	c := requireValue(scanner.New(s.newConfig("/v1"), scanner.Credentials{}))
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error {
		return c.AddScan(ctx, scanner.AddScanRequest{
			Sheet: wire.File{Content: strings.NewReader("a,b")},
			Setup: scanner.AddScanRequestSetup{Dpi: new(int64(300))},
			Trays: []string{"top", "side"},
		})
	}))
	s.assertRequests("POST /v1/scans")
	assertEqual(t, parseParts(t, s.getLastRequest()), []part{
		{"sheet", "sheet", "text/csv", "a,b"},
		{"setup", "", "application/json", `{"dpi":300}`},
		{"trays", "", "", "top"},
		{"trays", "", "", "side"},
	})
}

func TestNamesThatCollideInGo(t *testing.T) {
	s := startServer(t, noContent)
	c := requireValue(choirs.New(s.newConfig("/v1"), choirs.Credentials{}))
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error {
		return c.PutChoir(ctx, "c1", choirs.PutChoirParams{Choir: new("c2")}, choirs.ClientModel{
			PartNo2: new(int64(1)), PartNo: new(int64(2)), Shift: new(choirs.ShiftMinusUp), Range: &choirs.ShiftUp{Low: new(int64(40))},
		})
	}))
	s.assertRequests("PUT /v1/choirs/c1?choir=c2")
	assertEqual(t, s.getLastRequest().body, `{"part_no":1,"partNo":2,"shift":"-up","range":{"low":40}}`)
	assertEqual(t, []choirs.Shift{choirs.ShiftUpValue, choirs.ShiftPlusUp, choirs.ShiftMinusUp}, []choirs.Shift{"up", "+up", "-up"})
}

func TestNearestServersEntryWins(t *testing.T) {
	urls := make(chan string, 1)
	s := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		urls <- r.Method + " https://" + r.Host + r.RequestURI
		noContent(w, r)
	}))
	defer s.Close()
	// Dial connects to the loopback server regardless of the host name.
	settings := outguard.Settings{
		TLS: &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"},
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, s.Listener.Addr().String())
		},
	}
	settings.TLS.RootCAs.AddCert(s.Certificate())
	c := requireValue(atlas.New(outguard.Config{Defaults: settings}, atlas.Credentials{}))
	for expected, call := range map[string]func(outguard.OnceContext) error{
		"GET https://west.example.com/v1/maps":      func(ctx outguard.OnceContext) error { return c.ListMaps(ctx) },
		"GET https://tiles.example.com/cache/tiles": func(ctx outguard.OnceContext) error { return c.ReadTiles(ctx) },
		"PUT https://ingest.example.com/v3/tiles":   c.PutTiles,
	} {
		requireNoError(t, sendOnce(c, call))
		assertEqual(t, <-urls, expected)
	}
}

func TestOneSecurityAlternativeIsSent(t *testing.T) {
	s := startServer(t, noContent)
	readGate := func(creds gatehouse.Credentials) error {
		c := requireValue(gatehouse.New(s.newConfig("/v1"), creds))
		return sendOnce(c, func(ctx outguard.OnceContext) error { return c.ReadGate(ctx) })
	}
	sent := func() [2]string {
		return [2]string{s.getLastRequest().header.Get("X-Badge"), s.getLastRequest().header.Get("X-Site")}
	}

	all := gatehouse.Credentials{Badge: "B", Site: "S", Ticket: "T"}
	requireNoError(t, readGate(all))
	assertEqual(t, sent(), [2]string{"B", "S"})

	c := requireValue(gatehouse.New(s.newConfig("/v1"), all))
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error { return c.ReadHours(ctx) }))
	assertEqual(t, sent(), [2]string{})

	requireNoError(t, readGate(gatehouse.Credentials{Badge: "B", Ticket: "T"}))
	assertEqual(t, sent(), [2]string{})

	assertFault(t, readGate(gatehouse.Credentials{Badge: "B"}), fault.Unexpected, fault.NotApplied, "set Badge and Site, or Ticket in Credentials")
	s.assertRequests("GET /v1/gate", "GET /v1/hours", "GET /v1/gate?ticket=T")
}

func TestPathAppendedWithoutCleaning(t *testing.T) {
	for _, base := range []string{"/works/v2", "/works/v2/"} {
		s := startServer(t, noContent)
		c := requireValue(pottery.New(s.newConfig(base), pottery.Credentials{}))
		requireNoError(t, sendOnce(c, c.AddKiln))
		requireNoError(t, sendOnce(c, c.CoolKilns))
		s.assertRequests("POST /works/v2/kilns/", "POST /works/v2/kilns:cool")
	}
}

func TestPathValueEscapedExactlyOnce(t *testing.T) {
	s := startServer(t, noContent)
	c := requireValue(warehouse.New(s.newConfig("/store/v1"), warehouse.Credentials{}))
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error { return c.ReadBin(ctx, "a/b c?d#e", "50%2F") }))
	s.assertRequests("GET /store/v1/shelves/a%2Fb%20c%3Fd%23e/bins/50%252F")
}

func TestTimeParameterKeepsFractionAndOffset(t *testing.T) {
	s := startServer(t, noContent)
	c := requireValue(tidegauge.New(s.newConfig("/v1"), tidegauge.Credentials{}))
	after := requireValue(time.Parse(time.RFC3339, "2031-03-09T04:05:06.789+05:30"))
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error {
		return c.ListTides(ctx, tidegauge.ListTidesParams{After: &after, Day: new(wire.DateOf(after))})
	}))
	s.assertRequests("GET /v1/tides?after=2031-03-09T04%3A05%3A06.789%2B05%3A30&day=2031-03-09")
}

func TestUnsetPropertiesAreOmitted(t *testing.T) {
	s := startServer(t, noContent)
	c := requireValue(toollibrary.New(s.newConfig("/v1"), toollibrary.Credentials{}))
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error {
		return c.OpenLoan(ctx, toollibrary.OpenLoanRequest{Barcode: "b-19"})
	}))
	assertEqual(t, s.getLastRequest().body, `{"barcode":"b-19"}`)
	requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error { return c.ReplaceHolds(ctx, toollibrary.ReplaceHoldsRequest{}) }))
	assertEqual(t, s.getLastRequest().body, `{"barcodes":[]}`)
	s.assertRequests("POST /v1/loans", "PUT /v1/holds")
}
