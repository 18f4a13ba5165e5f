// Package erasure permanently removes a deleted account's data, and rows that have expired.
// It works in small transactions and keeps no other state, so any worker can continue after another has died.
package erasure

import (
	"context"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/erasure/db"
	"github.com/refract/refract/writers/notify"
	"github.com/refract/refract/writers/txn"
)

// batch bounds the rows that one transaction locks, so that live writes wait only briefly.
const batch = 200

// Eraser writes the removals. The projections follow from its events.
type Eraser struct {
	DB      *pg.DB
	Inboxes notify.Inboxes
}

// step removes one batch of one kind of a person's rows, and returns their number.
type step func(ctx context.Context, user social.UserID, most int) (int64, error)

// EraseAccount removes one batch of a deleted account's data.
func (e Eraser) EraseAccount(ctx context.Context, user social.UserID) (more bool, err error) {
	err = txn.Run(ctx, e.DB, func(tx *txn.Tx) error {
		queries := db.New(tx)
		_, err := queries.LockErasure(ctx, user)
		if more = err == nil; pg.NoRows(err) {
			return nil
		}
		if err != nil {
			return err
		}
		account := account{tx, queries, e.Inboxes}
		for _, step := range []step{
			account.posts, queries.EraseLikes, queries.EraseReposts, account.follows, account.notifications,
			queries.EraseBlocks, queries.EraseMutes, queries.EraseImportedTies, queries.EraseImportedTerms, queries.EraseVisits, account.favorites,
			queries.EraseFilings, queries.EraseEvidence, queries.EraseReasons,
		} {
			if removed, err := step(ctx, user, batch); err != nil || removed > 0 {
				return err
			}
		}
		version, err := queries.EraseProfile(ctx, user)
		tx.Emit(event.Users.New(event.UserErased, ident.User.Format(user), version))
		return err
	})
	return more, err
}

// account holds the steps that take more than one statement.
type account struct {
	tx      *txn.Tx
	queries *db.Queries
	inboxes notify.Inboxes
}

func (a account) posts(ctx context.Context, user social.UserID, most int) (int64, error) {
	ids, err := a.queries.PostsOf(ctx, user, most)
	if err != nil {
		return 0, err
	}
	return erasePosts(ctx, a.tx, ids)
}

func erasePosts(ctx context.Context, tx *txn.Tx, ids []social.PostID) (int64, error) {
	erased, err := db.New(tx).ErasePosts(ctx, ids)
	for _, post := range erased {
		tx.Emit(event.Posts.New(event.PostErased, ident.Post.Format(post.ID), post.Version))
	}
	return int64(len(erased)), err
}

func (a account) follows(ctx context.Context, user social.UserID, most int) (int64, error) {
	parties, err := a.queries.LockFollowParties(ctx, user, most)
	others := int64(len(parties) - 1)
	if err != nil || others == 0 {
		return 0, err
	}
	changed, err := a.queries.EraseFollows(ctx, parties, user)
	for _, party := range changed {
		if party.LostAFollower && party.ID != user {
			a.tx.Emit(event.Relations.New(event.FollowEnded, ident.User.Format(user), 0).WithUser(party.ID))
		}
	}
	return others, err
}

func (a account) notifications(ctx context.Context, user social.UserID, most int) (int64, error) {
	return a.inboxes.Forget(ctx, a.tx, user, most)
}

func (a account) favorites(ctx context.Context, user social.UserID, most int) (int64, error) {
	list, err := a.queries.EraseFavorites(ctx, user, most)
	a.tx.Emit(event.Favorites.New(event.FavoritesChanged, ident.User.Format(user), list.Revision))
	return list.Removed, err
}
