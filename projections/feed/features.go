package feed

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rank"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/memory"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/cards"
)

// feature holds no counts, since they change without the post's version. They come from the gate.
type feature struct {
	rank.Post `bson:",inline"`
	// Open says that the post's own visibility is not limited to followers or its author.
	Open bool `bson:"open"`
}

func featureOf(post *cards.Post) any {
	if post.RootID != nil {
		return nil
	}
	return feature{
		Post: rank.Post{ID: post.ID, AuthorID: post.AuthorID, Topics: social.FoldedHashtags(post.Text), PublishedAt: post.PublishedAt.UnixMicro()},
		Open: post.Visibility == social.Public || post.Visibility == social.InCommunity,
	}
}

// Features is what FOR_YOU finds and scores posts by, for each post that can appear in a feed.
type Features struct {
	main       *pg.DB
	collection *docstore.Collection
	recent     memory.Cache[social.PostID, recentFeature]
}

// featureTTL is how long an edit of a post's hashtags can take to move it in a ranking.
const featureTTL = time.Minute

type recentFeature struct {
	rank.Post
	since time.Time
}

// NewFeatures takes the bytes that features may use in memory.
func NewFeatures(stores projections.Stores, budget uint64) *Features {
	recent := memory.New(budget, func(_ social.PostID, post recentFeature) int { return 200 + 50*len(post.Topics) })
	return &Features{stores.Main, stores.Mongo.Collection(docstore.Layout{Name: "feed_features", Shape: 2, ServesOlder: true},
		docstore.Ascending("doc.open", "doc.publishedAt", "doc.id"), docstore.Ascending("doc.topics", "doc.open", "doc.publishedAt", "doc.id")), recent}
}

func (f *Features) Projection() projections.Runner {
	return cards.Posts.Into(f.collection, f.main, featureOf)
}

// Of is UNAVAILABLE until the projection is backfilled, since no other store can rank.
func (f *Features) Of(ctx context.Context, ids []social.PostID) (map[social.PostID]rank.Post, error) {
	found, now := make(map[social.PostID]rank.Post, len(ids)), time.Now()
	var missing []string
	for _, id := range ids {
		if post, ok := f.recent.GetIfPresent(id); ok && now.Sub(post.since) < featureTTL {
			found[id] = post.Post
		} else {
			missing = append(missing, ident.Post.Format(id))
		}
	}
	posts, ready, err := docstore.Get[rank.Post](ctx, f.collection, missing...)
	if err == nil && !ready {
		err = fault.Unavailable("mongo", errors.New("the feed features are being backfilled"))
	}
	for _, post := range posts {
		found[post.ID] = post
		f.recent.Set(post.ID, recentFeature{post, now})
	}
	return found, err
}

// Newest returns the next open posts, and the position after them: on any of the topics, or on anything if there are none.
func (f *Features) Newest(ctx context.Context, topics []string, after page.Position, limit int) ([]rank.Post, page.Position, error) {
	filter := bson.M{"doc.open": true}
	if len(topics) > 0 {
		filter["doc.topics"] = bson.M{"$in": topics}
	}
	posts, err := docstore.FindAfter[rank.Post](ctx, f.collection, filter,
		docstore.Keyset{KeyField: "doc.publishedAt", Key: after.Key, IDField: "doc.id", ID: after.ID, Descending: true}, limit)
	if last := len(posts) - 1; last >= 0 {
		after = page.Position{Key: posts[last].PublishedAt, ID: posts[last].ID}
	}
	return posts, after, err
}
