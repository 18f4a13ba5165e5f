package pg

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/fault"
)

func TestOnlyALocalHostGoesUnverifiedByDefault(t *testing.T) {
	attempts := func(address string) string {
		parsed, err := parseConfig(address)
		require.NoError(t, err, address)
		return strings.Join(xslices.Map(attemptsByHost(&parsed.ConnConfig.Config), func(host []*pgconn.FallbackConfig) string {
			return strings.Join(xslices.Map(host, func(attempt *pgconn.FallbackConfig) string {
				switch {
				case attempt.TLSConfig == nil:
					return "plain"
				case attempt.TLSConfig.InsecureSkipVerify:
					return "unverified"
				}
				return attempt.TLSConfig.ServerName
			}), " or ")
		}), ", ")
	}
	t.Setenv("PGSSLMODE", "")
	for address, want := range map[string]string{
		"postgres://db.example/main":                        "db.example",
		"postgres://192.0.2.1/main?sslsni=0":                "192.0.2.1",
		"postgres://u:sslmode=disable@db.example/main":      "db.example",
		"postgres://localhost/main?host=db.example":         "db.example",
		"postgres://db.example/main?sslnegotiation=direct":  "db.example",
		"postgres://one.example,127.0.0.1,two.example/main": "one.example, unverified or plain, two.example",
		"postgres://localhost.example/main":                 "localhost.example",
		"host=db.example user=u":                            "db.example",
		"postgres://localhost/main":                         "unverified or plain",
		"postgres://[::1]/main":                             "unverified or plain",
		"postgres:///main?host=/run/postgresql":             "plain",
		"postgres://db.example/main?sslmode=disable":        "plain",
		"postgres://db.example/main?sslmode=prefer":         "unverified or plain",
		"host=db.example sslmode = require":                 "unverified",
	} {
		assert.Equal(t, want, attempts(address), address)
	}
	t.Setenv("PGSSLMODE", "require")
	assert.Equal(t, "unverified", attempts("postgres://db.example/main"))
}

// fullServer listens on loopback, with TLS unless that is nil, and tells each client that it has too many.
func fullServer(t *testing.T, secure *tls.Config) (port string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	turnAway := func(conn net.Conn) {
		defer conn.Close()
		backend := pgproto3.NewBackend(conn, conn)
		first, _ := backend.ReceiveStartupMessage()
		if _, asksForTLS := first.(*pgproto3.SSLRequest); asksForTLS {
			if secure == nil {
				_, _ = io.WriteString(conn, "N")
				return
			}
			_, _ = io.WriteString(conn, "S")
			secured := tls.Server(conn, secure)
			backend = pgproto3.NewBackend(secured, secured)
			_, _ = backend.ReceiveStartupMessage()
		}
		backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "53300", Message: "too many clients already"})
		_ = backend.Flush()
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go turnAway(conn)
		}
	}()
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return port
}

func TestARefusedServerIsExplained(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	// Its certificate is for example.com.
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600))
	plain, secured := fullServer(t, nil), fullServer(t, &tls.Config{Certificates: certified.TLS.Certificates})

	const gotThrough = `\(overloaded\).*too many clients`
	for address, want := range map[string]string{
		"example.com:" + plain + "/main":                       `\(denied\).*add sslmode=disable`,
		"example.com:" + plain + "/main?sslmode=disable":       gotThrough,
		"localhost:" + plain + "/main":                         gotThrough,
		"example.com:" + secured + "/main":                     `\(denied\).*add sslrootcert=FILE`,
		"example.com:" + secured + "/main?sslrootcert=" + ca:   gotThrough,
		"other.example:" + secured + "/main?sslrootcert=" + ca: `\(denied\).*not other.example`,
	} {
		parsed, err := parseConfig("postgres://refract@" + address)
		require.NoError(t, err)
		parsed.ConnConfig.LookupFunc = func(context.Context, string) ([]string, error) { return []string{"127.0.0.1"}, nil }
		db, err := open("postgres", parsed, time.Minute)
		require.NoError(t, err)
		_, forMigrating := db.Primary(t.Context())
		for _, err := range []error{db.Ping(t.Context()), db.Transact(t.Context(), func(Conn) error { return nil }), forMigrating} {
			assert.True(t, fault.Is(err, fault.CodeUnavailable), address)
			assert.Regexp(t, "(?s)"+want, err, address)
		}
		db.Close()
	}
}
