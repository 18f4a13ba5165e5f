package writers

import (
	"cmp"
	"context"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// membership is a person's role in a community, or their request to join. The zero value is neither.
type membership struct {
	role      social.Role
	requested bool
	// isGone says that the community is closed or taken down.
	isGone bool
}

func membershipOf(ctx context.Context, tx *txn.Tx, community social.CommunityID, user social.UserID) (membership, error) {
	row, err := db.New(tx).Membership(ctx, community, user)
	switch {
	case pg.NoRows(err):
		return membership{}, nil
	case row.Joined:
		return membership{role: row.Role, isGone: row.IsGone}, err
	default:
		return membership{requested: true}, err
	}
}

var (
	errModeratorsOnly = fault.Forbidden("only the community's owners and moderators can do this")
	errBanned         = fault.Forbidden("you are banned from this community")
)

// SetJoined joins a community, or asks to if it is private and the viewer is not invited. Leaving also withdraws a request, and declines an invitation.
func (w Communities) SetJoined(ctx context.Context, id social.CommunityID, joined bool) error {
	return w.within(ctx, txn.Undoing(!joined), "communityId", id, func(c community, viewer membership) error {
		switch {
		case !joined:
			return c.removeKeepingAnOwner(ctx, "communityId", c.Viewer, viewer)
		case viewer.role != "", viewer.requested && c.row.IsPrivate:
			return nil
		}
		if isBanned, err := c.isBanned(ctx, c.Viewer); err != nil || isBanned {
			return cmp.Or(err, errBanned)
		}
		inviter, err := c.endInvitation(ctx, c.Viewer)
		switch {
		case err != nil:
			return err
		case inviter != 0 || !c.row.IsPrivate:
			return c.admit(ctx, event.MemberJoined, c.Viewer, social.Member, cmp.Or(inviter, c.Viewer))
		}
		if err := cmp.Or(w.Limits.Follows.Take(ctx), c.queries.RequestToJoin(ctx, id, c.Viewer)); err != nil {
			return err
		}
		return c.emit(ctx, event.JoinRequested, c.Viewer, 0)
	})
}

// SetMember admits someone who asked, or changes a member's role. Nobody is put into a community unasked.
func (w Communities) SetMember(ctx context.Context, id social.CommunityID, user social.UserID, role social.Role) error {
	return w.within(ctx, txn.AsViewer, "communityId", id, func(c community, viewer membership) error {
		if !viewer.role.Moderates() {
			return errModeratorsOnly
		}
		member, err := membershipOf(ctx, c.Tx, id, user)
		switch {
		case err != nil, member.role == role:
			return err
		case member == membership{}:
			return fault.NotFound("userId", "member or request to join")
		case viewer.role != social.Owner && (role != social.Member || !member.requested):
			return fault.Forbidden("only an owner can grant or take away a role")
		case member.requested:
			return c.admit(ctx, event.JoinAccepted, user, role, c.Viewer)
		}
		if err := c.setRole(ctx, user, role); err != nil {
			return err
		}
		return c.requireOwner(ctx, "userId")
	})
}

// RemoveMember removes a member or declines a request. A moderator cannot remove another, nor an owner.
func (w Communities) RemoveMember(ctx context.Context, id social.CommunityID, user social.UserID) error {
	return w.within(ctx, txn.AsViewer, "communityId", id, func(c community, viewer membership) error {
		member, err := membershipOf(ctx, c.Tx, id, user)
		switch {
		case err != nil:
			return err
		case user == c.Viewer:
		case !viewer.role.Moderates():
			return errModeratorsOnly
		case user == 0:
			return errNoSuchUser
		case member.role.Moderates() && viewer.role != social.Owner:
			return fault.Forbidden("only an owner can remove a moderator or an owner")
		}
		return c.removeKeepingAnOwner(ctx, "userId", user, member)
	})
}

func (c community) admit(ctx context.Context, name event.Name, user social.UserID, role social.Role, by social.UserID) error {
	if err := c.queries.SetMember(ctx, db.SetMemberParams{CommunityID: c.row.ID, UserID: user, Role: role, By: by}); err != nil {
		return err
	}
	if _, err := c.queries.RaiseFeedRevision(ctx, user); err != nil {
		return err
	}
	return c.emit(ctx, name, user, 1)
}

func (c community) setRole(ctx context.Context, user social.UserID, role social.Role) error {
	if err := c.queries.SetMember(ctx, db.SetMemberParams{CommunityID: c.row.ID, UserID: user, Role: role}); err != nil {
		return err
	}
	if !role.Moderates() {
		if err := c.endInvitationsBy(ctx, user); err != nil {
			return err
		}
	}
	return c.emit(ctx, event.MemberRoleChanged, user, 0)
}

func (c community) remove(ctx context.Context, user social.UserID, was membership) error {
	if was == (membership{}) {
		_, err := c.endInvitation(ctx, user)
		return err
	}
	if was.role.Moderates() {
		if err := c.endInvitationsBy(ctx, user); err != nil {
			return err
		}
	}
	if err := c.queries.DeleteMember(ctx, c.row.ID, user); err != nil {
		return err
	}
	if was.requested {
		return c.emit(ctx, event.MemberLeft, user, 0)
	}
	if _, err := c.queries.RaiseFeedRevision(ctx, user); err != nil {
		return err
	}
	return c.emit(ctx, event.MemberLeft, user, -1)
}

func (c community) removeKeepingAnOwner(ctx context.Context, field string, user social.UserID, was membership) error {
	if err := c.remove(ctx, user, was); err != nil || was.role != social.Owner {
		return err
	}
	return c.requireOwner(ctx, field)
}

// requireOwner fails, which rolls the change back, if the community has no owner left.
func (c community) requireOwner(ctx context.Context, field string) error {
	owned, err := c.queries.CommunityHasOwner(ctx, c.row.ID)
	if err == nil && !owned {
		return fault.Conflict(field, "a community keeps its last owner")
	}
	return err
}
