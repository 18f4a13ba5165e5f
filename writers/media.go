package writers

import (
	"cmp"
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// usableUploads locks the viewer's uploads of some ids, and fails unless each can be shown as its kind. The post 0 means an avatar.
func usableUploads(ctx context.Context, tx *txn.Tx, field string, post social.PostID, wanted []social.Media) (map[int64]db.Upload, error) {
	idOf := func(m social.Media) int64 { return ident.Upload.Parse(*m.UploadID) }
	rows, err := db.New(tx).LockUsableUploads(ctx, lo.Map(wanted, func(m social.Media, _ int) int64 { return idOf(m) }), tx.Viewer)
	if err != nil {
		return nil, err
	}
	uploads := lo.KeyBy(rows, func(row db.Upload) int64 { return row.ID })
	for _, m := range wanted {
		switch upload, exists := uploads[idOf(m)]; {
		case !exists:
			return nil, fault.NotFound(field, "upload")
		case upload.Kind != m.Kind:
			return nil, fault.BadInput(field, "%s was announced as %s, which is no %s", *m.UploadID, upload.ContentType, m.Kind)
		case lo.FromPtr(upload.PostID) == post && upload.IsAvatar == (post == 0): // it is here already
		case upload.PostID != nil || upload.IsAvatar:
			return nil, fault.Conflict(field, "%s is in use elsewhere: upload the file again", *m.UploadID)
		case upload.Status == social.UploadWaiting:
			return nil, fault.Conflict(field, "%s has no content yet: PUT it to its url first", *m.UploadID)
		case upload.Status == social.UploadFailed:
			return nil, fault.BadInput(field, "%s cannot be used: %s", *m.UploadID, lo.FromPtr(upload.Problem))
		}
	}
	return uploads, nil
}

// attach checks a post's valid media against what it had, ties their uploads to it, and returns them as they are stored.
// An upload that an edit takes out stays with the post, whose earlier versions show it.
func (w Posts) attach(ctx context.Context, tx *txn.Tx, post social.PostID, media, had []social.Media) ([]social.Media, error) {
	uploaded, linked := lo.FilterReject(media, func(m social.Media, _ int) bool { return m.IsUpload() })
	for _, m := range linked {
		if err := w.Hosts.Check("media", m.URL); err != nil && !slices.ContainsFunc(had, func(old social.Media) bool { return old.URL == m.URL }) {
			return nil, err
		}
	}
	if len(uploaded) == 0 {
		return media, nil
	}
	uploads, err := usableUploads(ctx, tx, "media", post, uploaded)
	if err != nil {
		return nil, err
	}
	return lo.Map(media, func(m social.Media, _ int) social.Media {
		if m.IsUpload() {
			upload := uploads[ident.Upload.Parse(*m.UploadID)]
			m.UploadStatus, m.Blurhash, m.Width, m.Height = upload.Status, upload.Blurhash, cmp.Or(upload.Width, m.Width), cmp.Or(upload.Height, m.Height)
		}
		return m
	}), db.New(tx.Deferred()).AttachToPost(ctx, &post, lo.Keys(uploads))
}

// changeAvatar checks a profile's new avatar, and releases the upload of the old one.
func (w People) changeAvatar(ctx context.Context, tx *txn.Tx, profile, stored social.Profile) (err error) {
	switch {
	case lo.FromPtr(profile.AvatarURL) == lo.FromPtr(stored.AvatarURL):
		return nil
	case profile.AvatarUpload() != 0:
		_, err = usableUploads(ctx, tx, "avatarUploadId", 0, []social.Media{{Kind: social.Image, UploadID: profile.AvatarURL}})
	case profile.AvatarURL != nil:
		err = w.Hosts.Check("avatarUrl", *profile.AvatarURL)
	}
	if err != nil {
		return err
	}
	return db.New(tx.Deferred()).SetAvatarUpload(ctx, profile.AvatarUpload(), tx.Viewer)
}
