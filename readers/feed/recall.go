package feed

import (
	"context"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rank"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/readers/feed/db"
)

const (
	recalledByFollow = 80
	recalledLikers   = 200
	recalledTopics   = 8
	recalledByTopic  = 80
	recalledAsNew    = 30
	// Rounds double in size, so five read 31 times as far as the first.
	recallRounds = 5
	trendingTTL  = 15 * time.Second
)

// recall gathers the candidates of one ranking: from follows, their likes, the viewer's topics and
// what is trending. The newest posts count as trending too, so there is a feed before there are any likes.
type recall struct {
	ForYou
	viewer social.UserID
	shown  map[social.PostID]int
	taste  rank.Taste
	// found holds each post that a source returned, with the first source's reason.
	found map[social.PostID]*recalled
	// ungated are the found posts that the gate has yet to check.
	ungated    []social.PostID
	candidates []rank.Candidate
	// repeats are posts that qualify, but were already shown. They are not ranked.
	repeats []social.PostID
}

type recalled struct {
	rank.Candidate
	reason FeedReason
	kept   bool
}

// source is a list of posts that is read further if the gate drops too many.
type source struct {
	reason FeedReason
	topics []string
	size   int
	read   []social.PostID
	after  page.Position
	ended  bool
}

func (r *recall) run(ctx context.Context) error {
	trending, err := r.fromPostgres(ctx)
	if err != nil {
		return err
	}
	topics := r.taste.TopTopics(recalledTopics)
	sources := []*source{
		{reason: Topic, topics: topics, size: recalledByTopic, after: page.Top, ended: len(topics) == 0},
		{reason: Trending, size: recalledAsNew, after: page.Top},
	}
	for round := range recallRounds {
		for _, s := range sources {
			if err := r.readMore(ctx, s, s.size<<round); err != nil {
				return err
			}
		}
		r.add(Trending, trending...)
		if err := r.filter(ctx); err != nil {
			return err
		}
	}
	return nil
}

// fromPostgres learns the viewer's taste, and adds what their follows posted and liked. It returns
// what is trending, which is added later, since a topic is the better reason for a post that has both.
func (r *recall) fromPostgres(ctx context.Context) (trending []rank.Post, err error) {
	followed, err := facts.Read(ctx, r.Gate.Facts, r.fromFollowing)
	if err != nil {
		return nil, err
	}
	rows, err := db.New(r.Gate.Main).Recall(ctx, r.viewer, followed.people)
	if err != nil {
		return nil, err
	}
	rows = append(followed.posts, rows...)
	popular, err := r.trending(ctx)
	if err != nil {
		return nil, err
	}
	rows = append(rows, xslices.Map(popular, func(id social.PostID) db.RecallRow { return db.RecallRow{Way: string(Trending), PostID: id} })...)
	posts, err := r.Features.Of(ctx, xslices.Map(rows, func(row db.RecallRow) int64 { return row.PostID }))
	var engaged []rank.Post
	for _, row := range rows {
		switch post, known := posts[row.PostID]; {
		case !known:
		case row.Way == "ENGAGED":
			engaged = append(engaged, post)
		case FeedReason(row.Way) == Trending:
			trending = append(trending, post)
		default:
			r.add(FeedReason(row.Way), post)
			r.found[post.ID].LikedByFollowed += row.Weight
		}
	}
	r.taste = rank.Learn(engaged)
	return trending, err
}

// following is the newest posts of the viewer's FOLLOWING feed, and some of the people whom they follow.
type following struct {
	posts  []db.RecallRow
	people []social.UserID
}

func (r *recall) fromFollowing(v *facts.View) (found following) {
	if r.viewer == 0 {
		return found
	}
	m, oldest := &merge{View: v, viewer: r.viewer, moment: v.Began().At}, time.Now().Add(-7*24*time.Hour).UnixMicro()
	for c := range m.after(page.Top) {
		if c.Key < oldest || len(found.posts) == recalledByFollow {
			break
		}
		found.posts = append(found.posts, db.RecallRow{Way: string(FollowedAuthor), PostID: c.ID})
	}
	// Twice as many are looked at, since some are muted, suspended or only asked for.
	for _, person := range lo.Subset(v.Sources(r.viewer).Followed, 0, 2*recalledLikers) {
		if len(found.people) < recalledLikers && m.follows(person) && v.IsActive(person) {
			found.people = append(found.people, person)
		}
	}
	return found
}

// readMore reads a source further, unless half its size has been kept already.
func (r *recall) readMore(ctx context.Context, s *source, limit int) error {
	survivors := slices.DeleteFunc(slices.Clone(s.read), func(id social.PostID) bool { return !r.found[id].kept })
	if s.ended || 2*len(survivors) >= s.size {
		return nil
	}
	posts, after, err := r.Features.Newest(ctx, s.topics, s.after, limit)
	r.add(s.reason, posts...)
	s.read, s.after, s.ended = append(s.read, xslices.Map(posts, func(post rank.Post) int64 { return post.ID })...), after, len(posts) < limit
	return err
}

func (r *recall) add(reason FeedReason, posts ...rank.Post) {
	for _, post := range posts {
		if r.found[post.ID] != nil {
			continue
		}
		r.found[post.ID] = &recalled{Candidate: rank.Candidate{Post: post}, reason: reason}
		if post.AuthorID != r.viewer {
			r.ungated = append(r.ungated, post.ID)
		}
	}
}

// filter keeps what the viewer may see and has not liked yet, with its counts.
func (r *recall) filter(ctx context.Context) error {
	if len(r.ungated) == 0 {
		return nil
	}
	type judged struct {
		facts.Judged
		counts  facts.PostCounts
		isLiked bool
	}
	posts, err := facts.Read(ctx, r.Gate.Facts, func(v *facts.View) []judged {
		liked := v.Marks(r.viewer, r.ungated).Liked
		return xslices.Map(r.ungated, func(id social.PostID) judged {
			return judged{v.Judge(r.viewer, id), v.PostCounts(id), slices.Contains(liked, id)}
		})
	})
	r.ungated = nil
	for _, p := range posts {
		post := r.found[p.ID]
		switch {
		case p.HiddenAs != "" || p.ToAuthor.Mutes || p.isLiked:
		case r.shown[p.ID] > 0:
			r.repeats = append(r.repeats, p.ID)
		default:
			post.kept, post.AuthorFollowed = true, p.ToAuthor.Follows
			post.Likes, post.Replies, post.Reposts = p.counts.Likes, p.counts.Replies, p.counts.Reposts
			r.candidates = append(r.candidates, post.Candidate)
		}
	}
	return err
}

// trending is the same for everyone, so it is shared for a few seconds.
func (f ForYou) trending(ctx context.Context) (ids []social.PostID, err error) {
	const key = "trending"
	if ids, found := cache.GetJSON[[]social.PostID](ctx, f.Cache, key); found {
		return ids, nil
	}
	if ids, err = db.New(f.Gate.Main).Trending(ctx); err != nil {
		return nil, err
	}
	f.Cache.SetJSON(ctx, trendingTTL, key, ids)
	return ids, nil
}
