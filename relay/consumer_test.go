package relay_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	product "github.com/refract/refract/app"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/relay"
)

// fixture has one consumer, and no other worker.
type fixture struct {
	*apptest.App
	consumer relay.Consumer
	handled  sync.Map
}

// newFixture publishes the values to one partition. The consumer passes each to handle.
func newFixture(t *testing.T, handle func(ctx context.Context, value string) error, values ...string) *fixture {
	f := &fixture{App: apptest.Provide(t, apptest.Migrated)}
	require.NoError(t, product.Migrate(t.Context(), f.Settings))
	f.consumer = relay.Consumer{Name: "test", Topics: []event.Topic{event.BillIngest}, Handle: func(ctx context.Context, messages []event.Message) error {
		for _, message := range messages {
			if err := handle(ctx, string(message.Value)); err != nil {
				return err
			}
			f.handled.Store(string(message.Value), true)
		}
		return nil
	}}
	require.NoError(t, f.Stores().Kafka.SkipToEnd(t.Context(), f.consumer)) // which creates the topic
	var messages []apptest.Message
	for _, value := range values {
		messages = append(messages, apptest.Message{Topic: event.BillIngest, Key: "one", Value: value})
	}
	f.Publish(messages...)
	return f
}

// consume runs until ctx or the test ends, and wait returns when it has stopped.
func (f *fixture) consume(ctx context.Context) (wait func()) {
	var running sync.WaitGroup
	running.Go(func() { f.Stores().Kafka.Consume(ctx, f.Stores().Main, f.consumer) })
	f.T.Cleanup(running.Wait)
	return running.Wait
}

func (f *fixture) lag() int64 {
	lags, _, err := f.Stores().Kafka.Lags(f.T.Context(), []relay.Consumer{f.consumer})
	require.NoError(f.T, err)
	return lags[f.consumer.Name]
}

func (f *fixture) expect(handled, parked []string) {
	f.Eventually("every offset is committed", func() bool { return f.lag() == 0 })
	var got []string
	for value := range f.handled.Range {
		got = append(got, value.(string))
	}
	require.ElementsMatch(f.T, handled, got)
	require.ElementsMatch(f.T, parked, f.Texts(`SELECT convert_from(message, 'utf8') FROM dead_letters`))
}

func TestAnOutageIsRetriedAndNeverParked(t *testing.T) {
	for _, store := range []string{"mongo", "search"} {
		t.Run(store, func(t *testing.T) {
			var table docstore.Table
			var tries atomic.Int64
			f := newFixture(t, func(ctx context.Context, _ string) error {
				defer tries.Add(1)
				return table.Create(ctx)
			}, "a", "b")
			settings := f.Settings
			settings.StoreTimeout /= 100
			stores := f.Open(settings)
			layout := docstore.Layout{Name: "test"}
			if store == "mongo" {
				table = stores.Mongo.Collection(layout)
				f.Stop(store)
			} else {
				table = stores.Elastic.Index(layout, nil)
				f.Freeze(store)
			}
			ctx, stop := context.WithCancel(t.Context())
			wait := f.consume(ctx)
			f.Eventually("it has tried more often than it would a bad message", func() bool { return tries.Load() > 7 })
			stop()
			wait()
			require.EqualValues(t, 2, f.lag(), "stopping in mid-retry commits nothing")

			table = f.Stores().Mongo.Collection(layout)
			f.consume(t.Context())
			f.expect([]string{"a", "b"}, nil)
		})
	}
}

func TestABadMessageIsParkedAlone(t *testing.T) {
	var flaked atomic.Int64
	good, bad := []string{"a", "flaky", "b"}, []string{"refused", "panics", "keeps failing"}
	f := newFixture(t, func(_ context.Context, value string) error {
		switch {
		case value == "refused":
			return event.Bad("refused")
		case value == "panics":
			panic("a bug")
		case value == "keeps failing", value == "flaky" && flaked.Add(1) < 5:
			return errors.New("no known cause")
		}
		return nil
	}, slices.Concat(good[:2], bad, good[2:])...)
	f.consume(t.Context())
	f.expect(good, bad)
}

func TestAStopFinishesAndCommitsTheBatchInHand(t *testing.T) {
	var entered atomic.Bool
	stopping, stop := context.WithCancel(t.Context())
	f := newFixture(t, func(ctx context.Context, _ string) error {
		entered.Store(true)
		<-stopping.Done()
		return ctx.Err()
	}, "a")
	wait := f.consume(stopping)
	f.Eventually("the handler has the batch", entered.Load)
	assert.EqualValues(t, 1, f.lag(), "nothing is committed before it is handled")
	stop()
	wait()
	require.Zero(t, f.lag())
	f.expect([]string{"a"}, nil)
}

func TestAJoinThatIsNeverAnsweredIsTriedAgain(t *testing.T) {
	f := newFixture(t, func(context.Context, string) error { return nil }, "a")
	var ignored atomic.Bool
	f.Broker().ControlKey(kmsg.JoinGroup.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		ignored.Store(true)
		return nil, nil, true
	})
	f.consume(t.Context())
	f.expect([]string{"a"}, nil)
	require.True(t, ignored.Load())
}

func TestAPartitionWhoseOffsetWasRefusedOnceIsStillRead(t *testing.T) {
	f := newFixture(t, func(context.Context, string) error { return nil }, "a")
	refusal := f.Broker().Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetFetch}, Topic: f.TopicName(event.BillIngest), Err: kerr.TopicAuthorizationFailed, Count: -1})
	f.consume(t.Context())
	f.Eventually("the consumer has been refused", func() bool { return refusal.Hits() > 0 })
	refusal.Remove()
	f.expect([]string{"a"}, nil)
}
