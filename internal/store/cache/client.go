package cache

import (
	"context"
	"crypto/tls"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/refract/refract/internal/store/storeurl"
)

// NewClient takes a go-redis URL, which may also have the TLS file options and cluster=true.
func NewClient(address string) (redis.UniversalClient, error) {
	u, err := storeurl.Parse(address)
	if err != nil {
		return nil, err
	}
	secure, err := u.TakeTLS("rediss")
	if err != nil {
		return nil, err
	}
	switch cluster := u.Take("cluster"); {
	case cluster == "true":
		return clusterClient(u, secure)
	case cluster != "" && cluster != "false":
		return nil, errors.New("the option cluster must be true or false")
	case len(u.Hosts) > 1:
		return nil, errors.New("several hosts need the option cluster=true")
	}
	options, err := redis.ParseURL(u.String())
	if err != nil {
		return nil, err
	}
	if secure != nil {
		options.TLSConfig.RootCAs, options.TLSConfig.Certificates = secure.RootCAs, secure.Certificates
	}
	// A cache miss is quicker than a retry.
	options.ContextTimeoutEnabled, options.MaxRetries, options.DialerRetries = true, -1, 1
	options.OnConnect = refuseClusterNode
	return redis.NewClient(options), nil
}

func clusterClient(u storeurl.URL, secure *tls.Config) (redis.UniversalClient, error) {
	if u.Path != "" && u.Path != "/" && u.Path != "/0" {
		return nil, errors.New("a cluster has only database 0")
	}
	u.Hosts, u.Options["addr"] = u.Hosts[:1], append(u.Options["addr"], u.Hosts[1:]...)
	options, err := redis.ParseClusterURL(u.String())
	if err != nil {
		return nil, err
	}
	if secure != nil {
		// The parser's TLS config would expect the first host's name on every node.
		options.TLSConfig = secure
	}
	// A cluster client must follow redirects, and retries share that limit, so they cannot be turned off. Their pauses can.
	options.ContextTimeoutEnabled, options.DialerRetries, options.MinRetryBackoff, options.MaxRetryBackoff = true, 1, -1, -1
	// A dead node redirects nobody, so only a reload finds the replica that has taken over. The default is a minute.
	options.ClusterStateReloadInterval = 3 * time.Second
	return redis.NewClusterClient(options), nil
}

// refuseClusterNode reports a missing cluster=true. Otherwise the node would answer pings, and refuse most keys.
func refuseClusterNode(ctx context.Context, conn *redis.Conn) error {
	hello := redis.NewMapStringInterfaceCmd(ctx, "HELLO")
	if conn.Process(ctx, hello) == nil && hello.Val()["mode"] == "cluster" {
		return errors.New("the server is a node of a Redis Cluster: add cluster=true to REFRACT_REDIS_URL")
	}
	return nil
}
