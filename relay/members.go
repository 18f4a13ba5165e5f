package relay

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// sessionTimeout is how long a dead worker, or a client that could not leave, keeps its partitions.
	// It is the least that a broker allows by default.
	sessionTimeout = 6 * time.Second
	heartbeat      = 2 * time.Second
	leaveTimeout   = time.Second
)

// A member is one client in a consumer's group.
type member struct {
	client *kgo.Client
	// abandon fails the client's open requests.
	abandon context.CancelFunc
}

func (g group) join(ctx context.Context) (*member, error) {
	// The client outlives ctx, to commit its last batch and to leave.
	alive, abandon := context.WithCancel(context.WithoutCancel(ctx))
	client, err := g.kafka.connect(ctx, g.Topics, append(g.assigned.options(),
		kgo.WithContext(alive),
		kgo.ConsumerGroup(g.kafka.qualified(g.Name)),
		kgo.ConsumeTopics(g.kafka.topicNames(g.Topics)...),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.OnOffsetsFetched(requireEveryOffset),
		kgo.DisableAutoCommit(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		// The marker that ends a transaction has an offset too. Unless that is committed, the group looks behind for good.
		kgo.KeepControlRecords(),
		kgo.SessionTimeout(sessionTimeout),
		kgo.HeartbeatInterval(heartbeat),
		// A join that is never answered is given up after the sum of these two, which by default is 70 s.
		kgo.RebalanceTimeout(sessionTimeout),
		kgo.RequestTimeoutOverhead(kafkaGuard.Timeout),
		kgo.FetchMaxBytes(4<<20),
		// A partition that is assigned while a fetch is waiting is not read until that fetch ends.
		kgo.FetchMaxWait(time.Second),
		// Without this, the client would wait for ever on a topic that a wipe has replaced.
		kgo.KeepRetryableFetchErrors(),
		kgo.RetryTimeout(kafkaGuard.Timeout),
	)...)
	if err != nil {
		abandon()
		return nil, err
	}
	return &member{client, abandon}, nil
}

// requireEveryOffset has the client join again if the broker refused to say where a partition stands.
// It would otherwise keep that partition, and never read it.
func requireEveryOffset(_ context.Context, _ *kgo.Client, reply *kmsg.OffsetFetchResponse) error {
	for _, topic := range reply.Groups[0].Topics {
		for _, p := range topic.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return fmt.Errorf("fetch the offset of partition %d of %s: %w", p.Partition, topic.Topic, err)
			}
		}
	}
	return nil
}

// leave returns the member's id if the group could not be told.
func (m *member) leave() (stranded string) {
	if m == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	if id, _ := m.client.GroupMetadata(); m.client.LeaveGroupContext(ctx) != nil {
		stranded = id
		m.abandon() // or Close would wait for a join that is under way
	}
	m.client.Close()
	m.abandon()
	return stranded
}

// evict takes a member out of the group. A new coordinator would otherwise keep its partitions for it through a whole session.
func (g group) evict(ctx context.Context, id string) error {
	return kafkaGuard.Do(ctx, func(ctx context.Context) error {
		client, err := g.kafka.Brokers.client(ctx, kgo.RetryBackoffFn(func(int) time.Duration { return 250 * time.Millisecond }))
		if err != nil {
			return err
		}
		defer client.Close()
		request := kmsg.LeaveGroupRequest{Group: g.kafka.qualified(g.Name), MemberID: id, Members: []kmsg.LeaveGroupRequestMember{{MemberID: id}}}
		reply, err := request.RequestWith(ctx, client)
		if err == nil && kerr.IsRetriable(kerr.ErrorForCode(reply.ErrorCode)) { // any other refusal says that the member is gone
			return kerr.ErrorForCode(reply.ErrorCode)
		}
		return err
	})
}
