package devstack

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAMemberThatDiesWhileJoiningLosesItsPlace(t *testing.T) {
	port, err := ReservePort()
	require.NoError(t, err)
	t.Cleanup(port.Release)
	var running sync.WaitGroup
	dir := t.TempDir()
	t.Cleanup(running.Wait)
	running.Go(func() { assert.NoError(t, RunBroker(t.Context(), dir, port.Number)) })
	connect := func(name string) *kgo.Client {
		client, err := kgo.NewClient(kgo.SeedBrokers(port.Addr()), kgo.ClientID(name))
		require.NoError(t, err)
		t.Cleanup(client.Close)
		return client
	}
	join := func(client *kgo.Client, group string) error {
		request := kmsg.JoinGroupRequest{
			Group: group, ProtocolType: "test", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "test"}},
			SessionTimeoutMillis: 6000, RebalanceTimeoutMillis: int32(time.Hour.Milliseconds()),
		}
		for {
			reply, err := request.RequestWith(t.Context(), client)
			if err != nil {
				return err
			} else if reply.ErrorCode != kerr.MemberIDRequired.Code {
				return kerr.ErrorForCode(reply.ErrorCode)
			}
			request.MemberID = reply.MemberID
		}
	}
	first := connect("first")
	require.Eventually(t, func() bool { return first.Ping(t.Context()) == nil }, patience, poll)
	awaitSecond := func(group string, isMember bool) {
		require.Eventually(t, func() bool {
			described, err := kadm.NewClient(first).DescribeGroups(t.Context(), group)
			return err == nil && isMember == lo.SomeBy(described[group].Members, func(m kadm.DescribedGroupMember) bool { return m.ClientID == "second" })
		}, patience, poll, group)
	}

	// Left to itself, the broker would keep such a member one time in two.
	groups := lo.Times(12, func(n int) string { return fmt.Sprint("group", n) })
	for _, group := range groups {
		require.NoError(t, join(first, group))
		// The second waits for the first, which never joins again.
		second := connect("second")
		running.Go(func() { _ = join(second, group) })
		awaitSecond(group, true)
		second.Close()
	}
	for _, group := range groups {
		awaitSecond(group, false)
	}
}
