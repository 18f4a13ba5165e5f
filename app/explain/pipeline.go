package explain

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/app/explain/db"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/guard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/relay"
)

const (
	// inFlightFor is how long an event may take over one link before that counts as broken.
	inFlightFor = 3 * time.Second
	noConsumer  = "No worker is consuming, or Kafka or the store is down. See which with: refract status"
)

type object = map[string]any

// trail finds the latest event of a change.
type trail struct {
	outbox    *pg.DB
	topic     event.Topic
	aggregate string
	// version and data narrow it down, unless they are zero.
	version int64
	data    object
	// since is a time before the change. Where it is zero, an event that is missing may just have expired.
	since time.Time
}

// latest takes what else the event must hold.
func (t trail) latest(ctx context.Context, holding object) (db.LatestEventRow, error) {
	if t.version != 0 {
		holding["aggregateVersion"] = t.version
	}
	if t.data != nil {
		holding["data"] = t.data
	}
	return db.New(t.outbox).LatestEvent(ctx, db.LatestEventParams{Topic: string(t.topic), Aggregate: t.aggregate, Since: t.since, Holding: lo.Must(json.Marshal(holding))})
}

// await gives a consumer its time, and says why it is still behind.
func (t trail) await(ctx context.Context, stores *app.Stores, consumer relay.Consumer) error {
	return stores.Kafka.Await(ctx, inFlightFor, []*pg.DB{t.outbox}, consumer)
}

func inUse(ctx context.Context, stores *app.Stores, projection string) (projections.Copy, error) {
	copies, err := stores.Engine().InUse(ctx)
	if err != nil {
		return projections.Copy{}, err
	}
	return copies[slices.IndexFunc(copies, func(c projections.Copy) bool { return c.Layout.Name == projection })], nil
}

// intoTable adds the links from the outbox to a document, and returns the last.
func (e *Explanation) intoTable(ctx context.Context, stores *app.Stores, t trail, projection string, ref docstore.Ref) (Link, error) {
	table, err := inUse(ctx, stores, projection)
	if err != nil {
		return Link{}, err
	}
	behind := t.await(ctx, stores, table.Consumer())
	link := projected(ctx, table, ref, behind)
	err = e.toConsumer(ctx, stores, t, table.Name(), behind, !link.Broken())
	e.add("projected", link)
	return link, err
}

// toConsumer adds the links from the outbox to a consumer. Arrived says that what it makes of the event is there.
func (e *Explanation) toConsumer(ctx context.Context, stores *app.Stores, t trail, consumer string, behind error, arrived bool) error {
	latest, err := t.latest(ctx, object{})
	switch {
	case pg.NoRows(err) && time.Since(t.since) > stores.OutboxRetention():
		e.add("outbox", holds("no event of it is left, but sent events are kept for a while only"))
		return nil
	case pg.NoRows(err):
		e.add("outbox", holds("there is no event for it").but("The row was changed past Refract. Run: refract audit --repair"))
		return nil
	case errors.Is(err, guard.ErrTimedOut): // the search has to read every later event of the topic
		e.add("outbox", holds("it is not among the latest events, and the search was given up"))
		return nil
	case err != nil:
		return err
	}
	if e.add("outbox", holds("%s was written at %s", latest.Name, stamp(latest.CreatedAt))); latest.SentAt == nil {
		e.add("sent", holds("the event is waiting in the outbox").but("No worker is relaying, or Kafka is down. See which with: refract status"))
		return nil
	}
	e.add("sent", holds("at %s", stamp(*latest.SentAt)))
	letters, err := db.New(stores.Main).Parked(ctx, string(t.topic), consumer, latest.EventID)
	switch {
	case len(letters) > 0:
		e.add("consumed", holds("%s parked it as dead letter %d", consumer, letters[0]).
			but("See why with: refract deadletters show %d, and then run: refract deadletters replay %[1]d", letters[0]))
	case arrived:
		e.add("consumed", holds("by %s", consumer))
	case behind != nil:
		e.add("consumed", holds("%v", behind).but(noConsumer))
	default:
		e.add("consumed", holds("nothing is waiting for %s, so it was consumed or the broker has lost it", consumer))
	}
	return err
}

func projected(ctx context.Context, table projections.Copy, ref docstore.Ref, behind error) Link {
	if !table.Kept() {
		return holds("%s has a shape that this release does not use", table.Name()).but("Run: refract rebuild %s", table.Layout.Name)
	}
	if ready, err := table.Ready(ctx); err == nil && !ready {
		return holds("%s is missing or still being backfilled", table.Name()).but("A worker backfills it by itself. See that one runs with: refract status")
	}
	mend := "If the broker has lost events, run: refract replay --since 7d. Otherwise: refract audit --repair, or for a table that it takes in parts, refract rebuild " + table.Layout.Name
	if behind != nil {
		mend = noConsumer
	}
	found, owned, err := table.Versions(ctx, ref)
	switch stored, isStored := found[ref]; {
	case err != nil:
		return holds("%v", err).but("Bring the store back. The workers then catch up by themselves.")
	case !isStored:
		return Link{Finding: table.Name() + " does not have it", isAbsent: true}.but("%s", mend)
	case stored.Version != owned[ref].Version:
		return holds("%s has another version of it", table.Name()).but("%s", mend)
	case stored != owned[ref]:
		return holds("%s has this version of it, but with other content", table.Name()).but("%s", mend)
	default:
		return holds("%s has this version of it", table.Name())
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
