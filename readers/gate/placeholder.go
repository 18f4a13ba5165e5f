package gate

import (
	"github.com/samber/lo"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
)

// UnavailableReason is vaguer than the gate's reason, so that a block looks like any other restriction.
type UnavailableReason string

const (
	PostDeleted    UnavailableReason = "DELETED"
	PostRestricted UnavailableReason = "RESTRICTED"
)

// UnavailablePost replaces a hidden post, for a viewer who already has a reference to it.
type UnavailablePost struct {
	ID           social.PostID
	Reason       UnavailableReason
	InOpenThread bool
	// IsHidden says that nothing hides it but the author of its thread.
	IsHidden bool
}

func (p *UnavailablePost) GlobalID() string { return ident.Placeholder.Format(p.ID) }

func (p *UnavailablePost) PostID() string { return ident.Post.Format(p.ID) }

// PostResult is a *Post or an *UnavailablePost.
type PostResult interface{ ident.Node }

func OrPlaceholder(id social.PostID, post Result[Post]) PostResult {
	if visible := Listed(post).Visible; visible != nil {
		return visible
	}
	return Placeholder(id, post)
}

func Placeholder(id social.PostID, post Result[Post]) *UnavailablePost {
	reason := Listed(post).Reason()
	return &UnavailablePost{id, lo.Ternary(reason == page.Deleted, PostDeleted, PostRestricted), post.InOpenThread, reason == page.Hidden}
}
