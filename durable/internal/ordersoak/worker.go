package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/internal/dburl"
	"github.com/outguard-dev/outguard/fault"
)

// envDatabase makes the process a worker. Its arguments are the banks' URLs, and
// its file descriptor 3 is the listener that all workers share.
const envDatabase = "OUTGUARD_SOAK_DATABASE"

const attemptTimeout = time.Second

var (
	queueConfig = durable.Config{Timeout: 4 * time.Second, Wait: 50 * time.Millisecond, MaxWait: time.Second}
	errDeclined = fault.New(fault.Domain, "the card was declined")
)

type receipt struct {
	Status   string `json:"status"`
	Declined bool   `json:"declined,omitzero"`
}

type operation = durable.Operation[command, receipt]

// runWorker serves clients and runs the queue, until it is killed or its stdin is closed.
func runWorker(ctx context.Context) error {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	var routes []durable.Route[command, receipt]
	for i, name := range bankNames {
		system, err := outguard.NewSystem(name, outguard.Config{Defaults: outguard.Settings{
			Idempotency: outguard.Idempotency{Header: "Idempotency-Key", Lifetime: time.Hour},
			Timeout:     outguard.TimeoutSettings{Attempt: attemptTimeout, Call: 3 * attemptTimeout},
			Retry:       outguard.RetrySettings{Attempts: 2, Wait: 10 * time.Millisecond, MaxWait: 100 * time.Millisecond},
			Breaker:     outguard.BreakerSettings{Window: 8, MinCalls: 4, OpenFor: 200 * time.Millisecond},
		}})
		if err != nil {
			return err
		}
		a := adapter{name, flag.Arg(i), system}
		routes = append(routes, durable.Route[command, receipt]{Name: name, Method: a.chargeOrder, LookUp: a.findCharge})
	}
	queue, err := durable.Open(ctx, dburl.ParseAddress(os.Getenv(envDatabase)), queueConfig)
	if err != nil {
		return err
	}
	// Even orders prefer one bank, and odd orders the other.
	operations := [2]*operation{
		durable.Define(queue, durable.Spec[command, receipt]{Name: "even", Routes: routes}),
		durable.Define(queue, durable.Spec[command, receipt]{Name: "odd", Routes: []durable.Route[command, receipt]{routes[1], routes[0]}}),
	}
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{action}/{order}", func(w http.ResponseWriter, r *http.Request) {
		order, _ := strconv.Atoi(r.PathValue("order"))
		_, _ = w.Write([]byte{byte(handleRequest(r.Context(), operations[order%2], r.PathValue("action"), order))})
	})
	if *withWebhooks {
		handler, err := newWebhookHandler(queue, operations)
		if err != nil {
			return err
		}
		mux.Handle(webhookPath, handler)
	}
	stopped := make(chan error, 3)
	go func() { stopped <- (&http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}).Serve(listener) }()
	go func() { stopped <- queue.Run(ctx) }()
	go func() { _, err := io.Copy(io.Discard, os.Stdin); stopped <- err }()
	return <-stopped
}

func handleRequest(ctx context.Context, op *operation, action string, order int) (result report) {
	var err error
	if key := strconv.Itoa(order); action == actionPay {
		_, err = op.Submit(ctx, key, command{order})
	} else if err = op.CancelWrite(ctx, key); err == nil {
		return reportedNotApplied
	} else if errors.Is(err, fault.ErrNotFound) {
		return reportedUnknown
	}
	switch {
	case err == nil, fault.OutcomeOf(err) == fault.Applied:
		return reportedApplied
	case fault.OutcomeOf(err) == fault.NotApplied:
		return reportedNotApplied
	}
	return reportedUnknown
}

// adapter calls one bank.
type adapter struct {
	name, url string
	system    *outguard.System
}

func (a adapter) chargeOrder(ctx context.Context, cmd command) (receipt, error) {
	body, _ := json.Marshal(cmd) // a struct of integers always encodes
	if a.name == "keyed" {
		return outguard.Keyed(ctx, a.system, strconv.Itoa(cmd.Order), func(ctx outguard.KeyedContext) (receipt, error) {
			return a.sendRequest(ctx, http.MethodPost, "/keyed", body)
		})
	}
	return outguard.Once(ctx, a.system, func(ctx outguard.OnceContext) (receipt, error) {
		return a.sendRequest(ctx, http.MethodPost, "/unkeyed", body)
	})
}

func (a adapter) findCharge(ctx context.Context, cmd command) (receipt, error) {
	r, err := outguard.Read(ctx, a.system, func(ctx outguard.ReadContext) (receipt, error) {
		return a.sendRequest(ctx, http.MethodGet, fmt.Sprint("/charges?order=", cmd.Order), nil)
	})
	if status, ok := errors.AsType[*outguard.StatusError](err); ok && status.Status == http.StatusNotFound {
		return r, durable.ErrNotApplied
	}
	return r, err
}

func (a adapter) sendRequest(ctx context.Context, method, target string, body []byte) (r receipt, err error) {
	req, err := http.NewRequestWithContext(ctx, method, a.url+target, bytes.NewReader(body))
	if err != nil {
		return r, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := a.system.HTTPClient().Do(req)
	if err != nil {
		return r, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return r, errors.New(resp.Status)
	}
	if err := json.NewDecoder(resp.Body).Decode(&r); err != nil {
		return r, err
	}
	if r.Declined {
		return r, fault.Refused(errDeclined)
	}
	if r.Status != "paid" {
		return r, fault.New(fault.Integration, "the status is not listed")
	}
	return r, nil
}
