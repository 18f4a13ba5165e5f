package feed

import (
	"cmp"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/readers/gate"
)

// FeedReason is why a post is in a feed.
type FeedReason string

const (
	Own             FeedReason = "OWN"
	FollowedAuthor  FeedReason = "FOLLOWED_AUTHOR"
	Repost          FeedReason = "REPOST"
	JoinedCommunity FeedReason = "COMMUNITY"
	LikedByFollowed FeedReason = "LIKED_BY_FOLLOWED"
	Topic           FeedReason = "TOPIC"
	Trending        FeedReason = "TRENDING"
)

// Belonging is why a post belongs in the FOLLOWING feed now. The zero value says that it does not.
type Belonging struct {
	Reason FeedReason
	// ReposterID is 0 unless the reason is a repost.
	ReposterID social.UserID
}

// BelongingOf takes a post that exists, whatever made it a candidate.
func BelongingOf(v *facts.View, post *facts.Judged) Belonging {
	switch {
	case post.Post.AuthorID == post.Viewer:
		return Belonging{Reason: Own}
	case post.ToAuthor.Follows:
		return Belonging{Reason: FollowedAuthor}
	case post.Membership != nil:
		return Belonging{Reason: JoinedCommunity}
	case post.Viewer == 0 || v.PostCounts(post.ID).Reposts == 0:
		return Belonging{}
	}
	first := earliest(v.Reposts(post.Viewer, post.ID), func(r facts.Repost) bool {
		tie := v.Tie(post.Viewer, r.UserID)
		return r.EndedAt == rule.Never && tie.Follows && !tie.Mutes && v.IsActive(r.UserID)
	})
	if first == nil {
		return Belonging{}
	}
	return Belonging{Repost, first.UserID}
}

// belongings collects why each gated post belongs.
type belongings map[social.PostID]Belonging

func (b belongings) note(v *facts.View, post *facts.Judged) { b[post.ID] = BelongingOf(v, post) }

// verdict admits a visible post for its reason in the FOLLOWING feed, or else for another one, if that is given.
func verdict(post gate.Result[gate.Post], why Belonging, otherwise FeedReason) page.Verdict[*FeedEdge] {
	if post = gate.Unmuted(post); post.Visible == nil {
		return page.Verdict[*FeedEdge]{Reason: post.Reason()}
	}
	if why.Reason = cmp.Or(why.Reason, otherwise); why.Reason == "" {
		return page.Verdict[*FeedEdge]{Reason: page.Stale}
	}
	return page.Verdict[*FeedEdge]{Edge: &FeedEdge{page.Edge[*gate.Post]{Node: post.Visible}, why}}
}
