package writers

import (
	"cmp"
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/spam"
	"github.com/refract/refract/writers/txn"
)

// Moderation takes things down, suspends and bans people, and keeps the queue of reports. An admin needs no profile.
type Moderation struct {
	DB     *pg.DB
	Limits spam.Limits
}

// SetSuspended hides a person and all their posts, and stops them from writing to others.
// If they delete their account, its id still serves to lift the suspension from their subject.
func (w Moderation) SetSuspended(ctx context.Context, user social.UserID, suspended bool, order Order) error {
	if err := cmp.Or(auth.From(ctx).Require(auth.Admin), order.check("reason", suspended)); err != nil {
		return err
	}
	return w.asJudge(ctx, func(j judge) error { return j.suspend(ctx, user, suspended, order) })
}

func (j judge) suspend(ctx context.Context, user social.UserID, suspended bool, order Order) error {
	version, err := j.queries.SetUserStatus(ctx, lo.Ternary(suspended, social.Suspended, social.Active), user)
	switch {
	case err == nil:
		j.Emit(event.Users.New(lo.Ternary(suspended, event.UserSuspended, event.UserReinstated), ident.User.Format(user), version))
	case !pg.NoRows(err):
		return err
	case suspended:
		return fault.NotFound("id", "user")
	default:
		if lifted, err := j.queries.ReinstateSubject(ctx, user); err != nil || lifted == 0 {
			return cmp.Or(err, fault.NotFound("id", "user"))
		}
	}
	_, err = j.enforce(ctx, sanction{social.Suspend, ident.User.Format(user), user, 0, false}, suspended, order)
	return err
}

// SetTakenDown is for admins, and for a community's moderators inside it. It does not
// ask the gate, or an author could escape a moderator by blocking them.
func (w Moderation) SetTakenDown(ctx context.Context, id social.PostID, takenDown bool, order Order) error {
	if err := order.check("reason", takenDown); err != nil {
		return err
	}
	return w.asJudge(ctx, func(j judge) error { return j.takePostDown(ctx, id, takenDown, order) })
}

func (j judge) takePostDown(ctx context.Context, id social.PostID, takenDown bool, order Order) error {
	post, err := j.queries.LockOncePublished(ctx, id)
	if err != nil {
		return lo.Ternary(pg.NoRows(err), fault.NotFound("id", "post"), err)
	}
	community := lo.FromPtr(post.CommunityID)
	if presides, err := j.presides(ctx, community); err != nil || !presides {
		return cmp.Or(err, refuseOthersPost(ctx, j.Tx, id, "only an admin, or a moderator of its community, can take a post down"))
	}
	isOverruled, err := j.enforce(ctx, sanction{social.TakeDown, ident.Post.Format(id), post.AuthorID, community, false}, takenDown, order)
	by := lo.Ternary(takenDown, j.authority, "")
	if err != nil || isOverruled || by == post.TakenDownBy {
		return err
	}
	post.TakenDownBy = by
	return setStatus(ctx, j.Tx, post, lo.Ternary(post.Status == social.Trashed, social.Trashed, statusOutsideTrash(post)),
		lo.Ternary(takenDown, event.PostTakenDown, event.PostReinstated))
}

// SetCommunityTakenDown hides a community and its posts. The action is against its longest-serving owner.
func (w Moderation) SetCommunityTakenDown(ctx context.Context, id social.CommunityID, takenDown bool, order Order) error {
	if err := cmp.Or(auth.From(ctx).Require(auth.Admin), order.check("reason", takenDown)); err != nil {
		return err
	}
	return w.asJudge(ctx, func(j judge) error { return j.takeCommunityDown(ctx, id, takenDown, order) })
}

func (j judge) takeCommunityDown(ctx context.Context, id social.CommunityID, takenDown bool, order Order) error {
	c, err := lockToModerate(ctx, j.Tx, "id", id)
	if err != nil {
		return err
	}
	owner, err := j.queries.FirstOwner(ctx, id)
	if err == nil {
		_, err = j.enforce(ctx, sanction{social.TakeDown, ident.Community.Format(id), owner, 0, owner == 0}, takenDown, order)
	}
	if err != nil || c.row.IsTakenDown == takenDown {
		return err
	}
	if err := j.queries.SetCommunityTakenDown(ctx, takenDown, id); err != nil {
		return err
	}
	return c.emit(ctx, lo.Ternary(takenDown, event.CommunityTakenDown, event.CommunityReinstated), owner, 0)
}

// lockToModerate is lockCommunity for one that may have been abandoned.
func lockToModerate(ctx context.Context, tx *txn.Tx, field string, id social.CommunityID) (community, error) {
	row, err := db.New(tx).LockToModerate(ctx, id)
	return community{Tx: tx, queries: db.New(tx), row: row}, lo.Ternary(pg.NoRows(err), fault.NotFound(field, "community"), err)
}

// SetBanned also ends the person's membership, request or invitation. They need not be a member, since anyone may reply in a public community.
func (w Moderation) SetBanned(ctx context.Context, id social.CommunityID, user social.UserID, banned bool, order Order) error {
	if err := order.check("reason", banned); err != nil {
		return err
	}
	return w.asJudge(ctx, func(j judge) error { return j.ban(ctx, id, user, banned, order) })
}

func (j judge) ban(ctx context.Context, id social.CommunityID, user social.UserID, banned bool, order Order) error {
	c, err := lockToModerate(ctx, j.Tx, "communityId", id)
	if err != nil {
		return err
	}
	if presides, err := j.presides(ctx, id); err != nil || !presides {
		return cmp.Or(err, errModeratorsOnly)
	}
	if err := c.lockPerson(ctx, user); err != nil {
		return err
	}
	member, err := membershipOf(ctx, j.Tx, id, user)
	if err != nil {
		return err
	}
	if member.role.Moderates() && j.authority == social.ByModerator {
		if own, err := membershipOf(ctx, j.Tx, id, j.Viewer); err != nil || own.role != social.Owner {
			return cmp.Or(err, fault.Forbidden("only an owner can ban a moderator or an owner"))
		}
	}
	// Anyone can own a community, so a ban of a stranger would be a nameless message that no block stops.
	isStranger := j.authority == social.ByModerator && member == membership{}
	if isStranger {
		hasPosted, err := j.queries.HasPostedIn(ctx, user, id)
		if isStranger = !hasPosted; err != nil {
			return err
		}
	}
	if _, err := j.enforce(ctx, sanction{social.Ban, ident.User.Format(user), user, id, isStranger}, banned, order); err != nil {
		return err
	}
	if !banned {
		return c.emit(ctx, event.MemberUnbanned, user, 0)
	}
	if err := c.removeKeepingAnOwner(ctx, "userId", user, member); err != nil {
		return err
	}
	return c.emit(ctx, event.MemberBanned, user, 0)
}
