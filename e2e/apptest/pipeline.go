package apptest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/jackc/pgx/v5"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/relay"
)

// CatchUp waits until every write so far, and every write that those caused, has reached every projection.
func (a *App) CatchUp() {
	a.T.Helper()
	a.Settle()
	copies, err := a.direct.Engine().InUse(a.T.Context())
	require.NoError(a.T, err)
	for _, projection := range lo.Filter(copies, func(c projections.Copy, _ int) bool { return c.Kept() }) {
		a.Eventually(projection.Name()+" is backfilled and checked", func() bool {
			ready, _ := projection.Ready(a.T.Context())
			checked, _ := projection.Checked(a.T.Context())
			return ready && checked
		})
	}
	a.Search("POST", "*/_refresh", "")
}

// Settle is CatchUp for the named consumers only, or for all, without waiting for a search to see it.
func (a *App) Settle(only ...string) {
	a.T.Helper()
	a.await("the consumers have caught up", func() (bool, string) {
		written, pending := a.outboxes()
		if pending > 0 {
			return false, fmt.Sprintf("%d of %d events are still in an outbox", pending, written)
		}
		consumers := lo.Filter(a.consumers(), func(c relay.Consumer, _ int) bool { return len(only) == 0 || slices.Contains(only, c.Name) })
		lags, causes, err := a.direct.Kafka.Lags(a.T.Context(), consumers)
		if lags = lo.OmitByValues(lags, []int64{0}); err != nil || len(lags)+len(causes) > 0 {
			return false, fmt.Sprintf("lags: %v, causes: %v, Kafka answers: %t", lags, causes, err == nil)
		}
		if len(only) == 0 && a.Number(`SELECT (SELECT count(*) FROM sweeps) + (SELECT count(*) FROM held_messages)`) > 0 {
			return false, fmt.Sprint("left: ", a.Texts(`SELECT s::text FROM sweeps s UNION ALL SELECT DISTINCT consumer || ' holds messages' FROM held_messages LIMIT 5`))
		}
		writtenSince, _ := a.outboxes()
		return writtenSince == written, "the consumers write more events"
	})
}

func (a *App) consumers() []relay.Consumer {
	copies, err := a.direct.Engine().Copies(a.T.Context())
	require.NoError(a.T, err)
	return a.direct.Consumers(copies)
}

func (a *App) outboxes() (written, pending int) {
	for _, database := range a.direct.Databases {
		var rows, unsent int
		require.NoError(a.T, database.QueryRow(a.T.Context(), `SELECT count(*), count(*) - count(sent_at) FROM outbox`).Scan(&rows, &unsent))
		written, pending = written+rows, pending+unsent
	}
	return written, pending
}

// TopicName is the name that the broker knows.
func (a *App) TopicName(topic event.Topic) string { return a.Settings.Namespace + "." + string(topic) }

func (a *App) kafka(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(a.Settings.KafkaBrokers), kgo.MetadataMinAge(10*time.Millisecond))...)
	require.NoError(a.T, err)
	return client
}

// Groups names the consumer groups that the broker knows, without the namespace.
func (a *App) Groups() (names []string) {
	admin := kadm.NewClient(a.kafka())
	defer admin.Close()
	groups, err := admin.ListGroups(a.T.Context())
	require.NoError(a.T, err)
	for group := range groups {
		if name, ours := strings.CutPrefix(group, a.Settings.Namespace+"."); ours {
			names = append(names, name)
		}
	}
	return names
}

// Message is what a topic carries.
type Message struct {
	Topic      event.Topic
	Key, Value string
}

// History returns every event written so far, each database's in order.
func (a *App) History() (messages []Message) {
	for _, database := range a.direct.Databases {
		rows, _ := database.Query(a.T.Context(), `SELECT topic, aggregate_id, envelope::text FROM outbox ORDER BY id`)
		found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Message])
		require.NoError(a.T, err)
		messages = append(messages, found...)
	}
	return messages
}

// Publish puts messages on their topics, bypassing the outbox.
func (a *App) Publish(messages ...Message) {
	client := a.kafka()
	defer client.Close()
	a.produce(client, messages)
}

func (a *App) produce(client *kgo.Client, messages []Message) {
	a.Eventually("the topic exists", func() bool {
		topics, err := kadm.NewClient(client).ListTopics(a.T.Context(), a.TopicName(messages[0].Topic))
		return err == nil && topics.Has(a.TopicName(messages[0].Topic))
	})
	require.NoError(a.T, client.ProduceSync(a.T.Context(), xslices.Map(messages, func(m Message) *kgo.Record {
		return &kgo.Record{Topic: a.TopicName(m.Topic), Key: []byte(m.Key), Value: []byte(m.Value)}
	})...).FirstErr())
}

// Rewind takes every consumer back to the start, as if each had died before any commit. The workers must be stopped.
func (a *App) Rewind() {
	admin := kadm.NewClient(a.kafka())
	defer admin.Close()
	for _, consumer := range a.consumers() {
		starts, err := admin.ListStartOffsets(a.T.Context(), xslices.Map(consumer.Topics, a.TopicName)...)
		require.NoError(a.T, err)
		a.Eventually("the group is empty", func() bool {
			return admin.CommitAllOffsets(a.T.Context(), a.Settings.Namespace+"."+consumer.Name, starts.Offsets()) == nil
		})
	}
}

// AwaitStall waits until `refract status` would give a cause for a consumer or a relay.
func (a *App) AwaitStall(name, cause string) {
	a.T.Helper()
	a.Eventually(name+" is stalled by: "+cause, func() bool { return strings.Contains(a.direct.Health(a.T.Context()).Stalls[name], cause) })
}

// Held returns what `refract status` would show of the held messages.
func (a *App) Held() (holdings []relay.Holding) {
	a.Eventually("the status shows held messages", func() bool {
		holdings = a.direct.Health(a.T.Context()).Held
		return len(holdings) > 0
	})
	return holdings
}

// AwaitRepairs waits until the repair queue is empty.
func (a *App) AwaitRepairs() {
	a.T.Helper()
	a.Eventually("nothing is left to repair", func() bool { return a.Number(`SELECT count(*) FROM repairs`) == 0 })
}

// RequireNoDrift audits every generation that the workers keep current.
func (a *App) RequireNoDrift() {
	a.T.Helper()
	engine := a.direct.Engine()
	copies, err := engine.Copies(a.T.Context())
	require.NoError(a.T, err)
	for _, table := range lo.Filter(copies, func(c projections.Copy, _ int) bool { return c.Kept() && len(c.Consumer().Topics) > 0 }) {
		findings, err := engine.Audit(a.T.Context(), table, false, progress.Silent)
		require.NoError(a.T, err)
		require.Empty(a.T, findings.Examples, table.Name())
		require.Equal(a.T, findings.Source, findings.Table, table.Name())
	}
}
