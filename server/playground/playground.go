// Package playground serves GraphiQL from the binary, with an example for each screen.
// `make playground` builds dist from the sources in ui.
package playground

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/auth"
)

//go:embed index.html dist examples
var files embed.FS

// policy keeps the page from every other host, and out of frames. GraphiQL's dialogs set styles inline.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// New returns the handler of "/" and of everything under "/playground/".
// Without accounts the page has no picker, and the route that signs in does not exist.
func New(sign func(auth.Caller) (string, error), accounts []Account) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", plain("index.html"))
	routes.HandleFunc("GET /playground/licenses.txt", plain("dist/licenses.txt"))
	routes.HandleFunc("GET /playground/main.js", compressed("dist/main.js.gz", "text/javascript; charset=utf-8"))
	routes.HandleFunc("GET /playground/main.css", compressed("dist/main.css.gz", "text/css; charset=utf-8"))
	routes.HandleFunc("GET /playground/setup.json", setup(accounts))
	if len(accounts) > 0 {
		routes.Handle("POST /playground/sign-in/{subject}", signIn(sign, accounts))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		routes.ServeHTTP(w, r)
	})
}

// Examples returns the operation of each tab, in order.
func Examples() []string {
	names, _ := fs.Glob(files, "examples/*.graphql") // only a malformed pattern fails
	return xslices.Map(names, func(name string) string { return string(embedded(name)) })
}

// setup tells the page its tabs, and whom this visitor may sign in as.
func setup(accounts []Account) http.HandlerFunc {
	examples := Examples()
	return func(w http.ResponseWriter, r *http.Request) {
		offered := []Account{}
		if isLocal(r) {
			offered = append(offered, accounts...)
		}
		answer(w, map[string]any{"examples": examples, "accounts": offered})
	}
}

func answer(w http.ResponseWriter, content any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(content)
}
