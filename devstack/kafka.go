package devstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// Kafka is a kind of broker.
type Kafka string

const (
	Embedded Kafka = "embedded"
	Apache   Kafka = "apache"
)

// chooseKafka picks the broker whose data is in the folder. Neither reads the other's, and an event
// that has left the outbox but has not been consumed would be lost to the read models.
func chooseKafka(wanted Kafka, data string) (Kafka, error) {
	held := Embedded
	if exists(filepath.Join(data, "meta.properties")) {
		held = Apache
	}
	switch {
	case wanted != "" && wanted != Embedded && wanted != Apache:
		return "", fmt.Errorf("there is no kind of broker called %q: choose %s or %s", wanted, Embedded, Apache)
	case wanted != "" && wanted != held && exists(data):
		return "", fmt.Errorf("this stack's events are in the %s broker: to change to %s, run it until `refract status` shows no lag, stop it, and delete %s", held, wanted, data)
	}
	return cmp.Or(wanted, held), nil
}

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
	listen := func(network, address string) (net.Listener, error) {
		listener, err := net.Listen(network, address)
		return AnswerBeforeHangUps(listener), err
	}
	cluster, err := kfake.NewCluster(kfake.Ports(port), kfake.ListenFn(listen), kfake.DataDir(dir), kfake.AllowAutoTopicCreation(), TopicsByName(),
		kfake.WithLogger(kfake.BasicLogger(os.Stderr, kfake.LogLevelWarn)))
	if err != nil {
		return fmt.Errorf("start the broker: %w", err)
	}
	<-ctx.Done()
	cluster.Close()
	return nil
}

func pingKafka(ctx context.Context, in instance) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(in.addr()), kgo.WithContext(ctx))
	if err != nil {
		return err
	}
	defer client.Close()
	// A broker that has just started answers before it is listed.
	brokers, err := kadm.NewClient(client).ListBrokers(ctx)
	if err == nil && len(brokers) == 0 {
		return errors.New("it lists no broker")
	}
	return err
}
