package writers

import (
	"context"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// actingAs runs work in an open transaction, as one person.
func actingAs(tx *txn.Tx, person social.UserID) txn.Runner {
	return func(_ context.Context, _ *pg.DB, work func(*txn.Tx) error) error {
		tx.Viewer = person
		return work(tx)
	}
}

func (w Importer) Blocks(ctx context.Context, tx *txn.Tx, blocks []*ImportedTie) error {
	return oneByOne(ctx, tx, blocks, pairOf, func(b *ImportedTie) error {
		if err := w.Relations.setBlocked(ctx, actingAs(tx, b.Person), b.Target, true); err != nil {
			return err
		}
		return db.New(tx).DateBlock(ctx, b.At, b.Person, b.Target)
	})
}

func (w Importer) Mutes(ctx context.Context, tx *txn.Tx, mutes []*ImportedTie) error {
	return oneByOne(ctx, tx, mutes, pairOf, func(m *ImportedTie) error {
		if err := w.Relations.setMuted(ctx, actingAs(tx, m.Person), m.Target, true); err != nil {
			return err
		}
		return db.New(tx).DateMute(ctx, m.At, m.Person, m.Target)
	})
}

func columnsOf(ties []*ImportedTie) (people, targets []int64, times []time.Time) {
	for _, tie := range ties {
		people, targets, times = append(people, tie.Person), append(targets, tie.Target), append(times, tie.At)
	}
	return people, targets, times
}

func (Importer) Follows(ctx context.Context, tx *txn.Tx, follows []*ImportedTie) error {
	follows, err := refuseDeleted(ctx, follows, db.New(tx).LockPeople, pairOf)
	if err != nil {
		return err
	}
	followers, followees, _ := columnsOf(follows)
	blocked, err := db.New(tx).BlockedPairs(ctx, followers, followees)
	if err != nil {
		return err
	}
	for _, follow := range follows {
		if slices.Contains(blocked, db.BlockedPairsRow{One: follow.Person, Other: follow.Target}) {
			follow.Refusal, follow.IsForGood = fault.Forbidden("there is a block between the two"), true
		}
	}
	follows = unrefused(follows)
	rows := db.ImportFollowsParams{
		ArePending: xslices.Map(follows, func(follow *ImportedTie) bool { return follow.IsPending }),
		AreClaims:  xslices.Map(follows, func(follow *ImportedTie) bool { return follow.IsClaim }),
	}
	rows.Followers, rows.Followees, rows.Times = columnsOf(follows)
	added, err := db.New(tx).ImportFollows(ctx, rows)
	for _, f := range added {
		tx.Emit(event.Relations.New(lo.Ternary(f.IsPending, event.FollowRequested, event.FollowStarted), ident.User.Format(f.FollowerID), f.FeedRevision).WithUser(f.FolloweeID))
	}
	return err
}

// aboutPosts returns the ties whose person and post are still there, and what an anonymous viewer is told of each post.
func aboutPosts(ctx context.Context, tx *txn.Tx, ties []*ImportedTie, mustBePublic bool) ([]*ImportedTie, map[social.PostID]judgedPost, error) {
	ties, err := refuseDeleted(ctx, ties, db.New(tx).HoldPeople, actorOf)
	if err != nil {
		return nil, nil, err
	}
	_, ids, _ := columnsOf(ties)
	posts, err := judgeForAnyone(ctx, tx, ids)
	if err != nil {
		return nil, nil, err
	}
	for _, tie := range ties {
		post := posts[tie.Target]
		if tie.Refusal = checkWasPublished("post", post); tie.Refusal == nil && mustBePublic && post.HiddenAs != "" {
			tie.Refusal = errNotPublic
		}
	}
	return unrefused(ties), posts, nil
}

func (Importer) Likes(ctx context.Context, tx *txn.Tx, likes []*ImportedTie) error {
	return importReactions(ctx, tx, likes, event.PostLiked, db.CountEachParams{Likes: 1}, db.New(tx).ImportLikes)
}

func (Importer) Reposts(ctx context.Context, tx *txn.Tx, reposts []*ImportedTie) error {
	return importReactions(ctx, tx, reposts, event.PostReposted, db.CountEachParams{Reposts: 1}, db.New(tx).ImportReposts)
}

func importReactions[Row db.ImportLikesRow | db.ImportRepostsRow](
	ctx context.Context, tx *txn.Tx, ties []*ImportedTie, name event.Name, counts db.CountEachParams, insert func(context.Context, []int64, []int64, []time.Time) ([]Row, error),
) error {
	ties, posts, err := aboutPosts(ctx, tx, ties, name == event.PostReposted)
	if err != nil {
		return err
	}
	people, targets, times := columnsOf(ties)
	rows, err := insert(ctx, people, targets, times)
	if err != nil {
		return err
	}
	added := xslices.Map(rows, func(row Row) db.ImportLikesRow { return db.ImportLikesRow(row) })
	for _, row := range added {
		counts.Posts, counts.Users = append(counts.Posts, row.PostID), append(counts.Users, row.UserID)
	}
	// Consumers read a post's counts anew, so one event for each post is enough.
	for _, row := range lo.UniqBy(added, func(row db.ImportLikesRow) int64 { return row.PostID }) {
		tx.Emit(event.Reactions.New(name, ident.Post.Format(row.PostID), posts[row.PostID].Post.Version).WithUser(row.UserID))
	}
	return db.New(tx.Deferred()).CountEach(ctx, counts)
}

func (Importer) Favorites(ctx context.Context, tx *txn.Tx, favorites []*ImportedTie) error {
	favorites, _, err := aboutPosts(ctx, tx, favorites, false)
	if err != nil {
		return err
	}
	people, posts, times := columnsOf(favorites)
	lists, err := db.New(tx).ImportFavorites(ctx, people, posts, times)
	for _, list := range lists {
		tx.Emit(event.Favorites.New(event.FavoritesChanged, ident.User.Format(list.UserID), list.Revision))
	}
	return err
}
