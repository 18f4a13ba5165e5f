// Package storetest writes a marker to a store and looks for it, through the store's real client.
// The tests of devstack and testenv use it to tell kept data from lost, and up from down.
package storetest

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Names are all the stores, and Derived those that can be wiped.
var (
	Names   = []string{"postgres", "bills-1", "bills-2", "mongo", "redis", "search", "kafka"}
	Derived = Names[3:]
)

// A visit reports whether a store holds the marker, after writing it if asked to.
type visit func(ctx context.Context, address, namespace string, write bool) (bool, error)

var stores = map[string]struct {
	setting string
	visit   visit
}{
	"postgres": {"REFRACT_DATABASE_URL", visitPostgres},
	"bills-1":  {"REFRACT_BILL_DATABASES", visitPostgres},
	"bills-2":  {"REFRACT_BILL_DATABASES", visitPostgres},
	"mongo":    {"REFRACT_MONGO_URL", visitMongo},
	"redis":    {"REFRACT_REDIS_URL", visitRedis},
	"search":   {"REFRACT_SEARCH_URL", visitSearch},
	"kafka":    {"REFRACT_KAFKA_BROKERS", visitKafka},
}

// Address returns where settings say that a store is.
func Address(settings map[string]string, name string) string {
	value := settings[stores[name].setting]
	if entry := regexp.MustCompile(`(?:^|,)` + name + `=(.*?)(?:,[\w-]+=|$)`).FindStringSubmatch(value); entry != nil {
		return entry[1]
	}
	return value
}

func call(settings map[string]string, name string, write bool, limit time.Duration) (bool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return stores[name].visit(ctx, Address(settings, name), cmp.Or(settings["REFRACT_NAMESPACE"], "refract"), write)
}

// Mark writes the marker to a store that does not have it.
func Mark(t testing.TB, settings map[string]string, name string) {
	t.Helper()
	_, err := call(settings, name, true, time.Minute)
	require.NoError(t, err, "write to %s", name)
}

// Expect fails the test unless the store answers, with or without the marker.
func Expect(t testing.TB, settings map[string]string, name string, marked bool) {
	t.Helper()
	got, err := call(settings, name, false, time.Minute)
	require.NoError(t, err, "read from %s", name)
	assert.Equal(t, marked, got, "whether %s holds the marker", name)
}

// Patience is how long a store must stay silent to count as frozen.
const Patience = 300 * time.Millisecond

// ExpectSilence fails the test unless a read from the store hangs until its deadline.
func ExpectSilence(t testing.TB, settings map[string]string, name string) {
	t.Helper()
	began := time.Now()
	if _, err := call(settings, name, false, Patience); err == nil || time.Since(began) < Patience/2 {
		t.Errorf("%s should hang, but returned %v after %v", name, err, time.Since(began))
	}
}

// Dir is t.TempDir for servers, which under root could not enter that one.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "refract test ")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	resolved, err := filepath.EvalSymlinks(dir)
	require.NoError(t, err)
	return resolved
}
