package lists

import (
	"context"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists/db"
)

type ReplyOrder string

const (
	OldestReplies    ReplyOrder = "OLDEST"
	NewestReplies    ReplyOrder = "NEWEST"
	MostLikedReplies ReplyOrder = "MOST_LIKED"
)

type indexedReplies = indexed[*page.Edge[gate.PostResult]]

// Threads reads the posts around a post. Each passes the gate on its own.
type Threads struct {
	gate    *gate.Gate
	replies map[ReplyOrder]indexedReplies
	// Placeholder loads nil, except for a reply that stays as one in a thread that the viewer may read.
	Placeholder *load.Loader[social.PostID, *gate.UnavailablePost]
}

func NewThreads(g *gate.Gate) *Threads {
	t := &Threads{gate: g}
	queries := db.New(g.Main)
	t.replies = map[ReplyOrder]indexedReplies{
		OldestReplies:    newGrouped(g, "replies", oldestFirst, queries.Replies, t.admitReplies),
		NewestReplies:    newGrouped(g, "newest replies", newestFirst, queries.NewestReplies, t.admitReplies),
		MostLikedReplies: newGrouped(g, "most liked replies", newestFirst, queries.MostLikedReplies, t.admitReplies),
	}
	t.Placeholder = load.New(func(ctx context.Context, ids []social.PostID) (map[social.PostID]*gate.UnavailablePost, error) {
		_, placeholders, err := t.withPlaceholders(ctx, ids)
		return placeholders, err
	})
	return t
}

// Referenced returns the post that another names as its parent, its root or its quote, if it names one.
func (t *Threads) Referenced(ctx context.Context, id *social.PostID) (gate.PostResult, error) {
	if id == nil {
		return nil, nil
	}
	post, err := t.gate.PostByID.Load(ctx, *id)
	return gate.OrPlaceholder(*id, post), err
}

// Ancestors runs from the root, or the farthest stored ancestor, down to the parent.
func (t *Threads) Ancestors(ctx context.Context, reply *gate.Post) ([]gate.PostResult, error) {
	posts, err := t.gate.PostByID.LoadAll(ctx, reply.AncestorIDs)
	return lo.Map(posts, func(post gate.Result[gate.Post], i int) gate.PostResult {
		return gate.OrPlaceholder(reply.AncestorIDs[i], post)
	}), err
}

func (t *Threads) Replies(ctx context.Context, parent *gate.Post, order ReplyOrder, request page.Request) (*page.Of[gate.PostResult], error) {
	return t.replies[order].of(ctx, parent.ID, request)
}

// RepliesBelow is nil for a placeholder outside a thread that the viewer may read.
func (t *Threads) RepliesBelow(ctx context.Context, parent *gate.UnavailablePost, order ReplyOrder, request page.Request) (*page.Of[gate.PostResult], error) {
	if !parent.InOpenThread {
		return nil, nil
	}
	return t.replies[order].of(ctx, parent.ID, request)
}

func (t *Threads) admitReplies(ctx context.Context, entries []entry) ([]page.On[gate.PostResult], error) {
	posts, placeholders, err := t.withPlaceholders(ctx, entryIDs(entries))
	return xslices.Map(entries, func(e entry) page.On[gate.PostResult] {
		if placeholder := placeholders[e.ID]; placeholder != nil {
			return page.Admit[gate.PostResult](placeholder, "")
		}
		post := gate.Listed(posts[e.ID])
		return grouped(page.Admit[gate.PostResult](post.Visible, post.Reason()), e, byAuthor(post, e))
	}), err
}

// withPlaceholders gates posts, and makes placeholders of the hidden ones that have published replies below them, or that only the thread's author hides.
func (t *Threads) withPlaceholders(ctx context.Context, ids []social.PostID) (map[social.PostID]gate.Result[gate.Post], map[social.PostID]*gate.UnavailablePost, error) {
	posts, err := t.gate.Posts(ctx, ids)
	hidden := slices.DeleteFunc(slices.Clone(ids), func(id social.PostID) bool { return gate.Listed(posts[id]).Visible != nil || !posts[id].InOpenThread })
	if err != nil || len(hidden) == 0 {
		return posts, nil, err
	}
	needed, err := db.New(t.gate.Main).WithLiveReplies(ctx, hidden)
	needed = append(needed, lo.Filter(hidden, func(id social.PostID, _ int) bool { return posts[id].HiddenAs == page.Hidden })...)
	return posts, lo.SliceToMap(needed, func(id social.PostID) (social.PostID, *gate.UnavailablePost) {
		return id, gate.Placeholder(id, posts[id])
	}), err
}
