package writers

import (
	"cmp"
	"context"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/spam"
	"github.com/refract/refract/writers/txn"
)

// Communities writes communities and their members.
type Communities struct {
	DB     *pg.DB
	Limits spam.Limits
}

// community is a transaction that has locked one community.
type community struct {
	*txn.Tx
	queries *db.Queries
	row     db.Community
}

// lockCommunity blames the argument named field if there is no such community.
func lockCommunity(ctx context.Context, tx *txn.Tx, field string, id social.CommunityID) (c community, err error) {
	c = community{Tx: tx, queries: db.New(tx)}
	if c.row, err = c.queries.LockCommunity(ctx, id); pg.NoRows(err) {
		err = fault.NotFound(field, "community")
	}
	return c, err
}

// within runs work on a locked community, with the viewer's membership.
func (w Communities) within(ctx context.Context, as txn.Runner, field string, id social.CommunityID, work func(community, membership) error) error {
	return as(ctx, w.DB, func(tx *txn.Tx) error {
		c, err := lockCommunity(ctx, tx, field, id)
		if err != nil || c.row.IsTakenDown {
			return cmp.Or(err, fault.NotFound(field, "community"))
		}
		viewer, err := membershipOf(ctx, tx, id, tx.Viewer)
		if err != nil {
			return err
		}
		return work(c, viewer)
	})
}

// emit raises the community's version, adds to its member count, and emits the event.
func (c community) emit(ctx context.Context, name event.Name, member social.UserID, newMembers int) error {
	version, err := c.queries.ReviseCommunity(ctx, newMembers, c.row.ID)
	c.Emit(event.Communities.New(name, ident.Community.Format(c.row.ID), version).WithUser(member))
	return err
}

// Create makes a community that the viewer owns. The idempotency key may be nil.
func (w Communities) Create(ctx context.Context, about social.Community, key *string) (social.CommunityID, error) {
	if err := about.Check(); err != nil {
		return 0, err
	}
	return txn.CreateOnce(ctx, txn.AsViewer, w.DB, txn.Attempt{Key: key, Operation: "createCommunity", Input: about}, func(tx *txn.Tx) (int64, error) {
		return insertCommunity(ctx, tx, about, tx.Viewer)
	})
}

func insertCommunity(ctx context.Context, tx *txn.Tx, about social.Community, owner social.UserID) (social.CommunityID, error) {
	row, err := db.New(tx).InsertCommunity(ctx, db.InsertCommunityParams{
		ChosenID: ident.Chosen(ctx), Slug: about.Slug, Name: about.Name, Description: about.Description, IsPrivate: about.IsPrivate,
	})
	if pg.Violates(err, "communities_slug") {
		return 0, fault.Conflict("slug", "this slug is taken")
	}
	if err != nil {
		return 0, err
	}
	return row.ID, community{tx, db.New(tx), row}.admit(ctx, event.CommunityCreated, owner, social.Owner, owner)
}

// Edit applies an owner's change. The slug cannot change. Making the community public opens this owner's earlier posts in it, and nobody else's.
func (w Communities) Edit(ctx context.Context, id social.CommunityID, change func(*social.Community)) error {
	return w.within(ctx, txn.AsViewer, "id", id, func(c community, viewer membership) error {
		if viewer.role != social.Owner {
			return fault.Forbidden("only an owner can change a community")
		}
		about := social.Community{Slug: c.row.Slug, Name: c.row.Name, Description: c.row.Description, IsPrivate: c.row.IsPrivate}
		stored := about
		change(&about)
		if err := about.CheckEdit(stored); err != nil {
			return err
		}
		if err := c.queries.UpdateCommunity(ctx, db.UpdateCommunityParams{
			ID: id, Name: about.Name, Description: about.Description, IsPrivate: about.IsPrivate,
		}); err != nil {
			return err
		}
		if c.row.IsPrivate && !about.IsPrivate {
			if err := c.queries.RecordOpening(ctx, id, c.Viewer); err != nil {
				return err
			}
		}
		return c.emit(ctx, event.CommunityUpdated, c.Viewer, 0)
	})
}

// Delete closes a community for good. Its posts stay with their authors, and are hidden from everyone else.
func (w Communities) Delete(ctx context.Context, id social.CommunityID) error {
	return w.within(ctx, txn.AsViewer, "id", id, func(c community, viewer membership) error {
		if viewer.role != social.Owner {
			return fault.Forbidden("only an owner can delete a community")
		}
		if err := c.queries.CloseCommunity(ctx, true, id); err != nil {
			return err
		}
		return c.emit(ctx, event.CommunityDeleted, c.Viewer, 0)
	})
}
