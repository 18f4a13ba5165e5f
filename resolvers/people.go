package resolvers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/gate"
)

type user struct{ *Schema }

func (r *Schema) User() graph.UserResolver { return user{r} }

func (r user) Posts(ctx context.Context, u *gate.User, includeReplies *bool, first *int, after *string) (*page.Of[*gate.Post], error) {
	return r.read.People.Posts(ctx, u, lo.FromPtrOr(includeReplies, false), page.NewRequest(first, after))
}

func (r user) Reposts(ctx context.Context, u *gate.User, first *int, after *string) (*page.Of[*gate.Post], error) {
	return r.read.People.Reposts(ctx, u, page.NewRequest(first, after))
}

func (r user) PinnedPost(ctx context.Context, u *gate.User) (*gate.Post, error) {
	return r.read.Profiles.Pinned(ctx, u)
}

func (r user) PostCount(ctx context.Context, u *gate.User) (*int, error) {
	return r.read.Profiles.PostCount(ctx, u)
}

func (r user) FollowsViewer(ctx context.Context, u *gate.User) (bool, error) {
	return r.read.Gate.FollowsViewer.Load(ctx, u.ID)
}

func (r query) Me(ctx context.Context) (*gate.User, error) { return r.read.Gate.Me(ctx) }

func (r query) User(ctx context.Context, handle string) (*gate.User, error) {
	return r.read.Gate.UserByHandle(ctx, handle)
}

func (r mutation) CreateProfile(ctx context.Context, in graph.CreateProfileInput) (*graph.UserPayload, error) {
	return r.userPayload(ctx, r.write.People.Create(ctx, social.Profile{
		Handle: in.Handle, DisplayName: in.DisplayName, Bio: lo.FromPtrOr(in.Bio, ""),
		AvatarURL: in.AvatarURL, IsPrivate: lo.FromPtrOr(in.IsPrivate, false), Attributes: in.Attributes,
	}))
}

func (r mutation) UpdateProfile(ctx context.Context, in graph.UpdateProfileInput) (*graph.UserPayload, error) {
	return r.userPayload(ctx, r.write.People.Edit(ctx, in.AvatarUploadID, func(p *social.Profile) {
		p.Handle = lo.FromPtrOr(in.Handle, p.Handle)
		p.DisplayName = lo.FromPtrOr(in.DisplayName, p.DisplayName)
		p.IsPrivate = lo.FromPtrOr(in.IsPrivate, p.IsPrivate)
		if in.Bio.IsSet() {
			p.Bio = lo.FromPtrOr(in.Bio.Value(), "")
		}
		if in.Attributes.IsSet() {
			p.Attributes = in.Attributes.Value()
		}
		if in.AvatarURL.IsSet() {
			p.AvatarURL = in.AvatarURL.Value()
		}
	}))
}

func (r mutation) SetPinned(ctx context.Context, postID string, pinned bool) (*graph.UserPayload, error) {
	return r.userPayload(ctx, r.write.People.SetPinned(ctx, ident.Post.Parse(postID), pinned))
}

func (r mutation) DeleteAccount(ctx context.Context) (*graph.DeletePayload, error) {
	id, err := r.write.People.Delete(ctx)
	return &graph.DeletePayload{DeletedID: ident.User.Format(id)}, err
}

func (r mutation) userPayload(ctx context.Context, err error) (*graph.UserPayload, error) {
	if err != nil {
		return nil, err
	}
	me, err := r.read.Gate.Me(ctx)
	return &graph.UserPayload{User: me}, stillThere(me, err, "user")
}
