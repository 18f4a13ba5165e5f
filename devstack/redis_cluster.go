package devstack

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9"
)

const redisSlots = 16384

var redisNodes = []string{"redis-1", "redis-2", "redis-3"}

// redisCluster is three primaries, each with a third of the slots.
var redisCluster = []server{redisNode(0), redisNode(1), redisNode(2)}

func redisNode(n int) server {
	srv := server{
		name:     redisNodes[n],
		peerPort: true,
		command: func(in instance) command {
			cmd := redisCommand(in)
			cmd.Argv = append(cmd.Argv, "--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(in.peerPort()), "--repl-diskless-sync-delay", "0", "--cluster-node-timeout", "5000")
			return cmd
		},
		join: func(ctx context.Context, in instance) error { return joinRedis(ctx, in, n) },
		ping: pingRedis,
		quit: syscall.SIGTERM,
	}
	if n == 0 {
		srv.setting, srv.value = "REFRACT_REDIS_URL", redisClusterURL
	}
	return srv
}

func redisClusterURL(in instance) string {
	return "redis://" + in.hosts(redisNodes...) + "?cluster=true"
}

// joinRedis succeeds once the node sees every slot served.
func joinRedis(ctx context.Context, in instance, n int) error {
	if err := pingRedis(ctx, in); err != nil {
		return err
	}
	client := redis.NewClient(&redis.Options{Addr: in.addr(), ContextTimeoutEnabled: true})
	defer client.Close()
	state, err := client.ClusterInfo(ctx).Result()
	if err != nil || strings.Contains(state, "cluster_state:ok") {
		return err
	}
	first := in.other(redisNodes[0])
	return errors.Join(errors.New("the cluster has not formed"),
		client.Do(ctx, "CLUSTER", "ADDSLOTSRANGE", n*redisSlots/len(redisNodes), (n+1)*redisSlots/len(redisNodes)-1).Err(),
		client.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", first.port(), first.peerPort()).Err())
}
