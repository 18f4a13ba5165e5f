package readers

import (
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
)

// UnavailableReason tells less than the gate knows: a block looks like any other restriction.
type UnavailableReason string

const (
	PostDeleted    UnavailableReason = "DELETED"
	PostRestricted UnavailableReason = "RESTRICTED"
)

// UnavailablePost stands where a post was, for someone who already holds a reference to it.
type UnavailablePost struct {
	ID           social.PostID
	Reason       UnavailableReason
	inOpenThread bool
}

func (p *UnavailablePost) GlobalID() string { return ident.Placeholder.Format(p.ID) }

func (p *UnavailablePost) PostID() string { return ident.Post.Format(p.ID) }

// PostResult is a *Post or an *UnavailablePost.
type PostResult interface{ ident.Node }

func orPlaceholder(id social.PostID, post seen[Post]) PostResult {
	if visible := listed(post).visible; visible != nil {
		return visible
	}
	return placeholder(id, post)
}

func placeholder(id social.PostID, post seen[Post]) *UnavailablePost {
	if listed(post).reason() == page.Deleted {
		return &UnavailablePost{id, PostDeleted, post.inOpenThread}
	}
	return &UnavailablePost{id, PostRestricted, post.inOpenThread}
}
