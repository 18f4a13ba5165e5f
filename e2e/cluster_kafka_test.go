//go:build cluster

package e2e

import (
	"slices"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
)

func TestClusterKafkaWithTheOperatorsTopicsAndThroughEachDrill(t *testing.T) {
	ctx := t.Context()
	dir, stack := ownKafka(t)
	broker := stack.Settings()["REFRACT_KAFKA_BROKERS"]
	connect := func() *kadm.Client {
		admin, err := kadm.NewOptClient(kgo.SeedBrokers(broker))
		require.NoError(t, err)
		t.Cleanup(admin.Close)
		return admin
	}

	// Every test's namespace starts with t_. Its topics can be read and written, and none can be created.
	admin, anyone := connect(), "User:*"
	for _, rights := range []*kadm.ACLBuilder{
		kadm.NewACLs().Allow(anyone).Topics("t_").ResourcePatternType(kadm.ACLPatternPrefixed).Operations(kadm.OpRead, kadm.OpWrite),
		kadm.NewACLs().Allow(anyone).Groups("t_").ResourcePatternType(kadm.ACLPatternPrefixed).Operations(kadm.OpRead),
		// Alter and Create are for the operator. The broker needs ClusterAction to reach its own controller.
		kadm.NewACLs().Allow(anyone).Clusters().ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpAlter, kadm.OpCreate, kadm.OpClusterAction),
	} {
		_, err := admin.CreateACLs(ctx, rights)
		require.NoError(t, err)
	}
	noCreating := kadm.NewACLs().Deny(anyone).DenyHosts("*").Clusters().ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpCreate)
	forbid := func() {
		_, err := admin.CreateACLs(ctx, noCreating)
		require.NoError(t, err)
	}
	forbid()

	app := apptest.Start(t, apptest.Option{"KAFKA_BROKERS": broker, "KAFKA_REPLICATION": "1", "KAFKA_RETENTION": "36h"})
	ana := app.SignUp("ana")
	require.ErrorContains(t, app.Stores().DeadLetters().Replay(ctx, nil), "is missing, and cannot be created: TOPIC_AUTHORIZATION_FAILED")
	app.StopWorkers()
	_, err := admin.DeleteACLs(ctx, noCreating)
	require.NoError(t, err)
	for _, topic := range event.AllTopics {
		app.Eventually("the operator has made the topic", func() bool {
			_, err := admin.CreateTopic(ctx, 3, 1, nil, app.Settings.Namespace+"."+string(topic))
			return err == nil
		})
	}
	forbid()
	app.StartWorkers()

	arrives := func(word, post string) {
		app.Eventually(word+" is found", func() bool {
			return slices.Equal(apptest.IDs(ana.Try(apptest.SearchQuery, V{"query": word}).Get("data.searchPosts")), []string{post})
		})
	}
	arrives("provided", ana.Post("provided"))

	for _, action := range []string{"stop", "freeze"} {
		require.NoError(t, devstack.Drill(ctx, dir, action, "kafka"))
		post := ana.Post(action)
		require.Error(t, app.Stores().Kafka.Ping(ctx))
		require.NoError(t, devstack.Drill(ctx, dir, "start", "kafka"))
		arrives(action, post)
	}

	// The ACLs go too, so Refract makes the topics itself.
	require.NoError(t, devstack.Drill(ctx, dir, "wipe", "kafka"))
	arrives("wiped", ana.Post("wiped"))
	admin, name := connect(), app.Settings.Namespace+".posts"
	topics, err := admin.ListTopics(ctx, name)
	require.NoError(t, err)
	require.Len(t, topics[name].Partitions, 2)
	configs, err := admin.DescribeTopicConfigs(ctx, name)
	require.NoError(t, err)
	require.Contains(t, xslices.Map(configs[0].Configs, func(c kadm.Config) string { return c.Key + "=" + c.MaybeValue() }), "retention.ms=129600000")
	app.CatchUp()
	app.RequireNoDrift()

	app.StopWorkers()
	require.NoError(t, stack.Stop())
	_, err = devstack.Start(ctx, devstack.Options{Dir: dir, Only: []string{"kafka"}, Kafka: devstack.Embedded})
	require.ErrorContains(t, err, "this stack's events are in the apache broker")
}
