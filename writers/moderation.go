package writers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// Moderation takes posts down and suspends people. An admin needs no profile.
type Moderation struct{ DB *pg.DB }

// Who took a post down.
const (
	byNobody    = ""
	byModerator = "MODERATOR"
	byAdmin     = "ADMIN"
)

// SetSuspended hides a person and all their posts, and stops them from writing to others.
// If they delete their account, its id still serves to lift the suspension from their subject.
func (w Moderation) SetSuspended(ctx context.Context, user social.UserID, suspended bool) error {
	if err := auth.From(ctx).Require(auth.Admin); err != nil {
		return err
	}
	status, name := social.Active, event.UserReinstated
	if suspended {
		status, name = social.Suspended, event.UserSuspended
	}
	return txn.Run(ctx, w.DB, func(tx *txn.Tx) error {
		version, err := db.New(tx).SetUserStatus(ctx, status, user)
		if pg.NoRows(err) && !suspended {
			if lifted, err := db.New(tx).ReinstateSubject(ctx, user); err != nil || lifted > 0 {
				return err
			}
		}
		if pg.NoRows(err) {
			return fault.NotFound("id", "user")
		}
		tx.Emit(event.Users.New(name, ident.User.Format(user), version))
		return err
	})
}

// SetTakenDown is for admins, and for a community's moderators inside it. It does not
// ask the gate, or an author could escape a moderator by blocking them.
func (w Moderation) SetTakenDown(ctx context.Context, id social.PostID, takenDown bool) error {
	run, by := txn.AsViewer, byModerator
	if auth.From(ctx).Has(auth.Admin) {
		run, by = txn.Run, byAdmin
	}
	return run(ctx, w.DB, func(tx *txn.Tx) error {
		post, err := db.New(tx).LockOncePublished(ctx, id)
		if pg.NoRows(err) {
			return fault.NotFound("id", "post")
		}
		if err == nil && by == byModerator {
			err = checkModerator(ctx, tx, post, takenDown)
		}
		if err != nil {
			return err
		}
		return markTakenDown(ctx, tx, post, by, takenDown)
	})
}

func checkModerator(ctx context.Context, tx *txn.Tx, post db.Post, takenDown bool) error {
	viewer, err := membershipOf(ctx, tx, lo.FromPtrOr(post.CommunityID, 0), tx.Viewer)
	switch {
	case err != nil:
		return err
	case !viewer.role.Moderates():
		return refuseOthersPost(ctx, tx, post.ID, "only an admin, or a moderator of its community, can take a post down")
	case !takenDown && post.TakenDownBy != byNobody && (post.TakenDownBy == byAdmin || post.AuthorID == tx.Viewer):
		return fault.Forbidden("a moderator cannot undo an admin's take-down, or that of their own post")
	}
	return nil
}

func markTakenDown(ctx context.Context, tx *txn.Tx, post db.Post, by string, takenDown bool) error {
	name := event.PostTakenDown
	switch {
	case !takenDown:
		by, name = byNobody, event.PostReinstated
	case post.TakenDownBy == byAdmin:
		by = byAdmin
	}
	if by == post.TakenDownBy {
		return nil
	}
	post.TakenDownBy = by
	if post.Status == social.Trashed {
		return setStatus(ctx, tx, post, social.Trashed, name)
	}
	return setStatus(ctx, tx, post, statusOutsideTrash(post), name)
}
