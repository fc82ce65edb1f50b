package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

// report is a set of the outcomes that the workers have reported for an order.
type report uint32

const (
	reportedApplied report = 1 << iota
	reportedNotApplied
	reportedUnknown
)

const (
	actionPay    = "pay"
	actionCancel = "cancel"
	clientCount  = 64
)

// clients submit each order to the workers, and repeat it as real clients do.
type clients struct {
	httpClient                 *http.Client
	reports                    []atomic.Uint32 // by order
	startedCount, requestCount atomic.Int64
	interruptedCount           atomic.Int64 // requests whose worker was killed
}

func newClients(socketPath string, orderCount int) *clients {
	return &clients{reports: make([]atomic.Uint32, orderCount), httpClient: &http.Client{Timeout: time.Minute, Transport: &http.Transport{
		DisableKeepAlives: true, // so that a repeat may reach another worker
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socketPath)
		},
	}}}
}

// submitOrders returns when every order has had a response.
func (c *clients) submitOrders(ctx context.Context) {
	var group sync.WaitGroup
	for range clientCount {
		group.Go(func() {
			for order := c.startedCount.Add(1) - 1; order < int64(len(c.reports)) && ctx.Err() == nil; order = c.startedCount.Add(1) - 1 {
				c.submitOrder(ctx, int(order))
			}
		})
	}
	group.Wait()
}

func (c *clients) submitOrder(ctx context.Context, order int) {
	random := rand.New(rand.NewPCG(*seed, uint64(order)))
	var concurrent sync.WaitGroup
	defer concurrent.Wait()
	switch n := random.IntN(100); {
	case n < 5: // a double click
		concurrent.Go(func() { c.sendRequest(ctx, actionPay, order) })
	case n < 7:
		concurrent.Go(func() { c.sendRequest(ctx, actionCancel, order) })
	}
	result := c.sendRequest(ctx, actionPay, order)
	for result == reportedUnknown && random.IntN(3) > 0 && policy.SleepWithContext(ctx, time.Duration(random.IntN(50))*time.Millisecond) {
		if random.IntN(10) == 0 {
			c.sendRequest(ctx, actionCancel, order)
		}
		result = c.sendRequest(ctx, actionPay, order)
	}
	if random.IntN(10) == 0 { // the client lost the response
		c.sendRequest(ctx, actionPay, order)
	}
}

// sendRequest repeats the request until a worker responds, and records the response.
func (c *clients) sendRequest(ctx context.Context, action string, order int) report {
	for ; ctx.Err() == nil; c.interruptedCount.Add(1) {
		c.requestCount.Add(1)
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("http://localhost/%s/%d", action, order), nil)
		resp, err := c.httpClient.Do(req)
		if err != nil {
			continue
		}
		body, err := io.ReadAll(resp.Body)
		if _ = resp.Body.Close(); err == nil && len(body) == 1 {
			c.reports[order].Or(uint32(body[0]))
			return report(body[0])
		}
	}
	return 0
}
