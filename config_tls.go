package outguard

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// tlsFiles are the paths of PEM files.
type tlsFiles struct {
	CA   string `yaml:"ca"`
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// loadConfig reads the files, relative to directory. It returns nil if there are none.
func (t tlsFiles) loadConfig(directory string, report problemReporter) *tls.Config {
	if t == (tlsFiles{}) {
		return nil
	}
	readFile := func(key, path string) ([]byte, bool) {
		if path == "" {
			return nil, false
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(directory, path)
		}
		data, err := os.ReadFile(path)
		// The path is omitted: it may come from a variable that contains the key itself.
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			report(key, "cannot be read: "+e.Err.Error()+"; give the path of a PEM file, absolute or relative to this file")
		}
		return bytes.TrimPrefix(data, []byte("\ufeff")), err == nil
	}
	cfg := &tls.Config{}
	if ca, ok := readFile("tls.ca", t.CA); ok {
		cfg.RootCAs = x509.NewCertPool()
		if !cfg.RootCAs.AppendCertsFromPEM(ca) {
			report("tls.ca", "contains no PEM certificate; convert a DER file with `openssl x509 -inform der`")
		}
	}
	cert, hasCert := readFile("tls.cert", t.Cert)
	key, hasKey := readFile("tls.key", t.Key)
	switch {
	case t.Cert != "" && t.Key == "":
		report("tls.key", "is missing; set it to the path of the certificate's private key, which may be in the same file")
	case t.Cert == "" && t.Key != "":
		report("tls.cert", "is missing; set it to the path of the key's certificate, which may be in the same file")
	case hasCert && hasKey:
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			report("tls.cert", "and tls.key cannot be used: "+err.Error()+"; give a PEM certificate and its unencrypted PEM key")
		}
		cfg.Certificates = []tls.Certificate{pair}
	}
	return cfg
}
