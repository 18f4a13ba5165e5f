package graph

import (
	"github.com/99designs/gqlgen/graphql"

	"github.com/refract/refract/internal/social"
)

// These inputs embed a post's content, so that a new field of it needs no change to a resolver.
type (
	CreatePostInput struct {
		social.Content
		Visibility                *social.Visibility
		CommunityID, QuotedPostID *string
		Draft                     *bool
		ReplyPolicy               *social.ReplyPolicy
	}
	CreateReplyInput struct {
		social.Content
		ParentID string
	}
	UpdatePostInput struct {
		social.ContentEdit
		ID              string
		Visibility      *social.Visibility
		ExpectedVersion *int
		ReplyPolicy     *social.ReplyPolicy
		// These tell null, which clears them, from a field that is left out.
		ContentWarning, Attributes graphql.Omittable[*string]
	}
)
