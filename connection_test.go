package outguard_test

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// newFailingDialer returns a dial function whose first failureCount dials fail.
func newFailingDialer(failureCount int32) func(context.Context, string, string) (net.Conn, error) {
	var dialCount atomic.Int32
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if dialCount.Add(1) <= failureCount {
			return nil, errors.New("connection refused")
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
}

func TestTLSUsesPrivateCAAndClientCertificate(t *testing.T) {
	b := &bank{script: []step{respondPaid}, keys: map[string]bool{}}
	server := httptest.NewUnstartedServer(b)
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	b.url = server.URL

	expectFault(t, getError(b.newClient(t, noRetry).callOnce(t.Context())), fault.Integration, fault.NotApplied)
	actual, err := b.newClient(t, outguard.Settings{TLS: &tls.Config{
		RootCAs:      server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs,
		Certificates: server.TLS.Certificates,
	}}).callOnce(t.Context())
	expectResult(t, actual, err, "paid")
	if received := b.getRequests()[0]; received.ProtoMajor != 2 || len(received.TLS.PeerCertificates) != 1 {
		t.Errorf("used %s with %d client certificates", received.Proto, len(received.TLS.PeerCertificates))
	}
}

func TestRequestUsesProxy(t *testing.T) {
	proxy, b := startBank(t, respondPaid), newUnreachableBank()
	actual, err := b.newClient(t, outguard.Settings{Proxy: strings.Replace(proxy.url, "//", "//user:s3cret@", 1)}).callOnce(t.Context())
	expectResult(t, actual, err, "paid")
	if received := proxy.getRequests()[0]; received.RequestURI != b.url+"/refunds" || received.Header.Get("Proxy-Authorization") == "" {
		t.Errorf("the proxy received %s with headers %v", received.RequestURI, received.Header)
	}
}

func TestSignErrorSendsNoRequest(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b, errHSM := startBank(t, respondPaid), errors.New("key store is locked")
		c := connect(b, outguard.Settings{Sign: func(*http.Request, []byte) error { return errHSM }})
		expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Unexpected, fault.NotApplied, errHSM)
		b.expectCounts(t, 0, 0)
	})
}

func TestInvalidHeaderIsValidationError(t *testing.T) {
	b := startBank(t, respondPaid)
	c := b.newClient(t, defaults)
	_, err := outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (engine.Response, error) {
		return c.getEngine().SendRequest(ctx, &engine.Request{Method: "POST", Header: http.Header{"Note": {"a\r\nb: c"}}})
	})
	expectFault(t, err, fault.Validation, fault.NotApplied)
	b.expectCounts(t, 0, 0)
}

func TestResponseLimitsApplyAfterDecompression(t *testing.T) {
	respondGzipped := func(code, size int) step {
		return func(received *receivedRequest) {
			respondWith(code, "", "Content-Encoding", "gzip")(received)
			w := gzip.NewWriter(received.w)
			_, _ = w.Write(make([]byte, size))
			_ = w.Close()
		}
	}
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b := startBank(t, respondGzipped(200, 1000), applyCharge(respondGzipped(200, 1001)), respondGzipped(400, 999))
		c := connect(b, outguard.Settings{Limits: outguard.LimitSettings{Reply: 1000, ErrorBody: 100}})
		actual, err := c.callRead(t.Context())
		expectResult(t, actual, err, string(make([]byte, 1000)))
		expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.Applied)

		_, err = c.callOnce(t.Context())
		if statusErr, ok := errors.AsType[*outguard.StatusError](err); !ok || len(statusErr.Raw) != 100 {
			t.Errorf("StatusError is %v, expected 100 bytes in Raw", statusErr)
		}
		b.expectCounts(t, 3, 1)
	})
}

func TestStreamClosesWhenVerbReturns(t *testing.T) {
	c := startBank(t, func(received *receivedRequest) {
		_ = http.NewResponseController(received.w).Flush()
		blockUntilCancelled(received)
	}).newClient(t, defaults)
	response, err := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (engine.Response, error) {
		return c.getEngine().SendRequest(ctx, &engine.Request{Method: "GET", Class: engine.ClassRead, Streamed: true})
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = io.ReadAll(response.Stream)
	expectMisuse(t, err, fault.NotApplied)
}

func TestBaseURLUserInfoIsSentAsBasicAuth(t *testing.T) {
	b := startBank(t, respondStatus(401))
	_, err := b.newClient(t, outguard.Settings{BaseURL: strings.Replace(b.url, "//", "//shop:s3cret@", 1)}).callRead(t.Context())
	if user, password, _ := b.getRequests()[0].BasicAuth(); user != "shop" || password != "s3cret" || strings.Contains(formatErrorTree(err), "s3cret") {
		t.Errorf("sent %q and %q, and failed with %v", user, password, err)
	}
}
