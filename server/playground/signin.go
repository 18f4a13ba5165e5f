package playground

import (
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
)

// tokenTTL can be short, since the page signs in for each operation.
const tokenTTL = time.Hour

// Account is someone whom the picker offers.
type Account struct {
	Subject     string       `json:"subject"`
	Description string       `json:"description"`
	Scopes      []auth.Scope `json:"-"`
}

// signIn gives an account's token to the playground's own page, on this machine.
// It must stay a POST: CrossOriginProtection lets every GET pass.
func signIn(sign func(auth.Caller) (string, error), accounts []Account) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !isLocal(r) {
			http.Error(w, "signing in works only on this machine, at localhost or a loopback address", http.StatusForbidden)
			return
		}
		account, offered := lo.Find(accounts, func(account Account) bool { return account.Subject == r.PathValue("subject") })
		if !offered {
			http.NotFound(w, r)
			return
		}
		token, err := sign(auth.Caller{Subject: account.Subject, Scopes: account.Scopes, ExpiresAt: time.Now().Add(tokenTTL)})
		if err != nil {
			http.Error(w, "this server cannot sign tokens", http.StatusInternalServerError)
			return
		}
		answer(w, map[string]string{"token": token})
	}))
}

// isLocal checks the Host as well as the peer. A site that points its own name at
// 127.0.0.1 (DNS rebinding) is both a local peer and the same origin.
func isLocal(r *http.Request) bool {
	return isLoopback(r.RemoteAddr) && isLoopback(r.Host)
}

func isLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
