package server

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/rs/cors"
)

// Origins are the other sites whose pages may call the API.
type Origins []string

var originPattern = regexp.MustCompile(`^(\*|[a-zA-Z][\w+.-]*://[^/*?#]*\*?[^/*?#]*)$`)

// UnmarshalText reads origins, separated by commas. Each may hold one *.
func (o *Origins) UnmarshalText(list []byte) error {
	for entry := range strings.FieldsFuncSeq(string(list), isSeparator) {
		entry = strings.TrimSuffix(entry, "/")
		if !originPattern.MatchString(entry) {
			return errors.New("each entry must be an origin without a path, such as https://app.example.com or https://*.example.com")
		}
		*o = append(*o, entry)
	}
	return nil
}

// cors allows credentials to nobody, since no cookie is honoured.
func (o Origins) cors() *cors.Cors {
	options := cors.Options{
		AllowedOrigins: o, AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodPut}, AllowedHeaders: []string{"*"},
		ExposedHeaders: []string{"Retry-After", "Content-Disposition"}, MaxAge: 7200,
	}
	if len(o) == 0 { // which the library would take for all
		options.AllowOriginFunc = func(string) bool { return false }
	}
	return cors.New(options)
}

// mayOpenSocket does what browsers leave to the server. Programs other than browsers send no origin.
func (s *server) mayOpenSocket(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	page, err := url.Parse(origin)
	return origin == "" || s.cors.OriginAllowed(r) || err == nil && strings.EqualFold(page.Host, r.Host) ||
		strings.HasPrefix(s.PublicURL+"/", origin+"/")
}
