package explain

import (
	"context"
	"fmt"

	"github.com/refract/refract/app"
	"github.com/refract/refract/app/explain/db"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/readers/feed"
)

// inquiry is one post and one reader.
type inquiry struct {
	*app.Stores
	Explanation
	queries   *db.Queries
	handle    string
	reader    social.UserID
	post      db.PostRow
	judged    facts.Judged
	muting    rule.Muting
	belonging feed.Belonging
	sources   *facts.Relations
}

// inquire takes a post, or with 0 the newest that the person's feed could hold, if there is one.
func inquire(ctx context.Context, stores *app.Stores, place, handle string, post social.PostID) (q *inquiry, err error) {
	q = &inquiry{Stores: stores, Explanation: Explanation{Place: place, Shown: true}, queries: db.New(stores.Main), handle: social.FoldHandle(handle)}
	// A server would reach the same verdict, since its memory equals PostgreSQL at each read.
	q.judged, err = facts.Load(ctx, stores.Main.Conn, func(v *facts.View) facts.Judged {
		id := post
		q.reader = v.HolderOf(q.handle)
		if q.sources = v.Sources(q.reader); id == 0 {
			id = feed.Newest(v, q.reader)
		}
		judged := v.Judge(q.reader, id)
		if judged.Exists() {
			q.belonging, q.muting = feed.BelongingOf(v, &judged), v.Muting(judged)
		}
		return judged
	})
	switch {
	case err != nil:
		return nil, err
	case q.reader == 0:
		return nil, fmt.Errorf("nobody has the handle %q", handle)
	case q.judged.ID == 0:
		return q, nil
	case !q.judged.Exists():
		return nil, fmt.Errorf("there is no %s", ident.Post.Format(post))
	}
	q.Post = ident.Post.Format(q.judged.ID)
	q.post, err = q.queries.Post(ctx, q.judged.ID)
	return q, err
}

func (q *inquiry) published() Link {
	link := holds("%s by @%s is %s, at version %d", q.Post, q.post.Author, q.post.Status, q.post.Version)
	if q.post.Status != social.Published {
		return link.but("Lists hold published posts only. Its author can publish a draft or restore it from the trash, and a moderator can undo a take-down.")
	}
	return link
}

// project follows the post's latest version into a projection.
func (q *inquiry) project(ctx context.Context, projection string) (Link, error) {
	return q.intoTable(ctx, q.Stores, trail{q.Main, event.Posts, q.Post, q.post.Version, nil, q.post.CreatedAt}, projection, docstore.Ref{ID: q.Post})
}

var rules = map[page.Reason]string{
	page.Deleted:           "it or its thread is not published, or its author has deleted their account",
	page.AuthorUnavailable: "its author is suspended",
	page.Blocked:           "a block stands between the reader and its author",
	page.Audience:          "its audience does not include the reader: it is private, or for followers only",
	page.Community:         "its community is private and the reader is no member, or it is closed to them",
	page.Hidden:            "the author of its thread has hidden it",
	page.Muted:             "the reader has muted its author, its thread or one of its words",
}

func (q *inquiry) gate(isMuted bool) Link {
	hiddenAs := q.judged.HiddenAs
	if hiddenAs == "" && isMuted {
		hiddenAs = page.Muted
	}
	if hiddenAs == "" {
		return holds("it is let through")
	}
	return holds("it is hidden as %s", hiddenAs).but(byDesign+"%s.", rules[hiddenAs])
}
