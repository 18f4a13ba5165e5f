package app

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// apiTLS is nil without a certificate. The files are read again at most once a second, so a renewal needs no restart.
func (s Settings) apiTLS() (*tls.Config, error) {
	if s.TLSCertificate == "" && s.TLSKey == "" {
		return nil, nil
	}
	var current atomic.Pointer[tls.Certificate]
	load := func() error {
		pair, err := tls.LoadX509KeyPair(s.TLSCertificate, s.TLSKey)
		if err == nil {
			current.Store(&pair)
		}
		return err
	}
	if load() != nil { // whose error would quote a key that was given in place of its path
		return nil, fmt.Errorf("%sTLS_CERTIFICATE and TLS_KEY must be the paths of a PEM certificate and its key", Prefix)
	}
	reload := rate.Sometimes{Interval: time.Second}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		reload.Do(func() {
			if err := load(); err != nil {
				slog.Warn("keeping the last certificate", "error", err)
			}
		})
		return current.Load(), nil
	}}, nil
}
