package playground_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/server/playground"
)

type headers = map[string]string

const thisMachine = "127.0.0.1:50000"

func visit(method, url, peer string, sent headers) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, url, nil)
	request.RemoteAddr = peer
	for name, value := range sent {
		request.Header.Set(name, value)
	}
	sign := func(caller auth.Caller) (string, error) { return "token of " + caller.Subject, nil }
	response := httptest.NewRecorder()
	playground.New(sign, []playground.Account{{Subject: "ana"}}).ServeHTTP(response, request)
	return response
}

func TestOnlyThePlaygroundsOwnPageSignsIn(t *testing.T) {
	ownPage := headers{"Sec-Fetch-Site": "same-origin"}
	for name, c := range map[string]struct {
		method, host, peer, subject string
		headers                     headers
		status                      int
	}{
		"at localhost":        {"POST", "localhost:8080", thisMachine, "ana", ownPage, http.StatusOK},
		"over IPv6":           {"POST", "[::1]:8080", "[::1]:50000", "ana", ownPage, http.StatusOK},
		"another site":        {"POST", "localhost:8080", thisMachine, "ana", headers{"Sec-Fetch-Site": "cross-site"}, http.StatusForbidden},
		"another port":        {"POST", "localhost:8080", thisMachine, "ana", headers{"Sec-Fetch-Site": "same-site"}, http.StatusForbidden},
		"an older browser":    {"POST", "localhost:8080", thisMachine, "ana", headers{"Origin": "https://other.example"}, http.StatusForbidden},
		"a rebound name":      {"POST", "localhost.other.example:8080", thisMachine, "ana", ownPage, http.StatusForbidden},
		"another machine":     {"POST", "localhost:8080", "192.0.2.1:50000", "ana", ownPage, http.StatusForbidden},
		"a link":              {"GET", "localhost:8080", thisMachine, "ana", nil, http.StatusMethodNotAllowed},
		"someone not offered": {"POST", "localhost:8080", thisMachine, "root", ownPage, http.StatusNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			response := visit(c.method, "http://"+c.host+"/playground/sign-in/"+c.subject, c.peer, c.headers)
			require.Equal(t, c.status, response.Code)
			require.Equal(t, c.status == http.StatusOK, gjson.Get(response.Body.String(), "token").Str == "token of "+c.subject)
		})
	}
}

func TestThePickerIsOfferedOnlyWhereItWorks(t *testing.T) {
	offered := func(peer string) string {
		return gjson.Get(visit("GET", "http://localhost/playground/setup.json", peer, nil).Body.String(), "accounts.#.subject").Raw
	}
	require.JSONEq(t, `["ana"]`, offered(thisMachine))
	require.JSONEq(t, `[]`, offered("192.0.2.1:50000"))
}

func TestTheBundleIsSentCompressedWhereItCanBeAndOnlyOnce(t *testing.T) {
	get := func(sent headers) *httptest.ResponseRecorder {
		return visit("GET", "http://localhost/playground/main.css", thisMachine, sent)
	}
	packed := get(headers{"Accept-Encoding": "gzip, br"})
	require.Equal(t, "gzip", packed.Header().Get("Content-Encoding"))
	reader, err := gzip.NewReader(packed.Body)
	require.NoError(t, err)
	styles, err := io.ReadAll(reader)
	require.NoError(t, err)
	require.Contains(t, string(styles), ".graphiql-container")

	require.Equal(t, string(styles), get(nil).Body.String())
	require.Equal(t, http.StatusNotModified, get(headers{"Accept-Encoding": "gzip", "If-None-Match": packed.Header().Get("ETag")}).Code)
}
