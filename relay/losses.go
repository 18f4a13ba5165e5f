package relay

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/relay/db"
)

// replayMargin allows for clocks that differ, and for a transaction that commits late.
const replayMargin = time.Minute

// logState is what Kafka's metadata says of a topic.
type logState struct {
	id           string
	epochs, ends []int64
}

// hasLost reports whether the log has certainly been truncated or wiped since the last check.
func (now logState) hasLost(before db.LogCheck) bool {
	for partition, end := range before.Ends {
		if partition >= len(now.ends) || now.ends[partition] < end {
			return true
		}
	}
	return before.Losses > 0 || before.TopicID != now.id
}

// logWatch republishes the events that Kafka may have lost.
type logWatch struct {
	kafka     Kafka
	main      *pg.DB
	outboxes  []*pg.DB
	consumers func(context.Context) ([]Consumer, error)
	// caughtUp is, by database, the time up to which all events had been consumed. It is stored only if the next check finds no loss.
	caughtUp map[string]time.Time
	triedAt  time.Time
}

// LogWatch returns the step that replays, from the outboxes, the events of a topic whose log may have been cut or wiped.
func (k Kafka) LogWatch(main *pg.DB, outboxes []*pg.DB, consumers func(context.Context) ([]Consumer, error)) func(context.Context) (bool, error) {
	w := &logWatch{kafka: k, main: main, outboxes: outboxes, consumers: consumers, triedAt: time.Now()}
	return func(ctx context.Context) (bool, error) {
		if err := w.check(ctx); err != nil || time.Since(w.triedAt) < advanceEvery {
			return false, err
		}
		return false, w.awaitConsumers(ctx)
	}
}

func (w *logWatch) check(ctx context.Context) error {
	caughtUp := w.caughtUp
	w.caughtUp = nil
	rows, err := db.New(w.main).LogChecks(ctx)
	if err != nil {
		return err
	}
	logs, err := w.kafka.logStates(ctx)
	checks, failures := lo.KeyBy(rows, func(row db.LogCheck) [2]string { return [2]string{row.Database, row.Topic} }), []error{err}
	for _, database := range w.outboxes {
		for topic, now := range logs {
			if topic.IsIngest() && database != w.main {
				continue
			}
			before, known := checks[[2]string{database.Name(), string(topic)}]
			if !known {
				before = db.LogCheck{Database: database.Name(), Topic: string(topic), TopicID: now.id, Epochs: now.epochs, Through: time.Now()}
			}
			if err := w.bringUpToDate(ctx, database, before, now, caughtUp[database.Name()]); err != nil {
				failures = append(failures, err)
				break // the other databases may be up
			}
		}
	}
	return errors.Join(failures...)
}

func (w *logWatch) bringUpToDate(ctx context.Context, database *pg.DB, before db.LogCheck, now logState, caughtUp time.Time) error {
	topic := event.Topic(before.Topic)
	switch {
	// A change of leader can also truncate a log, which may have grown back by now.
	case now.hasLost(before) || !slices.Equal(before.Epochs, now.epochs):
		if !topic.IsIngest() {
			if _, err := w.kafka.replay(ctx, []*pg.DB{database}, []event.Topic{topic}, before.Through.Add(-replayMargin), progress.Silent); err != nil {
				return err
			}
		}
		if now.hasLost(before) && database == w.main {
			logLosses.WithLabelValues(before.Topic).Inc()
			slog.WarnContext(ctx, "Kafka has lost messages", "topic", topic, "replayed", !topic.IsIngest())
		}
	case caughtUp.After(before.Through):
		before.Through = caughtUp
	case slices.Equal(before.Ends, now.ends):
		return nil
	}
	return db.New(w.main).SaveLogCheck(ctx, db.SaveLogCheckParams{
		Database: before.Database, Topic: before.Topic, TopicID: now.id, Epochs: now.epochs, Ends: now.ends, Through: before.Through, Answered: before.Losses,
	})
}

// awaitConsumers learns when the consumers last caught up, which shortens the next replay.
func (w *logWatch) awaitConsumers(ctx context.Context) error {
	consumers, err := w.consumers(ctx)
	if err != nil {
		return err
	}
	w.triedAt = time.Now()
	caughtUp := map[string]time.Time{}
	for _, database := range w.outboxes {
		if w.kafka.Await(ctx, advanceWait, []*pg.DB{database}) == nil {
			caughtUp[database.Name()] = w.triedAt
		}
	}
	ofEvents := lo.Filter(consumers, func(c Consumer, _ int) bool { return !slices.ContainsFunc(c.Topics, event.Topic.IsIngest) })
	if w.kafka.Await(ctx, advanceWait, nil, ofEvents...) == nil {
		w.caughtUp = caughtUp
	}
	return nil
}

// logStates leaves out the topics that have a partition without a leader.
func (k Kafka) logStates(ctx context.Context) (map[event.Topic]logState, error) {
	admin, err := k.admin(ctx)
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	details, err := k.describe(ctx, admin, event.AllTopics)
	whole := lo.Filter(event.AllTopics, func(topic event.Topic, _ int) bool {
		name := k.qualified(string(topic))
		return len(details[name].Partitions) > 0 && leaderless(details, name) == ""
	})
	if err != nil || len(whole) == 0 {
		return nil, err
	}
	ends, err := k.offsets(ctx, admin.ListEndOffsets, Consumer{Topics: whole})
	if err != nil {
		return nil, err
	}
	states := map[event.Topic]logState{}
	for _, topic := range whole {
		detail := details[k.qualified(string(topic))]
		state := logState{id: detail.ID.String()}
		for _, p := range detail.Partitions.Sorted() {
			end, _ := ends.Lookup(p.Topic, p.Partition)
			state.epochs, state.ends = append(state.epochs, int64(p.LeaderEpoch)), append(state.ends, end.Offset)
		}
		states[topic] = state
	}
	return states, nil
}
