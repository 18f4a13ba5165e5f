package app

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// mainDatabase is the name of the main database, also where it holds the bills.
const mainDatabase = "postgres"

type namedDatabase struct{ name, url string }

// nextDatabase finds the commas between databases. A URL with several hosts has commas of its own.
var nextDatabase = regexp.MustCompile(`,\s*([\w.-]+=\w+://)`)

// billDatabases is the main database, unless others are named.
func (s Settings) billDatabases() (databases []namedDatabase, err error) {
	for entry := range strings.FieldsSeq(nextDatabase.ReplaceAllString(s.BillDatabases, " $1")) {
		name, url, _ := strings.Cut(entry, "=")
		if !strings.Contains(url, "://") || strings.Contains(name, "://") || name == "" {
			return nil, errors.New(Prefix + "BILL_DATABASES must be NAME=URL pairs, separated by commas")
		}
		if slices.ContainsFunc(databases, func(other namedDatabase) bool { return other.name == name }) {
			return nil, fmt.Errorf("%sBILL_DATABASES names %s twice", Prefix, name)
		}
		databases = append(databases, namedDatabase{name, url})
	}
	if len(databases) == 0 {
		databases = []namedDatabase{{mainDatabase, s.DatabaseURL}}
	}
	return databases, nil
}
