package emit_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/lifts"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/lockers"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/safes"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/shopsign"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/swimmingpool"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/watermeter"
	"github.com/outguard-dev/outguard/wire"
)

func TestAbsentNullAndValueDiffer(t *testing.T) {
	s := startServer(t, serveResponse(200, `{"holder":"club","memo":null}`))
	c := requireValue(lockers.New(s.newConfig("/v1"), lockers.Credentials{}))
	for body, locker := range map[string]lockers.Locker{
		`{"holder":null,"memo":null,"pin":"0042"}`: {Memo: wire.Null[string](), Pin: wire.Some("0042")},
		`{"holder":null}`:                          {},
	} {
		actual := requireValue(callOnce(c, func(ctx outguard.OnceContext) (*lockers.Locker, error) { return c.ChangeLocker(ctx, locker) }))
		assertEqual(t, s.getLastRequest().body, body)
		assertEqual(t, *actual, lockers.Locker{Holder: new("club"), Memo: wire.Null[string]()})

		var decoded lockers.Locker
		requireNoError(t, json.Unmarshal([]byte(marshalJSON(locker)), &decoded))
		assertEqual(t, marshalJSON(locker), body)
		assertEqual(t, decoded, locker)
	}
	s.assertRequests("PATCH /v1/locker", "PATCH /v1/locker")
}

func requireErrorBody[T any](t *testing.T, err error, status int) T {
	t.Helper()
	body, found := outguard.ErrorBody[T](err)
	if e, _ := errors.AsType[*outguard.StatusError](err); !found || e.Status != status {
		t.Fatalf("actual %v, expected status %d with a %T", err, status, body)
	}
	return *body
}

func TestJSONSuffixMediaTypes(t *testing.T) {
	s := startServer(t,
		serveResponse(200, `{"text":"closed"}`, "Content-Type", "Application/Vnd.Example.Banner+JSON; charset=utf-8"),
		serveResponse(400, `{"title":"too long"}`, "Content-Type", "application/problem+json"))
	c := requireValue(shopsign.New(s.newConfig("/v1"), shopsign.Credentials{}))
	change := func(ctx outguard.OnceContext) (*shopsign.ChangeBannerResponse, error) {
		return c.ChangeBanner(ctx, shopsign.ChangeBannerRequest{Text: new("closed")})
	}
	assertEqual(t, *requireValue(callOnce(c, change)).Text, "closed")
	s.assertRequests("PATCH /v1/banner")
	assertEqual(t, s.getLastRequest().header.Get("Content-Type"), "application/merge-patch+json")
	assertEqual(t, s.getLastRequest().body, `{"text":"closed"}`)

	_, err := callOnce(c, change)
	assertEqual(t, *requireErrorBody[shopsign.ChangeBanner400Error](t, err, 400).Title, "too long")
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	const text = `{"litres":87654321.25,"pulses":9007199254740995,"raw":{"tick":9007199254740997}}`
	s := startServer(t, serveResponse(200, text))
	c := requireValue(watermeter.New(s.newConfig("/v1"), watermeter.Credentials{}))
	reading := &watermeter.Reading{
		Litres: new(json.Number("87654321.25")),
		Pulses: new(int64(9007199254740995)),
		Raw:    map[string]json.RawMessage{"tick": []byte("9007199254740997")},
	}
	for _, floor := range []json.Number{"25000000", "2.5e7"} {
		reading = requireValue(callOnce(c, func(ctx outguard.OnceContext) (*watermeter.Reading, error) {
			return c.StoreReading(ctx, watermeter.StoreReadingParams{Floor: &floor}, *reading)
		}))
		assertEqual(t, s.getLastRequest().line, "PUT /v1/meter?floor=25000000")
		assertEqual(t, s.getLastRequest().body, text)
		assertEqual(t, marshalJSON(reading), text)
	}
}

func TestReadOnlyAndWriteOnlyByDirection(t *testing.T) {
	s := startServer(t, serveResponse(201, `{"serial":"s9","room":"cellar"}`))
	c := requireValue(safes.New(s.newConfig("/v1"), safes.Credentials{}))
	safe := &safes.Safe{Room: "cellar"}
	add := func(ctx outguard.OnceContext) (*safes.Safe, error) { return c.AddSafe(ctx, *safe) }
	_, err := callOnce(c, add)
	assertInvalidField(t, err, "combination")
	for range 2 {
		safe.Combination = new("1-2-3")
		safe = requireValue(callOnce(c, add))
		assertEqual(t, s.getLastRequest().body, `{"room":"cellar","combination":"1-2-3"}`)
		assertEqual(t, *safe, safes.Safe{Serial: new("s9"), Room: "cellar"})
	}
	s.assertRequests("POST /v1/safes", "POST /v1/safes")
}

func TestResponseWithNewPropertyOrEnumValue(t *testing.T) {
	s := startServer(t, serveResponse(200, `{"floor":3,"motion":"rising","maker":"acme"}`), serveResponse(200, `{"floor":3,"motion":"stalled"}`))
	c := requireValue(lifts.New(s.newConfig("/v1"), lifts.Credentials{}))
	read := func(ctx outguard.OnceContext) (*lifts.ReadLiftResponse, error) { return c.ReadLift(ctx) }

	lift := requireValue(callOnce(c, read))
	assertEqual(t, *lift, lifts.ReadLiftResponse{Floor: 3, Motion: lifts.ReadLiftResponseMotionRising})
	assertEqual(t, lift.Motion.Known(), true)

	lift = requireValue(callOnce(c, read))
	assertEqual(t, lift.Motion.Known(), false)
	assertEqual(t, marshalJSON(lift), `{"floor":3,"motion":"stalled"}`)
}

func TestStatusSelectsResponseBeforeDefault(t *testing.T) {
	type result = swimmingpool.BookLaneResult
	s := startServer(t, serveResponse(200, `{"lane":4}`), serveResponse(202, `{"queue":9}`), noContent,
		serveResponse(409, `{"takenBy":"juniors"}`), serveResponse(422, `{"field":"lane"}`), serveResponse(503, `{"incident":"i-1"}`))
	c := requireValue(swimmingpool.New(s.newConfig("/v1"), swimmingpool.Credentials{}))
	book := func() *result { return requireValue(callOnce(c, c.BookLane)) }
	assertEqual(t, *book(), result{Status: 200, OK: &swimmingpool.BookLaneResponse{Lane: new(int64(4))}})
	assertEqual(t, *book(), result{Status: 202, Accepted: &swimmingpool.BookLaneAcceptedResponse{Queue: new(int64(9))}})
	assertEqual(t, *book(), result{Status: 204})

	fail := func() error {
		_, err := callOnce(c, c.BookLane)
		return err
	}
	assertEqual(t, *requireErrorBody[swimmingpool.BookLane409Error](t, fail(), 409).TakenBy, "juniors")
	assertEqual(t, *requireErrorBody[swimmingpool.BookLane4XXError](t, fail(), 422).Field, "lane")
	assertEqual(t, *requireErrorBody[swimmingpool.BookLaneError](t, fail(), 503).Incident, "i-1")
}
