package emit_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/lifts"
	"github.com/outguard-dev/outguard/internal/codegen/emit/testdata/golden/shop"
	"github.com/outguard-dev/outguard/wire"
)

func TestDebugLogShowsDeclaredEnumValues(t *testing.T) {
	s := startServer(t, serveResponse(200, `{"motion":"rising","other":"rising"}`), serveResponse(200, `{"motion":"hunter"}`))
	var logged bytes.Buffer
	cfg := s.newConfig("")
	cfg.Defaults.Debug, cfg.Telemetry.Logger = new(true), slog.New(slog.NewTextHandler(&logged, nil))
	c := requireValue(lifts.New(cfg, lifts.Credentials{}))
	for range 2 {
		_, _ = outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (*lifts.ReadLiftResponse, error) { return c.ReadLift(ctx) })
	}
	for _, expected := range []string{`{\"motion\":\"rising\",\"other\":\"<string>\"}`, `{\"motion\":\"<string>\"}`} {
		if !strings.Contains(logged.String(), expected) {
			t.Errorf("the log lacks %s:\n%s", expected, &logged)
		}
	}
}

func TestAddedHeaderIsSentToOneSystem(t *testing.T) {
	for _, isBreakerOpen := range []bool{false, true} {
		primary, secondary := startServer(t, serveResponse(429, "{}")), startServer(t, serveResponse(429, "{}"))
		primaryClient, secondaryClient := primary.newShopClient(shop.Credentials{Token: "t"}), secondary.newShopClient(shop.Credentials{Token: "t"})
		if isBreakerOpen {
			primaryClient.System().ForceOpen()
		}
		sendPayment := func(ctx context.Context, c *shop.Client, opts ...outguard.Option[*shop.Payment]) (*shop.Payment, error) {
			return outguard.Once(ctx, c, func(ctx outguard.OnceContext) (*shop.Payment, error) {
				return c.Pay(wire.WithHeader(ctx, "Trace", "inside"), newPayment())
			}, opts...)
		}
		ctx := wire.WithHeader(t.Context(), "Account", "a1")
		_, _ = sendPayment(ctx, primaryClient, outguard.Fallback(func(ctx context.Context, _ error) (*shop.Payment, error) {
			return sendPayment(ctx, secondaryClient)
		}))
		if !isBreakerOpen {
			assertEqual(t, primary.getLastRequest().header.Get("Account"), "a1")
		}
		sent := secondary.getLastRequest().header
		assertEqual(t, []string{sent.Get("Account"), sent.Get("Trace")}, []string{"", "inside"})
	}
}
