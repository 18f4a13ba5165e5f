package resolvers

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists"
	"github.com/refract/refract/writers"
)

type (
	post    struct{ *Schema }
	mention struct{ *Schema }
)

func (r *Schema) Post() graph.PostResolver       { return post{r} }
func (r *Schema) Mention() graph.MentionResolver { return mention{r} }

func (r query) Post(ctx context.Context, id string) (*gate.Post, error) {
	return r.read.Gate.OpenPost(ctx, ident.Post.Parse(id))
}

func (r query) MyPosts(
	ctx context.Context, filter *lists.MyPostFilter, order *lists.MyPostOrder, first *int, after *string,
) (*page.Of[*gate.Post], error) {
	return lists.MyPosts(ctx, r.read.Gate, lo.FromPtrOr(filter, lists.MyPostFilter{}), lo.FromPtrOr(order, lists.Newest), page.NewRequest(first, after))
}

func (r post) EarlierVersions(ctx context.Context, p *gate.Post, first *int, after *string) (*page.Of[*lists.PostVersion], error) {
	return r.read.Versions.Of(ctx, p, page.NewRequest(first, after))
}

func (post) Links(_ context.Context, p *gate.Post) ([]social.Link, error) {
	return social.Links(p.Text), nil
}

func (post) HashtagRanges(_ context.Context, p *gate.Post) ([]social.HashtagRange, error) {
	return social.HashtagRanges(p.Text), nil
}

func (r post) LikedBy(ctx context.Context, p *gate.Post, first *int, after *string) (*page.Of[*gate.User], error) {
	return r.read.Reactions.Likes.Of(ctx, p, page.NewRequest(first, after))
}

func (r post) RepostedBy(ctx context.Context, p *gate.Post, first *int, after *string) (*page.Of[*gate.User], error) {
	return r.read.Reactions.Reposts.Of(ctx, p, page.NewRequest(first, after))
}

func (r post) Quotes(ctx context.Context, p *gate.Post, first *int, after *string) (*page.Of[*gate.Post], error) {
	return r.read.Reactions.Quotes(ctx, p, page.NewRequest(first, after))
}

func (r mention) User(ctx context.Context, mention *social.Mention) (*gate.User, error) {
	return r.read.Gate.User(ctx, mention.UserID)
}

func (r mutation) CreatePost(ctx context.Context, in graph.CreatePostInput, key *string) (*graph.PostPayload, error) {
	id, err := r.write.Posts.Create(ctx, writers.NewPost{
		Content: in.Content, Visibility: in.Visibility, Draft: lo.FromPtrOr(in.Draft, false), ReplyPolicy: lo.FromPtr(in.ReplyPolicy),
		CommunityID: ident.Community.ParseOptional(in.CommunityID), QuotedID: ident.Post.ParseOptional(in.QuotedPostID),
	}, key)
	return r.postPayload(ctx, id, err)
}

func (r mutation) UpdatePost(ctx context.Context, in graph.UpdatePostInput) (*graph.PostPayload, error) {
	id := ident.Post.Parse(in.ID)
	if warning, given := in.ContentWarning.ValueOK(); given {
		in.ContentEdit.ContentWarning = new(lo.FromPtr(warning))
	}
	if attributes, given := in.Attributes.ValueOK(); given {
		in.ContentEdit.Attributes = new(lo.FromPtr(attributes))
	}
	return r.postPayload(ctx, id, r.write.Posts.Edit(ctx, writers.PostEdit{
		ID: id, ContentEdit: in.ContentEdit, Visibility: in.Visibility, ReplyPolicy: in.ReplyPolicy, ExpectedVersion: in.ExpectedVersion,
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
	post, err := r.read.Gate.WrittenPost(ctx, id)
	return &graph.PostPayload{Post: post}, stillThere(post, err, "post")
}

func (r mutation) SetLiked(ctx context.Context, postID string, liked bool) (*graph.ReactionPayload, error) {
	return r.reactionPayload(ctx, postID, r.write.Reactions.SetLiked(ctx, ident.Post.Parse(postID), liked))
}

func (r mutation) SetReposted(ctx context.Context, postID string, reposted bool) (*graph.ReactionPayload, error) {
	return r.reactionPayload(ctx, postID, r.write.Reactions.SetReposted(ctx, ident.Post.Parse(postID), reposted))
}

func (r mutation) reactionPayload(ctx context.Context, postID string, err error) (*graph.ReactionPayload, error) {
	if err != nil {
		return nil, err
	}
	payload := &graph.ReactionPayload{PostID: postID}
	if graphql.FieldRequested(ctx, "post") { // or it would cost half as much as the write, for nothing
		payload.Post, err = r.read.Gate.WrittenPost(ctx, ident.Post.Parse(postID))
	}
	return payload, err
}
