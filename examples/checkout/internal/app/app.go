// Package app assembles and runs the service.
package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/status"
	"github.com/outguard-dev/outguard/webhook"

	"example.com/checkout/internal/adapter/orbit"
	"example.com/checkout/internal/adapter/queued"
	"example.com/checkout/internal/adapter/sber"
	"example.com/checkout/internal/core/payment"
	"example.com/checkout/internal/edge"
)

// shutdownTimeout is longer than timeout.call in policies.yaml, so that shutdown
// leaves no payment in doubt.
const shutdownTimeout = 20 * time.Second

// Service is the clients' API.
type Service struct {
	http.Handler
	// Ops serves operators. The status page shows idempotency keys, so it needs a separate listener.
	Ops *http.ServeMux
	// Queue stores the durable writes. The caller must run it, and close it last.
	Queue *durable.Queue
	cfg   outguard.Config
}

// New returns the service, set up from the policies file and the environment.
// database is a SQLite file or a PostgreSQL URL.
func New(ctx context.Context, policies, database string) (*Service, error) {
	cfg, err := outguard.LoadConfig(policies)
	if err != nil {
		return nil, err
	}
	login := sber.Login{User: os.Getenv("SBER_USER"), Password: os.Getenv("SBER_PASSWORD")}
	token, webhookSecret := os.Getenv("ORBIT_TOKEN"), os.Getenv("ORBIT_WEBHOOK_SECRET")
	if login.User == "" || login.Password == "" || token == "" || webhookSecret == "" {
		return nil, errors.New("set SBER_USER, SBER_PASSWORD, ORBIT_TOKEN and ORBIT_WEBHOOK_SECRET")
	}
	sberBank, err := sber.New(cfg, login)
	if err != nil {
		return nil, err
	}
	orbitBank, err := orbit.New(cfg, token)
	if err != nil {
		return nil, err
	}
	orbitVerifier, err := orbit.NewVerifier(webhookSecret)
	if err != nil {
		return nil, err
	}

	queue, err := openQueue(ctx, database)
	if err != nil {
		return nil, err
	}

	mux := http.NewServeMux()
	edge.MountRoutes(mux, "sber", payment.NewService(sberBank), queued.New(queue, "sber", sberBank, sberBank.LookUp))
	queuedOrbit := queued.New(queue, "orbit", orbitBank, nil)
	edge.MountRoutes(mux, "orbit", payment.NewService(orbitBank), queuedOrbit)
	orbitInbox := queuedOrbit.DefineInbox(queue, "orbit", orbit.ParseChargeEvent)
	mux.Handle("POST /webhooks/orbit", webhook.NewHandler(orbitVerifier, orbitInbox.StoreEvent))
	anyBank := queued.NewFailover(queue, "any",
		queued.Bank{Name: "orbit", Gateway: orbitBank},
		queued.Bank{Name: "sber", Gateway: sberBank, LookUp: sberBank.LookUp})
	edge.MountRoutes(mux, "any", payment.NewService(anyBank), anyBank)

	page := status.New(sberBank, orbitBank)
	page.AddSection("Durable writes", queue.Status)
	ops := http.NewServeMux()
	ops.Handle("/status", page)
	ops.Handle("/ready/sber", status.Ready(sberBank, nil))
	ops.Handle("/ready/orbit", status.Ready(orbitBank, nil))
	return &Service{Handler: mux, Ops: ops, Queue: queue, cfg: cfg}, nil
}

// ReloadOnHangup reloads the policies file on each SIGHUP, until ctx is done.
func (s *Service) ReloadOnHangup(ctx context.Context) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	context.AfterFunc(ctx, func() {
		signal.Stop(hangups)
		close(hangups)
	})
	go func() {
		for range hangups {
			if err := s.cfg.Reload(); err != nil {
				slog.Error("policies are unchanged", "error", err)
			} else {
				slog.Info("policies reloaded")
			}
		}
	}()
}

// Serve handles requests on l until ctx is done, and then waits for in-flight requests.
func Serve(ctx context.Context, l net.Listener, service http.Handler) error {
	server := &http.Server{Handler: service, ReadTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 16 << 10}
	serveErr := make(chan error, 1)
	go func() { serveErr <- server.Serve(l) }()
	select {
	case err := <-serveErr:
		return err
	case <-ctx.Done():
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		return server.Shutdown(ctx)
	}
}
