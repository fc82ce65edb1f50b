//go:build redis

package redislimit_test

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/redislimit"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func findFreeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// startServer starts the program REDIS_SERVER, or redis-server, on a loopback address
// and without persistence.
func startServer(t *testing.T, address string) (stop func()) {
	host, port, _ := net.SplitHostPort(address)
	server := exec.Command(cmp.Or(os.Getenv("REDIS_SERVER"), "redis-server"), "--bind", host, "--port", port, "--save", "", "--dir", t.TempDir())
	output, err := server.StdoutPipe()
	requireNoError(t, err)
	requireNoError(t, server.Start())
	stop = func() { _, _ = server.Process.Kill(), server.Wait() }
	t.Cleanup(stop)
	var log strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(output, &log)); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept connections") {
			return stop
		}
	}
	t.Fatalf("the server exited:\n%s", &log)
	return nil
}

const burst = 5

// newReplica returns a system whose bucket does not refill during a test.
func newReplica(t *testing.T, name, address string) *outguard.System {
	client := redis.NewClient(&redis.Options{Addr: address})
	t.Cleanup(func() { _ = client.Close() })
	system, err := outguard.NewSystem(name, outguard.Config{
		Defaults:  outguard.Settings{RateLimit: outguard.RateLimitSettings{PerSecond: 0.001, Burst: burst, Store: redislimit.New(client, "test:")}},
		Telemetry: outguard.Telemetry{Logger: slog.New(slog.DiscardHandler)},
	})
	requireNoError(t, err)
	return system
}

// countPermittedCalls makes 4 × burst calls on each replica.
func countPermittedCalls(t *testing.T, replicas ...*outguard.System) (count int) {
	t.Helper()
	for i := range 4 * burst * len(replicas) {
		_, err := outguard.Read(t.Context(), replicas[i%len(replicas)], func(outguard.ReadContext) (bool, error) { return true, nil })
		if err == nil {
			count++
		} else if _, hasRetryAfter := fault.RetryAfter(err); !errors.Is(err, fault.ErrRateLimited) || !hasRetryAfter {
			t.Fatalf("actual %v, expected fault.ErrRateLimited with a delay", err)
		}
	}
	return count
}

func TestReplicasShareTheLimitWhileTheServerIsUp(t *testing.T) {
	address := findFreeAddress(t)
	stop := startServer(t, address)
	a, b := newReplica(t, "bank", address), newReplica(t, "bank", address)
	if actual := countPermittedCalls(t, a, b); actual != burst {
		t.Errorf("two replicas made %d calls, expected %d", actual, burst)
	}
	if actual := countPermittedCalls(t, newReplica(t, "mailer", address)); actual != burst {
		t.Errorf("another system made %d calls, expected %d", actual, burst)
	}

	stop()
	if actual := countPermittedCalls(t, a, b); actual != 2*burst {
		t.Errorf("with the server down, two replicas made %d calls, expected %d", actual, 2*burst)
	}

	// The local buckets are now empty, and the restarted server's is full.
	startServer(t, address)
	count := 0
	for deadline := time.Now().Add(time.Minute); count < burst && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		count += countPermittedCalls(t, a, b)
	}
	if count != burst {
		t.Errorf("after a restart, two replicas made %d calls, expected %d", count, burst)
	}
}

func TestReservationsAreSpacedAndRejectionsReserveNothing(t *testing.T) {
	address := findFreeAddress(t)
	startServer(t, address)
	client := redis.NewClient(&redis.Options{Addr: address})
	defer client.Close()
	store := redislimit.New(client, "test:")
	var actual []time.Duration
	for range 6 {
		wait, err := store.ReserveToken(t.Context(), "bank", 1.0/3600, 2, 150*time.Minute)
		requireNoError(t, err)
		actual = append(actual, wait.Round(time.Hour)/time.Hour)
	}
	if expected := "[0 0 1 2 3 3]"; fmt.Sprintf("%d", actual) != expected {
		t.Errorf("actual waits of %d hours, expected %s", actual, expected)
	}
	if ttl := client.TTL(t.Context(), "test:bank").Val(); ttl.Round(time.Hour) != 4*time.Hour {
		t.Errorf("the key expires in %v, expected 4h", ttl)
	}
}
