package main

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/devstack/testenv"
	"github.com/refract/refract/internal/auth"
)

// password is in every secret of these tests, and must appear in no output.
const password = "hunter2"

// unreachable are settings for stores that are all down.
func unreachable(closed string) []string {
	at := "://refract:" + password + "@" + closed
	return []string{
		"REFRACT_DATABASE_URL=postgres" + at + "/main", "REFRACT_BILL_DATABASES=one=postgres://" + closed + "/one?password=" + password,
		"REFRACT_MONGO_URL=mongodb" + at, "REFRACT_REDIS_URL=rediss" + at, "REFRACT_SEARCH_URL=https" + at,
		"REFRACT_KAFKA_BROKERS=kafka+ssl" + at + "?sasl_mechanism=plain",
		"REFRACT_TRADES_URL=https" + at, "REFRACT_TRADES_TOKEN=" + password, "REFRACT_OTLP_URL=http" + at, "REFRACT_TRACE_RATIO=1",
		"REFRACT_TOKEN_SECRET=" + password + someSecret, "REFRACT_SEAL_SECRET=" + password + someSecret, "REFRACT_LOG_LEVEL=debug",
	}
}

func TestASecretFromAFile(t *testing.T) {
	token := succeed(t, []string{"REFRACT_TOKEN_SECRET_FILE=" + file(t, someSecret+"\r")}, "token", "ana")
	caller, err := auth.NewTokens(someSecret).Check(t.Context(), "Bearer "+token)
	require.NoError(t, err)
	require.Equal(t, "ana", caller.Subject)
}

func TestABadSettingIsNamedAndNotRepeated(t *testing.T) {
	t.Parallel()
	closed := testenv.FreePort(t).Addr()
	fill := strings.NewReplacer("HOST", closed, "SECRET!", password, "EMPTY!", file(t, ""), "TEXT!", file(t, password))
	// Each key is a list of settings. The error must name the first of them, and contain the map's value.
	for settings, cause := range map[string]string{
		"DATABASE_URL=postgres://u:12/SECRET!@HOST/db":             "percent-encoded",
		"DATABASE_URL=postgres://u:a@SECRET!@HOST/db":              "percent-encoded",
		"DATABASE_URL=u:SECRET!@HOST/db?sslmode=require":           "must look like",
		"DATABASE_URL=password = SECRET! host=127.0.0.1 port=x":    "invalid port",
		"DATABASE_URL=host=127.0.0.1 password=a SECRET!":           "keyword/value",
		"BILL_DATABASES=one=postgres://u:SECRET!@HOST?sslmode=yes": "sslmode is invalid",
		"MONGO_URL=mongodb://u:SECRET!:x":                          "must look like",
		"MONGO_URL=mongodb://u:SECRET!@HOST/?SECRET!=%zz":          "percent-encoded",
		"MONGO_URL=mongodb://HOST/?tls=SECRET!":                    "invalid option",
		"REDIS_URL=redis://:SECRET!%@HOST":                         "percent-encoded",
		"REDIS_URL=redis://:SECRET!@HOST/%zz":                      "parse",
		"REDIS_URL=redis://:SECRET!@HOST?tls_ca_file=TEXT!":        "need the scheme rediss://",
		"REDIS_URL=rediss://:SECRET!@HOST?tls_ca_file=TEXT!":       "no PEM certificate",
		"SEARCH_URL=https://u:1#SECRET!@HOST":                      "percent-encoded",
		"SEARCH_URL=https://HOST?api_key=SECRET!":                  "the only options",
		"SEARCH_URL=https://u:p@HOST;SEARCH_API_KEY=SECRET!":       "keep one",
		"KAFKA_BROKERS=u:SECRET!@HOST":                             "sasl_mechanism must be",
		"KAFKA_BROKERS=kafka://SECRET!@HOST?sasl_mechanism=PLAIN":  "a user and a password",
		"KAFKA_BROKERS=ssl://HOST":                                 "kafka+ssl://",
		"KAFKA_BROKERS=kafka://HOST?password=SECRET!":              "the only options",
		"OTLP_URL=http://127.0.0.1:1/SECRET!@HOST":                 "percent-encoded",
		"JWKS_URL=u:SECRET!@HOST":                                  "http or https",

		"TOKEN_SECRET=SECRET!;TOKEN_ISSUER=http://HOST;TOKEN_AUDIENCE=a": "at least 32",
		"TOKEN_AUDIENCE=,;TOKEN_ISSUER=http://HOST":                      "needs both",
		"TOKEN_ISSUER=;JWKS_URL=http://HOST;TOKEN_AUDIENCE=a":            "needs both",
		"TOKEN_ISSUER=urn:idp;TOKEN_AUDIENCE=a":                          "unless REFRACT_JWKS_URL",
		"OTHER_SEAL_SECRETS=SECRET!":                                     "at least 32",
		"SEAL_SECRET_FILE=TEXT!":                                         "both set",
		"SEAL_SECRET_FILE=SECRET!;SEAL_SECRET=":                          "no such file",
		"MAX_DEPTH=SECRET!":                                              "invalid syntax",
		"REDIS_URL=redis://:SECRET!@HOST,HOST":                           "need the option cluster=true",
		"REDIS_URL=redis://HOST?cluster=SECRET!":                         "true or false",
		"REDIS_URL=redis://:SECRET!@HOST/1?cluster=true":                 "only database 0",
		"KAFKA_REPLICATION=-1":                                           "0 for the broker's default",
		"KAFKA_RETENTION=1m":                                             "at least 1h",
		"RATE_LIMIT=-1":                                                  "0 for no limit",
		"TRUSTED_PROXIES=10.0.0.0/8,SECRET!":                             "CIDR range",
		"ALLOWED_ORIGINS=app.example.com":                                "must be an origin",
		"TLS_CERTIFICATE=TEXT!;TLS_KEY=SECRET!":                          "PEM certificate",
		"SEARCH_API_KEY_FILE=EMPTY!":                                     "empty file",
	} {
		variables := strings.Split(strings.ReplaceAll(";"+fill.Replace(settings), ";", ";REFRACT_"), ";")[1:]
		name, _, _ := strings.Cut(variables[0], "=")
		serve := launch(t, slices.Concat(unreachable(closed), variables), "serve", anyPort)
		require.Equal(t, "refract:", serve.await(t, `(refract:|serving)`), settings)
		expectRefusal(t, serve.wait(t), exitFailed, name, cause)
		assert.NotContains(t, serve.output(), password, settings)
	}
}

func TestNoPasswordShowsWhileTheStoresAreDown(t *testing.T) {
	t.Parallel()
	closed := testenv.FreePort(t).Addr()
	settings := append(unreachable(closed),
		"REFRACT_JWKS_URL=https://u:"+password+"@"+closed+"?key="+password, "REFRACT_TOKEN_ISSUER=idp", "REFRACT_TOKEN_AUDIENCE=refract")
	serve, work := launch(t, settings, "serve", anyPort), launch(t, settings, "work")
	commands := []*process{launch(t, settings, "status"), launch(t, settings, "status", "--json"), launch(t, settings, "migrate")}
	for _, command := range commands {
		require.Equal(t, exitFailed, command.wait(t).code)
	}
	require.Contains(t, commands[0].output(), "down: postgres, one, mongo, search, redis, kafka")
	serve.await(t, `(keys could not be fetched)`)
	work.await(t, `(kafka is unavailable)`)
	serve.end(t, syscall.SIGTERM)
	work.end(t, syscall.SIGTERM)
	for _, p := range append(commands, serve, work) {
		assert.Contains(t, p.output(), "connection refused", p.cmd.Args[1:])
		assert.NotContains(t, p.output(), password, p.cmd.Args[1:])
	}
}
