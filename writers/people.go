// Package writers changes the social side of the main database. Each exported method is one transaction, in which it locks, checks, changes and emits.
package writers

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/files"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/spam"
	"github.com/refract/refract/writers/txn"
)

// People writes profiles.
type People struct {
	DB     *pg.DB
	Limits spam.Limits
	Hosts  social.Hosts
	// Files is nil unless a blob store is set.
	Files *files.Store
}

// Create ties the caller's subject to a new profile.
func (w People) Create(ctx context.Context, profile social.Profile) error {
	caller := auth.From(ctx)
	if !caller.SignedIn() {
		return fault.ErrSignInRequired
	}
	if err := profile.Check(); err != nil {
		return err
	}
	if profile.AvatarURL != nil {
		if err := w.Hosts.Check("avatarUrl", *profile.AvatarURL); err != nil {
			return err
		}
	}
	return txn.Run(ctx, w.DB, func(tx *txn.Tx) error {
		_, err := insertPerson(ctx, tx, caller.Subject, profile, nil)
		if pg.NoRows(err) {
			return fault.Conflict("input", "this token already has a profile")
		}
		if err != nil {
			return explainTakenHandle(err)
		}
		// Checked after the insert, which has waited for any deletion of the subject's last profile.
		if suspended, err := db.New(tx).SubjectIsSuspended(ctx, caller.Subject); err != nil || suspended {
			return cmp.Or(err, fault.Forbidden("this token's last account was suspended when it was deleted, and the suspension still applies"))
		}
		return refuseHeldHandle(ctx, tx, profile.Handle)
	})
}

func insertPerson(ctx context.Context, tx *txn.Tx, subject string, profile social.Profile, createdAt *time.Time) (social.UserID, error) {
	user, err := db.New(tx).InsertUser(ctx, db.InsertUserParams{
		ChosenID: ident.Chosen(ctx), Subject: subject, Handle: profile.Handle, DisplayName: profile.DisplayName,
		Bio: profile.Bio, AvatarURL: profile.AvatarURL, IsPrivate: profile.IsPrivate, Attributes: profile.Attributes, CreatedAt: createdAt,
	})
	if err != nil {
		return 0, err
	}
	tx.Emit(event.Users.New(event.UserCreated, ident.User.Format(user.ID), user.Version))
	return user.ID, db.New(tx.Deferred()).ResumeBans(ctx, subject, user.ID)
}

// Edit applies a change to the viewer's current profile. Requests to follow stay
// open when an account turns public, since nobody has approved them. An upload, if one is named, becomes the avatar.
func (w People) Edit(ctx context.Context, avatarUpload *string, change func(*social.Profile)) error {
	return txn.AsViewer(ctx, w.DB, func(tx *txn.Tx) error {
		queries := db.New(tx)
		stored, err := queries.LockProfile(ctx, tx.Viewer)
		if err != nil {
			return err
		}
		profile := social.Profile(stored)
		change(&profile)
		upload := cmp.Or(avatarUpload, social.UploadBehind(lo.FromPtr(profile.AvatarURL)))
		if upload != nil {
			profile.AvatarURL = nil
		}
		if err := profile.CheckEdit(social.Profile(stored)); err != nil {
			return err
		}
		if profile.AvatarURL = cmp.Or(upload, profile.AvatarURL); upload != nil && profile.AvatarUpload() == 0 {
			return fault.NotFound("avatarUploadId", "upload")
		}
		if reflect.DeepEqual(profile, social.Profile(stored)) {
			return nil
		}
		if err := w.changeAvatar(ctx, tx, profile, social.Profile(stored)); err != nil {
			return err
		}
		version, err := queries.UpdateProfile(ctx, db.UpdateProfileParams{
			ID: tx.Viewer, Handle: profile.Handle, DisplayName: profile.DisplayName,
			Bio: profile.Bio, AvatarURL: profile.AvatarURL, IsPrivate: profile.IsPrivate, Attributes: profile.Attributes,
		})
		if err != nil {
			return explainTakenHandle(err)
		}
		tx.Emit(event.Users.New(event.UserUpdated, ident.User.Format(tx.Viewer), version))
		return refuseHeldHandle(ctx, tx, profile.Handle)
	})
}

var errHandleTaken = fault.Conflict("handle", "this handle is taken")

func explainTakenHandle(err error) error {
	if pg.Violates(err, "users_handle") {
		return errHandleTaken
	}
	return err
}

// refuseHeldHandle keeps others from passing for someone who has just left. It comes after the write, which has waited for any deletion of the handle's holder.
func refuseHeldHandle(ctx context.Context, tx *txn.Tx, handle string) error {
	if isHeld, err := db.New(tx).HandleIsHeld(ctx, handle, auth.From(ctx).Subject); err != nil || isHeld {
		return cmp.Or(err, errHandleTaken)
	}
	return nil
}
