package readers

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/rank"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/projections/feed"
	"github.com/refract/refract/readers/db"
)

const (
	recalledTopics = 8
	// These many posts are recalled by topic, and for being new, besides as many as were shown.
	recalledByTopic = 80
	recalledAsNew   = 30
	trendingTTL     = 15 * time.Second
)

// recalled is the raw material of one ranking.
type recalled struct {
	taste rank.Taste
	posts map[social.PostID]rank.Post
	// reasons holds the first way in which each candidate was found.
	reasons         map[social.PostID]FeedReason
	likedByFollowed map[social.PostID]int
}

func (r *recalled) add(reason FeedReason, ids ...social.PostID) {
	for _, id := range ids {
		if r.reasons[id] == "" {
			r.reasons[id] = reason
		}
	}
}

// recall gathers candidates from follows, their likes, the viewer's topics and what is
// trending. The newest posts count as trending too, so there is a feed before there are any likes.
func (f ForYou) recall(ctx context.Context, viewer social.UserID, shown int) (*recalled, error) {
	r := &recalled{posts: map[social.PostID]rank.Post{}, reasons: map[social.PostID]FeedReason{}, likedByFollowed: map[social.PostID]int{}}
	rows, err := db.New(f.Gate.main).Recall(ctx, viewer)
	if err != nil {
		return nil, err
	}
	trending, err := f.trending(ctx)
	if err != nil {
		return nil, err
	}
	known, err := f.Features.Of(ctx, append(each.To(rows, func(row db.RecallRow) int64 { return row.PostID }), trending...))
	if err != nil {
		return nil, err
	}
	r.posts = each.By(known, postID)
	var engaged []rank.Post
	for _, row := range rows {
		switch post, known := r.posts[row.PostID]; {
		case !known:
		case row.Way == "ENGAGED":
			engaged = append(engaged, post)
		case row.Way == "FOLLOWED":
			r.reasons[post.ID] = FollowedAuthor
		default:
			r.likedByFollowed[post.ID] = row.Weight
			r.add(LikedByFollowed, post.ID)
		}
	}
	r.taste = rank.Learn(engaged)
	if topics := r.taste.TopTopics(recalledTopics); len(topics) > 0 {
		if err := r.addNewest(ctx, f.Features, Topic, topics, recalledByTopic+shown); err != nil {
			return nil, err
		}
	}
	r.add(Trending, slices.DeleteFunc(trending, func(id social.PostID) bool { return r.posts[id].ID == 0 })...)
	return r, r.addNewest(ctx, f.Features, Trending, nil, recalledAsNew+shown)
}

func (r *recalled) addNewest(ctx context.Context, features *feed.Features, reason FeedReason, topics []string, limit int) error {
	posts, err := features.Newest(ctx, topics, limit)
	for _, post := range posts {
		r.posts[post.ID] = post
		r.add(reason, post.ID)
	}
	return err
}

func postID(post rank.Post) social.PostID { return post.ID }

// trending is the same for everyone, so it is shared for a few seconds.
func (f ForYou) trending(ctx context.Context) (ids []social.PostID, err error) {
	const key = "trending"
	if json.Unmarshal(f.Cache.Get(ctx, key)[0], &ids) == nil {
		return ids, nil
	}
	if ids, err = db.New(f.Gate.main).Trending(ctx); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(ids)
	f.Cache.Set(ctx, trendingTTL, map[string][]byte{key: encoded})
	return ids, err
}
