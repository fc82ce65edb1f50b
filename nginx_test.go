//go:build nginx && unix

package outguard_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
)

// nginxConfig keeps every file in the prefix directory. Its arguments are the loopback
// address with the listen parameters, the server's directives, and the bank's URL.
const nginxConfig = `daemon off; pid nginx.pid; error_log stderr error;
events { worker_connections 1024; }
http {
	access_log off;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	server {
		listen %s ssl;
		ssl_certificate server.pem; ssl_certificate_key server.pem; ssl_protocols TLSv1.2 TLSv1.3;
		%s
		location / { proxy_pass %s; proxy_next_upstream off; }
	}
}`

// startNginx starts nginx in front of a bank, behind a relay.
func startNginx(t *testing.T, listenParameters, directives string) (relayedBank, *os.Process) {
	b, directory := startBank(t, respondPaid), t.TempDir()
	placeholder := httptest.NewTLSServer(nil) // supplies a free port and a certificate
	placeholder.Close()
	address := placeholder.Listener.Addr().String()
	key, err := x509.MarshalPKCS8PrivateKey(placeholder.TLS.Certificates[0].PrivateKey)
	serverPEM := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: placeholder.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	command := exec.Command("nginx", "-p", directory, "-c", "nginx.conf", "-e", "stderr")
	command.Stderr = t.Output()
	if err := errors.Join(err,
		os.WriteFile(filepath.Join(directory, "server.pem"), serverPEM, 0o600),
		os.WriteFile(filepath.Join(directory, "nginx.conf"), fmt.Appendf(nil, nginxConfig, address+" "+listenParameters, directives, b.url), 0o600),
		command.Start(),
	); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = command.Process.Signal(syscall.SIGTERM), command.Wait() })

	dial := func() (net.Conn, error) { return net.Dial("tcp", address) }
	waitForNginx(t, "start", func() bool {
		conn, err := dial()
		return err == nil && conn.Close() == nil
	})
	b.url = placeholder.URL
	return relayedBank{b, newRelay(t, dial), placeholder.Certificate()}, command.Process
}

func waitForNginx(t *testing.T, action string, isDone func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !isDone(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("nginx did not %s within 30s", action)
		}
	}
}

func TestNginxStreamLimit(t *testing.T) {
	for _, streamLimit := range []int{8, 32} {
		t.Run(fmt.Sprint(streamLimit), func(t *testing.T) {
			b, _ := startNginx(t, "http2", fmt.Sprintf("http2_max_concurrent_streams %d;", streamLimit))
			expectNoFailedWrite(t, b.newDefaultClient(t), 100, 1)
			// With no latency, SETTINGS arrives while the first requests are being written.
			for range 9 {
				expectNoFailedWrite(t, b.newClient(t, outguard.Settings{TLS: b.getTLSConfig(), Dial: new(net.Dialer).DialContext}), 100, 1)
			}
			b.expectCounts(t, 1000, 1000)
		})
	}
}

func TestNginxSilentConnection(t *testing.T) {
	b, _ := startNginx(t, "http2", "")
	c := b.newDefaultClient(t)
	expectNoFailedWrite(t, c, 1, 3)
	b.dropPackets()
	for failedCount := 0; readAndCancel(t.Context(), c) != nil; {
		if failedCount++; failedCount == 5 {
			t.Fatal("5 reads were cancelled after 2s each, expected a new connection")
		}
	}
	waitForNginx(t, "lose the silent connection", b.getLinks()[0].isClientClosed.Load)
}

func TestNginxReload(t *testing.T) {
	const callerCount = 30
	for name, listenParameters := range map[string]string{"http1": "", "http2": "http2"} {
		t.Run(name, func(t *testing.T) {
			b, process := startNginx(t, listenParameters, "")
			c := b.newDefaultClient(t)
			expectNoFailedWrite(t, c, callerCount, 3)
			var appliedCount, unknownCount atomic.Int32
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			done := make(chan struct{})
			go func() {
				defer close(done)
				runConcurrently(callerCount, func(int) {
					for ctx.Err() == nil {
						switch _, err := c.callOnce(t.Context()); {
						case err == nil:
							appliedCount.Add(1)
						case fault.OutcomeOf(err) == fault.Unknown:
							unknownCount.Add(1)
						default:
							t.Errorf("a write failed: %v", err)
							stop()
						}
					}
				})
			}()
			oldLinks := b.getLinks()
			if err := process.Signal(syscall.SIGHUP); err != nil {
				t.Error(err)
			}
			for _, link := range oldLinks {
				waitForNginx(t, "reload", link.isClientClosed.Load)
			}
			stop()
			<-done
			expectBreakerState(t, c, policy.Closed)
			applied, unknown := int(appliedCount.Load())+3*callerCount, unknownCount.Load()
			if received := len(b.getRequests()); received < applied || received > applied+int(unknown) || unknown > callerCount {
				t.Errorf("the bank received %d writes; %d were reported as applied and %d as unknown", received, applied, unknown)
			}
			t.Logf("%d writes were unknown", unknown)
		})
	}
}

func TestNginxKeepAliveTimeout(t *testing.T) {
	for name, directive := range map[string]string{"announced": "keepalive_timeout 1 1;", "learned": "keepalive_timeout 1;"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, _ := startNginx(t, "", directive)
			c := b.newDefaultClient(t)
			if name == "learned" {
				expectNoFailedWrite(t, c, 1, 1)
				waitForNginx(t, "close the idle connection", b.getLinks()[0].isClientClosed.Load)
			}
			for range 4 {
				expectNoFailedWrite(t, c, 1, 1)
				time.Sleep(time.Second - relayRoundTrip/2)
			}
		})
	}
}
