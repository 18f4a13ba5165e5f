package explain

import (
	"context"
	"slices"
	"time"

	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/projections"
)

// inFlightFor is how long an event may take over one link before that counts as broken.
const inFlightFor = 3 * time.Second

// pipeline adds the links from the outbox to the post's card.
func (q *inquiry) pipeline(ctx context.Context, e *Explanation) error {
	copies, err := q.Engine().InUse(ctx)
	if err != nil {
		return err
	}
	cards := copies[slices.IndexFunc(copies, func(c projections.Copy) bool { return c.Layout.Name == "post_cards" })]
	behind := q.Kafka.Await(ctx, inFlightFor, []*pg.DB{q.Main}, cards.Consumer())
	announced, err := q.queries.Announcement(ctx, q.postID, q.post.CreatedAt, q.post.Version)
	if err != nil && !pg.NoRows(err) {
		return err
	}
	inOutbox, projected := err == nil, q.projected(ctx, cards)
	switch {
	case inOutbox:
		e.add("outbox", holds("%s was written at %s", announced.Name, stamp(announced.CreatedAt)))
	case time.Since(q.post.CreatedAt) > q.OutboxRetention():
		e.add("outbox", holds("no event of this version is left, but sent events are kept for a while only"))
	default:
		e.add("outbox", holds("there is no event for version %d", q.post.Version).but("The row was changed past Refract. Run: refract audit --repair"))
	}
	switch {
	case !inOutbox:
	case announced.SentAt == nil:
		e.add("sent", holds("the event is waiting in the outbox").but("No worker is relaying, or Kafka is down. See which with: refract status"))
	default:
		e.add("sent", holds("at %s", stamp(*announced.SentAt)))
		link, err := q.consumed(ctx, cards, announced.EventID, behind, projected)
		if err != nil {
			return err
		}
		e.add("consumed", link)
	}
	e.add("projected", projected)
	return nil
}

func (q *inquiry) consumed(ctx context.Context, cards projections.Copy, eventID string, behind error, projected Link) (Link, error) {
	letters, err := q.queries.Parked(ctx, q.postID, cards.Name(), eventID)
	switch {
	case len(letters) > 0:
		return holds("%s parked it as dead letter %d", cards.Name(), letters[0]).
			but("See why with: refract deadletters show %d, and then run: refract deadletters replay %[1]d", letters[0]), err
	case behind != nil && projected.Broken():
		return holds("%v", behind).but("No worker is consuming, or Kafka or MongoDB is down. See which with: refract status"), err
	case projected.Broken():
		return holds("nothing is waiting for %s, so it was consumed or the broker has lost it", cards.Name()), err
	default:
		return holds("by %s", cards.Name()), err
	}
}

func (q *inquiry) projected(ctx context.Context, cards projections.Copy) Link {
	if !cards.Kept() {
		return holds("%s has a shape that this release does not use", cards.Name()).but("Run: refract rebuild %s", cards.Layout.Name)
	}
	if ready, err := cards.Ready(ctx); err == nil && !ready {
		return holds("%s is missing or still being backfilled", cards.Name()).but("A worker backfills it by itself. See that one runs with: refract status")
	}
	ref := docstore.Ref{ID: q.postID}
	found, owned, err := cards.Versions(ctx, ref)
	const mend = "If the broker has lost events, run: refract replay --since 7d. Otherwise: refract audit --repair, or for a table that it only samples, refract rebuild post_cards"
	switch stored, isStored := found[ref]; {
	case err != nil:
		return holds("%v", err).but("Bring the store back. The workers then catch up by themselves.")
	case !isStored:
		return holds("%s has no card for it", cards.Name()).but(mend)
	case stored.Version != owned[ref].Version:
		return holds("%s has it at version %d", cards.Name(), stored.Version).but(mend)
	case stored != owned[ref]:
		return holds("%s has it at version %d, but with other content", cards.Name(), stored.Version).but(mend)
	default:
		return holds("%s has it at version %d", cards.Name(), stored.Version)
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
