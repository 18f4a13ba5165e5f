// Package explain follows one post along the chain to one person's FOLLOWING feed, and names the first link that is broken.
// It only reads.
package explain

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/app/explain/db"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/readers/feed"
)

// Link is one step of the chain.
type Link struct {
	Name    string `json:"link"`
	Finding string `json:"finding"`
	// Remedy is set if the link is broken.
	Remedy string `json:"remedy,omitempty"`
}

func (l Link) Broken() bool { return l.Remedy != "" }

func holds(format string, args ...any) Link { return Link{Finding: fmt.Sprintf(format, args...)} }

func (l Link) but(remedy string, args ...any) Link {
	l.Remedy = fmt.Sprintf(remedy, args...)
	return l
}

// Explanation is every link, in order.
type Explanation struct {
	Post  string `json:"post,omitempty"`
	Links []Link `json:"links"`
	// Shown says whether the feed has the post. It can even if a link is broken, since readers fall back to PostgreSQL.
	Shown       bool  `json:"shown"`
	FirstBroken *Link `json:"firstBroken"`
}

// inquiry is one post and one reader.
type inquiry struct {
	*app.Stores
	queries   *db.Queries
	handle    string
	post      db.PostRow
	judged    facts.Judged
	belonging feed.Belonging
	postID    string
}

// Feed explains a post, or with 0 the newest one that the person's feed could hold.
func Feed(ctx context.Context, stores *app.Stores, handle string, post social.PostID) (e Explanation, err error) {
	q := &inquiry{Stores: stores, queries: db.New(stores.Main), handle: social.FoldHandle(handle)}
	var reader social.UserID
	var sources *facts.Relations
	asked := post
	// A server would reach the same verdict, since its memory equals PostgreSQL at each read.
	if q.judged, err = facts.Load(ctx, stores.Main.Conn, func(v *facts.View) facts.Judged {
		reader, post = v.HolderOf(q.handle), asked
		if sources = v.Sources(reader); post == 0 {
			post = feed.Newest(v, reader)
		}
		judged := v.Judge(reader, post)
		if judged.Exists() {
			q.belonging = feed.BelongingOf(v, &judged)
		}
		return judged
	}); err != nil {
		return e, err
	}
	switch q.postID = ident.Post.Format(post); {
	case reader == 0:
		return e, fmt.Errorf("nobody has the handle %q", handle)
	case post == 0:
		e.add("sources", q.noSources(sources))
		return e, nil
	case !q.judged.Exists():
		return e, fmt.Errorf("there is no %s", q.postID)
	}
	if q.post, err = q.queries.Post(ctx, post); err != nil {
		return e, err
	}
	e.Post = q.postID
	e.add("published", q.published())
	if err := q.pipeline(ctx, &e); err != nil {
		return e, err
	}
	e.add("reason", q.reason())
	e.add("gate", q.gate())
	e.Shown = !slices.ContainsFunc(slices.Concat(e.Links[:1], e.Links[len(e.Links)-2:]), Link.Broken)
	return e, nil
}

func (e *Explanation) add(name string, link Link) {
	link.Name = name
	if e.Links = append(e.Links, link); link.Broken() && e.FirstBroken == nil {
		e.FirstBroken = &link
	}
}

func (q *inquiry) noSources(r *facts.Relations) Link {
	requested := lo.Count(r.FollowedAt, rule.Never)
	return holds("nothing is published for this feed; accounts followed: %d, muted: %d, requests pending: %d, communities: %d",
		len(r.Followed)-requested, len(r.Muted), requested, len(r.Memberships)).
		but("Nothing is faulty: @%s needs to follow someone who posts, or join a community. To ask about one post, add --post.", q.handle)
}

func (q *inquiry) published() Link {
	link := holds("%s by @%s is %s, at version %d", q.postID, q.post.Author, q.post.Status, q.post.Version)
	if q.post.Status != social.Published {
		return link.but("Feeds hold published posts only. Its author can publish a draft or restore it from the trash, and a moderator can undo a take-down.")
	}
	return link
}
