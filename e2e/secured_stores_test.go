package e2e

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/testenv"
	"github.com/refract/refract/e2e/apptest"
)

// storePassword holds what a URL must escape.
const storePassword = "hunter2@/:,#%+"

// authority is a private CA, and one certificate of its own that serves loopback servers and clients alike.
type authority struct {
	// Pair is the file of the certificate and its key.
	CA, Pair string
	server   *tls.Config
}

func newAuthority(t *testing.T) authority {
	issue := func(template, parent *x509.Certificate, parentKey *ecdsa.PrivateKey) ([]byte, *ecdsa.PrivateKey) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		require.NoError(t, err)
		if parentKey == nil {
			parentKey = key
		}
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
		require.NoError(t, err)
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), key
	}
	root := &x509.Certificate{Subject: pkix.Name{CommonName: rand.Text()}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	rootPEM, rootKey := issue(root, root, nil)
	leafPEM, key := issue(&x509.Certificate{Subject: pkix.Name{CommonName: "loopback"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, root, rootKey)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	a := authority{CA: filepath.Join(t.TempDir(), "ca.pem"), Pair: filepath.Join(t.TempDir(), "pair.pem")}
	require.NoError(t, os.WriteFile(a.CA, rootPEM, 0o600))
	require.NoError(t, os.WriteFile(a.Pair, append(leafPEM, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})...), 0o600))
	pair, err := tls.LoadX509KeyPair(a.Pair, a.Pair)
	require.NoError(t, err)
	a.server = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	a.server.ClientCAs.AppendCertsFromPEM(rootPEM)
	return a
}

// startServer runs one of the installed servers until the test ends, and returns its address.
func startServer(app *apptest.App, program string, args ...string) string {
	prefix, err := devstack.Install(app.T.Context(), nil)
	require.NoError(app.T, err)
	port := testenv.FreePort(app.T)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "PORT", strconv.Itoa(port.Number))
	}
	server := exec.Command(filepath.Join(prefix, "bin", program), args...)
	server.Dir = app.T.TempDir()
	require.NoError(app.T, server.Start())
	app.T.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	app.Eventually(program+" listens", func() bool {
		conn, err := net.Dial("tcp", port.Addr())
		return err == nil && conn.Close() == nil
	})
	return port.Addr()
}

func (a authority) startRedis(app *apptest.App) string {
	return startServer(app, "redis-server", "--bind", "127.0.0.1", "--port", "0", "--tls-port", "PORT", "--save", "",
		"--tls-cert-file", a.Pair, "--tls-key-file", a.Pair, "--tls-ca-cert-file", a.CA,
		"--user", "default", "off", "--user", "refract", "on", "allkeys", "allchannels", "+@all", ">"+storePassword)
}

func (a authority) startMongo(app *apptest.App) string {
	address := startServer(app, "mongod", "--bind_ip", "127.0.0.1", "--port", "PORT", "--dbpath", ".", "--nounixsocket", "--auth",
		"--wiredTigerCacheSizeGB", "0.25", "--tlsMode", "requireTLS", "--tlsCertificateKeyFile", a.Pair, "--tlsCAFile", a.CA)
	// The first user needs no password from loopback.
	client, err := mongo.Connect(options.Client().ApplyURI("mongodb://" + address + "/?tlsCAFile=" + a.CA + "&tlsCertificateKeyFile=" + a.Pair))
	require.NoError(app.T, err)
	defer func() { _ = client.Disconnect(context.Background()) }()
	require.NoError(app.T, client.Database("admin").RunCommand(app.T.Context(),
		bson.D{{Key: "createUser", Value: "refract"}, {Key: "pwd", Value: storePassword}, {Key: "roles", Value: bson.A{"readWriteAnyDatabase"}}}).Err())
	return address
}

var saslMechanisms = []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}

func (a authority) startKafka(t *testing.T) string {
	settings := []kfake.Opt{kfake.NumBrokers(2), kfake.TLS(a.server), kfake.EnableSASL()}
	for _, mechanism := range saslMechanisms {
		settings = append(settings, kfake.Superuser(mechanism, "by-"+mechanism, storePassword))
	}
	cluster, err := kfake.NewCluster(settings...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return strings.Join(cluster.ListenAddrs(), ",")
}

// secureSearch imitates the engine's security plugin. It takes storePassword as a password, and as an API key.
func (a authority) secureSearch(t *testing.T, engine string) string {
	target, err := url.Parse(engine)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != storePassword && !strings.EqualFold(r.Header.Get("Authorization"), "ApiKey "+storePassword) {
			http.Error(w, `{"error": {"type": "security_exception"}}`, http.StatusUnauthorized)
			return
		}
		r.Header.Del("Authorization") // which an engine with security of its own would check again
		forward.ServeHTTP(w, r)
	}))
	quiet := log.New(io.Discard, "", 0)
	front.TLS, front.Config.ErrorLog, forward.ErrorLog = a.server, quiet, quiet
	front.StartTLS()
	t.Cleanup(front.Close)
	return front.Listener.Addr().String()
}

// securePostgres adds TLS to a server, which checks the password itself.
func (a authority) securePostgres(t *testing.T, server string) string {
	return inFrontOf(t, server, func(client, _ net.Conn) net.Conn {
		const sslRequestBytes = 8
		_, _ = io.CopyN(io.Discard, client, sslRequestBytes)
		_, _ = io.WriteString(client, "S")
		return tls.Server(client, a.server)
	})
}
