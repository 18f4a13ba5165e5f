package lists

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/lists/db"
)

// Community is a community as the viewer sees it. It is one small row, so it has no card.
type Community struct {
	social.Community
	ID                 social.CommunityID
	MemberCount        int
	ViewerHasRequested bool
	ViewerIsInvited    bool
	ViewerIsBanned     bool
	IsTakenDown        bool
	role               social.Role
	// moderated says that the viewer moderates it. It is false while the viewer is suspended, whatever their role.
	moderated bool
}

func (c *Community) GlobalID() string { return ident.Community.Format(c.ID) }

func (c *Community) ViewerRole() *social.Role { return lo.EmptyableToPtr(c.role) }

func (c *Community) checkReadable() error {
	if c.ViewerIsBanned {
		return fault.Forbidden("you are banned from this community")
	}
	if c.IsPrivate && c.role == "" {
		return fault.Forbidden("a private community shows this list to its members only")
	}
	return nil
}

type CommunityMemberEdge struct {
	page.Edge[*gate.User]
	Role social.Role
}

// Communities reads communities, which anyone may find, and their lists, which not everyone may read.
type Communities struct {
	gate        *gate.Gate
	queries     *db.Queries
	ByID        *load.Loader[social.CommunityID, *Community]
	bySlug      *load.Loader[string, *Community]
	Joined      indexed[*page.Edge[*Community]]
	Moderated   indexed[*page.Edge[*Community]]
	Invitations indexed[*page.Edge[*Community]]
	posts       indexedPosts
	members     indexed[*CommunityMemberEdge]
	// Only moderators read these three, and they include people who have blocked the viewer.
	membersToModerate          indexed[*CommunityMemberEdge]
	joinRequests, invitedUsers indexedUsers
}

func NewCommunities(g *gate.Gate) *Communities {
	c := &Communities{gate: g, queries: db.New(g.Main)}
	c.ByID, c.bySlug = load.New(c.ByIDs), load.New(c.bySlugs)
	c.Joined = newIndexed(g, "communities", newestFirst, c.queries.CommunitiesJoined, c.admit)
	c.Moderated = newIndexed(g, "moderated communities", newestFirst, c.queries.CommunitiesModerated, c.admit)
	c.posts = newGrouped(g, "community posts", newestFirst, c.queries.RootsByCommunity, admitPosts(g, byAuthor))
	c.members = newIndexed(g, "members", oldestFirst, c.queries.Members, c.admitMembers(gate.NoException))
	c.membersToModerate = newIndexed(g, "members", oldestFirst, c.queries.Members, c.admitMembers(gate.Blockers))
	c.joinRequests = newIndexed(g, "join requests", oldestFirst, c.queries.JoinRequests, admitUsers(g, gate.Blockers))
	c.invitedUsers = newIndexed(g, "invited users", oldestFirst, c.queries.InvitedUsers, admitUsers(g, gate.Blockers))
	c.Invitations = newIndexed(g, "invitations", newestFirst, c.queries.Invitations, c.admit)
	return c
}

// BySlug takes a slug in any case, as it was typed or pasted.
func (c *Communities) BySlug(ctx context.Context, slug string) (*Community, error) {
	if slug = social.FoldSlug(slug); slug == "" {
		return nil, nil
	}
	return c.bySlug.Load(ctx, slug)
}

func (c *Communities) Posts(ctx context.Context, community *Community, request page.Request) (*page.Of[*gate.Post], error) {
	if err := community.checkReadable(); err != nil {
		return nil, err
	}
	return c.posts.of(ctx, community.ID, request)
}

func (c *Communities) Members(ctx context.Context, community *Community, request page.Request) (*page.Page[*CommunityMemberEdge], error) {
	if err := community.checkReadable(); err != nil {
		return nil, err
	}
	if community.moderated {
		return c.membersToModerate.of(ctx, community.ID, request)
	}
	return c.members.of(ctx, community.ID, request)
}

func (c *Communities) JoinRequests(ctx context.Context, community *Community, request page.Request) (*page.Of[*gate.User], error) {
	if !community.moderated {
		return nil, fault.Forbidden("only owners and moderators see who has asked to join")
	}
	return c.joinRequests.of(ctx, community.ID, request)
}

func (c *Communities) InvitedUsers(ctx context.Context, community *Community, request page.Request) (*page.Of[*gate.User], error) {
	if !community.moderated {
		return nil, fault.Forbidden("only owners and moderators see who is invited")
	}
	return c.invitedUsers.of(ctx, community.ID, request)
}

func (c *Communities) ByIDs(ctx context.Context, ids []social.CommunityID) (map[social.CommunityID]*Community, error) {
	viewer, err := c.gate.Viewer(ctx)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	rows, err := c.queries.CommunitiesByID(ctx, viewer, ids, auth.From(ctx).Has(auth.Admin))
	found := make(map[social.CommunityID]*Community, len(rows))
	for _, row := range rows {
		found[row.ID] = &Community{
			Community: social.Community{Slug: row.Slug, Name: social.ShownName(row.Name, row.Slug), Description: row.Description, IsPrivate: row.IsPrivate},
			ID:        row.ID, MemberCount: row.MemberCount, ViewerHasRequested: row.Requested, role: social.Role(row.ViewerRole),
			moderated:       social.Role(row.ViewerRole).Moderates() && row.ViewerIsActive,
			ViewerIsInvited: row.Invited, ViewerIsBanned: row.Banned, IsTakenDown: row.IsTakenDown,
		}
	}
	return found, err
}

func (c *Communities) bySlugs(ctx context.Context, slugs []string) (map[string]*Community, error) {
	ids, err := c.queries.CommunityIDsBySlug(ctx, slugs)
	if err != nil {
		return nil, err
	}
	found, err := c.ByIDs(ctx, ids)
	return lo.KeyBy(slices.Collect(maps.Values(found)), func(found *Community) string { return strings.ToLower(found.Slug) }), err
}

func (c *Communities) admit(ctx context.Context, entries []entry) ([]page.On[*Community], error) {
	found, err := c.ByIDs(ctx, entryIDs(entries))
	return xslices.Map(entries, func(e entry) page.On[*Community] { return gate.Result[Community]{Visible: found[e.ID]}.Verdict() }), err
}

func (c *Communities) admitMembers(excepted gate.Exception) page.Admission[entry, *CommunityMemberEdge] {
	return func(ctx context.Context, entries []entry) ([]page.Verdict[*CommunityMemberEdge], error) {
		users, err := c.gate.UsersWith(ctx, entryIDs(entries), excepted)
		if err != nil {
			return nil, err
		}
		rows, err := c.queries.Roles(ctx, xslices.Map(entries, func(e entry) int64 { return e.Parent }), entryIDs(entries))
		members := lo.KeyBy(rows, func(row db.RolesRow) [2]int64 { return [2]int64{row.CommunityID, row.UserID} })
		return xslices.Map(entries, func(e entry) page.Verdict[*CommunityMemberEdge] {
			member, still := members[[2]int64{e.Parent, e.ID}]
			if !still {
				return page.Verdict[*CommunityMemberEdge]{Reason: page.Stale}
			}
			return page.Verdict[*CommunityMemberEdge]{
				Edge: &CommunityMemberEdge{page.Edge[*gate.User]{Node: users[e.ID].Visible}, member.Role}, Reason: users[e.ID].Reason(),
			}
		}), err
	}
}
