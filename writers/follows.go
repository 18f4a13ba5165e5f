package writers

import (
	"context"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// SetFollowing follows a person, or asks to if their account is private. Ending
// a follow or a request works whether or not the viewer can see the person.
func (w Relations) SetFollowing(ctx context.Context, user social.UserID, following bool) error {
	as := txn.EvenIfSuspended
	if following {
		if err := w.Limits.Follows.Take(ctx); err != nil {
			return err
		}
		// All follows of one person need the lock on that person, so they might as well share it.
		as = w.Shared.AsViewerIn(ident.User.Format(user))
	}
	return w.between(ctx, as, user, func(p pair) error {
		if !following {
			return p.endFollow(ctx, p.Viewer, user)
		}
		switch state := p.other.Tie.FollowState(); {
		case !p.otherIsActive(), p.other.HiddenAs != "":
			return errNoSuchUser
		case p.other.Tie.Blocks:
			return fault.Forbidden("unblock this person before following them")
		case state == social.Following, state == social.Requested && p.other.IsPrivate:
			return nil
		case state == social.Requested: // the account has turned public since
			if _, err := p.queries.DeleteFollow(ctx, p.Viewer, user); err != nil {
				return err
			}
		}
		if err := db.New(p.Deferred()).InsertFollow(ctx, p.Viewer, user, !p.other.IsPrivate); err != nil {
			return err
		}
		if p.other.IsPrivate {
			return p.emit(ctx, event.FollowRequested, p.Viewer, user)
		}
		return p.startFollow(ctx, event.FollowStarted, p.Viewer, user)
	})
}

// AnswerFollowRequest accepts or declines. Accepting again is harmless.
func (w Relations) AnswerFollowRequest(ctx context.Context, requester social.UserID, accept bool) error {
	return w.between(ctx, txn.Undoing(!accept), requester, func(p pair) error {
		accepted, err := p.queries.FollowAccepted(ctx, requester, p.Viewer)
		switch {
		case pg.NoRows(err), accepted && !accept:
			return fault.NotFound("userId", "request to follow")
		case err != nil, accepted:
			return err
		case !accept:
			return p.endFollow(ctx, requester, p.Viewer)
		}
		if _, err := p.queries.AcceptFollow(ctx, requester, p.Viewer); err != nil {
			return err
		}
		return p.startFollow(ctx, event.FollowAccepted, requester, p.Viewer)
	})
}

// RemoveFollower ends someone's following of the viewer, or their request to.
func (w Relations) RemoveFollower(ctx context.Context, follower social.UserID) error {
	return w.between(ctx, txn.EvenIfSuspended, follower, func(p pair) error { return p.endFollow(ctx, follower, p.Viewer) })
}

func (p pair) startFollow(ctx context.Context, name event.Name, follower, followee social.UserID) error {
	if err := db.New(p.Deferred()).CountFollow(ctx, follower, 1, followee); err != nil {
		return err
	}
	return p.emit(ctx, name, follower, followee)
}

// endFollow removes a follow or a request, if there is one.
func (p pair) endFollow(ctx context.Context, follower, followee social.UserID) error {
	wasAccepted, err := p.queries.DeleteFollow(ctx, follower, followee)
	if pg.NoRows(err) {
		return nil
	}
	if err == nil && wasAccepted {
		err = db.New(p.Deferred()).CountFollow(ctx, follower, -1, followee)
	}
	if err != nil {
		return err
	}
	return p.emit(ctx, event.FollowEnded, follower, followee)
}
