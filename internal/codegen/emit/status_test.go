package emit_test

import (
	"context"
	"errors"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/archive"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/billing"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/recordings"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/timetables"
	"github.com/outguard-dev/outguard/wire"
)

func TestDeclaredRedirectIsSuccess(t *testing.T) {
	other := startServer(t, noContent)
	for _, location := range []string{other.URL + "/r1", "/v1/r1"} {
		c, s := newClient(t, recordings.New, serveResponse(302, "", "Location", location))
		var meta wire.Meta
		requireNoError(t, sendOnce(c, func(ctx outguard.OnceContext) error { return c.LocateRecording(wire.Capture(ctx, &meta)) }))
		assertEqual(t, []any{meta.Status, meta.Header.Get("Location")}, []any{302, location})
		s.assertRequests("GET /v1/recording")
	}
	other.assertRequests()

	c, _ := newClient(t, billing.New, serveResponse(303, ""), serveResponse(307, ""), serveResponse(302, ""))
	startExport := func(ctx outguard.OnceContext) error { return c.StartExport(ctx) }
	requireNoError(t, sendOnce(c, startExport))
	assertFault(t, sendOnce(c, startExport), fault.Integration, fault.Unknown, "307") // it asks for the write to be sent again
	assertFault(t, sendOnce(c, startExport), fault.Integration, fault.Unknown, "302") // it is not declared
}

func TestDeclaredNotModifiedIsSuccess(t *testing.T) {
	c, _ := newClient(t, timetables.New, serveResponse(304, ""))
	var meta wire.Meta
	getTimetable := func(params timetables.GetTimetableParams) (*timetables.GetTimetableResponse, error) {
		return outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (*timetables.GetTimetableResponse, error) {
			return c.GetTimetable(wire.Capture(ctx, &meta), params)
		}, outguard.Fallback(func(context.Context, error) (*timetables.GetTimetableResponse, error) {
			return nil, errors.New("the fallback was called")
		}))
	}
	assertEqual(t, requireValue(getTimetable(timetables.GetTimetableParams{IfNoneMatch: new(`"rev-3"`)})), nil)
	assertEqual(t, meta.Status, 304)
	if _, err := getTimetable(timetables.GetTimetableParams{}); !errors.Is(err, wire.ErrNoBody) {
		t.Errorf("actual %v, expected ErrNoBody for a request that is not conditional", err)
	}
}

func TestUndeclaredNoContentIsNoProviderFailure(t *testing.T) {
	const callCount = 8
	s := startServer(t, noContent)
	cfg := s.newConfig("/v1")
	cfg.Defaults.Breaker = outguard.BreakerSettings{Window: 2, MinCalls: 2}
	c := requireValue(archive.New(cfg, archive.Credentials{}))
	for range callCount {
		_, err := outguard.Once(t.Context(), c, c.ResetShelf, outguard.Fallback(func(context.Context, error) (*archive.Shelf, error) {
			return nil, errors.New("the fallback was called")
		}))
		if assertFault(t, err, fault.Integration, fault.Applied, "204"); !errors.Is(err, wire.ErrNoBody) {
			t.Fatalf("actual %v, expected ErrNoBody", err)
		}
	}
	assertEqual(t, len(s.getRequests()), callCount)
}
