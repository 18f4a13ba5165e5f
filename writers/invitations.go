package writers

import (
	"cmp"
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/txn"
)

// SetInvited lets someone join without asking, as a member whom the viewer has approved.
func (w Communities) SetInvited(ctx context.Context, id social.CommunityID, user social.UserID, invited bool) error {
	return w.within(ctx, txn.AsViewer, "communityId", id, func(c community, viewer membership) error {
		if !viewer.role.Moderates() {
			return errModeratorsOnly
		}
		if !invited {
			_, err := c.endInvitation(ctx, user)
			return err
		}
		if err := cmp.Or(c.lockPerson(ctx, user), w.Limits.Follows.Take(ctx)); err != nil {
			return err
		}
		return c.invite(ctx, user)
	})
}

func (c community) invite(ctx context.Context, user social.UserID) error {
	person, err := facts.LoadPerson(ctx, c.Conn, c.Viewer, user)
	if err != nil || person.HiddenAs != "" {
		return cmp.Or(err, errNoSuchUser)
	}
	if isBanned, err := c.isBanned(ctx, user); err != nil || isBanned {
		return cmp.Or(err, fault.Conflict("userId", "this person is banned: lift the ban first"))
	}
	member, err := membershipOf(ctx, c.Tx, c.row.ID, user)
	switch {
	case err != nil, member.role != "":
		return err
	case member.requested:
		return c.admit(ctx, event.JoinAccepted, user, social.Member, c.Viewer)
	}
	if added, err := c.queries.Invite(ctx, c.row.ID, user, c.Viewer); err != nil || added == 0 {
		return err
	}
	return c.emit(ctx, event.MemberInvited, user, 0)
}

// endInvitation returns who had invited the person, or 0.
func (c community) endInvitation(ctx context.Context, user social.UserID) (inviter social.UserID, err error) {
	inviters, err := c.queries.EndInvitation(ctx, c.row.ID, user)
	if err != nil || len(inviters) == 0 {
		return 0, err
	}
	return inviters[0], c.emit(ctx, event.InvitationEnded, user, 0)
}

// endInvitationsBy is for someone who is no longer in charge. Their invitations would otherwise be a way back in.
func (c community) endInvitationsBy(ctx context.Context, inviter social.UserID) error {
	invited, err := c.queries.EndInvitationsBy(ctx, c.row.ID, inviter)
	for _, user := range invited {
		if err := c.emit(ctx, event.InvitationEnded, user, 0); err != nil {
			return err
		}
	}
	return err
}

func (c community) isBanned(ctx context.Context, user social.UserID) (bool, error) {
	return facts.Load(ctx, c.Conn, func(v *facts.View) bool { return v.IsBanned(user, c.row.ID) })
}

// lockPerson fails unless the person is someone other than the viewer, whose account has not been deleted.
func (c community) lockPerson(ctx context.Context, user social.UserID) error {
	if user != 0 && user == c.Viewer {
		return errYourself
	}
	_, err := c.queries.LockPerson(ctx, user)
	return lo.Ternary(pg.NoRows(err), errNoSuchUser, err)
}
