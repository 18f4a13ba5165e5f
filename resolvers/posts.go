package resolvers

import (
	"context"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/optional"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers"
	"github.com/refract/refract/writers"
)

type (
	post    struct{ *Root }
	mention struct{ *Root }
)

func (r *Root) Post() graph.PostResolver       { return post{r} }
func (r *Root) Mention() graph.MentionResolver { return mention{r} }

func (r query) Post(ctx context.Context, id string) (*readers.Post, error) {
	return r.read.Gate.Post(ctx, ident.Post.Parse(id))
}

func (r mention) User(ctx context.Context, mention *social.Mention) (*readers.User, error) {
	return r.read.Gate.User(ctx, mention.UserID)
}

func (r mutation) CreatePost(ctx context.Context, in graph.CreatePostInput, key *string) (*graph.PostPayload, error) {
	id, err := r.write.Posts.Create(ctx, writers.NewPost{
		Content:    social.Content{Text: in.Text, Media: in.Media},
		Visibility: optional.Or(in.Visibility, social.Public), Draft: optional.Or(in.Draft, false),
	}, key)
	return r.postPayload(ctx, id, err)
}

func (r mutation) UpdatePost(ctx context.Context, in graph.UpdatePostInput) (*graph.PostPayload, error) {
	id := ident.Post.Parse(in.ID)
	return r.postPayload(ctx, id, r.write.Posts.Edit(ctx, writers.PostEdit{
		ID: id, Text: in.Text, Media: in.Media, Visibility: in.Visibility, ExpectedVersion: in.ExpectedVersion,
	}))
}

func (r mutation) PublishPost(ctx context.Context, postID string) (*graph.PostPayload, error) {
	id := ident.Post.Parse(postID)
	return r.postPayload(ctx, id, r.write.Posts.Publish(ctx, id))
}

func (r mutation) DeletePost(ctx context.Context, id string) (*graph.DeletePayload, error) {
	return &graph.DeletePayload{DeletedID: id}, r.write.Posts.Trash(ctx, ident.Post.Parse(id))
}

func (r mutation) RestorePost(ctx context.Context, postID string) (*graph.PostPayload, error) {
	id := ident.Post.Parse(postID)
	return r.postPayload(ctx, id, r.write.Posts.Restore(ctx, id))
}

// postPayload reads the post back through the gate, unless the write failed.
func (r mutation) postPayload(ctx context.Context, id social.PostID, err error) (*graph.PostPayload, error) {
	if err != nil {
		return nil, err
	}
	post, err := r.read.Gate.Post(ctx, id)
	if err == nil && post == nil {
		err = fault.NotFound("id", "post")
	}
	return &graph.PostPayload{Post: post}, err
}

func (r mutation) SetLiked(ctx context.Context, postID string, liked bool) (*graph.ReactionPayload, error) {
	return r.reactionPayload(ctx, postID, r.write.Reactions.SetLiked(ctx, ident.Post.Parse(postID), liked))
}

func (r mutation) reactionPayload(ctx context.Context, postID string, err error) (*graph.ReactionPayload, error) {
	if err != nil {
		return nil, err
	}
	post, err := r.read.Gate.Post(ctx, ident.Post.Parse(postID))
	return &graph.ReactionPayload{PostID: postID, Post: post}, err
}
