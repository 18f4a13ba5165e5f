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
	ID     social.PostID
	Reason UnavailableReason
}

func (p *UnavailablePost) GlobalID() string { return ident.Placeholder.Format(p.ID) }

func (p *UnavailablePost) PostID() string { return ident.Post.Format(p.ID) }

// PostResult is a *Post or an *UnavailablePost.
type PostResult interface{ ident.Node }

func orPlaceholder(id social.PostID, post seen[Post]) PostResult {
	switch post = listed(post); post.reason() {
	case "":
		return post.visible
	case page.Deleted:
		return &UnavailablePost{id, PostDeleted}
	default:
		return &UnavailablePost{id, PostRestricted}
	}
}
