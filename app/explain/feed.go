package explain

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/readers/feed"
)

// Feed follows a post to a person's FOLLOWING feed. With 0 it takes the newest that the feed could hold.
func Feed(ctx context.Context, stores *app.Stores, handle string, post social.PostID) (Explanation, error) {
	q, err := inquire(ctx, stores, "the feed", handle, post)
	if err != nil {
		return Explanation{}, err
	}
	if q.Post == "" {
		q.need("sources", q.noSources())
		return q.Explanation, nil
	}
	q.need("published", q.published())
	_, err = q.project(ctx, "post_cards")
	q.need("reason", q.reason())
	q.need("gate", q.gate(q.muting.HidesFromLists()))
	return q.Explanation, err
}

func (q *inquiry) noSources() Link {
	r := q.sources
	requested := lo.Count(r.FollowedAt, rule.Never)
	return holds("nothing is published for this feed; accounts followed: %d, muted: %d, requests pending: %d, communities: %d",
		len(r.Followed)-requested, len(r.Muted), requested, len(r.Memberships)).
		but(byDesign+"@%s needs to follow someone who posts, or join a community. To ask about one post, add --post.", q.handle)
}

// reason says why the post belongs in this feed at all.
func (q *inquiry) reason() Link {
	switch author, why := q.post.Author, q.belonging.Reason; {
	case q.judged.Post.RootID != 0:
		return holds("it is a reply").but(byDesign + "replies are not in feeds.")
	case why == feed.Own:
		return holds("it is in the reader's own timeline")
	case why == feed.FollowedAuthor:
		return holds("it is in the timeline of @%s, whom @%s follows", author, q.handle)
	case why == feed.JoinedCommunity:
		return holds("it is in the timeline of a community that @%s is a member of", q.handle)
	case why == feed.Repost:
		return holds("someone whom @%s follows has reposted it", q.handle)
	case q.judged.HiddenAs == page.Blocked:
		return holds("a block ends every follow")
	case q.judged.ToAuthor.HasAsked:
		return holds("@%s has only asked to follow @%s", q.handle, author).but(byDesign+"@%s has yet to accept the request.", author)
	default:
		return holds("@%s does not follow @%s, and no community or repost brings it in", q.handle, author).but(byDesign + "following its author would bring it in.")
	}
}
