package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/redis/go-redis/v9"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	mongooptions "go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/storetest"
	"github.com/refract/refract/internal/loop"
)

// failovers has the drill of each replicated store, and a rolling restart and an upgrade of Refract itself.
var failovers = map[string]func(*schedule, context.Context) error{
	"postgres": (*schedule).failPostgres, "mongo": (*schedule).failMongo, "kafka": (*schedule).failKafka,
	"redis": (*schedule).failRedis, "search": (*schedule).failSearch, "refract": (*schedule).restartEach, "upgrade": (*schedule).upgrade,
}

const failedOver = "a failover: "

// inOrder stops at the first step that fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func pausing(ctx context.Context, d time.Duration) func() error {
	return func() error { return lo.Ternary(loop.Pause(ctx, d), nil, ctx.Err()) }
}

func (s *schedule) noting(moment *time.Duration) func() error {
	return func() error { *moment = s.world.now(); return nil }
}

func until(ctx context.Context, what string, isSo func() bool) func() error {
	return func() error {
		return await(ctx, func() error { return lo.Ternary(isSo(), nil, errors.New("gave up waiting until "+what)) })
	}
}

// failOver times the recovery from the moment that lose returns, which is when a new primary is there. The clients work before and after each step.
func (s *schedule) failOver(ctx context.Context, name, target string, lose, comeBack func() error) error {
	work := pausing(ctx, 3*time.Second)
	return inOrder(work, func() error { return s.begin(fault{name: name, target: target, class: outage, begin: lose}) },
		func() error { return s.awaitFlow(ctx, failedOver+name) }, comeBack, work,
		func() error { return s.awaitFlow(ctx, "the old primary's return") })
}

func (s *schedule) address(name string) string { return lo.Must(devstack.Address(s.cluster.dir, name)) }

func (s *schedule) restartEach(ctx context.Context) error {
	for _, p := range s.cluster.processes() {
		if err := inOrder(pausing(ctx, 3*time.Second), func() error { return s.begin(fault{name: "restart " + p.role, target: p.name, begin: p.Restart}) },
			func() error { return s.awaitFlow(ctx, "a graceful restart") }); err != nil {
			return err
		}
	}
	return nil
}

func (s *schedule) failMongo(ctx context.Context) error {
	ask := func(member, command, path string) gjson.Result {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		client := lo.Must(mongo.Connect(mongooptions.Client().SetHosts([]string{s.address(member)}).SetDirect(true)))
		defer func() { _ = client.Disconnect(ctx) }()
		var reply bson.M
		_ = client.Database("admin").RunCommand(ctx, bson.M{command: 1}).Decode(&reply) // one that is down says nothing
		return gjson.Parse(fmt.Sprint(reply[path]))
	}
	var primary string
	electedAmong := func(members []string) func() error {
		return until(ctx, "a member is elected", func() (found bool) {
			primary, found = lo.Find(members, func(member string) bool { return ask(member, "hello", "isWritablePrimary").Bool() })
			return found
		})
	}
	if err := electedAmong(devstack.MongoMembers)(); err != nil {
		return err
	}
	old, others := primary, lo.Without(devstack.MongoMembers, primary)
	if err := s.failOver(ctx, "MongoDB elects", old, func() error { return inOrder(s.drill(ctx, "kill", old), electedAmong(others)) }, s.drill(ctx, "start", old)); err != nil {
		return err
	}

	// Alone, the primary takes writes for some seconds that no other member gets.
	old, others = primary, lo.Without(devstack.MongoMembers, primary)
	// A start after a kill raises this by one, and a rollback by another.
	rollbacks := ask(old, "replSetGetRBID", "rbid").Int()
	return s.failOver(ctx, "MongoDB rolls back", old, func() error {
		return inOrder(s.drill(ctx, "kill", others[0]), s.drill(ctx, "kill", others[1]), pausing(ctx, 3*time.Second), s.drill(ctx, "kill", old),
			s.drill(ctx, "start", others[0]), s.drill(ctx, "start", others[1]), electedAmong(others))
	}, func() error {
		return inOrder(s.drill(ctx, "start", old), until(ctx, "it rolls a write back", func() bool { return ask(old, "replSetGetRBID", "rbid").Int() > rollbacks+1 }))
	})
}

// failKafka kills the consumers' coordinator, and then another broker that leads a partition.
func (s *schedule) failKafka(ctx context.Context) error {
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(xslices.Map(devstack.KafkaBrokers, s.address)...), kgo.MetadataMinAge(100*time.Millisecond))
	if err != nil {
		return err
	}
	defer admin.Close()
	partitions := func() (all []kadm.PartitionDetail) {
		topics, _ := admin.ListTopicsWithInternal(ctx) // none while it fails
		topics.EachPartition(func(p kadm.PartitionDetail) { all = append(all, p) })
		return all
	}
	every := func(what string, isSo func(kadm.PartitionDetail) bool) func() error {
		return until(ctx, what, func() bool { all := partitions(); return len(all) > 0 && lo.EveryBy(all, isSo) })
	}
	coordinator := func() int32 { return admin.FindGroupCoordinators(ctx, s.cluster.Name+".notify").Sorted()[0].NodeID }
	for _, role := range []string{"coordinator", "leader"} {
		victim := coordinator()
		if role == "leader" {
			led, _ := lo.Find(partitions(), func(p kadm.PartitionDetail) bool { return p.Leader != victim })
			victim = led.Leader
		}
		if victim < 1 {
			return errors.New("no broker is a " + role)
		}
		broker := devstack.KafkaBrokers[victim-1]
		if err := s.failOver(ctx, "Kafka loses a "+role, broker, func() error {
			return inOrder(s.drill(ctx, "kill", broker), every("each partition has another leader", func(p kadm.PartitionDetail) bool { return p.Leader > 0 && p.Leader != victim }))
		}, func() error {
			return inOrder(s.drill(ctx, "start", broker), every("it is in sync", func(p kadm.PartitionDetail) bool { return len(p.ISR) == len(devstack.KafkaBrokers) }))
		}); err != nil {
			return err
		}
	}
	return nil
}

func (s *schedule) failRedis(ctx context.Context) error {
	const lostKey = "b" // which lies in the pair's slots
	old, next := devstack.RedisPair[0], devstack.RedisPair[1]
	primary, replica := redis.NewClient(&redis.Options{Addr: s.address(old)}), redis.NewClient(&redis.Options{Addr: s.address(next)})
	defer func() { _ = cmp.Or(primary.Close(), replica.Close()) }()
	says := func(state string) func() error {
		return until(ctx, "the replica has "+state, func() bool { return strings.Contains(replica.Info(ctx, "replication").Val(), state) })
	}
	return s.failOver(ctx, "Redis loses its latest keys", old, func() error {
		return inOrder(says("master_link_status:up"), s.drill(ctx, "freeze", next), func() error { return primary.ClientKillByFilter(ctx, "TYPE", "replica").Err() },
			func() error { return primary.Set(ctx, lostKey, "", 0).Err() }, pausing(ctx, 2*time.Second), s.drill(ctx, "kill", old), s.drill(ctx, "start", next), says("role:master"),
			func() error {
				return lo.Ternary(replica.Exists(ctx, lostKey).Val() == 0, nil, errors.New("no key was lost"))
			})
	}, func() error {
		isRead := func() bool { return strings.Contains(replica.Info(ctx, "commandstats").Val(), "cmdstat_get:") }
		return inOrder(until(ctx, "Refract reads from it", isRead), s.drill(ctx, "start", old))
	})
}

func (s *schedule) failSearch(ctx context.Context) error {
	shards := func(node, path string) gjson.Result {
		_, reply, _ := storetest.HTTP(ctx, http.MethodGet, lo.Must(devstack.SearchAsAdmin(s.cluster.dir, node))+"/_cat/shards?format=json", "") // none while it fails
		return gjson.Get(reply, path)
	}
	areStarted := func(node, which string) func() error {
		return until(ctx, "the shards have started", func() bool {
			return slices.Equal(lo.Uniq(xslices.Map(shards(node, which+".state").Array(), gjson.Result.String)), []string{"STARTED"})
		})
	}
	if err := areStarted(devstack.SearchNodes[0], "#")(); err != nil {
		return err
	}
	old := shards(devstack.SearchNodes[0], `#(prirep=="p")#|#(index%"*post_search*").node`).Str
	other := lo.Without(devstack.SearchNodes, old)[0]
	return s.failOver(ctx, "the search engine loses a primary shard", old, func() error {
		return inOrder(s.drill(ctx, "kill", old), until(ctx, "it is missed", func() bool { return !shards(other, `#(node=="`+old+`")`).Exists() }), areStarted(other, `#(prirep=="p")#`))
	}, func() error { return inOrder(s.drill(ctx, "start", old), areStarted(other, "#")) })
}
