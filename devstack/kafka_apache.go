package devstack

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf16"

	"github.com/samber/lo"
)

const kafkaVersion = "4.4.0"

var apacheBroker = installation{
	name:      "broker",
	packages:  []string{maven, openJDK},
	artifacts: []string{"org.apache.kafka:kafka_2.13:" + kafkaVersion, "org.slf4j:slf4j-simple:1.7.36"},
	programs:  []string{"bin/java", jarFolder + "/kafka_2.13-" + kafkaVersion + ".jar"},
}

// InstallApacheKafka is Install for the broker that only some stacks ask for.
func InstallApacheKafka(ctx context.Context, progress io.Writer) (string, error) {
	return apacheBroker.ensure(ctx, progress)
}

// apacheKafka is one node in KRaft mode, both broker and controller.
var apacheKafka = server{
	name:     "kafka",
	derived:  true,
	peerPort: true,
	setting:  "REFRACT_KAFKA_BROKERS",
	value:    instance.addr,
	prepare: func(in instance) error {
		return errors.Join(writeKafkaConfig(in, "server.properties", in.data()), writeKafkaConfig(in, "format.properties", in.freshData()))
	},
	initialize: formatKafka,
	command:    func(in instance) command { return kafkaProgram(in, "kafka.Kafka", in.scratch("server.properties")) },
	ping:       pingKafka,
	quit:       syscall.SIGTERM,
}

const kafkaProperties = `process.roles=broker,controller
node.id=%[4]d
listeners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s
controller.listener.names=CONTROLLER
controller.quorum.voters=%[5]s
log.dirs=%[3]s
offsets.topic.replication.factor=%[6]d
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=%[6]d
transaction.state.log.min.isr=%[7]d
default.replication.factor=%[6]d
min.insync.replicas=%[7]d
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
# As on a careful operator's cluster. Everything is allowed until an ACL says otherwise.
auto.create.topics.enable=false
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
allow.everyone.if.no.acl.found=true
# The default of 128 MB is half of the heap.
log.cleaner.dedupe.buffer.size=8388608
`

func writeKafkaConfig(in instance, name, data string) error {
	// Java reads a properties file as Latin-1.
	var path []byte
	for _, unit := range utf16.Encode([]rune(data)) {
		if unit > '~' || unit == '\\' {
			path = fmt.Appendf(path, `\u%04x`, unit)
		} else {
			path = append(path, byte(unit))
		}
	}
	nodes := lo.Ternary(slices.Contains(KafkaBrokers, in.name), KafkaBrokers, []string{in.name})
	voters := lo.Map(nodes, func(node string, i int) string { return fmt.Sprint(i+1, "@", loopback(in.other(node).peerPort())) })
	properties := kafkaProperties
	if len(nodes) > 1 { // The nodes must hear each other before they can load the ACLs.
		properties += "super.users=User:ANONYMOUS\n"
	}
	return os.WriteFile(in.scratch(name), fmt.Appendf(nil, properties, in.addr(), loopback(in.peerPort()), path,
		slices.Index(nodes, in.name)+1, strings.Join(voters, ","), len(nodes), len(nodes)/2+1), 0o600)
}

func formatKafka(in instance, _ string) command {
	var cluster [16]byte
	_, _ = rand.Read(cluster[1:]) // the first stays zero, or the id might begin with a dash
	if slices.Contains(KafkaBrokers, in.name) {
		shared := sha256.Sum256([]byte(in.Password))
		copy(cluster[1:], shared[:])
	}
	return kafkaProgram(in, "kafka.tools.StorageTool", "format",
		"--config", in.scratch("format.properties"), "--cluster-id", base64.RawURLEncoding.EncodeToString(cluster[:]))
}

func kafkaProgram(in instance, args ...string) command {
	in.Prefix = in.KafkaPrefix
	return in.java(append([]string{
		"-Xmx256m", "-XX:+ExitOnOutOfMemoryError", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
		"--enable-native-access=ALL-UNNAMED", "-Djava.io.tmpdir=" + in.scratch(),
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-cp", filepath.Join(in.Prefix, jarFolder, "*"),
	}, args...)...)
}
