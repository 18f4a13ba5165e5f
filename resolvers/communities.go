package resolvers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists"
)

type community struct{ *Schema }

func (r *Schema) Community() graph.CommunityResolver { return community{r} }

func (r query) Community(ctx context.Context, slug string) (*lists.Community, error) {
	return r.read.Communities.BySlug(ctx, slug)
}

func (r query) MyCommunities(ctx context.Context, first *int, after *string) (*page.Of[*lists.Community], error) {
	return r.read.Communities.Joined.Mine(ctx, page.NewRequest(first, after))
}

func (r query) ModeratedCommunities(ctx context.Context, first *int, after *string) (*page.Of[*lists.Community], error) {
	return r.read.Communities.Moderated.Mine(ctx, page.NewRequest(first, after))
}

func (r post) Community(ctx context.Context, p *gate.Post) (*lists.Community, error) {
	if p.CommunityID == nil {
		return nil, nil
	}
	return r.read.Communities.ByID.Load(ctx, *p.CommunityID)
}

func (r community) Posts(ctx context.Context, c *lists.Community, first *int, after *string) (*page.Of[*gate.Post], error) {
	return r.read.Communities.Posts(ctx, c, page.NewRequest(first, after))
}

func (r community) Members(ctx context.Context, c *lists.Community, first *int, after *string) (*page.Page[*lists.CommunityMemberEdge], error) {
	return r.read.Communities.Members(ctx, c, page.NewRequest(first, after))
}

func (r community) JoinRequests(ctx context.Context, c *lists.Community, first *int, after *string) (*page.Of[*gate.User], error) {
	return r.read.Communities.JoinRequests(ctx, c, page.NewRequest(first, after))
}

func (r community) InvitedUsers(ctx context.Context, c *lists.Community, first *int, after *string) (*page.Of[*gate.User], error) {
	return r.read.Communities.InvitedUsers(ctx, c, page.NewRequest(first, after))
}

func (r query) CommunityInvitations(ctx context.Context, first *int, after *string) (*page.Of[*lists.Community], error) {
	return r.read.Communities.Invitations.Mine(ctx, page.NewRequest(first, after))
}

func (r mutation) CreateCommunity(ctx context.Context, in graph.CreateCommunityInput, key *string) (*graph.CommunityPayload, error) {
	id, err := r.write.Communities.Create(ctx, social.Community{
		Slug: in.Slug, Name: in.Name, Description: lo.FromPtrOr(in.Description, ""), IsPrivate: lo.FromPtrOr(in.IsPrivate, false),
	}, key)
	return r.communityPayload(ctx, id, err)
}

func (r mutation) UpdateCommunity(ctx context.Context, in graph.UpdateCommunityInput) (*graph.CommunityPayload, error) {
	id := ident.Community.Parse(in.ID)
	return r.communityPayload(ctx, id, r.write.Communities.Edit(ctx, id, func(c *social.Community) {
		c.Name = lo.FromPtrOr(in.Name, c.Name)
		c.Description = lo.FromPtrOr(in.Description, c.Description)
		c.IsPrivate = lo.FromPtrOr(in.IsPrivate, c.IsPrivate)
	}))
}

func (r mutation) SetJoined(ctx context.Context, communityID string, joined bool) (*graph.CommunityPayload, error) {
	id := ident.Community.Parse(communityID)
	return r.communityPayload(ctx, id, r.write.Communities.SetJoined(ctx, id, joined))
}

func (r mutation) SetCommunityMember(ctx context.Context, communityID, userID string, role social.Role) (*graph.CommunityPayload, error) {
	id := ident.Community.Parse(communityID)
	return r.communityPayload(ctx, id, r.write.Communities.SetMember(ctx, id, ident.User.Parse(userID), role))
}

func (r mutation) RemoveCommunityMember(ctx context.Context, communityID, userID string) (*graph.CommunityPayload, error) {
	id := ident.Community.Parse(communityID)
	return r.communityPayload(ctx, id, r.write.Communities.RemoveMember(ctx, id, ident.User.Parse(userID)))
}

func (r mutation) SetCommunityInvited(ctx context.Context, communityID, userID string, invited bool) (*graph.CommunityPayload, error) {
	id := ident.Community.Parse(communityID)
	return r.communityPayload(ctx, id, r.write.Communities.SetInvited(ctx, id, ident.User.Parse(userID), invited))
}

func (r mutation) DeleteCommunity(ctx context.Context, id string) (*graph.DeletePayload, error) {
	return &graph.DeletePayload{DeletedID: id}, r.write.Communities.Delete(ctx, ident.Community.Parse(id))
}

func (r mutation) communityPayload(ctx context.Context, id social.CommunityID, err error) (*graph.CommunityPayload, error) {
	if err != nil {
		return nil, err
	}
	community, err := r.read.Communities.ByID.Load(ctx, id)
	return &graph.CommunityPayload{Community: community}, stillThere(community, err, "community")
}
