package writers

import (
	"time"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/writers/db"
)

// keptAudience is the audience that a post was written for. The post keeps it if someone
// else widens the thread. See the columns written_for and private_at.
type keptAudience struct {
	writtenFor social.Visibility
	privateAt  *time.Time
}

// followsTheRoot keeps no audience of its own.
var followsTheRoot = keptAudience{writtenFor: social.Public}

// audienceOf is a post's current audience, for an edit of it or a reply to it. An earlier privateAt admits fewer people, so it is kept.
func audienceOf(post judgedPost) keptAudience {
	privateAt := post.Audience.PrivateAt
	if privateAt == rule.Never && post.IsPrivateNow() {
		privateAt = post.at
	}
	return keptAudience{post.Audience.Of, privateAt.Time()}
}

// audienceOfReply is normally the parent's. Outside communities only the root's author can widen a thread, so their own
// replies follow the root, unless the parent has kept a narrower audience than the thread has now.
func audienceOfReply(author social.UserID, parent judgedPost, place db.PlacesInThreadsRow) keptAudience {
	inherited := audienceOf(parent)
	asNarrowAsItsThread := parent.IsPrivateNow() || place.RootVisibility != social.Public && inherited.privateAt == nil
	if place.CommunityID == nil && author == parent.Root.AuthorID && asNarrowAsItsThread {
		return followsTheRoot
	}
	return inherited
}

// audienceOfEdit narrows a post to its current audience, since the new text is written for that one.
func audienceOfEdit(stored db.Post, gated judgedPost) keptAudience {
	if stored.CommunityID == nil && stored.AuthorID == gated.Root.AuthorID {
		return keptAudience{stored.WrittenFor, stored.PrivateAt}
	}
	return audienceOf(gated)
}
