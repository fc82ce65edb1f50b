// Command checkout runs the service until it is interrupted. SIGHUP reloads its policies.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"golang.org/x/sync/errgroup"

	"example.com/checkout/internal/app"
	"example.com/checkout/internal/banksim"
	"example.com/checkout/internal/demo"
	"example.com/checkout/internal/ops"
)

var (
	listen    = flag.String("listen", "127.0.0.1:8080", "the `address` to serve clients on")
	listenOps = flag.String("ops", "127.0.0.1:8081", "the `address` of /status, /metrics and /ready, for operators only")
	policies  = flag.String("policies", "policies.yaml", "the configuration `file`")
	database  = flag.String("db", "", "a SQLite `file` or PostgreSQL URL for durable writes (default $DATABASE_URL or checkout.db; with -simulate, a temporary file)")
	simulate  = flag.Bool("simulate", false, "start simulated banks, and use them instead of the banks configured in the environment")
	traffic   = flag.Bool("traffic", false, "with -simulate, simulate customers and an outage every two minutes")
)

func main() {
	flag.Parse()
	if err := runService(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runService() error {
	if *traffic && !*simulate {
		return errors.New("-traffic makes payments, so it requires -simulate")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal terminates the process immediately

	metrics, err := ops.Start()
	if err != nil {
		return err
	}
	var banks banksim.Banks
	if *simulate {
		if banks, err = banksim.Start(); err != nil {
			return err
		}
		defer banks.Close()
		slog.Info("simulated banks", "sber", banks.Sber.GetURL(), "orbit", banks.Orbit.GetURL())
	}
	if *simulate && *database == "" { // simulated banks must never resolve real writes
		dir, err := os.MkdirTemp("", "checkout-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		*database = filepath.Join(dir, "checkout.db")
		slog.Info("durable writes", "db", *database)
	}
	service, err := app.New(ctx, *policies, cmp.Or(*database, os.Getenv("DATABASE_URL"), "checkout.db"))
	if err != nil {
		return err
	}
	defer service.Queue.Close()
	service.Ops.Handle("GET /metrics", metrics)
	service.ReloadOnHangup(ctx)

	clientListener, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}
	opsListener, err := net.Listen("tcp", *listenOps)
	if err != nil {
		return err
	}
	url, opsURL := "http://"+clientListener.Addr().String(), "http://"+opsListener.Addr().String()
	slog.Info("serving", "url", url, "status", opsURL+"/status", "metrics", opsURL+"/metrics")

	servers, ctx := errgroup.WithContext(ctx)
	servers.Go(func() error { return app.Serve(ctx, clientListener, otelhttp.NewHandler(service, "checkout")) })
	servers.Go(func() error { return app.Serve(ctx, opsListener, service.Ops) })
	servers.Go(func() error { return service.Queue.Run(ctx) })
	if *traffic {
		go demo.GenerateTraffic(ctx, url, banks)
	}
	return servers.Wait()
}
