package explain

import (
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/feed"
)

const byDesign = "Nothing is faulty: "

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

var rules = map[page.Reason]string{
	page.Deleted:           "it or its thread is not published, or its author has deleted their account",
	page.AuthorUnavailable: "its author is suspended",
	page.Blocked:           "a block stands between the reader and its author",
	page.Audience:          "its audience does not include the reader: it is private, or for followers only",
	page.Community:         "its community is private, and the reader is no member",
	page.Muted:             "the reader has muted its author",
}

func (q *inquiry) gate() Link {
	hiddenAs := q.judged.HiddenAs
	if hiddenAs == "" && q.judged.ToAuthor.Mutes {
		hiddenAs = page.Muted
	}
	if hiddenAs == "" {
		return holds("it is let through")
	}
	return holds("it is hidden as %s", hiddenAs).but(byDesign+"%s.", rules[hiddenAs])
}
