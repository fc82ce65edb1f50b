package outguard

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestConfigTLSFilesCompleteHandshake(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()

	pair := server.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	for name, block := range map[string]*pem.Block{
		"cert.pem": {Type: "CERTIFICATE", Bytes: pair.Certificate[0]},
		"key.pem":  {Type: "PRIVATE KEY", Bytes: key},
	} {
		if err := os.WriteFile(filepath.Join(directory, name), append([]byte("\ufeff"), pem.EncodeToMemory(block)...), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	assertGetSucceeds(t, directory, "defaults: {tls: {ca: cert.pem}}\nsystems: {bank: {tls: {cert: cert.pem, key: key.pem}}}", server.URL)
}

func TestConfigSendsRequestThroughProxy(t *testing.T) {
	bank := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the proxy was bypassed") }))
	defer bank.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.RequestURI != bank.URL+"/" {
			t.Errorf("the proxy received a request for %s", r.RequestURI)
		}
	}))
	defer proxy.Close()
	assertGetSucceeds(t, t.TempDir(), "systems:\n  bank:\n    proxy: "+proxy.URL, bank.URL)
}

// assertGetSucceeds fails the test unless the system "bank" gets a 200 from url.
func assertGetSucceeds(t *testing.T, directory, policiesYAML, url string) {
	t.Helper()
	cfg, err := loadPolicies(t, directory, policiesYAML)
	if err != nil {
		t.Fatal(err)
	}
	system, err := NewSystem("bank", cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer system.Close()
	status, err := Read(t.Context(), system, func(ctx ReadContext) (int, error) {
		req, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		resp, err := system.HTTPClient().Do(req)
		if err != nil {
			return 0, err
		}
		return resp.StatusCode, resp.Body.Close()
	})
	if status != http.StatusOK || err != nil {
		t.Errorf("actual %d, %v", status, err)
	}
}
