package storeurl

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// TLSOptions are for the stores whose clients cannot name certificates in a URL.
const TLSOptions = "tls_ca_file, tls_cert_file and tls_key_file"

// TakeTLS removes the TLSOptions, and returns their config, which is nil unless the URL has the secure scheme.
func (u URL) TakeTLS(secureScheme string) (*tls.Config, error) {
	authority, certificate, key := u.Take("tls_ca_file"), u.Take("tls_cert_file"), u.Take("tls_key_file")
	if u.Scheme != secureScheme {
		if authority+certificate+key != "" {
			return nil, fmt.Errorf("%s need the scheme %s://", TLSOptions, secureScheme)
		}
		return nil, nil
	}
	config := &tls.Config{}
	if authority != "" {
		pem, err := os.ReadFile(authority)
		if err != nil {
			return nil, fmt.Errorf("tls_ca_file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("tls_ca_file holds no PEM certificate")
		}
	}
	if certificate+key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("tls_cert_file and tls_key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
