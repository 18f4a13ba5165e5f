package rule

import "github.com/refract/refract/internal/social"

// Post is what decides who may see a post. Its content is in its card.
type Post struct {
	AuthorID social.UserID
	// RootID is 0 unless the post is a reply, and CommunityID is 0 outside communities.
	RootID      social.PostID
	CommunityID social.CommunityID
	Status      social.PostStatus
	Visibility  social.Visibility
	// WrittenFor and PrivateAt are the audience that the post keeps if someone else widens its thread or community.
	WrittenFor social.Visibility
	PrivateAt  Instant
	// WrittenAt is when it was published, or last edited.
	WrittenAt Instant
	// PublishedIn is the transaction that published it.
	PublishedIn uint64
	// IsHidden is set for a reply that the author of its thread has hidden.
	IsHidden bool
	Revisions
}

// Revisions says which card shows a row, and how often its audience has changed.
type Revisions struct{ Version, Stamp, AudienceRevision int64 }

type Person struct {
	Status    social.UserStatus
	IsPrivate bool
	Revisions
}

type Community struct {
	IsPrivate bool
	// IsGone says that it is deleted or taken down.
	IsGone           bool
	Openings         []Opening
	AudienceRevision int64
}

// Opening is when an owner last made a community public.
type Opening struct {
	By social.UserID
	At Instant
}

// Tie is how the viewer stands to one person. The zero value is no relation at all.
type Tie struct {
	Follows, HasAsked bool
	FollowedAt        Instant
	// WasApproved says that the follow began as a request.
	WasApproved              bool
	Blocks, IsBlocked, Mutes bool
}

func (t Tie) FollowState() social.FollowState {
	switch {
	case t.Follows:
		return social.Following
	case t.HasAsked:
		return social.Requested
	}
	return social.NotFollowing
}

// Membership is the viewer's place in a community that they have joined.
type Membership struct {
	CommunityID social.CommunityID
	Role        social.Role
	JoinedAt    Instant
	WasApproved bool
}

// Case is every fact that the verdict on one post depends on. All must be from one moment.
type Case struct {
	// Viewer is 0 for an anonymous one.
	Viewer social.UserID
	// A post that is not a reply is its own Root.
	Post, Root             *Post
	Author, RootAuthor     *Person
	ToAuthor, ToRootAuthor Tie
	// Community is nil outside communities, and Membership unless the viewer has joined it.
	Community  *Community
	Membership *Membership
	IsBanned   bool
	// ViewerIsActive matters only for a moderator.
	ViewerIsActive bool
}
