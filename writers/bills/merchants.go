// Package bills writes merchants, in the main database, and bills, in their shards.
package bills

import (
	"context"
	"errors"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/bills/db"
	"github.com/refract/refract/writers/txn"
)

// Merchants writes merchants and their members.
type Merchants struct{ DB *pg.DB }

var (
	errOwnersOnly = fault.Forbidden("only an owner can manage members")
	errLastOwner  = fault.Conflict("userId", "a merchant keeps its last owner")
)

// ErrNoMerchant refuses a bill or a trade.
var ErrNoMerchant = errors.New("merchantId names no merchant")

// Zones returns the time zone of each of some merchants that exists.
func Zones(ctx context.Context, main *pg.DB, ids []billing.MerchantID) (map[billing.MerchantID]*time.Location, error) {
	rows, err := db.New(main).Zones(ctx, lo.Uniq(ids))
	zones := make(map[billing.MerchantID]*time.Location, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		zones[rows[i].ID], err = billing.Merchant{TimeZone: rows[i].TimeZone}.Zone()
	}
	return zones, err
}

// RequireBookkeeper fails unless the viewer is an owner or a finance member. To anyone who is no member, the named thing is NOT_FOUND.
func RequireBookkeeper(ctx context.Context, tx *txn.Tx, merchant billing.MerchantID, field, thing string) error {
	role, err := roleOf(ctx, tx, merchant, field, thing)
	if err == nil && !role.KeepsBooks() {
		return fault.Forbidden("only owners and finance members can do that")
	}
	return err
}

// roleOf returns the viewer's role, and NOT_FOUND for the named thing if they have none.
func roleOf(ctx context.Context, tx *txn.Tx, merchant billing.MerchantID, field, thing string) (billing.Role, error) {
	role, err := db.New(tx).MemberRole(ctx, merchant, tx.Viewer)
	if pg.NoRows(err) {
		return "", fault.NotFound(field, thing)
	}
	return role, err
}

// Create makes a merchant that the viewer owns. The idempotency key may be nil.
func (w Merchants) Create(ctx context.Context, merchant billing.Merchant, key *string) (billing.MerchantID, error) {
	if err := merchant.Check(); err != nil {
		return 0, err
	}
	return txn.CreateOnce(ctx, txn.AsViewer, w.DB, txn.Attempt{Key: key, Operation: "createMerchant", Input: merchant}, func(tx *txn.Tx) (int64, error) {
		row, err := db.New(tx).InsertMerchant(ctx, ident.Chosen(ctx), merchant.Name, merchant.TimeZone)
		for pg.NoRows(err) {
			row, err = db.New(tx).InsertMerchant(ctx, nil, merchant.Name, merchant.TimeZone)
		}
		if err != nil {
			return 0, err
		}
		tx.Emit(event.Merchants.New(event.MerchantCreated, ident.Merchant.Format(row.ID), row.Version))
		return row.ID, db.New(tx).SetMember(ctx, row.ID, tx.Viewer, billing.Owner)
	})
}

// SetMember adds a member or changes a role, ignoring blocks between an owner and a member. A suspended owner
// can only make an existing member an owner, which they must do to delete their account.
func (w Merchants) SetMember(ctx context.Context, merchant billing.MerchantID, user social.UserID, role billing.Role) error {
	return w.changeMembers(ctx, merchant, user, func(tx *txn.Tx, viewerRole billing.Role) error {
		if viewerRole != billing.Owner {
			return errOwnersOnly
		}
		queries := db.New(tx)
		_, err := queries.MemberRole(ctx, merchant, user)
		if refusal := tx.RefuseSuspended(); refusal != nil && (pg.NoRows(err) || role != billing.Owner) {
			return refusal
		}
		if pg.NoRows(err) {
			err = checkCanJoin(ctx, tx, user)
		}
		if err != nil {
			return err
		}
		return queries.SetMember(ctx, merchant, user, role)
	})
}

// RemoveMember is for owners, and for members who leave.
func (w Merchants) RemoveMember(ctx context.Context, merchant billing.MerchantID, user social.UserID) error {
	return w.changeMembers(ctx, merchant, user, func(tx *txn.Tx, viewerRole billing.Role) error {
		switch {
		case viewerRole != billing.Owner && user != tx.Viewer:
			return errOwnersOnly
		case user == 0:
			return fault.NotFound("userId", "user")
		case user != tx.Viewer && tx.RefuseSuspended() != nil:
			return tx.RefuseSuspended()
		}
		return db.New(tx).RemoveMember(ctx, merchant, user)
	})
}

// LeaveAll takes the viewer out of every merchant, as part of deleting their account.
func LeaveAll(ctx context.Context, tx *txn.Tx) error {
	queries := db.New(tx)
	merchants, err := queries.MerchantsOf(ctx, tx.Viewer)
	for _, merchant := range merchants {
		err := withMembers(ctx, tx, merchant, tx.Viewer, func() error { return queries.RemoveMember(ctx, merchant, tx.Viewer) })
		if errors.Is(err, errLastOwner) {
			// A suspended owner cannot add a successor. The merchant then stays, with its bills and no member.
			var hasMembers bool
			if hasMembers, err = queries.HasMembers(ctx, merchant); err == nil && (hasMembers || tx.RefuseSuspended() == nil) {
				err = errLastOwner
			}
		}
		if errors.Is(err, errLastOwner) {
			return fault.Conflict("", "you are the last owner of %s: make someone else an owner first", ident.Merchant.Format(merchant))
		}
		if err != nil {
			return err
		}
	}
	return err
}

// changeMembers lets a member make a change.
func (w Merchants) changeMembers(
	ctx context.Context, merchant billing.MerchantID, user social.UserID, change func(*txn.Tx, billing.Role) error,
) error {
	return txn.EvenIfSuspended(ctx, w.DB, func(tx *txn.Tx) error {
		err := withMembers(ctx, tx, merchant, user, func() error {
			role, err := roleOf(ctx, tx, merchant, "merchantId", "merchant")
			if err != nil {
				return err
			}
			return change(tx, role)
		})
		if pg.NoRows(err) {
			return fault.NotFound("merchantId", "merchant")
		}
		return err
	})
}

// withMembers locks a merchant for a change to one member, and fails if that leaves no owner.
func withMembers(ctx context.Context, tx *txn.Tx, merchant billing.MerchantID, user social.UserID, change func() error) error {
	version, err := db.New(tx).LockMerchant(ctx, merchant)
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	owned, err := db.New(tx).HasOwner(ctx, merchant)
	if err == nil && !owned {
		return errLastOwner
	}
	tx.Emit(event.Merchants.New(event.MerchantMembersChanged, ident.Merchant.Format(merchant), version).WithUser(user))
	return err
}

func checkCanJoin(ctx context.Context, tx *txn.Tx, user social.UserID) error {
	if err := db.New(tx).LockAgainstDeletion(ctx, user); err != nil {
		return err
	}
	person, err := facts.LoadPerson(ctx, tx.Conn, tx.Viewer, user)
	if err == nil && (person.HiddenAs != "" || person.Status != social.Active) {
		return fault.NotFound("userId", "user")
	}
	return err
}
