// Package storeurl parses URLs that may hold a password. Its errors never quote the URL.
package storeurl

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
)

// URL is a parsed address. Unlike net/url's, it may have several hosts.
type URL struct {
	Scheme  string
	User    *url.Userinfo
	Hosts   []string
	Path    string
	Options url.Values
}

const host = `(?:\[[^\]@/?#]*\]|[^:@/?#,]*)(?::\d*)?`

// shape allows one @, before any / ? or #. If a password contains one of these unescaped, a
// lenient parser takes its tail for the host or the path, which then shows in every error.
var shape = regexp.MustCompile(`^([\w+.-]+)://([^@/?#]*@)?(` + host + `(?:,` + host + `)*)(/[^@?#]*)?(?:\?([^@#]*))?$`)

var errShape = errors.New("it must look like scheme://user:password@host:port/path?name=value, with any @ / ? # % or space inside a part percent-encoded")

func Parse(address string) (URL, error) {
	parts := shape.FindStringSubmatch(address)
	if parts == nil {
		return URL{}, errShape
	}
	credentials, err := url.Parse("//" + parts[2] + "host")
	if err != nil {
		return URL{}, errShape
	}
	options, err := url.ParseQuery(parts[5])
	if err != nil {
		return URL{}, errShape
	}
	return URL{strings.ToLower(parts[1]), credentials.User, strings.Split(parts[3], ","), parts[4], options}, nil
}

// Take removes an option, and returns its value.
func (u URL) Take(option string) string {
	defer u.Options.Del(option)
	return u.Options.Get(option)
}

func (u URL) String() string {
	address := u.Scheme + "://"
	if u.User != nil {
		address += u.User.String() + "@"
	}
	return strings.TrimSuffix(address+strings.Join(u.Hosts, ",")+u.Path+"?"+u.Options.Encode(), "?")
}
