package outguard_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

func newHTTP2Config() *http.Server { return &http.Server{HTTP2: new(http.HTTP2Config)} }

func runWithEachProtocol(t *testing.T, test func(t *testing.T, config *http.Server)) {
	for name, config := range map[string]*http.Server{"http1": {}, "http2": newHTTP2Config()} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, config) }) })
	}
}

// countFailedWrites sends writeCount writes from each of callerCount goroutines.
func countFailedWrites(ctx context.Context, c client, callerCount, writeCount int) int {
	var failedCount atomic.Int32
	runConcurrently(callerCount, func(int) {
		for range writeCount {
			if _, err := c.callOnce(ctx); err != nil {
				failedCount.Add(1)
			}
		}
	})
	return int(failedCount.Load())
}

func expectNoFailedWrite(t *testing.T, c client, callerCount, writeCount int) {
	t.Helper()
	if actual := countFailedWrites(t.Context(), c, callerCount, writeCount); actual != 0 {
		t.Errorf("%d of %d writes failed, expected 0", actual, callerCount*writeCount)
	}
}

func expectBreakerState(t *testing.T, c client, expected policy.State) {
	t.Helper()
	if actual := c.getEngine().GetBreaker().GetState(); actual != expected {
		t.Errorf("the breaker is %v, expected %v", actual, expected)
	}
}

func TestParallelWritesRespectStreamLimit(t *testing.T) {
	for _, streamLimit := range []int{1, 8, 32} {
		t.Run(fmt.Sprint(streamLimit), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				config := &http.Server{HTTP2: &http.HTTP2Config{MaxConcurrentStreams: streamLimit}}
				b := startRelayedBank(t, config, respondAfter(4*time.Second, respondPaid))
				expectNoFailedWrite(t, b.newDefaultClient(t), 100, 2)
				b.expectCounts(t, 200, 200)
				if actual, limit := len(b.getLinks()), 2*(100/streamLimit+1); actual > limit {
					t.Errorf("opened %d connections, expected at most %d", actual, limit)
				}
			})
		})
	}
}

func TestSilentConnectionIsReplaced(t *testing.T) {
	for _, cancelAfter := range []time.Duration{200 * time.Millisecond, 2 * time.Second, time.Minute} {
		t.Run(cancelAfter.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := startRelayedBank(t, newHTTP2Config(), respondPaid)
				c := b.newDefaultClient(t)
				expectNoFailedWrite(t, c, 1, 3)
				b.dropPackets()
				const interval = 100 * time.Millisecond
				runConcurrently(200, func(i int) {
					delay := time.Duration(i) * interval
					time.Sleep(delay)
					ctx, cancel := context.WithCancel(t.Context())
					defer time.AfterFunc(cancelAfter, cancel).Stop()
					if _, err := c.callOnce(ctx); err != nil && (delay >= 4*time.Second || fault.OutcomeOf(err) != fault.Unknown && !errors.Is(err, context.Canceled)) {
						t.Errorf("the write %v after the connection became silent: %v", delay, err)
					}
				})
				if !b.getLinks()[0].isClientClosed.Load() {
					t.Error("the silent connection is still open")
				}
			})
		})
	}
}

func TestCloseClosesSilentConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startRelayedBank(t, newHTTP2Config(), respondPaid)
		c := b.newDefaultClient(t)
		expectNoFailedWrite(t, c, 1, 3)
		b.dropPackets()
		expectFault(t, readAndCancel(t.Context(), c), fault.Integration, fault.NotApplied, context.Canceled)
		c.sys.Close()
		if synctest.Wait(); !b.getLinks()[0].isClientClosed.Load() {
			t.Error("the connection is still open")
		}
	})
}

func TestSlowResponseKeepsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startRelayedBank(t, newHTTP2Config(), respondAfter(9*time.Second, respondPaid))
		expectNoFailedWrite(t, b.newDefaultClient(t), 2, 3)
		if actual := len(b.getLinks()); actual != 1 {
			t.Errorf("opened %d connections, expected 1", actual)
		}
	})
}

func TestServerRestartDoesNotOpenBreaker(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, config *http.Server) {
		b := startRelayedBank(t, config, respondPaid)
		c := b.newDefaultClient(t)
		expectNoFailedWrite(t, c, 30, 5)
		b.closeUpstreams()
		runConcurrently(30, func(int) {
			if _, err := c.callOnce(t.Context()); err == nil || fault.OutcomeOf(err) != fault.Unknown {
				t.Errorf("a write on a closed connection returned %v, expected Unknown", err)
			}
		})
		expectNoFailedWrite(t, c, 30, 1)
		b.expectCounts(t, 180, 180)
	})
}

func TestConnectionLossRetiresIdleConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startRelayedBank(t, new(http.Server), respondPaid)
		c := b.newDefaultClient(t)
		expectNoFailedWrite(t, c, 10, 2)
		time.Sleep(time.Second)
		// As after a load balancer's failover, each old connection is reset when it is next used.
		oldCount := len(b.getLinks())
		b.setScript(resetConnection, respondPaid)
		_, _ = c.callOnce(t.Context())
		expectNoFailedWrite(t, c, 1, 1)
		if actual := len(b.getLinks()); actual != oldCount+1 {
			t.Errorf("opened %d connections after the loss, expected 1", actual-oldCount)
		}
	})
}

func TestOutageOpensBreaker(t *testing.T) {
	for name, startOutage := range map[string]func(relayedBank){
		"no response": func(b relayedBank) { b.setScript(blockUntilCancelled) },
		"every connection is reset": func(b relayedBank) {
			b.setScript(func(*receivedRequest) { b.closeUpstreams() })
		},
		"every dial fails": func(b relayedBank) {
			b.dialUpstream = func() (net.Conn, error) { return nil, errors.New("connection refused") }
			b.closeUpstreams()
		},
	} {
		t.Run(name, func(t *testing.T) {
			runWithEachProtocol(t, func(t *testing.T, config *http.Server) {
				b := startRelayedBank(t, config, respondPaid)
				c := b.newDefaultClient(t)
				expectNoFailedWrite(t, c, 10, 5)
				startOutage(b)
				countFailedWrites(t.Context(), c, 10, 40)
				expectBreakerState(t, c, policy.Open)
			})
		})
	}
}

func TestFailedHandshakeFailsNoWaitingCall(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, config *http.Server) {
		isHTTP2, b := config.HTTP2 != nil, startRelayedBank(t, config, respondPaid)
		time.AfterFunc(relayRoundTrip+time.Millisecond, b.closeUpstreams)
		expectNoFailedWrite(t, b.newDefaultClient(t), 30, 2)
		b.expectCounts(t, 60, 60)
		if actual := len(b.getLinks()); isHTTP2 && actual != 2 {
			t.Errorf("opened %d connections, expected 2", actual)
		}
	})
}

// countFailedPeriodicWrites sends 20 writes, and sleeps for idleTime after each.
func countFailedPeriodicWrites(t *testing.T, c client, idleTime time.Duration) (failedCount int) {
	for range 20 {
		failedCount += countFailedWrites(t.Context(), c, 1, 1)
		time.Sleep(idleTime)
	}
	return failedCount
}

func TestServerIdleTimeoutIsHonoured(t *testing.T) {
	for name, test := range map[string]struct {
		keepAlive      string
		firstIdleTime  time.Duration
		expectedFailed int
	}{
		"announced":                   {"max=100, Timeout=1", 0, 0},
		"learned from an idle close":  {"", time.Minute, 0},
		"learned from a failed write": {"", 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := startRelayedBank(t, &http.Server{IdleTimeout: time.Second}, applyCharge(respondWith(200, "paid", "Keep-Alive", test.keepAlive)))
				c := b.newDefaultClient(t)
				expectNoFailedWrite(t, c, 1, 1)
				time.Sleep(test.firstIdleTime)
				if actual := countFailedPeriodicWrites(t, c, time.Second-relayRoundTrip/2); actual != test.expectedFailed {
					t.Errorf("%d writes failed, expected %d", actual, test.expectedFailed)
				}
				b.expectCounts(t, 21-test.expectedFailed, 21-test.expectedFailed)

				connCount := len(b.getLinks())
				countFailedPeriodicWrites(t, c, 300*time.Millisecond)
				if actual := len(b.getLinks()) - connCount; actual > 1 {
					t.Errorf("opened %d connections for writes well within the timeout, expected at most 1", actual)
				}
			})
		})
	}
}

func TestRestartIsNotLearnedAsIdleTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startRelayedBank(t, new(http.Server), respondPaid)
		c := b.newDefaultClient(t)
		expectNoFailedWrite(t, c, 1, 1)
		time.Sleep(time.Second)
		b.closeUpstreams()
		time.Sleep(time.Second)
		countFailedPeriodicWrites(t, c, time.Second)
		if actual := len(b.getLinks()); actual > 4 {
			t.Errorf("opened %d connections for 21 writes, expected at most 4", actual)
		}
	})
}

func TestAddressChangeIsFollowed(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, config *http.Server) {
		previous, next := startRelayedBank(t, config, respondPaid), startRelayedBank(t, &http.Server{HTTP2: config.HTTP2}, respondPaid)
		c := previous.newDefaultClient(t)
		expectNoFailedWrite(t, c, 1, 1)
		previous.dialUpstream = next.dialUpstream
		if actual := countFailedPeriodicWrites(t, c, 9*time.Second); actual != 0 {
			t.Errorf("%d writes failed, expected 0", actual)
		}
		requestCount := len(next.getRequests())
		expectNoFailedWrite(t, c, 1, 1)
		next.expectCounts(t, requestCount+1, requestCount+1)
		if !previous.getLinks()[0].isClientClosed.Load() {
			t.Error("the connection to the previous address is open after 3 minutes")
		}
	})
}

func startHalfOpenClient(t *testing.T) (*bank, client) {
	b := startInMemoryBank(t)
	c := b.newClient(t, noRetry)
	tripBreaker(t, b, c)
	time.Sleep(30 * time.Second)
	return b, c
}

func TestParallelReadsCloseHalfOpenBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, c := startHalfOpenClient(t)
		b.setScript(respondAfter(relayRoundTrip, respondPaid))
		for range 2 {
			group, ctx := errgroup.WithContext(t.Context())
			for range 4 {
				group.Go(func() error { return getError(c.callRead(ctx)) })
			}
			_ = group.Wait()
		}
		expectBreakerState(t, c, policy.Closed)
	})
}

func TestLongStreamsCloseHalfOpenBreaker(t *testing.T) {
	for _, streamCount := range []int{1, 3} {
		t.Run(fmt.Sprint(streamCount), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, c := startHalfOpenClient(t)
				b.setScript(func(received *receivedRequest) {
					_ = http.NewResponseController(received.w).Flush()
					blockUntilCancelled(received)
				})
				for range streamCount {
					go outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) ([]byte, error) { //nolint:errcheck // cancelled when the test ends
						response, err := c.getEngine().SendRequest(ctx, &engine.Request{Method: "GET", Class: engine.ClassRead, Streamed: true})
						if err != nil {
							return nil, err
						}
						return io.ReadAll(response.Stream)
					})
				}
				time.Sleep(2 * time.Second)
				b.setScript(respondPaid)
				for range 3 {
					actual, err := c.callRead(t.Context())
					expectResult(t, actual, err, "paid")
				}
				expectBreakerState(t, c, policy.Closed)
			})
		})
	}
}
