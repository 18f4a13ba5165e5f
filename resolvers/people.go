package resolvers

import (
	"context"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/optional"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers"
)

type user struct{ *Schema }

func (r *Schema) User() graph.UserResolver { return user{r} }

func (r user) Posts(ctx context.Context, u *readers.User, includeReplies *bool, first *int, after *string) (*page.Of[*readers.Post], error) {
	return r.read.People.Posts(ctx, u, optional.Or(includeReplies, false), page.NewRequest(first, after))
}

func (r query) Me(ctx context.Context) (*readers.User, error) { return r.read.Gate.Me(ctx) }

func (r query) User(ctx context.Context, handle string) (*readers.User, error) {
	return r.read.Gate.UserByHandle(ctx, handle)
}

func (r mutation) CreateProfile(ctx context.Context, in graph.CreateProfileInput) (*graph.UserPayload, error) {
	if err := r.write.People.Create(ctx, social.Profile{
		Handle: in.Handle, DisplayName: in.DisplayName, Bio: optional.Or(in.Bio, ""),
		AvatarURL: in.AvatarURL, IsPrivate: optional.Or(in.IsPrivate, false),
	}); err != nil {
		return nil, err
	}
	return r.userPayload(ctx)
}

func (r mutation) UpdateProfile(ctx context.Context, in graph.UpdateProfileInput) (*graph.UserPayload, error) {
	if err := r.write.People.Edit(ctx, func(p *social.Profile) {
		p.Handle = optional.Or(in.Handle, p.Handle)
		p.DisplayName = optional.Or(in.DisplayName, p.DisplayName)
		p.IsPrivate = optional.Or(in.IsPrivate, p.IsPrivate)
		if in.Bio.IsSet() {
			p.Bio = optional.Or(in.Bio.Value(), "")
		}
		if in.AvatarURL.IsSet() {
			p.AvatarURL = in.AvatarURL.Value()
		}
	}); err != nil {
		return nil, err
	}
	return r.userPayload(ctx)
}

func (r mutation) DeleteAccount(ctx context.Context) (*graph.DeletePayload, error) {
	id, err := r.write.People.Delete(ctx)
	return &graph.DeletePayload{DeletedID: ident.User.Format(id)}, err
}

func (r mutation) userPayload(ctx context.Context) (*graph.UserPayload, error) {
	me, err := r.read.Gate.Me(ctx)
	return &graph.UserPayload{User: me}, stillThere(me, err, "user")
}
