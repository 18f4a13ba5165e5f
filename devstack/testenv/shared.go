package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/internal/store/storeurl"
)

// sharedServers describes those that all tests share. One PostgreSQL server holds all their databases.
func sharedServers() (folder string, options devstack.Options) {
	if Clustered {
		return "test-cluster-" + string(Engine), devstack.Options{Search: Engine, Only: append(devstack.Clustered(), "search", "postgres", "kafka"), Kafka: devstack.Apache}
	}
	return "test-" + string(Engine), devstack.Options{Search: Engine, Only: []string{"search", "postgres", "mongo", "redis"}}
}

// Files in the shared servers' folder.
const (
	// usersLock is held shared by every test process. The kernel keeps the count, so a process
	// that is killed is counted out too.
	usersLock = "users.lock"
	// joinLock lets one process at a time look for the servers and start them.
	joinLock   = "join.lock"
	lingerFile = "linger"
	keeperLog  = "keeper.log"
)

// shared is this process's use of the shared servers. It lasts until the process ends.
type shared struct {
	postgres, mongo, redis, search url.URL
	// postgresEntry is where the product finds PostgreSQL: at the server itself, or at its pooler.
	postgresEntry url.URL
	// kafka is empty where each test has a broker of its own.
	kafka string

	// use is kept because a lock that is garbage-collected is released.
	use *flock.Flock
}

var joinShared = sync.OnceValues(func() (*shared, error) {
	dir, err := sharedDir()
	if err != nil {
		return nil, err
	}
	return join(context.Background(), dir)
})

func sharedDir() (string, error) {
	cache, err := devstack.CacheDir()
	if err != nil {
		return "", err
	}
	folder, _ := sharedServers()
	dir := filepath.Join(cache, folder)
	return dir, os.MkdirAll(dir, 0o755)
}

func join(ctx context.Context, dir string) (*shared, error) {
	linger := os.Getenv("REFRACT_TEST_LINGER")
	if _, err := time.ParseDuration(linger); linger != "" && err != nil {
		return nil, fmt.Errorf("REFRACT_TEST_LINGER must be a duration such as 30m: %w", err)
	}
	turn := flock.New(filepath.Join(dir, joinLock))
	if err := turn.Lock(); err != nil {
		return nil, err
	}
	defer turn.Close()

	// A keeper that is stopping holds this lock exclusively, so once we have it the servers either keep running or are gone.
	s := &shared{use: flock.New(filepath.Join(dir, usersLock))}
	if err := s.use.RLock(); err != nil {
		return nil, err
	}
	settings, err := ensureRunning(ctx, dir)
	if err == nil && linger != "" {
		err = os.WriteFile(filepath.Join(dir, lingerFile), []byte(linger), 0o600)
	}
	if err == nil {
		err = s.readURLs(settings)
	}
	if err != nil {
		return nil, errors.Join(err, s.use.Close())
	}
	return s, nil
}

func ensureRunning(ctx context.Context, dir string) (map[string]string, error) {
	settings, err := devstack.RunningSettings(dir)
	if err != nil {
		return startKeeper(ctx, dir)
	}
	// This brings back a server that has died since an earlier run.
	_, servers := sharedServers()
	for _, name := range servers.Only {
		if err := devstack.Drill(ctx, dir, "start", name); err != nil {
			return nil, err
		}
	}
	return settings, nil
}

func (s *shared) readURLs(settings map[string]string) error {
	for key, target := range map[string]*url.URL{
		"REFRACT_DATABASE_URL": &s.postgres, "REFRACT_MONGO_URL": &s.mongo,
		"REFRACT_SEARCH_URL": &s.search,
	} {
		if err := target.UnmarshalBinary([]byte(settings[key])); err != nil {
			return fmt.Errorf("read %s: %w", key, err)
		}
	}
	// net/url refuses a list of hosts.
	redis, err := storeurl.Parse(settings["REFRACT_REDIS_URL"])
	if err != nil {
		return err
	}
	s.redis = url.URL{Scheme: redis.Scheme, Host: strings.Join(redis.Hosts, ","), RawQuery: redis.Options.Encode()}
	s.kafka = settings["REFRACT_KAFKA_BROKERS"]
	return s.postgresEntry.UnmarshalBinary([]byte(cmp.Or(settings[devstack.PoolerSetting], settings["REFRACT_DATABASE_URL"])))
}

func databaseAt(server url.URL, database string) *url.URL {
	server.Path = "/" + database
	return &server
}
