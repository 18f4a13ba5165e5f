//go:build cluster

package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/testenv"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
)

// ownKafka starts a broker for one test, since the shared one cannot be stopped.
func ownKafka(t *testing.T) (dir string, stack *devstack.Stack) {
	dir, err := os.MkdirTemp("/tmp", "refract kafka é ") // under root, the broker could not enter t.TempDir
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	stack, err = devstack.Start(t.Context(), devstack.Options{Dir: dir, Only: []string{"kafka"}, Kafka: devstack.Apache})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, stack.Stop()) })
	return dir, stack
}

func TestClusterKafkaLosesALogsEndAndThenABroker(t *testing.T) {
	ctx := t.Context()
	dir, stack := ownKafka(t)
	address := stack.Settings()["REFRACT_KAFKA_BROKERS"]
	app := apptest.Start(t, apptest.Option{"KAFKA_BROKERS": address, "KAFKA_REPLICATION": "1"})
	ana := app.SignUp("ana")
	app.CatchUp()
	awaitLogChecks(app)

	// The search's consumer cannot write, so only the topic has the posts when its files are emptied.
	app.Stop("search")
	ana.PostMany(6, "truncated")
	app.Settle("post_cards_g1")
	app.StopWorkers()
	require.NoError(t, devstack.Drill(ctx, dir, "kill", "kafka"))
	segments, err := filepath.Glob(filepath.Join(dir, "data", "kafka", app.TopicName(event.Posts)+"-*", "*.log"))
	require.NoError(t, err)
	require.NotEmpty(t, segments)
	for _, segment := range segments {
		require.NoError(t, os.Truncate(segment, 0))
	}
	require.NoError(t, devstack.Drill(ctx, dir, "start", "kafka"))
	app.Restore("search")
	app.StartWorkers()
	app.Eventually("the lost posts are found", func() bool { return len(ana.Find("truncated")) == 6 })

	admin, err := kadm.NewOptClient(kgo.SeedBrokers(address))
	require.NoError(t, err)
	defer admin.Close()
	startSecond := secondBroker(t, dir)
	stopSecond, posts := startSecond(), app.TopicName(event.Posts)
	app.Eventually("the second broker alone has a partition", func() bool {
		_, _ = admin.AlterPartitionAssignments(ctx, kadm.AlterPartitionAssignmentsReq{posts: {0: {2}}}) // refused until it has joined
		topics, _ := admin.ListTopics(ctx, posts)
		return slices.Equal(topics[posts].Partitions[0].Replicas, []int32{2})
	})
	requireFlowWithoutALeader(t, app, ana, func() func() {
		stopSecond()
		return func() { startSecond() }
	})
}

// secondBroker prepares a broker that joins a stack's. Its address and data outlast a stop.
func secondBroker(t *testing.T, dir string) (start func() (stop func())) {
	setting := func(file, name string) string {
		content, err := os.ReadFile(filepath.Join(dir, file))
		require.NoError(t, err)
		return regexp.MustCompile(`(?m)^` + name + `=.*$`).FindString(string(content))
	}
	prefix, err := devstack.InstallApacheKafka(t.Context(), io.Discard)
	require.NoError(t, err)
	port := testenv.FreePort(t)
	data, config := t.TempDir(), filepath.Join(t.TempDir(), "server.properties")
	require.NoError(t, os.WriteFile(filepath.Join(data, "meta.properties"),
		[]byte("version=1\nnode.id=2\n"+setting("data/kafka/meta.properties", "cluster.id")), 0o600))
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil,
		"process.roles=broker\nnode.id=2\nlisteners=PLAINTEXT://%s\ncontroller.listener.names=CONTROLLER\nlog.dirs=%s\nlog.cleaner.dedupe.buffer.size=8388608\n%s\n",
		port.Addr(), data, setting("scratch/kafka/server.properties", "controller.quorum.voters")), 0o600))
	return func() func() {
		broker := exec.CommandContext(t.Context(), filepath.Join(prefix, "bin", "java"),
			"-Xmx256m", "-XX:TieredStopAtLevel=1", "-cp", filepath.Join(prefix, "jars", "*"), "kafka.Kafka", config)
		require.NoError(t, broker.Start())
		t.Cleanup(func() { _ = broker.Wait() })
		return func() {
			require.NoError(t, broker.Process.Signal(syscall.SIGTERM))
			_ = broker.Wait() // it exits with the signal's code
		}
	}
}
