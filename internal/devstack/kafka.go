package devstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

var embeddedKafka = server{
	name:    "kafka",
	derived: true,
	// The program is our own, and may lie in a folder that only root can enter.
	ownUser: true,
	setting: "REFRACT_KAFKA_BROKERS",
	value:   instance.addr,
	prepare: func(in instance) error {
		if len(in.Broker) == 0 {
			return errors.New("no command was given to run the broker")
		}
		return nil
	},
	command: func(in instance) command {
		return command{Argv: slices.Concat(in.Broker, []string{"--dir", in.data(), "--port", in.port()})}
	},
	ping: pingKafka,
	quit: syscall.SIGTERM,
}

// TopicsByName keeps producers from naming topics by id. The broker panics on two ids that it does not know, as after a wipe.
func TopicsByName() kfake.Opt {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Produce.Int16(), 12)
	return kfake.MaxVersions(versions)
}

// RunBroker serves the Kafka protocol on a loopback port until ctx ends, with its data in dir.
func RunBroker(ctx context.Context, dir string, port int) error {
	cluster, err := kfake.NewCluster(kfake.Ports(port), kfake.DataDir(dir), kfake.AllowAutoTopicCreation(), TopicsByName(),
		kfake.WithLogger(kfake.BasicLogger(os.Stderr, kfake.LogLevelWarn)))
	if err != nil {
		return fmt.Errorf("start the broker: %w", err)
	}
	<-ctx.Done()
	cluster.Close()
	return nil
}

func pingKafka(ctx context.Context, in instance) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(in.addr()))
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Ping(ctx)
}
